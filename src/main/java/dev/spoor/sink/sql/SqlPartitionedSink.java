package dev.spoor.sink.sql;

import static java.util.stream.Collectors.toSet;

import dev.spoor.config.JobConfig;
import dev.spoor.jdbc.ConnectionPool;
import dev.spoor.jdbc.spi.Dialect;
import dev.spoor.model.TableName;
import dev.spoor.model.partition.TopicProgress;
import dev.spoor.sink.PartitionTransaction;
import dev.spoor.sink.PartitionedSink;
import dev.spoor.sink.SinkPlan;
import dev.spoor.sink.TargetTable;
import dev.spoor.state.PartitionStore;
import dev.spoor.state.TableState;
import dev.spoor.state.sql.PartitionTables;
import dev.spoor.state.sql.SqlPartitionStore;
import dev.spoor.state.sql.SqlStateStore;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;

/** A job's SQL tables, written by all its replicas at once. */
final class SqlPartitionedSink implements PartitionedSink {
  private final JobConfig job;
  private final ConnectionPool pool;
  private final TableRegistrationCache registrations = new TableRegistrationCache();

  SqlPartitionedSink(JobConfig job, ConnectionPool pool) {
    this.job = job;
    this.pool = pool;
  }

  @Override
  public PartitionStore getStore() {
    return new SqlPartitionStore(pool, job.name());
  }

  @Override
  public boolean prefersLargePulls() {
    return pool.isHighLatency();
  }

  @Override
  public boolean hasTable(SinkPlan plan, TargetTable table) {
    return ((SqlSinkPlan) plan).schema().findTable(table.name()).isPresent();
  }

  @Override
  public Set<TableName> extendTables(SinkPlan plan) {
    return plan.listTables().stream()
        .filter(table -> !hasTable(plan, table))
        .map(TargetTable::getSourceName)
        .collect(toSet());
  }

  /** A change of the schema may have stored an outdated count of parked records. */
  @Override
  public void saveFingerprints(SinkPlan plan, Function<TargetTable, String> fingerprints) {
    List<SqlTargetTable> outdated =
        ((SqlSinkPlan) plan)
            .tables().values().stream()
                .filter(
                    table ->
                        !table
                            .registration()
                            .state()
                            .fingerprint()
                            .equals(fingerprints.apply(table)))
                .toList();
    if (!outdated.isEmpty()) {
      new SqlStateStore(job, pool)
          .updateState(
              tables ->
                  tables.saveRegistrations(
                      outdated.stream()
                          .map(
                              table ->
                                  table
                                      .registration()
                                      .withState(
                                          new TableState(
                                              fingerprints.apply(table),
                                              "",
                                              0,
                                              tables
                                                  .getRejectedRows()
                                                  .countEntries(table.registration().name()))))));
    }
  }

  @Override
  public PartitionTransaction beginTransaction(
      SinkPlan plan, Map<String, Set<Integer>> partitions, boolean exclusive) {
    return SqlSink.wrapSession(
        pool.beginTransaction(Dialect.TransactionMode.WRITE, List.of()),
        session -> {
          // The partitions are always locked before the job.
          Map<String, TopicProgress> progress =
              new PartitionTables(session, job.name()).lockPartitions(partitions);
          return new SqlPartitionTransaction(
              session, job, (SqlSinkPlan) plan, registrations, progress, exclusive);
        });
  }
}
