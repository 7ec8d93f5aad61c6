package dev.spoor.camel;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.apache.camel.CamelContext;
import org.apache.camel.Consumer;
import org.apache.camel.Exchange;
import org.apache.camel.spi.ExceptionHandler;
import org.apache.camel.spi.ExecutorServiceManager;
import org.apache.camel.spi.ScheduledPollConsumerScheduler;
import org.apache.camel.support.ScheduledPollConsumer;
import org.apache.camel.support.service.ServiceSupport;
import org.jspecify.annotations.Nullable;

/**
 * The bean {@code poller}. While the consumer is started, it repeats the job's task, which calls
 * {@link #pollConsumer} and returns the next delay. It also captures the consumer's failures.
 */
final class JobPollScheduler extends ServiceSupport
    implements ScheduledPollConsumerScheduler, ExceptionHandler {
  private static final Duration START_CHECK_INTERVAL = Duration.ofMillis(1);

  private final String threadName;
  private final @Nullable Supplier<Duration> task;
  private @Nullable CamelContext context;
  private volatile @Nullable ScheduledPollConsumer consumer;
  private volatile CountDownLatch stopSignal = new CountDownLatch(0);
  private @Nullable Throwable failure;
  private final Semaphore wakeUps = new Semaphore(0);

  /** The part of the next delay that {@link #wakeUp} cannot end, or null for all of it. */
  private @Nullable Duration minDelay;

  /** With a null {@code task}, it starts no thread. */
  JobPollScheduler(String threadName, @Nullable Supplier<Duration> task) {
    this.threadName = threadName;
    this.task = task;
  }

  Optional<Throwable> pollConsumer() {
    failure = null;
    requireNonNull(consumer).run();
    return Optional.ofNullable(failure);
  }

  /** Ends the current delay, or else the next, as far as allowed. Any thread may call this. */
  void wakeUp() {
    wakeUps.release();
  }

  /** Lets {@link #wakeUp} shorten the delay that the running task returns to {@code duration}. */
  void allowWakeUp(Duration duration) {
    minDelay = duration;
  }

  boolean hasConsumer() {
    return consumer != null;
  }

  /** Whether the consumer is stopped or suspended. A graceful shutdown suspends it first. */
  boolean isPaused() {
    ScheduledPollConsumer current = consumer;
    return current != null && (!current.isRunAllowed() || current.isSuspendingOrSuspended());
  }

  Duration getDelay() {
    ScheduledPollConsumer current = requireNonNull(consumer);
    return Duration.of(current.getDelay(), current.getTimeUnit().toChronoUnit());
  }

  @Override
  public void onInit(Consumer routeConsumer) {
    ScheduledPollConsumer pollConsumer = (ScheduledPollConsumer) routeConsumer;
    pollConsumer.setExceptionHandler(this);
    consumer = pollConsumer;
  }

  /** {@code poll} is the consumer, which {@link #onInit} has received. */
  @Override
  public void scheduleTask(Runnable poll) {}

  @Override
  public void startScheduler() {
    if (task != null && !isSchedulerStarted()) {
      CountDownLatch signal = new CountDownLatch(1);
      stopSignal = signal;
      ExecutorServiceManager manager = requireNonNull(context).getExecutorServiceManager();
      ExecutorService executor = manager.newSingleThreadExecutor(this, threadName);
      executor.execute(
          () -> {
            try {
              repeatTask(signal);
            } finally {
              manager.shutdown(executor);
            }
          });
    }
  }

  private void repeatTask(CountDownLatch signal) {
    try {
      Duration delay = Duration.ZERO;
      while (awaitNextPoll(signal, delay)) {
        // A consumer starts its scheduler before it has finished its own start: sql: then has no
        // query yet.
        delay =
            requireNonNull(consumer).isStarting()
                ? START_CHECK_INTERVAL
                : requireNonNull(task).get();
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  /** Returns false once the scheduler is stopped. */
  private boolean awaitNextPoll(CountDownLatch signal, Duration delay) throws InterruptedException {
    long fixedNanos = Math.min(delay.toNanos(), requireNonNullElse(minDelay, delay).toNanos());
    minDelay = null;
    if (!signal.await(fixedNanos, TimeUnit.NANOSECONDS)) {
      boolean unused = wakeUps.tryAcquire(delay.toNanos() - fixedNanos, TimeUnit.NANOSECONDS);
      wakeUps.drainPermits();
    }
    return signal.getCount() > 0;
  }

  /** Does not wait for a running poll, since Camel's shutdown strategy has done that. */
  @Override
  public void unscheduleTask() {
    stopSignal.countDown();
    wakeUp();
  }

  @Override
  public boolean isSchedulerStarted() {
    return stopSignal.getCount() > 0;
  }

  @Override
  public void handleException(Throwable exception) {
    failure = exception;
  }

  @Override
  public void handleException(String message, Throwable exception) {
    failure = exception;
  }

  @Override
  public void handleException(String message, Exchange exchange, Throwable exception) {
    failure = exception;
  }

  @Override
  public void setCamelContext(CamelContext camelContext) {
    context = camelContext;
  }

  @Override
  public @Nullable CamelContext getCamelContext() {
    return context;
  }
}
