package dev.spoor.cli;

import static java.util.Objects.requireNonNullElse;

import dev.spoor.camel.ConfigDirectory;
import dev.spoor.camel.FileVersion;
import dev.spoor.config.JobConfig;
import dev.spoor.model.ValueFormatter;
import dev.spoor.pipeline.ErrorFormatter;
import dev.spoor.runtime.RuntimeSettings;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One job of a continuous {@code run}, across the versions of its file. Its start, updates and stop
 * run one after another in the background, so a slow database delays no other job.
 */
final class SupervisedJob {
  private static final Logger LOG = LoggerFactory.getLogger(SupervisedJob.class);

  private final JobSupervisor supervisor;
  private final RunCommand command;
  private final String name;
  private final boolean hasFile;
  private final JobFileErrors errors;

  // Only the command's thread uses these two.
  private CompletableFuture<Void> lastTask = CompletableFuture.completedFuture(null);
  private boolean isRemoved;

  private volatile @Nullable JobInstance instance;
  private volatile @Nullable JobVersion runningVersion;
  private volatile boolean hasFailedAtStart;

  SupervisedJob(JobSupervisor supervisor, String name, boolean hasFile) {
    this.supervisor = supervisor;
    this.command = supervisor.command;
    this.name = name;
    this.hasFile = hasFile;
    this.errors = new JobFileErrors(supervisor, name, hasFile, () -> instance);
  }

  /** Starts the job with the process. Only this version adopts, and may end the command. */
  void startJob(
      int jobIndex, Supplier<JobConfig> reader, @Nullable Supplier<FileVersion> fileReader) {
    submitTask(
        () -> {
          JobConfig job = null;
          JobVersion version = null;
          try {
            RuntimeSettings settings = command.configDirectory.parseSettings();
            version =
                new JobVersion(
                    fileReader == null ? List.of() : List.of(fileReader.get()), settings);
            job = reader.get();
            JobInstance created = new JobInstance(supervisor, job, settings, command.isAdopting());
            startInstance(
                created, version, jobIndex, failure -> shouldGiveUp(created.getJob(), failure));
          } catch (RuntimeException | StackOverflowError | LinkageError e) {
            errors.recordRejection(version, job, e);
            reportStartFailure(job, e);
          }
        });
  }

  /** With --port, the process outlasts an outage and reports it through its health check. */
  private boolean shouldGiveUp(JobConfig job, RuntimeException failure) {
    return !(supervisor.monitoringServer != null && ErrorFormatter.isOutage(failure))
        && supervisor.recordStartFailure(this)
        && command.reportError(job, failure) == SpoorCli.EXIT_ERROR;
  }

  private void reportStartFailure(@Nullable JobConfig job, Throwable failure) {
    hasFailedAtStart = true;
    command.reportError(job, failure);
    supervisor.recordStartFailure(this);
  }

  private void startInstance(
      JobInstance created,
      JobVersion version,
      int jobIndex,
      Predicate<RuntimeException> shouldGiveUp) {
    instance = created;
    runningVersion = version;
    var unused =
        created
            .startJob(jobIndex, shouldGiveUp)
            .whenComplete(
                (result, failure) -> {
                  if (failure != null) {
                    handleError(created, requireNonNullElse(failure.getCause(), failure));
                  }
                });
  }

  private void handleError(JobInstance failed, Throwable failure) {
    if (!(failure instanceof StackOverflowError || failure instanceof LinkageError)) {
      // Only these two leave the rest of the process intact.
      command.spoor.stop();
    }
    failed.getListener().onStuck(failed.getJob().redact(ErrorFormatter.formatPublicError(failure)));
    reportStartFailure(failed.getJob(), failure);
  }

  /** Replaces the running version by {@code version} once that is valid. */
  void updateJob(int jobIndex, JobVersion version, ConfigDirectory directory, List<Path> files) {
    if (!lastTask.isDone()) {
      return;
    }
    isRemoved = false;
    if (version.equals(runningVersion)) {
      errors.clearRejection();
    } else if (errors.isValidationDue(version)) {
      submitTask(() -> applyVersion(jobIndex, version, directory, files));
    }
  }

