package dev.spoor.pipeline.partition;

import dev.spoor.model.Key;
import dev.spoor.model.partition.ChangeRecord;
import dev.spoor.model.partition.ChangeRecord.Kind;
import dev.spoor.model.partition.EventPosition;
import dev.spoor.model.partition.UnavailableValue;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Merges the records of one topic into one change for each row. */
final class ChangeMerger {
  /** Marks a value that neither a record nor the target has. */
  static final UnavailableValue LOST = new UnavailableValue(-2);

  /** The row that a key change deleted, as it was then. Its insert may need the values. */
  @SuppressWarnings("ArrayRecordComponent")
  record MovedRow(Key key, @Nullable Object[] values) {}

  private final TopicTable table;
  private final RecordProjector projector;
  private final @Nullable EventPosition truncation;
  private final Map<Key, RowChange> changesByKey = new LinkedHashMap<>();
  private final List<RowChange> unkeyedChanges = new ArrayList<>();
  private final Map<Long, MovedRow> movedRows = new HashMap<>();

  ChangeMerger(TopicTable table, RecordProjector projector, @Nullable EventPosition truncation) {
    this.table = table;
    this.projector = projector;
    this.truncation = table.followsDeletes() ? truncation : null;
  }

  /** Adds the next record. Those of one key must come in their order. */
  void addRecord(ChangeRecord record) {
    boolean isTruncated = truncation != null && record.position().precedes(truncation);
    if (record.kind() == Kind.TRUNCATE
        || (isTruncated && table.appliesDeletes())
        || (record.kind() == Kind.TOMBSTONE && !table.hasKey())) {
      return;
    } else if (!projector.hasTableKey(record)
        || (record.kind() == Kind.UNREADABLE && !table.hasKey())) {
      addUnusableRecord(
          record, record.kind() == Kind.UNREADABLE ? record.error() : describeOtherKey());
    } else if (table.hasKey()) {
      mergeRecord(record, isTruncated);
    } else if (!record.isDelete() || table.followsDeletes()) {
      RowChange change = new RowChange(null, record);
      change.values = projector.projectRow(record, null);
      change.isDeleted = record.isDelete();
      change.isNew = true;
      if (UnavailableValue.occursIn(change.values)) {
        change.rejectForGood(
            "the record lacks a value, and the table has no key. Set REPLICA IDENTITY FULL on the source table");
      }
      unkeyedChanges.add(change);
    }
  }

  /** Parks {@code record} under its address, so that it affects no row. */
  void addUnusableRecord(ChangeRecord record, String reason) {
    RowChange change = new RowChange(null, record);
    change.rejectForGood(reason);
    unkeyedChanges.add(change);
  }

  private String describeOtherKey() {
    return "the record's key does not have the table's key columns (%s). After a change of the key, create the topic again with a new snapshot, and run with --adopt"
        .formatted(table.hasKey() ? String.join(", ", table.topic().schema().key()) : "none");
  }

  private void mergeRecord(ChangeRecord record, boolean isTruncated) {
    Key key = projector.projectKey(record);
    if (!key.isComplete()) {
      addUnusableRecord(
          record, "a value of the key is null, or does not have the type of its schema");
      return;
    }
    RowChange previous = changesByKey.get(key);
    RowChange change = new RowChange(key, record);
    change.isNew = previous == null ? record.kind() == Kind.INSERT : previous.isNew;
    if (record.row() != null) {
      change.values = projector.projectRow(record, key);
      change.isDeleted = isTruncated;
      if (UnavailableValue.occursIn(change.values)) {
        inheritValues(change, change.values, previous);
      }
    } else {
      if (record.keyChangeId() != 0) {
        @Nullable Object[] values = new Object[table.table().mapping().columns().size()];
        Arrays.setAll(values, index -> getEarlierValue(previous, index));
        movedRows.put(record.keyChangeId(), new MovedRow(key, values));
      }
      change.isDeleted = record.isDelete() || (previous != null && previous.isDeleted);
      if (previous != null && !(record.isDelete() && table.appliesDeletes())) {
        change.values = previous.values;
        change.valueSources =
            record.isDelete() && previous.values != null
                ? previous.toParkedRecord().addresses()
                : List.of();
      }
      if (record.kind() == Kind.UNREADABLE) {
        change.rejectForGood(record.error());
      }
    }
    changesByKey.put(key, change);
  }

  private void inheritValues(
      RowChange change, @Nullable Object[] values, @Nullable RowChange previous) {
    long keyChangeId = change.record.keyChangeId();
    boolean needsPreviousRecord = false;
    for (int i = 0; i < values.length; i++) {
      if (values[i] instanceof UnavailableValue) {
        values[i] =
            keyChangeId == 0 ? getEarlierValue(previous, i) : new UnavailableValue(keyChangeId);
        needsPreviousRecord |= previous != null && suppliesValue(previous.record, i);
      }
    }
    if (previous != null && keyChangeId == 0) {
      change.valueSources =
          needsPreviousRecord ? previous.toParkedRecord().addresses() : previous.valueSources;
    }
  }

  private boolean suppliesValue(ChangeRecord record, int index) {
    return record.row() == null
        || record.keyChangeId() != 0
        || !(projector.projectRow(record, null)[index] instanceof UnavailableValue);
  }

  private static @Nullable Object getEarlierValue(@Nullable RowChange previous, int index) {
    if (previous == null) {
      return UnavailableValue.UNCHANGED;
    }
    return previous.values == null || previous.record.row() == null ? LOST : previous.values[index];
  }

  Map<Key, RowChange> getChangesByKey() {
    return changesByKey;
  }

  Map<Long, MovedRow> getMovedRows() {
    return movedRows;
  }

  /** Returns all changes. An insert and a delete of equal rows without a key lose their values. */
  List<RowChange> listChanges() {
    Map<Key, Deque<RowChange>> unmatched = new HashMap<>();
    for (RowChange change : unkeyedChanges) {
      if (change.values != null && change.error.isEmpty()) {
        Deque<RowChange> equalRows =
            unmatched.computeIfAbsent(new Key(change.values), row -> new ArrayDeque<>(1));
        if (equalRows.isEmpty() || equalRows.element().isDeleted == change.isDeleted) {
          equalRows.add(change);
        } else {
          equalRows.remove().values = null;
          change.values = null;
        }
      }
    }
    return Stream.concat(changesByKey.values().stream(), unkeyedChanges.stream()).toList();
  }
}
