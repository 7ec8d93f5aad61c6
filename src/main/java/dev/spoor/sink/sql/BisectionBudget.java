package dev.spoor.sink.sql;

import dev.spoor.context.Clock;
import dev.spoor.context.IsolationBudget;
import dev.spoor.error.DataStoreException;
import dev.spoor.error.ErrorCategory;
import dev.spoor.model.Column;
import dev.spoor.model.Operation;
import dev.spoor.model.Row;
import dev.spoor.model.Table;
import java.util.List;

/** The {@link IsolationBudget} for one transaction's writes to one table. */
final class BisectionBudget {
  /** Bounds the memory and the storage for rows that are parked with their values. */
  private static final int MAX_STORED_ROW_BYTES = 32 << 10;

  private final IsolationBudget budget;
  private final boolean storesRows;
  private final boolean needsParentsFirst;

  BisectionBudget(SqlTargetTable table, Clock clock) {
    Table definition = table.getDefinition();
    this.storesRows = table.requiresFullComparison();
    // Stored rows are written without the checks for triggers.
    boolean isUnlimited =
        (storesRows && table.triggers().present())
            || table.mapping().table().hasFlag(Table.Flag.APPEND_ONLY);
    this.budget = IsolationBudget.create(clock, !isUnlimited);
    this.needsParentsFirst =
        definition.foreignKeys().stream()
            .anyMatch(
                key ->
                    key.parent().equals(definition.name())
                        && key.columns().stream()
                            .allMatch(
                                column ->
                                    definition.getColumn(column).hasFlag(Column.Flag.NOT_NULL)));
  }

  /** Call before each pass over the table's deferred rows. */
  void startPass() {
    budget.startPass();
  }

  String getUntriedReason() {
    return budget.getUntriedReason();
  }

  long startAttempt() {
    return budget.startAttempt();
  }

  void recordFailure(long startNanos, DataStoreException error) {
    // Later pulls take rows in no order that a required self-reference could rely on.
    if (!needsParentsFirst || error.getCategory() != ErrorCategory.CONFLICT) {
      budget.recordFailure(startNanos, error.getReason());
    }
  }

  /** Whether {@code rows} are to be parked without a further attempt. */
  boolean isExhausted(Operation operation, List<Row> rows) {
    return budget.isExhausted()
        && (!storesRows
            || (operation != Operation.DELETE
                && rows.stream().allMatch(row -> row.estimateBytes() <= MAX_STORED_ROW_BYTES)));
  }
}
