package dev.spoor.sink.sql;

import dev.spoor.config.JobConfig;
import dev.spoor.error.DataStoreException;
import dev.spoor.error.ErrorCategory;
import dev.spoor.error.StalePlanException;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.model.Batch;
import dev.spoor.model.Column;
import dev.spoor.model.ColumnType;
import dev.spoor.model.InvalidValue;
import dev.spoor.model.Operation;
import dev.spoor.model.Row;
import dev.spoor.model.ValueConversionException;
import dev.spoor.model.ValueConverter;
import dev.spoor.model.partition.ParkedRecord;
import dev.spoor.model.partition.TopicProgress;
import dev.spoor.sink.PartitionTransaction;
import dev.spoor.sink.TargetTable;
import dev.spoor.state.Alert;
import dev.spoor.state.sql.PartitionTables;
import dev.spoor.state.sql.SqlParkedRecordStore;
import dev.spoor.state.sql.StateTables;
import java.sql.Connection;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** A transaction that has locked its partitions' rows in {@code spoor_offsets}. */
final class SqlPartitionTransaction extends SqlSinkReader implements PartitionTransaction {
  private static final String UNMATCHED_DELETE =
      "the table has no key, and no row with the deleted values";

  private final PartitionTables partitionTables;
  private final Map<String, TopicProgress> progress;
  private final BatchWriter writer;
  private final List<Rejection> rejections = new ArrayList<>();
  private final Set<String> clearedTopics = new HashSet<>();
  private final Set<SqlParkedRecordStore> changedStores = new HashSet<>();

  SqlPartitionTransaction(
      JdbcSession session,
      JobConfig job,
      SqlSinkPlan plan,
      TableRegistrationCache registrations,
      Map<String, TopicProgress> progress,
      boolean exclusive) {
    super(
        session, job, plan, registrations, exclusive ? StateTables::lockJob : StateTables::loadJob);
    getJobState().checkNotPaused();
    this.partitionTables = new PartitionTables(session, job.name());
    this.progress = progress;
    this.writer =
        new BatchWriter(
            session,
            plan,
            new RejectedRowWriter(stateTables.getRejectedRows(), this::rejectRows),
            new ReconcileScheduler(plan, this),
            new BulkLoader(session, new AtomicBoolean(true)));
    if (!plan.tables().values().stream().allMatch(this::isRegistered)) {
      throw new StalePlanException.SchemaChanged("another replica has changed the job's tables");
    }
  }

  private boolean isRegistered(SqlTargetTable table) {
    return registrations
        .findRegistration(table)
        .map(stored -> stored.withState(table.registration().state()))
        .filter(table.registration()::equals)
        .isPresent();
  }

  private void rejectRows(
      SqlTargetTable table, Operation operation, List<Row> rows, String reason) {
    rows.forEach(
        row -> rejections.add(new Rejection(table.getSourceName(), operation, row, reason)));
  }

  @Override
  public TopicProgress getProgress(String topic) {
    return progress.getOrDefault(topic, new TopicProgress());
  }

  @Override
  public void completeClear(String topic) {
    getProgress(topic).needsClear = false;
    clearedTopics.add(topic);
  }

  @Override
  public void writeBatch(Batch batch) {
    SqlTargetTable table = plan.getTable(batch.getTableName());
    DataStoreException.runForTable(
        batch.getTableName().toString(),
        () -> {
          if (table.hasKey() || batch.getOperation() != Operation.DELETE) {
            writer.writeBatch(batch);
          } else {
            deleteByValue(table, batch.getRows());
          }
        });
  }

  /** A row that is missing may still be in another partition, so its delete is kept. */
  private void deleteByValue(SqlTargetTable table, List<Row> rows) {
    writer.flushBatches();
    session
        .runInSavepoint(
            ErrorCategory::isRowError,
            () ->
                rejectRows(
                    table,
                    Operation.DELETE,
                    new KeylessDeleter(session, table).deleteRows(rows),
                    UNMATCHED_DELETE))
        .ifPresent(error -> rejectRows(table, Operation.DELETE, rows, error.getReason()));
  }

  @Override
  public void deleteAllRows(TargetTable table) {
    writer.deleteAllRows(plan.getTable(table.getSourceName()));
  }

  @Override
  public void clearRejectedRows(TargetTable table) {
    stateTables.getRejectedRows().deleteAllEntries(getParkedRecords(table).table());
    changedStores.add(getParkedRecords(table));
  }

  @Override
  public boolean hasParkedRecords(TargetTable table) {
    return getTableState(table).rejectedRowCount() > 0;
  }

  @Override
  public void updateParkedRecords(
      TargetTable table, String topic, List<ParkedRecord> saved, Collection<Long> deletedIds) {
    if (getParkedRecords(table).updateRecords(topic, saved, deletedIds)) {
      changedStores.add(getParkedRecords(table));
    }
  }

  @Override
  public SqlParkedRecordStore getParkedRecords(TargetTable table) {
    return new SqlParkedRecordStore(
        session, plan.getTable(table.getSourceName()).registration().name());
  }

  @Override
  public Map<Long, String> readKeyEntries(String topic, Collection<Long> ids) {
    return partitionTables.readKeyEntries(topic, ids);
  }

  @Override
  public void saveKeyEntries(String topic, Map<Long, String> entries) {
    partitionTables.saveKeyEntries(topic, entries);
  }

  @Override
  public void deleteKeyEntries(String topic) {
    partitionTables.deleteKeyEntries(topic);
  }

  @Override
  public void saveAlert(Alert alert) {
    stateTables.saveAlert(alert);
  }

  @Override
  public @Nullable Object toSourceValue(
      TargetTable table, Row storedRow, int index, Column sourceColumn) {
    Object value = storedRow.get(index);
    ColumnType storedType =
        plan.getTable(table.getSourceName()).writeSpec().columns().get(index).type();
    if (value instanceof InvalidValue invalid) {
      throw new ValueConversionException(invalid.reason());
    }
    return value == null
        ? null
        : ValueConverter.convertValue(value, storedType, sourceColumn.type());
  }

  @Override
  public List<Rejection> finishWrites() {
    writer.finishWrites();
    return rejections;
  }

  @Override
  public void commitProgress(String notification) {
    partitionTables.saveProgress(progress, clearedTopics);
    if (!changedStores.isEmpty() || !notification.isEmpty()) {
      stateTables.lockJob();
      changedStores.forEach(SqlParkedRecordStore::saveCount);
      long stateVersion = stateTables.renewStateVersion();
      if (!notification.isEmpty()) {
        stateTables.getOutbox().addNotification(stateVersion, notification);
      }
    }
    session.commit();
  }

  @Override
  public boolean rollsBackWrites() {
    return true;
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
  }
}
