package dev.spoor.sink.sql;

import static java.util.Objects.requireNonNull;

import dev.spoor.error.DataStoreException;
import dev.spoor.error.ErrorCategory;
import dev.spoor.io.SpillManager;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.model.Batch;
import dev.spoor.model.Operation;
import dev.spoor.model.Row;
import dev.spoor.model.TableName;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Writes the batches of one transaction, and retries the rows that hit a constraint. */
final class BatchWriter implements AutoCloseable {
  // Writers are keyed by source table name.
  private final Map<TableName, Integer> writeOrder = new HashMap<>();
  private final Map<TableName, TableWriter> tableWriters = new HashMap<>();
  private final Map<TableName, KeylessWriter> keylessWriters = new LinkedHashMap<>();

  private final SpillManager spillManager = new SpillManager();
  private final JdbcSession session;
  private final SqlSinkPlan plan;
  private final RejectedRowWriter rejectedRows;
  private final ReconcileScheduler reconciles;
  private final BulkLoader bulkLoader;
  private final BatchCoalescer coalescer;
  private DeferredRows deferredRows = new DeferredRows(spillManager);

  BatchWriter(
      JdbcSession session,
      SqlSinkPlan plan,
      RejectedRowWriter rejectedRows,
      ReconcileScheduler reconciles,
      BulkLoader bulkLoader) {
    this.session = session;
    this.plan = plan;
    this.rejectedRows = rejectedRows;
    this.reconciles = reconciles;
    this.bulkLoader = bulkLoader;
    this.coalescer =
        new BatchCoalescer(
            session.getPool(),
            batch -> applyRows(batch.getTableName(), batch.getOperation(), batch.getRows()));
    plan.tables()
        .values()
        .forEach(table -> writeOrder.put(table.getSourceName(), writeOrder.size()));
  }

  void writeBatch(Batch batch) {
    SqlTargetTable table = plan.getTable(batch.getTableName());
    reconciles.recordWrite(table);
    if (needsKeylessWriter(table) && batch.getOperation() != Operation.DELETE) {
      getKeylessWriter(batch.getTableName()).addRows(batch.getRows());
    } else if (!coalescer.isEmpty() || !bulkLoader.offerBatch(table, batch)) {
      coalescer.addBatch(batch);
    }
  }

  private void applyRows(TableName sourceName, Operation operation, List<Row> rows) {
    TableWriter writer = getTableWriter(sourceName);
    // Later batches often resolve a conflict, so its batch is deferred without being bisected.
    writer.applyRows(
        operation,
        rows,
        category -> category == ErrorCategory.REJECTED,
        (failedRows, category, reason) -> {
          if (category == ErrorCategory.CONFLICT) {
            failedRows.forEach(row -> deferredRows.addRow(writer, operation, row));
          } else {
            rejectedRows.rejectRows(writer.getTable(), operation, failedRows, reason);
          }
        });
    rejectedRows.flushEntries();
  }

  void deleteAllRows(SqlTargetTable table) {
    flushBatches();
    reconciles.recordWrite(table);
    String sql =
        "delete from "
            + session.getDialect().getRowReader().buildFromClause(session, table.getDefinition())
            + table.writeSpec().buildWhereClause(session);
    if (needsKeylessWriter(table)) {
      getKeylessWriter(table.getSourceName()).deleteAllRows(sql);
    } else {
      DataStoreException.runForTable(table.getSourceName().toString(), () -> session.execute(sql));
    }
  }

  /** Writes the batches that were held back to be concatenated. */
  void flushBatches() {
    coalescer.flushBatches();
  }

  /** Writes or rejects every remaining row. Call after the last batch. */
  void finishWrites() {
    flushBatches();
    rejectedRows.takeStoredRows((name, rows) -> applyRows(name, Operation.INSERT, rows));
    keylessWriters.forEach(
        (name, writer) -> writer.flushRows(rows -> applyRows(name, Operation.INSERT, rows)));
    writeDeferredRows();
    for (TableWriter writer : tableWriters.values()) {
      reconciles.scheduleRechecks(
          writer.getTable(), writer.getKeylessDeleter().getTablesToReconcile());
    }
  }

  /**
   * Writes or rejects the deferred rows. A deferred update can cascade to child rows that were
   * already correct, so this schedules a reconcile of their tables.
   */
  void writeDeferredRows() {
    flushBatches();
    Set<TableName> cascadeTargets = deferredRows.findCascadeTargets();
    long rejectedCountIfAllFail = rejectedRows.counts.getTotal() + deferredRows.countRows();
    new ConstraintConflictResolver(session, spillManager)
        .resolveConflicts(deferredRows, rejectedRows::rejectRows);
    rejectedRows.flushEntries();
    deferredRows = new DeferredRows(spillManager);
    if (rejectedRows.counts.getTotal() < rejectedCountIfAllFail) {
      reconciles.scheduleReconciles(cascadeTargets);
    }
  }

  @Override
  public void close() {
    spillManager.close();
  }

  private static boolean needsKeylessWriter(SqlTargetTable table) {
    return table.triggers().present() && !table.hasKey();
  }

  private KeylessWriter getKeylessWriter(TableName sourceName) {
    return keylessWriters.computeIfAbsent(
        sourceName,
        name -> new KeylessWriter(session, getTableWriter(name), spillManager, rejectedRows));
  }

  private TableWriter getTableWriter(TableName sourceName) {
    int orderIndex = requireNonNull(writeOrder.get(sourceName));
    return tableWriters.computeIfAbsent(
        sourceName, name -> new TableWriter(session, plan.getTable(name), orderIndex));
  }
}
