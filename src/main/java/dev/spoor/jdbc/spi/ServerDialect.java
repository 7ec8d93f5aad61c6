package dev.spoor.jdbc.spi;

import dev.spoor.jdbc.JdbcSession;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;

/**
 * A dialect whose database several replicas can reach. It tags each transaction with its replica,
 * so that another replica can release the locks of one that hangs.
 */
public interface ServerDialect {

  /** Called once for each new connection, before anything else uses it. Returns its backend. */
  Backend initializeConnection(JdbcSession session);

  /** Whether the server refused a write because it is read-only, as a former primary is. */
  boolean isReadOnlyError(SQLException failure);

  /** Whether the server has reported that it is read-only. This must cost no round trip. */
  default boolean isReadOnly(JdbcSession session) {
    return false;
  }

  /** Returns a SQL expression for the server's clock, in Unix milliseconds. */
  String getNowMillisSql();

  /** Returns values that identify the database at any address, or none if it has no identity. */
  default List<String> readIdentity(JdbcSession session) {
    return List.of();
  }

  /** Rolls back the open transactions of the replica {@code instanceId}. */
  void terminateSessions(JdbcSession session, String instanceId);

  /**
   * Records the settings that spoor may change on a source connection that an application owns.
   *
   * @return an action that restores them, outside any transaction
   * @throws dev.spoor.error.ConfigurationException if the connection's driver is not supported
   */
  Runnable saveSessionState(JdbcSession session);

  /** Returns an application's {@code connection} with the behavior of those that spoor opens. */
  default Connection adaptConnection(Connection connection) {
    return connection;
  }

  /**
   * Returns the function that every SQL text of the session's pool must pass through, if the server
   * needs one. Called once for each pool.
   */
  default Optional<UnaryOperator<String>> findSqlRewriter(JdbcSession session) {
    return Optional.empty();
  }
}
