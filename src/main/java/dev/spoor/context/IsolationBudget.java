package dev.spoor.context;

import dev.spoor.model.InvalidValue;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Bounds the time that one pull spends on finding the failing rows of one table, at about two
 * failed attempts each. Beyond it, a batch that fails is parked whole, and later pulls try its
 * rows. Not thread-safe.
 */
public final class IsolationBudget {
  /** The number of untried rows of one table that a later pull takes. */
  public static final int UNTRIED_ROWS_PER_PULL = 250;

  private static final Duration MAX_DURATION = Duration.ofSeconds(1);

  /** Suffices to try each of the rows that a later pull takes, so that the work ends. */
  private static final int MIN_FAILURE_COUNT = 2 * UNTRIED_ROWS_PER_PULL;

  /** Null if the budget is unlimited. */
  private final @Nullable Clock clock;

  private long spentNanos;
  private int failureCount;
  private String lastReason = "";

  private IsolationBudget(@Nullable Clock clock) {
    this.clock = clock;
  }

  public static IsolationBudget createUnlimited() {
    return new IsolationBudget(null);
  }

  /** Returns an unlimited budget unless {@code isLimited}. */
  public static IsolationBudget create(Clock clock, boolean isLimited) {
    return new IsolationBudget(isLimited ? clock : null);
  }

  /** Returns the time to pass to {@link #recordFailure}. */
  public long startAttempt() {
    return clock == null ? 0 : clock.nanoTime();
  }

  public void recordFailure(long startNanos, String reason) {
    spentNanos += startAttempt() - startNanos;
    failureCount++;
    lastReason = reason;
  }

  /** Grants the minimum number of failed attempts again. */
  public void startPass() {
    failureCount = 0;
  }

  /** Whether a batch that has failed is to be parked without a further attempt. */
  public boolean isExhausted() {
    return failureCount > MIN_FAILURE_COUNT && spentNanos > MAX_DURATION.toNanos();
  }

  /** Returns the reason with which to park rows, so that later pulls try them. */
  public String getUntriedReason() {
    return InvalidValue.UNTRIED_PREFIX + lastReason;
  }
}
