package dev.spoor.runtime;

import dev.spoor.config.JobConfig;
import dev.spoor.error.ConfigurationException;
import dev.spoor.error.ConnectionRole;
import dev.spoor.error.DataStoreException;
import dev.spoor.model.ValueFormatter;
import dev.spoor.pipeline.ErrorFormatter;
import dev.spoor.pipeline.JobPlanner;
import dev.spoor.pipeline.PullOptions;
import dev.spoor.pipeline.PullResult;
import dev.spoor.pipeline.RowTransform;
import dev.spoor.pipeline.TableLoader;
import dev.spoor.source.PartitionedSource;
import dev.spoor.state.JobStateStore;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A job's planner, which connects on first use, and what both runners do with it. */
public final class JobSession {
  private static final Logger LOG = LoggerFactory.getLogger(JobSession.class);

  final JobConfig job;
  final Supplier<JobPlanner> plannerFactory;
  final RuntimeSettings settings;
  final AtomicBoolean adopt;
  final Consumer<PullResult> pullListener;
  private final Function<JobPlanner, JobRoute> routeFactory;
  private volatile @Nullable JobPlanner planner;

  public JobSession(
      JobConfig job,
      Supplier<JobPlanner> plannerFactory,
      Function<JobPlanner, JobRoute> routeFactory,
      RuntimeSettings settings,
      boolean adopt,
      Consumer<PullResult> pullListener) {
    this.job = job;
    this.plannerFactory = plannerFactory;
    this.routeFactory = routeFactory;
    this.settings = settings;
    this.adopt = new AtomicBoolean(adopt);
    this.pullListener = pullListener;
  }

  /** Once connected, a job with no file has the name that its target has stored. */
  public String getJobName() {
    JobPlanner current = planner;
    return ValueFormatter.toSingleLine(current == null ? job.name() : current.getJob().name());
  }

  public JobStateStore getStateStore() {
    return getPlanner().getStateStore();
  }

  JobPlanner getPlanner() {
    JobPlanner current = planner;
    return current == null ? replacePlanner() : current;
  }

  /** Reads the job's record again, which another process may have created or replaced. */
  JobPlanner replacePlanner() {
    JobPlanner created = plannerFactory.get();
    planner = created;
    return created;
  }

  /** Throws the errors that a pull would meet, and changes nothing. */
  void validateJob() {
    plannerFactory.get().planJob(RowTransform.NONE, adopt.get()).checkNoErrors();
  }

  boolean isPartitioned() {
    return getPlanner().getSource() instanceof PartitionedSource;
  }

  void terminateSourceSessions(String instanceId) {
    if (!isPartitioned()) {
      JobPoller.getSourcePool(getPlanner()).terminateSessions(instanceId);
    }
  }

  /** Creates a poller whose route is not started yet. */
  JobPoller createPoller(
      PullOptions requested,
      BooleanSupplier isLeader,
      Consumer<RuntimeException> onNotificationFailure) {
    JobPlanner current = getPlanner();
    JobRoute route = routeFactory.apply(current);
    Optional<NotificationSender> notifications =
        route
            .getAfterCommitEndpoint()
            .map(
                endpoint ->
                    new NotificationSender(
                        current, endpoint, settings, isLeader, onNotificationFailure));
    var schedule = new MaintenanceSchedule(settings, current.getContext().getClock(), requested);
    return new JobPoller(
        route, current, new TableLoader(current, settings.load()), schedule, adopt, notifications);
  }

  /** Stores {@code failure} in the target for {@code spoor status}, if that is reachable. */
  void saveError(RuntimeException failure) {
    boolean isTargetOutage =
        failure instanceof DataStoreException error
            && error.getRole() == ConnectionRole.TARGET
            && job.target().endpoint().isEmpty()
            && error.getCategory().isOutage();
    try {
      if (planner != null && !isTargetOutage) {
        getStateStore().saveError(job.redact(ErrorFormatter.formatError(failure)));
      }
    } catch (DataStoreException | ConfigurationException e) {
      LOG.debug("cannot store an error in the target", e);
    }
  }

  void rollBackFirstInstall() {
    if (planner != null) {
      getPlanner().rollBackFirstInstall();
    }
  }
}
