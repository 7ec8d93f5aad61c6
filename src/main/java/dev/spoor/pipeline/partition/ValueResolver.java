package dev.spoor.pipeline.partition;

import static java.util.Objects.requireNonNull;

import dev.spoor.model.Column;
import dev.spoor.model.Key;
import dev.spoor.model.Row;
import dev.spoor.model.TypeCategory;
import dev.spoor.model.ValueConversionException;
import dev.spoor.model.partition.UnavailableValue;
import dev.spoor.pipeline.RowTransform;
import dev.spoor.sink.PartitionTransaction;
import dev.spoor.sink.TargetTable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Replaces the unavailable values of a pull's rows by those that the target has. The delete of a
 * key change stores its row's values, since the insert may be in another replica's partition.
 */
final class ValueResolver {
  private static final Set<TypeCategory> LARGE_CATEGORIES =
      Set.of(TypeCategory.TEXT, TypeCategory.BINARY, TypeCategory.JSON, TypeCategory.ARRAY);

  private final TopicTable table;
  private final PartitionTransaction transaction;
  private final List<Column> columns;
  private final StepProbe steps;
  private final Map<Key, Row> storedRows = new HashMap<>();
  private final Map<Long, Optional<Map<String, @Nullable Object>>> movedValues = new HashMap<>();

  ValueResolver(TopicTable table, PartitionTransaction transaction, RowTransform transform) {
    this.table = table;
    this.transaction = transaction;
    this.columns = table.table().mapping().columns();
    this.steps = new StepProbe(table.table(), transform);
  }

  /** Completes the values of each change, or removes them and sets its error. */
  void resolveValues(Collection<RowChange> changes, Map<Long, ChangeMerger.MovedRow> movedRows) {
    List<RowChange> incomplete =
        changes.stream()
            .filter(change -> change.values != null && UnavailableValue.occursIn(change.values))
            .toList();
    boolean hasLargeColumns =
        columns.stream().anyMatch(column -> LARGE_CATEGORIES.contains(column.getCategory()));
    Map<Long, ChangeMerger.MovedRow> unsavedRows =
        new HashMap<>(hasLargeColumns ? movedRows : Map.of());
    Set<Long> keyChangeIds = new HashSet<>(unsavedRows.keySet());
    incomplete.forEach(
        change ->
            keyChangeIds.addAll(listKeyChangeIds(Arrays.asList(requireNonNull(change.values)))));
    loadMovedValues(keyChangeIds);
    // When a delete is read again, its row is gone.
    unsavedRows.keySet().removeIf(id -> getMovedValues(id).isPresent());
    lookUpRows(
        Stream.concat(
                incomplete.stream().map(change -> requireNonNull(change.key)),
                unsavedRows.values().stream().map(ChangeMerger.MovedRow::key))
            .distinct()
            .toList());
    saveMovedRows(unsavedRows);
    incomplete.forEach(this::resolveChange);
  }

  private static List<Long> listKeyChangeIds(Collection<@Nullable Object> values) {
    return values.stream()
        .flatMap(
            value ->
                value instanceof UnavailableValue missing && isMoved(missing)
                    ? Stream.of(missing.keyChangeId())
                    : Stream.empty())
        .toList();
  }

  private static boolean isMoved(UnavailableValue value) {
    return !value.equals(UnavailableValue.UNCHANGED) && !value.equals(ChangeMerger.LOST);
  }

  private void lookUpRows(List<Key> keys) {
    TargetTable target = table.table();
    if (!keys.isEmpty()) {
      transaction.lookUpValues(
          target,
          keys,
          row ->
              storedRows.put(
                  target.normalizeKey(Key.of(row, target.keyIndexes())), Row.of(row.values())));
    }
  }

  private @Nullable Object readStoredValue(Key key, int index) {
    TargetTable target = table.table();
    Row row = storedRows.get(target.normalizeKey(key));
    int storedIndex = target.columns().indexOf(target.mapping().targetColumnNames().get(index));
    try {
      return row == null || storedIndex < 0
          ? ChangeMerger.LOST
          : transaction.toSourceValue(target, row, storedIndex, columns.get(index));
    } catch (ValueConversionException e) {
      return ChangeMerger.LOST;
    }
  }

