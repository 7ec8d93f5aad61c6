package dev.spoor.testing;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.math.BigDecimal;
import java.sql.Blob;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;

/** Compares two databases through their drivers, without any of spoor's code. */
public final class TableAssertions {
  private TableAssertions() {}

  /**
   * Asserts that the rows of {@code tableNames}, or of all user tables, are equal. Within one
   * engine the storage class and representation must match; across engines, only the normalized
   * value.
   */
  public static void assertEqual(TestDatabase source, TestDatabase target, String... tableNames) {
    List<String> tables = tableNames.length == 0 ? source.listUserTables() : List.of(tableNames);
    assertThat(tables).as("the source's tables").isNotEmpty();
    assertThat(target.listUserTables()).as("the target's tables").containsAll(tables);
    for (String table : tables) {
      List<String> columns = source.listColumns(table);
      assertThat(target.listColumns(table)).as("the columns of " + table).containsAll(columns);
      boolean exact = source.databaseType == target.databaseType;
      List<String> expected = readSortedRows(source, table, columns, exact);
      List<String> actual = readSortedRows(target, table, columns, exact);
      int equalRowCount =
          (int)
              IntStream.range(0, Math.min(expected.size(), actual.size()))
                  .takeWhile(i -> expected.get(i).equals(actual.get(i)))
                  .count();
      assertThat(actual.stream().skip(equalRowCount).limit(5).toList())
          .as(table + " from row " + equalRowCount)
          .isEqualTo(expected.stream().skip(equalRowCount).limit(5).toList());
    }
  }

  public static void awaitEqual(TestDatabase source, TestDatabase target, String... tableNames) {
    await()
        .atMost(Duration.ofSeconds(60))
        .pollInterval(Duration.ofMillis(50))
        .pollInSameThread()
        .ignoreException(IllegalStateException.class)
        .untilAsserted(() -> assertEqual(source, target, tableNames));
  }

  private static List<String> readSortedRows(
      TestDatabase database, String table, List<String> columns, boolean exact) {
    String selectList =
        columns.stream()
            .map(database::quote)
            .map(
                column ->
                    !exact
                        ? column
                        : switch (database.databaseType) {
                          case SQLITE ->
                              "typeof(%1$s) || case typeof(%1$s) when 'real' then quote(%1$s) else hex(%1$s) end"
                                  .formatted(column);
                          case POSTGRES -> "quote_nullable(" + column + "::text)";
                          case MYSQL, DOLT -> "hex(cast(" + column + " as binary))";
                        })
            .collect(joining(", "));
    return database
        .queryRows(
            "select " + selectList + " from " + database.quoteCommittedTable(table),
            exact ? (row, i) -> String.valueOf(row.getString(i)) : TableAssertions::normalizeValue)
        .stream()
        .sorted()
        .toList();
  }

  private static String normalizeValue(ResultSet row, int columnIndex) throws SQLException {
    String type = row.getMetaData().getColumnTypeName(columnIndex).toLowerCase(Locale.ROOT);
    boolean sqlite = row.getClass().getName().contains("sqlite");
    Object value =
        sqlite || type.matches("bool|bytea|.*blob|.*binary")
            ? row.getObject(columnIndex)
            : row.getString(columnIndex);
    if (value == null) {
      return "<null>";
    } else if (value instanceof byte[] || value instanceof Blob) {
      return "0x" + HexFormat.of().formatHex(row.getBytes(columnIndex));
    } else if (value instanceof Boolean flag) {
      return flag ? "1" : "0";
    }
    String text = value.toString();
    if (text.matches("-?(0|[1-9]\\d*)(\\.\\d+)?([eE][+-]?\\d+)?")) {
      return new BigDecimal(text).stripTrailingZeros().toPlainString();
    }
    return text.matches("(\\d{4}-\\d\\d-\\d\\d )?\\d\\d:\\d\\d:\\d\\d.*")
        ? text.replaceFirst("\\+00(:00)?$", "")
            .replaceFirst("(\\.\\d*?)0*$", "$1")
            .replaceFirst("\\.$", "")
        : text;
  }
}
