package dev.spoor.sink.sql;

import dev.spoor.error.DataStoreException;
import dev.spoor.error.ErrorCategory;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.spi.ReadSpec;
import dev.spoor.jdbc.spi.RowReader;
import dev.spoor.jdbc.spi.RowWriter;
import dev.spoor.model.Key;
import dev.spoor.model.Operation;
import dev.spoor.model.Row;
import dev.spoor.model.Table;
import dev.spoor.model.TypeCategory;
import dev.spoor.model.ValueConversionException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.apache.commons.lang3.math.NumberUtils;
import org.jspecify.annotations.Nullable;

/** Writes rows to one table: converts values, matches keys exactly, and isolates failing rows. */
final class TableWriter {
  /** Receives the input rows that were not written. */
  @FunctionalInterface
  interface FailureHandler {
    void accept(List<Row> rows, ErrorCategory category, String reason);
  }

  /**
   * Up to this many rows are tried one by one, which takes fewer statements if most of them fail.
   */
  private static final int MAX_SINGLY_TRIED_ROWS = 8;

  private final JdbcSession session;
  private final SqlTargetTable targetTable;
  private final int orderIndex;
  private final Table table;
  private final RowReader reader;
  private final RowWriter writer;
  private final ForeignKeyChecker foreignKeyChecker;
  private final KeyedDeleter keyedDeleter;
  private final KeylessDeleter keylessDeleter;
  private final BisectionBudget budget;
  private boolean insertConflicted;
  private @Nullable Long lastKey;

  TableWriter(JdbcSession session, SqlTargetTable targetTable, int orderIndex) {
    this.session = session;
    this.targetTable = targetTable;
    this.orderIndex = orderIndex;
    this.budget = new BisectionBudget(targetTable, session.getPool().getContext().getClock());
    this.table = targetTable.getDefinition();
    this.reader = session.getDialect().getRowReader();
    this.writer = session.getDialect().getRowWriter();
    this.keyedDeleter = new KeyedDeleter(session, targetTable);
    this.keylessDeleter = new KeylessDeleter(session, targetTable);
    this.foreignKeyChecker = new ForeignKeyChecker(session, targetTable);
  }

  SqlTargetTable getTable() {
    return targetTable;
  }

  KeylessDeleter getKeylessDeleter() {
    return keylessDeleter;
  }

  BisectionBudget getBudget() {
    return budget;
  }

  int getOrderIndex() {
    return orderIndex;
  }

  /** Writes {@code rows}. After an error that {@code shouldBisect} accepts, retries each half. */
  void applyRows(
      Operation operation,
      List<Row> rows,
      Predicate<ErrorCategory> shouldBisect,
      FailureHandler handler) {
    List<Row> inputs = new ArrayList<>(rows.size());
    List<Row> converted = new ArrayList<>(rows.size());
    for (Row row : rows) {
      try {
        converted.add(convertRow(operation, row));
        inputs.add(row);
      } catch (ValueConversionException e) {
        // No row can have a key that the target cannot hold, so there is nothing to delete.
        if (operation != Operation.DELETE) {
          handler.accept(List.of(row), ErrorCategory.REJECTED, String.valueOf(e.getMessage()));
        }
      }
    }
    try {
      if (targetTable.triggers().present() && targetTable.hasKey()) {
        applyAndReadBack(operation, inputs, converted, shouldBisect, handler);
      } else {
        bisectRows(operation, inputs, converted, shouldBisect, handler);
      }
    } catch (DataStoreException e) {
      throw e.attributeTo(targetTable.getSourceName().toString());
    }
  }

  /**
   * Writes the rows and reads them back. If a trigger changed some, the write is rolled back, those
   * rows fail, and the others are written again in two halves, which bounds the retries.
   */
  private void applyAndReadBack(
      Operation operation,
      List<Row> inputs,
      List<Row> converted,
      Predicate<ErrorCategory> shouldBisect,
      FailureHandler handler) {
    if (converted.isEmpty()) {
      return;
    }
    Set<Row> rejected = Collections.newSetFromMap(new IdentityHashMap<>());
    Map<Integer, String> mismatches = new HashMap<>();
    List<Runnable> reports = new ArrayList<>();
    WriteVerifier verifier = new WriteVerifier(session, targetTable);
    session.runInSavepoint(
        category -> !mismatches.isEmpty(),
        () -> {
          bisectRows(
              operation,
              inputs,
              converted,
              shouldBisect,
              (rows, category, reason) -> {
                rejected.addAll(rows);
                reports.add(() -> handler.accept(rows, category, reason));
              });
          mismatches.putAll(verifier.findMismatches(operation, converted));
          mismatches.keySet().removeIf(index -> rejected.contains(inputs.get(index)));
          if (!mismatches.isEmpty()) {
            throw verifier.createRollback();
          }
        });
    // Outside the savepoint, since recording a rejected row is also a write.
    reports.forEach(Runnable::run);
    if (mismatches.isEmpty()) {
      return;
    }
    mismatches.forEach(
        (index, reason) ->
            handler.accept(List.of(inputs.get(index)), ErrorCategory.REJECTED, reason));
    List<Integer> remaining =
        IntStream.range(0, inputs.size())
            .filter(
                index -> !mismatches.containsKey(index) && !rejected.contains(inputs.get(index)))
            .boxed()
            .toList();
    int half = remaining.size() / 2;
    for (List<Integer> indexes :
        List.of(remaining.subList(0, half), remaining.subList(half, remaining.size()))) {
      applyAndReadBack(
          operation,
          indexes.stream().map(inputs::get).toList(),
          indexes.stream().map(converted::get).toList(),
          shouldBisect,
          handler);
    }
  }

