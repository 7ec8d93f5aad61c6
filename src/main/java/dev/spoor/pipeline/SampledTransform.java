package dev.spoor.pipeline;

import dev.spoor.model.Row;
import dev.spoor.model.Table;
import dev.spoor.model.TableMapping;
import dev.spoor.model.TableName;
import dev.spoor.source.ChangeSource;
import dev.spoor.source.SourcePlan;
import dev.spoor.source.SourceSnapshot;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A job's steps, with sample rows from a snapshot of their own. */
record SampledTransform(RowTransform delegate, ChangeSource source, SourcePlan sourcePlan)
    implements RowTransform {
  private static final int SAMPLE_SIZE = 10;

  static RowTransform wrapTransform(
      RowTransform transform, ChangeSource source, SourcePlan sourcePlan) {
    return transform.getVersion().isEmpty()
        ? transform
        : new SampledTransform(transform, source, sourcePlan);
  }

  @Override
  public String getVersion() {
    return delegate.getVersion();
  }

  @Override
  public List<? extends Map<?, ?>> transformRows(
      TableName table, List<Map<String, @Nullable Object>> rows) {
    return delegate.transformRows(table, rows);
  }

  @Override
  public List<Row> readSampleRows(TableMapping table) {
    List<Row> rows = new ArrayList<>();
    if (!table.table().key().isEmpty() && !table.table().hasFlag(Table.Flag.APPEND_ONLY)) {
      try (SourceSnapshot snapshot = source.openSnapshot(sourcePlan)) {
        snapshot.lookUpRows(table, snapshot.readKeyRange(table, null, SAMPLE_SIZE), rows::add);
      }
    }
    return rows;
  }
}
