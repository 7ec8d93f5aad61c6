package dev.spoor.pipeline;

import dev.spoor.context.Clock;
import dev.spoor.context.IsolationBudget;
import dev.spoor.io.RowSource;
import dev.spoor.model.Key;
import dev.spoor.model.Operation;
import dev.spoor.model.Row;
import dev.spoor.model.ScanRange;
import dev.spoor.sink.TargetTable;
import dev.spoor.source.SourceSnapshot;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Semaphore;

/** Reads one range of a load in a snapshot of its own, and turns its rows into batches. */
final class RangeProducer implements AutoCloseable {
  private static final int LARGE_ROW_BYTES = 1 << 20;

  private final Clock clock;
  private final TargetTable table;
  private final TransformExecutor executor;
  private final ProgressReporter progress;
  private final int batchDivisor;
  private final Semaphore largeRowPermit;
  private boolean hasLargeRowPermit;
  private long rowCount;

  /**
   * A batch has a pull's batch size divided by {@code batchDivisor}. A batch holds at least one
   * row, so only the holder of {@code largeRowPermit} may read past a large row.
   */
  RangeProducer(
      Clock clock,
      RowTransform transform,
      TargetTable table,
      ProgressReporter progress,
      int batchDivisor,
      Semaphore largeRowPermit) {
    this.largeRowPermit = largeRowPermit;
    this.clock = clock;
    this.table = table;
    this.executor =
        new TransformExecutor(
            transform, table, IsolationBudget.create(clock, table.retriesRowsByKey()));
    this.progress = progress;
    this.batchDivisor = batchDivisor;
  }

  /** Returns the number of source rows that were sent. */
  long getRowCount() {
    return rowCount;
  }

  /** Closes {@code snapshot} once the range is read. */
  void produceCommands(
      SourceSnapshot snapshot, ScanRange range, PrefetchIterator.Output<WriteCommand> output) {
    snapshot.setIsolationBudget(table.mapping(), executor.budget());
    RowSource scan =
        consumer ->
            snapshot.scanRange(
                table.mapping(),
                range,
                row -> {
                  if (!hasLargeRowPermit && row.estimateBytes() > LARGE_ROW_BYTES) {
                    largeRowPermit.acquireUninterruptibly();
                    hasLargeRowPermit = true;
                  }
                  consumer.accept(row);
                });
    new ScanSender(clock, table, batchDivisor, output, this::createCommand)
        .sendRows(scan, !snapshot.blocksWriters(), snapshot::close);
  }

  private Optional<WriteCommand> createCommand(List<Row> rows) {
    Key lastKey = Key.of(rows.get(rows.size() - 1), table.mapping().getKeyIndexes());
    List<Row> transformed = executor.transformBatch(rows, key -> {});
    rowCount += rows.size();
    progress.addRows(rows.size());
    return WriteCommand.routeRows(table, Operation.INSERT, transformed, lastKey);
  }

  /** Call once the batches are written. */
  @Override
  public void close() {
    if (hasLargeRowPermit) {
      hasLargeRowPermit = false;
      largeRowPermit.release();
    }
  }
}
