package dev.spoor.sink.sql;

import dev.spoor.error.DataStoreException;
import dev.spoor.error.ErrorCategory;
import dev.spoor.io.SpillManager;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.spi.RowWriter;
import dev.spoor.model.Operation;
import dev.spoor.model.Row;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Writes rows that violated a unique or foreign key, with only a table owner's privileges. */
record ConstraintConflictResolver(JdbcSession session, SpillManager spillManager) {
  /** Receives the rows whose conflict cannot be resolved. */
  @FunctionalInterface
  interface RejectedRowHandler {
    void rejectRows(SqlTargetTable table, Operation operation, List<Row> rows, String reason);
  }

  /** The rows of two sets that still fail. */
  private record Remainder(DeferredRows primary, DeferredRows secondary) {
    long countRows() {
      return primary.countRows() + secondary.countRows();
    }
  }

  private static final int MAX_PLACEHOLDER_ATTEMPTS = 10;

  /** Tries each strategy, from the cheapest to the most expensive, and rejects what remains. */
  void resolveConflicts(DeferredRows rows, RejectedRowHandler handler) {
    DeferredRows remaining = rows.countRows() == 0 ? rows : retryRows(rows, false, null);
    if (remaining.countRows() == 0 || retryWithDeferredConstraints(remaining)) {
      return;
    }
    // Passes that resolve one row each would take quadratic time; placeholders need one pass.
    long previousCount = Long.MAX_VALUE;
    while (remaining.countRows() > 0 && remaining.countRows() < previousCount * 0.8) {
      previousCount = remaining.countRows();
      remaining = retryWithinBudget(remaining);
    }
    DeferredRows unresolvable = new DeferredRows(spillManager);
    boolean applied = false;
    for (int i = 0; i < MAX_PLACEHOLDER_ATTEMPTS && !applied && remaining.countRows() > 0; i++) {
      DeferredRows input = remaining;
      DeferredRows output = new DeferredRows(spillManager);
      applied = tryInSavepoint(() -> retryWithPlaceholders(input, output, unresolvable));
      remaining = output;
    }
    remaining.addAll(unresolvable);
    // If no row has succeeded since the last pass, another would fail alike.
    DeferredRows failing =
        remaining.countRows() == previousCount
            ? remaining
            : retryUntilStable(remaining, new DeferredRows(spillManager), null).primary();
    failing.forEachBatch(
        (writer, operation, batch) ->
            writer.applyWithinBudget(
                operation,
                batch,
                (failedRows, category, reason) ->
                    handler.rejectRows(writer.getTable(), operation, failedRows, reason)));
  }

  /** Retries the rows that the budget allows, and returns the others and those that failed. */
  private DeferredRows retryWithinBudget(DeferredRows rows) {
    DeferredRows remaining = new DeferredRows(spillManager);
    rows.forEachBatch(
        (writer, operation, batch) -> {
          Set<Row> failedRows = Collections.newSetFromMap(new IdentityHashMap<>());
          writer.applyWithinBudget(
              operation, batch, (failed, category, reason) -> failedRows.addAll(failed));
          batch.stream()
              .filter(failedRows::contains)
              .forEach(row -> remaining.addRow(writer, operation, row));
        });
    return remaining;
  }

  /** Writes all {@code rows} or none, and checks deferrable constraints only at the end. */
  private boolean retryWithDeferredConstraints(DeferredRows rows) {
    RowWriter writer = session.getDialect().getRowWriter();
    return tryInSavepoint(
        () -> {
          writer.setConstraintsDeferred(session, true);
          rows.forEachBatch(
              (tableWriter, operation, batch) -> {
                if (!tableWriter.tryRows(operation, batch, false).isEmpty()) {
                  throw createRollback();
                }
              });
          writer.setConstraintsDeferred(session, false);
        });
  }

  /**
   * Writes placeholder values for {@code rows}, then their real values. If a placeholder would
   * remain, this rolls back, and adds that row to {@code unresolvable} and all other rows to {@code
   * remaining}.
   */
  private void retryWithPlaceholders(
      DeferredRows rows, DeferredRows remaining, DeferredRows unresolvable) {
    DeferredRows replaced = new DeferredRows(spillManager);
    DeferredRows unchanged = new DeferredRows(spillManager);
    DeferredRows succeeded = new DeferredRows(spillManager);
    new PlaceholderWriter(session).writePlaceholders(rows, replaced, unchanged);
    Remainder remainder = retryUntilStable(replaced, unchanged, succeeded);
    if (remainder.primary().countRows() > 0) {
      unresolvable.addAll(remainder.primary());
      remaining.addAll(succeeded);
      remaining.addAll(unchanged);
      throw createRollback();
    }
    remaining.addAll(remainder.secondary());
  }

  /** Retries both sets until no more rows succeed. {@code succeeded} gets only primary rows. */
  private Remainder retryUntilStable(
      DeferredRows primary, DeferredRows secondary, @Nullable DeferredRows succeeded) {
    long previousCount = primary.countRows() + secondary.countRows();
    var remainder =
        new Remainder(retryRows(primary, true, succeeded), retryRows(secondary, true, null));
    while (remainder.countRows() > 0 && remainder.countRows() < previousCount) {
      Remainder previous = remainder;
      previousCount = previous.countRows();
      remainder =
          new Remainder(
              retryRows(previous.primary(), true, succeeded),
              retryRows(previous.secondary(), true, null));
      previous.primary().releaseBuffers();
      previous.secondary().releaseBuffers();
    }
    return remainder;
  }

  /**
   * Retries each row once, and returns the failed rows. Without {@code bisect}, whole batches fail.
   */
  private DeferredRows retryRows(
      DeferredRows rows, boolean bisect, @Nullable DeferredRows succeeded) {
    DeferredRows remaining = new DeferredRows(spillManager);
    rows.forEachBatch(
        (writer, operation, batch) -> {
          Set<Row> failedRows = writer.tryRows(operation, batch, bisect);
          for (Row row : batch) {
            DeferredRows destination = failedRows.contains(row) ? remaining : succeeded;
            if (destination != null) {
              destination.addRow(writer, operation, row);
            }
          }
        });
    return remaining;
  }

  private boolean tryInSavepoint(Runnable operation) {
    return session.runInSavepoint(ErrorCategory::isRowError, operation).isEmpty();
  }

  private DataStoreException createRollback() {
    return session.getPool().createError(ErrorCategory.CONFLICT, "some rows still conflict");
  }
}
