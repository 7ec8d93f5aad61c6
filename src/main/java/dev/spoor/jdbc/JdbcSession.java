package dev.spoor.jdbc;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.spoor.error.DataStoreException;
import dev.spoor.error.ErrorCategory;
import dev.spoor.jdbc.spi.Backend;
import dev.spoor.jdbc.spi.Dialect;
import dev.spoor.jdbc.spi.ServerDialect;
import dev.spoor.model.TableName;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** One borrowed connection. Closing it rolls back what was not committed. */
public final class JdbcSession implements AutoCloseable {
  @FunctionalInterface
  public interface ConnectionCallback<T> {
    T apply(Connection connection) throws SQLException;
  }

  @FunctionalInterface
  public interface RowMapper<T> {
    T mapRow(ResultSet row) throws SQLException;
  }

  @FunctionalInterface
  public interface RowHandler {
    void handleRow(ResultSet row) throws SQLException;
  }

  private static final int FETCH_SIZE = 2000;
  private static final int LARGE_ROW_FETCH_SIZE = 8;

  private final ConnectionPool pool;
  private final Connection pooledConnection;
  private final Connection connection;
  private final @Nullable MonitoredSocket socket;
  private final StatementExecutor statementExecutor;
  private boolean inTransaction;
  private List<TableName> initiallyLockedTables = List.of();
  private volatile boolean closed;
  private String resetSql = "";
  private @Nullable Runnable openStatementFinisher;
  private int savepointDepth;

  /** Releasing a savepoint is left to the next savepoint or the commit, to save a round trip. */
  private boolean hasUnreleasedSavepoint;

  JdbcSession(ConnectionPool pool, Connection pooledConnection, @Nullable MonitoredSocket socket) {
    this.socket = socket;
    this.pool = pool;
    this.pooledConnection = pooledConnection;
    this.connection = pool.applySqlRewriter(pooledConnection);
    this.statementExecutor = new StatementExecutor(connection);
  }

  public ConnectionPool getPool() {
    return pool;
  }

  /** Returns empty if the connection is not monitored, as for a file. */
  public Optional<Backend> findBackend() {
    return Optional.ofNullable(socket).map(MonitoredSocket::getBackend);
  }

  public Dialect getDialect() {
    return pool.getDialect();
  }

  public String quote(String identifier) {
    return getDialect().quoteIdentifier(identifier);
  }

  public String quote(TableName name) {
    return (name.schema().isEmpty() ? "" : quote(name.schema()) + ".") + quote(name.table());
  }

  public String quote(List<String> identifiers) {
    return identifiers.stream().map(this::quote).collect(joining(", "));
  }

  public String quoteLiteral(String text) {
    return getDialect().quoteLiteral(text);
  }

  public void beginTransaction(Dialect.TransactionMode mode, List<TableName> tables) {
    inTransaction = true;
    initiallyLockedTables = tables;
    hasUnreleasedSavepoint = false;
    if (getDialect() instanceof ServerDialect) {
      SessionRegistry.getShared(pool.getContext()).register(this);
    }
    getDialect()
        .buildBeginSql(this, mode, tables)
        .forEach(sql -> deferStatement(SqlFragment.of(sql)));
    if (mode == Dialect.TransactionMode.READ) {
      // The caller relies on the time of the snapshot.
      flushStatements();
    }
  }

  List<TableName> getInitiallyLockedTables() {
    return initiallyLockedTables;
  }

  public boolean isInTransaction() {
    return inTransaction;
  }

  /** Sets a statement that runs before the connection returns to its pool. */
  public void setResetSql(String sql) {
    resetSql = sql;
  }

  public void commit() {
    deferStatement(SqlFragment.of("commit"));
    flushStatements();
    inTransaction = false;
  }

  public void rollback() {
    statementExecutor.discardDeferred();
    execute("rollback");
    inTransaction = false;
  }

  /**
   * Runs {@code operation} in a savepoint.
   *
   * @return the error after which the savepoint was rolled back, if {@code isRecoverable} accepts
   *     it
   */
  public Optional<DataStoreException> runInSavepoint(
      Predicate<ErrorCategory> isRecoverable, Runnable operation) {
    String savepoint = "savepoint spoor" + savepointDepth;
    if (hasUnreleasedSavepoint) {
      // This must not be deferred: if it were lost, the rollback would reach the earlier savepoint.
      getDialect()
          .combineStatements(List.of("release " + savepoint, savepoint))
          .forEach(this::execute);
    } else {
      deferStatement(SqlFragment.of(savepoint));
    }
    hasUnreleasedSavepoint = false;
    savepointDepth++;
    try {
      operation.run();
      return Optional.empty();
    } catch (DataStoreException e) {
      if (!isRecoverable.test(e.getCategory())) {
        throw e;
      }
      execute("rollback to " + savepoint);
      return Optional.of(e);
    } finally {
      savepointDepth--;
      hasUnreleasedSavepoint = true;
    }
  }

