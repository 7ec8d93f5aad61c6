package dev.spoor.jdbc.spi;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.spoor.error.DataStoreException;
import dev.spoor.error.ErrorCategory;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.SqlFragment;
import dev.spoor.model.Column;
import dev.spoor.model.Key;
import dev.spoor.model.Row;
import dev.spoor.model.ScanRange;
import dev.spoor.model.Table;
import dev.spoor.model.TypeCategory;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Streams a table's rows in bounded memory, with the value classes of {@link TypeCategory}. */
public abstract class RowReader {
  /** From this many keys on, a look-up counts as a read of many rows. */
  public static final int LARGE_KEY_COUNT = 1000;

  private static final SqlFragment ANY_ROW = SqlFragment.of("1 = 1");

  /** Runs a query whose select list is the {@link #buildSelectExpression} of each column. */
  protected abstract void executeQuery(
      JdbcSession session, SqlFragment sql, List<Column> columns, Consumer<Row> consumer);

  /** Runs such a query when it may return many rows. */
  protected void executeLargeQuery(
      JdbcSession session, SqlFragment sql, List<Column> columns, Consumer<Row> consumer) {
    executeQuery(session, sql, columns, consumer);
  }

  /** Returns the expression that reads {@code column} exactly. */
  protected String buildSelectExpression(JdbcSession session, Column column) {
    return buildValueExpression(session, column);
  }

  /**
   * Returns empty if the values of {@code column} are small, or if the driver fetches them one by
   * one.
   */
  protected Optional<SizeProbe> findSizeProbe(JdbcSession session, Column column) {
    return Optional.empty();
  }

  /** Returns the quoted name of {@code column}, or the expression that computes it. */
  public static String buildValueExpression(JdbcSession session, Column column) {
    // The line break ends a comment in the user's expression.
    return column.isComputed() ? "(" + column.expression() + "\n)" : session.quote(column.name());
  }

  /**
   * Runs {@code query} so that the snapshot stays usable if it fails.
   *
   * @return the error, if {@code isRecoverable} accepts its category
   */
  public Optional<DataStoreException> tryQuery(
      JdbcSession session, Predicate<ErrorCategory> isRecoverable, Runnable query) {
    try {
      query.run();
      return Optional.empty();
    } catch (DataStoreException e) {
      if (!isRecoverable.test(e.getCategory())) {
        throw e;
      }
      return Optional.of(e);
    }
  }

  /** Makes each unordered scan of the session's snapshot return its rows in the same order. */
  protected void stabilizeScanOrder(JdbcSession session) {}

  /** Prepares the session for a statement that reads {@code table} or compares its key. */
  protected void prepareComparisons(JdbcSession session, Table table) {}

  /** Returns the key {@code column} as the left side of a comparison, or as a sort key. */
  protected String buildKeyReference(JdbcSession session, Column column) {
    return session.quote(column.name());
  }

  /** Returns {@code value} as an operand in a comparison with {@code column}. */
  protected SqlFragment buildOperand(JdbcSession session, Column column, Object value) {
    return SqlFragment.of("?", value);
  }

  /** Returns the maximum number of keys in one condition. */
  protected int getMaxKeyCount(Table table) {
    return table.key().size() == 1 ? 1000 : 200;
  }

  /** Returns the reference to {@code table} in a from clause. */
  public String buildFromClause(JdbcSession session, Table table) {
    return session.quote(table.name());
  }

  /** Returns a condition that matches {@code keys} under the key columns' collations. */
  protected SqlFragment buildKeyCondition(JdbcSession session, Table table, List<Key> keys) {
    List<Column> key = table.listKeyColumns();
    boolean isSingleColumn = key.size() == 1;
    List<@Nullable Object> values = new ArrayList<>();
    StringJoiner condition =
        isSingleColumn
            ? new StringJoiner(", ", buildKeyReference(session, key.get(0)) + " in (", ")")
            : new StringJoiner(" or ", "(", ")");
    for (Key rowKey : keys) {
      StringJoiner parts = new StringJoiner(" and ");
      for (int i = 0; i < key.size(); i++) {
        SqlFragment operand = buildOperand(session, key.get(i), requireNonNull(rowKey.get(i)));
        parts.add(
            isSingleColumn
                ? operand.text()
                : buildKeyReference(session, key.get(i)) + " = " + operand.text());
        values.addAll(operand.values());
      }
      condition.add(parts.toString());
    }
    return new SqlFragment(condition.toString(), values);
  }

