package dev.spoor.dialect.sqlite;

import static java.util.stream.Collectors.joining;

import dev.spoor.jdbc.JdbcSession;
import dev.spoor.model.Table;
import java.util.ArrayList;
import java.util.List;

/**
 * Lets the application drop columns that a trigger reads. SQLite refuses {@code DROP COLUMN} if a
 * name in a trigger no longer resolves, so each such name is also defined, as null, in an outer
 * query. While the column exists, it takes precedence.
 *
 * @param columns the columns that the trigger reads and that can be dropped
 */
record ColumnFallback(JdbcSession session, List<String> columns) {
  /** The only column of {@link #buildFromClause}. */
  static final String RESULT_COLUMN = "spoor_key";

  /** Creates the fallback for the {@code columns} that are not the rowid or in the primary key. */
  static ColumnFallback of(
      JdbcSession session, Table table, List<UniqueIndex> indexes, List<String> columns) {
    List<String> keyColumns = new ArrayList<>(table.key());
    indexes.stream()
        .filter(UniqueIndex::primary)
        .forEach(index -> keyColumns.addAll(index.listConflictColumns(table)));
    return new ColumnFallback(
        session, columns.stream().filter(name -> !keyColumns.contains(name)).distinct().toList());
  }

  boolean isEmpty() {
    return columns.isEmpty();
  }

  /**
   * Builds {@code from ... where ...} with the result of {@code query}, or with no row if it has
   * none. Each qualifier gets its own nesting level, so that no unqualified name is ambiguous.
   *
   * @param query selects one column, and at most one row
   * @param qualifiers the names that qualify columns in {@code query}, such as {@code new}
   */
  String buildFromClause(String query, List<String> qualifiers) {
    String nulls = columns.stream().map(c -> "null as " + session.quote(c)).collect(joining(", "));
    String nested = query;
    for (String qualifier : qualifiers) {
      nested =
          "select (%s) as %s from (select %s) %s"
              .formatted(nested, RESULT_COLUMN, nulls, qualifier);
    }
    return "from (%s) where %s is not null".formatted(nested, RESULT_COLUMN);
  }
}
