package dev.spoor.source.log;

import dev.spoor.error.StalePlanException;
import dev.spoor.io.SpillManager;
import dev.spoor.jdbc.ConnectionPool;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.spi.Dialect;
import dev.spoor.model.Offset;
import dev.spoor.model.SchemaSnapshot;
import dev.spoor.model.TableName;
import dev.spoor.source.AbstractJdbcSnapshot;
import dev.spoor.source.ChangeSet;
import dev.spoor.source.ForwardingSnapshot;
import dev.spoor.source.PullScope;
import dev.spoor.source.SourcePlan;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The source of one pull. It begins a transaction only if the pull has to read a table. */
final class PullSnapshot extends ForwardingSnapshot {
  private final SourcePlan sourcePlan;
  private final PullScope scope;
  private final ConnectionPool pool;
  private final SnapshotOpener opener;
  private final LogFollower follower;
  private volatile @Nullable TableSnapshot snapshot;

  PullSnapshot(
      SourcePlan sourcePlan,
      PullScope scope,
      ConnectionPool pool,
      SnapshotOpener opener,
      LogFollower follower) {
    this.sourcePlan = sourcePlan;
    this.scope = scope;
    this.pool = pool;
    this.opener = opener;
    this.follower = follower;
  }

  @Override
  protected TableSnapshot getDelegate() {
    TableSnapshot current = snapshot;
    if (current == null) {
      current = opener.openSnapshot(sourcePlan);
      snapshot = current;
      if (!current.matchesPlan()) {
        throw new StalePlanException.SchemaChanged("the source's schema changed");
      }
    }
    return current;
  }

  /** Images need only the periodic check, since the log describes their columns itself. */
  @Override
  public boolean matchesPlan() {
    if (snapshot != null || !scope.checksSchema() || !scope.tablesToRead().isEmpty()) {
      return true;
    }
    SchemaSnapshot schema = sourcePlan.schema();
    try (JdbcSession session = pool.beginTransaction(Dialect.TransactionMode.READ, List.of())) {
      return AbstractJdbcSnapshot.matchesSchema(session, schema)
          && sourcePlan.getState(LogPlanner.State.class).logPlan().matchesCapture(session);
    }
  }

  @Override
  public ChangeSet readChanges(Offset since, boolean forceCleanup, SpillManager spillManager) {
    return follower.readChanges(sourcePlan, scope, since, this::getDelegate, spillManager);
  }

  @Override
  public boolean hasMoreChanges() {
    return follower.hasMoreChanges();
  }

  @Override
  public void releaseLocks() {
    Optional.ofNullable(snapshot).ifPresent(TableSnapshot::releaseLocks);
  }

  @Override
  public boolean hasUncapturedTruncate() {
    return false;
  }

  @Override
  public boolean blocksWriters() {
    return false;
  }

  @Override
  public void close() {
    Optional.ofNullable(snapshot).ifPresent(TableSnapshot::close);
  }

  @Override
  public Optional<Map<TableName, String>> findNextCaptureVersions() {
    return Optional.empty();
  }

  @Override
  public boolean outdatesPlan() {
    return sourcePlan.getState(LogPlanner.State.class).hasDroppedColumns() && !hasMoreChanges();
  }

  /** Returns the pull's transaction, and begins it if need be. */
  JdbcSession getSession() {
    return getDelegate().getSession();
  }
}
