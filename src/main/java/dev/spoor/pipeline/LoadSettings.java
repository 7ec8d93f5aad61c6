package dev.spoor.pipeline;

import dev.spoor.context.Clock;
import java.time.Duration;

/**
 * The limits of a job's loads.
 *
 * @param connectionCount the maximum number of ranges that are loaded concurrently
 * @param rowsPerSecond the maximum rate, or 0 for none
 */
public record LoadSettings(int connectionCount, long rowsPerSecond) {
  boolean limitsRate() {
    return rowsPerSecond > 0;
  }

  /** Returns {@code rowCount}, or the rows of one second if those are fewer. */
  long limitRowCount(long rowCount) {
    return limitsRate() ? Math.min(rowCount, rowsPerSecond) : rowCount;
  }

  /** Sleeps until the rate allows {@code rowCount} rows since {@code startNanos}. */
  void awaitRate(Clock clock, long startNanos, long rowCount) {
    if (limitsRate()) {
      Duration delay =
          Duration.ofSeconds(rowCount)
              .dividedBy(rowsPerSecond)
              .minusNanos(clock.nanoTime() - startNanos);
      if (!delay.isNegative()) {
        clock.sleep(delay);
      }
    }
  }
}
