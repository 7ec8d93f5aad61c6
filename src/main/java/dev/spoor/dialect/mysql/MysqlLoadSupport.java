package dev.spoor.dialect.mysql;

import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.spi.LoadSupport;

/**
 * A read holds a metadata lock, and fails by itself on a table that was rebuilt since the snapshot.
 * InnoDB stores rows in their primary key, so key order is the physical order.
 */
final class MysqlLoadSupport implements LoadSupport {
  @Override
  public boolean retainsReadLocks() {
    return true;
  }

  /** MariaDB keeps every metadata lock of a session that has a binary log. */
  @Override
  public boolean releasesLocksAtSavepoint(JdbcSession session) {
    return !MysqlDialect.isMariadb(session)
        || session.queryString("select @@log_bin and @@sql_log_bin").equals("0");
  }
}
