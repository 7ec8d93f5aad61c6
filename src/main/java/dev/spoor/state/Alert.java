package dev.spoor.state;

/**
 * An error that does not stop a job. It is stored, so that {@code status} and every replica report
 * it.
 *
 * @param table the source table's name, or empty if the alert concerns the whole job
 * @param rowCount the number of affected rows
 */
public record Alert(Alert.Type type, String table, long rowCount, String message) {
  /** The names of the constants are a stored format. */
  public enum Type {
    /**
     * Rows differ between source and target. The audit gives no message, and a topic's job the
     * cause.
     */
    DIFFERING_ROWS,
    /** The job's {@code afterCommit} route failed or timed out. */
    NOTIFICATION_FAILED,
    /** A table could not be captured or read, for a cause that planning does not find. */
    SOURCE_TABLE_FAILED,
    /**
     * A table could not be created, altered or written, for a cause that planning does not find.
     */
    TARGET_TABLE_FAILED,
    /** A table's history may lack changes. The message says why. */
    HISTORY_GAP,
    /** A command waits for the job's lock. The message is a {@link LockRequestStore.Urgency}. */
    LOCK_REQUESTED
  }

  public boolean matches(Type otherType, String otherTable) {
    return type == otherType && table.equals(otherTable);
  }
}
