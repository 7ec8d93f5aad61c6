package dev.spoor.source.history;

import dev.spoor.error.DataStoreException;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.TableLocks;
import dev.spoor.jdbc.spi.RowImageQuery;
import dev.spoor.model.Column;
import dev.spoor.model.Row;
import dev.spoor.model.RowSizes;
import dev.spoor.model.TableMapping;
import dev.spoor.source.RowChange;
import dev.spoor.source.TableChanges;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.commons.lang3.mutable.MutableLong;
import org.jspecify.annotations.Nullable;

/**
 * The changes of one table as its log has them. The source evaluates a mapping's {@code where} and
 * computed columns over them.
 *
 * @param session the session of the pull's snapshot
 * @param columns the columns of each row in {@code log}
 * @param log passes each change to its argument, in order. It may be called several times
 */
public record LoggedChanges(
    JdbcSession session,
    TableLocks locks,
    List<Column> columns,
    Consumer<Consumer<RowChange>> log,
    Coverage coverage,
    BooleanSupplier truncateProbe)
    implements TableChanges {
  private static final int CHANGES_PER_QUERY = 200;

  /** For a log that has an event for each {@code TRUNCATE}. */
  public LoggedChanges(
      JdbcSession session,
      TableLocks locks,
      List<Column> columns,
      Consumer<Consumer<RowChange>> log,
      Coverage coverage) {
    this(session, locks, columns, log, coverage, () -> false);
  }

  @Override
  public Coverage getCoverage() {
    return coverage;
  }

  @Override
  public boolean mayBeTruncated() {
    return truncateProbe.getAsBoolean();
  }

  @Override
  public void readChanges(TableMapping table, Consumer<RowChange> consumer) {
    RowImageQuery query = new RowImageQuery(session, table, columns);
    if (!query.isRequired()
        && Column.listNames(columns).equals(Column.listNames(table.columns()))) {
      log.accept(consumer);
      return;
    }
    if (query.isRequired()) {
      DataStoreException.runForTable(
          table.getTableName().toString(), () -> locks.lockTable(table.table()));
    }
    List<RowChange> batch = new ArrayList<>();
    MutableLong byteCount = new MutableLong();
    Runnable flush =
        () -> {
          evaluateChanges(table, query, batch, consumer);
          batch.clear();
          byteCount.setValue(0);
        };
    log.accept(
        change -> {
          // A row that may be outside the filter must not be delivered. The comparison follows.
          if (streamImages(change).noneMatch(image -> query.readsValue(image, RowChange.UNKNOWN))) {
            batch.add(change);
            byteCount.add(streamImages(change).mapToLong(Row::estimateBytes).sum());
          } else {
            consumer.accept(new RowChange(null, null, change.time()));
          }
          if (batch.size() >= CHANGES_PER_QUERY
              || byteCount.longValue() >= RowSizes.LARGE_ROW_BYTES) {
            flush.run();
          }
        });
    flush.run();
  }

  private static void evaluateChanges(
      TableMapping table,
      RowImageQuery query,
      List<RowChange> changes,
      Consumer<RowChange> consumer) {
    List<Row> images = changes.stream().flatMap(LoggedChanges::streamImages).toList();
    @Nullable Row[] rows = new Row[images.size()];
    DataStoreException.runForTable(
        table.getTableName().toString(),
        () -> query.readIndexedRows(images, (row, index) -> rows[index] = row));
    int index = 0;
    for (RowChange change : changes) {
      Row before = change.before() == null ? null : rows[index++];
      Row after = change.after() == null ? null : rows[index++];
      if (before != null || after != null) {
        consumer.accept(new RowChange(before, after, change.time()));
      }
    }
  }

  private static Stream<Row> streamImages(RowChange change) {
    return Stream.concat(Stream.ofNullable(change.before()), Stream.ofNullable(change.after()));
  }
}
