package dev.spoor.jdbc;

import static java.util.Objects.requireNonNull;

import com.zaxxer.hikari.HikariDataSource;
import dev.spoor.config.ConnectionUri;
import dev.spoor.context.JobContext;
import dev.spoor.error.ConfigurationException;
import dev.spoor.error.ConnectionRole;
import dev.spoor.error.DataStoreException;
import dev.spoor.error.ErrorCategory;
import dev.spoor.jdbc.spi.Backend;
import dev.spoor.jdbc.spi.DatabaseFile;
import dev.spoor.jdbc.spi.Dialect;
import dev.spoor.jdbc.spi.ServerDialect;
import dev.spoor.model.Secrets;
import dev.spoor.model.TableName;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.atomic.LongAccumulator;
import java.util.function.UnaryOperator;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/** A pool of connections to one address. It connects on first use. */
public final class ConnectionPool implements AutoCloseable, JobContext.Resource {

  private static final Duration SILENCE_TIMEOUT = Duration.ofSeconds(15);

  private static final long HIGH_LATENCY_NANOS = 1_000_000;

  private final JobContext context;
  private final ConnectionUri address;
  private final ConnectionRole role;
  private final Duration silenceTimeout;
  private volatile Dialect dialect;
  private final Set<Connection> initializedConnections =
      Collections.synchronizedSet(Collections.newSetFromMap(new WeakHashMap<>()));
  private final LongAccumulator minLatencyNanos = new LongAccumulator(Math::min, Long.MAX_VALUE);
  private volatile @Nullable HikariConnector connector;
  private volatile long lastEvictionNanos;
  private volatile @Nullable DataSource applicationDataSource;
  private volatile Optional<UnaryOperator<String>> sqlRewriter = Optional.empty();
  private String fileId = "";

  /** Returns the pool that all jobs of {@code context} share for this address and role. */
  public static ConnectionPool getShared(
      JobContext context, ConnectionUri address, ConnectionRole role) {
    return context.getResource(
        List.of(address, role),
        ConnectionPool.class,
        () -> new ConnectionPool(context, address, role));
  }

  /**
   * Returns an address whose shared source pool takes its connections from {@code dataSource}. For
   * a file it returns the path, and the pool opens connections of its own.
   */
  public static String registerSource(JobContext context, DataSource dataSource, Path directory) {
    String url;
    try (Connection connection = dataSource.getConnection()) {
      url = connection.getMetaData().getURL();
    } catch (SQLException e) {
      throw new ConfigurationException(
          "the source's DataSource does not connect: "
              + Secrets.redactUrls(String.valueOf(e.getMessage())),
          "Check its settings and its server.",
          e);
    }
    ConnectionUri address = ConnectionUri.parse(url.replaceFirst("(?s)\\?.*", ""), directory);
    if (!(DialectRegistry.getByScheme(address.scheme(), ConnectionRole.SOURCE)
        instanceof ServerDialect)) {
      if (address.getLocation().matches("(?s).*/:[^/]*") || url.contains("mode=memory")) {
        throw new ConfigurationException(
            "the source's DataSource is an in-memory database", "Use a database file.");
      }
      return "jdbc:" + address.scheme() + ":" + address.getLocation();
    }
    // The parameter keeps two data sources for one database apart.
    String text = "jdbc:" + address + "?dataSource=" + System.identityHashCode(dataSource);
    getShared(context, ConnectionUri.parse(text, directory), ConnectionRole.SOURCE)
            .applicationDataSource =
        dataSource;
    return text;
  }

  /** Returns the application's pool, if this one borrows its connections from that. */
  public Optional<DataSource> findApplicationDataSource() {
    return Optional.ofNullable(applicationDataSource);
  }

  /** Lists the URI schemes of all dialects. */
  public static List<String> listSchemes() {
    return DialectRegistry.listSchemes();
  }

  public ConnectionPool(JobContext context, ConnectionUri address, ConnectionRole role) {
    this(context, address, role, SILENCE_TIMEOUT);
  }

  ConnectionPool(
      JobContext context, ConnectionUri address, ConnectionRole role, Duration silenceTimeout) {
    this.context = context;
    this.silenceTimeout = silenceTimeout;
    this.address = address;
    this.role = role;
    this.dialect = DialectRegistry.getByScheme(address.scheme(), role);
    this.lastEvictionNanos = context.getClock().nanoTime();
  }

  public JobContext getContext() {
    return context;
  }

  public Dialect getDialect() {
    return dialect;
  }

  public ConnectionUri getAddress() {
    return address;
  }

  /** Whether every statement so far took more than a millisecond. */
  public boolean isHighLatency() {
    return minLatencyNanos.get() > HIGH_LATENCY_NANOS;
  }

  void recordLatency(long nanos) {
    minLatencyNanos.accumulate(nanos);
  }

  public ConnectionRole getRole() {
    return role;
  }

  public Optional<DatabaseFile> getDatabaseFile() {
    return dialect.getDatabaseFile(address);
  }

  public boolean exists() {
    return getDatabaseFile().map(DatabaseFile::exists).orElse(true);
  }

