package dev.spoor.source.log;

import dev.spoor.error.StalePlanException;
import dev.spoor.io.SpillManager;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.log.LogPlan;
import dev.spoor.jdbc.log.LogPosition;
import dev.spoor.jdbc.log.LogSnapshot;
import dev.spoor.jdbc.log.LogTransaction;
import dev.spoor.model.Column;
import dev.spoor.model.Offset;
import dev.spoor.source.AbstractJdbcSnapshot;
import dev.spoor.source.ChangeSet;
import dev.spoor.source.RowChange;
import dev.spoor.source.SourcePlan;
import dev.spoor.source.TableChanges;
import dev.spoor.source.history.LoggedChanges;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/** Reads tables in a transaction whose relation to the log is known. */
final class TableSnapshot extends AbstractJdbcSnapshot {
  private final LogSnapshot logSnapshot;

  TableSnapshot(LogSnapshot logSnapshot, SourcePlan sourcePlan) {
    super(logSnapshot.session(), sourcePlan);
    this.logSnapshot = logSnapshot;
  }

  JdbcSession getSession() {
    return session;
  }

  LogPosition getStart() {
    return logSnapshot.start().get();
  }

  LogSnapshot.Visibility getVisibility(LogTransaction transaction) {
    return logSnapshot.visibility().apply(transaction);
  }

  TableChanges wrapChanges(
      List<Column> columns, Consumer<Consumer<RowChange>> log, TableChanges.Coverage coverage) {
    return new LoggedChanges(session, locks, columns, log, coverage);
  }

  @Override
  public boolean matchesPlan() {
    return super.matchesPlan() && getLogPlan().matchesCapture(session);
  }

  private LogPlan getLogPlan() {
    return sourcePlan.getState(LogPlanner.State.class).logPlan();
  }

  /**
   * Reads the log beside the job's own reader, as {@code verify} and the audit do. Each table with
   * a key lists keys, so that a comparison can tell which differences are pending.
   */
  @Override
  public ChangeSet readChanges(Offset since, boolean forceCleanup, SpillManager spillManager) {
    LogPlan logPlan = getLogPlan();
    if (sourcePlan.mayBeRestored()) {
      return ChangeSet.NONE;
    }
    Optional<LogOffset> stored = LogOffset.parse(since);
    if (stored
        .map(LogOffset::lastTransaction)
        .filter(last -> getVisibility(last) != LogSnapshot.Visibility.VISIBLE)
        .isPresent()) {
      throw new StalePlanException.SourceBehind("the source's snapshot is behind the target");
    }
    boolean hasGap =
        stored.isEmpty()
            || logPlan.checkContinuity(stored.get().toCheckpoint()) != LogPlan.Continuity.INTACT;
    if (hasGap && stored.isPresent() && logPlan.getContinuity() == LogPlan.Continuity.INTACT) {
      throw new StalePlanException.LockLost("the job has advanced past the offset that was read");
    }
    LogOffset offset = hasGap ? LogOffset.startAt(getStart()) : stored.orElseThrow();
    ChangeCollector collector =
        new ChangeCollector(
            sourcePlan,
            capture -> capture.delivery() == TableCapture.Delivery.LAST_IMAGES,
            table -> true,
            spillManager);
    if (hasGap) {
      collector.reconcileAllTables(since);
    }
    try (LogCursor cursor =
        new LogCursor(logPlan, session.getPool().getContext(), offset.position())) {
      TransactionReader reader =
          new TransactionReader(cursor, offset, collector, transaction -> {});
      reader.readToSnapshot(this, logPlan.readEndPosition(), LogPlan.ReadMode.SHARED);
      LogOffset next = reader.finishReading();
      return collector.buildChangeSet(
          () -> this,
          next.toOffset(since.pullNumber() + (collector.isEmpty() ? 0 : 1)),
          (sql, parameters) -> logPlan.acknowledgePosition(next.position()));
    }
  }

  @Override
  public boolean hasUncapturedTruncate() {
    return false;
  }
}
