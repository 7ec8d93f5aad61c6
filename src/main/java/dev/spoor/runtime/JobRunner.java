package dev.spoor.runtime;

import dev.spoor.cluster.LeaderElector;
import dev.spoor.context.JobContext;
import dev.spoor.context.RetryPolicy;
import dev.spoor.error.ConfigurationException;
import dev.spoor.jdbc.SessionRegistry;
import dev.spoor.pipeline.Auditor;
import dev.spoor.pipeline.PullOptions;
import dev.spoor.pipeline.PullResult;
import dev.spoor.pipeline.RowTransform;
import dev.spoor.runtime.JobLifecycle.FailureAction;
import dev.spoor.runtime.JobLifecycle.State;
import dev.spoor.state.MembershipStore;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Runs one job until it is stopped. The calling thread connects, and creates or replaces the job's
 * route. The route's scheduler runs the polls, each under this object's monitor.
 */
public final class JobRunner implements LeaderElector.Candidate {
  private static final Duration ADOPT_CHECK_INTERVAL = Duration.ofSeconds(1);

  private final JobSession session;
  private final JobContext context;
  private final CompletableFuture<Void> stopRequest;
  private final Predicate<RuntimeException> shouldGiveUp;
  private final JobLifecycle lifecycle;
  private final JobEventLogger eventLogger;
  private final PauseGate pauseGate;
  private volatile @Nullable LeaderElector elector;
  private volatile @Nullable JobPoller poller;
  private volatile Thread pollThread = Thread.currentThread();
  private volatile boolean aborted;
  private boolean hasLed;

  /** Whether another replica may have set the job up since the planner connected. */
  private boolean isPlannerOutdated;

  private @Nullable Error fatalError;

  /**
   * {@code shouldGiveUp} is tested with each permanent failure before the job has started. Giving
   * up completes {@code stopRequest}.
   */
  public JobRunner(
      JobSession session,
      JobContext context,
      JobListener listener,
      CompletableFuture<Void> stopRequest,
      Predicate<RuntimeException> shouldGiveUp) {
    this.session = session;
    this.context = context;
    this.stopRequest = stopRequest;
    this.shouldGiveUp = shouldGiveUp;
    this.lifecycle = new JobLifecycle(RetryPolicy.DEFAULT, context.getClock());
    this.eventLogger = new JobEventLogger(session, listener, context.getClock());
    this.pauseGate = new PauseGate(session, lifecycle, eventLogger, context.getClock());
  }

  /** Blocks until the stop request. Replicas distribute the jobs by {@code jobIndex}. */
  public void runJob(int jobIndex) {
    try {
      while (!stopRequest.isDone()) {
        try {
          joinElection(jobIndex);
          runRoute();
        } catch (RuntimeException e) {
          awaitStopRequest(handleFailure(e));
        }
      }
    } finally {
      if (elector != null) {
        // A server may still run an aborted pull. The next leader ends it if the lease expires.
        elector.stopHeartbeats(!aborted);
      }
    }
  }

  /** Rolls back the current pull after the stop request. Any thread may call this. */
  public void abortJob() {
    aborted = true;
    abortPull();
  }

  /** Whether the job has committed a pull, or found another leader. */
  public boolean hasStarted() {
    return lifecycle.getState() != State.STARTING && lifecycle.getState() != State.FAILED;
  }

  @Override
  public boolean isHealthy() {
    return lifecycle.isHealthy();
  }

  @Override
  public boolean isPaused() {
    JobPoller current = poller;
    return current != null && current.getRoute().isPaused();
  }

  @Override
  public void abortPull() {
    SessionRegistry.getShared(context).abortSessions(pollThread);
  }

  @Override
  public void terminateSessions(String instanceId) {
    session.terminateSourceSessions(instanceId);
  }

  /** Does nothing if the target has no membership store, or a consumer group shares the job out. */
  private void joinElection(int jobIndex) {
    Optional<MembershipStore> store = session.getStateStore().getMembership();
    if (elector != null || store.isEmpty() || session.isPartitioned()) {
      return;
    }
    // A new job that cannot run must leave nothing in the target, not even a member.
    try {
      if (isNewJob()) {
        session.validateJob();
      }
    } catch (ConfigurationException e) {
      // The error is void if it came from another replica's concurrent set-up.
      if (isNewJob()) {
        throw e;
      }
    }
    var created =
        new LeaderElector(store.get(), context.getInstanceId(), context.getClock(), jobIndex, this);
    created.startHeartbeats(context.getExecutor());
    elector = created;
    isPlannerOutdated = true;
  }

  private boolean isNewJob() {
    return session.getStateStore().loadState().isEmpty();
  }

  /** Returns after the stop request, or when the route must be replaced. */
  private void runRoute() {
    if (isPlannerOutdated || session.getPlanner().isSuperseded()) {
      session.replacePlanner();
      isPlannerOutdated = false;
    }
    PullOptions options = new PullOptions(false, false, false, false, Set.of());
    try (JobPoller created =
            session.createPoller(options, this::isLeader, eventLogger::logNotificationFailure);
        AuditScheduler audit = new AuditScheduler(session, context, this::isAuditAllowed)) {
      JobRoute route = created.getRoute();
      poller = created;
      route.start(created, () -> runScheduledPoll(created));
      if (!session.isPartitioned()) {
        audit.start(() -> new Auditor(session.plannerFactory, route.getTransform()));
      }
      CompletableFuture.anyOf(stopRequest, route.getInvalidation()).join();
      // Entering the monitor waits for the current poll, and later polls return at once.
      synchronized (this) {
        if (fatalError != null) {
          throw fatalError;
        }
      }
    }
  }

