package dev.spoor.pipeline;

import static java.util.stream.Collectors.groupingBy;

import dev.spoor.config.JobConfig;
import dev.spoor.model.Offset;
import dev.spoor.pipeline.JobStatus.TableStatus;
import dev.spoor.sink.TargetTable;
import dev.spoor.source.BaseTableChanges;
import dev.spoor.source.ChangeSource;
import dev.spoor.state.Alert;
import dev.spoor.state.JobState;
import dev.spoor.state.RejectedRow;
import dev.spoor.state.TableState;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Reads one {@link JobStatus}. */
final class JobStatusReader {
  static final ChangeSource.Backlog NO_BACKLOG = new ChangeSource.Backlog(0, Optional.empty());
  private static final int MAX_LISTED_ROWS = 20;

  private final JobPlanner planner;
  private final ReplicationPlan plan;
  private final Offset offset;
  private final Map<String, ChangeSource.Backlog> backlogs;
  private final Map<String, TableState> states;
  private final Map<String, List<Alert>> alertsByTable;
  private final @Nullable String caughtUp;

  JobStatusReader(JobPlanner planner, ReplicationPlan plan) {
    this.planner = planner;
    this.plan = plan;
    this.offset = plan.getJobState().map(JobState::offset).orElse(Offset.START);
    this.backlogs =
        BaseTableChanges.addBacklogs(
            plan.getSourcePlan().schema(), planner.getSource().getBacklog(offset));
    this.states = planner.getStateStore().loadTableStates();
    this.alertsByTable =
        planner.getStateStore().getAlertStore().listAlerts().stream()
            .collect(groupingBy(Alert::table));
    this.caughtUp =
        plan.getJobState().flatMap(JobState::caughtUp).map(Instant::toString).orElse(null);
  }

  JobStatus readStatus() {
    JobConfig job = planner.getJob();
    Map<String, @Nullable TargetTable> targetTables = new TreeMap<>();
    plan.getFailedTables().keySet().forEach(name -> targetTables.put(name, null));
    alertsByTable.keySet().stream()
        .filter(
            name -> job.capture().history() && findAlert(Alert.Type.HISTORY_GAP, name).isPresent())
        .forEach(name -> targetTables.put(name, null));
    plan.getSinkPlan()
        .listTables()
        .forEach(table -> targetTables.put(table.getSourceName().toString(), table));
    List<TableStatus> tables = new ArrayList<>();
    targetTables.forEach((name, table) -> tables.add(readTableStatus(name, table)));
    String error =
        plan.getErrors().stream()
            .findFirst()
            .or(() -> plan.getJobState().map(JobState::error).filter(text -> !text.isEmpty()))
            .orElse(null);
    long pendingCount =
        job.afterCommit().isEmpty() ? 0 : planner.getStateStore().countNotifications();
    return new JobStatus(
        job.name(),
        job.source().toString(),
        job.target().toString(),
        plan.getJobState().filter(JobState::paused).isPresent(),
        caughtUp,
        error,
        planner.getSource().getBranchStatus(offset).orElse(null),
        planner.getSource().listGauges(offset),
        tables,
        pendingCount,
        findAlert(Alert.Type.NOTIFICATION_FAILED, "")
            .filter(alert -> pendingCount > 0)
            .map(Alert::message)
            .orElse(null));
  }

  /** {@code table} is null if it has failed, or has left the job with a gap. */
  private TableStatus readTableStatus(String name, @Nullable TargetTable table) {
    TableState state = states.getOrDefault(name, TableState.NEW);
    ChangeSource.Backlog pending = backlogs.getOrDefault(name, NO_BACKLOG);
    Instant now = planner.getContext().getClock().now();
    List<RejectedRow> rejectedRows =
        state.rejectedRowCount() == 0
            ? List.of()
            : planner.getStateStore().listRejectedRows(name, MAX_LISTED_ROWS);
    List<String> columns = table == null ? List.of() : table.columns();
    return new TableStatus(
        name,
        describeState(name, table, state),
        pending.count(),
        pending
            .oldest()
            .map(oldest -> Math.max(0, Duration.between(oldest, now).toSeconds()))
            .orElse(null),
        table == null || state.fingerprint().isEmpty() ? null : caughtUp,
        state.loadedRowCount(),
        table == null ? 0 : table.mapping().table().estimatedRowCount(),
        state.rejectedRowCount(),
        rejectedRows.stream().map(JobStatus.RejectedRowStatus::of).toList(),
        rejectedRows.stream()
            .map(row -> RejectionClassifier.describeCause(row.reason(), columns))
            .distinct()
            .toList(),
        findAlert(Alert.Type.DIFFERING_ROWS, name).map(Alert::rowCount).orElse(0L),
        findAlert(Alert.Type.DIFFERING_ROWS, name)
            .map(Alert::message)
            .filter(text -> !text.isEmpty())
            .orElse(null),
        findAlert(Alert.Type.HISTORY_GAP, name).map(Alert::message).orElse(null),
        plan.getFailedTables().get(name));
  }

  private String describeState(String name, @Nullable TargetTable table, TableState state) {
    if (table == null) {
      return plan.getFailedTables().containsKey(name) ? "failed" : JobStatus.TableStatus.DROPPED;
    } else if (plan.matchesFingerprint(table, state)) {
      return "following";
    } else if (state.hasUnfinishedLoad()) {
      return "loading";
    }
    return state.fingerprint().isEmpty() ? "waiting" : "reconciling";
  }

  private Optional<Alert> findAlert(Alert.Type type, String table) {
    return alertsByTable.getOrDefault(table, List.of()).stream()
        .filter(alert -> alert.type() == type)
        .findFirst();
  }
}
