package dev.spoor.context;

import dev.spoor.error.DataStoreException;
import dev.spoor.error.ErrorCategory;
import dev.spoor.error.StalePlanException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import java.util.function.Supplier;

/**
 * Retries with exponential backoff.
 *
 * @param timeout counts from the first failure, which can come hours into an operation
 */
public record RetryPolicy(Duration initialDelay, Duration maxDelay, Duration timeout) {
  /** With its last attempt, a command gives up within a minute of its first failure. */
  public static final RetryPolicy DEFAULT =
      new RetryPolicy(Duration.ofMillis(20), Duration.ofSeconds(5), Duration.ofSeconds(45));

  /** Returns the delay after {@code failureCount} consecutive failures, which is at least 1. */
  public Duration getDelay(int failureCount) {
    return Collections.min(
        List.of(initialDelay.multipliedBy(1L << Math.min(30, failureCount - 1)), maxDelay));
  }

  /** Retries {@code operation} on transient errors, and once on an unclassified one. */
  public <T> T runWithRetry(Clock clock, Supplier<T> operation) {
    AtomicBoolean retriedUnclassified = new AtomicBoolean();
    return runWithRetry(
        clock,
        e -> isTransient(e) || (isUnclassified(e) && !retriedUnclassified.getAndSet(true)),
        operation);
  }

  /**
   * Retries {@code operation} while {@code isRetryable} accepts its error; rethrows the last error
   * after the timeout.
   */
  public <T> T runWithRetry(
      Clock clock, Predicate<RuntimeException> isRetryable, Supplier<T> operation) {
    long firstFailureNanos = 0;
    for (int failureCount = 1; ; failureCount++) {
      try {
        return operation.get();
      } catch (RuntimeException e) {
        firstFailureNanos = failureCount == 1 ? clock.nanoTime() : firstFailureNanos;
        if (!isRetryable.test(e) || clock.nanoTime() - firstFailureNanos > timeout.toNanos()) {
          throw e;
        }
        clock.sleep(getDelay(failureCount));
      }
    }
  }

  /**
   * Returns whether {@code condition} became true within the timeout. Each delay is a random part
   * of {@link #getDelay}, so that the attempts find the gaps of a periodic load.
   */
  public boolean pollUntil(Clock clock, BooleanSupplier condition) {
    long startNanos = clock.nanoTime();
    for (int failureCount = 1; !condition.getAsBoolean(); failureCount++) {
      if (clock.nanoTime() - startNanos > timeout.toNanos()) {
        return false;
      }
      long maxNanos = getDelay(failureCount).toNanos();
      clock.sleep(Duration.ofNanos(ThreadLocalRandom.current().nextLong(maxNanos + 1)));
    }
    return true;
  }

  /** Whether {@code error} ends without intervention. */
  public static boolean isTransient(RuntimeException error) {
    return error instanceof StalePlanException
        || isBusy(error)
        || (error instanceof DataStoreException e
            && e.getCategory() == ErrorCategory.CONNECTION_SILENT);
  }

  public static boolean isBusy(RuntimeException error) {
    return error instanceof DataStoreException e && e.getCategory() == ErrorCategory.BUSY;
  }

  /** Whether {@code error} may come from a schema that changed during the operation. */
  public static boolean isUnclassified(RuntimeException error) {
    return error instanceof DataStoreException e
        && (e.getCategory() == ErrorCategory.OTHER || e.getCategory().isRowError());
  }
}
