package dev.spoor.jdbc;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** Executes a session's statements, and caches those that are slow to prepare. */
final class StatementExecutor implements AutoCloseable {
  @FunctionalInterface
  interface ResultExtractor<T> {
    T extractResult(Statement statement) throws SQLException;
  }

  private static final int MIN_CACHED_PARAMETER_COUNT = 200;
  private static final int MAX_CACHE_SIZE = 16;

  private final Connection connection;
  private final Map<String, PreparedStatement> cache = new HashMap<>();

  private final List<SqlFragment> deferred = new ArrayList<>();

  StatementExecutor(Connection connection) {
    this.connection = connection;
  }

  void deferStatement(SqlFragment sql) {
    deferred.add(sql);
  }

  boolean hasDeferred() {
    return !deferred.isEmpty();
  }

  void discardDeferred() {
    deferred.clear();
  }

  /** Executes the deferred statements in one round trip, and returns their count. */
  int executeDeferred() throws SQLException {
    int statementCount = deferred.size();
    return executeDeferred(statement -> statementCount);
  }

  /** {@code extractor} gets the result of the last statement. */
  private <T> T executeDeferred(ResultExtractor<T> extractor) throws SQLException {
    int statementCount = deferred.size();
    StringJoiner text = new StringJoiner("\n;");
    List<@Nullable Object> values = new ArrayList<>();
    for (SqlFragment sql : deferred) {
      text.add(sql.text());
      values.addAll(sql.values());
    }
    deferred.clear();
    try (PreparedStatement statement = connection.prepareStatement(text.toString())) {
      return execute(
          statement,
          new SqlFragment(text.toString(), values),
          0,
          executed -> {
            for (int i = 1; i < statementCount; i++) {
              executed.getMoreResults();
            }
            return extractor.extractResult(executed);
          });
    }
  }

  /** The driver holds about {@code fetchSize} rows of a result at a time, or all if that is 0. */
  <T> T execute(SqlFragment sql, int fetchSize, ResultExtractor<T> extractor) throws SQLException {
    // SQL without values may contain a question mark, so it cannot be prepared.
    if (hasDeferred() && fetchSize == 0 && !sql.values().isEmpty()) {
      deferStatement(sql);
      return executeDeferred(extractor);
    } else if (hasDeferred()) {
      executeDeferred();
    }
    if (sql.values().isEmpty()) {
      try (Statement statement = connection.createStatement()) {
        statement.setFetchSize(fetchSize);
        statement.setEscapeProcessing(false);
        statement.execute(sql.text());
        return extractor.extractResult(statement);
      }
    } else if (sql.values().size() < MIN_CACHED_PARAMETER_COUNT) {
      try (PreparedStatement statement = connection.prepareStatement(sql.text())) {
        return execute(statement, sql, fetchSize, extractor);
      }
    }
    // A statement is not in the cache while it is in use, or after it failed.
    PreparedStatement cached = cache.remove(sql.text());
    PreparedStatement statement = cached != null ? cached : connection.prepareStatement(sql.text());
    try {
      T result = execute(statement, sql, fetchSize, extractor);
      statement.clearParameters();
      if (cache.size() >= MAX_CACHE_SIZE) {
        close();
      }
      cache.put(sql.text(), statement);
      return result;
    } catch (SQLException e) {
      statement.close();
      throw e;
    }
  }

  private static <T> T execute(
      PreparedStatement statement, SqlFragment sql, int fetchSize, ResultExtractor<T> extractor)
      throws SQLException {
    statement.setFetchSize(fetchSize);
    int parameterIndex = 0;
    for (Object value : sql.values()) {
      parameterIndex++;
      // setObject is slower: drivers search for a codec for each value.
      if (value instanceof String text) {
        statement.setString(parameterIndex, text);
      } else if (value instanceof Long number) {
        statement.setLong(parameterIndex, number);
      } else if (value instanceof Float floatValue) {
        // Widening is exact here, whereas drivers convert through decimal text.
        statement.setDouble(parameterIndex, floatValue);
      } else {
        statement.setObject(parameterIndex, value);
      }
    }
    statement.execute();
    return extractor.extractResult(statement);
  }

  @Override
  public void close() throws SQLException {
    for (PreparedStatement statement : cache.values()) {
      statement.close();
    }
    cache.clear();
  }
}
