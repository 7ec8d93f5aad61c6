package dev.spoor.jdbc;

import dev.spoor.error.DataStoreException;
import dev.spoor.jdbc.spi.ServerDialect;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.concurrent.atomic.AtomicBoolean;
import javax.sql.DataSource;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.jdbc.datasource.AbstractDataSource;

/**
 * Takes connections from an application's {@code DataSource}, and restores the settings of each
 * before it returns there.
 */
final class BorrowedDataSource extends AbstractDataSource {
  private static final Logger LOG = LoggerFactory.getLogger(BorrowedDataSource.class);

  private final ConnectionPool pool;
  private final DataSource application;
  private volatile int loginTimeoutSeconds;

  BorrowedDataSource(ConnectionPool pool, DataSource application) {
    this.pool = pool;
    this.application = application;
  }

  @Override
  public Connection getConnection() throws SQLException {
    Connection connection = application.getConnection();
    try {
      Lease lease = new Lease(connection);
      return JdbcProxies.createProxy(
          Connection.class,
          getDialect().adaptConnection(connection),
          (methodName, arguments, invocation) -> {
            if (!methodName.equals("close")) {
              return invocation.proceed();
            }
            lease.returnConnection();
            return null;
          });
    } catch (SQLException | RuntimeException e) {
      connection.close();
      throw e;
    }
  }

  @Override
  public Connection getConnection(String user, String password) throws SQLException {
    return getConnection();
  }

  /** The value is only how long HikariCP's shutdown waits for a connection that it is adding. */
  @Override
  public void setLoginTimeout(int seconds) {
    loginTimeoutSeconds = seconds;
  }

  @Override
  public int getLoginTimeout() {
    return loginTimeoutSeconds;
  }

  private ServerDialect getDialect() {
    return (ServerDialect) pool.getDialect();
  }

  /** A borrowed connection, with the settings that it had. */
  private final class Lease {
    private final Connection connection;
    private final JdbcSession session;
    private final boolean autoCommit;
    private final boolean readOnly;
    private final int isolation;
    private final int networkTimeoutMillis;
    private final Runnable sessionRestorer;
    private final AtomicBoolean closed = new AtomicBoolean();

    Lease(Connection connection) throws SQLException {
      this.connection = connection;
      this.session = new JdbcSession(pool, connection, null);
      this.autoCommit = connection.getAutoCommit();
      this.readOnly = connection.isReadOnly();
      this.isolation = connection.getTransactionIsolation();
      this.networkTimeoutMillis = connection.getNetworkTimeout();
      this.sessionRestorer = getDialect().saveSessionState(session);
      connection.setAutoCommit(true);
    }

    private void returnConnection() {
      if (closed.getAndSet(true)) {
        return;
      }
      try {
        session.rollback();
        sessionRestorer.run();
        connection.setTransactionIsolation(isolation);
        connection.setReadOnly(readOnly);
        connection.setAutoCommit(autoCommit);
        connection.setNetworkTimeout(Runnable::run, networkTimeoutMillis);
      } catch (SQLException | RuntimeException e) {
        LOG.debug("cannot restore a connection of the {}", pool, e);
        invalidateConnection();
      }
      session.close();
    }

    /** The application's pool discards a connection once a statement has failed on it this way. */
    private void invalidateConnection() {
      session.abort();
      try {
        session.rollback();
      } catch (DataStoreException expected) {
        // The connection is closed.
      }
    }
  }
}
