package dev.spoor.cli;

import dev.spoor.camel.CamelRuntime;
import dev.spoor.error.ConfigurationException;
import dev.spoor.runtime.JobSession;
import java.util.Set;
import picocli.CommandLine.Command;

@Command(name = "retry", description = "Try the parked rows again, from the source's current rows.")
final class RetryCommand extends AbstractJobCommand {
  @Override
  int runCommand() {
    try (CamelRuntime camel =
        new CamelRuntime(configDirectory, context, CamelRuntime.Mode.DIRECT_ONLY)) {
      return runEachJob(
          job -> {
            JobSession session = createSession(camel, job, () -> createPlanner(job), false);
            if (session.getStateStore().loadState().isEmpty()) {
              throw new ConfigurationException(
                  "the job has not run yet", "Run `spoor run --once` first.");
            }
            return runOnce(session, true, Set.of());
          });
    }
  }
}
