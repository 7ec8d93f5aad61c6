package dev.spoor.monitoring;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.IntSupplier;
import org.apache.commons.lang3.Range;

/** Bounds the load that the status samples of all jobs put on the process and the databases. */
final class SampleScheduler {
  private static final Duration MIN_INTERVAL = Duration.ofSeconds(1);
  private static final Duration MAX_INTERVAL = Duration.ofSeconds(30);

  /** Counting a long queue loads the source, so pause for this multiple of a sample's duration. */
  private static final int MIN_INTERVAL_FACTOR = 10;

  /** The samples of all jobs together take at most half of the time. */
  private static final int INTERVAL_FACTOR_PER_JOB = 2;

  private static final int MAX_CONCURRENT_SAMPLES = 3;

  /** After this a sample runs without a permit, since others may wait for a silent server. */
  private static final Duration PERMIT_TIMEOUT = Duration.ofSeconds(5);

  private final Executor executor;
  private final IntSupplier jobCounter;
  private final Semaphore permits = new Semaphore(MAX_CONCURRENT_SAMPLES, true);

  SampleScheduler(Executor executor, IntSupplier jobCounter) {
    this.executor = executor;
    this.jobCounter = jobCounter;
  }

  CompletableFuture<Void> submitSample(Runnable sample) {
    return CompletableFuture.runAsync(() -> runWithPermit(sample), executor);
  }

  private void runWithPermit(Runnable sample) {
    boolean hasPermit = false;
    try {
      hasPermit = permits.tryAcquire(PERMIT_TIMEOUT.toMillis(), TimeUnit.MILLISECONDS);
      sample.run();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } finally {
      permits.release(hasPermit ? 1 : 0);
    }
  }

  /** Returns the delay until a job's next sample, after one that took {@code duration}. */
  Duration getInterval(Duration duration) {
    int factor = Math.max(MIN_INTERVAL_FACTOR, INTERVAL_FACTOR_PER_JOB * jobCounter.getAsInt());
    return Range.of(MIN_INTERVAL, MAX_INTERVAL).fit(duration.multipliedBy(factor));
  }
}
