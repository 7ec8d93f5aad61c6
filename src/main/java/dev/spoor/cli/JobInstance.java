package dev.spoor.cli;

import dev.spoor.config.JobConfig;
import dev.spoor.context.JobContext;
import dev.spoor.model.TableName;
import dev.spoor.monitoring.MonitoringServer;
import dev.spoor.pipeline.JobPlanner;
import dev.spoor.pipeline.RowTransform;
import dev.spoor.runtime.BackgroundJob;
import dev.spoor.runtime.JobListener;
import dev.spoor.runtime.JobRoute;
import dev.spoor.runtime.JobSession;
import dev.spoor.runtime.RuntimeSettings;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One version of a job in a continuous {@code run}, with its connections and its monitor. */
final class JobInstance {
  private static final Logger LOG = LoggerFactory.getLogger(JobInstance.class);

  private final JobSupervisor supervisor;
  private final JobConfig job;
  private final JobContext scope;
  private final JobSession session;
  private volatile JobListener listener = JobListener.NONE;
  private volatile @Nullable BackgroundJob backgroundJob;

  JobInstance(JobSupervisor supervisor, JobConfig job, RuntimeSettings settings, boolean adopt) {
    this.supervisor = supervisor;
    this.job = job;
    this.scope = supervisor.command.context.openScope();
    this.session =
        new JobSession(
            job,
            this::createPlanner,
            supervisor.camel::createJobRoute,
            settings,
            adopt,
            supervisor.command.spoor::publishPull);
  }

  JobConfig getJob() {
    return job;
  }

  JobListener getListener() {
    return listener;
  }

  private JobPlanner createPlanner() {
    return new JobPlanner(job, supervisor.command.getOverrides(), scope);
  }

  /** Throws the errors that the job would meet at its start, and changes nothing. */
  void validateJob() {

    JobPlanner planner = createPlanner();
    try (JobRoute route = supervisor.camel.createJobRoute(planner)) {
      planner.planJob(route.getTransform(), false).checkNoErrors();
    }
  }

  /** Returns a future that completes when the job has ended, exceptionally after an Error. */
  CompletableFuture<Void> startJob(int jobIndex, Predicate<RuntimeException> shouldGiveUp) {
    MonitoringServer server = supervisor.monitoringServer;
    if (server != null) {
      listener =
          server.addJob(
              job, session::getJobName, this::createPlanner, createVersionOnlyTransform());
    }
    BackgroundJob created = new BackgroundJob(session, scope, listener, shouldGiveUp);
    backgroundJob = created;
    return created.startJob(jobIndex);
  }

  /** Its version follows the reloads of the routes. */
  private RowTransform createVersionOnlyTransform() {
    return new RowTransform() {
      @Override
      public String getVersion() {
        return supervisor.camel.computeStepsVersion(job);
      }

      @Override
      public List<? extends Map<?, ?>> transformRows(
          TableName table, List<Map<String, @Nullable Object>> rows) {
        return rows;
      }
    };
  }

  boolean hasStarted() {
    BackgroundJob current = backgroundJob;
    return current != null && current.hasStarted();
  }

  /** Blocks until the job has ended. */
  void stopJob() {
    Optional.ofNullable(backgroundJob).ifPresent(BackgroundJob::stopJob);
  }

  /** Removes the monitor, and closes the connections that no other job uses. */
  void releaseResources() {
    Optional.ofNullable(supervisor.monitoringServer)
        .ifPresent(server -> server.removeJob(listener));
    scope.close();
  }

  /** Warns if {@code next}, which replaces this version, leaves its capture behind. */
  void warnIfMoved(JobConfig next) {
    if (!job.source().toString().equals(next.source().toString())
        || !job.target().toString().equals(next.target().toString())) {
      LOG.warn(
          "{}: an address has changed. If it names another database, the previous triggers remain in {}. To remove them, run `spoor remove` with the previous job file.",
          session.getJobName(),
          job.source());
    }
  }

  void warnOfRemoval() {
    LOG.warn(
        "{}: the job file was removed, so the job has stopped. Its triggers remain in {}, if it has any, and their queue grows. To remove them, run `spoor remove` in a directory that has the job file.",
        session.getJobName(),
        job.source());
  }
}
