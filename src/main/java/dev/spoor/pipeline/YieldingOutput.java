package dev.spoor.pipeline;

import dev.spoor.context.Clock;
import dev.spoor.error.DataStoreException;
import dev.spoor.sink.TargetTable;
import dev.spoor.source.SourceSnapshot;
import java.time.Duration;

/**
 * Ends the load of a table in one snapshot once DDL waits for that snapshot's locks, also while the
 * target stalls. The application's queries would queue behind the DDL.
 */
final class YieldingOutput implements PrefetchIterator.Output<WriteCommand> {
  private static final Duration CHECK_INTERVAL = Duration.ofSeconds(1);

  private final PrefetchIterator.Output<WriteCommand> delegate;
  private final SourceSnapshot snapshot;
  private final Clock clock;
  private final TargetTable table;
  private long nextCheckNanos;

  YieldingOutput(
      PrefetchIterator.Output<WriteCommand> delegate, PullResources resources, TargetTable table) {
    this.delegate = delegate;
    this.snapshot = resources.snapshot();
    this.clock = resources.context().getClock();
    this.table = table;
    this.nextCheckNanos = clock.nanoTime() + CHECK_INTERVAL.toNanos();
  }

  @Override
  public void accept(WriteCommand command) {
    do {
      if (clock.nanoTime() - nextCheckNanos >= 0) {
        DataStoreException.runForTable(
            table.getSourceName().toString(), snapshot::checkNoLockWaiter);
        nextCheckNanos = clock.nanoTime() + CHECK_INTERVAL.toNanos();
      }
    } while (!delegate.offerItem(command, nextCheckNanos - clock.nanoTime()));
  }

  /** A caller with a timeout is about to release its locks by itself. */
  @Override
  public boolean offerItem(WriteCommand command, long timeoutNanos) {
    return delegate.offerItem(command, timeoutNanos);
  }
}
