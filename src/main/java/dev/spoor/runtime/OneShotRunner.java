package dev.spoor.runtime;

import static java.util.Objects.requireNonNull;

import dev.spoor.cluster.LeaderElector;
import dev.spoor.context.Clock;
import dev.spoor.context.RetryPolicy;
import dev.spoor.error.DataStoreException;
import dev.spoor.model.TableName;
import dev.spoor.pipeline.PullOptions;
import dev.spoor.pipeline.PullResult;
import dev.spoor.pipeline.RowCounts;
import dev.spoor.state.JobStateStore;
import dev.spoor.state.TableState;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Delivers what the source has committed so far, on the calling thread and with no election. */
public final class OneShotRunner {
  private final JobSession session;
  private final Clock clock;
  private @Nullable JobPoller poller;

  public OneShotRunner(JobSession session, Clock clock) {
    this.session = session;
    this.clock = clock;
  }

  /** Returns the number of the job's rejected rows and failed tables. */
  public long runJob(boolean retryRejectedRows, Set<TableName> tablesToReconcile) {
    JobEventLogger eventLogger = new JobEventLogger(session, JobListener.NONE, clock);
    PullOptions options = new PullOptions(true, true, true, retryRejectedRows, tablesToReconcile);
    try {
      PullResult result;
      RowCounts writtenRows = new RowCounts();
      do {
        result = RetryPolicy.DEFAULT.runWithRetry(clock, () -> runPull(options));
        session.pullListener.accept(result);
        writtenRows.addAll(result.writtenRows());
      } while (result.unfinished() || requireNonNull(poller).mayHaveUntriedRows());
      eventLogger.logWrittenRows(writtenRows);
    } catch (RuntimeException e) {
      session.saveError(e);
      session.rollBackFirstInstall();
      closePoller();
      throw e;
    }
    try (JobPoller lastPoller = requireNonNull(poller)) {
      lastPoller.awaitNotifications();
    }
    long rejectedRowCount =
        session.getStateStore().loadTableStates().values().stream()
            .mapToLong(TableState::rejectedRowCount)
            .sum();
    eventLogger.logRejectedRows(rejectedRowCount);
    return rejectedRowCount + requireNonNull(poller).getFailedTableCount();
  }

  private PullResult runPull(PullOptions options) {
    try {
      if (session.getPlanner().isSuperseded()) {
        closePoller();
        session.replacePlanner();
      }
      if (poller == null) {
        poller = session.createPoller(options, () -> true, failure -> {});
        poller.getRoute().start(poller, null);
      }
      return poller.pollRoute().orElseThrow();
    } catch (DataStoreException e) {
      if (RetryPolicy.isBusy(e)) {
        evictExpiredMembers(session.getStateStore());
      }
      throw e;
    }
  }

  /** A frozen replica may hold the lock that the pull waited for. */
  private void evictExpiredMembers(JobStateStore stateStore) {
    if (stateStore.loadState().isPresent()) {
      String instanceId = session.getPlanner().getContext().getInstanceId();
      stateStore
          .getMembership()
          .ifPresent(
              store ->
                  LeaderElector.evictExpiredMembers(
                      store, instanceId, session::terminateSourceSessions));
    }
  }

  private void closePoller() {
    if (poller != null) {
      poller.close();
      poller = null;
    }
  }
}
