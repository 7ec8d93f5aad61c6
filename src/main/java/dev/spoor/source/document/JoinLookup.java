package dev.spoor.source.document;

import static java.util.Objects.requireNonNull;

import dev.spoor.config.DocumentNode;
import dev.spoor.model.Column;
import dev.spoor.model.ColumnType;
import dev.spoor.model.InvalidValue;
import dev.spoor.model.Key;
import dev.spoor.model.Row;
import dev.spoor.model.TableMapping;
import dev.spoor.model.TypeCategory;
import dev.spoor.source.SourceSnapshot;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** One direction of a join: finds a table's rows by the values of another table's columns. */
final class JoinLookup {
  private final SourceSnapshot snapshot;
  private final TableMapping mapping;
  private final boolean sameTypes;

  /** The key of {@code mapping} is this side of the join, and {@code from} is the other side. */
  JoinLookup(SourceSnapshot snapshot, TableMapping mapping, List<Column> from) {
    List<Column> to = mapping.table().listKeyColumns();
    this.snapshot = snapshot;
    this.mapping = mapping;
    this.sameTypes =
        IntStream.range(0, to.size()).allMatch(i -> canHold(to.get(i).type(), from.get(i).type()));
  }

  /** Returns the lookup of the rows of {@code child} by the join columns of {@code parent}. */
  static JoinLookup forChild(SourceSnapshot snapshot, DocumentNode child, DocumentNode parent) {
    List<Column> parentColumns =
        child.parentColumns().stream().map(parent.capturedColumns().table()::getColumn).toList();
    return new JoinLookup(snapshot, child.mapping(), parentColumns);
  }

  /** An invalid join value may match rows, so its nested field is invalid instead of empty. */
  static Optional<InvalidValue> findInvalidValue(@Nullable Object[] row, int[] columnIndexes) {
    for (int index : columnIndexes) {
      if (row[index] instanceof InvalidValue invalid) {
        return Optional.of(invalid);
      }
    }
    return Optional.empty();
  }

  /** Whether the database finds values of these columns equal only when they are the same value. */
  static boolean hasExactEquality(List<Column> columns) {
    return columns.stream()
        .allMatch(
            column ->
                !hasInexactEquality(column)
                    && (column.getCategory() == TypeCategory.INTEGER
                        || column.getCategory() == TypeCategory.UUID
                        || column.getCategory() == TypeCategory.TEXT));
  }

  static boolean hasInexactEquality(Column column) {
    return column.hasFlag(Column.Flag.INEXACT_EQUALITY) || column.type().padded();
  }

  /** Converts {@code value} to this side's types. Returns null if it can match no row. */
  @Nullable Key toJoinKey(Key value) {
    return !value.isComplete()
        ? null
        : sameTypes ? value : snapshot.toSourceKey(mapping, value).orElse(null);
  }

  /** Converts the values at {@code columnIndexes} to a map key for {@link #joinRows}. */
  @Nullable Object toJoinKey(@Nullable Object[] row, int[] columnIndexes) {
    if (sameTypes && columnIndexes.length == 1 && row[columnIndexes[0]] instanceof Long number) {
      return number;
    }
    Key key = toJoinKey(Key.of(Row.of(row), columnIndexes));
    return key == null ? null : compactKey(key);
  }

  /** Passes each row to {@code consumer} once with each entry of {@code values} that it matches. */
  <T> void joinRows(Map<Object, T> values, BiConsumer<T, @Nullable Object[]> consumer) {
    List<Key> keys =
        values.keySet().stream()
            .map(value -> value instanceof Key key ? key : new Key(value))
            .toList();
    if (!hasExactEquality(mapping.table().listKeyColumns())) {
      snapshot.matchRows(
          mapping,
          keys,
          (key, row) -> consumer.accept(requireNonNull(values.get(compactKey(key))), row.values()));
      return;
    }
    int[] columnIndexes = mapping.getKeyIndexes();
    snapshot.lookUpRows(
        mapping,
        keys,
        row -> {
          @Nullable Object[] rowValues = row.values();
          Object first = rowValues[columnIndexes[0]];
          T group =
              values.get(
                  columnIndexes.length == 1 && first instanceof Long
                      ? first
                      : Key.of(Row.of(rowValues), columnIndexes));
          if (group != null) {
            consumer.accept(group, rowValues);
          }
        });
  }

  /** Most joins are on one integer, which hashes faster without a {@link Key} around it. */
  private static Object compactKey(Key key) {
    return key.values().length == 1 && key.get(0) instanceof Long number ? number : key;
  }

  private static boolean canHold(ColumnType to, ColumnType from) {
    return to.equals(from)
        || (to.category() == from.category()
            && (to.category() == TypeCategory.TEXT
                || (to.category() == TypeCategory.INTEGER && to.size() >= from.size())));
  }
}
