package dev.spoor.source;

import dev.spoor.error.ConfigurationException;
import dev.spoor.model.Offset;
import dev.spoor.model.partition.ChangeRecord;
import dev.spoor.model.partition.RecordAddress;
import dev.spoor.model.partition.RecordSchema;
import dev.spoor.model.partition.TopicLog;
import dev.spoor.model.partition.TopicProgress;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Consumer;
import java.util.function.Predicate;

/**
 * A source whose changes are records in the partitions of topics, one topic for each table. It has
 * no snapshot, and all replicas of a job read it at once, each from its own partitions.
 */
public interface PartitionedSource extends ChangeSource {
  /** Returns the topics of the tables of {@code sourcePlan}, a result of {@link #planCapture}. */
  List<PlannedTopic> listTopics(SourcePlan sourcePlan);

  /** Makes later plans cover {@code schema}, which a record of {@code topic} has. */
  void addSchema(String topic, RecordSchema schema);

  /**
   * Returns the current offsets of the planned topics, by name.
   *
   * @return empty if a topic or a partition has appeared or gone since {@code sourcePlan} was made
   */
  Optional<Map<String, TopicLog>> readLogs(SourcePlan sourcePlan);

  /**
   * Returns each partition's first offset with a timestamp from {@code millis} on, or else its end.
   */
  Map<Integer, Long> findOffsets(TopicLog topic, long millis);

  /**
   * Returns the changes at {@code addresses}, in order for each partition. Deleted records are left
   * out.
   */
  List<ChangeRecord> readRecords(String topic, Collection<RecordAddress> addresses);

  /**
   * Returns the timestamp of the oldest record that {@code progress} has not applied, if there is
   * one.
   */
  OptionalLong findOldestPendingMillis(TopicLog topic, TopicProgress progress);

  /** Passes every change that {@code topic} has now to {@code consumer}. */
  void scanRecords(TopicLog topic, Consumer<ChangeRecord> consumer);

  /**
   * Returns for how long compaction keeps a tombstone, or an estimate if the brokers do not tell.
   *
   * @return empty if {@code topic} is known not to be compacted
   */
  Optional<Duration> findTombstoneRetention(TopicLog topic);

  /** Returns a test for whether the replica with an instance id is in the job's consumer group. */
  Predicate<String> readMembers();

  /** Returns the reader of this replica's partitions, which connects on first use. */
  PartitionReader getReader();

  /** Returns the error for a command that needs the source's rows. */
  static ConfigurationException createSnapshotError() {
    return new ConfigurationException(
        "this needs the original source database, and the job's source is Kafka, which has only changes",
        "To compare the rows, run `spoor verify` for a job that reads that database.");
  }

  @Override
  default SourceSnapshot openSnapshot(SourcePlan sourcePlan) {
    throw createSnapshotError();
  }

  @Override
  default void installCapture(SourcePlan sourcePlan, Offset offset) {}

  @Override
  default String buildInstallScript(SourcePlan sourcePlan) {
    return "";
  }
}
