package dev.spoor.jdbc;

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import com.zaxxer.hikari.SQLExceptionOverride;
import com.zaxxer.hikari.pool.HikariPool;
import com.zaxxer.hikari.util.DriverDataSource;
import com.zaxxer.hikari.util.UtilityElf;
import dev.spoor.context.Clock;
import dev.spoor.context.JobContext;
import dev.spoor.context.RetryPolicy;
import dev.spoor.error.ConfigurationException;
import dev.spoor.error.SpoorException;
import dev.spoor.jdbc.spi.ServerDialect;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLTransientConnectionException;
import java.sql.Statement;
import java.time.Duration;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.datasource.DelegatingDataSource;

/** The open HikariCP pool behind a {@link ConnectionPool}, with its watchdog. */
final class HikariConnector implements AutoCloseable {
  static final int VALIDATION_TIMEOUT_MILLIS = 5000;
  private static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(10);

  /** HikariCP reports a failed connect only at its timeout, so each attempt to borrow is short. */
  private static final Duration ATTEMPT_TIMEOUT = Duration.ofSeconds(1);

  private static final RetryPolicy BORROW_POLICY =
      new RetryPolicy(Duration.ZERO, Duration.ZERO, CONNECT_TIMEOUT.minus(ATTEMPT_TIMEOUT));

  private final ConnectionPool pool;
  private final Clock clock;
  private final HikariDataSource dataSource;
  private final @Nullable ConnectionWatchdog watchdog;

  /** The error of the latest attempt to connect, or null if that attempt succeeded. */
  private volatile @Nullable SQLException connectFailure;

  private static final class BorrowTimeoutException extends SQLException {
    private static final long serialVersionUID = 1;

    BorrowTimeoutException() {
      super("no connection within " + CONNECT_TIMEOUT.toSeconds() + " s", "08001");
    }
  }

  /** Replaces the thread that HikariCP would start for each pool. */
  private static final class Housekeeper implements JobContext.Resource {
    final ScheduledThreadPoolExecutor executor =
        new ScheduledThreadPoolExecutor(
            2,
            new UtilityElf.DefaultThreadFactory("spoor-housekeeper"),
            new ThreadPoolExecutor.DiscardPolicy());

    Housekeeper() {
      executor.setRemoveOnCancelPolicy(true);
    }

    @Override
    public void close() {
      executor.shutdownNow();
    }
  }

  /** Opens the first connection. */
  HikariConnector(ConnectionPool pool, Duration silenceTimeout) {
    this.pool = pool;
    this.clock = pool.getContext().getClock();
    HikariConfig config = createConfig(pool);
    DataSource driver = createDriver(pool, config);
    this.watchdog =
        pool.getDialect() instanceof ServerDialect && pool.findApplicationDataSource().isEmpty()
            ? ConnectionWatchdog.start(pool, driver, silenceTimeout)
            : null;
    config.setDataSource(recordConnectFailures(driver, config.getConnectionInitSql()));
    config.setConnectionInitSql(null);
    try {
      this.dataSource = new HikariDataSource(config);
    } catch (RuntimeException e) {
      closeWatchdog();
      throw translateStartupError(pool, e);
    }
    // Logins keep the timeout that the pool started with.
    dataSource.getHikariConfigMXBean().setConnectionTimeout(ATTEMPT_TIMEOUT.toMillis());
  }

  private static HikariConfig createConfig(ConnectionPool pool) {
    HikariConfig config = new HikariConfig();
    config.setPoolName(pool.getRole().toString());
    config.setScheduledExecutor(
        pool.getContext()
            .getResource(Housekeeper.class, Housekeeper.class, Housekeeper::new)
            .executor);
    config.setMinimumIdle(1);
    // Jobs share a pool and each holds several connections at once, so a limit could deadlock them.
    config.setMaximumPoolSize(1000);
    config.setIdleTimeout(30_000);
    config.setConnectionTimeout(CONNECT_TIMEOUT.toMillis());
    config.setValidationTimeout(VALIDATION_TIMEOUT_MILLIS);
    pool.getAddress().credentials().forEach(config::addDataSourceProperty);
    pool.getDialect().configurePool(config, pool.getAddress(), pool.getRole());
    pool.findApplicationDataSource()
        .ifPresent(
            application -> {
              config.setDataSource(new BorrowedDataSource(pool, application));
              // HikariCP's minimums, so that the application's pool gets its connections back
              // promptly.
              config.setIdleTimeout(10_000);
              config.setMaxLifetime(30_000);
              config.setKeepaliveTime(0);
            });
    if (pool.getDialect() instanceof ServerDialect server) {
      SQLExceptionOverride driverOverride = config.getExceptionOverride();
      config.setExceptionOverride(
          new SQLExceptionOverride() {
            @java.lang.Override
            public SQLExceptionOverride.Override adjudicate(SQLException failure) {
              if (server.isReadOnlyError(failure)) {
                // After a failover, only a new connection reaches the new primary.
                pool.evictConnections();
              }
              return driverOverride == null
                  ? SQLExceptionOverride.Override.CONTINUE_EVICT
                  : driverOverride.adjudicate(failure);
            }
          });
    }
    return config;
  }

