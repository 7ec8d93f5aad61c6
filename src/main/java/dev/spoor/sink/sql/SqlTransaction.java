package dev.spoor.sink.sql;

import dev.spoor.config.JobConfig;
import dev.spoor.error.DataStoreException;
import dev.spoor.error.StalePlanException;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.spi.Dialect;
import dev.spoor.jdbc.spi.ServerDialect;
import dev.spoor.model.Batch;
import dev.spoor.model.Key;
import dev.spoor.model.Offset;
import dev.spoor.model.Table;
import dev.spoor.sink.RejectedRowCounts;
import dev.spoor.sink.SinkTransaction;
import dev.spoor.sink.TargetTable;
import dev.spoor.state.Alert;
import dev.spoor.state.TableState;
import dev.spoor.state.sql.ConsumedCommitStore;
import dev.spoor.state.sql.Provenance;
import dev.spoor.state.sql.StateTables;
import dev.spoor.state.sql.TableRegistration;
import java.sql.Connection;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One pull's transaction. The job's row in {@code spoor_jobs} is its lock. */
final class SqlTransaction extends SqlSinkReader implements SinkTransaction {
  private final Instant startTime;
  private final RejectedRowWriter rejectedRows;
  private final ConsumedCommitStore consumedCommits;
  private final BatchWriter writer;
  private final LockBudget lockBudget;
  private final TableStateWriter stateWriter;
  private final ReconcileScheduler reconciles;
  private final JobConfig job;
  private final AtomicBoolean bulkLoadFailed;

  /** For a worker of a load, the transaction that holds the job's lock. */
  private final @Nullable SqlTransaction parent;

  private long stateVersion;
  private boolean hasWrites;

  SqlTransaction(
      JdbcSession session,
      JobConfig job,
      SqlSinkPlan plan,
      TableRegistrationCache registrations,
      AtomicBoolean bulkLoadFailed) {
    this(session, job, plan, registrations, bulkLoadFailed, null);
  }

  private SqlTransaction(
      JdbcSession session,
      JobConfig job,
      SqlSinkPlan plan,
      TableRegistrationCache registrations,
      AtomicBoolean bulkLoadFailed,
      @Nullable SqlTransaction parent) {
    super(
        session,
        job,
        plan,
        registrations,
        parent == null ? StateTables::lockJob : StateTables::loadJob);
    getJobState().checkNotPaused();
    this.job = job;
    this.bulkLoadFailed = bulkLoadFailed;
    this.parent = parent;
    this.startTime = session.getPool().getContext().getClock().now();
    this.rejectedRows = new RejectedRowWriter(stateTables.getRejectedRows());
    this.consumedCommits = new ConsumedCommitStore(session, job);
    this.stateWriter = new TableStateWriter(stateTables, plan, registrations, rejectedRows);
    this.reconciles = new ReconcileScheduler(plan, this);
    this.writer =
        new BatchWriter(
            session, plan, rejectedRows, reconciles, new BulkLoader(session, bulkLoadFailed));
    this.lockBudget = new LockBudget(session, job.name());
    this.stateVersion = getJobState().stateVersion();
    if (parent != null && parent.stateVersion != stateVersion) {
      throw new StalePlanException.LockLost("another process acquired the job's lock");
    }
    for (SqlTargetTable table : plan.tables().values()) {

      TableRegistration stored = registrations.findRegistration(table).orElse(null);
      if (stored == null
          || !stored.job().equals(job.name())
          || !stored.storedSchema().equals(table.registration().storedSchema())) {
        throw new StalePlanException.LockLost(table.name() + " was registered by another process");
      }
    }
  }

  @Override
  public void clearRejectedKeys(Batch batch) {
    SqlTargetTable table = plan.getTable(batch.getTableName());
    beginWrite(table);
    if (getTableState(table).rejectedRowCount() > 0 && !table.requiresFullComparison()) {
      rejectedRows.deleteEntries(table, batch);
    }
  }

  @Override
  public void writeBatch(Batch batch) {
    DataStoreException.runForTable(batch.getTableName().toString(), () -> writer.writeBatch(batch));
  }

  @Override
  public Map<TargetTable, List<Key>> takeUntriedKeys() {
    return rejectedRows.takeUntriedKeys(
        plan.tables().values().stream()
            .filter(table -> getTableState(table).rejectedRowCount() > 0)
            .toList());
  }

  @Override
  public boolean mayHaveUntriedRows() {
    return rejectedRows.mayHaveUntriedRows();
  }

  @Override
  public void clearRejectedRows(TargetTable table) {
    writer.flushBatches();
    if (getTableState(table).rejectedRowCount() > 0) {
      rejectedRows.deleteAllEntries(plan.getTable(table.getSourceName()));
    }
  }

  @Override
  public void deleteAllRows(TargetTable targetTable) {
    SqlTargetTable table = plan.getTable(targetTable.getSourceName());
    beginWrite(table);
    writer.deleteAllRows(table);
  }

