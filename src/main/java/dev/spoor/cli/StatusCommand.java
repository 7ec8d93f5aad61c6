package dev.spoor.cli;

import static java.util.Objects.requireNonNullElse;

import dev.spoor.model.Json;
import dev.spoor.pipeline.JobPlanner;
import dev.spoor.pipeline.JobStatus;
import dev.spoor.source.SourceGauge;
import dev.spoor.state.JobStateStore;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "status",
    description =
        "Show pending changes, lag, parked and differing rows and the last error, for each table.")
final class StatusCommand extends AbstractJobCommand {
  @Option(names = "--json", description = "Print one JSON array, with an object for each job.")
  private boolean json;

  @Option(
      names = "--parked",
      description = "List every parked key with its reason, instead of each table's oldest 20.")
  private boolean listsAllRows;

  @Override
  int runCommand() {
    List<Object> results = new ArrayList<>();
    int exitStatus =
        runEachJob(
            job -> {
              JobPlanner planner = runWithRetry(() -> createPlanner(job));
              JobStatus status =
                  runWithRetry(() -> JobStatus.of(planner, createVersionOnlyTransform(job)));
              if (json) {
                results.add(
                    listsAllRows
                        ? ParkedRowsJson.addAllRows(status, planner.getStateStore())
                        : status);
              } else {
                printStatus(status, planner.getStateStore());
              }
              return status.needsAttention() ? SpoorCli.EXIT_DIFFERENCES : SpoorCli.EXIT_OK;
            });
    if (json) {
      Json.write(results, spoor.out);
      spoor.out.println();
    }
    return exitStatus;
  }

  private void printStatus(JobStatus status, JobStateStore stateStore) {
    printLine("%s: %s -> %s", status.job(), status.source(), status.target());
    if (status.paused()) {
      printLine("  paused: nothing is delivered until `spoor resume`");
    }
    printLine("  caught up: %s", requireNonNullElse(status.caughtUp(), "never"));
    var branch = status.branchStatus();
    if (branch != null) {
      String commit = branch.commit().isEmpty() ? "none" : branch.commit();
      printLine("  commit: %s, %d behind %s", commit, branch.behind(), branch.branch());
    }
    for (SourceGauge gauge : status.gauges()) {
      printLine(
          "  %s%s",
          StringUtils.uncapitalize(gauge.formatLine()),
          gauge.warning().isEmpty() ? "" : "; " + gauge.warning());
    }
    if (status.error() != null) {
      printLine("  error: %s", status.error());
    }
    if (status.pendingNotifications() > 0) {
      String error = status.notificationError() == null ? "" : "; " + status.notificationError();
      printLine("  afterCommit: %d pending%s", status.pendingNotifications(), error);
    }
    int nameWidth =
        status.tables().stream().mapToInt(table -> table.table().length()).reduce(5, Math::max);
    String rowFormat = "  %-" + nameWidth + "s  %9s  %8s  %7s  %s";
    printLine(rowFormat, "table", "pending", "lag", "parked", "state");
    for (JobStatus.TableStatus table : status.tables()) {
      String lag = table.lagSeconds() == null ? "-" : table.lagSeconds() + " s";
      String state = table.state();
      if (table.loadedRowCount() > 0) {
        long estimate = Math.max(table.loadedRowCount(), table.estimatedRows());
        state += ", " + table.loadedRowCount() + " of about " + estimate + " rows";
      }
      printLine(
          rowFormat,
          table.table(),
          table.pendingChangeCount(),
          lag,
          table.rejectedRowCount(),
          state);
      Stream.of(table.error(), table.historyGap())
          .filter(Objects::nonNull)
          .forEach(message -> printLine("    %s", message));
      if (table.differenceCause() != null) {
        printLine("    %s %s.", table.table(), table.differenceCause());
      } else if (table.differingRows() > 0) {
        printLine(
            "    %s differs from its source in %d %s. `spoor verify` lists them, and `spoor verify --repair` overwrites them.",
            table.table(), table.differingRows(), table.differingRows() == 1 ? "row" : "rows");
      }
      printRejectedRows(table, stateStore);
    }
  }

  private void printRejectedRows(JobStatus.TableStatus table, JobStateStore stateStore) {
    Consumer<JobStatus.RejectedRowStatus> printer =
        row -> printLine("    parked %s: %s", row.key(), row.reason());
    long omittedCount = table.rejectedRowCount() - table.rejectedRows().size();
    if (listsAllRows && omittedCount > 0) {
      stateStore.readRejectedRows(
          table.table(), row -> printer.accept(JobStatus.RejectedRowStatus.of(row)));
      return;
    }
    table.rejectedRows().forEach(printer);
    if (omittedCount > 0) {
      printLine("    and %d more. `spoor status --parked` lists them all.", omittedCount);
    }
  }
}
