package dev.spoor.sink.sql;

import dev.spoor.model.TableName;
import dev.spoor.sink.SinkTransaction;
import java.util.HashSet;
import java.util.Set;

/** Schedules reconciles of the tables that a transaction's writes may have changed indirectly. */
final class ReconcileScheduler {
  /** A stored resume point that means that a trigger wrote to the table, so it is reconciled. */
  private static final String RECHECK = "recheck";

  private final SqlSinkPlan plan;
  private final SinkTransaction transaction;
  private final Set<TableName> tablesWrittenByTriggers = new HashSet<>();
  private boolean scheduled;

  ReconcileScheduler(SqlSinkPlan plan, SinkTransaction transaction) {
    this.plan = plan;
    this.transaction = transaction;
  }

  boolean hasScheduledReconcile() {
    return scheduled;
  }

  void recordWrite(SqlTargetTable table) {
    tablesWrittenByTriggers.addAll(table.triggers().writtenTables());
  }

  /** Schedules a reconcile of those of {@code targetNames} that are tables of the job. */
  void scheduleReconciles(Set<TableName> targetNames) {
    invalidateTables(targetNames, "");
  }

  /**
   * Schedules those of a write to {@code table}, unless that write was itself part of a recheck.
   */
  void scheduleRechecks(SqlTargetTable table, Set<TableName> targetNames) {
    if (!isRecheck(table)) {
      invalidateTables(targetNames, RECHECK);
    }
  }

  /**
   * Schedules a reconcile of the tables that the target's triggers wrote. The pull that runs it
   * schedules none, so triggers that write each other's tables cannot cause an endless loop.
   */
  void scheduleTriggerRechecks() {
    if (!tablesWrittenByTriggers.isEmpty()
        && plan.tables().values().stream().noneMatch(this::isRecheck)) {
      invalidateTables(tablesWrittenByTriggers, RECHECK);
    }
  }

  /** Makes the next pull reconcile {@code table}, unless this pull stores a later state for it. */
  void invalidateTable(SqlTargetTable table) {
    transaction.setTableState(table, "", isRecheck(table) ? RECHECK : "", 0);
  }

  private boolean isRecheck(SqlTargetTable table) {
    return transaction.getTableState(table).resumePoint().equals(RECHECK);
  }

  private void invalidateTables(Set<TableName> targetNames, String resumePoint) {
    if (targetNames.isEmpty()) {
      return;
    }
    for (SqlTargetTable table : plan.tables().values()) {
      if (targetNames.contains(table.name()) && !table.getsEveryChange()) {
        transaction.setTableState(table, "", resumePoint, 0);
        scheduled = true;
      }
    }
  }
}
