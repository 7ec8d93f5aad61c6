package dev.spoor.pipeline;

import dev.spoor.config.HistoryRules;
import dev.spoor.config.JobConfig;
import dev.spoor.model.HistoryMappings;
import dev.spoor.model.Key;
import dev.spoor.model.Table;
import dev.spoor.model.TableMapping;
import dev.spoor.model.TableName;
import dev.spoor.sink.SinkReader;
import dev.spoor.sink.TargetTable;
import dev.spoor.source.ChangeSet;
import dev.spoor.source.SourcePlan;
import dev.spoor.source.SourceSnapshot;
import dev.spoor.source.TableChanges;
import dev.spoor.state.TableState;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Chooses the work of one pull for each table that gets every change. */
record HistoryPlanner(
    ReplicationPlan plan,
    PullOptions options,
    SourceSnapshot source,
    SinkReader target,
    ChangeSet changes) {

  /**
   * Why a pull compares a history with its source, instead of only appending the logged changes.
   *
   * @param hasGap whether the capture is known to have missed changes
   * @param isTruncated whether deletes are expected that the log does not list
   * @param isRequested whether a command, a schedule or an inexact event asks for it
   */
  record Comparison(boolean hasGap, boolean isTruncated, boolean isRequested) {}

  /** Returns the mappings for which the job's sink plans its tables. */
  static List<TableMapping> toTargetMappings(
      JobConfig job, boolean storesDocuments, List<TableMapping> mappings) {
    if (!HistoryRules.logsEveryChange(job)) {
      return mappings;
    }
    return mappings.stream()
        .map(
            m ->
                job.target().endpoint().isPresent()
                    ? HistoryMappings.toEvents(m)
                    : HistoryMappings.toAppendedChanges(m, storesDocuments))
        .toList();
  }

  /**
   * Tells the queue of a history all failed tables, whose changes it must keep for their recovery.
   */
  static SourcePlan holdFailedTables(
      JobConfig job, SourcePlan sourcePlan, Map<String, String> causes) {
    return HistoryRules.logsEveryChange(job) && !job.capture().readsServerLog()
        ? sourcePlan.withFailedTables(causes)
        : sourcePlan;
  }

  static TableChanges getChanges(ChangeSet changes, TargetTable table) {
    return (TableChanges)
        changes.rowEvents().getOrDefault(table.getSourceName(), TableChanges.UNCHANGED);
  }

  /** Returns an appender for each of {@code tables} that has work. */
  List<HistoryAppender> planAppenders(List<TargetTable> tables) {
    Set<TableName> emptiedTables = findEmptiedTables(tables);
    List<HistoryAppender> appenders = new ArrayList<>();
    for (TargetTable table : tables) {
      TableName name = table.getSourceName();
      TableState tableState = target.getTableState(table);
      TableChanges logged = getChanges(changes, table);
      boolean retries =
          tableState.hasHistory()
              && tableState.rejectedRowCount() > 0
              && (options.retryRejectedRows() || mayHaveExcludedValues(table, tableState));

      var comparison =
          new Comparison(
              changes.tablesToReconcile().contains(name),
              logged.getCoverage() == TableChanges.Coverage.TRUNCATED
                  || emptiedTables.contains(name)
                  || lacksRows(table, logged),
              options.tablesToReconcile().contains(name)
                  || logged.getCoverage() == TableChanges.Coverage.UNCERTAIN
                  || hasLateChanges(table, tableState));
      boolean compares =
          comparison.hasGap()
              || comparison.isTruncated()
              || comparison.isRequested()
              || !tableState.hasHistory()
              || !plan.matchesFingerprint(table, tableState);
      if (compares || retries || changes.rowEvents().containsKey(name)) {
        appenders.add(
            new HistoryAppender(
                new HistoryTable(plan, table),
                tableState,
                logged,
                compares ? comparison : null,
                retries));
      }
    }
    return appenders;
  }

  /** A parked change keeps the values of a newly excluded column until it is written again. */
  private boolean mayHaveExcludedValues(TargetTable table, TableState state) {
    return !plan.matchesFingerprint(table, state)
        && !table.columns().containsAll(HistoryState.of(state).columnStarts().keySet())
        && !table.mapping().listExcludedNames().isEmpty();
  }

  /** A parked change that an endpoint has accepted since may have overwritten a newer one. */
  static boolean hasLateChanges(TargetTable table, TableState state) {
    if (!table.getsEveryChange() || table.mapping().table().hasFlag(Table.Flag.APPEND_ONLY)) {
      return false;
    }
    long retriedCount = HistoryState.of(state).retriedCount();
    return retriedCount > 0 && retriedCount != state.rejectedRowCount();
  }

  /** Finds, in one round trip, the tables without changes that have lost all their rows. */
  private Set<TableName> findEmptiedTables(List<TargetTable> tables) {
    if (!source.hasUncapturedTruncate() || tables.isEmpty()) {
      return Set.of();
    }
    Map<Table, Key> anyRows = new LinkedHashMap<>();
    for (TargetTable table : tables) {
      if (!changes.rowEvents().containsKey(table.getSourceName())
          && HistoryState.of(target.getTableState(table)).rowCount() > 0) {
        anyRows.put(table.mapping().table(), new Key());
      }
    }
    return source.findMissingRows(anyRows);
  }

  /** A table that may have been truncated is no larger than its changes, so it is counted. */
  private boolean lacksRows(TargetTable table, TableChanges logged) {
    TableState state = target.getTableState(table);
    if (!state.hasHistory() || !logged.mayBeTruncated()) {
      return false;
    }
    HistoryTable history = new HistoryTable(plan, table);
    long expectedCount =
        HistoryState.of(state).rowCount() + history.readChanges(logged, change -> {});
    return history.scanRows(source, row -> {}) < expectedCount;
  }
}
