package dev.spoor.cutover;

import static java.util.stream.Collectors.joining;

import dev.spoor.context.RetryPolicy;
import dev.spoor.error.ConfigurationException;
import dev.spoor.model.Offset;
import dev.spoor.pipeline.JobPlanner;
import dev.spoor.pipeline.JobVerifier;
import dev.spoor.pipeline.ReplicationPlan;
import dev.spoor.pipeline.RowTransform;
import dev.spoor.sink.Migration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The conditions of a cutover. Each check throws {@link CutoverRefusedException} if it fails. */
record CutoverChecks(JobPlanner planner, RowTransform transform) {
  static final String STILL_WRITTEN =
      "the source is still being written to: %s. Stop the application, and run cutover again.";
  private static final int MAX_LISTED_TABLES = 10;

  /** Throws unless every table follows, and has no rejected row. */
  void checkDelivered(ReplicationPlan plan) {
    if (!plan.getFailedTables().isEmpty()) {
      throw new CutoverRefusedException(
          "these tables have failed: "
              + listTables(plan.getFailedTables().keySet().stream())
              + ". `spoor status` shows why.");
    }
    String tables =
        listTables(
            planner.getStateStore().loadTableStates().entrySet().stream()
                .filter(table -> table.getValue().rejectedRowCount() > 0)
                .map(table -> table.getKey() + " (" + table.getValue().rejectedRowCount() + ")"));
    if (!tables.isEmpty()) {
      throw new CutoverRefusedException(
          "rows are parked in " + tables + ". `spoor status` shows why.");
    }
  }

  /** Compares every row, and returns a line for the report. */
  String checkEqual() {
    List<JobVerifier.TableResult> results = compareTables();
    String pending =
        listTables(
            results.stream()
                .filter(
                    result ->
                        result.pendingCount() > 0
                            || (result.equal() && !result.skipReason().isEmpty()))
                .map(JobVerifier.TableResult::table));
    if (!pending.isEmpty()) {
      throw new CutoverRefusedException(
          STILL_WRITTEN.formatted("changes of " + pending + " are pending"));
    }
    String differing = listDifferingTables(results);
    if (!differing.isEmpty()) {
      throw new CutoverRefusedException(
          "rows differ in "
              + differing
              + ". `spoor verify` lists them, and `spoor verify --repair` fixes them.");
    }
    long rowCount = results.stream().mapToLong(JobVerifier.TableResult::rowCount).sum();
    return "%d rows in %d tables are equal, and none is parked".formatted(rowCount, results.size());
  }

  List<JobVerifier.TableResult> compareTables() {
    return RetryPolicy.DEFAULT.runWithRetry(
        planner.getContext().getClock(), () -> JobVerifier.verifyJob(planner, transform));
  }

  static String listDifferingTables(List<JobVerifier.TableResult> results) {
    return listTables(
        results.stream().filter(result -> !result.equal()).map(JobVerifier.TableResult::table));
  }

  /**
   * Throws if the source has changed since {@code drainedOffset}. Another process of the job may
   * have delivered that change, so an empty log is not enough.
   */
  void checkSourceIdle(Migration migration, Offset drainedOffset) {
    if (migration.hasUncommittedWrites(
        planner.getSource().getTemplateParameters().getOrDefault("queue", ""))) {
      throw new CutoverRefusedException(STILL_WRITTEN.formatted("it has uncommitted changes"));
    }
    String pending = listPendingTables(drainedOffset);
    if (!pending.isEmpty()) {
      throw new CutoverRefusedException(
          STILL_WRITTEN.formatted("changes of " + pending + " are pending"));
    } else if (loadOffset().pullNumber() != drainedOffset.pullNumber()) {
      throw new CutoverRefusedException(
          STILL_WRITTEN.formatted("another process has delivered new changes"));
    }
  }

  String listPendingTables(Offset offset) {
    return listTables(
        planner.getSource().getBacklog(offset).entrySet().stream()
            .filter(table -> table.getValue().count() > 0)
            .map(Map.Entry::getKey));
  }

  Offset loadOffset() {
    return planner
        .getStateStore()
        .loadState()
        .orElseThrow(
            () ->
                new ConfigurationException(
                    "another process has removed the job", "Run cutover again."))
        .offset();
  }

  private static String listTables(Stream<String> tables) {
    List<String> names = tables.sorted().toList();
    String suffix =
        names.size() > MAX_LISTED_TABLES
            ? " and " + (names.size() - MAX_LISTED_TABLES) + " more tables"
            : "";
    return names.stream().limit(MAX_LISTED_TABLES).collect(joining(", ")) + suffix;
  }
}
