package dev.spoor.jdbc.spi;

import static java.util.Objects.requireNonNull;

import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.SqlFragment;
import dev.spoor.model.Column;
import dev.spoor.model.Key;
import dev.spoor.model.Row;
import dev.spoor.model.ScanRange;
import dev.spoor.model.Table;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.StringJoiner;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Splits a table into ranges, and reads them. Only the database compares keys. */
public record RangeReader(JdbcSession session) {
  /** Converts a range size to pages. Callers adapt the size to the measured duration. */
  private static final int ROWS_PER_PAGE = 50;

  /** Streams the rows of {@code range}: in key order, unless the range is physical. */
  public void scanRange(ReadSpec spec, ScanRange range, Consumer<Row> consumer) {
    RowReader reader = session.getDialect().getRowReader();
    Table table = spec.table();
    if (range.after() == null
        && range.upTo() != null
        && !table.listKeyColumns().get(0).hasFlag(Column.Flag.NOT_NULL)) {
      // SQLite allows a null key, which no bound matches.
      SqlFragment isNull = SqlFragment.of(session.quote(table.key().get(0)) + " is null");
      reader.readRows(session, spec, isNull, "", true, consumer);
    }
    String order = range.isPhysical() ? "" : reader.buildOrderClause(session, table);
    reader.readRows(session, spec, buildCondition(table, range), order, true, consumer);
  }

  /**
   * Returns the first {@code rowCount} rows of {@code range} and the rest, or only {@code range} if
   * it has no more. Counts all rows, so that a selective filter cannot make a range slow.
   */
  public List<ScanRange> splitRange(Table table, ScanRange range, long rowCount) {
    if (range.isPhysical()) {
      long page = range.firstPage() + Math.max(1, rowCount / ROWS_PER_PAGE);
      long endPage =
          range.endPage() == ScanRange.NO_PAGE ? countPages(table).orElse(0) : range.endPage();
      return page < endPage ? range.splitAtPage(page) : List.of(range);
    }
    RowReader reader = session.getDialect().getRowReader();
    ReadSpec spec = ReadSpec.forKeyColumns(table, "");
    SqlFragment keyQuery =
        reader
            .buildQuery(session, spec, buildCondition(table, range))
            .wrap("", reader.buildOrderClause(session, table));
    for (long count = rowCount; ; count += 1 + count / 2) {
      List<Key> keys = new ArrayList<>();
      SqlFragment query = keyQuery.wrap("", " limit 2 offset " + (count - 1));
      reader.executeQuery(session, query, spec.columns(), row -> keys.add(Key.of(row)));
      if (keys.size() < 2) {
        return List.of(range);
      } else if (keys.get(0).isComplete() && !keys.get(0).equals(range.after())) {
        return range.splitAtKey(keys.get(0));
      }
    }
  }

  /** Returns the number of storage pages of {@code table}; empty if it has no physical ranges. */
  public OptionalLong countPages(Table table) {
    return findPageScanSupport()
        .map(pages -> pages.countPages(session, table))
        .orElse(OptionalLong.empty());
  }

  private Optional<PageScanSupport> findPageScanSupport() {
    return session.getDialect().getLoadSupport().getPageScanSupport();
  }

  SqlFragment buildCondition(Table table, ScanRange range) {
    SqlFragment condition =
        SqlFragment.of(
            range.isPhysical()
                ? findPageScanSupport().orElseThrow().buildPageCondition(range)
                : "1 = 1");
    if (range.after() != null) {
      condition = condition.and(buildBound(table, range.after(), ">", ">"));
    }
    if (range.upTo() != null) {
      condition = condition.and(buildBound(table, range.upTo(), "<", "<="));
    }
    return condition;
  }

  /**
   * Compares a composite key in two equivalent forms. PostgreSQL and SQLite use an index for the
   * row comparison, and MySQL for the expanded form.
   */
  private SqlFragment buildBound(Table table, Key bound, String strictOperator, String operator) {
    RowReader reader = session.getDialect().getRowReader();
    List<Column> columns = table.listKeyColumns();
    List<@Nullable Object> values = new ArrayList<>();
    List<@Nullable Object> expandedValues = new ArrayList<>();
    StringJoiner names = new StringJoiner(", ");
    StringJoiner tuple = new StringJoiner(", ");
    StringBuilder expanded = new StringBuilder();
    for (int i = 0; i < columns.size(); i++) {
      String name = reader.buildKeyReference(session, columns.get(i));
      names.add(name);
      SqlFragment operand =
          reader.buildOperand(session, columns.get(i), requireNonNull(bound.get(i)));
      tuple.add(operand.text());
      values.addAll(operand.values());
      expandedValues.addAll(operand.values());
      if (i == columns.size() - 1) {
        expanded.append(name + " " + operator + " " + operand.text() + ")".repeat(i));
      } else {
        expanded.append(
            "(%1$s %2$s %3$s or %1$s = %3$s and ".formatted(name, strictOperator, operand.text()));
        expandedValues.addAll(operand.values());
      }
    }
    SqlFragment condition = new SqlFragment(expanded.toString(), expandedValues);
    String rowComparison = "(%s) %s (%s)".formatted(names, operator, tuple);
    return columns.size() == 1 ? condition : new SqlFragment(rowComparison, values).and(condition);
  }
}
