package dev.spoor.pipeline;

import dev.spoor.io.RowSource;
import dev.spoor.model.DeletePolicy;
import dev.spoor.model.Key;
import dev.spoor.model.Table;
import dev.spoor.model.TableName;
import dev.spoor.sink.SinkReader;
import dev.spoor.sink.TargetTable;
import dev.spoor.source.ChangeSet;
import dev.spoor.source.SourceSnapshot;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Detects a TRUNCATE that fires no trigger. Afterwards the source lacks every target key that is
 * not pending, so it suffices to probe one such key per table.
 */
final class TruncateDetector {
  private record ProbeKey(Key targetKey, Key sourceKey) {}

  /** A value is empty for a table that had no row to probe. */
  private final Map<TargetTable, Optional<ProbeKey>> probeKeys = new HashMap<>();

  private long stateVersion;

  /** Must run in each pull that consumes events, before their keys stop being pending. */
  Set<TableName> findTruncatedTables(
      List<TargetTable> tables, ChangeSet changes, SourceSnapshot source, SinkReader target) {
    if (stateVersion != target.getJobState().stateVersion()) {
      probeKeys.values().removeIf(Optional::isEmpty);
      stateVersion = target.getJobState().stateVersion();
    }
    Map<Table, Key> sourceKeys = new LinkedHashMap<>();
    for (TargetTable table : tables) {
      // Without a key, a row cannot be marked.
      DeletePolicy policy = table.mapping().deletePolicy();
      boolean followsDeletes =
          policy instanceof DeletePolicy.Apply
              || (policy instanceof DeletePolicy.SoftDelete && table.keyIndexes().length > 0);
      if (followsDeletes && !table.mapping().table().hasFlag(Table.Flag.VIEW)) {
        Optional<ProbeKey> probeKey = probeKeys.get(table);
        if (probeKey == null || changes.changedKeys().containsKey(table.getSourceName())) {
          probeKey = selectProbeKey(table, changes, source, target);
          probeKeys.put(table, probeKey);
        }
        probeKey.ifPresent(key -> sourceKeys.put(table.mapping().table(), key.sourceKey()));
      }
    }
    return source.findMissingRows(sourceKeys);
  }

  /** Call before a reconcile, which may delete the probed row. */
  void clearProbeKey(TargetTable table) {
    probeKeys.remove(table);
  }

  private Optional<ProbeKey> selectProbeKey(
      TargetTable table, ChangeSet changes, SourceSnapshot source, SinkReader target) {
    if (table.requiresFullComparison()) {
      return target.isEmpty(table)
          ? Optional.empty()
          : Optional.of(new ProbeKey(new Key(), new Key()));
    }
    RowSource excludedKeys =
        consumer -> {
          PendingKeySet.getChangedKeys(changes, table).forEachRow(consumer);
          target.readRejectedKeys(table, consumer::accept);
        };
    PendingKeySet pending = new PendingKeySet(table, excludedKeys);
    Optional<ProbeKey> previous = probeKeys.getOrDefault(table, Optional.empty());
    if (previous.isPresent() && !pending.contains(previous.get().targetKey())) {
      return previous;
    }
    return target
        .findKey(table, pending.size() + 1, key -> !pending.contains(key))
        .map(key -> new ProbeKey(key, source.toSourceKey(table.mapping(), key).orElse(new Key())));
  }
}
