package dev.spoor.pipeline;

import dev.spoor.error.StalePlanException;
import dev.spoor.io.RowSource;
import dev.spoor.io.SpillManager;
import dev.spoor.model.Key;
import dev.spoor.model.Offset;
import dev.spoor.model.Row;
import dev.spoor.model.RowCodec;
import dev.spoor.sink.SinkReader;
import dev.spoor.sink.TargetTable;
import dev.spoor.source.ChangeSet;
import dev.spoor.source.SourceSnapshot;
import dev.spoor.state.JobLock;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalInt;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Compares a range of one table's keys, first without a lock. Keys that differ and are neither
 * pending nor rejected are compared again under the job's lock.
 */
record RangeComparator(JobPlanner planner, ReplicationPlan plan, TargetTable table) {
  SourceSnapshot openSnapshot() {
    return planner.getSource().openSnapshot(plan.getSourcePlan());
  }

  SinkReader openReader() {
    return planner.getSink().openLiveReader(plan.getSinkPlan());
  }

  /**
   * Returns the number of differing rows, or empty if a pending change may affect any row.
   *
   * @param fromSource true to count the source's {@code keys} that are missing or different in the
   *     target; false to count the target's {@code keys} that the source lacks
   */
  OptionalInt countDifferences(List<Key> keys, boolean fromSource) {
    Map<Key, Long> expected;
    try (SourceSnapshot source = openSnapshot()) {
      expected = hashSourceRows(source, keys, fromSource);
    }
    List<Key> candidates =
        keys.stream()
            .filter(key -> expected.containsKey(table.normalizeKey(key)) == fromSource)
            .toList();
    if (candidates.isEmpty()) {
      return OptionalInt.of(0);
    }
    List<Key> differingKeys;
    try (SinkReader target = openReader()) {
      differingKeys =
          findDifferences(candidates, expected, hashTargetRows(target, candidates), fromSource);
      removeRejectedKeys(target, differingKeys);
    }
    return differingKeys.isEmpty()
        ? OptionalInt.of(0)
        : confirmDifferences(differingKeys, fromSource);
  }

  /** Reads both sides under the job's lock, so the log lists every change the target lacks. */
  private OptionalInt confirmDifferences(List<Key> differingKeys, boolean fromSource) {
    try (SpillManager spillManager = new SpillManager();
        JobLock lock = planner.getStateStore().acquireLock();
        SinkReader target = openReader()) {
      Map<Key, Long> actual = hashTargetRows(target, differingKeys);
      removeRejectedKeys(target, differingKeys);
      if (!target.matchesPlan() || !plan.matchesFingerprint(table, target.getTableState(table))) {
        throw new StalePlanException.SchemaChanged("the target's schema changed");
      }
      try (SourceSnapshot source = openSnapshot()) {
        lock.close();
        if (!source.matchesPlan()) {
          throw new StalePlanException.SchemaChanged("the source's schema changed");
        }
        Offset offset = target.getJobState().offset();
        ChangeSet changes =
            source.rewindTo(offset)
                ? ChangeSet.NONE
                : source.readChanges(offset, false, spillManager);
        if (PendingKeySet.coversWholeTable(changes, table)) {
          return OptionalInt.empty();
        }
        var pending = new PendingKeySet(table, PendingKeySet.getChangedKeys(changes, table));
        differingKeys.removeIf(pending::contains);
        Map<Key, Long> expected = hashSourceRows(source, differingKeys, fromSource);
        return OptionalInt.of(findDifferences(differingKeys, expected, actual, fromSource).size());
      }
    }
  }

  private List<Key> findDifferences(
      List<Key> keys, Map<Key, Long> expected, Map<Key, Long> actual, boolean fromSource) {
    List<Key> differing = new ArrayList<>();
    for (Key key : keys) {
      Key normalizedKey = table.normalizeKey(key);
      if (expected.containsKey(normalizedKey) == fromSource
          && !Objects.equals(expected.get(normalizedKey), actual.get(normalizedKey))) {
        differing.add(key);
      }
    }
    return differing;
  }

  private void removeRejectedKeys(SinkReader target, List<Key> keys) {
    if (!keys.isEmpty()) {
      RowSource rejectedKeys = consumer -> target.readRejectedKeys(table, consumer::accept);
      keys.removeIf(new PendingKeySet(table, rejectedKeys)::contains);
    }
  }

  private Map<Key, Long> hashSourceRows(SourceSnapshot source, List<Key> keys, boolean fromSource) {
    Stream<Key> converted =
        fromSource
            ? keys.stream()
            : keys.stream().flatMap(key -> source.toSourceKey(table.mapping(), key).stream());
    List<Key> sourceKeys = converted.filter(Key::isComplete).toList();
    RowSource rows = consumer -> source.lookUpRows(table.mapping(), sourceKeys, consumer);
    var executor = new TransformExecutor(plan.getTransform(), table);
    return hashRows(executor.transformRows(rows), table::normalizeSourceRow);
  }

  private Map<Key, Long> hashTargetRows(SinkReader target, List<Key> keys) {
    return hashRows(
        consumer -> target.lookUpRows(table, keys, consumer), table::normalizeTargetRow);
  }

  /** Returns the hash of each row, by normalized key. */
  private Map<Key, Long> hashRows(RowSource rows, Function<Row, Key> normalize) {
    Map<Key, Long> hashes = new HashMap<>();
    rows.forEachRow(
        row ->
            hashes.put(
                table.normalizeKey(Key.of(row, table.keyIndexes())),
                table.isByteIdentical()
                    ? RowCodec.computeDigest(row.values())
                    : normalize.apply(row).computeDigest()));
    return hashes;
  }
}
