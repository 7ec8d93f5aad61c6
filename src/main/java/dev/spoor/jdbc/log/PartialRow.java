package dev.spoor.jdbc.log;

import dev.spoor.model.Row;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/**
 * A row image of which the log lacks some values. Such a row is read from its table by its key, and
 * the table is reconciled if the key is missing too.
 *
 * @param row has null for each missing value
 * @param missingIndexes the indexes of the missing values; not empty
 */
public record PartialRow(Row row, BitSet missingIndexes) implements Row {
  /** Returns {@code row} itself if {@code missingIndexes} is empty. */
  public static Row wrapRow(Row row, BitSet missingIndexes) {
    return missingIndexes.isEmpty() ? row : new PartialRow(row, missingIndexes);
  }

  /** Whether {@code image} has a value, or a true null, at each of {@code indexes}. */
  public static boolean hasValues(Row image, int[] indexes) {
    if (image instanceof PartialRow partial) {
      for (int index : indexes) {
        if (partial.missingIndexes.get(index)) {
          return false;
        }
      }
    }
    return true;
  }

  @Override
  public @Nullable Object[] values() {
    return row.values();
  }

  @Override
  public @Nullable Object get(int index) {
    return row.get(index);
  }

  @Override
  public int estimateBytes() {
    return row.estimateBytes();
  }
}
