package dev.spoor.runtime;

import dev.spoor.context.Clock;
import dev.spoor.model.TableName;
import dev.spoor.pipeline.PullOptions;
import java.util.Collection;
import java.util.HashSet;
import java.util.Set;
import java.util.function.Supplier;

/** Decides which periodic tasks a pull includes: schema checks, retries and comparisons. */
final class MaintenanceSchedule {
  /** The interval between two schema checks, in multiples of the duration of one. */
  private static final int CHECK_INTERVAL_FACTOR = 10;

  /** The same for the additional checks of the source while changes flow. */
  private static final int SOURCE_CHECK_INTERVAL_FACTOR = 50;

  /** The minimum interval between two comparisons, in multiples of the duration of one. */
  private static final int COMPARE_INTERVAL_FACTOR = 100;

  private final RuntimeSettings settings;
  private final Clock clock;
  private PullOptions requested;
  private long nextWatchNanos;
  private long nextSourceCheckNanos;
  private long nextCompareNanos;
  private long nextRetryNanos;

  /** The tasks that {@code requested} names are added to pulls until one has committed. */
  MaintenanceSchedule(RuntimeSettings settings, Clock clock, PullOptions requested) {
    this.settings = settings;
    this.clock = clock;
    this.requested = requested;
    nextWatchNanos = nextSourceCheckNanos = nextCompareNanos = clock.nanoTime();
    nextRetryNanos = nextWatchNanos + settings.retryInterval().toNanos();
  }

  /** Whether a pull must run even if the log is empty. */
  boolean isDue() {
    return hasPassed(nextWatchNanos);
  }

  void scheduleNow() {
    nextWatchNanos = clock.nanoTime();
  }

  /** Makes a pull retry the rejected rows now. */
  void scheduleRetry() {
    scheduleNow();
    nextRetryNanos = clock.nanoTime();
  }

  /**
   * Makes a pull run now, and postpones the next retry of all rejected rows until this one has
   * ended.
   */
  void continueRetry() {
    scheduleNow();
    nextRetryNanos = clock.nanoTime() + settings.retryInterval().toNanos();
  }

  PullOptions createOptions(Supplier<Collection<TableName>> periodicallyComparedTables) {
    Set<TableName> tablesToReconcile = new HashSet<>(requested.tablesToReconcile());
    if (hasPassed(nextCompareNanos)) {
      tablesToReconcile.addAll(periodicallyComparedTables.get());
    }
    boolean isDue = isDue();
    return new PullOptions(
        isDue || hasPassed(nextSourceCheckNanos),
        isDue,
        requested.lastPull(),
        requested.retryRejectedRows() || hasPassed(nextRetryNanos),
        tablesToReconcile);
  }

  /** Reschedules the tasks in {@code options}, which a committed pull has run. */
  void recordPull(PullOptions options, long checkNanos, long pullNanos) {
    long nowNanos = clock.nanoTime();
    long checkIntervalNanos = CHECK_INTERVAL_FACTOR * checkNanos;
    if (options.tablesToReconcile().containsAll(requested.tablesToReconcile())
        && (options.retryRejectedRows() || !requested.retryRejectedRows())) {
      requested = requested.withoutMaintenance();
    }
    if (options.checkSource()) {
      nextSourceCheckNanos = nowNanos + SOURCE_CHECK_INTERVAL_FACTOR * checkNanos;
    }
    if (options.checkTarget()) {
      long watchNanos = settings.watchInterval().toNanos();
      nextWatchNanos =
          nowNanos + Math.max(watchNanos, Math.min(checkIntervalNanos, 3 * watchNanos));
    }
    if (options.retryRejectedRows()) {
      nextRetryNanos = nowNanos + settings.retryInterval().toNanos();
    }
    if (!options.tablesToReconcile().isEmpty()) {
      nextCompareNanos =
          nowNanos
              + Math.max(settings.compareInterval().toNanos(), COMPARE_INTERVAL_FACTOR * pullNanos);
    }
  }

  private boolean hasPassed(long deadlineNanos) {
    return clock.nanoTime() - deadlineNanos >= 0;
  }
}
