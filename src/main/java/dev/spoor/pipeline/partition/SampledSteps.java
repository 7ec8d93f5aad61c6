package dev.spoor.pipeline.partition;

import dev.spoor.model.Row;
import dev.spoor.model.TableMapping;
import dev.spoor.model.TableName;
import dev.spoor.pipeline.RowTransform;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A job's steps for one table. A row that they accepted earlier tests whether they work at all. */
final class SampledSteps implements RowTransform {
  private final RowTransform delegate;
  private List<Row> acceptedRows = List.of();

  SampledSteps(RowTransform delegate) {
    this.delegate = delegate;
  }

  @Override
  public String getVersion() {
    return delegate.getVersion();
  }

  @Override
  public List<? extends Map<?, ?>> transformRows(
      TableName table, List<Map<String, @Nullable Object>> rows) {
    List<Row> sample = rows.stream().limit(1).map(row -> Row.of(row.values().toArray())).toList();
    List<? extends Map<?, ?>> result = delegate.transformRows(table, rows);
    acceptedRows = sample;
    return result;
  }

  @Override
  public List<Row> readSampleRows(TableMapping table) {
    return acceptedRows;
  }
}
