package dev.spoor.dialect.mysql;

import dev.spoor.error.ConfigurationException;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.SqlFragment;
import java.util.ArrayList;
import java.util.List;

/** The session variables and the named lock that spoor sets on a source's connection. */
final class MysqlSessionState {
  private static final String QUERY =
      """
      show session variables where variable_name in ('time_zone', 'sql_mode', 'lock_wait_timeout',
        'net_write_timeout', 'sql_quote_show_create', 'sql_select_limit', 'innodb_lock_wait_timeout',
        'max_statement_time', 'max_execution_time', 'profiling')""";

  private MysqlSessionState() {}

  /** Returns an action that restores the current variables of {@code session}. */
  static Runnable saveState(JdbcSession session) {
    if (!session.withConnection(
        connection -> connection.isWrapperFor(org.mariadb.jdbc.Connection.class))) {
      // Other drivers convert zero dates, large times and bits in their own ways.
      throw new ConfigurationException(
          "the DataSource of the " + session.getPool() + " does not use MariaDB's JDBC driver",
          "Give the source as a URL, like mysql://user:password@host/db.");
    }
    List<String> assignments = readAssignments(session);
    return () -> {
      List<String> changed = new ArrayList<>(assignments);
      changed.removeAll(readAssignments(session));
      if (!changed.isEmpty()) {
        session.execute("set " + String.join(", ", changed));
      }
      session.queryString("select release_lock(" + buildLockNameSql(session) + ")");
    };
  }

  /** Returns an expression for the name of the lock that labels a connection of this replica. */
  static String buildLockNameSql(JdbcSession session) {
    return "concat('spoor "
        + session.getPool().getContext().getInstanceId()
        + " ', connection_id())";
  }

  private static List<String> readAssignments(JdbcSession session) {
    return session.queryList(
        SqlFragment.of(QUERY),
        row -> {
          String value = row.getString(2);
          return row.getString(1) + " = " + (value.matches("[\\d.]+") ? value : "'" + value + "'");
        });
  }
}
