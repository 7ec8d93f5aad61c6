package dev.spoor.sink.sql;

import dev.spoor.error.StalePlanException;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.model.LoadProgress;
import dev.spoor.model.TableName;
import dev.spoor.sink.TargetTable;
import dev.spoor.state.TableState;
import dev.spoor.state.sql.StateTables;
import dev.spoor.state.sql.TableRegistration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Buffers the table states of one transaction, and commits them with its rows. */
final class TableStateWriter {
  private final StateTables stateTables;
  private final SqlSinkPlan plan;
  private final TableRegistrationCache registrations;
  private final RejectedRowWriter rejectedRows;
  private final Map<TableName, TableState> pendingStates = new HashMap<>();

  TableStateWriter(
      StateTables stateTables,
      SqlSinkPlan plan,
      TableRegistrationCache registrations,
      RejectedRowWriter rejectedRows) {
    this.stateTables = stateTables;
    this.plan = plan;
    this.registrations = registrations;
    this.rejectedRows = rejectedRows;
  }

  void setState(TargetTable table, TableState state) {
    pendingStates.put(table.getSourceName(), state);
  }

  boolean hasChanges() {
    return !pendingStates.isEmpty() || !rejectedRows.changedTables.isEmpty();
  }

  /** Whether a table will be loading in ranges after the commit. */
  boolean hasUnfinishedLoad() {
    return plan.tables().values().stream()
        .map(
            table ->
                pendingStates.getOrDefault(
                    table.getSourceName(),
                    registrations.findRegistration(table).orElseThrow().state()))
        .anyMatch(state -> LoadProgress.isEncoded(state.resumePoint()));
  }

  /** Commits the transaction, in which the job's state version is {@code stateVersion}. */
  void commitStates(long stateVersion) {
    Set<TableName> sourceNames = new HashSet<>(pendingStates.keySet());
    sourceNames.addAll(rejectedRows.changedTables);
    List<TableRegistration> changed = new ArrayList<>();
    for (TableName name : sourceNames) {
      TableRegistration stored = registrations.findRegistration(plan.getTable(name)).orElseThrow();
      checkResumePoint(stored);
      long rejectedRowCount =
          rejectedRows.changedTables.contains(name)
              ? stateTables.getRejectedRows().countEntries(stored.name())
              : stored.state().rejectedRowCount();
      TableState state = pendingStates.getOrDefault(name, stored.state());
      changed.add(stored.withState(state.withRejectedRowCount(rejectedRowCount)));
    }
    stateTables.saveRegistrations(changed.stream());
    stateTables.session().commit();
    registrations.recordCommit(changed, stateVersion);
    pendingStates.clear();
    rejectedRows.changedTables.clear();
  }

  /**
   * The workers of a load do not hold the job's lock, and can outlive it. Of such a worker and the
   * next pull that changes its table, only the first may commit.
   */
  private void checkResumePoint(TableRegistration stored) {
    JdbcSession session = stateTables.session();
    String expected = stored.state().resumePoint();
    String query =
        "select resume from spoor_tables where name = ?"
            + session.getDialect().getRowWriter().getForUpdateClause();
    if (LoadProgress.isEncoded(expected)
        && !session.queryString(query, stored.name()).equals(expected)) {
      registrations.invalidate();
      throw new StalePlanException.LockLost("another process is loading " + stored.name());
    }
  }
}
