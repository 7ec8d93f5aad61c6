package dev.spoor.pipeline;

import dev.spoor.context.Clock;
import dev.spoor.error.StalePlanException;
import dev.spoor.io.SpillManager;
import dev.spoor.model.Operation;
import dev.spoor.model.TableName;
import dev.spoor.sink.SinkTransaction;
import dev.spoor.source.ChangeSet;
import dev.spoor.source.ChangedKeys;
import dev.spoor.source.SourceSnapshot;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Starts pulls. A pull applies one source snapshot in one target transaction, and each of its
 * phases returns the next: {@link #openPull} an {@link OpenPull}, whose commit returns a {@link
 * CommittedPull}.
 */
public final class PullExecutor {
  private PullExecutor() {}

  /**
   * Takes the job's lock, continues the loads, opens the source's snapshot, reads its log and plans
   * each table's task.
   *
   * @throws StalePlanException if {@code plan} no longer holds
   */
  public static OpenPull openPull(
      JobPlanner planner, ReplicationPlan plan, PullOptions options, LoadPhase loadPhase) {
    SinkTransaction transaction = planner.getSink().beginTransaction(plan.getSinkPlan());
    SpillManager spillManager = new SpillManager();
    SourceSnapshot snapshot = null;
    try {
      if (!FailedTables.findTrustedTables(plan, planner.getStateStore()).isEmpty()) {
        throw new StalePlanException.LockLost("another process has reconciled a failed table");
      }
      loadPhase.continueLoads(transaction);
      if (loadPhase.isPlanOutdated()) {
        return new OpenPull(planner.getJob(), plan, loadPhase, transaction);
      }
      var scopePlanner =
          new PullScopePlanner(plan, options, transaction, loadPhase.getLoads().keySet());
      snapshot =
          planner.getSource().openPullSnapshot(plan.getSourcePlan(), scopePlanner::planScope);
      PullResources resources =
          new PullResources(planner.getContext(), snapshot, transaction, spillManager);
      long checkNanos = checkSchemas(resources, options.checkSource(), options.checkTarget());
      ChangeSet changes =
          snapshot.readChanges(
              transaction.getJobState().offset(), options.lastPull(), spillManager);
      changes =
          plan.getAppendDetector()
              .convertAppends(plan.getSinkPlan().listTables(), changes, resources);
      if (plan.mayHaveUntriedRows() && !options.retryRejectedRows()) {
        changes = addUntriedKeys(changes, resources);
      }
      List<TableTask> tasks =
          new TaskPlanner(
                  plan,
                  options,
                  snapshot,
                  transaction,
                  changes,
                  spillManager,
                  loadPhase.getLoads(),
                  loadPhase.getSettings())
              .planTasks(
                  new RetainedRowsCheck(plan.getTransform(), resources, changes)::checkTable);
      if (tasks.stream().anyMatch(TableTask::isLarge)) {
        checkNanos += checkSchemas(resources, !options.checkSource(), !options.checkTarget());
      }
      return new OpenPull(
          planner.getJob(),
          plan,
          options,
          loadPhase,
          loadPhase.suspendLoads(tasks, resources),
          changes,
          tasks,
          checkNanos);
    } catch (RuntimeException e) {
      if (snapshot != null) {
        snapshot.close();
      }
      spillManager.close();
      transaction.close();
      throw e;
    }
  }

  private static ChangeSet addUntriedKeys(ChangeSet changes, PullResources resources) {
    Map<TableName, ChangedKeys> keysByTable = new HashMap<>(changes.changedKeys());
    resources
        .transaction()
        .takeUntriedKeys()
        .forEach(
            (table, keys) -> {
              ChangedKeys changedKeys =
                  keysByTable.computeIfAbsent(
                      table.getSourceName(), name -> new ChangedKeys(resources.spillManager()));
              keys.stream()
                  .flatMap(key -> resources.snapshot().toSourceKey(table.mapping(), key).stream())
                  .forEach(key -> changedKeys.addKey(key, Operation.UPDATE));
            });
    return new ChangeSet(
        keysByTable,
        changes.rowEvents(),
        changes.tablesToReconcile(),
        changes.nextOffset(),
        changes.consumedCommits(),
        changes.acknowledgement());
  }

  /** Returns the duration of the checks in nanoseconds. */
  private static long checkSchemas(
      PullResources resources, boolean checkSource, boolean checkTarget) {
    Clock clock = resources.context().getClock();
    long startNanos = clock.nanoTime();
    if ((checkSource && !resources.snapshot().matchesPlan())
        || (checkTarget && !resources.transaction().matchesPlan())) {
      throw new StalePlanException.SchemaChanged("the schema of the source or the target changed");
    }
    return clock.nanoTime() - startNanos;
  }
}