  private static DataSource createDriver(ConnectionPool pool, HikariConfig config) {
    try {
      return config.getDataSource() != null
          ? config.getDataSource()
          : new DriverDataSource(
              config.getJdbcUrl(),
              config.getDriverClassName(),
              config.getDataSourceProperties(),
              null,
              null);
    } catch (RuntimeException e) {
      throw translateStartupError(pool, e);
    }
  }

  private static SpoorException translateStartupError(ConnectionPool pool, RuntimeException e) {
    if (e instanceof HikariPool.PoolInitializationException) {
      return pool.translateError(
          e.getCause() instanceof SQLException cause
              ? cause
              : new SQLException(e.getMessage(), "08001", e));
    }
    return new ConfigurationException(
        pool + " is not a valid address", "Check its host, port and parameters.", e);
  }

  /** Runs {@code initSql} in HikariCP's place, so that its error counts as a failed connect. */
  private DataSource recordConnectFailures(DataSource driver, @Nullable String initSql) {
    return new DelegatingDataSource(driver) {
      @Override
      public Connection getConnection() throws SQLException {
        try {
          Connection connection =
              watchdog == null ? driver.getConnection() : watchdog.openConnection();
          if (initSql != null) {
            executeInitSql(connection, initSql);
          }
          connectFailure = null;
          return connection;
        } catch (SQLException e) {
          connectFailure = e;
          throw e;
        }
      }
    };
  }

  private static void executeInitSql(Connection connection, String sql) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      int timeoutMillis = connection.getNetworkTimeout();
      connection.setNetworkTimeout(Runnable::run, VALIDATION_TIMEOUT_MILLIS);
      statement.execute(sql);
      connection.setNetworkTimeout(Runnable::run, timeoutMillis);
    } catch (SQLException e) {
      connection.close();
      throw e;
    }
  }

  HikariDataSource getDataSource() {
    return dataSource;
  }

  /** Waits for a slow server, but not for one that has just refused a connection. */
  Connection borrowConnection() {
    return BORROW_POLICY.runWithRetry(
        clock, e -> e.getCause() instanceof BorrowTimeoutException, this::tryBorrowConnection);
  }

  private Connection tryBorrowConnection() {
    long startNanos = clock.nanoTime();
    try {
      return dataSource.getConnection();
    } catch (SQLTransientConnectionException e) {
      if (Duration.ofNanos(clock.nanoTime() - startNanos).toMillis() >= VALIDATION_TIMEOUT_MILLIS) {
        // An idle connection was silent, and each of the others would take as long to validate.
        evictConnections();
      }
      SQLException failure = connectFailure;
      throw pool.translateError(failure == null ? new BorrowTimeoutException() : failure);
    } catch (SQLException e) {
      throw pool.translateError(e.getCause() instanceof SQLException cause ? cause : e);
    }
  }

  /** Returns null for a file, or if the address names a socket factory of its own. */
  @Nullable MonitoredSocket findSocket(Connection driverConnection) {
    return watchdog == null ? null : watchdog.findSocket(driverConnection);
  }

  void abortSocket(MonitoredSocket socket) {
    if (watchdog != null) {
      watchdog.abortSocket(socket, null);
    }
  }

  void evictConnections() {
    dataSource.getHikariPoolMXBean().softEvictConnections();
  }

  private void closeWatchdog() {
    if (watchdog != null) {
      watchdog.close();
    }
  }

  @Override
  public void close() {
    dataSource.close();
    closeWatchdog();
  }
}
