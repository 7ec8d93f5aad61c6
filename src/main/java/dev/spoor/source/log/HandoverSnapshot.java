package dev.spoor.source.log;

import dev.spoor.error.StalePlanException;
import dev.spoor.io.SpillManager;
import dev.spoor.model.Offset;
import dev.spoor.model.TableName;
import dev.spoor.source.ChangeSet;
import dev.spoor.source.ForwardingSnapshot;
import dev.spoor.source.SourcePlan;
import dev.spoor.source.SourceSnapshot;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * The pull that changes a job's log. Two sources read their logs up to one snapshot: the target
 * gets the old log's changes, and the new log's offset.
 */
final class HandoverSnapshot extends ForwardingSnapshot {
  private final SourceSnapshot former;
  private final SourceSnapshot next;
  private final SourcePlan formerPlan;
  private final SourcePlan nextPlan;

  /** {@code former} and {@code next} share one transaction. */
  HandoverSnapshot(
      SourceSnapshot former, SourceSnapshot next, SourcePlan formerPlan, SourcePlan nextPlan) {
    this.formerPlan = formerPlan;
    this.former = former;
    this.next = next;
    this.nextPlan = nextPlan;
  }

  /** Returns a handover from a log that cannot be read, which reconciles every table. */
  static SourceSnapshot withGap(SourceSnapshot next, SourcePlan sourcePlan) {
    return new ForwardingSnapshot() {
      @Override
      protected SourceSnapshot getDelegate() {
        return next;
      }

      @Override
      public ChangeSet readChanges(Offset since, boolean forceCleanup, SpillManager spillManager) {
        ChangeSet changes =
            next.readChanges(SwitchingSource.clearPosition(since), forceCleanup, spillManager);
        return new ChangeSet(
            changes.changedKeys(),
            changes.rowEvents(),
            sourcePlan.captureVersions().keySet(),
            changes.nextOffset(),
            List.of(),
            changes.acknowledgement());
      }

      @Override
      public Optional<Map<TableName, String>> findNextCaptureVersions() {
        return Optional.of(Map.of());
      }
    };
  }

  @Override
  protected SourceSnapshot getDelegate() {
    return former;
  }

  @Override
  public ChangeSet readChanges(Offset since, boolean forceCleanup, SpillManager spillManager) {
    if (since.isOfServerLog() != former instanceof PullSnapshot) {
      throw new StalePlanException.LockLost("another process has switched the job's log");
    }
    ChangeSet changes = former.readChanges(since, false, spillManager);
    ChangeSet skipped = next.readChanges(SwitchingSource.clearPosition(since), true, spillManager);
    if (LogOffset.parse(changes.nextOffset())
        .filter(offset -> !offset.staleTables().isEmpty())
        .isPresent()) {
      // The queue's event for that change may be among those that this pull deletes.
      throw new StalePlanException.SourceBehind(
          "a transaction committed while the snapshot was taken");
    }

    // A table may have failed only for the former log, as for lack of a trigger privilege.
    Set<TableName> tablesToReconcile = new HashSet<>(changes.tablesToReconcile());
    formerPlan.captureVersions().keySet().stream()
        .filter(formerPlan.tableErrors()::hasFailed)
        .forEach(tablesToReconcile::add);
    return new ChangeSet(
        changes.changedKeys(),
        changes.rowEvents(),
        tablesToReconcile,
        skipped.nextOffset(),
        List.of(),
        skipped.acknowledgement());
  }

  @Override
  public Optional<Map<TableName, String>> findNextCaptureVersions() {
    return Optional.of(nextPlan.captureVersions());
  }
}
