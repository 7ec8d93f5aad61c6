package dev.spoor.pipeline;

import dev.spoor.model.ChangeRow;
import dev.spoor.model.Key;
import dev.spoor.model.Row;
import dev.spoor.sink.SinkReader;
import dev.spoor.sink.TargetTable;
import dev.spoor.state.TableState;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.LongStream;
import org.apache.commons.lang3.mutable.MutableLong;

/** Reads what a target has of one history. It must be read before a pull's first write. */
final class StoredHistory {
  /** More rows than a failed pull can have in flight, so an empty window follows its last row. */
  private static final int LOOKUP_WINDOW = 10_000;

  private final HistoryTable table;
  private final TargetTable target;
  private final SinkReader reader;

  /** The rows after this position are from a pull that did not commit. */
  private final long committedLimit;

  private long lastPosition;
  private long lastUncommittedPosition;

  /** {@code mayHaveUncommitted} is true if a failed pull may have left rows in the target. */
  StoredHistory(HistoryTable table, SinkReader reader, boolean mayHaveUncommitted) {
    this.table = table;
    this.target = table.getTarget();
    this.reader = reader;
    TableState state = reader.getTableState(target);
    this.lastPosition = HistoryState.of(state).position();
    this.committedLimit =
        table.appendsRows() && mayHaveUncommitted && state.hasHistory()
            ? lastPosition
            : Long.MAX_VALUE;
  }

  /** Returns the highest committed position among the stored state and the rows that were read. */
  long getLastPosition() {
    return lastPosition;
  }

  /** Returns the highest position of the uncommitted rows that were read, or 0. */
  long getLastUncommittedPosition() {
    return lastUncommittedPosition;
  }

  /** Adds the committed rows and the rejected ones to {@code comparator}. */
  void addRows(HistoryComparator comparator) {
    reader.scanRows(
        target,
        row -> {
          Row restored = target.restoreRow(row);
          if (isCommitted(restored)) {
            comparator.addTargetRow(row, restored);
          }
        });
    readRejectedRows(comparator::addRejectedRow);
  }

  void readRejectedRows(Consumer<ChangeRow> consumer) {
    if (reader.getTableState(target).hasHistory()) {
      reader.readRejectedKeys(
          target,
          key -> {
            ChangeRow row = ChangeRow.fromRejectedKey(target.columns(), key);
            if (isCommitted(row)) {
              consumer.accept(row);
            }
          });
    }
  }

  /** Counts the rejected rows with a value whose column has since been dropped or renamed. */
  long countIncompleteRejectedRows() {
    List<String> columns = new ArrayList<>(target.columns());
    columns.addAll(target.mapping().listExcludedNames());
    MutableLong rowCount = new MutableLong();
    reader.readRejectedKeys(
        target, key -> rowCount.add(ChangeRow.hasOtherValue(columns, key) ? 1 : 0));
    return rowCount.longValue();
  }

  /** Finds the rows that a failed pull has left in a target without transactions. */
  void findUncommittedRows() {
    if (committedLimit == Long.MAX_VALUE) {
      return;
    }
    readRejectedRows(row -> {});
    for (long after = committedLimit; ; after += LOOKUP_WINDOW) {
      List<Key> keys =
          LongStream.rangeClosed(after + 1, after + LOOKUP_WINDOW).mapToObj(Key::new).toList();
      reader.lookUpRows(target, keys, row -> isCommitted(target.restoreRow(row)));
      if (lastUncommittedPosition <= after) {
        return;
      }
    }
  }

  private boolean isCommitted(Row row) {
    long position = table.getPosition(row);
    if (position > committedLimit) {
      lastUncommittedPosition = Math.max(lastUncommittedPosition, position);
      return false;
    }
    lastPosition = Math.max(lastPosition, position);
    return true;
  }
}
