package dev.spoor.source.log;

import dev.spoor.context.Clock;
import dev.spoor.context.RetryPolicy;
import dev.spoor.error.StalePlanException;
import dev.spoor.jdbc.log.LogPlan;
import dev.spoor.jdbc.log.LogSnapshot;
import dev.spoor.jdbc.log.LogTransaction;
import dev.spoor.model.TableName;
import dev.spoor.source.SourcePlan;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;

/**
 * Opens snapshots that see every delivered transaction. A commit is in the log before a snapshot
 * sees it, and an older row from a table must not overwrite its image. Thread-safe.
 */
final class SnapshotOpener {
  /** Each session has at most one commit that is not visible, and those are among the latest. */
  private static final int MAX_TRACKED_TRANSACTIONS = 4096;

  private static final RetryPolicy VISIBILITY_POLICY =
      new RetryPolicy(Duration.ofMillis(1), Duration.ofMillis(200), Duration.ofSeconds(5));

  private final Clock clock;
  private final Deque<LogTransaction> unconfirmed = new ArrayDeque<>();

  SnapshotOpener(Clock clock) {
    this.clock = clock;
  }

  synchronized void addTransaction(LogTransaction transaction) {
    unconfirmed.add(transaction);
    if (unconfirmed.size() > MAX_TRACKED_TRANSACTIONS) {
      unconfirmed.remove();
    }
  }

  /** Forgets the transactions of a source that may have been restored. */
  synchronized void clearTransactions() {
    unconfirmed.clear();
  }

  static List<TableName> listReadTables(SourcePlan sourcePlan) {
    return sourcePlan.getState(LogPlanner.State.class).captures().stream()
        .map(TableCapture::getName)
        .filter(table -> !sourcePlan.tableErrors().hasFailed(table))
        .toList();
  }

  TableSnapshot openSnapshot(SourcePlan sourcePlan) {
    LogPlan logPlan = sourcePlan.getState(LogPlanner.State.class).logPlan();
    return VISIBILITY_POLICY.runWithRetry(
        clock,
        StalePlanException.SourceBehind.class::isInstance,
        () -> {
          List<LogTransaction> delivered = listUnconfirmed();
          TableSnapshot snapshot =
              new TableSnapshot(logPlan.openSnapshot(listReadTables(sourcePlan)), sourcePlan);
          if (!delivered.stream()
              .allMatch(
                  transaction ->
                      snapshot.getVisibility(transaction) == LogSnapshot.Visibility.VISIBLE)) {
            snapshot.close();
            throw new StalePlanException.SourceBehind(
                "a delivered commit is not visible in the source, as while it waits for a synchronous standby");
          }
          confirmTransactions(delivered);
          return snapshot;
        });
  }

  private synchronized List<LogTransaction> listUnconfirmed() {
    return List.copyOf(unconfirmed);
  }

  private synchronized void confirmTransactions(List<LogTransaction> visible) {
    unconfirmed.removeAll(new HashSet<>(visible));
  }
}
