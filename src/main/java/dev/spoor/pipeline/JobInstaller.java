package dev.spoor.pipeline;

import dev.spoor.config.CaptureConfig;
import dev.spoor.config.JobConfig;
import dev.spoor.config.JobOverrides;
import dev.spoor.context.Clock;
import dev.spoor.error.ConfigurationException;
import dev.spoor.error.ConnectionRole;
import dev.spoor.error.DataStoreException;
import dev.spoor.error.StalePlanException;
import dev.spoor.model.Offset;
import dev.spoor.model.TableName;
import dev.spoor.model.ValueFormatter;
import dev.spoor.sink.Lineage;
import dev.spoor.sink.TargetTable;
import dev.spoor.source.SourcePlan;
import dev.spoor.state.JobState;
import dev.spoor.state.JobStateStore;
import dev.spoor.state.TableState;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Applies a job's plans to its target and source until nothing is left to install. */
final class JobInstaller {
  private static final Logger LOG = LoggerFactory.getLogger(JobInstaller.class);
  private static final int MAX_INSTALL_ROUNDS = 5;
  private static final Duration LINEAGE_CHECK_INTERVAL = Duration.ofSeconds(5);

  /** A failed {@link #canFollowReplacedTable} is repeated after this multiple of its duration. */
  private static final int COMPARISON_DELAY_FACTOR = 20;

  private final JobPlanner planner;
  private final ResolvedJob resolved;
  private final JobConfig job;
  private final Clock clock;
  private final Set<String> loggedWarnings = new HashSet<>();
  private long nextComparisonNanos;
  private volatile boolean isFirstInstall;
  private volatile Optional<Lineage> savedLineage = Optional.empty();
  private volatile long lineageCheckNanos;

  JobInstaller(JobPlanner planner, ResolvedJob resolved) {
    this.planner = planner;
    this.resolved = resolved;
    this.job = resolved.config();
    this.clock = planner.getContext().getClock();
    this.nextComparisonNanos = clock.nanoTime();
  }

  ReplicationPlan installJob(RowTransform transform, boolean adopt) {
    FailedTables failedTables = planner.getFailedTables();
    failedTables.startDueRetries();
    planner.getSource().removeFormerCapture(this::loadOffset);
    for (int round = 0; round < MAX_INSTALL_ROUNDS; round++) {
      long startNanos = clock.nanoTime();
      ReplicationPlan plan = planner.planJob(transform, adopt, failedTables.listFailures());
      if (planner.getSink().restoreDroppedTables(plan.getSinkPlan())
          || failTablesWithManualDdl(plan.getSourcePlan())) {
        plan = planner.planJob(transform, adopt, failedTables.listFailures());
      }
      checkInstallable(plan);
      SourcePlan sourcePlan = plan.getSourcePlan();
      sourcePlan.warnings().stream().filter(loggedWarnings::add).forEach(this::logWarning);
      Optional<JobState> pairedState = plan.getJobState().filter(JobState::paired);
      // Under install: manual spoor still creates a replication slot, or registers the queue that
      // replaces one. The DDL lists neither.
      boolean checksCapture =
          round == 0
              && job.install() == JobConfig.InstallMode.MANUAL
              && (job.capture().readsServerLog()
                  || pairedState.filter(state -> state.offset().isOfServerLog()).isPresent());
      if (!checksCapture
          && sourcePlan.listRunnableDdl().isEmpty()
          && !sourcePlan.mayBeRestored()
          && plan.getSinkPlan().isApplied()
          && pairedState
              .filter(state -> state.options().equals(resolved.optionsJson()))
              .isPresent()) {
        plan.getLineage().ifPresent(Lineage::save);
        failedTables.saveFailures(plan, clock.nanoTime() - startNanos);
        savedLineage = plan.getLineage();
        lineageCheckNanos = clock.nanoTime();
        return plan;
      }
      plan.getJobState().ifPresent(state -> logSettingChanges(state, sourcePlan));
      isFirstInstall |= pairedState.isEmpty();
      // The target comes first, so that its failure leaves no triggers in the source.
      JobStateStore stateStore = planner.getStateStore();
      stateStore.registerJob(
          resolved.pairingId(), resolved.optionsJson(), sourcePlan.mayBeRestored());
      HistoryGaps.reportParkedChanges(job, stateStore, plan);
      planner.getSink().applySchema(plan.getSinkPlan());
      plan.getLineage().ifPresent(Lineage::save);
      planner.getSource().installCapture(sourcePlan, loadOffset());
      stateStore.markPaired();
    }
    throw new ConfigurationException(
        "the triggers or tables keep changing while spoor sets them up",
        "Check that no other process runs this job with other settings, and see `spoor plan`.");
  }

  private Offset loadOffset() {
    return planner.loadState().map(JobState::offset).orElse(Offset.START);
  }

  private void checkInstallable(ReplicationPlan plan) {
    plan.getJobState().ifPresent(JobState::checkNotPaused);
    if (plan.hasLoop()) {
      // Of two opposite jobs that start together, at least one sees the other after installing.
      rollBackFirstInstall();
    }
    if (!canFollowReplacedTable(plan)) {
      plan.checkNoErrors();
    }
    List<List<String>> ddl = plan.getSourcePlan().listRunnableDdl();
    if (job.install() == JobConfig.InstallMode.MANUAL && !ddl.isEmpty()) {
      throw ConfigurationException.of(
          describeManualDdl(ddl.stream().flatMap(List::stream).toList()));
    }
  }

