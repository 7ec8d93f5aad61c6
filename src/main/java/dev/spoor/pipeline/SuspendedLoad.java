package dev.spoor.pipeline;

import dev.spoor.context.Clock;
import dev.spoor.error.DataStoreException;
import dev.spoor.io.SpillManager;
import dev.spoor.model.LoadProgress;
import dev.spoor.model.ScanRange;
import dev.spoor.model.TableName;
import dev.spoor.sink.SinkTransaction;
import dev.spoor.sink.TargetTable;
import dev.spoor.source.ForwardingSnapshot;
import dev.spoor.source.SourceSnapshot;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * The load of a table without a key, which several pulls continue. It keeps the snapshot of the
 * pull that began it, so the row images of later pulls are exactly what it lacks. It cannot be
 * repeated in part: after a failure, the table is reconciled.
 */
final class SuspendedLoad implements AutoCloseable {
  private static final Duration ROUND_DURATION = Duration.ofSeconds(2);

  /** A job that is paused, or has lost its lease, must not keep a snapshot open. */
  private static final Duration IDLE_TIMEOUT = Duration.ofMinutes(1);

  private static final Duration IDLE_CHECK_INTERVAL = Duration.ofSeconds(1);

  private final TableName tableName;
  private final LoadProgress progress;
  private final Clock clock;
  private final SourceSnapshot snapshot;
  private final SpillManager spillManager = new SpillManager();
  private final PrefetchIterator<WriteCommand> commands;
  private boolean inUse = true;
  private boolean closed;
  private long lastUseNanos;

  /** Takes over the snapshot of {@code pull}, which must use {@link #shareSnapshot} from now on. */
  SuspendedLoad(
      ReplicationPlan plan, TargetTable table, PullResources pull, LoadSettings settings) {
    this.tableName = table.getSourceName();
    // No range is read by its size, so that field identifies this load in the stored progress.
    this.progress =
        new LoadProgress(
            plan.getFingerprint(table),
            LoadProgress.KeyState.PRESENT,
            ThreadLocalRandom.current().nextLong(),
            List.of(ScanRange.ALL));
    this.clock = pull.context().getClock();
    this.snapshot = pull.snapshot();
    // A lone load never reads the target's transaction.
    PullResources resources =
        new PullResources(pull.context(), snapshot, pull.transaction(), spillManager);
    this.commands =
        new PrefetchIterator<>(
            pull.context().getExecutor(),
            output ->
                new BatchProducer(plan.getTransform(), resources, settings, output)
                    .produceCommands(List.of(new TableTask.Load(table, true))));
    pull.context().getExecutor().execute(this::closeWhenIdle);
  }

  LoadProgress getProgress() {
    return progress;
  }

  /**
   * Returns the snapshot for the pull that begins this load. Closing that only releases its locks.
   */
  SourceSnapshot shareSnapshot() {
    AtomicBoolean released = new AtomicBoolean();
    return new ForwardingSnapshot() {
      @Override
      protected SourceSnapshot getDelegate() {
        return snapshot;
      }

      @Override
      public void close() {
        if (!released.getAndSet(true)) {
          try {
            snapshot.releaseLocks();
            markIdle();
          } catch (DataStoreException e) {
            SuspendedLoad.this.close();
          }
        }
      }
    };
  }

  /**
   * Whether {@code load} is this one, and can go on. If so, the caller must call {@link #runRound}.
   */
  synchronized boolean tryResume(TableLoad load) {
    boolean resumable =
        !closed
            && !inUse
            && load.getTable().getSourceName().equals(tableName)
            && load.getProgress().equals(progress);
    inUse |= resumable;
    return resumable;
  }

  /** Writes and commits the next batches. After a failure, {@link #tryResume} returns false. */
  void runRound(LoadPhase phase, TableLoad load, SinkTransaction transaction) {
    long deadlineNanos = clock.nanoTime() + ROUND_DURATION.toNanos();
    AtomicBoolean complete = new AtomicBoolean();
    try {
      RowCounts rows =
          phase.routeCommands(
              transaction,
              output -> {
                do {
                  complete.set(!commands.hasNext());
                  if (!complete.get()) {
                    output.accept(commands.next());
                  }
                } while (!complete.get() && clock.nanoTime() - deadlineNanos < 0);
              });
      load.commitRows(transaction, rows.getInsertedCount(tableName), complete.get());
      phase.onRangeCommitted(load, rows);
    } catch (RuntimeException | Error e) {
      close();
      throw e;
    }
    if (complete.get()) {
      close();
    }
    markIdle();
  }

  private synchronized void markIdle() {
    inUse = false;
    lastUseNanos = clock.nanoTime();
  }

  private void closeWhenIdle() {
    while (!closeIfIdle() && !Thread.currentThread().isInterrupted()) {
      clock.sleep(IDLE_CHECK_INTERVAL);
    }
  }

  private synchronized boolean closeIfIdle() {
    if (!inUse && clock.nanoTime() - lastUseNanos > IDLE_TIMEOUT.toNanos()) {
      close();
    }
    return closed;
  }

  synchronized boolean isClosed() {
    return closed;
  }

  @Override
  public synchronized void close() {
    if (!closed) {
      closed = true;
      commands.close();
      snapshot.close();
      spillManager.close();
    }
  }
}
