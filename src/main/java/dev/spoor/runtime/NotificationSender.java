package dev.spoor.runtime;

import dev.spoor.config.JobConfig;
import dev.spoor.context.JobContext;
import dev.spoor.error.ConfigurationException;
import dev.spoor.error.StalePlanException;
import dev.spoor.model.Json;
import dev.spoor.model.ValueFormatter;
import dev.spoor.pipeline.ErrorFormatter;
import dev.spoor.pipeline.JobPlanner;
import dev.spoor.state.Alert;
import dev.spoor.state.JobStateStore;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Sends a job's stored notifications to its {@code afterCommit} route on other threads, so that a
 * route that fails or hangs delays no pull.
 */
final class NotificationSender implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(NotificationSender.class);
  private static final Duration RETRY_DELAY = Duration.ofSeconds(2);
  private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(1);

  private final JobConfig job;
  private final JobContext context;
  private final JobStateStore stateStore;
  private final JobRoute.Endpoint endpoint;
  private final BooleanSupplier isLeader;
  private final Consumer<RuntimeException> onFailure;
  private final AtomicBoolean requested = new AtomicBoolean();
  private volatile CompletableFuture<Void> delivery = CompletableFuture.completedFuture(null);
  private volatile Future<?> currentCall = delivery;
  private volatile boolean closed;
  private volatile Duration timeout;
  private volatile long retryAtNanos;
  private volatile @Nullable RuntimeException failure;

  /** True at first, since an earlier process may have stored an alert. */
  private volatile boolean mayHaveAlert = true;

  NotificationSender(
      JobPlanner planner,
      JobRoute.Endpoint endpoint,
      RuntimeSettings settings,
      BooleanSupplier isLeader,
      Consumer<RuntimeException> onFailure) {
    this.job = planner.getJob();
    this.context = planner.getContext();
    this.stateStore = planner.getStateStore();
    this.endpoint = endpoint;
    this.isLeader = isLeader;
    this.onFailure = onFailure;
    this.timeout = settings.afterCommitTimeout();
    this.retryAtNanos = context.getClock().nanoTime();
  }

  /** Queues a delivery of all stored notifications behind the running one, and returns at once. */
  synchronized void requestDelivery() {
    if (requested.compareAndSet(false, true)) {
      delivery = delivery.thenRunAsync(this::deliverNotifications, context.getExecutor());
    }
  }

  /** Waits for the requested deliveries, and rethrows the failure of the last one. */
  void awaitDelivery() {
    delivery.join();
    RuntimeException lastFailure = failure;
    if (lastFailure != null) {
      throw lastFailure;
    }
  }

  private void deliverNotifications() {
    requested.set(false);
    if (closed || context.getClock().nanoTime() - retryAtNanos < 0) {
      return;
    }
    try {
      stateStore.deliverNotifications(this::sendNotification);
      clearFailure();
    } catch (CancellationException e) {
      LOG.debug("{}: the remaining notifications are left to the next sender", job.name());
    } catch (RuntimeException e) {
      retryAtNanos = context.getClock().nanoTime() + RETRY_DELAY.toNanos();
      recordFailure(e);
    }
  }

  private void sendNotification(String json) {
    if (closed || !isLeader.getAsBoolean()) {
      throw new CancellationException();
    }
    Future<?> call =
        context.getExecutor().submit(() -> endpoint.call(Json.read(json, Map.class), Map.of()));
    currentCall = call;
    try {
      call.get(timeout.toNanos(), TimeUnit.NANOSECONDS);
    } catch (ExecutionException e) {
      if (e.getCause() instanceof StalePlanException) {
        throw new CancellationException("the routes were reloaded");
      }
      throw e.getCause() instanceof ConfigurationException cause
          ? cause
          : endpoint.createError("failed: " + ErrorFormatter.formatRootCause(e), e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new CancellationException();
    } catch (TimeoutException e) {
      String reason =
          "did not return within %d s (spoor.after-commit-seconds)".formatted(timeout.toSeconds());
      // A slow route succeeds in the end, and one that ignores the interrupt leaks few threads.
      timeout = timeout.multipliedBy(2);
      throw endpoint.createError(reason, null);
    } finally {
      call.cancel(true);
    }
    clearFailure();
  }

  private void clearFailure() {
    if (mayHaveAlert) {
      stateStore
          .getAlertStore()
          .deleteAlerts(alert -> alert.type() == Alert.Type.NOTIFICATION_FAILED);
      mayHaveAlert = false;
    }
    if (failure instanceof ConfigurationException) {
      LOG.info("{}: the afterCommit route works again", ValueFormatter.toSingleLine(job.name()));
    }
    failure = null;
  }

  /** A failure of the target itself is not the route's: the job's next pull reports it. */
  private void recordFailure(RuntimeException cause) {
    RuntimeException previous = failure;
    failure = cause;
    if (!(cause instanceof ConfigurationException)) {
      return;
    }
    onFailure.accept(cause);
    if (previous == null || !Objects.equals(previous.getMessage(), cause.getMessage())) {
      try {
        mayHaveAlert = true;
        // The status port shows this message, so it must not hold row values.
        String message = job.redact(ErrorFormatter.formatPublicError(cause));
        stateStore
            .getAlertStore()
            .saveAlert(new Alert(Alert.Type.NOTIFICATION_FAILED, "", 0, message));
      } catch (RuntimeException e) {
        LOG.debug("cannot store an alert in the target", e);
        failure = e;
      }
    }
  }

  @Override
  public void close() {
    delivery.copy().completeOnTimeout(null, CLOSE_TIMEOUT.toMillis(), TimeUnit.MILLISECONDS).join();
    closed = true;
    currentCall.cancel(true);
  }
}
