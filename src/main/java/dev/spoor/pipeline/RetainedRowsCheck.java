package dev.spoor.pipeline;

import dev.spoor.error.ConfigurationException;
import dev.spoor.io.RowSource;
import dev.spoor.model.Key;
import dev.spoor.model.Row;
import dev.spoor.sink.TargetTable;
import dev.spoor.source.ChangeSet;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;

/** Stops a pull before its first write if it would delete rows that need {@code --adopt}. */
record RetainedRowsCheck(RowTransform transform, PullResources resources, ChangeSet changes) {
  void checkTable(TargetTable table) {
    if (table.getDeleteGuard() == TargetTable.DeleteGuard.NONE) {
      return;
    }
    boolean guardsAll = table.getDeleteGuard() == TargetTable.DeleteGuard.ALL_ROWS;
    RowSource keys = guardsAll ? RowSource.EMPTY : PendingKeySet.getChangedKeys(changes, table);
    PendingKeySet deletableKeys = new PendingKeySet(table, keys);
    AtomicLong rowCount = new AtomicLong();
    Consumer<Row> onExtra =
        row -> rowCount.addAndGet(deletableKeys.contains(Key.of(row, table.keyIndexes())) ? 0 : 1);
    var handler = new TableDiffer.DiffHandler(row -> {}, (source, target) -> {}, onExtra);
    RowSource sourceRows = consumer -> resources.snapshot().scanRows(table.mapping(), consumer);
    RowSource rows = new TransformExecutor(transform, table).transformRows(sourceRows);
    new TableDiffer(resources.context(), table, false)
        .compareRows("comparing", rows, resources.transaction(), handler);
    if (rowCount.get() > 0) {
      throw new ConfigurationException(
          "%s in the target has %d rows that %s in the source lacks, and the job as it is now would delete them"
              .formatted(table.name(), rowCount.get(), table.getSourceName()),
          "Keep them with `deletes: ignore` or `mark`, or run with --adopt to delete them.");
    }
  }
}