  /** Returns a condition for the integers from {@code first} to {@code last}, inclusive. */
  protected String buildRangeCondition(String column, long first, long last) {
    return column + " between " + first + " and " + last;
  }

  /** Returns the content of {@code in (...)} for many comma-separated {@code integers}. */
  protected String buildInList(String integers) {
    return integers;
  }

  /** Returns conditions that together match {@code keys}. */
  public final List<SqlFragment> buildKeyConditions(
      JdbcSession session, Table table, List<Key> keys) {
    prepareComparisons(session, table);
    if (table.key().size() == 1) {
      return buildChunkConditions(session, table, keys);
    }
    List<SqlFragment> conditions = new ArrayList<>();
    List<Key> ungroupedKeys = new ArrayList<>();
    for (int start = 0, end = 0; start < keys.size(); start = end) {
      while (end < keys.size()
          && Objects.deepEquals(keys.get(end).get(0), keys.get(start).get(0))) {
        end++;
      }
      if (end - start < Math.min(getMaxKeyCount(table), LARGE_KEY_COUNT)) {
        ungroupedKeys.addAll(keys.subList(start, end));
      } else {
        conditions.addAll(buildPrefixConditions(session, table, keys.subList(start, end)));
      }
    }
    conditions.addAll(buildChunkConditions(session, table, ungroupedKeys));
    return conditions;
  }

  private List<SqlFragment> buildChunkConditions(JdbcSession session, Table table, List<Key> keys) {
    int maxKeyCount = getMaxKeyCount(table);
    List<SqlFragment> conditions = new ArrayList<>();
    for (int start = 0; start < keys.size(); start += maxKeyCount) {
      List<Key> chunk = keys.subList(start, Math.min(start + maxKeyCount, keys.size()));
      conditions.add(buildRangeOrKeyCondition(session, table, chunk));
    }
    return conditions;
  }

  /** Compares the first column, which all {@code keys} share, only once. */
  private List<SqlFragment> buildPrefixConditions(
      JdbcSession session, Table table, List<Key> keys) {
    List<String> key = table.key();
    int[] tail = IntStream.range(1, key.size()).toArray();
    SqlFragment head =
        buildKeyCondition(
            session, table.withKey(key.subList(0, 1)), List.of(new Key(keys.get(0).get(0))));
    return buildKeyConditions(
            session,
            table.withKey(key.subList(1, key.size())),
            keys.stream().map(rowKey -> Key.of(rowKey, tail)).toList())
        .stream()
        .map(head::and)
        .toList();
  }

  private SqlFragment buildRangeOrKeyCondition(JdbcSession session, Table table, List<Key> keys) {
    boolean isIntegerKey =
        table.key().size() == 1
            && table.listKeyColumns().get(0).getCategory() == TypeCategory.INTEGER;
    DenseKeyRange range = isIntegerKey ? DenseKeyRange.of(keys).orElse(null) : null;
    if (range == null) {
      return buildKeyCondition(session, table, keys);
    }
    String column = session.quote(table.key());
    String gaps =
        range.gaps().isEmpty()
            ? ""
            : " and " + column + " not in (" + buildInList(range.gaps()) + ")";
    return SqlFragment.of(buildRangeCondition(column, range.first(), range.last()) + gaps);
  }

  public final void scanRows(JdbcSession session, ReadSpec spec, Consumer<Row> consumer) {
    readRows(session, spec, ANY_ROW, "", true, consumer);
  }

  /** Streams the rows that match {@code keys} under the key columns' collations. */
  public void lookUpRows(
      JdbcSession session, ReadSpec spec, List<Key> keys, Consumer<Row> consumer) {
    for (SqlFragment condition : buildKeyConditions(session, spec.table(), keys)) {
      readRows(session, spec, condition, "", keys.size() >= LARGE_KEY_COUNT, consumer);
    }
  }

