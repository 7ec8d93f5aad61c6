package dev.spoor.pipeline.partition;

import static java.util.stream.Collectors.toMap;

import dev.spoor.context.Clock;
import dev.spoor.context.RetryPolicy;
import dev.spoor.model.partition.PartitionId;
import dev.spoor.model.partition.TopicLog;
import dev.spoor.model.partition.TopicProgress;
import dev.spoor.source.PartitionReader;
import dev.spoor.source.PlannedTopic;
import java.time.Duration;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** Keeps a replica's reader subscribed to the job's topics, and at the target's offsets. */
final class ReaderPositioner {
  private static final RetryPolicy RECORD_WAIT =
      new RetryPolicy(Duration.ZERO, Duration.ZERO, Duration.ofSeconds(5));

  private final PartitionReader reader;
  private final Clock clock;

  /** Where a one-off run stops. */
  private final Map<PartitionId, Long> endOffsets = new HashMap<>();

  /** The topics whose records have failed since they were last written. */
  private final Set<String> suspectTopics = new HashSet<>();

  private Map<String, TopicLog> plannedLogs = Map.of();
  private Set<String> workingTopics = Set.of();

  ReaderPositioner(PartitionReader reader, Clock clock) {
    this.reader = reader;
    this.clock = clock;
  }

  /** The partitions of failed tables stay assigned, so that a retry needs no rebalance. */
  void setTopics(List<PlannedTopic> topics, Set<String> newWorkingTopics) {
    plannedLogs.keySet().stream()
        .filter(topic -> !workingTopics.contains(topic))
        .forEach(suspectTopics::add);
    plannedLogs = topics.stream().collect(toMap(PlannedTopic::getName, PlannedTopic::log));
    workingTopics = newWorkingTopics;
  }

  void subscribe(boolean stopsAtEnd) {
    if (!stopsAtEnd) {
      reader.joinGroup(plannedLogs.keySet());
      return;
    }
    Map<PartitionId, Long> partitions = new HashMap<>();
    for (TopicLog log : plannedLogs.values()) {
      for (int index = 0; index < log.getPartitionCount(); index++) {
        PartitionId id = new PartitionId(log.name(), index);
        endOffsets.putIfAbsent(id, log.endOffsets().get(index));
        partitions.put(id, endOffsets.get(id));
      }
    }
    reader.assignPartitions(partitions);
  }

  /** Moves the partitions of the working tables to {@code progress}, and suspends the others. */
  void seekPartitions(Map<String, TopicProgress> progress) {
    seekPartitions(progress, workingTopics);
  }

  private void seekPartitions(Map<String, TopicProgress> progress, Set<String> topics) {
    reader.seekPartitions(
        id -> topics.contains(id.topic()) ? getOffset(progress, id) : PartitionReader.SUSPENDED);
  }

  /**
   * Reads the first records under a new plan, of the topics that failed before if they have any. A
   * pull that succeeded without them would make a lasting failure look like a new one each time.
   *
   * @return whether there is a backlog, in which case other topics may still be suspended
   */
  boolean awaitFirstRecords(Map<String, TopicProgress> progress) {
    Set<String> topics =
        reader.getAssignment().stream()
            .filter(id -> hasBacklog(progress, id))
            .map(PartitionId::topic)
            .collect(Collectors.toCollection(HashSet::new));
    if (!Collections.disjoint(topics, suspectTopics)) {
      topics.retainAll(suspectTopics);
    }
    suspectTopics.clear();
    if (topics.isEmpty()) {
      return false;
    }
    seekPartitions(progress, topics);
    RECORD_WAIT.pollUntil(clock, () -> !reader.awaitRecords().isEmpty());
    return true;
  }

  private boolean hasBacklog(Map<String, TopicProgress> progress, PartitionId id) {
    TopicLog log = plannedLogs.get(id.topic());
    return log != null
        && workingTopics.contains(id.topic())
        && id.index() < log.getPartitionCount()
        && getOffset(progress, id) < endOffsets.getOrDefault(id, log.endOffsets().get(id.index()));
  }

  /** Remembers the topics of {@code partitions}, in case their pull fails. */
  void onRecordsTaken(Set<PartitionId> partitions) {
    suspectTopics.clear();
    partitions.forEach(id -> suspectTopics.add(id.topic()));
  }

  private static long getOffset(Map<String, TopicProgress> progress, PartitionId id) {
    TopicProgress stored = progress.get(id.topic());
    return stored == null ? 0 : stored.getOffset(id.index());
  }
}
