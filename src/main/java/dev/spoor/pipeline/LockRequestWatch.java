package dev.spoor.pipeline;

import dev.spoor.context.JobContext;
import dev.spoor.context.RetryPolicy;
import dev.spoor.error.StalePlanException;
import dev.spoor.sink.SinkTransaction;
import dev.spoor.state.LockRequestStore;
import dev.spoor.state.LockRequestStore.Urgency;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/**
 * Ends a long pull when a command requests the job's lock. It reads the request on another thread,
 * and only once a pull has lasted a second, so no pull waits for it.
 */
final class LockRequestWatch {
  private static final Duration CHECK_INTERVAL = Duration.ofSeconds(1);

  /** A request that outlasts this is from a command that was killed. */
  private static final RetryPolicy HANDOVER =
      new RetryPolicy(Duration.ofMillis(50), Duration.ofMillis(200), Duration.ofSeconds(5));

  private final LockRequestStore store;
  private final JobContext context;
  private CompletableFuture<Optional<Urgency>> request = createEmptyRequest();
  private long nextCheckNanos;
  private volatile boolean hasEndedPull;

  LockRequestWatch(LockRequestStore store, JobContext context) {
    this.store = store;
    this.context = context;
  }

  synchronized void onPullStarted() {
    request = createEmptyRequest();
    nextCheckNanos = context.getClock().nanoTime() + CHECK_INTERVAL.toNanos();
  }

  /** Throws {@link StalePlanException} if the lock is requested. Call between two ranges. */
  void checkAtCheckpoint() {
    if (findRequest().isPresent()) {
      throw endPull();
    }
  }

  /** Like {@link #checkAtCheckpoint} for an immediate request. Call between two batches. */
  void checkAfterBatch(SinkTransaction transaction) {
    if (findRequest().equals(Optional.of(Urgency.IMMEDIATE))) {
      if (!transaction.rollsBackWrites()) {
        // No write may arrive after the command has got the lock.
        transaction.flushWrites();
      }
      throw endPull();
    }
  }

  /** Returns the result of the latest completed read, and starts another if that is due. */
  private synchronized Optional<Urgency> findRequest() {
    Optional<Urgency> urgency = request.getNow(Optional.empty());
    long nowNanos = context.getClock().nanoTime();
    if (urgency.isEmpty() && request.isDone() && nowNanos - nextCheckNanos >= 0) {
      nextCheckNanos = nowNanos + CHECK_INTERVAL.toNanos();
      // If the target fails, the pull itself reports that.
      request =
          CompletableFuture.supplyAsync(store::readRequest, context.getExecutor())
              .exceptionally(failure -> Optional.empty());
    }
    return urgency;
  }

  private StalePlanException endPull() {
    hasEndedPull = true;
    return new StalePlanException.LockLost("a command has requested the job's lock");
  }

  /** If a request has ended the last pull, waits until its command has had the lock. */
  void awaitHandover() {
    if (hasEndedPull) {
      hasEndedPull = false;
      if (!HANDOVER.pollUntil(context.getClock(), () -> store.readRequest().isEmpty())) {
        store.deleteRequest();
      }
    }
  }

  private static CompletableFuture<Optional<Urgency>> createEmptyRequest() {
    return CompletableFuture.completedFuture(Optional.empty());
  }
}
