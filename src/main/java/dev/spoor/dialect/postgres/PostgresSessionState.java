package dev.spoor.dialect.postgres;

import static java.util.Objects.requireNonNull;

import dev.spoor.jdbc.JdbcProxies;
import dev.spoor.jdbc.JdbcSession;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.Types;
import org.postgresql.PGConnection;

/** Makes an application's connection behave like spoor's own, and restores it afterwards. */
final class PostgresSessionState {
  private PostgresSessionState() {}

  /** Has the effect of {@code stringtype=unspecified}, which an open connection cannot be given. */
  static Connection untypeStrings(Connection connection) {
    return JdbcProxies.createProxy(
        Connection.class,
        connection,
        (methodName, arguments, invocation) ->
            methodName.equals("prepareStatement")
                ? untypeStrings((PreparedStatement) requireNonNull(invocation.proceed()))
                : invocation.proceed());
  }

  private static PreparedStatement untypeStrings(PreparedStatement statement) {
    return JdbcProxies.createProxy(
        PreparedStatement.class,
        statement,
        (methodName, arguments, invocation) -> {
          if ((methodName.equals("setString") || methodName.equals("setObject"))
              && arguments.length == 2
              && arguments[1] instanceof String text) {
            statement.setObject((int) arguments[0], text, Types.OTHER);
            return null;
          }
          return invocation.proceed();
        });
  }

  /** Returns an action that restores the current settings of {@code session}. */
  static Runnable saveState(JdbcSession session) {
    PGConnection driver = PostgresDialect.unwrapDriver(session);
    int prepareThreshold = driver.getPrepareThreshold();
    String applicationName = session.queryString("show application_name");
    return () -> {
      driver.setPrepareThreshold(prepareThreshold);
      session.queryString("select set_config('application_name', ?, false)", applicationName);
    };
  }
}
