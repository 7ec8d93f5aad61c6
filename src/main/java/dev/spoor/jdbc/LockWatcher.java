package dev.spoor.jdbc;

import dev.spoor.error.DataStoreException;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Ends a read transaction once another session waits for its table locks, on a server that cannot
 * release them earlier. A reader that needs no more rows is not affected.
 */
public final class LockWatcher implements AutoCloseable {
  private static final Duration CHECK_INTERVAL = Duration.ofSeconds(1);

  private final JdbcSession session;
  private final Runnable checkNoWaiter;
  private final CountDownLatch closed = new CountDownLatch(1);
  private boolean started;
  private volatile @Nullable DataStoreException conflict;

  /** {@code checkNoWaiter} throws a busy error, and must not use {@code session}. */
  public LockWatcher(JdbcSession session, Runnable checkNoWaiter) {
    this.session = session;
    this.checkNoWaiter = checkNoWaiter;
  }

  /** Call before a long read. Idempotent. */
  public void startWatching() {
    if (!started && !session.getDialect().getLoadSupport().releasesLocksAtSavepoint(session)) {
      session.getPool().getContext().getExecutor().execute(this::watchLocks);
    }
    started = true;
  }

  private void watchLocks() {
    try {
      while (!closed.await(CHECK_INTERVAL.toNanos(), TimeUnit.NANOSECONDS)) {
        checkNoWaiter.run();
      }
    } catch (DataStoreException e) {
      abortSession(e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private synchronized void abortSession(DataStoreException cause) {
    if (closed.getCount() > 0) {
      conflict = cause;
      session.abort();
    }
  }

  /** Returns the busy error for which the transaction was ended, if it was. */
  public Optional<DataStoreException> findConflict() {
    return Optional.ofNullable(conflict);
  }

  /** Call before the session is closed, since its connection then serves others. */
  @Override
  public synchronized void close() {
    closed.countDown();
  }
}
