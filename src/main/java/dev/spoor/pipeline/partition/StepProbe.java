package dev.spoor.pipeline.partition;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.spoor.error.ConfigurationException;
import dev.spoor.model.Column;
import dev.spoor.model.Row;
import dev.spoor.model.TableMapping;
import dev.spoor.model.ValueFormatter;
import dev.spoor.model.partition.UnavailableValue;
import dev.spoor.pipeline.RowTransform;
import dev.spoor.sink.TargetTable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Finds out whether a job's steps leave a column as it is, so that the target has the source's
 * value.
 */
final class StepProbe {
  /** Trimming, changing the case, masking digits and cutting all alter this text. */
  private static final String TEXT = " Probe é 4111-1111-1111-1111 a@example.org ".repeat(100);

  private final TargetTable table;
  private final RowTransform transform;
  private final Map<Integer, Boolean> results = new HashMap<>();

  StepProbe(TargetTable table, RowTransform transform) {
    this.table = table;
    this.transform = transform;
  }

  /** Runs the steps on {@code row} with a test value at {@code index}, once for each column. */
  boolean keepsColumn(@Nullable Object[] row, int index) {
    return transform.getVersion().isEmpty()
        || results.computeIfAbsent(index, unused -> probeColumn(row, index));
  }

  private boolean probeColumn(@Nullable Object[] row, int index) {
    TableMapping mapping = table.mapping();
    @Nullable Object[] values = row.clone();
    Arrays.setAll(
        values,
        i ->
            i == index || row[i] instanceof UnavailableValue
                ? createValue(mapping.columns().get(i))
                : row[i]);
    Map<String, @Nullable Object> input =
        ValueFormatter.toMap(mapping.targetColumnNames(), Row.of(values));
    try {
      List<? extends Map<?, ?>> output =
          transform.transformRows(table.getSourceName(), new ArrayList<>(List.of(input)));
      // A row that the steps drop needs no value.
      return output.stream()
          .allMatch(
              map ->
                  map.isEmpty()
                      || Objects.deepEquals(
                          map.get(mapping.targetColumnNames().get(index)),
                          createValue(mapping.columns().get(index))));
    } catch (ConfigurationException e) {
      return false;
    }
  }

  private static Object createValue(Column column) {
    return switch (column.getCategory()) {
      case BINARY -> TEXT.getBytes(UTF_8);
      case JSON -> "[1, \"" + TEXT + "\"]";
      case ARRAY -> "{\"1\"}";
      default -> TEXT;
    };
  }
}
