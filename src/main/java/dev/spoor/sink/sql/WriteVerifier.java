package dev.spoor.sink.sql;

import dev.spoor.error.DataStoreException;
import dev.spoor.error.ErrorCategory;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.spi.RowReader;
import dev.spoor.model.Key;
import dev.spoor.model.Operation;
import dev.spoor.model.Row;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Reads rows back by key, to find those that a target's trigger changed or skipped. */
record WriteVerifier(JdbcSession session, SqlTargetTable table) {
  static final String SKIPPED =
      "a trigger or rule of the target skipped the row, or changed its key. Drop or disable the trigger.";
  static final String DELETE_SUPPRESSED =
      "a trigger or rule of the target suppressed the delete. Drop the trigger, or set `deletes: ignore`.";

  static String describeChange(List<String> columns) {
    return String.join(", ", columns)
        + ": a trigger or rule of the target changed the value. Drop the trigger, or exclude the column.";
  }

  /**
   * Returns the reason for each of the converted {@code rows} that was not stored, by its index.
   */
  Map<Integer, String> findMismatches(Operation operation, List<Row> rows) {
    List<Key> keys = rows.stream().map(row -> table.extractKey(operation, row)).toList();
    // Only digests of the values are kept, since a trigger can make a row of any size.
    Map<Key, long[]> stored = new HashMap<>();
    RowReader reader = session.getDialect().getRowReader();
    reader.lookUpRows(
        session,
        table.buildReadSpec(session, table.writeSpec().columns()),
        keys.stream().filter(Key::isComplete).toList(),
        row -> stored.put(normalizeKey(table.extractKey(row)), digestValues(row)));
    Map<Integer, String> mismatches = new HashMap<>();
    for (int i = 0; i < rows.size(); i++) {
      long[] actual = stored.get(normalizeKey(keys.get(i)));
      if (operation == Operation.DELETE) {
        if (actual != null) {
          mismatches.put(i, DELETE_SUPPRESSED);
        }
      } else if (actual == null) {
        mismatches.put(i, SKIPPED);
      } else {
        List<String> changed = listDifferingColumns(digestValues(rows.get(i)), actual);
        if (!changed.isEmpty()) {
          mismatches.put(i, describeChange(changed));
        }
      }
    }
    return mismatches;
  }

  /** Returns one digest for each value of a converted or stored row. */
  long[] digestValues(Row row) {
    return Arrays.stream(table.normalizeTargetRow(row).values())
        .mapToLong(value -> new Key(value).computeDigest())
        .toArray();
  }

  List<String> listDifferingColumns(long[] expected, long[] actual) {
    return IntStream.range(0, expected.length)
        .filter(i -> expected[i] != actual[i])
        .mapToObj(table.columns()::get)
        .toList();
  }

  /** Returns the exception that rolls back a savepoint after a mismatch. */
  DataStoreException createRollback() {
    return session.getPool().createError(ErrorCategory.REJECTED, "a trigger changed the write");
  }

  private Key normalizeKey(Key key) {
    @Nullable Object[] values = key.values().clone();
    for (int i = 0; i < values.length; i++) {
      values[i] = table.converter().normalizeTargetValue(table.keyIndexes()[i], values[i]);
    }
    return new Key(values);
  }
}