  /** Registers an open statement, which {@code finisher} ends before the connection's next use. */
  public void setOpenStatement(Runnable finisher) {
    openStatementFinisher = finisher;
  }

  /**
   * Sends {@code sql}, a single statement, in one round trip with the next one if the driver can.
   * Its failure is then thrown by that one.
   */
  public void deferStatement(SqlFragment sql) {
    if (getDialect().pipelinesStatements()) {
      statementExecutor.deferStatement(sql);
    } else {
      execute(sql);
    }
  }

  private void flushStatements() {
    if (statementExecutor.hasDeferred()) {
      useConnection(unused -> statementExecutor.executeDeferred());
    }
  }

  public <T> T withConnection(ConnectionCallback<T> callback) {
    flushStatements();
    return useConnection(callback);
  }

  private <T> T useConnection(ConnectionCallback<T> callback) {
    Runnable finisher = openStatementFinisher;
    if (finisher != null) {
      openStatementFinisher = null;
      try {
        finisher.run();
      } catch (RuntimeException e) {
        // No commit may follow, even if the caller catches the exception.
        discardConnection();
        throw e;
      }
    }
    try {
      return callback.apply(connection);
    } catch (SQLException e) {
      throw pool.translateError(e);
    }
  }

  public void execute(String sql) {
    execute(SqlFragment.of(sql));
  }

  /** Returns the number of changed rows. */
  public int execute(SqlFragment sql) {
    long startNanos = pool.getContext().getClock().nanoTime();
    int updateCount = execute(sql, 0, Statement::getUpdateCount);
    pool.recordLatency(pool.getContext().getClock().nanoTime() - startNanos);
    return updateCount;
  }

  private <T> T execute(
      SqlFragment sql, int fetchSize, StatementExecutor.ResultExtractor<T> extractor) {
    return useConnection(unused -> statementExecutor.execute(sql, fetchSize, extractor));
  }

  /** Streams the rows of a query. They must be small, as those of a catalog are. */
  public void forEachRow(SqlFragment sql, RowHandler handler) {
    execute(sql, FETCH_SIZE, statement -> handleRows(statement, handler));
  }

  /** Streams rows that can each take megabytes. */
  public void forEachLargeRow(SqlFragment sql, RowHandler handler) {
    execute(sql, LARGE_ROW_FETCH_SIZE, statement -> handleRows(statement, handler));
  }

  /** Streams rows of which the heap may hold only a few. */
  public void forEachUnboundedRow(SqlFragment sql, RowHandler handler) {
    execute(sql, 1, statement -> handleRows(statement, handler));
  }

  private boolean handleRows(Statement statement, RowHandler handler) throws SQLException {
    try (ResultSet rows = statement.getResultSet()) {
      while (rows.next()) {
        try {
          handler.handleRow(rows);
        } catch (RuntimeException e) {
          // Closing the result set would first read all its remaining rows.
          discardConnection();
          throw e;
        }
      }
      return true;
    }
  }

  public <T> List<T> queryList(SqlFragment sql, RowMapper<T> mapper) {
    List<T> results = new ArrayList<>();
    RowHandler handler = row -> results.add(mapper.mapRow(row));
    execute(sql, 0, statement -> handleRows(statement, handler));
    return results;
  }

  /** Returns the first column of each row, with an empty string for null. */
  public List<String> queryStrings(String sql, @Nullable Object... values) {
    return queryList(SqlFragment.of(sql, values), row -> requireNonNullElse(row.getString(1), ""));
  }

  public String queryString(String sql, @Nullable Object... values) {
    return queryStrings(sql, values).stream().findFirst().orElse("");
  }

  /** Closes the connection without reading a pending result, and removes it from the pool. */
  public void discardConnection() {
    SessionRegistry.getShared(pool.getContext()).unregister(this);
    abort();
    closed = true;
    pool.discardConnection(pooledConnection);
  }

  void abort() {
    if (socket != null && !closed) {
      // A driver's own abort can block on a silent socket.
      pool.abortSocket(socket);
    }
    try {
      connection.abort(Runnable::run);
    } catch (SQLException e) {
      LoggerFactory.getLogger(JdbcSession.class).debug("cannot abort a connection", e);
    }
  }

  @Override
  public void close() {
    if (closed) {
      return;
    } else if (openStatementFinisher != null) {
      discardConnection();
      return;
    }
    try {
      if (inTransaction) {
        rollback();
      }
      if (!resetSql.isEmpty()) {
        execute(resetSql);
      }
      SessionRegistry.getShared(pool.getContext()).unregister(this);
      statementExecutor.close();
      connection.close();
      closed = true;
    } catch (SQLException | DataStoreException e) {
      discardConnection();
    }
  }
}
