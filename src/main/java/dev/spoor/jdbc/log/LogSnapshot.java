package dev.spoor.jdbc.log;

import dev.spoor.jdbc.JdbcSession;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * A read transaction, related to the log.
 *
 * @param session the open transaction, which the caller closes
 * @param start where a job with no position starts: the log is readable from here, and the snapshot
 *     sees every earlier transaction. Only a pull needs it, so it may cost a query
 * @param visibility tells whether the snapshot sees a transaction, without a round trip
 */
public record LogSnapshot(
    JdbcSession session,
    Supplier<LogPosition> start,
    Function<LogTransaction, Visibility> visibility) {
  /** Whether a snapshot sees a transaction. */
  public enum Visibility {
    VISIBLE,
    INVISIBLE,
    /**
     * It committed while the snapshot was taken. Its keys are read again, and if it changed a table
     * with no key that the pull scans, the next pull compares that table again.
     */
    UNKNOWN
  }
}
