package dev.spoor.pipeline;

import static java.util.Objects.requireNonNullElse;

import dev.spoor.io.SpillManager;
import dev.spoor.model.Key;
import dev.spoor.model.Operation;
import dev.spoor.model.Row;
import dev.spoor.model.Table;
import dev.spoor.model.TableName;
import dev.spoor.sink.SinkReader;
import dev.spoor.sink.TargetTable;
import dev.spoor.source.ChangeSet;
import dev.spoor.source.ChangedKeys;
import dev.spoor.source.RowEvents;
import dev.spoor.source.SourceSnapshot;
import dev.spoor.state.TableState;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Chooses each table's tasks from the change set, the fingerprints and the pull's options. */
record TaskPlanner(
    ReplicationPlan plan,
    PullOptions options,
    SourceSnapshot source,
    SinkReader target,
    ChangeSet changes,
    SpillManager spillManager,
    Map<TargetTable, TableLoad> loads,
    LoadSettings loadSettings) {
  private static final int KEYS_PER_SPILL = 50_000;

  /** {@code onReconcile} is called for each table when a reconcile is chosen for it. */
  List<TableTask> planTasks(Consumer<TargetTable> onReconcile) {
    List<TargetTable> tables = plan.getSinkPlan().listTables();
    if (!tables.isEmpty() && tables.get(0).getsEveryChange()) {
      return new HistoryPlanner(plan, options, source, target, changes)
          .planAppenders(tables).stream()
              .<TableTask>map(
                  appender -> new TableTask.AppendHistory(appender.getTable(), appender))
              .toList();
    }
    Set<TableName> tablesToReconcile = new HashSet<>(changes.tablesToReconcile());
    tablesToReconcile.addAll(options.tablesToReconcile());
    if (source.hasUncapturedTruncate()) {
      if (!tablesToReconcile.isEmpty()
          || tables.stream()
              .anyMatch(table -> !plan.matchesFingerprint(table, target.getTableState(table)))) {
        // The probe locks every table. Only locks that follow a release can be released.
        source.releaseLocks();
      }
      tablesToReconcile.addAll(
          plan.getTruncateDetector().findTruncatedTables(tables, changes, source, target));
    }
    if (target.expectsLateWrites() && !source.listsEveryChange()) {
      // A failed pull may have written a row that has changed back since.
      tables.forEach(table -> tablesToReconcile.add(table.getSourceName()));
    }
    List<TableTask> tasks = new ArrayList<>();
    LoadPlanner loadPlanner = new LoadPlanner(plan, source, target, loadSettings);
    for (TargetTable table : tables) {
      RowEvents events = changes.rowEvents().get(table.getSourceName());
      if (events != null && NetRowEvents.isApplicable(table)) {
        events = new NetRowEvents(events, table, plan.getTransform());
      }
      TableState state = target.getTableState(table);
      boolean appendOnly = table.mapping().table().hasFlag(Table.Flag.APPEND_ONLY);
      boolean current = plan.matchesFingerprint(table, state);
      // A history table keeps its rows across schema changes. One without a fingerprint was outside
      // the job, and lacks the commits that were consumed meanwhile.
      boolean keepsHistory =
          appendOnly && !current && !state.fingerprint().isEmpty() && !target.isEmpty(table);
      boolean forcesScan =
          tablesToReconcile.contains(table.getSourceName())
              || (events != null
                  && table.requiresFullComparison()
                  && !appendOnly
                  && !NetRowEvents.isApplicable(table));
      TableTask task = forcesScan ? null : findLoad(table, state, loadPlanner);
      if (task == null) {
        task = planTask(table, state, current || keepsHistory, forcesScan, loadPlanner);
      }
      loadPlanner.recordTask(table, task);
      if (task instanceof TableTask.Reconcile) {
        onReconcile.accept(table);
      }
      if (task != null) {
        tasks.add(task);
      }
      ChangedKeys changedKeys = changes.changedKeys().get(table.getSourceName());
      if (task instanceof TableTask.ContinueLoad load && changedKeys != null) {
        // A row that is written ahead of its range makes that range's bulk insert fail.
        Predicate<Row> isSkipped =
            target.rollsBackWrites() ? load.progress()::isRemaining : key -> false;
        tasks.add(new TableTask.LookUpKeys(table, changedKeys, false, isSkipped));
      }
      if ((events != null || keepsHistory)
          && (task == null
              || task instanceof TableTask.LookUpKeys
              || task instanceof TableTask.ContinueLoad)) {
        tasks.add(new TableTask.ApplyEvents(table, requireNonNullElse(events, RowEvents.NONE)));
      }
    }
    if (target.expectsLateWrites()) {
      // A load or a reconcile skips a row that is absent or equal, which a late write may change.
      for (TableTask task : List.copyOf(tasks)) {
        ChangedKeys keys = changes.changedKeys().get(task.table().getSourceName());
        if (keys != null && task.scansWholeTable() && !task.table().requiresFullComparison()) {
          tasks.add(new TableTask.LookUpKeys(task.table(), keys, false));
        }
      }
    }
    return tasks;
  }

  /** Returns null unless a load of {@code table} has begun under its current fingerprint. */
  private @Nullable TableTask findLoad(
      TargetTable table, TableState state, LoadPlanner loadPlanner) {
    String fingerprint = plan.getFingerprint(table);
    TableLoad load = loads.get(table);
    if (load != null && load.getProgress().fingerprint().equals(fingerprint)) {
      return new TableTask.ContinueLoad(table, load.getProgress(), load.getRowCount());
    }
    // An earlier version committed rows that are newer than the offset.
    return state
        .findResumeKey(fingerprint)
        .filter(key -> source.listsEveryChange())
        .map(
            key ->
                new TableTask.ContinueLoad(
                    table, loadPlanner.resumeAfterKey(table, key), state.loadedRowCount()))
        .orElse(null);
  }

  private @Nullable TableTask planTask(
      TargetTable table,
      TableState state,
      boolean trusted,
      boolean forcesScan,
      LoadPlanner loadPlanner) {
    if (trusted && !forcesScan) {
      ChangedKeys changedKeys = changes.changedKeys().get(table.getSourceName());
      boolean retry = options.retryRejectedRows() && state.rejectedRowCount() > 0;
      if (changedKeys == null && !retry) {
        return null;
      }
      ChangedKeys keys = changedKeys == null ? new ChangedKeys(spillManager) : changedKeys;
      if (!table.requiresFullComparison()
          && !table.mapping().table().hasFlag(Table.Flag.APPEND_ONLY)
          && (!retry || addRejectedKeys(table, keys))) {
        return new TableTask.LookUpKeys(table, keys, retry);
      }
    }
    plan.getTruncateDetector().clearProbeKey(table);
    if (!trusted
        && table.getDeleteGuard() == TargetTable.DeleteGuard.NONE
        && loadPlanner.awaitsParent(table)) {
      return new TableTask.Postpone(table);
    } else if (!target.isEmpty(table)) {
      return new TableTask.Reconcile(table);
    }
    // Readers of a table that is following must not see a part of its rows.
    return trusted ? new TableTask.Load(table, false) : loadPlanner.planLoad(table);
  }

  /** Returns false if a rejected key cannot be converted to a source key. */
  private boolean addRejectedKeys(TargetTable table, ChangedKeys keys) {
    AtomicBoolean allConverted = new AtomicBoolean(true);
    Consumer<Key> addKey =
        key -> {
          keys.addKey(key, Operation.UPDATE);
          if (keys.getChangeCount() % KEYS_PER_SPILL == 0) {
            keys.spillToDisk();
          }
        };
    target.readRejectedKeys(
        table,
        key ->
            source
                .toSourceKey(table.mapping(), key)
                .ifPresentOrElse(addKey, () -> allConverted.set(false)));
    return allConverted.get();
  }
}