  /** Returns an empty in-memory database, to plan against a file that does not exist yet. */
  public ConnectionPool createEmptyDatabase() {
    return new ConnectionPool(context, getDatabaseFile().orElseThrow().getEmptyAddress(), role);
  }

  public DataStoreException translateError(SQLException cause) {
    return SqlErrorTranslator.translateError(this, cause);
  }

  /** Creates the exception for a rejection that spoor makes on the database's behalf. */
  public DataStoreException createError(ErrorCategory category, String reason) {
    return createError(category, reason, category.getHint(), null);
  }

  /** Creates an exception that names this pool's role and address. */
  public DataStoreException createError(
      ErrorCategory category, String reason, String hint, @Nullable Throwable cause) {
    return new DataStoreException(role, address.toString(), category, reason, hint, cause);
  }

  /** Borrows a connection, outside any transaction. */
  public JdbcSession openSession() {
    HikariConnector openConnector = getConnector();
    Connection connection = openConnector.borrowConnection();
    if (!(dialect instanceof ServerDialect server)) {
      return new JdbcSession(this, connection, null);
    }
    Connection driverConnection;
    try {
      driverConnection = connection.unwrap(Connection.class);
    } catch (SQLException e) {
      throw translateError(e);
    }
    MonitoredSocket socket = openConnector.findSocket(driverConnection);
    JdbcSession session = new JdbcSession(this, connection, socket);
    if (initializedConnections.add(driverConnection)) {
      try {
        Backend backend = server.initializeConnection(session);
        if (socket != null) {
          socket.setBackend(backend);
        }
      } catch (RuntimeException e) {
        session.discardConnection();
        throw e;
      }
    }
    if (server.isReadOnly(session)) {
      evictConnectionsPeriodically();
    }
    return session;
  }

  /** Rolls back the open transactions of the replica {@code instanceId}, on a server. */
  public void terminateSessions(String instanceId) {
    if (dialect instanceof ServerDialect server) {
      try (JdbcSession session = openSession()) {
        server.terminateSessions(session, instanceId);
      }
    }
  }

  public JdbcSession beginTransaction(Dialect.TransactionMode mode, List<TableName> tables) {
    JdbcSession session = openSession();
    try {
      session.beginTransaction(mode, TableLocks.selectInitialLocks(tables));
      return session;
    } catch (RuntimeException e) {
      session.close();
      throw e;
    }
  }

  /**
   * Runs each group of DDL statements in a transaction of its own, where the engine has those.
   * Fails with {@link ErrorCategory#BUSY} rather than make the application wait behind a lock
   * request.
   */
  public void executeDdl(List<List<String>> groups) {
    for (List<String> group : groups) {
      if (!group.isEmpty()) {
        try (JdbcSession session = openSession()) {
          dialect.getDdlExecutor().execute(session, group);
        }
      }
    }
  }

  public HikariDataSource getDataSource() {
    return getConnector().getDataSource();
  }

  private synchronized HikariConnector getConnector() {
    if (!exists()) {
      throw new ConfigurationException(this + " does not exist", "Check the path.");
    }
    String currentFileId = getDatabaseFile().map(DatabaseFile::getFileId).orElse("");
    if (connector == null) {
      connect();
    } else if (!currentFileId.equals(fileId)) {
      evictConnections();
    }
    fileId = currentFileId;
    return requireNonNull(connector);
  }

  private void connect() {
    HikariConnector newConnector = new HikariConnector(this, silenceTimeout);
    connector = newConnector;
    try (JdbcSession session = new JdbcSession(this, newConnector.borrowConnection(), null)) {
      dialect = DialectRegistry.detectDialect(session).orElse(dialect);
      if (dialect instanceof ServerDialect server) {
        sqlRewriter = server.findSqlRewriter(session);
      }
    } catch (RuntimeException e) {
      close();
      connector = null;
      throw e;
    }
  }

  /** Returns the view of {@code connection} on which statements must run. */
  Connection applySqlRewriter(Connection connection) {
    return sqlRewriter
        .map(rewriter -> RewritingConnection.wrapConnection(connection, rewriter))
        .orElse(connection);
  }

  void discardConnection(Connection connection) {
    Optional.ofNullable(connector)
        .ifPresent(open -> open.getDataSource().evictConnection(connection));
  }

  /** Closes the idle connections now, and the others when they are returned. */
  void evictConnections() {
    Optional.ofNullable(connector).ifPresent(HikariConnector::evictConnections);
  }

  /** Leaves a former primary even if no write fails: a source without changes causes no write. */
  private void evictConnectionsPeriodically() {
    long nowNanos = context.getClock().nanoTime();
    if (nowNanos - lastEvictionNanos > silenceTimeout.toNanos()) {
      lastEvictionNanos = nowNanos;
      evictConnections();
    }
  }

  /** Closes {@code socket}, and schedules the termination of its backend. */
  void abortSocket(MonitoredSocket socket) {
    Optional.ofNullable(connector).ifPresent(open -> open.abortSocket(socket));
  }

  @Override
  public synchronized void close() {
    Optional.ofNullable(connector).ifPresent(HikariConnector::close);
  }

  @Override
  public String toString() {
    return role + " " + address;
  }
}
