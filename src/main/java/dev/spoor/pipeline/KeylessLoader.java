package dev.spoor.pipeline;

import dev.spoor.config.CaptureConfig;
import dev.spoor.config.JobConfig;
import dev.spoor.model.LoadProgress;
import dev.spoor.sink.SinkTransaction;
import dev.spoor.sink.TargetTable;
import dev.spoor.source.SourceSnapshot;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the load of a large table without a key from delaying the job's other tables. It has one
 * {@link SuspendedLoad} at a time.
 */
final class KeylessLoader implements AutoCloseable {
  private static final int MIN_ROW_COUNT = 10_000;

  private final JobConfig job;
  private final LoadSettings settings;

  /** A table gets one attempt for each fingerprint, so that its load ends even if attempts fail. */
  private final Set<String> attemptedFingerprints = new HashSet<>();

  private volatile @Nullable SuspendedLoad current;

  KeylessLoader(JobConfig job, LoadSettings settings) {
    this.job = job;
    this.settings = settings;
  }

  /**
   * Replaces the loads among {@code tasks} that later pulls are to write. Returns the resources
   * that the pull must use.
   */
  PullResources suspendLoads(ReplicationPlan plan, List<TableTask> tasks, PullResources resources) {
    PullResources result = resources;
    for (int i = 0; i < tasks.size(); i++) {
      TargetTable table = tasks.get(i).table();
      if (tasks.get(i) instanceof TableTask.Load load
          && load.segmented()
          && canSuspend(plan, table, tasks, resources)) {
        SuspendedLoad running = current;
        if (running != null && !running.isClosed()) {
          tasks.set(i, new TableTask.Postpone(table));
        } else {
          attemptedFingerprints.add(plan.getFingerprint(table));
          SuspendedLoad suspended = new SuspendedLoad(plan, table, resources, settings);
          current = suspended;
          tasks.set(i, new TableTask.BeginLoad(table, null, suspended.getProgress()));
          result =
              new PullResources(
                  resources.context(),
                  suspended.shareSnapshot(),
                  resources.transaction(),
                  resources.spillManager());
        }
      }
    }
    return result;
  }

  private boolean canSuspend(
      ReplicationPlan plan, TargetTable table, List<TableTask> tasks, PullResources resources) {
    List<TargetTable> tables = plan.getSinkPlan().listTables();
    return tables.size() > 1
        && table.mapping().table().key().isEmpty()
        && NetRowEvents.isApplicable(table)
        && job.capture().kind().equals(CaptureConfig.QUEUE)
        && resources.snapshot().findNextCaptureVersions().isEmpty()
        && !resources.snapshot().blocksWriters()
        && resources.transaction().rollsBackWrites()
        && !attemptedFingerprints.contains(plan.getFingerprint(table))
        && tables.stream().noneMatch(other -> other.listParents().contains(table.name()))
        // No table follows while another one loads without its primary key.
        && tasks.stream()
            .noneMatch(
                task ->
                    task instanceof TableTask.BeginLoad load
                        && load.progress().keyState() == LoadProgress.KeyState.DEFERRABLE)
        && isLarge(table, resources.snapshot());
  }

  private static boolean isLarge(TargetTable table, SourceSnapshot snapshot) {
    return table.mapping().table().estimatedRowCount() >= MIN_ROW_COUNT
        || TableTask.findWholeRange(table, snapshot)
            .filter(range -> snapshot.splitRange(table.mapping(), range, MIN_ROW_COUNT).size() > 1)
            .isPresent();
  }

  /**
   * Continues the suspended load if {@code loads} has it, and removes those that cannot go on, so
   * that their tables are reconciled.
   */
  void continueLoad(
      LoadPhase phase,
      ReplicationPlan plan,
      Collection<TableLoad> loads,
      SinkTransaction transaction) {
    SuspendedLoad suspended = current;
    TableLoad resumed = null;
    for (TableLoad load : List.copyOf(loads)) {
      if (load.getTable().mapping().table().key().isEmpty() && !load.getProgress().isComplete()) {
        if (suspended != null
            && load.getProgress().fingerprint().equals(plan.getFingerprint(load.getTable()))
            && suspended.tryResume(load)) {
          resumed = load;
        } else {
          loads.remove(load);
        }
      }
    }
    if (suspended != null && resumed != null) {
      suspended.runRound(phase, resumed, transaction);
    } else {
      close();
    }
  }

  @Override
  public void close() {
    Optional.ofNullable(current).ifPresent(SuspendedLoad::close);
    current = null;
  }
}
