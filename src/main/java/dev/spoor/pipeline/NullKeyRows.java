package dev.spoor.pipeline;

import dev.spoor.io.RowSource;
import dev.spoor.model.Key;
import dev.spoor.model.Row;
import dev.spoor.sink.TargetTable;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The rows of a reconcile whose key has a null. A key identifies none of them, so if the target has
 * one too many, all are deleted and the source's are inserted again.
 */
final class NullKeyRows {
  private final int[] keyIndexes;
  private @Nullable Key extraKey;

  NullKeyRows(TargetTable table) {
    this.keyIndexes = table.keyIndexes();
  }

  /**
   * Returns what identifies {@code row} in a comparison: its key, or all of it if that has a null.
   */
  static Key identifyRow(Key row, int[] keyIndexes) {
    return hasNullKey(row, keyIndexes) ? row : Key.of(row, keyIndexes);
  }

  /** Returns a handler of the target's extra rows that passes on those whose key has no null. */
  Consumer<Row> filterExtraRows(Consumer<Row> onExtra) {
    return row -> {
      if (hasNullKey(row, keyIndexes)) {
        extraKey = Key.of(row, keyIndexes);
      } else {
        onExtra.accept(row);
      }
    };
  }

  /**
   * Returns the key, if any, whose delete removes all rows with a null key. It must precede the
   * inserts.
   */
  List<Row> listKeysToDelete() {
    return extraKey == null ? List.of() : List.of(extraKey);
  }

  /** Returns {@code missingRows} and the rows among {@code allRows} that the delete removes. */
  RowSource addDeletedRows(RowSource missingRows, RowSource allRows) {
    if (extraKey == null) {
      return missingRows;
    }
    return consumer -> {
      missingRows.forEachRow(
          row -> {
            if (!hasNullKey(row, keyIndexes)) {
              consumer.accept(row);
            }
          });
      allRows.forEachRow(
          row -> {
            if (hasNullKey(row, keyIndexes)) {
              consumer.accept(row);
            }
          });
    };
  }

  private static boolean hasNullKey(Row row, int[] keyIndexes) {
    return Arrays.stream(keyIndexes).anyMatch(index -> row.get(index) == null);
  }
}
