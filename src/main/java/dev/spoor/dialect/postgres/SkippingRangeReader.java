package dev.spoor.dialect.postgres;

import dev.spoor.error.DataStoreException;
import dev.spoor.error.StalePlanException;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.log.LogHandler;
import dev.spoor.jdbc.log.LogReader;
import java.sql.SQLException;

/**
 * Advances the job's slot to {@code endLsn} if {@code delegate} finds a change from a time at which
 * the publication was missing. No read could ever pass that change. The next plan finds the slot
 * ahead of the target, and reconciles every table.
 */
record SkippingRangeReader(LogReader delegate, ReplicationSlot slot, long endLsn)
    implements LogReader {
  private static final String UNDEFINED_OBJECT = "42704";

  @Override
  public void readLog(LogHandler handler) {
    try {
      delegate.readLog(handler);
    } catch (DataStoreException e) {
      if (!(e.getCause() instanceof SQLException cause
          && UNDEFINED_OBJECT.equals(cause.getSQLState()))) {
        throw e;
      }
      delegate.close();
      try (JdbcSession session = slot.pool().openSession()) {
        slot.advanceSlot(session, endLsn);
      }
      throw new StalePlanException.SourceBehind(
          "the WAL has changes from a time at which the publication "
              + slot.publication()
              + " was missing");
    }
  }

  @Override
  public void close() {
    delegate.close();
  }
}
