package dev.spoor.cutover;

import dev.spoor.config.CaptureConfig;
import dev.spoor.config.JobConfig;
import dev.spoor.config.JobOverrides;
import dev.spoor.config.TargetOptions;
import dev.spoor.context.JobContext;
import dev.spoor.model.Offset;
import dev.spoor.pipeline.JobPlanner;
import dev.spoor.pipeline.ReplicationPlan;
import dev.spoor.pipeline.RowTransform;
import dev.spoor.sink.CutoverReport;
import dev.spoor.sink.CutoverStore.Checkpoint;
import dev.spoor.sink.CutoverStore.FallBackTable;
import dev.spoor.source.SourceRegistry;
import dev.spoor.state.JobState;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.apache.commons.lang3.StringUtils;

/** Pairs the job that keeps the source of {@code forward} equal to its target. */
record FallBackInstaller(
    JobConfig forward, JobContext context, CutoverHost host, boolean readsServerLog) {

  /** Installs the capture, and compares the tables once. The old database keeps its rows. */
  CutoverReport pairOppositeJob(Checkpoint checkpoint) {
    JobConfig opposite =
        JobConfig.forAddresses(/* source= */ forward.target(), /* target= */ forward.source());
    List<String> tables = checkpoint.fallBackTables().stream().map(FallBackTable::newName).toList();
    JobPlanner planner =
        createPlanner(
            opposite, new JobOverrides(tables, false, CaptureConfig.NONE, TargetOptions.FALL_BACK));
    planner
        .getSink()
        .getCutoverStore()
        .orElseThrow()
        .saveFallBackTables(checkpoint.fallBackTables());
    if (planner.getStateStore().loadState().flatMap(JobState::caughtUp).isEmpty()) {
      planner.prepareJob(RowTransform.NONE, true);
      if (!checkpoint.fallBackPending()) {
        checkStillEqual(planner);
      }
    }
    host.drainJob(planner);
    ReplicationPlan plan = planner.planJob(RowTransform.NONE, false);
    List<String> remaining = new ArrayList<>();
    remaining.add("to keep the old database as a fall-back, start: spoor run TARGET SOURCE");
    try {
      new CutoverChecks(planner, RowTransform.NONE).checkDelivered(plan);
    } catch (CutoverRefusedException e) {
      remaining.add("in the opposite job, " + e.getMessage());
    }
    planner
        .getSink()
        .openMigration(plan.getSourcePlan().mappings(), plan.getSinkPlan())
        .orElseThrow()
        .describeMigration()
        .forEach(
            (title, lines) ->
                lines.forEach(
                    line -> remaining.add(StringUtils.uncapitalize(title) + ": " + line)));
    return CutoverReport.of(
        List.of("the opposite job " + planner.getJob().name() + " captures the target's changes"),
        remaining);
  }

  /** After an earlier cutover, either database may have rows that the other lacks. */
  private static void checkStillEqual(JobPlanner planner) {
    String differing =
        CutoverChecks.listDifferingTables(
            new CutoverChecks(planner, RowTransform.NONE).compareTables());
    if (!differing.isEmpty()) {
      planner.getSink().getCutoverStore().orElseThrow().releaseTables();
      planner.removeJob();
      throw new CutoverRefusedException(
          "rows of "
              + differing
              + " have changed since the cutover. To overwrite the old database with the new one, run: spoor run TARGET SOURCE --adopt");
    }
  }

  /** A job that had no triggers gets a fall-back without them, if the new database allows that. */
  private JobPlanner createPlanner(JobConfig opposite, JobOverrides overrides) {
    return new SourceRegistry(context)
        .findServerLog(opposite.source())
        .filter(kind -> readsServerLog)
        .map(kind -> new JobPlanner(opposite, overrides.withLog(kind), context))
        .filter(
            planner ->
                planner.getSource().planCapture(Offset.START, false, Set.of()).errors().isEmpty())
        .orElseGet(() -> new JobPlanner(opposite, overrides, context));
  }
}
