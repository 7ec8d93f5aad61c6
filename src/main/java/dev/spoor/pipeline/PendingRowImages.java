package dev.spoor.pipeline;

import dev.spoor.io.RowSource;
import dev.spoor.io.SpillManager;
import dev.spoor.io.SpillableRowBuffer;
import dev.spoor.model.Key;
import dev.spoor.model.Operation;
import dev.spoor.model.Row;
import dev.spoor.sink.TargetTable;
import dev.spoor.source.ChangeSet;
import dev.spoor.source.RowEvents;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;

/** Lets a table without a key be verified while it has pending changes. */
final class PendingRowImages {
  /** Bounds the memory that the digests of the pending inserts take. */
  private static final int MAX_INSERTED_ROWS = 200_000;

  private PendingRowImages() {}

  /**
   * Returns {@code rows} as they were before {@code changes}, which is what the target must hold.
   * Empty if the table has no pending images, or they do not describe its changes.
   */
  static Optional<RowSource> revertChanges(
      TargetTable table, RowSource rows, ChangeSet changes, SpillManager spillManager) {
    RowEvents images = changes.rowEvents().get(table.getSourceName());
    if (images == null
        || !NetRowEvents.isApplicable(table)
        || changes.tablesToReconcile().contains(table.getSourceName())) {
      return Optional.empty();
    }
    SpillableRowBuffer inserted = spillManager.createBuffer();
    SpillableRowBuffer deleted = spillManager.createBuffer();
    images.readEvents(
        table.mapping(),
        (operation, row) -> (operation == Operation.DELETE ? deleted : inserted).accept(row));
    if (inserted.getRowCount() > MAX_INSERTED_ROWS) {
      return Optional.empty();
    }
    return Optional.of(
        consumer -> {
          Map<Long, Integer> insertCounts = new HashMap<>();
          inserted.forEachRow(
              row -> insertCounts.merge(Key.of(row).computeDigest(), 1, Integer::sum));
          Consumer<Row> filter =
              row -> {
                Integer remaining =
                    insertCounts.computeIfPresent(
                        Key.of(row).computeDigest(), (digest, count) -> count - 1);
                if (remaining == null || remaining < 0) {
                  consumer.accept(row);
                }
              };
          deleted.forEachRow(filter);
          rows.forEachRow(filter);
        });
  }
}