  /** Returns the delay until the next poll. */
  private synchronized Duration runScheduledPoll(JobPoller current) {
    JobRoute route = current.getRoute();
    if (stopRequest.isDone() || !isActive(route)) {
      return JobLifecycle.IDLE_DELAY;
    }
    pollThread = Thread.currentThread();
    try {
      Duration delay = elector == null ? pollAsLeader(current) : pollIfElected(elector, current);
      lifecycle.onPollSucceeded();
      return delay;
    } catch (RuntimeException e) {
      // A poll that a stop, a suspension or a reload cut short is not a failure of the job.
      return isActive(route) ? handleFailure(e) : JobLifecycle.IDLE_DELAY;
    } catch (Error e) {
      fatalError = e;
      route.getInvalidation().complete(null);
      return JobLifecycle.IDLE_DELAY;
    }
  }

  private Duration pollIfElected(LeaderElector election, JobPoller current) {
    try {
      if (!election.tryBeginPoll()) {
        isPlannerOutdated |= !hasLed;
        return election.findOtherLeader().map(this::standBy).orElse(JobLifecycle.IDLE_DELAY);
      }
      try {
        return pollAsLeader(current);
      } catch (RuntimeException e) {
        if (RetryPolicy.isBusy(e)) {
          election.repeatEviction();
        }
        if (election.isLeader()) {
          throw e;
        }
        // The new leader has terminated this replica's connections.
        return JobLifecycle.IDLE_DELAY;
      }
    } finally {
      election.endPoll();
    }
  }

  private Duration pollAsLeader(JobPoller current) {
    if (isPlannerOutdated || session.getPlanner().isSuperseded()) {
      current.getRoute().getInvalidation().complete(null);
      return JobLifecycle.IDLE_DELAY;
    }
    hasLed = true;
    eventLogger.logLeading(() -> Optional.ofNullable(poller).flatMap(JobPoller::getRowCounts));
    long startNanos = context.getClock().nanoTime();
    Optional<PullResult> result = pauseGate.pollUnlessPaused(current::pollRoute);
    if (result.isPresent()) {
      lifecycle.onPullCommitted(result.get().hadChanges());
      eventLogger.logPull(result.get(), context.getClock().nanoTime() - startNanos);
      eventLogger.logRejectedRows(
          current.hasRetriedUntriedRows() ? 0 : result.get().rejectedRowCount());
      eventLogger.logRecovery();
      session.pullListener.accept(result.get());
    }
    lifecycle.recordChangeCount(
        result
            .filter(pull -> !pull.unfinished())
            .map(pull -> pull.sentRows().getTotal())
            .orElse(0L));
    current.getRoute().allowWakeUp(lifecycle.getPacingDelay());
    return lifecycle.getPollDelay(
        current.getRoute().getDelay(), result.filter(PullResult::unfinished).isPresent());
  }

  /**
   * A replica that has failed becomes healthy again once neither it nor the leader has an error.
   */
  private Duration standBy(String leaderName) {
    lifecycle.onStandby();
    eventLogger.logStandby(leaderName);
    if (session.adopt.get()
        && !session.plannerFactory.get().planJob(RowTransform.NONE, false).getErrors().isEmpty()) {
      // The leader is stuck, and this replica adopts when it takes over.
      return ADOPT_CHECK_INTERVAL;
    }
    // Nothing needs adopting now, and --adopt must not apply to a later restore.
    session.adopt.set(false);
    if (eventLogger.isStuck()) {
      session.validateJob();
      if (session.getStateStore().loadState().filter(state -> state.error().isEmpty()).isEmpty()) {
        return MembershipStore.LEASE_DURATION;
      }
      lifecycle.onRecovered();
      eventLogger.logRecovery();
    }
    return JobLifecycle.IDLE_DELAY;
  }

  /** Returns the delay until the next attempt. */
  private synchronized Duration handleFailure(RuntimeException failure) {
    FailureAction action = lifecycle.onFailure(failure, e -> !aborted && shouldGiveUp.test(e));
    if (action == FailureAction.GIVE_UP) {
      saveError(failure);
      session.rollBackFirstInstall();
      stopRequest.complete(null);
    } else if (!stopRequest.isDone()) {
      eventLogger.countFailure();
      if (action == FailureAction.REPORT_AND_RETRY && eventLogger.logStuck(failure)) {
        saveError(failure);
      }
    }
    return lifecycle.getRetryDelay();
  }

  private void saveError(RuntimeException failure) {
    if (isLeader()) {
      session.saveError(failure);
    }
  }

  private boolean isLeader() {
    LeaderElector current = elector;
    return current == null || current.isLeader();
  }

  private boolean isAuditAllowed() {
    return lifecycle.getState() == State.FOLLOWING && isLeader() && !isPaused();
  }

  private static boolean isActive(JobRoute route) {
    return !route.isPaused() && !route.getInvalidation().isDone();
  }

  private void awaitStopRequest(Duration timeout) {
    try {
      stopRequest.get(timeout.toNanos(), TimeUnit.NANOSECONDS);
    } catch (InterruptedException e) {
      stopRequest.complete(null);
      Thread.currentThread().interrupt();
    } catch (ExecutionException | TimeoutException expected) {
      // The caller tries again.
    }
  }
}
