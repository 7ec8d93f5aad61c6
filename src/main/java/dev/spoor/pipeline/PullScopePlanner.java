package dev.spoor.pipeline;

import dev.spoor.model.Column;
import dev.spoor.model.TableName;
import dev.spoor.sink.SinkReader;
import dev.spoor.sink.TargetTable;
import dev.spoor.source.PullScope;
import dev.spoor.state.TableState;
import java.util.HashSet;
import java.util.Set;

/** Tells a source, before it reads its log, which tables {@link TaskPlanner} will have it read. */
record PullScopePlanner(
    ReplicationPlan plan, PullOptions options, SinkReader target, Set<TargetTable> loadingTables) {
  PullScope planScope() {
    Set<TableName> tablesToRead = new HashSet<>();
    Set<TableName> tablesWithoutImages = new HashSet<>();
    boolean retriesRows = options.retryRejectedRows() || plan.mayHaveUntriedRows();
    for (TargetTable table : plan.getSinkPlan().listTables()) {
      TableState state = target.getTableState(table);
      TableName name = table.getSourceName();
      if (!plan.matchesFingerprint(table, state)
          || loadingTables.contains(table)
          || (table.getsEveryChange()
              && (!state.hasHistory() || HistoryPlanner.hasLateChanges(table, state)))
          || HistoryPlanner.hasLateChanges(table, state)
          || options.tablesToReconcile().contains(name)
          || (retriesRows && state.rejectedRowCount() > 0)) {
        tablesToRead.add(name);
      }
      if (!table.getsEveryChange() && !acceptsImages(table)) {
        tablesWithoutImages.add(name);
      }
    }
    return new PullScope(
        tablesToRead, tablesWithoutImages, options.checkTarget(), options.lastPull());
  }

  private static boolean acceptsImages(TargetTable table) {
    if (table.mapping().table().key().isEmpty()) {
      return NetRowEvents.isApplicable(table);
    }
    for (Column column : table.mapping().columns()) {
      if (column.hasFlag(Column.Flag.AS_JSON)) {
        return false;
      }
    }
    return !table.requiresFullComparison();
  }
}
