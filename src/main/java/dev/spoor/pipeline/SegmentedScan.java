package dev.spoor.pipeline;

import dev.spoor.context.Clock;
import dev.spoor.model.ScanRange;
import dev.spoor.model.TableMapping;
import dev.spoor.sink.TargetTable;
import dev.spoor.source.SourceSnapshot;
import java.util.List;

/**
 * Reads a whole table in one snapshot, and releases its lock between segments, so that DDL never
 * waits long. It serves the tables that one transaction must load. No row moves within a snapshot,
 * so a table needs no key for physical order.
 */
record SegmentedScan(Clock clock, SourceSnapshot snapshot, TargetTable table) {
  private static final int MIN_SEGMENT_SIZE = 10_000;

  /** Returns false, and sends nothing, if the table is small or cannot be split. */
  boolean sendRows(ScanSender sender) {
    TableMapping mapping = table.mapping();
    long size = MIN_SEGMENT_SIZE;
    List<ScanRange> parts =
        TableTask.findWholeRange(table, snapshot)
            .map(range -> snapshot.splitRange(mapping, range, MIN_SEGMENT_SIZE))
            .orElse(List.of());
    if (parts.size() < 2) {
      return false;
    }
    while (true) {
      ScanRange segment = parts.get(0);
      long startNanos = clock.nanoTime();
      sender.sendRows(
          consumer -> snapshot.scanRange(mapping, segment, consumer), true, snapshot::releaseLocks);
      if (parts.size() == 1) {
        return true;
      }
      size =
          Math.max(
              MIN_SEGMENT_SIZE, LoadWorkers.adaptRangeSize(size, clock.nanoTime() - startNanos, 0));
      parts = snapshot.splitRange(mapping, parts.get(1), size);
    }
  }
}
