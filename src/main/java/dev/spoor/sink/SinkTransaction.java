package dev.spoor.sink;

import dev.spoor.error.StalePlanException;
import dev.spoor.model.Batch;
import dev.spoor.model.Key;
import dev.spoor.model.Offset;
import dev.spoor.state.Alert;
import dev.spoor.state.JobStateStore;
import dev.spoor.state.TableState;
import java.sql.Connection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/** The writes of one pull, under the job's lock. Closing it discards uncommitted state. */
public interface SinkTransaction extends SinkReader {

  /** Deletes the rejected-row entries for the keys of {@code batch}, before the batch is routed. */
  void clearRejectedKeys(Batch batch);

  /**
   * Writes {@code batch} no later than the commit, and records the rows that the target rejects.
   * Idempotent for a table with a key.
   *
   * @throws SchemaChangeRequiredException if a row needs a new or wider column
   */
  void writeBatch(Batch batch);

  /** Deletes the rejected-row entries of {@code targetTable}, before all its rows are compared. */
  void clearRejectedRows(TargetTable targetTable);

  /**
   * Returns a bounded number of keys that the caller must write again: those of rows that were
   * parked with their whole batch, since finding each rejected row would have delayed other tables.
   */
  default Map<TargetTable, List<Key>> takeUntriedKeys() {
    return Map.of();
  }

  /** Whether the next pull should call {@link #takeUntriedKeys}. Valid after the commit too. */
  default boolean mayHaveUntriedRows() {
    return false;
  }

  /** Deletes all rows of a table that has no key. */
  void deleteAllRows(TargetTable targetTable);

  /** Sets the {@link TableState} that the next commit stores for {@code targetTable}. */
  void setTableState(
      TargetTable targetTable, String fingerprint, String resumePoint, long loadedRowCount);

  /** Stores {@code alert} no later than the commit. */
  void saveAlert(Alert alert);

  /** Records the consumed commits, or a ledger's offset, in the target's {@code pulls} table. */
  default void recordConsumedCommits(List<String> commits) {}

  /**
   * Writes or rejects the deferred rows, commits the progress of a load, and keeps the lock.
   *
   * @throws StalePlanException if another process has acquired the lock in between
   */
  void commitCheckpoint();

  /** Waits until the earlier batches are written, so that no later write can overtake them. */
  default void flushWrites() {}

  /**
   * Opens a transaction on another connection, for ranges of {@code tables}. It relies on this
   * transaction's lock, commits only with {@link #commitCheckpoint}, and must be closed first.
   *
   * @return empty if the target takes those rows through one transaction only
   */
  default Optional<SinkTransaction> openLoadTransaction(List<TargetTable> tables) {
    return Optional.empty();
  }

  /**
   * Drops the primary key of {@code targetTable} with the next commit, if its load gains by that.
   * Until {@link #buildPrimaryKey}, the table takes only inserts.
   *
   * @return whether the key was dropped
   */
  default boolean dropPrimaryKey(TargetTable targetTable) {
    return false;
  }

  /** Reverses {@link #dropPrimaryKey}, and keeps any one of the rows that share a key. */
  default void buildPrimaryKey(TargetTable targetTable) {}

  /**
   * Writes or rejects the deferred rows, and commits {@code nextOffset} with the table states.
   *
   * @param formatNotification returns the text for {@link JobStateStore#deliverNotifications}, or
   *     an empty string for none; called once all rejected rows are known
   * @param caughtUp whether to record the time even if nothing else changed
   */
  CommitResult commitChanges(
      Offset nextOffset, Function<RejectedRowCounts, String> formatNotification, boolean caughtUp);

  /** Acquires the lock again after a commit. False if another process has changed the state. */
  boolean reacquireLock();

  /** Returns the transaction's connection for user-defined endpoints, which must not close it. */
  Connection getConnection();

  /**
   * The result of a commit.
   *
   * @param rejectedRows the rows that the target rejected in this transaction
   * @param needsAnotherPull whether the next pull has a table to reconcile
   */
  record CommitResult(RejectedRowCounts rejectedRows, boolean needsAnotherPull) {}
}
