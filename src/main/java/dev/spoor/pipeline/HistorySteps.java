package dev.spoor.pipeline;

import dev.spoor.error.ConfigurationException;
import dev.spoor.model.Column;
import dev.spoor.model.HistoryMappings;
import dev.spoor.model.TableName;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Shows the steps one row of a history as they would see it in a mirror. It has no sample rows, so
 * a row on which they fail stops the pull: a parked row would lack its values.
 *
 * @param hasChangeColumns whether each row has, and must keep, {@link
 *     HistoryMappings#CHANGE_COLUMNS}
 */
record HistorySteps(RowTransform delegate, boolean hasChangeColumns) implements RowTransform {
  @Override
  public String getVersion() {
    return delegate.getVersion();
  }

  @Override
  public List<? extends Map<?, ?>> transformRows(
      TableName table, List<Map<String, @Nullable Object>> rows) {
    if (!hasChangeColumns) {
      return delegate.transformRows(table, rows);
    }
    List<String> names = Column.listNames(HistoryMappings.CHANGE_COLUMNS);
    rows.forEach(row -> names.forEach(row::remove));
    List<Map<?, ?>> results = new ArrayList<>();
    for (Map<?, ?> row : delegate.transformRows(table, rows)) {
      if (names.stream().anyMatch(row::containsKey)) {
        throw new ConfigurationException(
            "the steps give a row of %s one of the history's own columns %s"
                .formatted(table, names),
            "Choose another name.");
      } else if (!row.isEmpty()) {
        Map<Object, @Nullable Object> result = new LinkedHashMap<>(row);
        names.forEach(name -> result.put(name, null));
        results.add(result);
      }
    }
    return results;
  }
}
