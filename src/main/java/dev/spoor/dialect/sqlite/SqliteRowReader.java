package dev.spoor.dialect.sqlite;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.spoor.error.ConnectionRole;
import dev.spoor.error.DataStoreException;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.SqlFragment;
import dev.spoor.jdbc.spi.ReadSpec;
import dev.spoor.jdbc.spi.RowReader;
import dev.spoor.jdbc.spi.RowSizeLimit;
import dev.spoor.model.Column;
import dev.spoor.model.InvalidValue;
import dev.spoor.model.Key;
import dev.spoor.model.Row;
import dev.spoor.model.RowSizes;
import dev.spoor.model.Table;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.commons.lang3.mutable.MutableLong;
import org.jspecify.annotations.Nullable;
import org.sqlite.SQLiteConnection;
import org.sqlite.SQLiteErrorCode;
import org.sqlite.SQLiteException;
import org.sqlite.SQLiteLimits;
import org.sqlite.core.Codes;
import org.sqlite.core.CoreStatement;
import org.sqlite.core.DB;

/** Reads each value in its own storage class. */
final class SqliteRowReader extends RowReader {
  /**
   * SQLite fails at a value over its length limit, and a slower query then reads the other rows.
   */
  @Override
  protected void executeQuery(
      JdbcSession session, SqlFragment sql, List<Column> columns, Consumer<Row> consumer) {
    boolean utf8 = session.queryString("pragma encoding").equals("UTF-8");
    SQLiteConnection connection =
        session.withConnection(pooled -> pooled.unwrap(SQLiteConnection.class));
    MutableLong rowCount = new MutableLong();
    setLengthLimit(session, connection, RowSizes.MAX_BYTES);
    try {
      readRows(session, sql, columns.size(), utf8, consumer.andThen(row -> rowCount.increment()));
      return;
    } catch (DataStoreException e) {
      SQLiteException cause = ExceptionUtils.throwableOfType(e, SQLiteException.class);
      if (cause == null || cause.getResultCode() != SQLiteErrorCode.SQLITE_TOOBIG) {
        throw e;
      }
    } finally {
      setLengthLimit(session, connection, Integer.MAX_VALUE);
    }
    readRows(
        session,
        buildGuardedQuery(sql, columns.size(), rowCount.longValue()),
        columns.size(),
        utf8,
        consumer);
  }

  private static void setLengthLimit(
      JdbcSession session, SQLiteConnection connection, int byteCount) {
    session.withConnection(
        unused -> {
          // A consumer's exception discards the connection.
          if (!connection.isClosed()) {
            connection.setLimit(SQLiteLimits.SQLITE_LIMIT_LENGTH, byteCount);
          }
          return true;
        });
  }

  /** Skips {@code offset} rows of {@code sql}, and replaces oversized values with the marker. */
  private static SqlFragment buildGuardedQuery(SqlFragment sql, int columnCount, long offset) {
    List<String> names =
        IntStream.range(0, Math.max(1, columnCount)).mapToObj(i -> "c" + i).toList();
    String selectList =
        names.stream()
            .map(
                name ->
                    "iif(octet_length(%1$s) > %2$s, '%3$s', %1$s)"
                        .formatted(name, RowSizes.MAX_BYTES, RowSizeLimit.MARKER))
            .collect(joining(", "));
    return sql.wrap(
        "with spoor_rows(" + String.join(", ", names) + ") as (",
        ") select " + selectList + " from spoor_rows limit -1 offset " + offset);
  }

  /** Asks the driver's native layer, as its JDBC getters take twice as long. */
  private static void readRows(
      JdbcSession session, SqlFragment sql, int columnCount, boolean utf8, Consumer<Row> consumer) {
    RowSizeLimit limit = new RowSizeLimit(session);
    session.forEachLargeRow(
        sql,
        row -> {
          @Nullable Object[] values = new Object[columnCount];
          limit.startRow();
          row.getStatement()
              .unwrap(CoreStatement.class)
              .pointer
              .safeRunConsume(
                  (db, statement) -> {
                    for (int i = 0; i < values.length; i++) {
                      values[i] = limit.checkValue(readValue(db, statement, i, utf8));
                    }
                  });
          consumer.accept(Row.of(values));
        });
  }

  /** A JSON column can also store binary JSON, a number, or text that is not JSON. */
  @Override
  protected String buildSelectExpression(JdbcSession session, Column column) {
    String value = buildValueExpression(session, column);
    return column.hasFlag(Column.Flag.AS_JSON)
        ? "case typeof(%1$s) when 'text' then iif(json_valid(%1$s), %1$s, json_quote(%1$s)) when 'blob' then iif(json_valid(%1$s, 9), json(%1$s), %1$s) else %1$s end"
            .formatted(value)
        : value;
  }

  private static @Nullable Object readValue(DB db, long statement, int column, boolean utf8)
      throws SQLException {
    return switch (db.column_type(statement, column)) {
      case Codes.SQLITE_INTEGER -> db.column_long(statement, column);
      case Codes.SQLITE_FLOAT -> db.column_double(statement, column);
      case Codes.SQLITE_BLOB -> db.column_blob(statement, column);
      case Codes.SQLITE_TEXT -> {
        if (!utf8) {
          // Asking for it as text turns its bytes into UTF-8.
          db.column_text(statement, column);
        }
        yield decodeText(db.column_blob(statement, column));
      }
      default -> null;
    };
  }

  static Object decodeText(byte[] bytes) {
    String text = new String(bytes, UTF_8);
    return text.indexOf('\uFFFD') >= 0 && !Arrays.equals(text.getBytes(UTF_8), bytes)
        ? new InvalidValue("the text is not valid UTF-8")
        : text;
  }

  @Override
  protected void prepareComparisons(JdbcSession session, Table table) {
    ApplicationCollations.registerPlaceholders(session, table);
  }

  @Override
  protected String buildKeyReference(JdbcSession session, Column column) {
    return session.quote(column.name())
        + (column.hasFlag(Column.Flag.EXTERNAL_COMPARISON) ? " collate binary" : "");
  }

  /** An INTEGER column can also store a REAL. */
  @Override
  protected String buildRangeCondition(String column, long first, long last) {
    return super.buildRangeCondition(column, first, last)
        + " and typeof("
        + column
        + ") = 'integer'";
  }

  /** An untyped column distinguishes 1 from '1' and a target may not, so both are looked up. */
  @Override
  public void lookUpRows(
      JdbcSession session, ReadSpec spec, List<Key> keys, Consumer<Row> consumer) {
    List<Column> key = spec.table().listKeyColumns();
    List<Key> allKeys = keys;
    for (int i = 0; i < key.size() && session.getPool().getRole() == ConnectionRole.SOURCE; i++) {
      if (Affinity.of(key.get(i).type()) == Affinity.NONE) {
        int index = i;
        Stream<Key> alternates = allKeys.stream().map(input -> toAlternateKey(input, index));
        allKeys = Stream.concat(allKeys.stream(), alternates).distinct().toList();
      }
      if (key.get(i).type().dynamic()) {
        allKeys = StorageClassSampler.addEncodedKeys(allKeys, i, key.get(i).type());
      }
    }
    super.lookUpRows(session, spec, allKeys, consumer);
  }

  private static Key toAlternateKey(Key key, int index) {
    @Nullable Object[] values = key.values().clone();
    if (values[index] instanceof Long number) {
      values[index] = number.toString();
    } else if (values[index] instanceof String text && text.matches("-?\\d{1,18}")) {
      values[index] = Long.valueOf(text);
    }
    return new Key(values);
  }
}
