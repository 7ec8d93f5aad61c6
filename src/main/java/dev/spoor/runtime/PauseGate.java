package dev.spoor.runtime;

import dev.spoor.context.Clock;
import dev.spoor.context.RetryPolicy;
import dev.spoor.error.ConnectionRole;
import dev.spoor.error.DataStoreException;
import dev.spoor.error.JobPausedException;
import dev.spoor.pipeline.PullResult;
import dev.spoor.state.JobState;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Supplier;

/**
 * Keeps the leader of a paused job from polling. A running job learns of the pause from the state
 * that each pull reads with its lock, so only a paused or failing job queries for it.
 */
final class PauseGate {
  private static final Duration CHECK_INTERVAL = Duration.ofMillis(500);

  private final JobSession session;
  private final JobLifecycle lifecycle;
  private final JobEventLogger eventLogger;
  private final Clock clock;
  private boolean paused;
  private long nextCheckNanos;

  PauseGate(JobSession session, JobLifecycle lifecycle, JobEventLogger eventLogger, Clock clock) {
    this.session = session;
    this.lifecycle = lifecycle;
    this.eventLogger = eventLogger;
    this.clock = clock;
  }

  /** Returns the result of {@code poll}, or empty if the job is paused. */
  Optional<PullResult> pollUnlessPaused(Supplier<Optional<PullResult>> poll) {
    if (paused) {
      if (clock.nanoTime() - nextCheckNanos < 0) {
        return Optional.empty();
      }
      // A job that is removed during its pause must not install itself again.
      if (session.getStateStore().loadState().map(JobState::paused).orElse(true)) {
        return recordPause();
      }
      paused = false;
      eventLogger.logResumed();
    }
    try {
      return poll.get();
    } catch (RuntimeException e) {
      if (e instanceof JobPausedException || isPausedAfter(e)) {
        return recordPause();
      }
      throw e;
    }
  }

  /** A poll can fail before it reads the job's state, as when the source is down. */
  private boolean isPausedAfter(RuntimeException failure) {
    if (RetryPolicy.isTransient(failure)
        || (failure instanceof DataStoreException error
            && error.getRole() == ConnectionRole.TARGET
            && error.getCategory().isOutage())) {
      return false;
    }
    try {
      return session.getStateStore().loadState().filter(JobState::paused).isPresent();
    } catch (RuntimeException e) {
      // The caller reports the first failure.
      return false;
    }
  }

  private Optional<PullResult> recordPause() {
    paused = true;
    nextCheckNanos = clock.nanoTime() + CHECK_INTERVAL.toNanos();
    // Like a standby, the replica has started, is healthy, and runs no audit.
    lifecycle.onStandby();
    lifecycle.onRecovered();
    eventLogger.logPaused();
    return Optional.empty();
  }
}
