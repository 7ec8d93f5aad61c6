package dev.spoor.pipeline;

import dev.spoor.io.RowSource;
import dev.spoor.model.Key;
import dev.spoor.model.TableName;
import dev.spoor.sink.TargetTable;
import dev.spoor.source.ChangeSet;
import dev.spoor.source.ChangedKeys;
import java.util.Arrays;
import java.util.stream.LongStream;

/** A set of one table's keys, in either side's representation, stored as 8-byte digests. */
final class PendingKeySet {
  private final TargetTable table;
  private final long[] digests;

  PendingKeySet(TargetTable table, RowSource keys) {
    this.table = table;
    LongStream.Builder builder = LongStream.builder();
    keys.forEachRow(key -> builder.add(computeDigest(Key.of(key))));
    this.digests = builder.build().toArray();
    Arrays.sort(digests);
  }

  static RowSource getChangedKeys(ChangeSet changes, TargetTable table) {
    ChangedKeys keys = changes.changedKeys().get(table.getSourceName());
    return keys == null ? RowSource.EMPTY : keys.getAllKeys();
  }

  /** Whether a pending change may affect any row of {@code table}. */
  static boolean coversWholeTable(ChangeSet changes, TargetTable table) {
    TableName name = table.getSourceName();
    return changes.tablesToReconcile().contains(name)
        || changes.rowEvents().containsKey(name)
        || (table.requiresFullComparison() && changes.changedKeys().containsKey(name));
  }

  boolean contains(Key key) {
    return Arrays.binarySearch(digests, computeDigest(key)) >= 0;
  }

  int size() {
    return digests.length;
  }

  /** An integer is its own digest: those arrive almost sorted, which makes the sort fast. */
  private long computeDigest(Key key) {
    Key normalized = table.normalizeKey(key);
    return normalized.values().length == 1 && normalized.get(0) instanceof Long number
        ? number
        : normalized.computeDigest();
  }
}
