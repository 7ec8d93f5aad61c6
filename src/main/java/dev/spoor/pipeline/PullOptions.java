package dev.spoor.pipeline;

import dev.spoor.model.TableName;
import java.util.Set;

/**
 * The work of a pull in addition to delivering the logged changes.
 *
 * @param checkSource whether to check the source's schema for changes
 * @param checkTarget whether to check the target's schema for changes
 * @param lastPull whether the process exits afterwards, so that no work may be deferred
 * @param retryRejectedRows whether to write the rejected rows again
 * @param tablesToReconcile source tables to reconcile unconditionally
 */
public record PullOptions(
    boolean checkSource,
    boolean checkTarget,
    boolean lastPull,
    boolean retryRejectedRows,
    Set<TableName> tablesToReconcile) {
  /** Delivers the logged changes, and does nothing else. */
  public static final PullOptions CHANGES_ONLY =
      new PullOptions(false, false, false, false, Set.of());

  /** Returns the options of a command's only pull, which checks both schemas. */
  public static PullOptions forSingleRun(boolean retryRejectedRows, Set<TableName> tables) {
    return new PullOptions(true, true, true, retryRejectedRows, tables);
  }

  /** Returns the options for a follow-up pull, once this pull's additional work is done. */
  public PullOptions withoutMaintenance() {
    return new PullOptions(false, false, lastPull, false, Set.of());
  }
}
