package dev.spoor.jdbc.spi;

import static java.util.stream.Collectors.joining;

import dev.spoor.jdbc.JdbcSession;
import dev.spoor.model.Column;
import dev.spoor.model.Row;
import dev.spoor.model.Table;
import dev.spoor.model.TypeCategory;
import dev.spoor.model.ValueFormatter;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.function.BiConsumer;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.commons.lang3.ArrayUtils;

/**
 * The table and columns that rows are written to.
 *
 * @param columns one for each value of a row
 * @param softDeleteColumn a further column that an update sets to null, or empty
 * @param constants further columns that lead the key, with the value that each row gets
 */
public record WriteSpec(
    Table table, List<Column> columns, String softDeleteColumn, Map<Column, Object> constants) {

  public WriteSpec(Table table, List<Column> columns, String softDeleteColumn) {
    this(table, columns, softDeleteColumn, Map.of());
  }

  public WriteSpec withConstants(Map<Column, Object> newConstants) {
    return new WriteSpec(table, columns, softDeleteColumn, newConstants);
  }

  /** Calls {@code writer} with a spec and rows in which the constants are ordinary columns. */
  public void expandConstants(List<Row> rows, BiConsumer<WriteSpec, List<Row>> writer) {
    if (constants.isEmpty()) {
      writer.accept(this, rows);
      return;
    }
    List<String> key =
        Stream.concat(constants.keySet().stream().map(Column::name), table.key().stream()).toList();
    List<Column> allColumns = Stream.concat(columns.stream(), constants.keySet().stream()).toList();
    Object[] values = constants.values().toArray();
    writer.accept(
        new WriteSpec(table.withKey(key), allColumns, softDeleteColumn),
        rows.stream().map(row -> Row.of(ArrayUtils.addAll(row.values(), values))).toList());
  }

  /** Restricts {@code condition}, which may be empty, to the rows that have the constants. */
  public String restrictCondition(JdbcSession session, String condition) {
    if (constants.isEmpty()) {
      return condition;
    }
    StringJoiner conjunction = new StringJoiner(" and ");
    constants.forEach(
        (column, value) ->
            conjunction.add(
                session.quote(column.name())
                    + " = "
                    + session.quoteLiteral(ValueFormatter.formatExact(value))));
    return condition.isEmpty() ? conjunction.toString() : conjunction + " and (" + condition + ")";
  }

  /**
   * Returns {@code where} and a condition for the rows that have the constants, or nothing if there
   * are none.
   */
  public String buildWhereClause(JdbcSession session) {
    return constants.isEmpty() ? "" : " where " + restrictCondition(session, "");
  }

  public static WriteSpec forAllColumns(Table table) {
    return new WriteSpec(table, table.columns(), "");
  }

  public String buildInsertClause(JdbcSession session) {
    return "into %s (%s)"
        .formatted(session.quote(table.name()), session.quote(Column.listNames(columns)));
  }

  /** Returns an upsert's set clause. {@code newValueOf} maps a quoted name to its value. */
  public String buildAssignments(JdbcSession session, UnaryOperator<String> newValueOf) {
    StringJoiner assignments = new StringJoiner(", ");
    for (Column column : columns) {
      if (!column.hasFlag(Column.Flag.IDENTITY)
          && (column.hasFlag(Column.Flag.INEXACT_EQUALITY)
              || !table.key().contains(column.name()))) {
        String name = session.quote(column.name());
        assignments.add(name + " = " + newValueOf.apply(name));
      }
    }
    if (!softDeleteColumn.isEmpty()) {
      assignments.add(session.quote(softDeleteColumn) + " = null");
    }
    return assignments.toString();
  }

  /**
   * Returns extra assignments for a set clause, each with a leading comma. MySQL applies {@code ON
   * UPDATE CURRENT_TIMESTAMP} to a column unless the update assigns it.
   */
  public static String buildTimestampAssignments(JdbcSession session, List<Column> columns) {
    return columns.stream()
        .filter(
            c ->
                c.getCategory() == TypeCategory.TIMESTAMP
                    || c.getCategory() == TypeCategory.INSTANT)
        .filter(c -> !c.hasFlag(Column.Flag.GENERATED))
        .map(c -> ", %1$s = %1$s".formatted(session.quote(c.name())))
        .collect(joining());
  }

  /** Returns the standard clause that turns an insert into an upsert. */
  public String buildOnConflictClause(JdbcSession session) {
    String assignments = buildAssignments(session, name -> "excluded." + name);
    String action = assignments.isEmpty() ? "nothing" : "update set " + assignments;
    return " on conflict (" + session.quote(table.key()) + ") do " + action;
  }
}
