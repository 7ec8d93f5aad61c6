package dev.spoor.pipeline;

import static java.util.Objects.requireNonNull;

import dev.spoor.model.ChangeRow;
import dev.spoor.model.Key;
import dev.spoor.model.Operation;
import dev.spoor.model.Row;
import dev.spoor.source.RowChange;
import java.util.Arrays;
import java.util.function.Consumer;
import java.util.function.IntPredicate;
import java.util.function.ObjLongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * For {@link HistoryComparator}: the versions of one row, or of the equal rows of a table without a
 * key.
 */
final class RowVersions {
  /** The index of a change that follows all pending ones. */
  static final long AT_END = -1;

  private static final long PENDING_POSITION = Long.MAX_VALUE;

  record Version(ChangeRow change, Key normalized) {}

  private final HistoryTable table;
  private final HistoryMatcher matcher;
  private final HistoryComparator.Options options;
  private final HistoryComparator.Corrector corrector;
  private final ObjLongConsumer<ChangeRow> writer;
  private @Nullable Version latest;
  private long position = Long.MIN_VALUE;
  private long rowCount;

  /** The index of {@link #latest} if it is pending. It is held until it may be completed. */
  private long heldIndex = -1;

  private @Nullable Version source;
  private long sourceRowCount;
  private boolean isRejected;

  private long unknownCount;

  /**
   * {@code writer} gets each change with the index of the pending change that it is or precedes.
   */
  RowVersions(
      HistoryTable table,
      HistoryMatcher matcher,
      HistoryComparator.Options options,
      HistoryComparator.Corrector corrector,
      ObjLongConsumer<ChangeRow> writer) {
    this.table = table;
    this.matcher = matcher;
    this.options = options;
    this.corrector = corrector;
    this.writer = writer;
  }

  void addEntry(HistoryComparator.Origin origin, long number, Version version) {
    switch (origin) {
      case TARGET -> setLatest(version, number);
      case REJECTED -> isRejected = true;
      case PENDING -> addPending(completeBefore(version), number);
      case SOURCE -> {
        source = version;
        // Steps can give one key to several rows.
        sourceRowCount = matcher.hasKey() ? 1 : sourceRowCount + 1;
      }
    }
  }

  private void setLatest(Version version, long versionPosition) {
    boolean isDelete = version.change().action() == Operation.DELETE;
    if (!matcher.hasKey()) {
      rowCount += isDelete ? -1 : 1;
    } else if (versionPosition >= position) {
      rowCount = isDelete ? 0 : 1;
    }
    if (versionPosition >= position) {
      latest = version;
      position = versionPosition;
    }
  }

  /** The previous pending change has the old values that the log lacks of the next. */
  private Version completeBefore(Version version) {
    ChangeRow change = version.change();
    if (change.before() == null
        || position != PENDING_POSITION
        || rowCount <= 0
        || !matcher.hasKey()) {
      return version;
    }
    Row previous = requireNonNull(latest).change();
    @Nullable Object[] values = change.before().values().clone();
    for (int index : table.getValueIndexes()) {
      if (RowChange.UNKNOWN.equals(values[index]) && !matcher.lacksValue(previous, index)) {
        values[index] = previous.get(index);
      }
    }
    Row before = Row.of(values);
    return new Version(
        change.withRows(change.action() == Operation.DELETE ? before : change.row(), before),
        version.normalized());
  }

  private void addPending(Version version, long index) {
    releaseChange();
    ChangeRow change = version.change();
    Row before = change.before();
    if (options.checksChanges() && (matcher.hasKey() || (before != null && rowCount <= 0))) {
      Version expected =
          before == null
              ? null
              : new Version(ChangeRow.ofInsert(before, null), table.normalizeRow(before));
      correctRow(expected, before == null ? 0 : 1, index, change.time());
    }
    setLatest(version, PENDING_POSITION);
    heldIndex = index;
  }

  /** Writes the remaining changes, and returns the number of those that lack a value. */
  long finishRow() {
    if (heldIndex >= 0 && source != null && rowCount > 0 && matcher.hasKey()) {
      completeLatest(requireNonNull(latest).change(), source.change());
    }
    releaseChange();
    correctRow(source, sourceRowCount, AT_END, null);
    return unknownCount;
  }

  /** The source's row has the values that the log lacks of the row's last change. */
  private void completeLatest(ChangeRow change, Row current) {
    @Nullable Object[] values = change.values().clone();
    for (int index : table.getValueIndexes()) {
      values[index] = matcher.lacksValue(change, index) ? current.get(index) : values[index];
    }
    latest =
        new Version(
            change.withRows(Row.of(values), change.before()), table.normalizeRow(Row.of(values)));
  }

  private void releaseChange() {
    if (heldIndex >= 0) {
      ChangeRow change = requireNonNull(latest).change();
      // Only an endpoint gets the old row of an update.
      Row before = table.appendsRows() ? null : change.before();
      boolean lacksValue =
          Arrays.stream(table.getValueIndexes())
              .anyMatch(
                  i ->
                      RowChange.UNKNOWN.equals(change.get(i))
                          || (before != null
                              && RowChange.UNKNOWN.equals(before.get(i))
                              && !matcher.isNewColumn(i)));
      unknownCount += lacksValue ? 1 : 0;
      writeChange(heldIndex, change);
      heldIndex = -1;
    }
  }

  /**
   * Writes the changes from {@link #latest} to {@code expected}, before the one at {@code index}.
   */
  private void correctRow(
      @Nullable Version expected, long expectedCount, long index, @Nullable String time) {
    // An endpoint's state store has only a hash of the row.
    Row before =
        latest == null || (!table.appendsRows() && position != PENDING_POSITION)
            ? null
            : latest.change().row();
    Consumer<ChangeRow> write = change -> writeChange(index, corrector.completeChange(change));
    if (isRejected
        || (source == null && latest != null && matcher.precedesKey(latest.normalized()))) {
      return;
    } else if (expected != null
        && rowCount == 1
        && matcher.hasKey()
        && !matchesLatest(expected, index != AT_END)) {
      write.accept(ChangeRow.ofUpdate(before, expected.change().row(), time));
    }
    for (; rowCount < expectedCount; rowCount++) {
      write.accept(
          ChangeRow.ofInsert(
              requireNonNull(expected == null ? latest : expected).change().row(), time));
    }
    for (; rowCount > expectedCount; rowCount--) {
      write.accept(
          new ChangeRow(
              Operation.DELETE, requireNonNull(latest).change().row(), before, time, false, 0));
    }
  }

  /** With {@code isLogged}, {@code expected} is from the log, and may lack values. */
  private boolean matchesLatest(Version expected, boolean isLogged) {
    Version version = requireNonNull(latest);
    IntPredicate isIgnored =
        index ->
            isLogged
                && (matcher.lacksValue(expected.change(), index)
                    || (position == PENDING_POSITION
                        && matcher.lacksValue(version.change(), index)));
    return !options.comparesValues()
        || matcher.matchesValues(version.normalized(), position, expected.normalized(), isIgnored);
  }

  private void writeChange(long index, ChangeRow change) {
    ChangeRow known =
        change.withRows(
            clearUnknownValues(change.row()),
            change.before() == null ? null : clearUnknownValues(change.before()));
    writer.accept(known, index);
  }

  private static Row clearUnknownValues(Row row) {
    @Nullable Object[] values = row.values().clone();
    HistoryTable.clearUnknownValues(values);
    return Row.of(values);
  }
}
