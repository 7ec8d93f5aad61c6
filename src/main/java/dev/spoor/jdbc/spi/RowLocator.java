package dev.spoor.jdbc.spi;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.SqlFragment;
import dev.spoor.model.Column;
import dev.spoor.model.ColumnType;
import dev.spoor.model.Row;
import dev.spoor.model.RowCodec;
import dev.spoor.model.Table;
import dev.spoor.model.TableName;
import dev.spoor.model.TypeCategory;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.StringJoiner;
import java.util.UUID;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** Finds and deletes single rows of a table that has no key. */
public abstract class RowLocator {
  /** Starts the name of each index that {@link #buildCreateIndex} creates. */
  protected static final String INDEX_PREFIX = "spoor_rows_";

  /** The most characters or bytes of one value that an index holds. */
  protected static final int MAX_INDEXED_LENGTH = 64;

  private static final int MAX_LOOKUP_COLUMNS = 8;

  /** Returns a text expression that is equal only for rows that are identical in {@code spec}. */
  protected abstract String buildRowId(JdbcSession session, ReadSpec spec);

  /**
   * Returns the statements that drop the indexes which {@link #buildCreateIndex} gave {@code
   * table}.
   */
  public abstract List<String> listDropIndexStatements(JdbcSession session, TableName table);

  /** Returns what an index holds of {@code column}, whose quoted name is {@code name}. */
  protected String buildIndexTerm(Column column, String name) {
    return name;
  }

  /** Lists the expressions over {@code value}, a column or an operand, that a lookup compares. */
  protected List<String> listLookupTerms(Column column, String value) {
    return List.of(value);
  }

  /** Returns the content of {@code in (...)} for comma-separated {@code tuples}. */
  protected String buildTupleList(String tuples) {
    return tuples;
  }

  /** Whether {@code column} can be indexed, and compared with any value that it can store. */
  protected boolean supportsLookup(Column column) {
    return switch (column.getCategory()) {
      case BOOLEAN, INTEGER, DOUBLE, DATE, TIME, TIMESTAMP, INSTANT, UUID, ANY -> true;
      case DECIMAL -> column.type().size() > 0 && column.type().size() <= 100;
      case TEXT -> column.charset().isEmpty();
      case BINARY -> column.type().declared().matches("(?i).*(binary|blob|bytea).*");
      default -> false;
    };
  }

  /** Lists those of {@code columns} by which rows are looked up. May be empty. */
  public final List<Column> listLookupColumns(List<Column> columns) {
    return columns.stream().filter(this::supportsLookup).limit(MAX_LOOKUP_COLUMNS).toList();
  }

  /** Returns the statement that indexes the {@link #listLookupColumns} of {@code spec}. */
  public final String buildCreateIndex(JdbcSession session, ReadSpec spec) {
    return "create index %s%s on %s (%s)"
        .formatted(
            INDEX_PREFIX,
            RowCodec.hashText(UUID.randomUUID().toString()),
            session.quote(spec.table().name()),
            listLookupColumns(spec.columns()).stream()
                .map(c -> buildIndexTerm(c, session.quote(c.name())))
                .collect(joining(", ")));
  }

  /** Whether {@code table} has more than {@code rowCount} rows. Reads at most one row more. */
  public final boolean hasMoreRows(JdbcSession session, Table table, long rowCount) {
    String from = session.getDialect().getRowReader().buildFromClause(session, table);
    return !session.queryStrings("select 1 from " + from + " limit 1 offset " + rowCount).isEmpty();
  }

  /**
   * Returns a condition that holds for each row of {@code spec} that equals one of {@code rows},
   * and maybe for others.
   *
   * @param rows they must have their nulls in the same lookup columns
   */
  public final SqlFragment buildLookupCondition(
      JdbcSession session, ReadSpec spec, List<Row> rows) {
    RowReader reader = session.getDialect().getRowReader();
    StringJoiner condition =
        new StringJoiner(" and ").add(spec.where().isEmpty() ? "1 = 1" : spec.where());
    List<String> comparedTerms = new ArrayList<>();
    List<Integer> comparedIndexes = new ArrayList<>();
    for (Column column : listLookupColumns(spec.columns())) {
      int index = spec.columns().indexOf(column);
      List<String> terms = listLookupTerms(column, session.quote(column.name()));
      if (rows.get(0).get(index) == null) {
        terms.forEach(term -> condition.add(term + " is null"));
      } else {
        comparedTerms.addAll(terms);
        comparedIndexes.add(index);
      }
    }
    List<@Nullable Object> values = new ArrayList<>();
    StringJoiner tuples = new StringJoiner(", ");
    for (Row row : rows) {
      StringJoiner tuple = new StringJoiner(", ", "(", ")");
      for (int index : comparedIndexes) {
        Column column = spec.columns().get(index);
        SqlFragment operand = reader.buildOperand(session, column, requireNonNull(row.get(index)));
        for (String term : listLookupTerms(column, operand.text())) {
          tuple.add(term);
          values.addAll(operand.values());
        }
      }
      tuples.add(tuple.toString());
    }
    if (!comparedTerms.isEmpty()) {
      condition.add(
          "("
              + String.join(", ", comparedTerms)
              + ") in ("
              + buildTupleList(tuples.toString())
              + ")");
    }
    return new SqlFragment(condition.toString(), values);
  }

  /** Passes the row id and the values of each row that matches {@code condition}. */
  public final void readCandidates(
      JdbcSession session, ReadSpec spec, SqlFragment condition, BiConsumer<String, Row> consumer) {
    RowReader reader = session.getDialect().getRowReader();
    int columnCount = spec.columns().size();
    List<Column> columns = new ArrayList<>(spec.columns());
    StringJoiner selectList = new StringJoiner(", ");
    columns.forEach(column -> selectList.add(reader.buildSelectExpression(session, column)));
    selectList.add(buildRowId(session, spec));
    columns.add(Column.of("", ColumnType.of(TypeCategory.TEXT)));
    String prefix =
        "select "
            + selectList
            + " from "
            + reader.buildFromClause(session, spec.table())
            + " where ";
    reader.executeQuery(
        session,
        condition.wrap(prefix, ""),
        columns,
        row -> {
          @Nullable Object[] values = row.values();
          consumer.accept(
              String.valueOf(values[columnCount]), Row.of(Arrays.copyOf(values, columnCount)));
        });
  }

  /**
   * Deletes the rows that match {@code condition} and have one of {@code rowIds}, and returns their
   * count.
   *
   * @param limit the most rows to delete, or 0 for all; only for a row id that several rows share
   */
  public final int deleteRows(
      JdbcSession session,
      ReadSpec spec,
      SqlFragment condition,
      Collection<String> rowIds,
      long limit) {
    String from = session.getDialect().getRowReader().buildFromClause(session, spec.table());
    String idList = rowIds.stream().map(session::quoteLiteral).collect(joining(", "));
    String suffix =
        " and "
            + buildRowId(session, spec)
            + " in ("
            + idList
            + ")"
            + (limit == 0 ? "" : " limit " + limit);
    return session.execute(condition.wrap("delete from " + from + " where ", suffix));
  }
}
