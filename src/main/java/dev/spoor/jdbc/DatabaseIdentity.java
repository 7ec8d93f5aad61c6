package dev.spoor.jdbc;

import dev.spoor.error.DataStoreException;
import dev.spoor.error.ErrorCategory;
import dev.spoor.jdbc.spi.ServerDialect;
import dev.spoor.model.RowCodec;
import java.util.List;

/**
 * Identifies a database independently of its address. A dump that is restored elsewhere gets
 * another identity, and a physical PostgreSQL standby has that of its primary.
 */
public final class DatabaseIdentity {
  private DatabaseIdentity() {}

  /** Returns a hash, or an empty string if the server does not reveal its identity. */
  public static String readIdentity(ConnectionPool pool) {
    if (pool.getDatabaseFile().isPresent()) {
      return RowCodec.hashText(pool.getDatabaseFile().get().getFileId());
    }
    try (JdbcSession session = pool.openSession()) {
      List<String> values =
          session.getDialect() instanceof ServerDialect server
              ? server.readIdentity(session)
              : List.of();
      return values.isEmpty() ? "" : RowCodec.hashText(values.toString());
    } catch (DataStoreException e) {
      if (e.getCategory() != ErrorCategory.DENIED && e.getCategory() != ErrorCategory.OTHER) {
        throw e;
      }
      return "";
    }
  }
}
