package dev.spoor.runtime;

import dev.spoor.context.Clock;
import dev.spoor.context.RetryPolicy;
import java.time.Duration;
import java.util.function.Predicate;
import org.apache.commons.lang3.ObjectUtils;
import org.jspecify.annotations.Nullable;

/**
 * The state machine of a job that runs continuously: how it reacts to a failure, and when it polls
 * next. One thread at a time sends it events, and any thread may read its state and health.
 */
final class JobLifecycle {
  static final Duration IDLE_DELAY = Duration.ofMillis(200);

  /**
   * After an unfinished pull, this replaces a route's {@code delay} of {@link #IDLE_DELAY} or more.
   */
  private static final Duration UNFINISHED_PULL_DELAY = Duration.ofMillis(2);

  /** For this long after a change, the job polls at the route's {@code delay}. */
  private static final Duration IDLE_TIMEOUT = Duration.ofSeconds(3);

  /** After failing for this long, a replica lets another one become the leader. */
  private static final Duration UNHEALTHY_TIMEOUT = Duration.ofSeconds(3);

  /** A transient failure is reported once its retry delay exceeds this. */
  private static final Duration MAX_SILENT_DELAY = Duration.ofSeconds(2);

  /** While changes keep flowing, each one that a pull finds delays the next poll by this much. */
  private static final Duration DELAY_PER_CHANGE = Duration.ofNanos(500_000);

  private static final Duration MAX_PACING_DELAY = Duration.ofMillis(100);

  enum State {
    /** No pull has committed yet, and no other leader was seen. */
    STARTING,
    FOLLOWING,
    STANDBY,
    /** The job has started, and has failed since its last pull or standby. */
    RETRYING,
    /** The job could not start. This state is final. */
    FAILED
  }

  enum FailureAction {
    RETRY,
    REPORT_AND_RETRY,
    GIVE_UP
  }

  private final RetryPolicy retryPolicy;
  private final Clock clock;
  private volatile State state = State.STARTING;
  private volatile @Nullable Long failingSinceNanos;
  private int failureCount;
  private long lastChangeNanos;
  private long previousChangeCount;
  private Duration pacingDelay = Duration.ZERO;

  JobLifecycle(RetryPolicy retryPolicy, Clock clock) {
    this.retryPolicy = retryPolicy;
    this.clock = clock;
    this.lastChangeNanos = clock.nanoTime();
  }

  State getState() {
    return state;
  }

  boolean isHealthy() {
    Long sinceNanos = failingSinceNanos;
    return sinceNanos == null || clock.nanoTime() - sinceNanos <= UNHEALTHY_TIMEOUT.toNanos();
  }

  void onPullCommitted(boolean hadChanges) {
    state = State.FOLLOWING;
    lastChangeNanos = hadChanges ? clock.nanoTime() : lastChangeNanos;
    onRecovered();
  }

  /**
   * Paces the next poll after one that delivered {@code changeCount} rows. Above 2,000 changes a
   * second the pulls thus grow, until their fixed cost no longer matters. A single burst delays
   * nothing.
   */
  void recordChangeCount(long changeCount) {
    pacingDelay =
        ObjectUtils.min(
            MAX_PACING_DELAY,
            DELAY_PER_CHANGE.multipliedBy(Math.min(previousChangeCount, changeCount)));
    previousChangeCount = changeCount;
  }

  void onStandby() {
    state = State.STANDBY;
  }

  void onRecovered() {
    failingSinceNanos = null;
  }

  /** Resets the backoff, whether or not the poll led to a pull. */
  void onPollSucceeded() {
    failureCount = 0;
  }

  /** {@code shouldGiveUp} is tested only with a permanent failure in the state STARTING. */
  FailureAction onFailure(RuntimeException failure, Predicate<RuntimeException> shouldGiveUp) {
    failureCount++;
    // Jobs that are installed concurrently can fail once on each other's DDL.
    boolean isTransient =
        RetryPolicy.isTransient(failure)
            || (RetryPolicy.isUnclassified(failure) && failureCount == 1);
    state = state == State.STARTING ? state : State.RETRYING;
    if (isTransient) {
      // The replica stays healthy, since another one would wait for the same lock.
      return getRetryDelay().compareTo(MAX_SILENT_DELAY) > 0
          ? FailureAction.REPORT_AND_RETRY
          : FailureAction.RETRY;
    } else if (state == State.STARTING && shouldGiveUp.test(failure)) {
      state = State.FAILED;
      return FailureAction.GIVE_UP;
    } else if (failingSinceNanos == null) {
      failingSinceNanos = clock.nanoTime();
    }
    return FailureAction.REPORT_AND_RETRY;
  }

  Duration getRetryDelay() {
    return retryPolicy.getDelay(failureCount);
  }

  Duration getPacingDelay() {
    return pacingDelay;
  }

  Duration getPollDelay(Duration routeDelay, boolean isPullUnfinished) {
    if (isPullUnfinished && routeDelay.compareTo(IDLE_DELAY) >= 0) {
      return UNFINISHED_PULL_DELAY;
    }
    boolean isIdle = clock.nanoTime() - lastChangeNanos >= IDLE_TIMEOUT.toNanos();
    return ObjectUtils.max(routeDelay, isIdle ? IDLE_DELAY : pacingDelay);
  }
}
