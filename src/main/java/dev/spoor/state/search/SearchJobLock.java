package dev.spoor.state.search;

import dev.spoor.context.Clock;
import dev.spoor.context.JobContext;
import dev.spoor.context.RetryPolicy;
import dev.spoor.error.DataStoreException;
import dev.spoor.error.ErrorCategory;
import dev.spoor.error.StalePlanException;
import dev.spoor.state.JobLock;
import dev.spoor.state.search.StateIndex.VersionedDocument;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import org.slf4j.LoggerFactory;

/**
 * A job's lock. The holder rewrites the job document every second, and another process takes over
 * once the document stops changing. Safety does not depend on that timing: the new attempt writes
 * under a higher version, and the old holder's commit fails.
 */
public final class SearchJobLock implements JobLock {
  private static final Duration HEARTBEAT_INTERVAL = Duration.ofSeconds(1);
  private static final Duration LEASE_DURATION = Duration.ofSeconds(4);
  private static final RetryPolicy ACQUIRE_RETRY =
      new RetryPolicy(Duration.ofMillis(20), Duration.ofMillis(20), Duration.ofSeconds(6));

  private final StateIndex stateIndex;
  private final Clock clock;
  private final String holderId;
  private final JobStateDocument initialDocument;
  private final long attempt;
  private final Future<?> heartbeats;
  private final List<Consumer<JobStateDocument>> deferredUpdates = new ArrayList<>();
  private VersionedDocument latest;
  private boolean closed;
  private volatile boolean lost;

  /** Acquires the lock. {@code forWriting} sets {@link JobStateDocument#hasUnfinishedAttempt}. */
  SearchJobLock(StateIndex stateIndex, boolean forWriting) {
    JobContext context = stateIndex.client.getContext();
    this.stateIndex = stateIndex;
    this.clock = context.getClock();
    this.holderId = context.getInstanceId() + UUID.randomUUID();
    long startNanos = clock.nanoTime();
    VersionedDocument released;
    Optional<VersionedDocument> acquired;
    do {
      released = awaitRelease(startNanos);
      JobStateDocument document = released.toJobDocument();
      if (forWriting) {
        document.toJobState().checkNotPaused();
      }
      document.holderId = holderId;
      document.hasUnfinishedAttempt |= forWriting;
      // The wall clock keeps versions increasing even after the job document was deleted.
      document.attempt = Math.max(document.attempt + 1, clock.now().toEpochMilli());
      acquired = stateIndex.compareAndSet(StateIndex.JOB_KIND, released, document);
      if (acquired.isEmpty()) {
        checkTimeout(startNanos);
      }
    } while (acquired.isEmpty());
    this.initialDocument = released.toJobDocument();
    this.latest = acquired.get();
    this.attempt = latest.toJobDocument().attempt;
    this.heartbeats = context.getExecutor().submit(this::runHeartbeats);
  }

  /** Releases the lock if replica {@code instanceId} holds it, so that its commit fails. */
  static void evictHolder(StateIndex stateIndex, String instanceId) {
    Consumer<JobStateDocument> release =
        document ->
            document.holderId = document.holderId.startsWith(instanceId) ? "" : document.holderId;
    stateIndex
        .readDocument(StateIndex.JOB_KIND)
        .filter(stored -> stored.toJobDocument().holderId.startsWith(instanceId))
        .ifPresent(stored -> stateIndex.updateJobDocument(stored, release));
  }

  /** Polls the job document until it has no holder, or the holder's lease has expired. */
  private VersionedDocument awaitRelease(long startNanos) {
    VersionedDocument stored = stateIndex.requireJobDocument();
    long renewedNanos = clock.nanoTime();
    for (int failureCount = 1;
        !stored.toJobDocument().holderId.isEmpty()
            && clock.nanoTime() - renewedNanos < LEASE_DURATION.toNanos();
        failureCount++) {
      checkTimeout(startNanos);
      clock.sleep(ACQUIRE_RETRY.getDelay(failureCount));
      String previousCondition = stored.condition();
      stored = stateIndex.requireJobDocument();
      renewedNanos = stored.condition().equals(previousCondition) ? renewedNanos : clock.nanoTime();
    }
    return stored;
  }

  private void checkTimeout(long startNanos) {
    if (clock.nanoTime() - startNanos > ACQUIRE_RETRY.timeout().toNanos()) {
      throw stateIndex.client.createError(
          ErrorCategory.BUSY,
          "another process is pulling for this job",
          "Let it finish, and run again.");
    }
  }

  /** Returns the job document as it was before the lock was acquired. */
  public JobStateDocument getInitialDocument() {
    return initialDocument;
  }

  /** Returns the fencing token: the external version of all writes under this lock. */
  public long getAttempt() {
    return attempt;
  }

  public boolean isHeld() {
    return !lost;
  }

  /** Throws {@link StalePlanException} if another process is known to have acquired the lock. */
  public void checkHeld() {
    if (lost) {
      throw new StalePlanException.LockLost("another process acquired the job's lock");
    }
  }

  /** Applies {@code update} to the job document, or throws if the lock is lost. */
  public synchronized void updateDocument(Consumer<JobStateDocument> update) {
    Consumer<JobStateDocument> fencedUpdate =
        document -> {
          lost |= !document.holderId.equals(holderId);
          checkHeld();
          deferredUpdates.forEach(deferred -> deferred.accept(document));
          update.accept(document);
        };
    latest = stateIndex.updateJobDocument(latest, fencedUpdate);
    deferredUpdates.clear();
  }

  /** Applies {@code update} with the next write of the job document, if there is one. */
  public synchronized void deferUpdate(Consumer<JobStateDocument> update) {
    deferredUpdates.add(update);
  }

  private void runHeartbeats() {
    do {
      clock.sleep(HEARTBEAT_INTERVAL);
    } while (!Thread.currentThread().isInterrupted() && updateIfOpen(document -> {}));
  }

  /** Synchronized, so that the cancellation never interrupts a heartbeat's request. */
  @Override
  public synchronized void close() {
    heartbeats.cancel(true);
    updateIfOpen(document -> document.holderId = "");
    closed = true;
  }

  /** Returns false if the lock is closed. Ignores errors, after which the lease expires. */
  private synchronized boolean updateIfOpen(Consumer<JobStateDocument> update) {
    try {
      if (!closed) {
        updateDocument(update);
      }
    } catch (StalePlanException | DataStoreException e) {
      LoggerFactory.getLogger(SearchJobLock.class).debug("cannot renew or release the lock", e);
    }
    return !closed;
  }
}
