package dev.spoor.source.kafka;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import dev.spoor.config.JobConfig;
import dev.spoor.context.JobContext;
import dev.spoor.model.Offset;
import dev.spoor.model.partition.ChangeRecord;
import dev.spoor.model.partition.RecordAddress;
import dev.spoor.model.partition.RecordSchema;
import dev.spoor.model.partition.TopicLog;
import dev.spoor.model.partition.TopicProgress;
import dev.spoor.source.PartitionReader;
import dev.spoor.source.PartitionedSource;
import dev.spoor.source.PlannedTopic;
import dev.spoor.source.SourceBinding;
import dev.spoor.source.SourceGauge;
import dev.spoor.source.SourcePlan;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Properties;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.ConsumerConfig;

/** The topics that a {@code kafka:} source names. */
public final class KafkaSource implements PartitionedSource {
  private final KafkaClients clients;
  private final JobContext context;
  private final TopicPattern pattern;
  private final TopicCatalog catalog;
  private final TopicPlanner planner;
  private final Supplier<Map<String, TopicProgress>> progress;
  private final KafkaPartitionReader reader;
  private volatile String groupId;
  private volatile List<PlannedTopic> plannedTopics = List.of();

  public KafkaSource(
      JobConfig job, SourceBinding binding, KafkaClients clients, JobContext context) {
    this.clients = clients;
    this.context = context;
    this.pattern = new TopicPattern(job.source().endpoint().orElseThrow());
    this.catalog = new TopicCatalog(clients);
    this.planner = new TopicPlanner(job, pattern, this::createFetcher);
    this.progress = binding.topicProgress();
    this.reader = new KafkaPartitionReader(clients, context);
    // Jobs of one name with different targets must not share their partitions out.
    this.groupId =
        clients
            .findGroupId()
            .orElse("spoor-" + job.name() + "-" + binding.pairingId().substring(0, 8));
  }

  /** Sets the properties of the reader's consumer, which the route template's endpoint has. */
  public void configureReader(Properties properties) {
    Properties settings = KafkaClients.copyProperties(properties);
    groupId = settings.getProperty(ConsumerConfig.GROUP_ID_CONFIG, groupId);
    settings.put(ConsumerConfig.GROUP_ID_CONFIG, groupId);
    settings.put(
        ConsumerConfig.CLIENT_ID_CONFIG,
        settings.getProperty(ConsumerConfig.CLIENT_ID_CONFIG, "spoor")
            + "-"
            + context.getInstanceId());
    reader.setProperties(settings);
  }

  private RecordFetcher createFetcher() {
    return new RecordFetcher(clients, clients::createLookupConsumer, context.getClock());
  }

  @Override
  public String getTemplateId() {
    return "kafka";
  }

  @Override
  public Map<String, String> getTemplateParameters() {
    return Map.of();
  }

  /** The offsets are read before the logs, so that no offset is beyond the end of an intact log. */
  @Override
  public SourcePlan planCapture(Offset offset, boolean paired, Set<String> knownTables) {
    Map<String, TopicProgress> stored = progress.get();
    SourcePlan plan = planner.planTopics(stored, catalog.readLogs(pattern), knownTables);
    plannedTopics = listTopics(plan);
    return plan;
  }

  @Override
  public List<PlannedTopic> listTopics(SourcePlan sourcePlan) {
    return sourcePlan.getState(TopicPlanner.TopicPlan.class).topics();
  }

  @Override
  public void addSchema(String topic, RecordSchema schema) {
    planner.addSchema(topic, schema);
  }

  @Override
  public Optional<Map<String, TopicLog>> readLogs(SourcePlan sourcePlan) {
    TopicPlanner.TopicPlan plan = sourcePlan.getState(TopicPlanner.TopicPlan.class);
    Map<String, TopicLog> logs = catalog.readLogs(pattern);
    Predicate<TopicLog> isAsPlanned =
        log -> {
          TopicLog planned = requireNonNull(plan.logs().get(log.name()));
          return plan.waitingTopics().contains(log.name())
              ? planned.equals(log)
              : planned.id().equals(log.id())
                  && planned.getPartitionCount() == log.getPartitionCount();
        };
    return Optional.of(logs)
        .filter(
            current ->
                current.keySet().equals(plan.logs().keySet())
                    && current.values().stream().allMatch(isAsPlanned));
  }

