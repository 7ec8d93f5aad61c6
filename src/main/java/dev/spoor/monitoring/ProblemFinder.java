package dev.spoor.monitoring;

import static java.util.stream.Collectors.joining;

import dev.spoor.config.JobConfig;
import dev.spoor.monitoring.Problem.Action;
import dev.spoor.monitoring.Problem.Severity;
import dev.spoor.pipeline.JobStatus;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/**
 * Lists the problems of one job, each with its cause and the commands to run.
 *
 * @param jobArguments the command-line arguments that select the job, quoted for a shell
 */
record ProblemFinder(String jobArguments) {
  private static final int MAX_LISTED_CAUSES = 3;

  static ProblemFinder forJob(JobConfig job) {
    return job.fileless()
        ? new ProblemFinder(
            quoteArgument(job.source().toString()) + " " + quoteArgument(job.target().toString()))
        : forJobFile(job.name());
  }

  static ProblemFinder forJobFile(String name) {
    return new ProblemFinder(formatOption("--job", name));
  }

  /**
   * Returns the problems, the most severe first. {@code stuckReason} and {@code reloadError} may be
   * empty.
   */
  List<Problem> listProblems(
      boolean paused, String stuckReason, String reloadError, Optional<JobStatus> status) {
    List<Problem> problems = new ArrayList<>();
    if (paused) {
      problems.add(
          createProblem(
              Severity.INFO,
              "",
              "The job is paused. Its changes wait in the source.",
              createAction("To deliver again", "resume")));
    }
    if (!stuckReason.isEmpty()) {
      problems.add(
          createProblem(
              paused ? Severity.WARNING : Severity.ERROR,
              "",
              stuckReason,
              createAction("For the full error", "status")));
    }
    if (!reloadError.isEmpty()) {
      problems.add(describeInvalidFile(reloadError));
    }
    status.ifPresent(job -> addStatusProblems(job, problems));
    problems.sort(Comparator.comparing(Problem::severity));
    return problems;
  }

  Problem describeInvalidFile(String reason) {
    return createProblem(
        Severity.ERROR, "", reason, createAction("To check the fixed file", "plan"));
  }

  private void addStatusProblems(JobStatus status, List<Problem> problems) {
    if (status.notificationError() != null) {
      String cause =
          formatCount(status.pendingNotifications(), "notification waits", "notifications wait")
              + ": "
              + status.notificationError();
      problems.add(
          createProblem(
              Severity.WARNING,
              "",
              cause,
              createAction("To retry with the full error", "run --once")));
    }
    status.gauges().stream()
        .filter(gauge -> !gauge.warning().isEmpty())
        .map(gauge -> gauge.formatLine() + "; " + gauge.warning())
        .forEach(
            cause ->
                problems.add(
                    createProblem(
                        Severity.WARNING, "", cause, createAction("For the backlog", "status"))));
    status.tables().forEach(table -> addTableProblems(table, problems));
  }

  private void addTableProblems(JobStatus.TableStatus table, List<Problem> problems) {
    String name = table.table();
    if (table.error() != null) {
      problems.add(
          createProblem(
              Severity.ERROR,
              name,
              "Not replicated: " + table.error(),
              createAction("To retry with the full error", "run --once")));
    }
    if (table.differenceCause() != null) {
      problems.add(
          createProblem(Severity.ERROR, name, "The table " + table.differenceCause() + "."));
    } else if (table.differingRows() > 0) {
      String cause =
          "The audit found "
              + formatCount(table.differingRows(), "row that differs", "rows that differ")
              + " from the source.";
      problems.add(
          createProblem(
              Severity.ERROR,
              name,
              cause,
              createTableAction("To list them", "verify", name),
              createTableAction("To overwrite them", "resync", name)));
    }
    if (table.historyGap() != null) {
      problems.add(
          createProblem(
              Severity.WARNING,
              name,
              table.historyGap(),
              table.state().equals(JobStatus.TableStatus.DROPPED)
                  ? createAction("To acknowledge", "verify")
                  : createTableAction("To check and acknowledge", "verify", name)));
    }
    if (table.rejectedRowCount() > 0) {
      String cause =
          formatCount(table.rejectedRowCount(), "row is", "rows are")
              + " parked: "
              + table.rejectionCauses().stream().limit(MAX_LISTED_CAUSES).collect(joining("; "))
              + ".";
      problems.add(
          createProblem(
              Severity.WARNING,
              name,
              cause,
              createAction("To list the keys", "status --parked"),
              createAction("After the fix", "retry")));
    }
  }

  private static Problem createProblem(
      Severity severity, String table, String cause, Action... actions) {
    return new Problem(severity, table, cause, List.of(actions));
  }

  private Action createAction(String purpose, String command) {
    return new Action(purpose, "spoor " + command + " " + jobArguments);
  }

  /**
   * A wildcard stands for a comma, which separates names, and for a character that is invisible.
   */
  private Action createTableAction(String purpose, String command, String table) {
    return createAction(
        purpose, command + " " + formatOption("--tables", table.replaceAll("[,\\p{C}]", "*")));
  }

  private static String formatOption(String option, String value) {
    return option + (value.startsWith("-") ? "=" : " ") + quoteArgument(value);
  }

  private static String quoteArgument(String text) {
    return text.matches("[\\w./:@-]+") ? text : "'" + text.replace("'", "'\\''") + "'";
  }

  private static String formatCount(long count, String singular, String plural) {
    return String.format(Locale.ENGLISH, "%,d %s", count, count == 1 ? singular : plural);
  }
}
