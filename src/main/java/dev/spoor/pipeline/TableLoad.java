package dev.spoor.pipeline;

import dev.spoor.model.LoadProgress;
import dev.spoor.model.ScanRange;
import dev.spoor.sink.SinkTransaction;
import dev.spoor.sink.TargetTable;
import java.util.List;

/** The progress of one table's load, which several workers update. */
final class TableLoad {
  private final TargetTable table;
  private LoadProgress progress;
  private long rowCount;

  TableLoad(TargetTable table, LoadProgress progress, long rowCount) {
    this.table = table;
    this.progress = progress;
    this.rowCount = rowCount;
  }

  TargetTable getTable() {
    return table;
  }

  synchronized LoadProgress getProgress() {
    return progress;
  }

  synchronized long getRowCount() {
    return rowCount;
  }

  synchronized void replaceRange(ScanRange range, List<ScanRange> replacements) {
    progress = progress.replaceRange(range, replacements);
  }

  synchronized void setRangeSize(long rangeSize) {
    progress = progress.withRangeSize(rangeSize);
  }

  /** Commits the rows of {@code range} together with the progress that excludes it. */
  synchronized void commitRange(SinkTransaction transaction, ScanRange range, long rangeRowCount) {
    commitProgress(transaction, progress.replaceRange(range, List.of()), rowCount + rangeRowCount);
  }

  /** Commits rows of a load that has no ranges of its own. */
  synchronized void commitRows(SinkTransaction transaction, long addedRowCount, boolean complete) {
    commitProgress(
        transaction,
        complete ? progress.replaceRange(ScanRange.ALL, List.of()) : progress,
        rowCount + addedRowCount);
  }

  /** Commits {@code keyState} together with the DDL that established it. */
  synchronized void commitKeyState(SinkTransaction transaction, LoadProgress.KeyState keyState) {
    commitProgress(transaction, progress.withKeyState(keyState), rowCount);
  }

  private void commitProgress(SinkTransaction transaction, LoadProgress next, long nextRowCount) {
    transaction.setTableState(table, "", next.encode(), nextRowCount);
    transaction.commitCheckpoint();
    progress = next;
    rowCount = nextRowCount;
  }
}
