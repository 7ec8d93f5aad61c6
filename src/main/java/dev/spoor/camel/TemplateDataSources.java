package dev.spoor.camel;

import dev.spoor.jdbc.ConnectionPool;
import dev.spoor.jdbc.JdbcProxies;
import dev.spoor.pipeline.BatchStream;
import java.sql.Connection;
import java.util.function.Supplier;
import javax.sql.DataSource;
import org.springframework.jdbc.datasource.AbstractDataSource;

/** The beans {@code source} and {@code target}. */
final class TemplateDataSources {
  private TemplateDataSources() {}

  static DataSource wrapPool(ConnectionPool pool) {
    return createDataSource(() -> pool.openSession().withConnection(connection -> connection));
  }

  /** Exposes the connection of the pull's transaction, which only the pull may end. */
  static DataSource wrapTransaction(Supplier<BatchStream> stream) {
    return createDataSource(
        () ->
            JdbcProxies.createProxy(
                Connection.class,
                stream.get().getTransaction().getConnection(),
                (methodName, arguments, invocation) ->
                    switch (methodName) {
                      case "close", "commit", "rollback", "setAutoCommit" -> null;
                      default -> invocation.proceed();
                    }));
  }

  private static DataSource createDataSource(Supplier<Connection> connections) {
    return new AbstractDataSource() {
      @Override
      public Connection getConnection() {
        return connections.get();
      }

      @Override
      public Connection getConnection(String user, String password) {
        return connections.get();
      }
    };
  }
}