  @Override
  public void setTableState(
      TargetTable table, String fingerprint, String resumePoint, long loadedRowCount) {
    stateWriter.setState(table, new TableState(fingerprint, resumePoint, loadedRowCount, 0));
  }

  @Override
  public void saveAlert(Alert alert) {
    stateTables.saveAlert(alert);
  }

  @Override
  public void recordConsumedCommits(List<String> commits) {
    consumedCommits.recordCommits(commits);
  }

  @Override
  public void commitCheckpoint() {
    writer.writeDeferredRows();
    if (parent != null) {
      stateWriter.commitStates(stateVersion);
      session.beginTransaction(Dialect.TransactionMode.WRITE, List.of());
      return;
    }
    commitAndReacquireLock();
  }

  /**
   * Commits the earlier writes if the server has no room for more locks. The offset stays, so their
   * tables are stored as invalid until the pull commits, and a crash reconciles them.
   */
  private void beginWrite(SqlTargetTable table) {
    hasWrites = true;
    List<SqlTargetTable> lockedTables = lockBudget.takeTablesIfExhausted();
    if (!lockedTables.isEmpty()) {
      writer.flushBatches();
      lockedTables.forEach(reconciles::invalidateTable);
      // Their parked rows may be waiting to be written again.
      rejectedRows.changedTables.forEach(name -> reconciles.invalidateTable(plan.getTable(name)));
      commitAndReacquireLock();
    }
    lockBudget.addTable(table);
  }

  private void commitAndReacquireLock() {
    commitTableStates(stateTables.renewStateVersion());
    if (!reacquireLock()) {
      throw new StalePlanException.LockLost("another process acquired the job's lock");
    }
  }

  @Override
  public void flushWrites() {
    getConnection();
  }

  @Override
  public boolean rollsBackWrites() {
    return true;
  }

  /** Triggers that write shared rows would make concurrent transactions deadlock. */
  @Override
  public Optional<SinkTransaction> openLoadTransaction(List<TargetTable> tables) {
    if (!(session.getDialect() instanceof ServerDialect)
        || tables.stream()
            .anyMatch(table -> plan.getTable(table.getSourceName()).triggers().present())) {
      return Optional.empty();
    }
    return Optional.of(
        SqlSink.wrapSession(
            session.getPool().beginTransaction(Dialect.TransactionMode.WRITE, List.of()),
            worker -> new SqlTransaction(worker, job, plan, registrations, bulkLoadFailed, this)));
  }

  /** Other jobs share a table with a discriminator, and retained rows cannot be loaded again. */
  @Override
  public boolean dropPrimaryKey(TargetTable targetTable) {
    SqlTargetTable table = plan.getTable(targetTable.getSourceName());
    return table.registration().managed()
        && table.registration().getProvenance().retention() == Provenance.Retention.NONE
        && job.targetOptions().discriminator().isEmpty()
        && session.getDialect().getLoadSupport().dropPrimaryKey(session, table.getDefinition());
  }

  @Override
  public void buildPrimaryKey(TargetTable table) {
    Table definition = plan.getTable(table.getSourceName()).getDefinition();
    session.getDialect().getLoadSupport().buildPrimaryKey(session, definition);
  }

  @Override
  public CommitResult commitChanges(
      Offset nextOffset, Function<RejectedRowCounts, String> formatNotification, boolean caughtUp) {
    writer.finishWrites();
    if (caughtUp) {
      reconciles.scheduleTriggerRechecks();
    }
    if (hasWrites
        || caughtUp
        || stateWriter.hasChanges()
        || !nextOffset.equals(getJobState().offset())
        || !getJobState().error().isEmpty()) {
      // A job has not caught up before its first load ends.
      boolean isFirstLoad = getJobState().caughtUp().isEmpty() && stateWriter.hasUnfinishedLoad();
      long newVersion = stateTables.saveOffset(nextOffset, isFirstLoad ? Instant.EPOCH : startTime);
      String notification = formatNotification.apply(rejectedRows.counts);
      if (!notification.isEmpty()) {
        stateTables.getOutbox().addNotification(newVersion, notification);
      }
      commitTableStates(newVersion);
    }
    return new CommitResult(rejectedRows.counts, reconciles.hasScheduledReconcile());
  }

  @Override
  public boolean reacquireLock() {
    if (session.isInTransaction()) {
      return true;
    }
    session.beginTransaction(Dialect.TransactionMode.WRITE, List.of());
    return stateTables.lockJob().filter(state -> state.stateVersion() == stateVersion).isPresent();
  }

  @Override
  public Connection getConnection() {
    writer.flushBatches();
    return session.withConnection(connection -> connection);
  }

  @Override
  public void close() {
    super.close();
    writer.close();
    if (parent != null) {
      parent.rejectedRows.transferResults(rejectedRows);
      registrations.invalidate();
    }
  }

  private void commitTableStates(long newVersion) {
    stateWriter.commitStates(newVersion);
    stateVersion = newVersion;
  }
}
