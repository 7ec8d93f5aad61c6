package dev.spoor.pipeline;

import dev.spoor.io.SpillManager;
import dev.spoor.io.SpillableRowBuffer;
import dev.spoor.model.DeletePolicy;
import dev.spoor.model.Key;
import dev.spoor.model.Operation;
import dev.spoor.model.Row;
import dev.spoor.model.Table;
import dev.spoor.model.TableMapping;
import dev.spoor.sink.DocumentTargetTable;
import dev.spoor.sink.TargetTable;
import dev.spoor.source.RowEvents;
import java.util.function.BiConsumer;

/**
 * The net effect of the row images of a table without a key: an insert and a delete of equal rows
 * cancel. Each remaining delete has the row as the target stores it.
 */
record NetRowEvents(RowEvents images, TargetTable table, RowTransform transform)
    implements RowEvents {

  /** Whether the source's events for {@code table} are row images that the target can apply. */
  static boolean isApplicable(TargetTable table) {
    Table source = table.mapping().table();
    return table.deletesByValue()
        && (source.key().isEmpty() || AppendDetector.hasRowidKey(table))
        && !source.hasFlag(Table.Flag.APPEND_ONLY);
  }

  /**
   * Whether a reconcile of {@code table} deletes all rows and writes the source's again: if it has
   * no key, and single deletes are impossible or would be most of the work. An endpoint gets an
   * event for each row either way.
   */
  static boolean shouldReplaceAllRows(TargetTable table, long extraRowCount, long sourceRowCount) {
    return table.keyIndexes().length == 0
        && extraRowCount > 0
        && !(table instanceof DocumentTargetTable)
        && (!table.deletesByValue()
            || sourceRowCount == 0
            || extraRowCount > Math.max(sourceRowCount, TableTask.LARGE_KEY_COUNT));
  }

  @Override
  public void readEvents(TableMapping mapping, BiConsumer<Operation, Row> consumer) {
    try (SpillManager spillManager = new SpillManager()) {
      SpillableRowBuffer inserted = spillManager.createBuffer();
      SpillableRowBuffer deleted = spillManager.createBuffer();
      SpillableRowBuffer netDeleted = spillManager.createBuffer();
      images.readEvents(
          mapping,
          (operation, row) -> (operation == Operation.DELETE ? deleted : inserted).accept(row));
      new RowMatcher(Key::of, Key::of)
          .matchRows(
              inserted,
              deleted,
              new RowMatcher.Handler(
                  row -> consumer.accept(Operation.INSERT, row), (left, right) -> {}, netDeleted));
      // Without a key, a row cannot be marked either.
      if (mapping.deletePolicy() instanceof DeletePolicy.Apply) {
        new TransformExecutor(transform, table)
            .transformRows(netDeleted)
            .forEachRow(row -> consumer.accept(Operation.DELETE, table.toStoredRow(row)));
      }
    }
  }
}
