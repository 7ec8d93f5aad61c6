package dev.spoor.pipeline;

import dev.spoor.model.Key;
import dev.spoor.model.Row;
import dev.spoor.source.RowChange;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.IntPredicate;

/** Decides which rows of one history are versions of the same row, and which versions are equal. */
final class HistoryMatcher {
  private final HistoryTable table;
  private final int[] identityIndexes;

  /** For each target column, the first position that has its value. */
  private final long[] columnStarts;

  private final long newColumnStart;
  private final boolean ignoresEarlierRows;

  /** With {@code ignoresEarlierRows}, a row that precedes a column matches any value of it. */
  HistoryMatcher(HistoryTable table, HistoryState state, boolean ignoresEarlierRows) {
    List<String> columns = table.getTarget().columns();
    this.table = table;
    this.columnStarts = columns.stream().mapToLong(state::findColumnStart).toArray();
    this.newColumnStart = state.position() + 1;
    this.ignoresEarlierRows = ignoresEarlierRows;
    // Without a key, an endpoint's row has its hash and its digest after its columns.
    this.identityIndexes =
        hasKey()
            ? table.getKeyIndexes()
            : table.appendsRows()
                ? Arrays.stream(table.getValueIndexes()).filter(i -> columnStarts[i] == 0).toArray()
                : new int[] {columns.size(), columns.size() + 1};
  }

  /** Without a key, equal rows share an identity, and are counted. */
  boolean hasKey() {
    return table.getKeyIndexes().length > 0;
  }

  Key identifyRow(Row normalized) {
    return Key.of(normalized, identityIndexes);
  }

  boolean isNewColumn(int index) {
    return columnStarts[index] == newColumnStart;
  }

  /** Whether a version precedes a column of the key, so that other rows may have its identity. */
  boolean precedesKey(Row normalized) {
    return table.appendsRows()
        && Arrays.stream(table.getKeyIndexes())
            .anyMatch(i -> normalized.get(i) == null && columnStarts[i] > 0);
  }

  /** Whether the log may lack the value at {@code index} of {@code logged}. */
  boolean lacksValue(Row logged, int index) {
    Object value = logged.get(index);
    return value == null ? isNewColumn(index) : RowChange.UNKNOWN.equals(value);
  }

  /**
   * Compares two normalized versions of a row.
   *
   * @param position the position of the earlier version
   * @param isIgnored tests the index of a column whose value one of them lacks
   */
  boolean matchesValues(Row earlier, long position, Row later, IntPredicate isIgnored) {
    if (!table.appendsRows()) {
      int hashIndex = columnStarts.length;
      return Objects.equals(earlier.get(hashIndex), later.get(hashIndex))
          || Arrays.stream(table.getValueIndexes()).anyMatch(isIgnored);
    }
    return Arrays.stream(table.getValueIndexes())
        .allMatch(
            i ->
                Objects.deepEquals(earlier.get(i), later.get(i))
                    || (ignoresEarlierRows && position < columnStarts[i])
                    || isIgnored.test(i));
  }
}
