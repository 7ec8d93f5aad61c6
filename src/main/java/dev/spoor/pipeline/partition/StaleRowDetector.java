package dev.spoor.pipeline.partition;

import dev.spoor.context.Clock;
import dev.spoor.model.Key;
import dev.spoor.model.partition.ChangeRecord;
import dev.spoor.model.partition.PartitionId;
import dev.spoor.model.partition.TopicLog;
import dev.spoor.model.partition.TopicProgress;
import dev.spoor.sink.SinkPlan;
import dev.spoor.sink.SinkReader;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.LongStream;

/**
 * Compares a table's keys with its topic's, once the offsets that {@link OffsetGapDetector} has
 * stored are applied. A row whose key has no record at all has lost its tombstone.
 */
final class StaleRowDetector {
  /** The minimum interval between two comparisons, in multiples of the duration of one. */
  private static final int CHECK_INTERVAL_FACTOR = 20;

  private final TopicInstaller installer;
  private final Clock clock;

  /** A hash of the keys that caused each topic's last repair. */
  private final Map<String, Integer> repairedKeys = new HashMap<>();

  private long nextCheckNanos;

  StaleRowDetector(TopicInstaller installer) {
    this.installer = installer;
    this.clock = installer.planner().getContext().getClock();
    this.nextCheckNanos = clock.nanoTime();
  }

  /** Returns false if the topic was rewound for a repair. */
  boolean checkTable(
      SinkPlan plan, TopicTable table, TopicProgress progress, TopicLog log, boolean isLastCheck) {
    Map<Integer, Long> offsets = progress.unverifiedOffsets;
    boolean isApplied =
        offsets.entrySet().stream()
            .allMatch(end -> progress.getOffset(end.getKey()) >= end.getValue());
    long startNanos = clock.nanoTime();
    boolean isDue =
        isApplied
            && startNanos - nextCheckNanos >= 0
            && installer
                .source()
                .getReader()
                .getAssignment()
                .contains(new PartitionId(log.name(), 0));
    if (offsets.isEmpty() || progress.needsClear || !(isDue || isLastCheck)) {
      return true;
    }
    long[] staleKeys =
        table.followsDeletes()
            ? findUnmatchedKeys(installer, plan, table, record -> true)
            : new long[0];
    nextCheckNanos = clock.nanoTime() + CHECK_INTERVAL_FACTOR * (clock.nanoTime() - startNanos);
    if (staleKeys.length > 0 && repairTable(table, progress, log, staleKeys)) {
      return false;
    } else if (isApplied) {
      installer
          .sink()
          .getStore()
          .updateTopic(
              log.name(),
              stored -> {
                if (stored.unverifiedOffsets.equals(offsets)) {
                  stored.unverifiedOffsets.clear();
                }
              });
    }
    return true;
  }

  /** Returns false if the rows are only reported, since they can have another cause. */
  private boolean repairTable(
      TopicTable table, TopicProgress progress, TopicLog log, long[] staleKeys) {
    String finding =
        "has %d %s for whose key the topic %s has no record"
            .formatted(staleKeys.length, staleKeys.length == 1 ? "row" : "rows", log.name());
    Integer hash = Arrays.hashCode(staleKeys);
    // A repair that has not removed the rows would be repeated for ever.
    if (progress.ownsRows && log.isComplete() && !hash.equals(repairedKeys.put(log.name(), hash))) {
      installer.logWarning(
          table,
          finding
              + ". Tombstones expired before they were read, so those rows are deleted and the topic is applied from its start");
      installer.sink().getStore().updateTopic(log.name(), TopicInstaller::requestPartialClear);
      return true;
    }
    installer.saveAlert(
        table,
        table.createAlert(
            staleKeys.length,
            finding
                + ", and tombstones may have expired before they were read. "
                + (log.isComplete()
                    ? "`spoor resync` deletes those rows"
                    : "Retention has deleted records too, so create the topic again with a new snapshot, and run with --adopt")));
    return false;
  }

  /**
   * Returns the sorted digests of the table's keys that have no record which {@code filter}
   * accepts. The table is read first, so that the record of each of its rows precedes the topic's
   * end.
   */
  static long[] findUnmatchedKeys(
      TopicInstaller installer, SinkPlan plan, TopicTable table, Predicate<ChangeRecord> filter) {
    LongStream.Builder builder = LongStream.builder();
    installer.sink().refreshTables(plan);
    try (SinkReader reader = installer.planner().getSink().openLiveReader(plan)) {
      reader.scanRows(
          table.table(),
          row -> builder.add(table.digestKey(Key.of(row, table.table().keyIndexes()))));
    }
    long[] digests = builder.build().toArray();
    Arrays.sort(digests);
    BitSet matched = new BitSet(digests.length);
    RecordProjector projector = new RecordProjector(table);
    installer
        .source()
        .scanRecords(
            table.topic().log(),
            record -> {
              if (record.key() != null && projector.hasTableKey(record) && filter.test(record)) {
                int index =
                    Arrays.binarySearch(digests, table.digestKey(projector.projectKey(record)));
                if (index >= 0) {
                  matched.set(index);
                }
              }
            });
    return Arrays.stream(digests)
        .filter(digest -> !matched.get(Arrays.binarySearch(digests, digest)))
        .toArray();
  }
}
