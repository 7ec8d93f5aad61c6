package dev.spoor.cutover;

import dev.spoor.config.JobConfig;
import dev.spoor.config.JobOverrides;
import dev.spoor.context.JobContext;
import dev.spoor.context.RetryPolicy;
import dev.spoor.error.ConfigurationException;
import dev.spoor.model.Offset;
import dev.spoor.pipeline.JobPlanner;
import dev.spoor.pipeline.ReplicationPlan;
import dev.spoor.pipeline.RowTransform;
import dev.spoor.sink.CutoverReport;
import dev.spoor.sink.CutoverStore;
import dev.spoor.sink.CutoverStore.Checkpoint;
import dev.spoor.sink.Migration;
import dev.spoor.state.JobState;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;

/**
 * The cutover of one job. Up to its checkpoint, the job stays in place and a repeat starts from the
 * beginning. After it, a repeat only finishes removing the job and pairing the opposite one.
 */
public final class Cutover {
  private final JobConfig declared;
  private final JobContext context;
  private final CutoverHost host;
  private final JobPlanner planner;
  private final CutoverStore store;

  public Cutover(JobConfig declared, JobContext context, CutoverHost host) {
    this.declared = declared;
    this.context = context;
    this.host = host;
    this.planner = new JobPlanner(declared, JobOverrides.NONE, context);
    this.store =
        planner
            .getSink()
            .getCutoverStore()
            .orElseThrow(
                () ->
                    new ConfigurationException(
                        "cutover needs a SQL database as the target",
                        "To end this job, run `spoor run --once` and `spoor remove`."));
  }

  /**
   * Runs the steps that are still to do, and returns the report of all of them.
   *
   * @param reverse whether to pair the opposite job
   * @param idleTime for how long, at least, the source must have no write
   * @throws CutoverRefusedException if rows are parked or differ, or the source is being written to
   */
  public CutoverReport runCutover(boolean reverse, Duration idleTime) {
    Optional<JobState> state = planner.getStateStore().loadState();
    Optional<Checkpoint> stored =
        store
            .loadCheckpoint(declared.name())
            .filter(checkpoint -> state.isEmpty() || isInterrupted(state.get(), checkpoint));
    if (stored.isEmpty() && state.filter(JobState::paired).isEmpty()) {
      throw new ConfigurationException(
          "the job has not run yet", "Run `spoor run --once --schema full` first.");
    }
    Checkpoint checkpoint =
        stored.orElseGet(() -> completeTarget(state.orElseThrow(), reverse, idleTime));
    if (reverse) {
      checkReversible(checkpoint.fallBackProblems());
    }
    if (state.isPresent()) {
      stored.ifPresent(unused -> checkNoLateWrites(state.get()));
      host.onStep("removing the job");
      runWithRetry(planner::removeJob);
    }
    CutoverReport report =
        checkpoint.report().mergeWith(CutoverReport.of(List.of("the job is removed"), List.of()));
    if (reverse) {
      host.onStep("pairing the opposite job");
      report =
          report.mergeWith(
              runWithRetry(
                  () ->
                      new FallBackInstaller(
                              declared, context, host, planner.getJob().capture().readsServerLog())
                          .pairOppositeJob(checkpoint)));
      store.saveCheckpoint(declared.name(), checkpoint.withFallBackPending(false));
    }
    return report;
  }

  /** A job that has run again since {@code checkpoint} has tables. */
  private boolean isInterrupted(JobState state, Checkpoint checkpoint) {
    return state.pairingId().equals(checkpoint.pairingId())
        && planner.getStateStore().loadTableStates().isEmpty();
  }

  private Checkpoint completeTarget(JobState state, boolean reverse, Duration idleTime) {
    RowTransform transform = host.createTransform(planner.getJob());
    CutoverChecks checks = new CutoverChecks(planner, transform);
    if (reverse) {
      checkReversible(openMigration(planJob(transform)).listFallBackProblems());
    }
    host.onStep("delivering the pending changes");
    host.drainJob(planner);
    Offset drainedOffset = checks.loadOffset();
    long drainedNanos = context.getClock().nanoTime();
    ReplicationPlan plan = planJob(transform);
    checks.checkDelivered(plan);

    host.onStep("comparing every row");
    String comparison = checks.checkEqual();

    host.onStep("checking that the source is idle");
    Duration remainingTime = idleTime.minusNanos(context.getClock().nanoTime() - drainedNanos);
    if (!remainingTime.isNegative()) {
      context.getClock().sleep(remainingTime);
    }
    Migration migration = openMigration(plan);
    checks.checkSourceIdle(migration, drainedOffset);

    CutoverReport report =
        new CutoverReport(
            List.of(comparison, "the source had no write during the cutover"),
            List.of(),
            List.of());
    host.onStep("adding the remaining constraints");
    report = report.mergeWith(runWithRetry(migration::completeSchema));
    host.onStep("copying large objects");
    report = report.mergeWith(runWithRetry(migration::copyLargeObjects));
    host.onStep("setting sequences");
    report = report.mergeWith(runWithRetry(migration::advanceCounters));

    Checkpoint checkpoint =
        new Checkpoint(
            state.pairingId(),
            report,
            reverse,
            migration.listFallBackProblems(),
            migration.listFallBackTables());
    checks.checkSourceIdle(migration, drainedOffset);
    store.saveCheckpoint(declared.name(), checkpoint);
    return checkpoint;
  }

  /** The application may have been started on the source again, after a cutover that was killed. */
  private void checkNoLateWrites(JobState state) {
    planJob(RowTransform.NONE);
    String pending =
        new CutoverChecks(planner, RowTransform.NONE).listPendingTables(state.offset());
    if (!pending.isEmpty()) {
      throw new CutoverRefusedException(
          "the source has changes of "
              + pending
              + " since an interrupted cutover. Stop the application, run `spoor run --once --adopt`, which makes the target equal to the source, and run cutover again.");
    }
  }

  private static void checkReversible(List<String> problems) {
    if (!problems.isEmpty()) {
      throw new ConfigurationException(
          "the job cannot be reversed: " + String.join("; ", problems),
          "Run cutover without --reverse.");
    }
  }

  private ReplicationPlan planJob(RowTransform transform) {
    return runWithRetry(() -> planner.planJob(transform, false));
  }

  private Migration openMigration(ReplicationPlan plan) {
    return planner
        .getSink()
        .openMigration(plan.getSourcePlan().mappings(), plan.getSinkPlan())
        .orElseThrow();
  }

  private <T> T runWithRetry(Supplier<T> operation) {
    return RetryPolicy.DEFAULT.runWithRetry(context.getClock(), operation);
  }
}
