package dev.spoor.sink.sql;

import static java.util.Objects.requireNonNull;

import dev.spoor.error.StalePlanException;
import dev.spoor.jdbc.ConnectionPool;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.SqlFragment;
import dev.spoor.jdbc.spi.ReadSpec;
import dev.spoor.jdbc.spi.RowLocator;
import dev.spoor.model.InvalidValue;
import dev.spoor.model.Key;
import dev.spoor.model.Row;
import dev.spoor.model.TableName;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Deletes one stored row for each given row, in a table that has no key. The database narrows the
 * search, and the rows are then matched here as a reconcile matches them.
 */
final class KeylessDeleter {
  private static final int ROWS_PER_LOOKUP = 1000;

  /** A managed table with more rows is indexed before its first delete. */
  private static final int MAX_UNINDEXED_ROWS = 10_000;

  private final JdbcSession session;
  private final SqlTargetTable table;
  private final RowLocator locator;
  private boolean indexChecked;
  private final Set<TableName> tablesToReconcile = new HashSet<>();

  KeylessDeleter(JdbcSession session, SqlTargetTable table) {
    this.session = session;
    this.table = table;
    this.locator = session.getDialect().getRowWriter().getRowLocator();
  }

  /** Drops the lookup index of {@code table}, which could make a change of its columns fail. */
  static void dropIndexes(ConnectionPool pool, SqlTargetTable table) {
    if (table.registration().managed()) {
      List<String> statements;
      try (JdbcSession session = pool.openSession()) {
        statements =
            pool.getDialect()
                .getRowWriter()
                .getRowLocator()
                .listDropIndexStatements(session, table.name());
      }
      pool.executeDdl(statements.stream().map(List::of).toList());
    }
  }

  /**
   * Returns the target tables that may differ from their sources after the deletes: this one if a
   * row was missing, and those that a delete cascades to.
   */
  Set<TableName> getTablesToReconcile() {
    return tablesToReconcile;
  }

  /**
   * Deletes {@code rows}, which have the form of {@link TargetTable#toStoredRow}, and returns those
   * that the table lacks.
   */
  List<Row> deleteRows(List<Row> rows) {
    List<Row> missingRows = new ArrayList<>();
    ReadSpec spec = table.buildReadSpec(session, table.writeSpec().columns());
    int[] lookupIndexes =
        locator.listLookupColumns(spec.columns()).stream()
            .mapToInt(spec.columns()::indexOf)
            .toArray();
    if (!indexChecked && lookupIndexes.length > 0 && table.registration().managed()) {
      requireIndex(spec);
    }
    Map<List<Boolean>, List<Row>> rowsByNulls = new LinkedHashMap<>();
    for (Row row : rows) {
      List<@Nullable Object> values = Arrays.asList(Key.of(row, lookupIndexes).values());
      // No query finds an invalid value: such a row is searched by a scan.
      List<Boolean> nulls =
          values.stream().anyMatch(InvalidValue.class::isInstance)
              ? List.of()
              : values.stream().map(Objects::isNull).toList();
      rowsByNulls.computeIfAbsent(nulls, unused -> new ArrayList<>()).add(row);
    }
    rowsByNulls.forEach(
        (nulls, group) -> {
          if (nulls.isEmpty()) {
            missingRows.addAll(
                deleteMatches(
                    spec,
                    group,
                    unused -> SqlFragment.of(spec.where().isEmpty() ? "1 = 1" : spec.where())));
            return;
          }
          for (int start = 0; start < group.size(); start += ROWS_PER_LOOKUP) {
            List<Row> chunk = group.subList(start, Math.min(group.size(), start + ROWS_PER_LOOKUP));
            missingRows.addAll(
                deleteMatches(
                    spec, chunk, matches -> locator.buildLookupCondition(session, spec, matches)));
          }
        });
    return missingRows;
  }

  private List<Row> deleteMatches(
      ReadSpec spec, List<Row> rows, Function<List<Row>, SqlFragment> conditionFor) {
    Map<Key, Long> unmatchedCounts = new HashMap<>();
    rows.forEach(row -> unmatchedCounts.merge(table.toComparableRow(row), 1L, Long::sum));
    Map<String, Long> countsById = new HashMap<>();
    Map<String, Row> partlyDeleted = new HashMap<>();
    SqlFragment condition = conditionFor.apply(rows);
    locator.readCandidates(
        session,
        spec,
        condition,
        (rowId, candidate) -> {
          Key key = table.toComparableRow(candidate);
          if (unmatchedCounts.getOrDefault(key, 0L) > 0) {
            unmatchedCounts.merge(key, -1L, Long::sum);
            countsById.merge(rowId, 1L, Long::sum);
          } else if (countsById.containsKey(rowId)) {
            partlyDeleted.putIfAbsent(rowId, key);
          }
        });
    long deletedCount = 0;
    for (Map.Entry<String, Row> entry : partlyDeleted.entrySet()) {
      long limit = requireNonNull(countsById.remove(entry.getKey()));
      deletedCount +=
          locator.deleteRows(
              session,
              spec,
              conditionFor.apply(List.of(entry.getValue())),
              List.of(entry.getKey()),
              limit);
    }
    if (!countsById.isEmpty()) {
      deletedCount += locator.deleteRows(session, spec, condition, countsById.keySet(), 0);
    }
    if (deletedCount != rows.size()) {
      tablesToReconcile.add(table.name());
    }
    tablesToReconcile.addAll(table.findDeleteCascadeTargets());
    return deletedCount == rows.size()
        ? List.of()
        : rows.stream()
            .filter(row -> unmatchedCounts.merge(table.toComparableRow(row), -1L, Long::sum) >= 0)
            .toList();
  }

  /**
   * MySQL commits on DDL, so the pull is rolled back before the index is built, and then repeated.
   */
  private void requireIndex(ReadSpec spec) {
    if (locator.listDropIndexStatements(session, table.name()).isEmpty()
        && locator.hasMoreRows(session, spec.table(), MAX_UNINDEXED_ROWS)) {
      String sql = locator.buildCreateIndex(session, spec);
      session.rollback();
      session.discardConnection();
      session.getPool().executeDdl(List.of(List.of(sql)));
      throw new StalePlanException.SchemaChanged(table.name() + " got an index for its deletes");
    }
    indexChecked = true;
  }
}
