package dev.spoor.pipeline;

import static java.util.Objects.requireNonNull;

import dev.spoor.io.RowSource;
import dev.spoor.model.Column;
import dev.spoor.model.Key;
import dev.spoor.model.Offset;
import dev.spoor.model.Operation;
import dev.spoor.model.ScanRange;
import dev.spoor.model.TableName;
import dev.spoor.sink.TargetTable;
import dev.spoor.source.ChangeSet;
import dev.spoor.source.ChangedKeys;
import dev.spoor.source.RowEvents;
import dev.spoor.source.SourceSnapshot;
import java.util.HashMap;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.Optional;

/**
 * Finds the appends to a SQLite table whose copy lacks the rowid, and so has no key. If each
 * changed rowid is above all that the table had at the previous pull, no copied row has changed.
 */
final class AppendDetector {
  /** For each table, an upper bound of its rowids at {@link #offset}. Unknown until it changes. */
  private final Map<TargetTable, Long> maxRowids = new HashMap<>();

  private Offset offset = Offset.START;

  static boolean hasRowidKey(TargetTable table) {
    return table.mapping().table().listKeyColumns().stream()
        .anyMatch(column -> column.hasFlag(Column.Flag.ROWID));
  }

  /** Returns {@code changes} with rows instead of keys for each table that was only appended to. */
  ChangeSet convertAppends(List<TargetTable> tables, ChangeSet changes, PullResources resources) {
    if (!resources.transaction().getJobState().offset().equals(offset)) {
      maxRowids.clear();
    }
    offset = changes.nextOffset();
    Map<TableName, ChangedKeys> changedKeys = new HashMap<>(changes.changedKeys());
    Map<TableName, RowEvents> rowEvents = new HashMap<>(changes.rowEvents());
    for (TargetTable table : tables) {
      TableName name = table.getSourceName();
      ChangedKeys keys = changedKeys.get(name);
      if (changes.tablesToReconcile().contains(name)) {
        maxRowids.remove(table);
      } else if (keys != null
          && table.deletesByValue()
          && hasRowidKey(table)
          && table.getDeleteGuard() == TargetTable.DeleteGuard.NONE) {
        readAppendedRows(table, keys, resources)
            .ifPresent(
                rows -> {
                  changedKeys.remove(name);
                  rowEvents.put(
                      name,
                      (mapping, consumer) ->
                          rows.forEachRow(row -> consumer.accept(Operation.INSERT, row)));
                });
      }
    }
    return new ChangeSet(
        changedKeys,
        rowEvents,
        changes.tablesToReconcile(),
        offset,
        changes.consumedCommits(),
        changes.acknowledgement());
  }

  /** Updates the table's bound. Returns empty if a row that was copied may have changed. */
  private Optional<RowSource> readAppendedRows(
      TargetTable table, ChangedKeys keys, PullResources resources) {
    LongSummaryStatistics rowids = new LongSummaryStatistics();
    keys.getAllKeys().forEachRow(key -> rowids.accept((Long) requireNonNull(key.get(0))));
    SourceSnapshot snapshot = resources.snapshot();
    Long previous = maxRowids.get(table);
    if (previous != null && rowids.getMin() > previous) {
      maxRowids.put(table, Math.max(previous, rowids.getMax()));
      ScanRange range = ScanRange.startAfter(new Key(previous));
      RowSource rows = consumer -> snapshot.scanRange(table.mapping(), range, consumer);
      return Optional.of(resources.spillManager().createBuffer(rows));
    }
    if (snapshot.readKeyRange(table.mapping(), new Key(rowids.getMax()), 1).isEmpty()) {
      maxRowids.put(table, rowids.getMax());
    } else if (previous != null) {
      maxRowids.put(table, Math.max(previous, rowids.getMax()));
    }
    return Optional.empty();
  }
}
