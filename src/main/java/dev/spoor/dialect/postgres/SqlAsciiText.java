package dev.spoor.dialect.postgres;

import dev.spoor.jdbc.JdbcSession;
import dev.spoor.model.InvalidValue;
import dev.spoor.model.Row;
import dev.spoor.model.TypeCategory;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Reads text from a SQL_ASCII database, which stores any bytes. The server fails a whole query on a
 * value that is not UTF-8, so the bytes are read unchecked and validated here.
 */
final class SqlAsciiText {
  private static final String CHARSET = "SQL_ASCII";
  static final String COPY_OPTIONS = " (encoding '" + CHARSET + "')";

  private SqlAsciiText() {}

  /** Costs no round trip, since the server reports its encoding at login. */
  static boolean isUsedBy(JdbcSession session) {
    return CHARSET.equals(
        PostgresDialect.unwrapDriver(session).getParameterStatus("server_encoding"));
  }

  /**
   * Returns the row of a COPY {@code line}, with an {@link InvalidValue} for each invalid field.
   */
  static Row parseLine(byte[] line, TypeCategory[] categories) {
    Row row = new TextCopyRow(line, categories);
    if (InvalidValue.decodeUtf8(line, CHARSET) instanceof String) {
      return row;
    }
    @Nullable Object[] values = row.values();
    for (int i = 0, start = 0; i < values.length; i++) {
      int end = TextCopyRow.findFieldEnd(line, start);
      if (InvalidValue.decodeUtf8(Arrays.copyOfRange(line, start, end), CHARSET)
          instanceof InvalidValue invalid) {
        values[i] = invalid;
      }
      start = end + 1;
    }
    return Row.of(values);
  }
}
