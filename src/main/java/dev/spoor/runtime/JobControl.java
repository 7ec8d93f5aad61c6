package dev.spoor.runtime;

import dev.spoor.cluster.LeaderElector;
import dev.spoor.config.JobConfig;
import dev.spoor.config.JobOverrides;
import dev.spoor.context.JobContext;
import dev.spoor.context.RetryPolicy;
import dev.spoor.error.ConfigurationException;
import dev.spoor.error.ConnectionRole;
import dev.spoor.model.ValueFormatter;
import dev.spoor.pipeline.JobPlanner;
import dev.spoor.pipeline.partition.TopicControl;
import dev.spoor.sink.SinkProvider;
import dev.spoor.source.SourceRegistry;
import dev.spoor.state.JobState;
import dev.spoor.state.JobStateStore;
import dev.spoor.state.LockRequestStore;
import dev.spoor.state.LockRequestStore.Urgency;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Pauses, resumes and resyncs a job through its stored state, beside any running replicas. It needs
 * only the state store, so it also works while the source is down.
 */
public final class JobControl {
  private static final Logger LOG = LoggerFactory.getLogger(JobControl.class);

  /** A pull cannot release its lock while it compares a table or builds an index. */
  private static final RetryPolicy LOCK_RETRY =
      new RetryPolicy(Duration.ofMillis(20), Duration.ofMillis(20), Duration.ofMinutes(15));

  private final JobConfig job;
  private final JobContext context;
  private final JobStateStore stateStore;

  private JobControl(JobConfig job, JobContext context) {
    this.job = job;
    this.context = context;
    this.stateStore =
        SinkProvider.findProvider(job.target()).createSink(job, context).getStateStore();
  }

  /**
   * Finds the stored job of {@code declared}. Two addresses also select a job from a file that this
   * machine lacks, if the source has its queue.
   *
   * @param name the name under which a job with no file is stored, or null to look it up
   * @throws ConfigurationException unless exactly one such job has run
   */
  public static JobControl findJob(JobConfig declared, @Nullable String name, JobContext context) {
    JobControl control =
        new JobControl(name == null ? declared : renameJob(declared, name), context);
    if (control.stateStore.loadState().isPresent()) {
      return control;
    }
    List<JobState> stored =
        declared.fileless()
            ? SinkProvider.findProvider(declared.target()).listJobs(declared, context)
            : List.of();
    if (stored.isEmpty()) {
      throw new ConfigurationException("the job has not run yet", "Run `spoor run --once` first.");
    }
    List<String> names = stored.stream().map(JobState::name).sorted().toList();
    if (name != null) {
      throw new ConfigurationException(
          "the target has no job \"" + name + "\"",
          ConfigurationException.suggestName(name, names));
    }
    Set<String> pairingIds =
        new SourceRegistry(context).listQueues(declared, ConnectionRole.SOURCE).keySet();
    List<JobState> paired =
        stored.stream().filter(state -> pairingIds.contains(state.pairingId())).toList();
    if (paired.size() != 1) {
      throw new ConfigurationException(
          "the two addresses do not identify one of the target's jobs: " + String.join(", ", names),
          "Add --job NAME.");
    }
    return new JobControl(renameJob(declared, paired.get(0).name()), context);
  }

  private static JobConfig renameJob(JobConfig job, String name) {
    return job.resolve(name, JobOverrides.NONE, false);
  }

  public String getJobName() {
    return job.name();
  }

  public boolean isPaused() {
    return stateStore.loadState().filter(JobState::paused).isPresent();
  }

  /** Lists the source tables that the job has written. */
  public Set<String> listTables() {
    return stateStore.loadTableStates().keySet();
  }

  /** Whether a replica takes part in the job's election. False if the target has no elections. */
  public boolean hasLiveReplica() {
    return stateStore.getMembership().stream()
        .flatMap(store -> store.listMembers().stream())
        .anyMatch(status -> !status.expired());
  }

  /** Returns whether the state has changed. Once the job is paused, no pull is running. */
  public boolean setPaused(boolean paused) {
    boolean changes = isPaused() != paused;
    if (changes) {
      runWithLock(
          paused ? Urgency.IMMEDIATE : Urgency.AT_CHECKPOINT, () -> stateStore.setPaused(paused));
    }
    // These pulls do not hold the job's lock, and an interrupted pause may not have waited for
    // them.
    if (paused && isPartitioned()) {
      TopicControl.awaitPulls(new JobPlanner(job, JobOverrides.NONE, context));
    }
    return changes;
  }

  /** Makes the job's next pull reconcile the source tables named {@code tables}. */
  public void requestReconcile(Set<String> tables) {
    if (isPartitioned()) {
      TopicControl.requestReplay(new JobPlanner(job, JobOverrides.NONE, context), tables);
    } else {
      runWithLock(Urgency.AT_CHECKPOINT, () -> stateStore.requestReconcile(tables));
    }
  }

  private boolean isPartitioned() {
    return new SourceRegistry(context).isPartitioned(job.source());
  }

  /** Repeats {@code update}, which takes the job's lock, while a pull holds that. */
  private void runWithLock(Urgency urgency, Runnable update) {
    LockRequestStore requests = stateStore.getLockRequestStore();
    AtomicInteger attemptCount = new AtomicInteger();
    LOCK_RETRY.runWithRetry(
        context.getClock(),
        RetryPolicy::isBusy,
        () -> {
          if (attemptCount.incrementAndGet() == 2) {
            LOG.info("{}: waiting for the running pull", ValueFormatter.toSingleLine(job.name()));
          }
          if (attemptCount.get() > 1) {
            evictExpiredMembers();
          }
          requests.saveRequest(urgency);
          update.run();
          return true;
        });
    requests.deleteRequest();
  }

  /** A frozen replica would hold the lock for ever. */
  private void evictExpiredMembers() {
    stateStore
        .getMembership()
        .ifPresent(
            store -> LeaderElector.evictExpiredMembers(store, context.getInstanceId(), id -> {}));
  }
}
