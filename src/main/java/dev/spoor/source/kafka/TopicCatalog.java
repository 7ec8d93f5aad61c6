package dev.spoor.source.kafka;

import static java.util.stream.Collectors.toMap;

import dev.spoor.error.DataStoreException;
import dev.spoor.model.partition.TopicLog;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.config.TopicConfig;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Asks the brokers about topics and consumer groups. */
record TopicCatalog(KafkaClients clients) {
  private static final Logger LOG = LoggerFactory.getLogger(TopicCatalog.class);

  // The estimates of delete.retention.ms for a principal without DescribeConfigs.
  private static final Duration MIN_TOMBSTONE_RETENTION = Duration.ofSeconds(10);
  private static final Duration DEFAULT_TOMBSTONE_RETENTION = Duration.ofDays(1);

  /** Returns the topics that {@code pattern} matches, sorted by name. */
  Map<String, TopicLog> readLogs(TopicPattern pattern) {
    List<String> names =
        clients.callAdmin(admin -> admin.listTopics().names()).stream()
            .filter(pattern::matches)
            .toList();
    Collection<TopicDescription> topics =
        clients.callAdmin(admin -> admin.describeTopics(names).allTopicNames()).values();
    List<TopicPartition> partitions =
        topics.stream()
            .flatMap(topic -> streamPartitions(topic.name(), topic.partitions().size()))
            .toList();
    Map<TopicPartition, Long> starts = listOffsets(partitions, OffsetSpec.earliest());
    Map<TopicPartition, Long> ends = listOffsets(partitions, OffsetSpec.latest());
    Map<String, TopicLog> logs = new TreeMap<>();
    for (TopicDescription topic : topics) {
      List<TopicPartition> own = streamPartitions(topic.name(), topic.partitions().size()).toList();
      logs.put(
          topic.name(),
          new TopicLog(
              topic.name(),
              topic.topicId().toString(),
              own.stream().map(starts::get).toList(),
              own.stream().map(ends::get).toList()));
    }
    return logs;
  }

  static Stream<TopicPartition> streamPartitions(String topic, int partitionCount) {
    return IntStream.range(0, partitionCount).mapToObj(index -> new TopicPartition(topic, index));
  }

  /** The ends are read first, so that no record from {@code millis} on can precede one. */
  Map<Integer, Long> findOffsets(TopicLog topic, long millis) {
    List<TopicPartition> partitions =
        streamPartitions(topic.name(), topic.getPartitionCount()).toList();
    Map<Integer, Long> offsets = new HashMap<>();
    for (OffsetSpec spec :
        List.of(OffsetSpec.latest(), OffsetSpec.forTimestamp(Math.max(0, millis)))) {
      listOffsets(partitions, spec)
          .forEach(
              (partition, offset) ->
                  offsets.merge(
                      partition.partition(), offset, (end, found) -> found < 0 ? end : found));
    }
    return offsets;
  }

  private Map<TopicPartition, Long> listOffsets(List<TopicPartition> partitions, OffsetSpec spec) {
    Map<TopicPartition, OffsetSpec> request =
        partitions.stream().collect(toMap(partition -> partition, partition -> spec));
    var options = new ListOffsetsOptions(IsolationLevel.READ_COMMITTED);
    return clients.callAdmin(admin -> admin.listOffsets(request, options).all()).entrySet().stream()
        .collect(toMap(Map.Entry::getKey, entry -> entry.getValue().offset()));
  }

  /** Returns empty if {@code topic} is known not to be compacted. */
  Optional<Duration> findTombstoneRetention(TopicLog topic) {
    var resource = new ConfigResource(ConfigResource.Type.TOPIC, topic.name());
    Config config =
        tryRequest(
                () ->
                    clients.callAdmin(
                        admin -> admin.describeConfigs(List.of(resource)).values().get(resource)))
            .orElse(null);
    if (config == null) {
      // A topic that retention has shortened is most likely not compacted.
      boolean isComplete =
          listOffsets(
                  streamPartitions(topic.name(), topic.getPartitionCount()).toList(),
                  OffsetSpec.earliest())
              .values()
              .stream()
              .allMatch(offset -> offset == 0);
      return Optional.of(isComplete ? MIN_TOMBSTONE_RETENTION : DEFAULT_TOMBSTONE_RETENTION);
    }
    return config
            .get(TopicConfig.CLEANUP_POLICY_CONFIG)
            .value()
            .contains(TopicConfig.CLEANUP_POLICY_COMPACT)
        ? Optional.of(
            Duration.ofMillis(
                Long.parseLong(config.get(TopicConfig.DELETE_RETENTION_MS_CONFIG).value())))
        : Optional.empty();
  }

  /** Returns the client ids of the members of {@code group}, or empty if they cannot be listed. */
  Optional<List<String>> listMembers(String group) {
    return tryRequest(
            () ->
                clients.callAdmin(
                    admin ->
                        admin.describeConsumerGroups(List.of(group)).describedGroups().get(group)))
        .map(
            description ->
                description.members().stream().map(member -> member.clientId()).toList());
  }

  /** A group that has members or may not be deleted stays, until the brokers expire it. */
  void deleteGroup(String group) {
    tryRequest(() -> clients.callAdmin(admin -> admin.deleteConsumerGroups(List.of(group)).all()));
  }

  private static <T> Optional<T> tryRequest(Supplier<T> request) {
    try {
      return Optional.ofNullable(request.get());
    } catch (DataStoreException e) {
      LOG.debug("an optional request to Kafka failed", e);
      return Optional.empty();
    }
  }
}
