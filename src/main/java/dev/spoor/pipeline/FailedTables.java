package dev.spoor.pipeline;

import dev.spoor.config.JobConfig;
import dev.spoor.context.Clock;
import dev.spoor.error.ConnectionRole;
import dev.spoor.error.DataStoreException;
import dev.spoor.error.SpoorException;
import dev.spoor.model.ValueFormatter;
import dev.spoor.state.Alert;
import dev.spoor.state.AlertStore;
import dev.spoor.state.JobStateStore;
import dev.spoor.state.TableState;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The failed tables of a running job, and when each is tried again. A pull consumes the changes of
 * a failed table without delivering them, so its fingerprint is cleared first, and it is reconciled
 * when it recovers. One thread uses this at a time.
 */
public final class FailedTables {
  private static final Logger LOG = LoggerFactory.getLogger(FailedTables.class);
  private static final Duration MIN_PLAN_INTERVAL = Duration.ofSeconds(2);

  /** The minimum pause after planning or a failed attempt, as a multiple of its duration. */
  private static final int PAUSE_FACTOR = 4;

  /** {@code isRetried} if the current plan is to include the table. */
  private record Entry(TableFailure failure, long retryNanos, boolean isRetried) {
    Entry startRetry() {
      return new Entry(failure, retryNanos, true);
    }
  }

  private final JobConfig job;
  private final JobStateStore stateStore;
  private final Clock clock;
  private final Map<String, Entry> entries = new LinkedHashMap<>();
  private final Set<String> loggedTables = new HashSet<>();

  /** The errors that may hold row values, by table. Only the log shows them. */
  private final Map<String, String> details = new HashMap<>();

  private long nextPlanNanos;

  FailedTables(JobConfig job, JobStateStore stateStore, Clock clock) {
    this.job = job;
    this.stateStore = stateStore;
    this.clock = clock;
  }

  /**
   * Whether {@code plan} has failed tables, and planning again may find that they have recovered.
   */
  public boolean isRetryDue(ReplicationPlan plan) {
    return !plan.getFailedTables().isEmpty() && clock.nanoTime() - nextPlanNanos >= 0;
  }

  /**
   * Records that a pull under {@code plan} has committed, so that all its tables work.
   *
   * @param hasComparedTables whether the pull loaded or reconciled a table, as each recovery does
   * @return whether a table that this process saw fail has recovered
   */
  public boolean recordPull(ReplicationPlan plan, boolean hasComparedTables) {
    Set<String> failed = plan.getFailedTables().keySet();
    details.keySet().retainAll(failed);
    if (entries.keySet().retainAll(failed) || hasComparedTables) {
      stateStore
          .getAlertStore()
          .deleteAlerts(
              alert ->
                  TableFailure.parseAlert(alert).isPresent() && !failed.contains(alert.table()));
    }
    List<String> recovered =
        loggedTables.stream().filter(table -> !failed.contains(table)).toList();
    for (String table : recovered) {
      loggedTables.remove(table);
      LOG.info("{}: {} is no longer failed", job.name(), ValueFormatter.toSingleLine(table));
    }
    return !recovered.isEmpty();
  }

  /**
   * Leaves the table of {@code error} out of later plans, for a multiple of {@code attemptNanos}.
   */
  void addFailure(SpoorException error, long attemptNanos) {
    ConnectionRole role =
        error instanceof DataStoreException storeError
            ? storeError.getRole()
            : ConnectionRole.TARGET;
    String cause = job.redact(ErrorFormatter.formatPublicError(error));
    String detail = job.redact(ErrorFormatter.formatError(error));
    details.put(error.getTableName(), detail);
    addFailure(new TableFailure(error.getTableName(), role, cause), attemptNanos);
  }

  void addFailure(TableFailure failure, long attemptNanos) {
    long pauseNanos = Math.max(MIN_PLAN_INTERVAL.toNanos(), PAUSE_FACTOR * attemptNanos);
    entries.put(failure.table(), new Entry(failure, clock.nanoTime() + pauseNanos, false));
  }

  boolean hasFailed(String table) {
    return entries.containsKey(table);
  }

  boolean isRetrying() {
    return entries.values().stream().anyMatch(Entry::isRetried);
  }

  /** Returns the failures whose tables the next plan leaves out. */
  List<TableFailure> listFailures() {
    return entries.values().stream()
        .filter(entry -> !entry.isRetried())
        .map(Entry::failure)
        .toList();
  }

  /** Makes the next plan include each table whose pause has ended. */
  void startDueRetries() {
    entries.replaceAll(
        (table, entry) -> clock.nanoTime() - entry.retryNanos() >= 0 ? entry.startRetry() : entry);
  }

  /** Stores and logs the failed tables of {@code plan}. Must precede each pull under that plan. */
  void saveFailures(ReplicationPlan plan, long planningNanos) {
    Map<String, String> causes = plan.getFailedTables();
    if (causes.isEmpty()) {
      return;
    }
    Set<String> trustedTables = findTrustedTables(plan, stateStore);
    if (!trustedTables.isEmpty()) {
      HistoryGaps.reportFailedTables(job, stateStore, trustedTables);
      stateStore.invalidateTables(trustedTables);
    }
    AlertStore alerts = stateStore.getAlertStore();
    List<Alert> storedAlerts = alerts.listAlerts();
    listFailures().stream()
        .map(TableFailure::toAlert)
        .filter(alert -> !storedAlerts.contains(alert))
        .forEach(alerts::saveAlert);
    causes.forEach(
        (table, cause) -> {
          if (loggedTables.add(table)) {
            LOG.warn(
                "{}: {} has failed, and the other tables go on: {}",
                job.name(),
                ValueFormatter.toSingleLine(table),
                ValueFormatter.toSingleLine(details.getOrDefault(table, cause)));
          }
        });
    nextPlanNanos =
        clock.nanoTime() + Math.max(MIN_PLAN_INTERVAL.toNanos(), PAUSE_FACTOR * planningNanos);
  }

  /** Returns the failed tables of {@code plan} that a later pull would not reconcile. */
  static Set<String> findTrustedTables(ReplicationPlan plan, JobStateStore stateStore) {
    if (plan.getFailedTables().isEmpty()) {
      return Set.of();
    }
    Map<String, TableState> states = new HashMap<>(stateStore.loadTableStates());
    states.keySet().retainAll(plan.getFailedTables().keySet());
    states.values().removeIf(state -> state.fingerprint().isEmpty() && !state.hasUnfinishedLoad());
    return states.keySet();
  }
}
