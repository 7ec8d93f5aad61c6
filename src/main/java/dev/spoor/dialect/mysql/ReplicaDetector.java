package dev.spoor.dialect.mysql;

import dev.spoor.error.ConnectionRole;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.SqlFragment;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;

/**
 * Detects that a source server is a replica, whose replicated writes fire no triggers. It needs no
 * global privilege, unlike {@code SHOW REPLICA STATUS}.
 */
final class ReplicaDetector {
  private static final String STATUS_QUERY =
      """
      show global status where variable_name in (
        'Slaves_running', 'Slave_heartbeat_period', 'Com_change_master', 'Com_change_replication_source',
        'Com_start_slave', 'Com_start_all_slaves', 'Com_slave_start', 'Com_replica_start',
        'Com_stop_slave', 'Com_stop_all_slaves', 'Com_slave_stop', 'Com_replica_stop')""";

  private static final String WAIT_QUERY = "select %s_pos_wait('spoor.1', 0, 0.001)";

  private static final int ERROR_MULTIPLE_CHANNELS = 3079;

  private ReplicaDetector() {}

  /** Whether replication is configured, running or not, or was at any time since server start. */
  static boolean isReplica(JdbcSession session) {
    return hasReplicationStatus(session)
        || (isSource(session) && !MysqlDialect.isMariadb(session) && hasChannel(session));
  }

  /**
   * The part of {@link #isReplica} that can change while the server runs, in one query. The
   * statement counters also reveal replication that started and ended between two calls.
   */
  static boolean hasReplicationStatus(JdbcSession session) {
    return isSource(session)
        && session.queryList(SqlFragment.of(STATUS_QUERY), row -> row.getString(2)).stream()
            .anyMatch(value -> value.matches(".*[1-9].*"));
  }

  private static boolean isSource(JdbcSession session) {
    return session.getPool().getRole() == ConnectionRole.SOURCE;
  }

  /**
   * MySQL has no status variable for a channel that was configured before server start. But a wait
   * for a log position enters its waiting stage only if the default channel is configured, which
   * the session's profile shows, and it fails if there is a named channel.
   */
  private static boolean hasChannel(JdbcSession session) {
    String function = session.queryString("select /*!80026 'source' as name, */ 'master'");
    session.execute("set profiling = 1");
    try {
      return session.withConnection(connection -> failsOnMultipleChannels(connection, function))
          || session.queryStrings("show profile").stream()
              .anyMatch(stage -> stage.matches("Waiting for the (replica|slave) SQL.*"));
    } finally {
      session.execute("set profiling = 0");
    }
  }

  private static boolean failsOnMultipleChannels(Connection connection, String function)
      throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.execute(WAIT_QUERY.formatted(function));
      return false;
    } catch (SQLException e) {
      if (e.getErrorCode() != ERROR_MULTIPLE_CHANNELS) {
        throw e;
      }
      return true;
    }
  }
}
