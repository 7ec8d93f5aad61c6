package dev.spoor.cli;

import static java.util.stream.Collectors.toMap;

import dev.spoor.camel.CamelRuntime;
import dev.spoor.config.JobConfig;
import dev.spoor.runtime.JobControl;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "resync",
    description = "Reconcile some tables, so that each equals its source again.")
final class ResyncCommand extends AbstractControlCommand {
  @Option(
      names = "--tables",
      required = true,
      split = ",",
      paramLabel = "A,B",
      hideParamSyntax = true,
      description =
          "The tables, by their names in the source or the target; * matches any characters.")
  private List<String> patterns = new ArrayList<>();

  @Override
  int updateJobs() {
    try (CamelRuntime camel =
        new CamelRuntime(configDirectory, context, CamelRuntime.Mode.DIRECT_ONLY)) {
      return runEachJob(
          patterns, this::listTables, (job, tables) -> resyncTables(camel, job, tables));
    }
  }

  private Map<String, List<String>> listTables(JobConfig job) {
    JobControl control = findStoredJob(job);
    return hasSettings(job, control)
        ? listTableAliases(job)
        : control.listTables().stream().collect(toMap(table -> table, table -> List.of()));
  }

  /** False if two addresses have selected a job whose file this machine lacks. */
  private static boolean hasSettings(JobConfig job, JobControl control) {
    return !job.fileless() || JobConfig.isFileless(control.getJobName());
  }

  private int resyncTables(CamelRuntime camel, JobConfig job, Set<String> tables) {
    JobControl control = findStoredJob(job);
    control.requestReconcile(tables);
    boolean paused = control.isPaused();
    // An endpoint may exist only in the job's own process, or on its machine.
    boolean runsPull =
        !paused
            && hasSettings(job, control)
            && job.target().endpoint().isEmpty()
            && !control.hasLiveReplica();
    String subject =
        runsPull
            ? "reconciling "
            : paused
                ? "after `spoor resume`, the job reconciles "
                : "the job's next pull reconciles ";
    reportResult(
        new ControlResult(control.getJobName(), paused, tables),
        subject + String.join(", ", tables));
    return runsPull
        ? runOnce(createSession(camel, job, () -> createPlanner(job), false), false, Set.of())
        : SpoorCli.EXIT_OK;
  }
}
