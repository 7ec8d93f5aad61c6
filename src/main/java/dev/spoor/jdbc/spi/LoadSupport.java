package dev.spoor.jdbc.spi;

import dev.spoor.jdbc.JdbcSession;
import dev.spoor.model.Table;
import dev.spoor.model.TableName;
import java.util.Optional;

/** What differs by engine in long reads and loads. The defaults suit an engine without locks. */
public interface LoadSupport {
  LoadSupport DEFAULT = new LoadSupport() {};

  /** The savepoint to which a read transaction rolls back to release its table locks. */
  String SAVEPOINT = "savepoint spoor_locks";

  /** Whether a read locks its table until the transaction ends, or rolls back to a savepoint. */
  default boolean retainsReadLocks() {
    return false;
  }

  /**
   * Whether the rollback to a savepoint releases the read locks since then, on the session's
   * server.
   */
  default boolean releasesLocksAtSavepoint(JdbcSession session) {
    return true;
  }

  /** Whether a read transaction begins with {@link #SAVEPOINT}. */
  default boolean beginsWithSavepoint() {
    return false;
  }

  /**
   * Makes {@code table} safe to read in the session's snapshot, which may be older than this call.
   *
   * @throws StalePlanException if the table was rewritten or replaced since the snapshot
   */
  default void lockTable(JdbcSession session, TableName table) {}

  /**
   * Like {@link #lockTable} for a session that holds no lock, and so may wait briefly without
   * deadlocking a migration.
   */
  default void relockTable(JdbcSession session, TableName table) {}

  /** Whether the server's sessions hold as many locks as its settings guarantee room for. */
  default boolean isLockTableFull(JdbcSession session) {
    return false;
  }

  /** Returns empty if the engine cannot read a table by storage page. */
  default Optional<PageScanSupport> getPageScanSupport() {
    return Optional.empty();
  }

  /**
   * Drops the primary key of {@code table} in the session's transaction, if a load is faster
   * without it and nothing else depends on it.
   *
   * @return whether the key was dropped
   */
  default boolean dropPrimaryKey(JdbcSession session, Table table) {
    return false;
  }

  /**
   * Reverses {@link #dropPrimaryKey}, and keeps any one of the rows that share a key. Idempotent.
   */
  default void buildPrimaryKey(JdbcSession session, Table table) {}
}
