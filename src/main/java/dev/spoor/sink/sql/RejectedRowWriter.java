package dev.spoor.sink.sql;

import static dev.spoor.context.IsolationBudget.UNTRIED_ROWS_PER_PULL;
import static dev.spoor.model.InvalidValue.UNTRIED_PREFIX;

import dev.spoor.model.Batch;
import dev.spoor.model.ChangeRow;
import dev.spoor.model.HistoryMappings;
import dev.spoor.model.Key;
import dev.spoor.model.Operation;
import dev.spoor.model.Row;
import dev.spoor.model.RowCodec;
import dev.spoor.model.TableName;
import dev.spoor.sink.RejectedRowCounts;
import dev.spoor.sink.TargetTable;
import dev.spoor.state.sql.SqlRejectedRowStore;
import dev.spoor.state.sql.SqlRejectedRowStore.Entry;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** Buffers one transaction's rejected rows, and tracks the tables whose count has changed. */
final class RejectedRowWriter {

  private static final int MAX_BUFFERED_ENTRIES = 1000;

  final RejectedRowCounts counts = new RejectedRowCounts();

  /** The source names of the tables whose entries have changed since the last commit. */
  final Set<TableName> changedTables = new HashSet<>();

  private final SqlRejectedRowStore store;
  private final ConstraintConflictResolver.@Nullable RejectedRowHandler handler;
  private final Map<List<Object>, Entry> buffer = new LinkedHashMap<>();

  /** The tables whose stored rows this transaction is to write again. */
  private final Map<TableName, SqlTargetTable> tablesWithStoredRows = new LinkedHashMap<>();

  private boolean mayHaveUntriedRows;

  RejectedRowWriter(SqlRejectedRowStore store) {
    this(store, null);
  }

  /** If there is a {@code handler}, it gets the rejected rows, and none is stored. */
  RejectedRowWriter(
      SqlRejectedRowStore store, ConstraintConflictResolver.@Nullable RejectedRowHandler handler) {
    this.store = store;
    this.handler = handler;
  }

  void rejectRows(SqlTargetTable table, Operation operation, List<Row> rows, String reason) {
    if (handler != null) {
      handler.rejectRows(table, operation, rows, reason);
      return;
    }
    String name = table.registration().name();
    boolean storesRows = table.requiresFullComparison() && reason.startsWith(UNTRIED_PREFIX);
    for (Row row : rows) {
      Key key = table.extractKey(operation, row);
      long id =
          (key.isComplete() && table.hasKey() ? table.normalizeKey(key) : row).computeDigest();
      String displayKey = table.hasKey() ? key.toString() : "(no key)";
      String encodedKey = table.requiresFullComparison() ? "" : key.encode();
      if (table.getsEveryChange()) {
        int positionIndex = table.columns().indexOf(HistoryMappings.POSITION);
        displayKey = HistoryMappings.POSITION + " " + row.get(positionIndex);
        encodedKey = ChangeRow.toRejectedKey(table.columns(), row).encode();
      } else if (storesRows) {
        // Equal rows each need an entry.
        id = ThreadLocalRandom.current().nextLong();
        encodedKey = SqlRejectedRowStore.encodeRow(getRowFormat(table), row);
      }
      buffer.put(List.of(name, id), new Entry(name, id, displayKey, encodedKey, reason));
      counts.addRow(table.getSourceName(), operation);
    }
    changedTables.add(table.getSourceName());
    mayHaveUntriedRows |= reason.startsWith(UNTRIED_PREFIX);
    if (buffer.size() >= MAX_BUFFERED_ENTRIES) {
      flushEntries();
    }
  }

  void flushEntries() {
    store.saveEntries(buffer.values());
    buffer.clear();
  }

  void deleteEntries(SqlTargetTable table, Batch batch) {
    List<Long> ids =
        batch.getRows().stream()
            .map(
                row ->
                    table.normalizeKey(table.extractKey(batch.getOperation(), row)).computeDigest())
            .toList();
    if (store.deleteEntries(table.registration().name(), ids) > 0) {
      changedTables.add(table.getSourceName());
    }
  }

  void deleteAllEntries(SqlTargetTable table) {
    store.deleteAllEntries(table.registration().name());
    tablesWithStoredRows.remove(table.getSourceName());
    changedTables.add(table.getSourceName());
  }

  /**
   * {@code tables} has parents first. A child's rows wait until its parents have no untried rows.
   */
  Map<TargetTable, List<Key>> takeUntriedKeys(List<SqlTargetTable> tables) {
    Map<TargetTable, List<Key>> keysByTable = new HashMap<>();
    Set<TableName> waitingTables = new HashSet<>();
    for (SqlTargetTable table : tables) {
      boolean hasUntriedRows =
          waitingTables.contains(table.name())
              || (table.requiresFullComparison()
                  ? selectStoredRows(table)
                  : takeKeys(table, keysByTable));
      if (hasUntriedRows) {
        table.children().forEach(key -> waitingTables.add(key.child()));
      }
    }
    return keysByTable;
  }

  private boolean takeKeys(SqlTargetTable table, Map<TargetTable, List<Key>> keysByTable) {
    List<Key> keys =
        store.takeKeys(table.registration().name(), UNTRIED_PREFIX, UNTRIED_ROWS_PER_PULL);
    if (!keys.isEmpty()) {
      keysByTable.put(table, keys);
      changedTables.add(table.getSourceName());
      mayHaveUntriedRows = true;
    }
    return !keys.isEmpty();
  }

  private boolean selectStoredRows(SqlTargetTable table) {
    boolean hasRows = store.hasRows(table.registration().name(), getRowFormat(table));
    if (hasRows) {
      tablesWithStoredRows.put(table.getSourceName(), table);
      mayHaveUntriedRows = true;
    }
    return hasRows;
  }

  /**
   * Passes on some untried rows of the tables that have no key to look up, and deletes their
   * entries. Call after the pull's other writes, since a reconcile makes those rows obsolete.
   */
  void takeStoredRows(BiConsumer<TableName, List<Row>> consumer) {
    tablesWithStoredRows.forEach(
        (name, table) -> {
          List<Row> rows =
              store.takeRows(
                  table.registration().name(), getRowFormat(table), UNTRIED_ROWS_PER_PULL);
          changedTables.add(name);
          counts.addRetriedRows(name, rows.size());
          consumer.accept(name, rows);
        });
    tablesWithStoredRows.clear();
  }

  /**
   * A row that was stored under other columns is left to the reconcile that such a change causes.
   */
  private static String getRowFormat(SqlTargetTable table) {
    return RowCodec.hashText(table.mapping().encodeSettings() + table.getSchemaVersion());
  }

  boolean mayHaveUntriedRows() {
    return mayHaveUntriedRows;
  }

  /** Takes over what the worker of a load has rejected. Several threads may call this. */
  synchronized void transferResults(RejectedRowWriter worker) {
    counts.transferFrom(worker.counts);
    mayHaveUntriedRows |= worker.mayHaveUntriedRows;
  }
}
