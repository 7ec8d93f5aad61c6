package dev.spoor.pipeline;

import dev.spoor.config.CaptureConfig;
import dev.spoor.sink.SinkReader;
import dev.spoor.source.Acknowledgement;
import dev.spoor.source.ChangeSet;
import java.util.List;

/**
 * Keeps consumed commits out of the {@code pulls} tables and out of notifications while a table is
 * loading, since their readers take a commit to mean that the copy is complete.
 */
final class CommitGate {
  private final JobPlanner planner;
  private boolean hasWithheldCommits;

  CommitGate(JobPlanner planner) {
    this.planner = planner;
  }

  /** Returns {@code changes} with the commits that a pull of {@code tasks} may record. */
  ChangeSet filterCommits(ChangeSet changes, List<TableTask> tasks, PullResources resources) {
    CaptureConfig capture = planner.getJob().capture();
    if (capture.history()) {
      // A history job reads `pulls` to tell which commits it has appended.
      return changes;
    } else if (!tasks.stream().allMatch(TableTask::completesTable)) {
      hasWithheldCommits = true;
      Acknowledgement original = changes.acknowledgement();
      // The onConsume statement of this log inserts into the user's own `pulls` table.
      boolean recordsOnConsume = capture.kind().equals(CaptureConfig.COMMITS);
      return replaceCommits(
          changes,
          List.of(),
          recordsOnConsume ? Acknowledgement.onCommit(original::onTargetCommit) : original);
    } else if (!hasWithheldCommits
        && tasks.stream().noneMatch(task -> endsLoad(task, resources.transaction()))) {
      return changes;
    }
    return replaceCommits(
        changes,
        resources
            .snapshot()
            .listUnrecordedCommits(changes, planner.getStateStore()::listConsumedCommits),
        Acknowledgement.of(() -> hasWithheldCommits = false, changes.acknowledgement()));
  }

  /** Whether an earlier process may have withheld commits for the table of {@code task}. */
  private static boolean endsLoad(TableTask task, SinkReader target) {
    return (task instanceof TableTask.ContinueLoad || task.scansWholeTable())
        && target.getTableState(task.table()).fingerprint().isEmpty();
  }

  private static ChangeSet replaceCommits(
      ChangeSet changes, List<String> commits, Acknowledgement acknowledgement) {
    return new ChangeSet(
        changes.changedKeys(),
        changes.rowEvents(),
        changes.tablesToReconcile(),
        changes.nextOffset(),
        commits,
        acknowledgement);
  }
}
