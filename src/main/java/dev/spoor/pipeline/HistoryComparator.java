package dev.spoor.pipeline;

import static java.util.Objects.requireNonNull;

import dev.spoor.io.RowPartitioner;
import dev.spoor.io.SpillManager;
import dev.spoor.io.SpillableRowBuffer;
import dev.spoor.model.ChangeRow;
import dev.spoor.model.Key;
import dev.spoor.model.Operation;
import dev.spoor.model.Row;
import dev.spoor.model.RowCodec;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.ObjLongConsumer;
import org.apache.commons.lang3.ArrayUtils;
import org.apache.commons.lang3.mutable.MutableLong;

/**
 * Finds the changes that a history lacks, in bounded memory. For each row, the latest version in
 * the target must be the one that its first pending change starts from, each change must start from
 * the previous one's result, and the last result must be the source's row.
 */
final class HistoryComparator {
  /** Completes a change that no log has. */
  interface Corrector {
    /** The time of {@code correction} is that of the row's next change, or null if it has none. */
    ChangeRow completeChange(ChangeRow correction);
  }

  /**
   * @param checksChanges whether a pending change must start from the previous version
   * @param comparesValues whether two versions can differ, other than by one being absent
   */
  record Options(boolean checksChanges, boolean comparesValues) {}

  /** An entry is the identity's digest, one of these, a number, a normalized row and a change. */
  enum Origin {
    /** The number is the position. */
    TARGET,
    /** An endpoint has rejected a change of the row, so its version there is unknown. */
    REJECTED,
    /** The number is the change's index among the pending ones. */
    PENDING,
    SOURCE
  }

  private static final int HEADER_LENGTH = 4;

  private final HistoryTable table;
  private final HistoryMatcher matcher;
  private final Options options;
  private final SpillManager spillManager;
  private final SpillableRowBuffer targetEntries;
  private final SpillableRowBuffer sourceEntries;
  private long pendingCount;

  private long incompleteCount;

  HistoryComparator(
      HistoryTable table, HistoryMatcher matcher, Options options, SpillManager spillManager) {
    this.table = table;
    this.matcher = matcher;
    this.options = options;
    this.spillManager = spillManager;
    this.targetEntries = spillManager.createBuffer();
    this.sourceEntries = spillManager.createBuffer();
  }

  /** Adds a row of the target's scan, which {@code restored} has with writable values. */
  void addTargetRow(Row targetRow, Row restored) {
    addStoredRow(table.getTarget().normalizeTargetRow(targetRow), restored);
  }

  void addRejectedRow(ChangeRow rejected) {
    Key normalized = table.normalizeRow(rejected);
    if (table.appendsRows() || !matcher.hasKey()) {
      addStoredRow(normalized, rejected.row());
    } else {
      addEntry(targetEntries, Origin.REJECTED, 0, normalized, rejected);
    }
  }

  private void addStoredRow(Key normalized, Row row) {
    Operation action = table.isDelete(row) ? Operation.DELETE : Operation.INSERT;
    addEntry(
        targetEntries,
        Origin.TARGET,
        table.getPosition(row),
        normalized,
        new ChangeRow(action, row, null, null, false, 0));
  }

  /** Adds the next pending change, and returns the digest of its row's identity. */
  long addPendingChange(ChangeRow change) {
    return addEntry(
        sourceEntries, Origin.PENDING, pendingCount++, table.normalizeRow(change), change);
  }

  /** Adds a row of the source, after all pending changes. */
  void addSourceRow(Row row) {
    addEntry(
        sourceEntries, Origin.SOURCE, 0, table.normalizeRow(row), ChangeRow.ofInsert(row, null));
  }

  private long addEntry(
      SpillableRowBuffer entries, Origin origin, long number, Key normalized, ChangeRow change) {
    long digest = matcher.identifyRow(normalized).computeDigest();
    Object[] header = {digest, origin.name(), number, RowCodec.encodeValues(normalized.values())};
    entries.accept(new Key(ArrayUtils.addAll(header, change.packRow().values())));
    return digest;
  }

  /** Returns the number of pending changes that were passed on with null for an unlogged value. */
  long getIncompleteCount() {
    return incompleteCount;
  }

  /** Passes on the pending changes in their order, with the missing ones where they belong. */
  void compareRows(Corrector corrector, Consumer<ChangeRow> consumer) {
    SpillableRowBuffer output = spillManager.createBuffer();
    MutableLong nextIndex = new MutableLong(pendingCount);
    ObjLongConsumer<ChangeRow> writer =
        (change, index) -> {
          Long order = index == RowVersions.AT_END ? nextIndex.getAndIncrement() : index;
          output.accept(new Key(ArrayUtils.insert(0, change.packRow().values(), (Object) order)));
        };
    RowPartitioner.forEachPartition(
        List.of(targetEntries, sourceEntries),
        partition -> {
          Map<Key, RowVersions> rows = new LinkedHashMap<>();
          partition.forEachRow(
              entry -> {
                Key normalized =
                    new Key(
                        RowCodec.decodeValues(
                            ByteBuffer.wrap((byte[]) requireNonNull(entry.get(3)))));
                rows.computeIfAbsent(
                        matcher.identifyRow(normalized),
                        key -> new RowVersions(table, matcher, options, corrector, writer))
                    .addEntry(
                        Origin.valueOf((String) requireNonNull(entry.get(1))),
                        (Long) requireNonNull(entry.get(2)),
                        new RowVersions.Version(unpackChange(entry, HEADER_LENGTH), normalized));
              });
          rows.values().forEach(row -> incompleteCount += row.finishRow());
        });
    RowPartitioner.forEachPartition(
        List.of(output),
        partition -> {
          List<Row> rows = new ArrayList<>();
          partition.forEachRow(rows::add);
          rows.sort(Comparator.comparing(row -> (Long) requireNonNull(row.get(0))));
          rows.forEach(row -> consumer.accept(unpackChange(row, 1)));
        });
  }

  private static ChangeRow unpackChange(Row row, int offset) {
    return ChangeRow.unpackRow(
        Row.of(Arrays.copyOfRange(row.values(), offset, row.values().length)));
  }
}
