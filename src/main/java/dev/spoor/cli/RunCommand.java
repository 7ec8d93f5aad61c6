package dev.spoor.cli;

import dev.spoor.camel.CamelRuntime;
import dev.spoor.config.JobConfig;
import dev.spoor.config.JobOverrides;
import dev.spoor.error.ConfigurationException;
import dev.spoor.monitoring.MonitoringServer;
import dev.spoor.monitoring.PortSettings;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "run", description = "Install what is missing, load, then follow.")
final class RunCommand extends AbstractJobCommand {
  @Option(names = "--once", description = "Deliver everything committed so far, clean up and exit.")
  private boolean once;

  @Option(
      names = "--adopt",
      description =
          "Take over target tables that hold other rows, or accept a restored source. Rows that the source lacks are deleted.")
  private boolean adopt;

  @Mixin private final PortOptionsMixin portOptions = new PortOptionsMixin();
  @Mixin private final JobOptionsMixin options = new JobOptionsMixin();

  /** Takes effect while the arguments are read, before any logger exists. */
  @Option(names = "--log-json", description = "Write each log line as a JSON object.")
  void setLogJson(boolean json) {
    if (json) {
      spoor.logsJson = true;
      JsonLoggerProvider.installProvider();
    }
  }

  @Override
  JobOverrides getOverrides() {
    return options.toOverrides();
  }

  @Override
  int runCommand() {
    Optional<PortSettings> port = portOptions.toSettings(spoor.directory);
    if (once && port.isPresent()) {
      throw new ConfigurationException(
          "--once ends too early to be monitored on a --port", "Leave one of them out.");
    }
    spoor.runsContinuously = !once;
    boolean routesOnly =
        !once
            && selectsAllJobs()
            && configDirectory.listJobFiles().isEmpty()
            && !configDirectory.listRouteFiles().isEmpty();
    List<Supplier<JobConfig>> jobs = routesOnly ? List.of() : listJobs();
    try (MonitoringServer server =
            port.map(settings -> new MonitoringServer(context, settings, jobs.size()))
                .orElse(null);
        CamelRuntime camel = new CamelRuntime(configDirectory, context, CamelRuntime.Mode.ALL)) {
      if (routesOnly) {
        camel.getContext();
      }
      return once ? runJobsOnce(jobs, camel) : runContinuously(jobs, camel, server);
    }
  }

  private int runJobsOnce(List<Supplier<JobConfig>> jobs, CamelRuntime camel) {
    ToIntFunction<JobConfig> action =
        job -> runOnce(createSession(camel, job, () -> createPlanner(job), adopt), false, Set.of());
    List<CompletableFuture<Integer>> exitStatuses =
        jobs.stream()
            .map(
                job ->
                    CompletableFuture.supplyAsync(
                        () -> runReportingErrors(job, action), context.getExecutor()))
            .toList();
    return exitStatuses.stream().mapToInt(CompletableFuture::join).max().orElse(SpoorCli.EXIT_OK);
  }

  private int runContinuously(
      List<Supplier<JobConfig>> jobs, CamelRuntime camel, @Nullable MonitoringServer server) {
    JobSupervisor supervisor = new JobSupervisor(this, camel, server);
    if (hasAddresses()) {
      supervisor.startFilelessJob(jobs.get(0));
    } else {
      supervisor.startJobFiles(
          configDirectory,
          configDirectory.listJobFiles().stream().filter(this::isSelected).toList());
    }
    if (configDirectory.isReloadEnabled()) {
      new ConfigWatcher(configDirectory, camel, supervisor, this::isSelected)
          .watchFiles(spoor.stopRequest);
    }
    spoor.stopRequest.join();
    return supervisor.stopJobs();
  }

  boolean isAdopting() {
    return adopt;
  }
}
