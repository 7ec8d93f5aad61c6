package dev.spoor.cli;

import static java.util.Objects.requireNonNull;

import dev.spoor.camel.CamelRuntime;
import dev.spoor.camel.ConfigDirectory;
import dev.spoor.camel.FileVersion;
import dev.spoor.config.ConfigFiles;
import dev.spoor.config.JobConfig;
import dev.spoor.monitoring.MonitoringServer;
import dev.spoor.runtime.RuntimeSettings;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The jobs of a continuous {@code run}, which come and go with their files. */
final class JobSupervisor {
  final RunCommand command;
  final CamelRuntime camel;
  final @Nullable MonitoringServer monitoringServer;

  private final Map<String, SupervisedJob> jobs = new ConcurrentHashMap<>();
  private final Set<SupervisedJob> failedJobs = ConcurrentHashMap.newKeySet();
  private volatile boolean hasReloaded;
  private volatile boolean gaveUp;
  private volatile String sharedError = "";

  JobSupervisor(
      RunCommand command, CamelRuntime camel, @Nullable MonitoringServer monitoringServer) {
    this.command = command;
    this.camel = camel;
    this.monitoringServer = monitoringServer;
  }

  /** Starts the job that two addresses give. */
  void startFilelessJob(Supplier<JobConfig> reader) {
    SupervisedJob job = new SupervisedJob(this, "", false);
    jobs.put("", job);
    job.startJob(0, reader, null);
  }

  void startJobFiles(ConfigDirectory directory, List<Path> files) {
    // A job that fails at once must already see the others.
    List<String> names = files.stream().map(ConfigFiles::getBaseName).toList();
    names.forEach(name -> jobs.put(name, new SupervisedJob(this, name, true)));
    for (int jobIndex = 0; jobIndex < files.size(); jobIndex++) {
      Path file = files.get(jobIndex);
      requireNonNull(jobs.get(names.get(jobIndex)))
          .startJob(jobIndex, () -> directory.readJob(file), () -> directory.readVersion(file));
    }
  }

  /** Starts, replaces and stops jobs in the background, until they match {@code files}. */
  void updateJobs(
      ConfigDirectory directory, RuntimeSettings settings, Map<Path, FileVersion> files) {
    Map<String, List<Path>> filesByName =
        files.keySet().stream()
            .collect(
                Collectors.groupingBy(
                    ConfigFiles::getBaseName, LinkedHashMap::new, Collectors.toList()));
    int jobIndex = 0;
    for (Map.Entry<String, List<Path>> entry : filesByName.entrySet()) {
      List<FileVersion> versions = entry.getValue().stream().map(files::get).toList();
      jobs.computeIfAbsent(entry.getKey(), name -> new SupervisedJob(this, name, true))
          .updateJob(jobIndex++, new JobVersion(versions, settings), directory, entry.getValue());
    }
    jobs.entrySet()
        .removeIf(
            entry ->
                entry.getValue().hasFile()
                    && !filesByName.containsKey(entry.getKey())
                    && entry.getValue().removeJob());
    if (monitoringServer != null) {
      monitoringServer.setJobCount(jobs.size());
    }
  }

  /** Lists the endpoints that running jobs call, and that their {@code files} still name. */
  Set<String> listRequiredUris(Map<Path, FileVersion> files) {
    Set<String> uris = new HashSet<>();
    files.forEach(
        (file, version) ->
            Optional.ofNullable(jobs.get(ConfigFiles.getBaseName(file)))
                .ifPresent(job -> uris.addAll(job.listEndpointUris(version))));
    return uris;
  }

  /** Shows {@code error}, which concerns no single job file, with every job. Empty clears it. */
  void setSharedError(String error) {
    sharedError = error;
    jobs.values().forEach(job -> job.getErrors().publishErrors());
  }

  String getSharedError() {
    return sharedError;
  }

  /** From now on, the command does not give up. */
  void recordReload() {
    hasReloaded = true;
  }

  /** Returns whether the command gives up, which it does once no job has started or can start. */
  boolean recordStartFailure(SupervisedJob job) {
    failedJobs.add(job);
    if (!hasReloaded
        && failedJobs.containsAll(jobs.values())
        && jobs.values().stream().noneMatch(SupervisedJob::hasStarted)) {
      gaveUp = true;
      command.spoor.stop();
    }
    return gaveUp;
  }

  /** Stops all jobs concurrently, and returns the exit status. */
  int stopJobs() {
    jobs.values().stream().map(SupervisedJob::stopJob).toList().forEach(CompletableFuture::join);
    return gaveUp || jobs.values().stream().anyMatch(SupervisedJob::hasFailedAtStart)
        ? SpoorCli.EXIT_ERROR
        : SpoorCli.EXIT_OK;
  }
}
