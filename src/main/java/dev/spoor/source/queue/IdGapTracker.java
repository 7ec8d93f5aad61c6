package dev.spoor.source.queue;

import static java.util.Objects.requireNonNull;

import dev.spoor.io.RowSource;
import java.time.Duration;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * Tracks the ids at which a queue can still have events. While an old transaction is open, the
 * server keeps every deleted event, so a scan from the first id would get ever slower.
 *
 * <p>These are all ids after {@link #tail}, and the earlier gaps of unread ids for as long as a
 * transaction that may hold one of those ids is open.
 */
final class IdGapTracker {
  private static final Duration ADVANCE_INTERVAL = Duration.ofSeconds(2);

  /** A periodic full scan finds events after the queue's sequence was reset. */
  private static final Duration FULL_SCAN_INTERVAL = Duration.ofSeconds(10);

  private static final int MAX_GAPS = 10_000;

  /** The ids from {@code after}, exclusive, to {@code last}, inclusive. */
  record IdRange(long after, long last) {
    static IdRange after(long id) {
      return new IdRange(id, Long.MAX_VALUE);
    }

    long countIds() {
      return last - after;
    }

    boolean contains(long id) {
      return id > after && id <= last;
    }

    long countOverlap(long first, long end) {
      return Math.max(0, Math.min(last, end) - Math.max(after, first - 1));
    }
  }

  /** The ranges that one pull reads, and the gaps that can get no event after that pull. */
  record ScanPlan(List<IdRange> ranges, List<IdRange> closedGaps) {}

  private static final class OpenGap {
    final Set<String> writers;
    long unreadCount;

    OpenGap(Set<String> writers, long unreadCount) {
      this.writers = new HashSet<>(writers);
      this.unreadCount = unreadCount;
    }
  }

  private final Map<IdRange, OpenGap> gaps = new LinkedHashMap<>();
  private long tail;
  private long highestId;
  private long tailReadCount;
  private long lastAdvanceNanos;
  private long lastFullScanNanos;

  long getTail() {
    return tail;
  }

  /**
   * Must be called within the pull's snapshot.
   *
   * @param writers returns the open transactions that have written to the queue, or empty if the
   *     server does not report them
   */
  ScanPlan planScan(long nowNanos, Supplier<Optional<Set<String>>> writers) {
    // The writers of these gaps had ended before an earlier pull, and so before this snapshot.
    List<IdRange> closedGaps =
        gaps.entrySet().stream()
            .filter(entry -> entry.getValue().writers.isEmpty())
            .map(Map.Entry::getKey)
            .toList();
    if (Math.abs(nowNanos - lastAdvanceNanos) >= ADVANCE_INTERVAL.toNanos()
        && (highestId > tail || !gaps.isEmpty())) {
      lastAdvanceNanos = nowNanos;
      writers.get().ifPresent(this::advanceTail);
    }
    if (Math.abs(nowNanos - lastFullScanNanos) >= FULL_SCAN_INTERVAL.toNanos()) {
      lastFullScanNanos = nowNanos;
      return new ScanPlan(List.of(IdRange.after(0)), closedGaps);
    }
    Stream<IdRange> gapRange =
        gaps.keySet().stream()
            .reduce((first, last) -> new IdRange(first.after(), last.last()))
            .stream();
    return new ScanPlan(
        Stream.concat(gapRange, Stream.of(IdRange.after(tail))).toList(), closedGaps);
  }

  /** Records that the events in {@code ranges}, rows of a first and a last id, are deleted. */
  void markDelivered(ScanPlan scanPlan, RowSource ranges) {
    ranges.forEachRow(
        range ->
            markDelivered(
                (Long) requireNonNull(range.get(0)), (Long) requireNonNull(range.get(1))));
    gaps.values().removeIf(gap -> gap.unreadCount == 0);
    scanPlan.closedGaps().forEach(gaps::remove);
  }

  private void markDelivered(long first, long last) {
    long expectedCount = IdRange.after(tail).countOverlap(first, last);
    tailReadCount += expectedCount;
    highestId = Math.max(highestId, last);
    if (first <= tail) {
      for (Map.Entry<IdRange, OpenGap> entry : gaps.entrySet()) {
        long filledCount = entry.getKey().countOverlap(first, last);
        entry.getValue().unreadCount -= filledCount;
        expectedCount += filledCount;
      }
    }
    if (expectedCount <= last - first) {
      reset();
    }
  }

  private void advanceTail(Set<String> writers) {
    gaps.values().forEach(gap -> gap.writers.retainAll(writers));
    if (tailReadCount != highestId - tail) {
      gaps.put(
          new IdRange(tail, highestId), new OpenGap(writers, highestId - tail - tailReadCount));
    }
    tail = highestId;
    tailReadCount = 0;
    if (gaps.size() > MAX_GAPS) {
      reset();
    }
  }

  private void reset() {
    gaps.clear();
    tail = 0;
    highestId = 0;
    tailReadCount = 0;
  }
}
