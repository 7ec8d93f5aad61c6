package dev.spoor.runtime;

import dev.spoor.context.Clock;
import dev.spoor.context.JobContext;
import dev.spoor.pipeline.Auditor;
import dev.spoor.pipeline.ErrorFormatter;
import java.time.Duration;
import java.util.concurrent.Future;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs a job's audit in the background, within {@code spoor.audit-percent} of the time. */
final class AuditScheduler implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(AuditScheduler.class);
  private static final Duration CHECK_INTERVAL = Duration.ofMillis(200);

  /** Unused time is saved for at most this many intervals between passes. */
  private static final int MAX_SAVED_INTERVALS = 2;

  private static final int FAILURES_BEFORE_WARNING = 5;

  private final JobSession session;
  private final JobContext context;
  private final Clock clock;
  private final BooleanSupplier isAllowed;
  private final long intervalNanos;
  private volatile boolean closed;
  private @Nullable Future<?> task;
  private @Nullable Auditor auditor;
  private long nextPassNanos;
  private long budgetSpentUntilNanos;
  private int failureCount;

  AuditScheduler(JobSession session, JobContext context, BooleanSupplier isAllowed) {
    this.session = session;
    this.context = context;
    this.clock = context.getClock();
    this.isAllowed = isAllowed;
    this.intervalNanos = session.settings.auditInterval().toNanos();
    this.nextPassNanos = clock.nanoTime() + intervalNanos / 3;
  }

  void start(Supplier<Auditor> auditorFactory) {
    if (session.settings.auditPercent() > 0) {
      budgetSpentUntilNanos = clock.nanoTime();
      scheduleStep(auditorFactory, nextPassNanos - clock.nanoTime());
    }
  }

  private void scheduleStep(Supplier<Auditor> auditorFactory, long delayNanos) {
    context.runLater(Duration.ofNanos(delayNanos), () -> submitStep(auditorFactory));
  }

  private synchronized void submitStep(Supplier<Auditor> auditorFactory) {
    if (!closed) {
      task =
          context
              .getExecutor()
              .submit(
                  () ->
                      scheduleStep(
                          auditorFactory,
                          isAllowed.getAsBoolean()
                              ? runWithinBudget(auditorFactory)
                              : CHECK_INTERVAL.toNanos()));
    }
  }

  /** Runs one step, and returns the delay until the next in nanoseconds. */
  private long runWithinBudget(Supplier<Auditor> auditorFactory) {
    double timeFraction = session.settings.auditPercent() / 100;
    long startNanos = clock.nanoTime();
    long minimumDelayNanos = runStep(auditorFactory, startNanos);
    long endNanos = clock.nanoTime();
    long savedNanos =
        Math.min(startNanos - budgetSpentUntilNanos, MAX_SAVED_INTERVALS * intervalNanos);
    budgetSpentUntilNanos =
        startNanos - savedNanos + (long) ((endNanos - startNanos) / timeFraction);
    return Math.max(minimumDelayNanos, budgetSpentUntilNanos - endNanos);
  }

  /** Compares one range, and returns the minimum delay until the next step in nanoseconds. */
  private long runStep(Supplier<Auditor> auditorFactory, long startNanos) {
    try {
      if (auditor == null) {
        auditor = auditorFactory.get();
      }
      if (startNanos - nextPassNanos >= 0) {
        auditor.startPasses();
        nextPassNanos = startNanos + intervalNanos;
      }
      if (auditor.hasRunningPass()) {
        auditor.compareNextRange();
      }
      failureCount = 0;
      return auditor.hasRunningPass() ? 0 : nextPassNanos - clock.nanoTime();
    } catch (RuntimeException e) {
      // Most failures are a schema change or a lock, which the next attempt does not meet.
      if (++failureCount == FAILURES_BEFORE_WARNING && !closed) {
        String message = session.job.redact(ErrorFormatter.formatError(e));
        LOG.warn("{}: the audit keeps failing: {}", session.getJobName(), message);
      }
      return intervalNanos / 10;
    }
  }

  @Override
  public synchronized void close() {
    closed = true;
    if (task != null) {
      task.cancel(true);
    }
  }
}