  /** Returns whether a table has newly failed, since it waits for a DBA to run its DDL. */
  private boolean failTablesWithManualDdl(SourcePlan sourcePlan) {
    if (job.install() != JobConfig.InstallMode.MANUAL) {
      return false;
    }
    Map<String, List<String>> ddlGroups = new HashMap<>(sourcePlan.tableErrors().ddlGroups());
    ddlGroups.keySet().removeAll(sourcePlan.tableErrors().causes().keySet());
    ddlGroups.forEach(
        (table, ddl) ->
            planner
                .getFailedTables()
                .addFailure(
                    new TableFailure(table, ConnectionRole.SOURCE, describeManualDdl(ddl)), 0));
    return !ddlGroups.isEmpty();
  }

  private static String describeManualDdl(List<String> ddl) {
    String firstLine = ddl.get(0).lines().findFirst().orElse("").replaceFirst(" *\\($", "");
    return "the job has install: manual, and the source still needs %s statements, from: %s. Run the output of `spoor plan --sql` on the source."
        .formatted(ddl.size(), firstLine);
  }

  /**
   * Whether the only error of {@code plan} is a table that was dropped and created again, and a
   * reconcile would delete no row. The catalog cannot tell a migration from a restored dump.
   */
  private boolean canFollowReplacedTable(ReplicationPlan plan) {
    long startNanos = clock.nanoTime();
    if (plan.getSourcePlan().continuity() != SourcePlan.Continuity.TABLE_REPLACED
        || !plan.getErrors().equals(List.of(JobPlanner.RESTORED_SOURCE))
        || startNanos - nextComparisonNanos < 0) {
      return false;
    }
    Map<String, TableState> states = planner.getStateStore().loadTableStates();
    if (plan.getFailedTables().keySet().stream().anyMatch(states::containsKey)) {
      // A failed table cannot be compared, and it may be the replaced one.
      return false;
    }
    List<TargetTable> outdatedTables = new ArrayList<>();
    for (TargetTable table : plan.getSinkPlan().listTables()) {
      TableState state = states.get(table.getSourceName().toString());
      if (state != null && !plan.matchesFingerprint(table, state)) {
        outdatedTables.add(table);
      }
    }
    if (outdatedTables.isEmpty() && planner.getJob().capture().readsServerLog()) {
      // Only the log shows the drop: MySQL's catalog has a table's creation time in whole seconds.
      plan.getSinkPlan().listTables().stream()
          .filter(table -> states.containsKey(table.getSourceName().toString()))
          .forEach(outdatedTables::add);
    }
    boolean keepsRows =
        JobVerifier.verifyTables(planner, plan, outdatedTables).stream()
            .allMatch(result -> result.skipReason().isEmpty() && result.extraCount() == 0);
    long delayNanos = keepsRows ? 0 : COMPARISON_DELAY_FACTOR * (clock.nanoTime() - startNanos);
    nextComparisonNanos = startNanos + delayNanos;
    return keepsRows;
  }

  private void logSettingChanges(JobState state, SourcePlan sourcePlan) {
    JobOverrides previous = JobOverrides.NONE.withDefaults(state.options());
    JobOverrides current = JobOverrides.NONE.withDefaults(resolved.optionsJson());
    if (!previous.tables().equals(current.tables())) {
      logWarning(
          "--tables is now " + String.join(",", current.tables()) + ", for later commands too");
    }
    if (!previous.capture().branch().equals(current.capture().branch())) {
      logWarning("--branch is now " + current.capture().branch() + ", for later commands too");
    }
    if (job.capture().kind().equals(CaptureConfig.QUEUE)
        && !sourcePlan.ddl().isEmpty()
        && sourcePlan.schema().findTable(TableName.of("_dqe_changes")).isPresent()) {
      logWarning(
          "the job reads a queue, and the source also has a ledger. If that has no reader, run `spoor ledger FILE --remove`");
    }
  }

  /** Queries the source at most once per {@link #LINEAGE_CHECK_INTERVAL}. */
  boolean isLineageOutdated() {
    if (clock.nanoTime() - lineageCheckNanos < LINEAGE_CHECK_INTERVAL.toNanos()) {
      return false;
    }
    lineageCheckNanos = clock.nanoTime();
    return savedLineage.filter(Lineage::isOutdated).isPresent();
  }

  /**
   * Logs a failure instead of throwing it, since the caller is reporting another. Capture that a
   * DBA installed stays, and so does a ledger, which may have other readers.
   */
  void rollBackFirstInstall() {
    if (!isFirstInstall || job.install() == JobConfig.InstallMode.MANUAL) {
      return;
    }
    Runnable removeCapture =
        () -> {
          // Without a registered queue, the queue's name may be another job's by now.
          if (planner.findQueue() != null) {
            planner.getSource().removeCapture();
          }
        };
    try {
      planner.getStateStore().removeIfUnused(resolved.pairingId(), removeCapture);
      isFirstInstall = false;
    } catch (DataStoreException | ConfigurationException | StalePlanException e) {
      logWarning(
          "cannot roll the installation back, so run `spoor remove` for this job unless you retry it: "
              + job.redact(String.valueOf(e.getMessage())));
    }
  }

  private void logWarning(String message) {
    LOG.warn("{}: {}", job.name(), ValueFormatter.toSingleLine(message));
  }
}