  final void readRows(
      JdbcSession session,
      ReadSpec spec,
      SqlFragment condition,
      String suffix,
      boolean isLarge,
      Consumer<Row> consumer) {
    if (CheckedQuery.isRequired(spec)) {
      new CheckedQuery(this, session, spec).readRows(condition, suffix, consumer);
    } else if (isLarge) {
      executeLargeQuery(
          session, buildQuery(session, spec, condition).wrap("", suffix), spec.columns(), consumer);
    } else {
      executeQuery(
          session, buildQuery(session, spec, condition).wrap("", suffix), spec.columns(), consumer);
    }
  }

  /** Passes each row with each of the {@code keys} that it matches. */
  public final void matchRows(
      JdbcSession session, ReadSpec spec, List<Key> keys, BiConsumer<Key, Row> consumer) {
    new KeyMatcher(this, session, spec).matchRows(keys, consumer);
  }

  /** Streams the rows in key order, starting behind {@code after} unless that is null. */
  public final void scanInKeyOrder(
      JdbcSession session, ReadSpec spec, @Nullable Key after, Consumer<Row> consumer) {
    readRows(
        session,
        spec,
        buildAfterCondition(session, spec.table(), after),
        buildOrderClause(session, spec.table()),
        true,
        consumer);
  }

  /** Returns the next {@code limit} keys of the rows that {@code spec} matches, in key order. */
  public final List<Key> readKeyRange(
      JdbcSession session, ReadSpec spec, @Nullable Key after, int limit) {
    ReadSpec keyColumns = ReadSpec.forKeyColumns(spec.table(), spec.where());
    List<Key> keys = new ArrayList<>();
    executeQuery(
        session,
        buildQuery(session, keyColumns, buildAfterCondition(session, spec.table(), after))
            .wrap("", buildOrderClause(session, spec.table()) + " limit " + limit),
        keyColumns.columns(),
        row -> keys.add(Key.of(row)));
    return keys;
  }

  private SqlFragment buildAfterCondition(JdbcSession session, Table table, @Nullable Key after) {
    return new RangeReader(session).buildCondition(table, ScanRange.startAfter(after));
  }

  final String buildOrderClause(JdbcSession session, Table table) {
    return table.listKeyColumns().stream()
        .map(c -> session.quote(table.name().table()) + "." + buildKeyReference(session, c))
        .collect(joining(", ", " order by ", ""));
  }

  /** Streams at most {@code limit} arbitrary rows. */
  public final void readFirstRows(
      JdbcSession session, ReadSpec spec, int limit, Consumer<Row> consumer) {
    SqlFragment sql = buildQuery(session, spec, ANY_ROW).wrap("", " limit " + limit);
    executeQuery(session, sql, spec.columns(), consumer);
  }

  public final boolean isEmpty(JdbcSession session, Table table) {
    List<Row> rows = new ArrayList<>();
    readFirstRows(session, new ReadSpec(table, List.of(), ""), 1, rows::add);
    return rows.isEmpty();
  }

  final SqlFragment buildQuery(JdbcSession session, ReadSpec spec, SqlFragment condition) {
    return buildQuery(session, spec, buildSelectList(session, spec), condition);
  }

  final String buildSelectList(JdbcSession session, ReadSpec spec) {
    return spec.columns().isEmpty()
        ? "1"
        : SizeProbe.buildSelectList(
            spec.columns().stream().map(c -> buildSelectExpression(session, c)).toList(),
            spec.columns().stream().map(c -> findSizeProbe(session, c)).toList());
  }

  final SqlFragment buildQuery(
      JdbcSession session, ReadSpec spec, String selectList, SqlFragment condition) {
    prepareComparisons(session, spec.table());
    // The line break ends a comment in the user's condition.
    String filter = spec.where().isEmpty() ? "" : " and (" + spec.where() + "\n)";
    return condition.wrap(
        "select " + selectList + " from " + buildFromClause(session, spec.table()) + " where ",
        filter);
  }
}
