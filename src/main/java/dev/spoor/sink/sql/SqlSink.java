package dev.spoor.sink.sql;

import static java.util.Objects.requireNonNullElse;

import dev.spoor.config.JobConfig;
import dev.spoor.error.ConfigurationException;
import dev.spoor.error.ConnectionRole;
import dev.spoor.jdbc.ConnectionPool;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.spi.Dialect.TransactionMode;
import dev.spoor.model.SchemaSnapshot;
import dev.spoor.model.SourceSchemaChanges;
import dev.spoor.model.TableMapping;
import dev.spoor.model.TableName;
import dev.spoor.sink.CutoverStore;
import dev.spoor.sink.Lineage;
import dev.spoor.sink.Migration;
import dev.spoor.sink.PartitionedSink;
import dev.spoor.sink.SchemaChangeRequiredException;
import dev.spoor.sink.Sink;
import dev.spoor.sink.SinkPlan;
import dev.spoor.sink.SinkReader;
import dev.spoor.sink.SinkTransaction;
import dev.spoor.sink.TargetTable;
import dev.spoor.state.JobStateStore;
import dev.spoor.state.sql.SqlStateStore;
import dev.spoor.state.sql.StateTables;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;

/** A job's tables in a SQL database. */
final class SqlSink implements Sink, PartitionedSink.Factory {
  private final JobConfig job;
  private final ConnectionPool pool;
  private final SqlStateStore stateStore;
  private final MigrationHooks migration;
  private final TableRegistrationCache registrations = new TableRegistrationCache();
  private final AtomicBoolean bulkLoadFailed = new AtomicBoolean();

  SqlSink(JobConfig job, ConnectionPool pool) {
    this.job = job;
    this.pool = pool;
    this.stateStore = new SqlStateStore(job, pool);
    this.migration = new MigrationHooks(job, pool);
  }

  @Override
  public JobStateStore getStateStore() {
    return stateStore;
  }

  @Override
  public boolean storesDocuments() {
    return false;
  }

  @Override
  public SqlSinkPlan planSchema(List<TableMapping> mappings, boolean adopt) {
    return planSchema(mappings, SourceSchemaChanges.NONE, adopt);
  }

  @Override
  public SqlSinkPlan planSchema(
      List<TableMapping> mappings, SourceSchemaChanges changes, boolean adopt) {
    List<TableMapping> adaptedMappings = migration.adaptMappings(mappings);
    // A database file that does not exist yet is planned as an empty database.
    try (ConnectionPool emptyPool = pool.exists() ? null : pool.createEmptyDatabase();
        JdbcSession session =
            requireNonNullElse(emptyPool, pool).beginTransaction(TransactionMode.READ, List.of())) {
      return new SqlSchemaPlanner(session, job).planSchema(adaptedMappings, changes, adopt);
    }
  }

  @Override
  public void applySchema(SinkPlan plan) {
    if (migration.clearAlteredTables(toSqlPlan(plan))) {
      // The plan's statements may refer to dropped objects. The caller plans again.
      return;
    }
    new SchemaRaceDetector(pool, job.targetOptions())
        .runMigration(
            toSqlPlan(plan).schema(),
            () -> new SchemaMigrator(pool, stateStore).applyPlan(toSqlPlan(plan)));
  }

  @Override
  public boolean restoreDroppedTables(SinkPlan plan) {
    return job.targetOptions().mirrorsSchemaChanges()
        && DroppedTables.restoreTables(stateStore, toSqlPlan(plan));
  }

  @Override
  public void widenSchema(SchemaChangeRequiredException schemaChange) {
    SqlTargetTable table = (SqlTargetTable) schemaChange.getTable();
    migration.clearTables(List.of(table));
    new SchemaMigrator(pool, stateStore).widenTable(table, schemaChange.getColumns());
  }

  @Override
  public SinkTransaction beginTransaction(SinkPlan plan) {
    return wrapSession(
        pool.beginTransaction(TransactionMode.WRITE, List.of()),
        session ->
            new SqlTransaction(session, job, toSqlPlan(plan), registrations, bulkLoadFailed));
  }

  @Override
  public PartitionedSink createPartitionedSink() {
    return new SqlPartitionedSink(job, pool);
  }

  @Override
  public SinkReader openReader(SinkPlan plan) {
    List<TableName> tables =
        plan.listTables().stream().filter(TargetTable::exists).map(TargetTable::name).toList();
    var cache = new TableRegistrationCache();
    return wrapSession(
        pool.beginTransaction(TransactionMode.READ, tables),
        session -> new SqlSinkReader(session, job, toSqlPlan(plan), cache, StateTables::loadJob));
  }

  @Override
  public Optional<Lineage> readLineage(
      String pairingId,
      SchemaSnapshot sourceSchema,
      SinkPlan plan,
      Function<ConnectionRole, Map<String, String>> listQueues) {
    return job.source().isKafka()
        ? Optional.empty()
        : Optional.of(
            new SqlLineage(job, pairingId, sourceSchema, pool, toSqlPlan(plan), listQueues));
  }

  @Override
  public Optional<Migration> openMigration(List<TableMapping> mappings, SinkPlan plan) {
    return job.source().isKafka()
        ? Optional.empty()
        : Optional.of(migration.openMigration(mappings, toSqlPlan(plan)));
  }

  @Override
  public Optional<CutoverStore> getCutoverStore() {
    if (job.source().isKafka()) {
      throw new ConfigurationException(
          "cutover needs the original source database, and the job's source is Kafka",
          "To end this job, run `spoor run --once` and `spoor remove`.");
    }
    return Optional.of(migration.getCutoverStore());
  }

  private static SqlSinkPlan toSqlPlan(SinkPlan plan) {
    return (SqlSinkPlan) plan;
  }

  /**
   * Passes ownership of {@code session} to the result of {@code factory}, or closes it on error.
   */
  static <T> T wrapSession(JdbcSession session, Function<JdbcSession, T> factory) {
    try {
      return factory.apply(session);
    } catch (RuntimeException e) {
      session.close();
      throw e;
    }
  }
}
