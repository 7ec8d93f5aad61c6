package dev.spoor.dialect.mysql;

import dev.spoor.error.ErrorCategory;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.model.Column;
import dev.spoor.model.ColumnType;
import dev.spoor.model.Row;
import dev.spoor.model.TypeCategory;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/**
 * Writes the empty value that a session without strict mode leaves in an enum. Only such a session
 * can store it, with one warning for each, so any further warning means that another value changed.
 */
final class EnumErrorValues {
  /** A power of two, so that each group of rows takes one statement. */
  private static final int GROUP_SIZE = 16;

  private EnumErrorValues() {}

  /** Whether {@code value} is the error value, and a column of type {@code to} has one too. */
  static boolean isErrorValue(Object value, ColumnType from, ColumnType to) {
    return value.equals("") && canHoldErrorValue(from) && canHoldErrorValue(to);
  }

  /**
   * Passes {@code rows} to {@code writer}, which must insert a power of two of them in one
   * statement.
   */
  static void writeRows(
      JdbcSession session, List<Column> columns, List<Row> rows, Consumer<List<Row>> writer) {
    int[] enumIndexes =
        IntStream.range(0, columns.size())
            .filter(i -> canHoldErrorValue(columns.get(i).type()))
            .toArray();
    if (enumIndexes.length == 0 || countErrorValues(rows, enumIndexes) == 0) {
      writer.accept(rows);
      return;
    }
    session.execute(
        "set sql_mode = '" + MysqlDialect.SQL_MODE.replace("STRICT_ALL_TABLES,", "") + "'");
    try {
      for (int start = 0, end; start < rows.size(); start = end) {
        end = start + Integer.highestOneBit(Math.min(GROUP_SIZE, rows.size() - start));
        List<Row> group = rows.subList(start, end);
        writer.accept(group);
        if (Long.parseLong(session.queryString("select @@warning_count"))
            != countErrorValues(group, enumIndexes)) {
          throw session
              .getPool()
              .createError(
                  ErrorCategory.REJECTED,
                  "the target would change a value of a row that has an enum's empty value");
        }
      }
    } finally {
      session.execute("set sql_mode = '" + MysqlDialect.SQL_MODE + "'");
    }
  }

  private static boolean canHoldErrorValue(ColumnType type) {
    String declared = type.declared();
    return type.category() == TypeCategory.ENUM
        && declared.startsWith("enum(")
        && !declared.matches("(?s).*[(,]''[,)].*");
  }

  private static long countErrorValues(List<Row> rows, int[] enumIndexes) {
    long count = 0;
    for (Row row : rows) {
      for (int index : enumIndexes) {
        count += "".equals(row.get(index)) ? 1 : 0;
      }
    }
    return count;
  }
}
