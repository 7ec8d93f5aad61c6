package dev.spoor.pipeline;

import static java.util.stream.Collectors.toMap;

import dev.spoor.context.IsolationBudget;
import dev.spoor.error.ConfigurationException;
import dev.spoor.io.RowSource;
import dev.spoor.model.Column;
import dev.spoor.model.ColumnType;
import dev.spoor.model.Key;
import dev.spoor.model.Row;
import dev.spoor.model.TypeCategory;
import dev.spoor.model.ValueFormatter;
import dev.spoor.sink.DocumentTargetTable;
import dev.spoor.sink.SchemaChangeRequiredException;
import dev.spoor.sink.TargetTable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.IntPredicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Passes a table's rows through the job's steps, and converts the results to rows. */
record TransformExecutor(RowTransform transform, TargetTable table, IsolationBudget budget) {
  /** Creates an executor that finds every row on which the steps throw. */
  TransformExecutor(RowTransform transform, TargetTable table) {
    this(transform, table, IsolationBudget.createUnlimited());
  }

  RowSource transformRows(RowSource source) {
    return transform.getVersion().isEmpty()
        ? source
        : consumer ->
            source.forEachBatch(rows -> transformBatch(rows, key -> {}).forEach(consumer));
  }

  /** Passes the key of each row that the steps removed to {@code onDropped}. */
  List<Row> transformBatch(List<Row> rows, Consumer<Row> onDropped) {
    return transform.getVersion().isEmpty()
        ? rows
        : new StepFailureIsolator(transform, table, budget, this::callSteps, onDropped)
            .transformRows(rows);
  }

  private List<Row> callSteps(List<Row> rows, Consumer<Row> onDropped) {
    List<String> names = table.mapping().targetColumnNames();
    List<Row> decoded = rows.stream().map(row -> Row.of(row.values())).toList();
    List<Map<String, @Nullable Object>> maps =
        decoded.stream()
            .map(row -> ValueFormatter.toMap(names, copyByteArrays(row)))
            .collect(Collectors.toCollection(ArrayList::new));
    List<? extends Map<?, ?>> result = transform.transformRows(table.getSourceName(), maps);
    if (names.equals(table.columns())
        && !(table instanceof DocumentTargetTable document && document.hasStructuredStepFields())
        && result.size() == rows.size()
        && IntStream.range(0, rows.size())
            .allMatch(i -> isUnchanged(result.get(i), decoded.get(i)))) {
      // Steps mostly concern one table. Rows of the other tables keep their native format.
      return rows;
    }
    List<Row> transformed = new ArrayList<>(rows.size());
    Set<String> knownColumns = new HashSet<>(table.columns());
    knownColumns.addAll(table.computedColumns());
    for (Map<?, ?> map : result) {
      if (!knownColumns.containsAll(map.keySet())) {
        checkNewColumns(result, knownColumns);
      }
      if (!map.isEmpty()) {
        transformed.add(toRow(map));
      }
    }
    if (!table.requiresFullComparison()) {
      matchKeys(decoded, transformed, onDropped);
    }
    return transformed;
  }

  /** The steps may modify a byte array in place, and may see its row again after a failure. */
  private static Row copyByteArrays(Row row) {
    @Nullable Object[] values = row.values().clone();
    for (int i = 0; i < values.length; i++) {
      values[i] = values[i] instanceof byte[] bytes ? bytes.clone() : values[i];
    }
    return Row.of(values);
  }

  /** A byte array can be modified in place, so it counts as changed. */
  private boolean isUnchanged(Map<?, ?> map, Row row) {
    @Nullable Object[] values = row.values();
    boolean equal = map.size() == values.length;
    for (int i = 0; equal && i < values.length; i++) {
      String column = table.columns().get(i);
      equal =
          !(values[i] instanceof byte[])
              && Objects.equals(map.get(column), values[i])
              && (values[i] != null || map.containsKey(column));
    }
    return equal;
  }

  private Row toRow(Map<?, ?> map) {
    List<String> columns = table.columns();
    for (int index : table.keyIndexes()) {
      if (!map.containsKey(columns.get(index))) {
        throw new ConfigurationException(
            "the steps dropped \"%s\", a key column of %s"
                .formatted(columns.get(index), table.getSourceName()),
            "Keep the key in every row.");
      }
    }
    @Nullable Object[] values = new Object[columns.size()];
    for (int i = 0; i < values.length; i++) {
      Object value = map.get(columns.get(i));
      values[i] =
          table instanceof DocumentTargetTable document
              ? document.convertStepValue(i, value)
              : ValueFormatter.normalizeValue(value);
    }
    return Row.of(values);
  }

  private void matchKeys(List<Row> rows, List<Row> transformed, Consumer<Row> onDropped) {
    int[] keyIndexes = table.mapping().getKeyIndexes();
    IntPredicate keepsKey =
        i -> Key.of(rows.get(i), keyIndexes).equals(Key.of(transformed.get(i), table.keyIndexes()));
    if (rows.size() == transformed.size() && IntStream.range(0, rows.size()).allMatch(keepsKey)) {
      return;
    }
    Map<Key, Key> unmatchedKeys = new HashMap<>();
    rows.forEach(
        row ->
            unmatchedKeys.put(
                table.normalizeKey(Key.of(row, keyIndexes)), Key.of(row, keyIndexes)));
    for (Row row : transformed) {
      if (unmatchedKeys.remove(table.normalizeKey(Key.of(row, table.keyIndexes()))) == null) {
        throw new SchemaChangeRequiredException(table, List.of());
      }
    }
    unmatchedKeys.values().forEach(onDropped);
  }

  private ColumnType inferType(@Nullable Object value) {
    if (!ValueFormatter.isStructured(value)) {
      return ColumnType.inferFromValue(ValueFormatter.normalizeValue(value));
    }
    // A search index can index a list of scalars, but only stores an object.
    return ColumnType.of(
        table instanceof DocumentTargetTable && !ValueFormatter.containsMap(value)
            ? TypeCategory.ARRAY
            : TypeCategory.JSON);
  }

  /** Throws for a new column, typed like the source's column of that name or its first value. */
  private void checkNewColumns(List<? extends Map<?, ?>> maps, Set<String> knownColumns) {
    Map<String, Column> source =
        table.mapping().listTargetColumns().stream().collect(toMap(Column::name, column -> column));
    Map<String, Column> added = new LinkedHashMap<>();
    for (Map<?, ?> map : maps) {
      map.forEach(
          (key, value) -> {
            String name = String.valueOf(key);
            if (!knownColumns.contains(name) && (value != null || source.containsKey(name))) {
              added.computeIfAbsent(
                  name, unused -> source.getOrDefault(name, Column.of(name, inferType(value))));
            }
          });
    }
    if (!added.isEmpty()) {
      throw new SchemaChangeRequiredException(table, List.copyOf(added.values()));
    }
    maps.forEach(map -> map.keySet().forEach(key -> knownColumns.add(String.valueOf(key))));
  }
}
