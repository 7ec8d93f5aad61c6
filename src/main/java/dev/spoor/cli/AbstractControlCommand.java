package dev.spoor.cli;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import dev.spoor.model.Json;
import dev.spoor.runtime.JobControl;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import picocli.CommandLine.Option;

/** A command that changes the stored state of jobs, which their replicas then follow. */
abstract class AbstractControlCommand extends AbstractJobCommand {
  /**
   * The result for one job.
   *
   * @param tables the tables that are to be reconciled
   */
  record ControlResult(
      @JsonProperty("job") String job,
      @JsonProperty("paused") boolean paused,
      @JsonProperty("tables") @JsonInclude(JsonInclude.Include.NON_EMPTY) Set<String> tables) {}

  @Option(names = "--json", description = "Print one JSON array, with an object for each job.")
  private boolean json;

  private final List<ControlResult> results = new ArrayList<>();

  /** Returns the exit status. */
  abstract int updateJobs();

  @Override
  final boolean findsStoredJobs() {
    return true;
  }

  @Override
  final int runCommand() {
    int exitStatus = updateJobs();
    if (json) {
      spoor.out.println(Json.write(results));
    }
    return exitStatus;
  }

  final void reportResult(ControlResult result, String description) {
    results.add(result);
    if (!json) {
      printLine("%s: %s", result.job(), description);
    }
  }

  /** Pauses or resumes each job, and returns the exit status. */
  final int setPaused(boolean paused, String changedDescription, String unchangedDescription) {
    return runEachJob(
        job -> {
          JobControl control = findStoredJob(job);
          boolean changed = control.setPaused(paused);
          reportResult(
              new ControlResult(control.getJobName(), paused, Set.of()),
              changed ? changedDescription : unchangedDescription);
          return SpoorCli.EXIT_OK;
        });
  }
}
