package dev.spoor.jdbc.log;

import dev.spoor.jdbc.JdbcSession;
import dev.spoor.model.HistoryLoss;
import dev.spoor.model.SchemaSnapshot;
import dev.spoor.model.TableName;
import java.util.List;
import java.util.Map;

/** Installs and reads a log for the tables of one plan. Thread-safe. */
public interface LogPlan {
  /** Whether a log continues a checkpoint. */
  enum Continuity {
    INTACT,
    /** The log no longer reaches back to the checkpoint, so every table is reconciled. */
    PURGED,
    /**
     * The source may be older than the checkpoint, or a table was created again. The job goes on
     * only if a reconcile deletes no row.
     */
    UNCERTAIN,
    /** The source lacks a delivered transaction, so the job stops until {@code --adopt}. */
    RESTORED
  }

  /** How the reader is used. */
  enum ReadMode {
    /**
     * By a pull, under the job's lock. The target has committed the start. The reader may end at
     * any commit after the start, to bound the server's work.
     */
    PARTIAL,
    /** By a pull, under the job's lock. The reader must reach the end. */
    COMPLETE,
    /** By {@code verify} or the audit, while another process may run the job; like COMPLETE. */
    SHARED,
    /** By {@code status}; like SHARED, but the reader may end at any commit. */
    SAMPLE
  }

  /** Returns what planning found for its checkpoint; {@code INTACT} if there was none. */
  Continuity getContinuity();

  /**
   * Runs {@code ddl}, and makes the server retain its log. Idempotent. The caller has accepted the
   * plan's continuity, and reads from a snapshot's start if that is {@code RESTORED}.
   *
   * @param ddl the groups that were added to the {@link LogPlanReport}, less those of failed tables
   */
  default void installCapture(List<List<String>> ddl) {}

  /** Returns {@code ddl} as a script for a DBA. */
  default String buildScript(List<List<String>> ddl) {
    return "";
  }

  /** Whether the capture is still as planned, in ways that the schema's version does not show. */
  default boolean matchesCapture(JdbcSession session) {
    return true;
  }

  /** Begins a read transaction that covers {@code tables}, as a pool's {@code READ} mode does. */
  LogSnapshot openSnapshot(List<TableName> tables);

  /** Returns a position that a reader can reach now, after every transaction committed so far. */
  LogPosition readEndPosition();

  /**
   * Checks the server's log against {@code checkpoint}, before a pull opens a reader there.
   *
   * @return {@code PURGED} only if a snapshot's start is readable; anything else but {@code INTACT}
   *     makes the job plan again
   */
  Continuity checkContinuity(LogCheckpoint checkpoint);

  /** Lists the tables of a history whose writes after {@code start} may not all be in the log. */
  default List<HistoryLoss> listLosses(LogPosition start) {
    return List.of();
  }

  /**
   * Opens a reader of the transactions from {@code start} to {@code end}. It may read past the end,
   * up to a commit. Its last position is at least {@code end}, unless {@code mode} allows less.
   */
  LogReader openRange(LogPosition start, LogPosition end, ReadMode mode);

  /**
   * Opens a reader that passes each transaction after {@code start} once it commits. Called under
   * the job's lock. It must report each position that {@link #readEndPosition} returns, or a later
   * one, without waiting for another commit.
   */
  LogReader openStream(LogPosition start);

  /**
   * Lets the server discard its log before {@code position}, which the target has committed. Called
   * under the job's lock, while no stream is open.
   */
  default void acknowledgePosition(LogPosition position) {}

  /** Returns the codec with which the images of {@code table} are spilled. */
  default LogImageCodec getImageCodec(LogTable table) {
    return LogImageCodec.DEFAULT;
  }

  /**
   * Returns each table of {@code schema} that the log shows to have been renamed since the plan's
   * checkpoint, by its name there. It may read the whole backlog.
   */
  default Map<String, TableName> findRenamedTables(SchemaSnapshot schema) {
    return Map.of();
  }
}
