package dev.spoor.pipeline.partition;

import dev.spoor.context.Clock;
import dev.spoor.model.partition.ChangeRecord;
import dev.spoor.model.partition.TopicLog;
import dev.spoor.model.partition.TopicProgress;
import dev.spoor.source.PartitionReader.Slice;
import dev.spoor.source.PartitionedSource;
import dev.spoor.state.PartitionStore;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/**
 * Finds the unused offsets at which compaction may have removed a tombstone before it was read.
 * Transactions leave gaps too, so {@link StaleRowDetector} has to verify each finding.
 */
final class OffsetGapDetector {
  private static final Duration RETENTION_CACHE_DURATION = Duration.ofMinutes(1);

  private record CachedRetention(Optional<Duration> retention, Instant expiryTime) {}

  private final PartitionedSource source;
  private final PartitionStore store;
  private final Clock clock;
  private final Map<String, CachedRetention> retentions = new HashMap<>();

  OffsetGapDetector(TopicInstaller installer) {
    this.source = installer.source();
    this.store = installer.sink().getStore();
    this.clock = installer.planner().getContext().getClock();
  }

  /** Returns the change of {@code progress} that must be stored before {@code slice} is applied. */
  Optional<Runnable> findUpdate(
      TopicTable table, TopicProgress progress, int partition, Slice slice) {
    long firstOffset =
        Math.max(slice.startOffset(), progress.unverifiedOffsets.getOrDefault(partition, 0L));
    long gapOffset =
        table.hasKey() && table.followsDeletes() ? findGap(slice, firstOffset) : slice.endOffset();
    if (gapOffset >= slice.endOffset()
        || !mayHaveExpired(table.topic().log(), partition, slice, gapOffset)) {
      return Optional.empty();
    }
    return Optional.of(
        () -> {
          Map<Integer, Long> endOffsets = source.findOffsets(table.topic().log(), Long.MAX_VALUE);
          endOffsets.merge(partition, slice.endOffset(), Math::max);
          store.updateTopic(
              table.getName(),
              stored ->
                  endOffsets.forEach(
                      (index, end) -> stored.unverifiedOffsets.merge(index, end, Math::max)));
        });
  }

  /** Returns the first offset from {@code firstOffset} on that has no record in {@code slice}. */
  private static long findGap(Slice slice, long firstOffset) {
    long offset = firstOffset;
    for (ChangeRecord record : slice.records()) {
      offset += record.getAddress().offset() == offset ? 1 : 0;
    }
    return offset;
  }

  /** A gap that follows a recent record is more recent, and so is every later gap. */
  private boolean mayHaveExpired(TopicLog log, int partition, Slice slice, long gapOffset) {
    Duration retention = findRetention(log).orElse(null);
    if (retention == null) {
      return false;
    }
    // The other half allows for the skew of the producer's clock.
    long recentMillis = clock.now().toEpochMilli() - retention.toMillis() / 2;
    return slice.records().stream()
            .noneMatch(
                record ->
                    record.getAddress().offset() < gapOffset
                        && record.position().recordMillis() > recentMillis)
        && gapOffset
            < source.findOffsets(log, recentMillis).getOrDefault(partition, Long.MAX_VALUE);
  }

  private Optional<Duration> findRetention(TopicLog log) {
    CachedRetention cached = retentions.get(log.name());
    if (cached == null || clock.now().isAfter(cached.expiryTime())) {
      cached =
          new CachedRetention(
              source.findTombstoneRetention(log), clock.now().plus(RETENTION_CACHE_DURATION));
      retentions.put(log.name(), cached);
    }
    return cached.retention();
  }
}