  /** An entry has pairs of a column's name and its value, or the id of an earlier key change. */
  private void saveMovedRows(Map<Long, ChangeMerger.MovedRow> rows) {
    Map<Long, String> entries = new HashMap<>();
    rows.forEach(
        (id, row) -> {
          List<@Nullable Object> pairs = new ArrayList<>();
          for (int i = 0; i < columns.size(); i++) {
            Object value =
                LARGE_CATEGORIES.contains(columns.get(i).getCategory())
                    ? findValueToSave(row, i)
                    : ChangeMerger.LOST;
            if (!ChangeMerger.LOST.equals(value)) {
              pairs.add(columns.get(i).name());
              pairs.add(
                  value instanceof UnavailableValue moved ? (Object) moved.keyChangeId() : value);
            }
          }
          entries.put(id, new Key(pairs.toArray()).encode());
        });
    if (!entries.isEmpty()) {
      transaction.saveKeyEntries(table.getName(), entries);
      entries.forEach((id, entry) -> movedValues.put(id, Optional.of(decodeEntry(entry))));
    }
  }

  /** A value that the steps would mask must not reach the target. */
  private @Nullable Object findValueToSave(ChangeMerger.MovedRow row, int index) {
    Object value = row.values()[index];
    if (UnavailableValue.UNCHANGED.equals(value)) {
      return readStoredValue(row.key(), index);
    }
    return value instanceof UnavailableValue || steps.keepsColumn(row.values(), index)
        ? value
        : ChangeMerger.LOST;
  }

  private void loadMovedValues(Set<Long> ids) {
    if (!ids.isEmpty()) {
      Map<Long, String> entries = transaction.readKeyEntries(table.getName(), ids);
      ids.forEach(
          id ->
              movedValues.put(
                  id, Optional.ofNullable(entries.get(id)).map(ValueResolver::decodeEntry)));
    }
  }

  private static Map<String, @Nullable Object> decodeEntry(String entry) {
    @Nullable Object[] pairs = Key.decode(entry).values();
    Map<String, @Nullable Object> values = new HashMap<>();
    for (int i = 0; i < pairs.length; i += 2) {
      values.put(
          String.valueOf(pairs[i]),
          pairs[i + 1] instanceof Long id ? new UnavailableValue(id) : pairs[i + 1]);
    }
    return values;
  }

  private Optional<Map<String, @Nullable Object>> getMovedValues(long id) {
    if (!movedValues.containsKey(id)) {
      loadMovedValues(Set.of(id));
    }
    return requireNonNull(movedValues.get(id));
  }

  private void resolveChange(RowChange change) {
    @Nullable Object[] values = requireNonNull(change.values).clone();
    List<Integer> indexes =
        IntStream.range(0, values.length)
            .filter(i -> values[i] instanceof UnavailableValue)
            .boxed()
            .toList();
    for (int index : indexes) {
      Object value =
          UnavailableValue.UNCHANGED.equals(values[index])
              ? readStoredValue(requireNonNull(change.key), index)
              : values[index];
      Set<UnavailableValue> visited = new HashSet<>();
      while (value instanceof UnavailableValue moved && isMoved(moved) && visited.add(moved)) {
        value =
            getMovedValues(moved.keyChangeId())
                .orElse(Map.of())
                .getOrDefault(columns.get(index).name(), ChangeMerger.LOST);
      }
      values[index] = value;
    }
    change.usesStoredValues = true;
    change.values = values;
    for (int index : indexes) {
      if (values[index] instanceof UnavailableValue || !steps.keepsColumn(values, index)) {
        String cause =
            values[index] instanceof UnavailableValue
                ? "the target does not have it"
                : "the job's steps change it";
        change.values = null;
        if (change.error.isEmpty() && !change.isDeleted) {
          change.error =
              "%s: the record lacks this unchanged value, and %s. Set REPLICA IDENTITY FULL on the source table, and update the row"
                  .formatted(columns.get(index).name(), cause);
        }
      }
    }
  }
}
