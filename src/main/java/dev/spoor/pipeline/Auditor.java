package dev.spoor.pipeline;

import static java.util.Objects.requireNonNull;

import dev.spoor.model.Table;
import dev.spoor.model.TableName;
import dev.spoor.model.ValueFormatter;
import dev.spoor.sink.Sink;
import dev.spoor.sink.TargetTable;
import dev.spoor.state.Alert;
import dev.spoor.state.AlertStore;
import dev.spoor.state.TableState;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Compares a job's source and target in short key ranges, one range per call, and stores an alert
 * for each table that differs. It writes no row. One thread uses it at a time.
 */
public final class Auditor {
  private static final Logger LOG = LoggerFactory.getLogger(Auditor.class);

  private final Supplier<JobPlanner> plannerFactory;
  private final RowTransform transform;
  private final Map<TableName, TableAudit> passes = new HashMap<>();

  /** The tables with a running pass, served round-robin so that a large one delays no other. */
  private final Deque<TableName> runQueue = new ArrayDeque<>();

  /** Null if the job must be planned again. */
  private @Nullable PlannedJob plannedJob;

  private record PlannedJob(
      JobPlanner planner, ReplicationPlan plan, Map<TableName, TargetTable> tables) {}

  /** {@code plannerFactory} must return a planner that no other thread uses. */
  public Auditor(Supplier<JobPlanner> plannerFactory, RowTransform transform) {
    this.plannerFactory = plannerFactory;
    this.transform = transform;
  }

  /** Deletes the audit's alerts for source tables that a comparison has found or made equal. */
  public static void clearAlerts(Sink sink, Collection<String> tables) {
    Set<String> names = Set.copyOf(tables);
    AlertStore alerts = sink.getStateStore().getAlertStore();
    alerts.deleteAlerts(
        alert -> alert.type() == Alert.Type.DIFFERING_ROWS && names.contains(alert.table()));
  }

  /** Starts a pass over each table that is loaded and has no running pass. */
  public void startPasses() {
    PlannedJob job = planJob();
    Map<String, TableState> states = job.planner().getStateStore().loadTableStates();
    passes.values().removeIf(pass -> !pass.isRunning());
    passes.keySet().retainAll(job.tables().keySet());
    runQueue.retainAll(passes.keySet());
    for (TargetTable table : job.plan().getSinkPlan().listTables()) {
      TableName name = table.getSourceName();
      TableState state = states.getOrDefault(name.toString(), TableState.NEW);
      // Such a view differs from its copy, with no pending change, until its next comparison.
      boolean isPolledView =
          table.mapping().table().hasFlag(Table.Flag.VIEW)
              && job.plan().getSourcePlan().incompletelyCapturedTables().contains(name);
      // A history has no index by which to read a range of keys.
      if (!isPolledView
          && !table.getsEveryChange()
          && !passes.containsKey(name)
          && job.plan().matchesFingerprint(table, state)) {
        passes.put(name, new TableAudit(table, state.fingerprint()));
        runQueue.add(name);
      }
    }
  }

  public boolean hasRunningPass() {
    return !runQueue.isEmpty();
  }

  /** Compares the next range of the next table. After an exception, the job is planned again. */
  public void compareNextRange() {
    PlannedJob job = plannedJob == null ? planJob() : plannedJob;
    TableName table = runQueue.remove();
    TableAudit pass = requireNonNull(passes.get(table));
    TargetTable targetTable = job.tables().get(table);
    if (targetTable == null
        || !job.plan().getFingerprint(targetTable).equals(pass.getFingerprint())) {
      passes.remove(table);
      return;
    }
    try {
      long previousCount = pass.getDifferingRowCount();
      pass.compareNextRange(new RangeComparator(job.planner(), job.plan(), targetTable));
      reportResult(job.planner(), table.toString(), pass, previousCount);
    } catch (RuntimeException e) {
      plannedJob = null;
      throw e;
    } finally {
      if (pass.isRunning()) {
        runQueue.add(table);
      } else if (runQueue.isEmpty()) {
        // The next pass plans again.
        plannedJob = null;
      }
    }
  }

  private PlannedJob planJob() {
    plannedJob = null;
    JobPlanner planner = plannerFactory.get();
    ReplicationPlan plan = planner.planJob(transform, false);
    plan.checkNoErrors();
    Map<TableName, TargetTable> tables = new HashMap<>();
    plan.getSinkPlan().listTables().forEach(table -> tables.put(table.getSourceName(), table));
    plannedJob = new PlannedJob(planner, plan, tables);
    return plannedJob;
  }

  /**
   * A difference is reported at once, and the count is corrected at the end of the pass. An alert
   * that a repair cleared during the pass stays cleared, unless a later range differs.
   */
  private static void reportResult(
      JobPlanner planner, String table, TableAudit pass, long previousCount) {
    long count = pass.getDifferingRowCount();
    if (count == previousCount && !pass.isComplete()) {
      return;
    }
    AlertStore alerts = planner.getStateStore().getAlertStore();
    long reportedCount =
        alerts.listAlerts().stream()
            .filter(alert -> alert.matches(Alert.Type.DIFFERING_ROWS, table))
            .mapToLong(Alert::rowCount)
            .sum();
    String subject = ValueFormatter.toSingleLine(planner.getJob().name() + ": " + table);
    if (reportedCount > 0 && count == 0 && pass.isComplete()) {
      clearAlerts(planner.getSink(), List.of(table));
      LOG.info("{} equals its source again", subject);
    } else if (count != reportedCount
        && (reportedCount == 0
            ? count > previousCount
            : count > reportedCount || pass.isComplete())) {
      alerts.saveAlert(new Alert(Alert.Type.DIFFERING_ROWS, table, count, ""));
      if (reportedCount == 0) {
        LOG.warn(
            "{} differs from its source. `spoor verify` lists the rows, and `spoor verify --repair` overwrites them.",
            subject);
      }
    }
  }
}
