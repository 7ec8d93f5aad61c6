package dev.spoor.state;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/** Stores one job's offset, table states, rejected rows and notifications. */
public interface JobStateStore {
  /** Returns the job's state, or empty if the job is not registered. Creates nothing. */
  Optional<JobState> loadState();

  /** Returns the state of each table that the job has written, by source table name. */
  Map<String, TableState> loadTableStates();

  /**
   * Inserts the job's state record if absent, and stores {@code optionsJson} in either case.
   *
   * @param invalidateFingerprints whether the next pull must reconcile every table
   */
  void registerJob(String pairingId, String optionsJson, boolean invalidateFingerprints);

  /**
   * Durably clears the fingerprint and the load progress of the named source tables, so that they
   * are reconciled.
   */
  void invalidateTables(Set<String> tables);

  /**
   * Makes the next pull reconcile the named source tables, whether they are following or loading.
   * Waits for the job's lock.
   */
  default void requestReconcile(Set<String> tables) {
    invalidateTables(tables);
  }

  /**
   * Stores {@link JobState#paused} and clears the job's error, under the job's lock. So no pull is
   * running when this returns.
   */
  void setPaused(boolean paused);

  /** Returns the store in which a command asks a running pull for the job's lock. */
  default LockRequestStore getLockRequestStore() {
    return new AlertLockRequestStore(getAlertStore());
  }

  /** Records that the source has stored the job's pairing id. */
  void markPaired();

  /**
   * Deletes the job's record unless a pull has committed or the job is paused, all under the job's
   * lock.
   *
   * @param pairingId the pairing id that the record must have
   * @param removeCapture runs before the record is deleted, and only then
   * @return whether the record was deleted
   */
  boolean removeIfUnused(String pairingId, Runnable removeCapture);

  /** Acquires the job's lock, and blocks while a pull holds it. */
  JobLock acquireLock();

  /** Returns the job's commits in the target's {@code pulls} table; empty if there is none. */
  default Set<String> listConsumedCommits() {
    return Set.of();
  }

  /** Returns at most {@code limit} rejected rows of the source table named {@code table}. */
  List<RejectedRow> listRejectedRows(String table, int limit);

  /** Streams every rejected row of the source table named {@code table}, in any order. */
  void readRejectedRows(String table, Consumer<RejectedRow> consumer);

  /**
   * Passes pending notifications to {@code listener} in commit order. Each is deleted after {@code
   * listener} returns, so delivery is at least once.
   */
  void deliverNotifications(Consumer<String> listener);

  /** Counts the notifications that {@link #deliverNotifications} has not delivered yet. */
  long countNotifications();

  AlertStore getAlertStore();

  /** Records why the job does not advance, unless it is paused. The next pull clears it. */
  void saveError(String error);

  /** Deletes the job's state. The replicated rows remain. */
  void deleteState();

  /** Returns the store of the job's replicas; empty if only the job's lock coordinates them. */
  Optional<MembershipStore> getMembership();
}
