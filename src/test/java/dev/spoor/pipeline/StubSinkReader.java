package dev.spoor.pipeline;

import dev.spoor.model.Key;
import dev.spoor.model.Row;
import dev.spoor.sink.SinkReader;
import dev.spoor.sink.TargetTable;
import dev.spoor.state.JobState;
import dev.spoor.state.TableState;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A target with one table, whose first {@code state.rejectedRowCount()} keys are rejected. */
record StubSinkReader(List<Row> rows, TableState state, boolean expectsLateWrites)
    implements SinkReader {
  @Override
  public TableState getTableState(TargetTable table) {
    return state;
  }

  @Override
  public void scanRows(TargetTable table, Consumer<Row> consumer) {
    rows.forEach(consumer);
  }

  @Override
  public Optional<Key> findKey(TargetTable table, int limit, Predicate<Key> filter) {
    return rows.stream()
        .limit(limit)
        .map(row -> Key.of(row, table.keyIndexes()))
        .filter(filter)
        .findFirst();
  }

  @Override
  public void readRejectedKeys(TargetTable table, Consumer<Key> consumer) {
    for (long id = 1; id <= state.rejectedRowCount(); id++) {
      consumer.accept(new Key(id));
    }
  }

  @Override
  public boolean matchesPlan() {
    return true;
  }

  @Override
  public boolean hasReversibleKey(TargetTable table) {
    return true;
  }

  @Override
  public JobState getJobState() {
    throw new UnsupportedOperationException();
  }

  @Override
  public Optional<Key> readKeyRange(
      TargetTable table, @Nullable Key cursor, int limit, Consumer<Key> consumer) {
    throw new UnsupportedOperationException();
  }

  @Override
  public void lookUpRows(TargetTable table, List<Key> keys, Consumer<Row> consumer) {
    throw new UnsupportedOperationException();
  }

  @Override
  public void close() {}
}
