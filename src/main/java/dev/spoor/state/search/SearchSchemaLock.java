package dev.spoor.state.search;

import dev.spoor.context.Clock;
import dev.spoor.context.RetryPolicy;
import dev.spoor.error.ErrorCategory;
import dev.spoor.error.SpoorException;
import dev.spoor.state.JobLock;
import java.time.Duration;
import java.util.Optional;
import org.slf4j.LoggerFactory;

/**
 * A lease on changing a job's indexes, which is held around calls that take the job's own lock. It
 * is not renewed: if it expires early, an index may be rebuilt that could have been extended.
 */
final class SearchSchemaLock implements JobLock {
  static final String KIND = "schema-lock";

  private static final Duration LEASE_DURATION = Duration.ofSeconds(15);
  private static final RetryPolicy ACQUIRE_RETRY =
      new RetryPolicy(Duration.ofMillis(20), Duration.ofMillis(200), Duration.ofSeconds(5));

  private final StateIndex stateIndex;
  private final Clock clock;
  private Optional<StateIndex.VersionedDocument> lease = Optional.empty();

  /** Acquires the lease. */
  SearchSchemaLock(StateIndex stateIndex) {
    this.stateIndex = stateIndex;
    this.clock = stateIndex.client.getContext().getClock();
    stateIndex.createIfAbsent();
    if (!ACQUIRE_RETRY.pollUntil(clock, this::tryAcquire)) {
      throw stateIndex.client.createError(
          ErrorCategory.BUSY,
          "another replica is changing the job's indexes",
          ErrorCategory.BUSY.getHint());
    }
  }

  private boolean tryAcquire() {
    Optional<StateIndex.VersionedDocument> stored = stateIndex.readDocument(KIND);
    long nowMillis = clock.now().toEpochMilli();
    long acquiredMillis =
        stored.map(document -> document.source().path("attempt").asLong()).orElse(0L);
    if (Math.abs(nowMillis - acquiredMillis) > LEASE_DURATION.toMillis()) {
      lease =
          stateIndex.compareAndSet(
              KIND, stored.orElse(null), stateIndex.createDocument(KIND, nowMillis));
    }
    return lease.isPresent();
  }

  @Override
  public void close() {
    try {
      stateIndex.compareAndSet(KIND, lease.orElseThrow(), stateIndex.createDocument(KIND, 0));
    } catch (SpoorException e) {
      LoggerFactory.getLogger(SearchSchemaLock.class)
          .debug("cannot release the lease; it expires", e);
    }
  }
}
