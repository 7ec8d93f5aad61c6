package dev.spoor.runtime;

import static java.util.Objects.requireNonNull;

import dev.spoor.context.Clock;
import dev.spoor.error.ConfigurationException;
import dev.spoor.error.ConnectionRole;
import dev.spoor.error.DataStoreException;
import dev.spoor.error.SpoorException;
import dev.spoor.jdbc.ConnectionPool;
import dev.spoor.model.Column;
import dev.spoor.model.TableName;
import dev.spoor.model.ValueFormatter;
import dev.spoor.pipeline.Auditor;
import dev.spoor.pipeline.BatchStream;
import dev.spoor.pipeline.CommittedPull;
import dev.spoor.pipeline.FailureIsolator;
import dev.spoor.pipeline.JobPlanner;
import dev.spoor.pipeline.LoadPhase;
import dev.spoor.pipeline.Pull;
import dev.spoor.pipeline.PullExecutor;
import dev.spoor.pipeline.PullOptions;
import dev.spoor.pipeline.PullResult;
import dev.spoor.pipeline.ReplicationPlan;
import dev.spoor.pipeline.RowCounts;
import dev.spoor.pipeline.SchemaFollower;
import dev.spoor.pipeline.TableLoader;
import dev.spoor.pipeline.partition.PartitionPuller;
import dev.spoor.sink.SchemaChangeRequiredException;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs one poll at a time through a job's route, whose beans call the public methods. */
public final class JobPoller implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(JobPoller.class);

  /** Each column of a wide table can be added or widened a few times. */
  private static final int MAX_SCHEMA_CHANGES = 5000;

  /** How far the route has taken the current poll. */
  private sealed interface Phase {}

  private record Idle() implements Phase {}

  private record Loading(LoadPhase loads) implements Phase {}

  private record Open(Pull pull) implements Phase {}

  private record Committed(Open open, CommittedPull pull) implements Phase {}

  private final JobRoute route;
  private final JobPlanner planner;
  private final TableLoader loader;
  private final MaintenanceSchedule schedule;
  private final AtomicBoolean adopt;
  private final Optional<NotificationSender> notifications;
  private final FailureIsolator isolator;
  private final SchemaFollower schemaFollower;

  /** Prepares the job and opens its pulls if its source is partitioned; else null. */
  private final @Nullable PartitionPuller partitionPuller;

  /** A poll can fail after its pull has committed. The next poll's result then includes this. */
  private @Nullable PullResult unreportedResult;

  private boolean mayHaveUntriedRows;
  private boolean retriedUntriedRows;
  private int failedTableCount;
  private volatile Phase phase = new Idle();
  private @Nullable ReplicationPlan plan;

  /** {@code adopt} is cleared once the job is prepared, since it applies to the start only. */
  JobPoller(
      JobRoute route,
      JobPlanner planner,
      TableLoader loader,
      MaintenanceSchedule schedule,
      AtomicBoolean adopt,
      Optional<NotificationSender> notifications) {
    this.route = route;
    this.planner = planner;
    this.loader = loader;
    this.schedule = schedule;
    this.adopt = adopt;
    this.notifications = notifications;
    this.isolator = new FailureIsolator(planner);
    this.schemaFollower = new SchemaFollower(planner);
    this.partitionPuller = PartitionPuller.forJob(planner);
  }

  /** Whether the last pull left parked rows that have not been tried alone. */
  boolean mayHaveUntriedRows() {
    return mayHaveUntriedRows;
  }

  /** Whether the last pull tried such rows, which an earlier pull had reported as parked. */
  boolean hasRetriedUntriedRows() {
    return retriedUntriedRows;
  }

  /** Returns the number of tables that the last pull left out. */
  int getFailedTableCount() {
    return failedTableCount;
  }

  JobRoute getRoute() {
    return route;
  }

  /** Returns empty if there was nothing to pull. After a failure, the job is planned again. */
  Optional<PullResult> pollRoute() {
    Set<List<Object>> appliedChanges = new HashSet<>();
    isolator.onPollStarted();
    while (true) {
      long startNanos = planner.getContext().getClock().nanoTime();
      try {
        Optional<PullResult> result = pollAndWiden(appliedChanges);
        isolator.onPollSucceeded();
        return result;
      } catch (RuntimeException e) {
        ReplicationPlan failedPlan = plan;
        plan = null;
        if (!(e instanceof SpoorException error
            && isolator.isolateFailure(error, failedPlan, startNanos))) {
          throw e;
        }
      }
    }
  }

  /**
   * Repeats the poll after each schema change that its rows require, and adds that to {@code
   * appliedChanges}.
   */
  private Optional<PullResult> pollAndWiden(Set<List<Object>> appliedChanges) {
    while (true) {
      try {
        return pollOnce();
      } catch (SchemaChangeRequiredException change) {
        plan = null;
        String table = change.getTable().getSourceName().toString();
        if (!appliedChanges.add(List.of(change.getTable().name(), change.getColumns()))
            || appliedChanges.size() > MAX_SCHEMA_CHANGES) {
          throw new ConfigurationException(
              change.getTable().name()
                  + " in the target still cannot hold the rows after spoor added or widened "
                  + Column.listNames(change.getColumns()),
              "Check that the job's steps return the same columns for a row each time, and that nothing else alters the table.");
        }
        String message = ValueFormatter.toSingleLine(String.valueOf(change.getMessage()));
        LOG.info("{}: {}", getJobName(), message);
        try {
          if (partitionPuller == null) {
            planner.getSink().widenSchema(change);
          } else {
            partitionPuller.widenSchema(change);
          }
        } catch (DataStoreException e) {
          appliedChanges.clear();
          throw e.attributeTo(table);
        }
      }
    }
  }

  private Optional<PullResult> pollOnce() {
    try {
      if (plan == null
          || planner.isLineageOutdated()
          || planner.getFailedTables().isRetryDue(plan)) {
        schedule.scheduleNow();
        plan = null;
        plan =
            schemaFollower.preparePlan(
                () ->
                    partitionPuller == null
                        ? planner.prepareJob(route.getTransform(), adopt.get())
                        : partitionPuller.prepareJob(route.getTransform(), adopt.get()),
                schedule::scheduleRetry);
        adopt.set(false);
      }
      Clock clock = planner.getContext().getClock();
      long startNanos = clock.nanoTime();
      boolean wasDue = schedule.isDue();
      Optional<Throwable> failure = route.pollConsumer();
      Phase lastPhase = closePull();
      if (failure.isPresent()) {
        throw RouteFailures.translateFailure(
            failure.get(), planner, lastPhase instanceof Open || lastPhase instanceof Loading);
      } else if (lastPhase instanceof Committed committed) {
        PullResult result = recordPull(committed, clock.nanoTime() - startNanos);
        unreportedResult = null;
        return Optional.of(result);
      } else if (!(lastPhase instanceof Idle) || wasDue) {
        throw new ConfigurationException(
            "the route ended without completing its pull, so nothing was committed",
            "Let errors fail the exchange, and keep the template's policy.");
      }
      return Optional.empty();
    } finally {
      closePull();
    }
  }

  private PullResult recordPull(Committed committed, long durationNanos) {
    PullResult result = requireNonNull(unreportedResult);
    Pull pull = committed.open().pull();
    schedule.recordPull(pull.getOptions(), result.checkNanos(), durationNanos);
    ReplicationPlan pullPlan = requireNonNull(plan);
    failedTableCount = pullPlan.getFailedTables().size();
    retriedUntriedRows = mayHaveUntriedRows;
    mayHaveUntriedRows = pull.mayHaveUntriedRows();
    pullPlan.setMayHaveUntriedRows(mayHaveUntriedRows);
    if (mayHaveUntriedRows) {
      schedule.continueRetry();
    }
    if (planner.getFailedTables().recordPull(pullPlan, !result.comparedTables().isEmpty())) {
      // The rows of other tables may have been parked for lack of this table's rows.
      schedule.scheduleRetry();
    }
    if (pull.needsNewPlan()) {
      plan = null;
    } else if (result.unfinished()) {
      schedule.scheduleNow();
    }
    if (!result.comparedTables().isEmpty()) {
      Auditor.clearAlerts(
          planner.getSink(), result.comparedTables().stream().map(TableName::toString).toList());
    }
    SchemaFollower.Outcome outcome =
        schemaFollower.onPullCommitted(pullPlan, result, pull.getOptions().lastPull());
    plan = outcome == SchemaFollower.Outcome.UNCHANGED ? plan : null;
    if (outcome == SchemaFollower.Outcome.RETRY_REJECTED_ROWS) {
      schedule.scheduleRetry();
      return result.asUnfinished();
    }
    return result;
  }

  /** Returns the connections to the source of {@code planner}'s job. */
  public static ConnectionPool getSourcePool(JobPlanner planner) {
    return ConnectionPool.getShared(
        planner.getContext(), planner.getJob().source(), ConnectionRole.SOURCE);
  }

  /** Returns the phase that the poll has reached. */
  private Phase closePull() {
    Phase lastPhase = phase;
    try {
      findPull().ifPresent(Pull::close);
    } finally {
      phase = new Idle();
    }
    return lastPhase;
  }

  private Optional<Pull> findPull() {
    Phase current = phase instanceof Committed committed ? committed.open() : phase;
    return current instanceof Open open ? Optional.of(open.pull()) : Optional.empty();
  }

  /** Returns the rows that the current pull has sent. Any thread may call this. */
  Optional<RowCounts> getRowCounts() {
    return phase instanceof Loading loading
        ? Optional.of(loading.loads().getRowCounts())
        : findPull().map(Pull::getRowCounts);
  }

  public String getJobName() {
    return planner.getJob().name();
  }

  public boolean isMaintenanceDue() {
    return schedule.isDue();
  }

  /** {@code routeRange} runs the split for one range of a load, on any thread. */
  public void openPull(Consumer<BatchStream> routeRange) {
    ReplicationPlan currentPlan = requireNonNull(plan);
    PullOptions options = schedule.createOptions(currentPlan::getPeriodicallyComparedTables);
    if (partitionPuller != null) {
      phase = new Open(partitionPuller.openPull(currentPlan, options));
      return;
    }
    LoadPhase loads = loader.createPhase(currentPlan, routeRange);
    phase = new Loading(loads);
    phase = new Open(PullExecutor.openPull(planner, currentPlan, options, loads));
  }

  public Pull getPull() {
    return findPull()
        .orElseThrow(
            () ->
                new ConfigurationException(
                    "the route uses the pull outside its policy", "Move that step inside."));
  }

  public void commitPull() {
    if (phase instanceof Open open) {
      CommittedPull committed = open.pull().commit();
      PullResult result = committed.getResult();
      unreportedResult = unreportedResult == null ? result : result.addEarlier(unreportedResult);
      phase = new Committed(open, committed);
    }
  }

  public boolean isCommitted() {
    return phase instanceof Committed;
  }

  /** Runs the {@code onConsume} statement, but only if the target has committed the pull. */
  public void acknowledgeChanges(String sql, List<String> parameterNames) {
    if (phase instanceof Committed committed) {
      committed.pull().acknowledgeChanges(sql, parameterNames);
    }
  }

  public void requestNotifications() {
    notifications.ifPresent(NotificationSender::requestDelivery);
  }

  /** Waits until {@code afterCommit} has received every notification, and rethrows its failure. */
  void awaitNotifications() {
    notifications.ifPresent(NotificationSender::awaitDelivery);
  }

  @Override
  public void close() {
    notifications.ifPresent(NotificationSender::close);
    route.close();
    loader.close();
    if (partitionPuller != null) {
      partitionPuller.close();
    }
  }
}
