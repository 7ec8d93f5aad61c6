package dev.spoor.pipeline;

import dev.spoor.context.Clock;
import dev.spoor.io.RowBatcher;
import dev.spoor.io.RowSource;
import dev.spoor.io.SpillableRowBuffer;
import dev.spoor.model.Row;
import dev.spoor.sink.TargetTable;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/**
 * Sends the rows of a short scan as batches, without making the source's lock wait for the target.
 */
final class ScanSender {
  /** After this long, the remaining rows of a scan are buffered. */
  private static final Duration MAX_STREAMING_DURATION = Duration.ofSeconds(2);

  private final Clock clock;
  private final PrefetchIterator.Output<WriteCommand> output;
  private final Function<List<Row>, Optional<WriteCommand>> createCommand;
  private final RowBatcher batcher;
  private Optional<WriteCommand> unsentCommand = Optional.empty();
  private long deadlineNanos;
  private boolean streaming;

  /**
   * @param batchDivisor divides the batch size, so that concurrent senders share the memory
   * @param createCommand returns the command for a batch of source rows, or empty to send nothing
   */
  ScanSender(
      Clock clock,
      TargetTable table,
      int batchDivisor,
      PrefetchIterator.Output<WriteCommand> output,
      Function<List<Row>, Optional<WriteCommand>> createCommand) {
    this.clock = clock;
    this.output = output;
    this.createCommand = createCommand;
    this.batcher =
        new RowBatcher(
            !table.isByteIdentical(), batchDivisor * table.getBatchDivisor(), this::sendBatch);
  }

  /**
   * @param mayStream false if no row may wait for the target before {@code releaseLocks}
   * @param releaseLocks runs once {@code scan} is read
   */
  void sendRows(RowSource scan, boolean mayStream, Runnable releaseLocks) {
    deadlineNanos = clock.nanoTime() + MAX_STREAMING_DURATION.toNanos();
    streaming = mayStream;
    try (SpillableRowBuffer buffer = new SpillableRowBuffer()) {
      scan.forEachRow(row -> (streaming ? batcher : buffer).accept(row));
      releaseLocks.run();
      streaming = false;
      unsentCommand.ifPresent(output);
      unsentCommand = Optional.empty();
      batcher.batchAll(buffer);
    }
  }

  private void sendBatch(List<Row> rows) {
    Optional<WriteCommand> command = createCommand.apply(rows);
    if (!streaming) {
      command.ifPresent(output);
      return;
    }
    long remainingNanos = deadlineNanos - clock.nanoTime();
    if (command.isPresent() && !output.offerItem(command.get(), remainingNanos)) {
      unsentCommand = command;
    }
    streaming = unsentCommand.isEmpty() && remainingNanos > 0;
  }
}
