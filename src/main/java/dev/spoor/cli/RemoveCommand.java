package dev.spoor.cli;

import dev.spoor.pipeline.JobPlanner;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "remove",
    description = "Remove the job's triggers and queue from the source. The target's rows stay.")
final class RemoveCommand extends AbstractJobCommand {
  @Option(
      names = "--queue",
      paramLabel = "NAME",
      description = "Remove this queue instead, whose target no longer exists.")
  private @Nullable String queue;

  @Override
  int runCommand() {
    return runEachJob(job -> runWithRetry(() -> removeJob(createPlanner(job))));
  }

  private int removeJob(JobPlanner planner) {
    if (queue != null) {
      planner.removeQueue(queue);
      printLine("%s is removed", queue);
    } else if (planner.removeJob()) {
      printLine("%s is removed; the target's rows stay", planner.getJob().name());
    } else {
      printLine("%s has nothing to remove", planner.getJob().name());
    }
    return SpoorCli.EXIT_OK;
  }
}