  private void applyVersion(
      int jobIndex, JobVersion version, ConfigDirectory directory, List<Path> files) {
    Supplier<JobConfig> reader =
        () -> {
          AbstractJobCommand.checkUniqueNames(files);
          return directory.readJob(files.get(0));
        };
    JobInstance next =
        createInstance(
            version,
            reader,
            (job, failure) ->
                errors
                    .recordRejection(version, job, failure)
                    .ifPresent(error -> LOG.warn("{}: {}", getDisplayName(), error)));
    JobVersion running = runningVersion;
    if (next != null) {
      replaceInstance(next, version, jobIndex, errors::clearRejection);
    } else if (running != null) {
      // The previous version must follow a rotated secret, or it could not reconnect.
      String text = running.files().get(0).text();
      JobVersion refreshed =
          new JobVersion(List.of(directory.resolveVersion(text)), running.settings());
      if (!refreshed.equals(running) && !refreshed.equals(version)) {
        Optional.ofNullable(
                createInstance(
                    refreshed, () -> directory.parseJob(files.get(0), text), (job, failure) -> {}))
            .ifPresent(created -> replaceInstance(created, refreshed, jobIndex, () -> {}));
        errors.publishErrors();
      }
    }
  }

  /** Returns null if {@code version} is invalid. With no version running, its start tells. */
  private @Nullable JobInstance createInstance(
      JobVersion version,
      Supplier<JobConfig> reader,
      BiConsumer<@Nullable JobConfig, Throwable> onFailure) {
    JobInstance next = null;
    try {
      next = new JobInstance(supervisor, reader.get(), version.settings(), false);
      if (instance != null) {
        next.validateJob();
      }
      return next;
    } catch (RuntimeException | StackOverflowError | LinkageError e) {
      onFailure.accept(next == null ? null : next.getJob(), e);
      Optional.ofNullable(next).ifPresent(JobInstance::releaseResources);
      return null;
    }
  }

  private void replaceInstance(
      JobInstance next, JobVersion version, int jobIndex, Runnable beforeStart) {
    JobInstance previous = instance;
    supervisor.recordReload();
    if (previous != null) {
      previous.stopJob();
      previous.releaseResources();
      previous.warnIfMoved(next.getJob());
    }
    LOG.info(
        "{}: {}", getDisplayName(), previous == null ? "starting the job" : "reloaded the job");
    hasFailedAtStart = false;
    beforeStart.run();
    if (!command.spoor.stopRequest.isDone()) {
      startInstance(next, version, jobIndex, failure -> false);
    }
  }

  /** Stops the job, whose file is gone. Returns true once it has ended. */
  boolean removeJob() {
    if (!isRemoved) {
      isRemoved = true;
      submitTask(this::removeInstance);
    }
    return lastTask.isDone();
  }

  private void removeInstance() {
    supervisor.recordReload();
    errors.clearRejection();
    JobInstance current = instance;
    instance = null;
    runningVersion = null;
    hasFailedAtStart = false;
    if (current != null) {
      current.stopJob();
      current.releaseResources();
      current.warnOfRemoval();
    }
  }

  CompletableFuture<Void> stopJob() {
    // The running version stops at once, even if a validation is waiting for a server.
    Runnable stop = () -> Optional.ofNullable(instance).ifPresent(JobInstance::stopJob);
    CompletableFuture<Void> firstStop =
        CompletableFuture.runAsync(stop, command.context.getExecutor());
    submitTask(stop);
    return CompletableFuture.allOf(firstStop, lastTask);
  }

  /** Lists the endpoints that the running version calls, and that {@code file} does not drop. */
  List<String> listEndpointUris(FileVersion file) {
    JobInstance current = instance;
    JobVersion version = runningVersion;
    return current == null || version == null
        ? List.of()
        : version.listEndpointUris(current.getJob(), file);
  }

  JobFileErrors getErrors() {
    return errors;
  }

  boolean hasFile() {
    return hasFile;
  }

  boolean hasStarted() {
    JobInstance current = instance;
    return current != null && current.hasStarted();
  }

  /** Whether the command's exit status must report this job. */
  boolean hasFailedAtStart() {
    return hasFailedAtStart;
  }

  private void submitTask(Runnable task) {
    lastTask =
        lastTask
            .thenRunAsync(task, command.context.getExecutor())
            .exceptionally(
                failure -> {
                  // Later tasks must still run.
                  command.reportError(
                      Optional.ofNullable(instance).map(JobInstance::getJob).orElse(null), failure);
                  return null;
                });
  }

  private String getDisplayName() {
    return ValueFormatter.toSingleLine(name);
  }
}