  /**
   * Like {@link #applyRows} for {@code converted} rows; failures are reported as {@code inputs}.
   */
  void bisectRows(
      Operation operation,
      List<Row> inputs,
      List<Row> converted,
      Predicate<ErrorCategory> shouldBisect,
      FailureHandler handler) {
    if (converted.isEmpty()) {
      return;
    }
    boolean insertOnly =
        !insertConflicted
            && (operation == Operation.INSERT
                || (operation == Operation.UPDATE && areNew(converted)));
    long startNanos = budget.startAttempt();
    DataStoreException error =
        session
            .runInSavepoint(
                ErrorCategory::isRowError, () -> executeWrite(operation, converted, insertOnly))
            .orElse(null);
    if (error == null) {
      return;
    }
    budget.recordFailure(startNanos, error);
    int end = converted.size();
    if (insertOnly && error.getCategory() == ErrorCategory.CONFLICT) {
      insertConflicted = true;
      bisectRows(operation, inputs, converted, shouldBisect, handler);
    } else if (end == 1 || !shouldBisect.test(error.getCategory())) {
      handler.accept(inputs, error.getCategory(), error.getReason());
    } else if (budget.isExhausted(operation, inputs)) {
      handler.accept(inputs, error.getCategory(), budget.getUntriedReason());
    } else {
      int step = end <= MAX_SINGLY_TRIED_ROWS ? 1 : (end + 1) / 2;
      for (int from = 0; from < end; from += step) {
        int to = Math.min(end, from + step);
        bisectRows(
            operation,
            inputs.subList(from, to),
            converted.subList(from, to),
            shouldBisect,
            handler);
      }
    }
  }

  Row convertRow(Operation operation, Row row) {
    return operation == Operation.DELETE
        ? targetTable.convertKey(row)
        : targetTable.convertRow(row);
  }

  /**
   * Retries {@code rows}, which have conflicted before. Once the budget is exhausted, they fail
   * unwritten.
   */
  void applyWithinBudget(Operation operation, List<Row> rows, FailureHandler handler) {
    if (budget.isExhausted(operation, rows)) {
      handler.accept(rows, ErrorCategory.CONFLICT, budget.getUntriedReason());
    } else {
      applyRows(operation, rows, category -> true, handler);
    }
  }

  /** Writes {@code rows}, and returns the identity set of those that failed. */
  Set<Row> tryRows(Operation operation, List<Row> rows, boolean bisect) {
    Set<Row> failedRows = Collections.newSetFromMap(new IdentityHashMap<>());
    applyRows(
        operation, rows, category -> bisect, (batch, category, reason) -> failedRows.addAll(batch));
    return failedRows;
  }

  /** Returns the rows whose key equals {@code key} by the target's collation. */
  List<Row> readCurrentRows(Key key) {
    List<Row> rows = new ArrayList<>();
    ReadSpec readSpec =
        new ReadSpec(
            table,
            targetTable.writeSpec().columns(),
            targetTable.writeSpec().restrictCondition(session, ""));
    reader.lookUpRows(session, readSpec, List.of(key), rows::add);
    return rows;
  }

  /** Overwrites the row whose key is equal by the target's collation. False on a row error. */
  boolean overwriteRow(Row converted) {
    return session
        .runInSavepoint(
            ErrorCategory::isRowError,
            () -> writer.upsertRows(session, targetTable.writeSpec(), List.of(converted)))
        .isEmpty();
  }

  /** A ledger does not say which rows are new, but most lie beyond the target's last key. */
  private boolean areNew(List<Row> rows) {
    if (rows.size() < RowReader.LARGE_KEY_COUNT
        || targetTable.keyIndexes().length != 1
        || table.listKeyColumns().get(0).getCategory() != TypeCategory.INTEGER) {
      return false;
    } else if (lastKey == null) {
      lastKey =
          NumberUtils.toLong(
              session.queryString(
                  "select max(%s) from %s"
                      .formatted(
                          session.quote(table.key()),
                          reader.buildFromClause(session, table)
                              + targetTable.writeSpec().buildWhereClause(session))));
    }
    return rows.get(0).get(targetTable.keyIndexes()[0]) instanceof Long first && first > lastKey;
  }

  private void executeWrite(Operation operation, List<Row> rows, boolean insertOnly) {
    if (operation == Operation.DELETE && !targetTable.hasKey()) {
      keylessDeleter.deleteRows(rows);
      return;
    } else if (operation == Operation.DELETE) {
      keyedDeleter.deleteRows(rows.stream().map(Key::of).toList());
      return;
    }
    if (insertOnly || !targetTable.hasKey()) {
      writer.insertRows(session, targetTable.writeSpec(), rows);
    } else if (table.hasInexactKey()
        || table.hasFlag(Table.Flag.HAS_RULES)
        || (writer.upsertsOnAnyUnique() && !table.uniqueKeys().isEmpty())) {
      // An upsert could match another row, so only rows that exist under their exact key use one.
      Predicate<Key> exists =
          keyedDeleter.findExactKeys(rows.stream().map(targetTable::extractKey).toList());
      List<Row> inserts = new ArrayList<>();
      List<Row> updates = new ArrayList<>();
      rows.forEach(row -> (exists.test(targetTable.extractKey(row)) ? updates : inserts).add(row));
      if (!inserts.isEmpty()) {
        writer.insertRows(session, targetTable.writeSpec(), inserts);
      }
      if (!updates.isEmpty()) {
        writer.upsertRows(session, targetTable.writeSpec(), updates);
      }
    } else {
      writer.upsertRows(session, targetTable.writeSpec(), rows);
    }
    foreignKeyChecker.checkAfterWrite(rows);
  }
}
