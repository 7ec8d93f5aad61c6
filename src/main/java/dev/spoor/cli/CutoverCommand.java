package dev.spoor.cli;

import static java.util.Objects.requireNonNull;

import dev.spoor.camel.CamelRuntime;
import dev.spoor.config.JobConfig;
import dev.spoor.cutover.Cutover;
import dev.spoor.cutover.CutoverHost;
import dev.spoor.cutover.CutoverRefusedException;
import dev.spoor.error.ConfigurationException;
import dev.spoor.model.ValueFormatter;
import dev.spoor.pipeline.JobPlanner;
import dev.spoor.pipeline.RowTransform;
import dev.spoor.sink.CutoverReport;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "cutover",
    description =
        "Once the application has stopped: deliver, verify, set sequences, add constraints and remove the job.")
final class CutoverCommand extends AbstractJobCommand implements CutoverHost {
  @Option(
      names = "--reverse",
      description =
          "Then pair the opposite job, so that `spoor run TARGET SOURCE` keeps the old database current.")
  private boolean reverse;

  @Option(
      names = "--idle-seconds",
      paramLabel = "N",
      description = "For how long the source must have no write. By default 2.")
  private int idleSeconds = 2;

  private @Nullable CamelRuntime camel;

  @Override
  int runCommand() {
    if (idleSeconds < 0) {
      throw new ConfigurationException("--idle-seconds is " + idleSeconds, "Give 0 or more.");
    }
    try (CamelRuntime runtime =
        new CamelRuntime(configDirectory, context, CamelRuntime.Mode.DIRECT_ONLY)) {
      camel = runtime;
      return runEachJob(this::runCutover);
    }
  }

  private int runCutover(JobConfig job) {
    printLine("%s: %s -> %s", job.name(), job.source(), job.target());
    try {
      CutoverReport report =
          new Cutover(job, context, this).runCutover(reverse, Duration.ofSeconds(idleSeconds));
      printSection("Checked", report.checked());
      printSection("Set", report.completed());
      printSection("Left to do by hand", report.remaining());
      printLine("%nThe cutover is complete. Start the application on the target.");
      return SpoorCli.EXIT_OK;
    } catch (CutoverRefusedException e) {
      spoor.err.println(
          "spoor: "
              + job.name()
              + ": "
              + ValueFormatter.toSingleLine(job.redact(String.valueOf(e.getMessage()))));
      return SpoorCli.EXIT_DIFFERENCES;
    }
  }

  private void printSection(String title, List<String> lines) {
    if (!lines.isEmpty()) {
      printLine("%n%s:", title);
      lines.forEach(line -> printLine("  %s", line));
    }
  }

  @Override
  public void drainJob(JobPlanner planner) {
    runOnce(
        createSession(requireNonNull(camel), planner.getJob(), () -> planner, false),
        true,
        Set.of());
  }

  @Override
  public RowTransform createTransform(JobConfig job) {
    return job.steps().isEmpty()
        ? RowTransform.NONE
        : requireNonNull(camel).createTransform(job, new CompletableFuture<>());
  }

  @Override
  public void onStep(String description) {
    printLine("  %s", description);
    spoor.out.flush();
  }
}
