package dev.spoor.sink.endpoint;

import dev.spoor.config.JobConfig;
import dev.spoor.context.Clock;
import dev.spoor.error.StalePlanException;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.spi.Dialect;
import dev.spoor.jdbc.spi.ServerDialect;
import dev.spoor.model.Batch;
import dev.spoor.model.Key;
import dev.spoor.model.Offset;
import dev.spoor.model.Operation;
import dev.spoor.sink.RejectedRowCounts;
import dev.spoor.sink.SinkTransaction;
import dev.spoor.sink.TargetTable;
import dev.spoor.state.Alert;
import dev.spoor.state.JobState;
import dev.spoor.state.TableState;
import dev.spoor.state.sql.ConsumedCommitStore;
import dev.spoor.state.sql.StateTables;
import java.sql.Connection;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/**
 * One pull's events. For each batch it commits the keys to the {@link DeliveryLog}, sends the
 * events, and then stores the rows' hashes, which commit together with the job's offset.
 */
final class EndpointTransaction extends EndpointSinkReader
    implements SinkTransaction, EventWriter.Log {

  private final JobConfig job;
  private final EventWriter writer;
  private final EventSender sender;

  private final Instant startTime;
  private final DeliveryLog deliveryLog;

  private final boolean followsFailedPull;
  private final TableStateWriter tableStates;

  /** By the tables' registered names. */
  private final Map<String, TableState> pendingStates = new HashMap<>();

  private long position;
  private long stateVersion;
  private boolean hasLogEntries;
  private boolean hasUncommittedEvents;

  EndpointTransaction(
      JdbcSession session,
      JobConfig job,
      EndpointSinkPlan plan,
      EventTransport transport,
      boolean checksLateEvents) {
    super(session, job, plan, StateTables::lockJob);
    getJobState().checkNotPaused();
    this.job = job;

    this.sender =
        new EventSender(transport, session.getPool().getContext().getExecutor(), this::checkLock);
    Clock clock = session.getPool().getContext().getClock();
    this.startTime = clock.now();
    this.stateVersion = getJobState().stateVersion();
    this.tableStates = new TableStateWriter(job, stateTables, registrations, stateVersion);
    this.writer = new EventWriter(plan, transport, sender, tableStates, this, clock);
    this.deliveryLog = new DeliveryLog(session, job.name());

    if (!matchesPlan()) {
      throw new StalePlanException.LockLost("another process has registered the job's tables");
    }
    List<DeliveryLog.Entry> entries =
        plan.tables().isEmpty() ? List.of() : deliveryLog.listEntries();
    this.position = entries.stream().map(DeliveryLog.Entry::position).reduce(0L, Math::max);
    this.followsFailedPull =
        entries.stream().anyMatch(entry -> !entry.name().equals(DeliveryLog.COMPLETE));
    var recovery = new DeliveryRecovery(deliveryLog, plan, tableStates);
    if (followsFailedPull) {
      // Commits at once, so that the retries during an outage do not lengthen the delivery log.
      recovery.recoverEntries(entries);
      deliveryLog.resetEntries(position, DeliveryLog.INCOMPLETE);
      hasLogEntries = true;
      commitAndRelock();
    } else if (checksLateEvents && !entries.isEmpty() && recovery.checkDueEvents()) {
      tableStates.saveStates(Map.of());
      commitAndRelock();
    }
  }

  @Override
  public boolean expectsLateWrites() {
    return followsFailedPull;
  }

  @Override
  public void clearRejectedKeys(Batch batch) {
    tableStates.clearRejectedKeys(plan.getTable(batch.getTableName()), batch);
  }

  @Override
  public void clearRejectedRows(TargetTable table) {
    flushWrites();
    tableStates.clearRejectedRows(getTable(table));
  }

  @Override
  public Map<TargetTable, List<Key>> takeUntriedKeys() {
    return tableStates.takeUntriedKeys(plan.tables().values());
  }

  @Override
  public boolean mayHaveUntriedRows() {
    return tableStates.mayHaveUntriedRows();
  }

  @Override
  public void writeBatch(Batch batch) {
    EndpointTable table = plan.getTable(batch.getTableName());
    writer.writeBatch(table, getDeliveredRows(table), batch);
  }

  @Override
  public void flushWrites() {
    sender.flushEvents();
  }

  /**
   * Fails if another replica has evicted this one. A database file is locked anew for each batch.
   */
  private void checkLock() {
    if (session.getDialect() instanceof ServerDialect) {
      stateTables.lockJob();
    }
  }

  @Override
  public long getPosition() {
    return position;
  }

  @Override
  public long getProducerId() {
    return new Key(getJobState().pairingId()).computeDigest();
  }

  /** On a server a second session commits the entry, so that this one keeps the job's lock. */
  @Override
  public void commitEntry(EndpointTable table, Operation operation, List<StoredRow> rows) {
    String name = table.getRegistration().name();
    long previous = position;
    position += table.getsEveryChange() ? rows.size() : 1;
    hasLogEntries = true;
    if (session.getDialect() instanceof ServerDialect) {
      checkLock();
      try (JdbcSession logSession =
          session.getPool().beginTransaction(Dialect.TransactionMode.WRITE, List.of())) {
        new DeliveryLog(logSession, job.name()).addEntry(position, name, operation, rows);
        logSession.commit();
      }
    } else {
      // The stored hashes of the earlier batches commit too, so their entries are obsolete.
      deliveryLog.deleteEntriesBefore(sender.isSending() ? previous : position);
      deliveryLog.addEntry(position, name, operation, rows);
      tableStates.saveStates(Map.of());
      commitAndRelock();
    }
    hasUncommittedEvents = true;
  }

  private void commitAndRelock() {
    stateVersion = stateTables.renewStateVersion();
    session.commit();
    if (!reacquireLock()) {
      throw new StalePlanException.LockLost("another process acquired the job's lock");
    }
  }

  @Override
  public void deleteAllRows(TargetTable table) {
    throw new IllegalStateException("an endpoint gets a delete for each row");
  }

  @Override
  public void setTableState(
      TargetTable table, String fingerprint, String resumePoint, long loadedRowCount) {
    String name = getTable(table).getRegistration().name();
    pendingStates.put(name, new TableState(fingerprint, resumePoint, loadedRowCount, 0));
  }

  @Override
  public void saveAlert(Alert alert) {
    stateTables.saveAlert(alert);
  }

  @Override
  public void recordConsumedCommits(List<String> commits) {
    new ConsumedCommitStore(session, job).recordCommits(commits);
  }

  @Override
  public void commitCheckpoint() {
    flushWrites();
    deliveryLog.resetEntries(position, DeliveryLog.INCOMPLETE);
    hasLogEntries = true;
    tableStates.saveStates(pendingStates);
    commitAndRelock();
    hasUncommittedEvents = false;
  }

  @Override
  public CommitResult commitChanges(
      Offset nextOffset, Function<RejectedRowCounts, String> formatNotification, boolean caughtUp) {
    flushWrites();
    JobState previous = getJobState();
    RejectedRowCounts rejectedCounts = tableStates.getRejectedCounts();
    writer
        .getTablesToReconcile()
        .forEach(
            name ->
                pendingStates.put(
                    name, pendingStates.getOrDefault(name, TableState.NEW).withoutFingerprint()));
    boolean isIdle =
        !hasLogEntries
            && pendingStates.isEmpty()
            && !tableStates.hasUnsavedRejections()
            && nextOffset.equals(previous.offset())
            && previous.error().isEmpty();
    if (caughtUp || !isIdle) {
      if (hasLogEntries) {
        deliveryLog.resetEntries(position, DeliveryLog.COMPLETE);
      }
      tableStates.saveStates(pendingStates);
      stateVersion = stateTables.saveOffset(nextOffset, startTime);
      Optional.of(formatNotification.apply(rejectedCounts))
          .filter(text -> !text.isEmpty())
          .ifPresent(text -> stateTables.getOutbox().addNotification(stateVersion, text));
      session.commit();
      hasUncommittedEvents = false;
    }
    return new CommitResult(rejectedCounts, !writer.getTablesToReconcile().isEmpty());
  }

  @Override
  public boolean reacquireLock() {
    if (!session.isInTransaction()) {
      session.beginTransaction(Dialect.TransactionMode.WRITE, List.of());
      return stateTables.lockJob().map(JobState::stateVersion).equals(Optional.of(stateVersion));
    }
    return true;
  }

  /** Returns the state store's connection. */
  @Override
  public Connection getConnection() {
    return session.withConnection(connection -> connection);
  }

  @Override
  public void close() {
    sender.close();
    super.close();
    if (hasUncommittedEvents) {
      DeliveryRecovery.reportLateEvents(session.getPool(), job.name(), stateVersion);
    }
  }
}
