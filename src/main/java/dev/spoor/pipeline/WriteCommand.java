package dev.spoor.pipeline;

import dev.spoor.model.Batch;
import dev.spoor.model.Key;
import dev.spoor.model.Operation;
import dev.spoor.model.Row;
import dev.spoor.sink.TargetTable;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What {@link BatchProducer} asks of the thread that owns the target's transaction. */
sealed interface WriteCommand {
  record RouteBatch(Batch batch) implements WriteCommand {}

  record ClearRejectedKeys(Batch batch) implements WriteCommand {}

  record ClearRejectedRows(TargetTable table) implements WriteCommand {}

  record DeleteAllRows(TargetTable table) implements WriteCommand {}

  /**
   * Returns the command for transformed {@code rows}, if any. {@code lastKey} is null outside a
   * range.
   */
  static Optional<WriteCommand> routeRows(
      TargetTable table, Operation operation, List<Row> rows, @Nullable Key lastKey) {
    return rows.isEmpty()
        ? Optional.empty()
        : Optional.of(
            new RouteBatch(
                new Batch(
                    table.getSourceName(),
                    operation,
                    table.columns(),
                    table.prepareRows(rows),
                    lastKey)));
  }
}
