package dev.spoor.pipeline;

import dev.spoor.model.ScanRange;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CancellationException;

/** The ranges that no worker has begun. A worker splits the range that it takes. Thread-safe. */
final class RangeQueue {
  record Entry(TableLoad load, ScanRange range) {}

  private final Deque<Entry> entries = new ArrayDeque<>();
  private int pendingSplitCount;
  private boolean closed;

  RangeQueue(List<TableLoad> loads) {
    for (TableLoad load : loads) {
      load.getProgress().remainingRanges().forEach(range -> entries.add(new Entry(load, range)));
    }
  }

  /**
   * Returns the next range, or empty if there is none. Waits while a split may still add one. The
   * caller must call {@link #completeSplit} or {@link #close}.
   */
  synchronized Optional<Entry> takeRange() {
    while (!closed && entries.isEmpty() && pendingSplitCount > 0) {
      try {
        wait();
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        throw new CancellationException();
      }
    }
    Optional<Entry> entry = Optional.ofNullable(closed ? null : entries.poll());
    pendingSplitCount += entry.isPresent() ? 1 : 0;
    return entry;
  }

  /** Records that {@code entry} consists of {@code parts}, of which the caller loads the first. */
  void completeSplit(Entry entry, List<ScanRange> parts) {
    entry.load().replaceRange(entry.range(), parts);
    synchronized (this) {
      parts.stream().skip(1).forEach(rest -> entries.addFirst(new Entry(entry.load(), rest)));
      pendingSplitCount--;
      notifyAll();
    }
  }

  /** Makes every worker stop after its current range. */
  synchronized void close() {
    closed = true;
    notifyAll();
  }
}
