package dev.spoor.jdbc;

import static java.util.Objects.requireNonNull;

import java.sql.Connection;
import java.sql.Statement;
import java.util.function.UnaryOperator;

/** Changes the text of the statements that run on a connection. */
public final class RewritingConnection {
  private RewritingConnection() {}

  /** Returns a view of {@code connection} that passes each SQL text through {@code rewriter}. */
  public static Connection wrapConnection(Connection connection, UnaryOperator<String> rewriter) {
    return JdbcProxies.createProxy(
        Connection.class,
        connection,
        (methodName, arguments, invocation) -> {
          if (methodName.equals("prepareStatement")) {
            arguments[0] = rewriter.apply((String) arguments[0]);
          }
          Object result = invocation.proceed();
          return methodName.equals("createStatement")
              ? wrapStatement((Statement) requireNonNull(result), rewriter)
              : result;
        });
  }

  private static Statement wrapStatement(Statement statement, UnaryOperator<String> rewriter) {
    return JdbcProxies.createProxy(
        Statement.class,
        statement,
        (methodName, arguments, invocation) -> {
          if (arguments != null
              && arguments[0] instanceof String sql
              && methodName.startsWith("execute")) {
            arguments[0] = rewriter.apply(sql);
          }
          return invocation.proceed();
        });
  }
}
