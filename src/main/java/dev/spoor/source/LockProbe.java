package dev.spoor.source;

import dev.spoor.error.DataStoreException;
import dev.spoor.error.ErrorCategory;
import dev.spoor.jdbc.ConnectionPool;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.spi.Dialect;
import dev.spoor.model.TableName;
import java.util.ArrayList;
import java.util.List;

/** Finds the tables of a source that another session has locked against reads. */
public record LockProbe(ConnectionPool pool) {
  /**
   * Returns an error for each locked one of {@code tables}; none for a file, which is locked as a
   * whole.
   */
  public List<DataStoreException> findLockedTables(List<TableName> tables) {
    List<DataStoreException> errors = new ArrayList<>();
    for (TableName table : pool.getDatabaseFile().isPresent() ? List.<TableName>of() : tables) {
      try (JdbcSession session =
          pool.beginTransaction(Dialect.TransactionMode.READ, List.of(table))) {
        session.queryStrings("select 1 from " + session.quote(table) + " limit 0");
      } catch (DataStoreException e) {
        if (e.getCategory() != ErrorCategory.BUSY) {
          return List.of();
        }
        e.attributeTo(table.toString());
        errors.add(e);
      }
    }
    return errors;
  }
}
