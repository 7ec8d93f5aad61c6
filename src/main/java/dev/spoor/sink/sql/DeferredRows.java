package dev.spoor.sink.sql;

import dev.spoor.io.SpillManager;
import dev.spoor.io.SpillableRowBuffer;
import dev.spoor.model.ForeignKey;
import dev.spoor.model.Operation;
import dev.spoor.model.Row;
import dev.spoor.model.TableName;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeMap;

/** Rows whose write is retried later: upserts with parents first, then deletes, children first. */
final class DeferredRows {
  /** Receives a batch of rows of one table. */
  @FunctionalInterface
  interface BatchHandler {
    void accept(TableWriter writer, Operation operation, List<Row> rows);
  }

  private record TableBuffer(TableWriter writer, Operation operation, SpillableRowBuffer rows) {}

  private final SpillManager spillManager;
  private final TreeMap<Integer, TableBuffer> buffers = new TreeMap<>();

  DeferredRows(SpillManager spillManager) {
    this.spillManager = spillManager;
  }

  void addRow(TableWriter writer, Operation operation, Row row) {
    boolean isDelete = operation == Operation.DELETE;
    int index = isDelete ? Integer.MAX_VALUE - writer.getOrderIndex() : writer.getOrderIndex();
    Operation retry = isDelete ? operation : Operation.UPDATE;
    TableBuffer buffer =
        buffers.computeIfAbsent(
            index, unused -> new TableBuffer(writer, retry, spillManager.createBuffer()));
    buffer.rows().accept(row);
  }

  void addAll(DeferredRows others) {
    others.forEachBatch(
        (writer, operation, rows) -> rows.forEach(row -> addRow(writer, operation, row)));
  }

  long countRows() {
    return buffers.values().stream().mapToLong(buffer -> buffer.rows().getRowCount()).sum();
  }

  /** Returns the target tables to which an update of the deferred rows can cascade. */
  Set<TableName> findCascadeTargets() {
    Set<TableName> children = new HashSet<>();
    for (TableBuffer buffer : buffers.values()) {
      SqlTargetTable table = buffer.writer().getTable();
      for (ForeignKey key : table.children()) {
        if (buffer.operation() != Operation.DELETE
            && key.onUpdate() != ForeignKey.ReferentialAction.RESTRICT
            && !key.parentColumns().equals(table.getDefinition().key())) {
          children.add(key.child());
        }
      }
    }
    return children;
  }

  /** Makes one pass over the rows, with a new {@link BisectionBudget} for it. */
  void forEachBatch(BatchHandler handler) {
    buffers.values().forEach(buffer -> buffer.writer().getBudget().startPass());
    for (TableBuffer buffer : buffers.values()) {
      buffer.rows().forEachBatch(rows -> handler.accept(buffer.writer(), buffer.operation(), rows));
    }
  }

  /** Releases the spill files before the transaction ends. */
  void releaseBuffers() {
    buffers.values().forEach(buffer -> buffer.rows().close());
  }
}