  @Override
  public Map<Integer, Long> findOffsets(TopicLog topic, long millis) {
    return catalog.findOffsets(topic, millis);
  }

  @Override
  public List<ChangeRecord> readRecords(String topic, Collection<RecordAddress> addresses) {
    try (RecordFetcher fetcher = createFetcher()) {
      return fetcher.readRecords(topic, addresses);
    }
  }

  @Override
  public OptionalLong findOldestPendingMillis(TopicLog topic, TopicProgress stored) {
    try (RecordFetcher fetcher = createFetcher()) {
      return fetcher.findOldestPendingMillis(List.of(topic), name -> stored).values().stream()
          .mapToLong(Long::longValue)
          .min();
    }
  }

  @Override
  public void scanRecords(TopicLog topic, Consumer<ChangeRecord> consumer) {
    try (RecordFetcher fetcher =
        new RecordFetcher(clients, clients::createScanConsumer, context.getClock())) {
      fetcher.scanRecords(topic.name(), catalog.findOffsets(topic, Long.MAX_VALUE), consumer);
    }
  }

  @Override
  public Optional<Duration> findTombstoneRetention(TopicLog topic) {
    return catalog.findTombstoneRetention(topic);
  }

  @Override
  public Predicate<String> readMembers() {
    Optional<List<String>> clientIds = catalog.listMembers(groupId);
    return instanceId ->
        clientIds.map(ids -> ids.stream().anyMatch(id -> id.endsWith(instanceId))).orElse(true);
  }

  @Override
  public PartitionReader getReader() {
    return reader;
  }

  /** Uses the offsets of the latest plan, so that it works while the target is down. */
  @Override
  public Map<String, Backlog> getBacklog(Offset offset) {
    List<PlannedTopic> topics = listCurrentTopics();
    Map<String, TopicProgress> stored =
        topics.stream().collect(toMap(PlannedTopic::getName, KafkaSource::getCurrentProgress));
    Map<String, Long> oldestMillis;
    try (RecordFetcher fetcher = createFetcher()) {
      oldestMillis =
          fetcher.findOldestPendingMillis(
              topics.stream().map(PlannedTopic::log).toList(),
              name -> requireNonNull(stored.get(name)));
    }
    return topics.stream()
        .collect(
            toMap(
                topic -> topic.table().toString(),
                topic ->
                    new Backlog(
                        countLag(topic),
                        Optional.ofNullable(oldestMillis.get(topic.getName()))
                            .map(Instant::ofEpochMilli))));
  }

  @Override
  public List<SourceGauge> listGauges(Offset offset) {
    return listCurrentTopics().stream()
        .map(
            topic ->
                new SourceGauge(
                    "spoor_topic_lag_records",
                    "Topic lag",
                    Map.of("topic", topic.getName()),
                    countLag(topic),
                    ""))
        .toList();
  }

  private List<PlannedTopic> listCurrentTopics() {
    Map<String, TopicLog> logs = catalog.readLogs(pattern);
    return plannedTopics.stream()
        .map(
            topic ->
                new PlannedTopic(
                    logs.getOrDefault(topic.getName(), topic.log()),
                    topic.table(),
                    topic.schema(),
                    topic.progress()))
        .toList();
  }

  private static TopicProgress getCurrentProgress(PlannedTopic topic) {
    return topic.log().isReplaced(topic.progress()) ? new TopicProgress() : topic.progress();
  }

  private static long countLag(PlannedTopic topic) {
    TopicProgress stored = getCurrentProgress(topic);
    TopicLog log = topic.log();
    return IntStream.range(0, log.getPartitionCount())
        .mapToLong(
            i -> log.endOffsets().get(i) - Math.max(stored.getOffset(i), log.startOffsets().get(i)))
        .sum();
  }

  /** A group that the job's URI names may have other uses. */
  @Override
  public void removeCapture() {
    if (clients.findGroupId().isEmpty()) {
      catalog.deleteGroup(groupId);
    }
  }
}
