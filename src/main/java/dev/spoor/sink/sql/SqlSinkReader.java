package dev.spoor.sink.sql;

import dev.spoor.config.JobConfig;
import dev.spoor.error.DataStoreException;
import dev.spoor.error.StalePlanException;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.TableLocks;
import dev.spoor.jdbc.spi.CatalogReader;
import dev.spoor.jdbc.spi.ReadSpec;
import dev.spoor.jdbc.spi.RowReader;
import dev.spoor.model.Key;
import dev.spoor.model.Row;
import dev.spoor.model.ValueConversionException;
import dev.spoor.sink.SinkReader;
import dev.spoor.sink.TargetTable;
import dev.spoor.state.JobState;
import dev.spoor.state.TableState;
import dev.spoor.state.sql.StateTables;
import dev.spoor.state.sql.TableRegistration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Reads a SQL target within one transaction. */
class SqlSinkReader implements SinkReader {
  /** {@link #findKey} nearly always succeeds within this many rows, so it reads them first. */
  private static final int FIRST_PAGE_SIZE = 100;

  final JdbcSession session;
  final RowReader reader;
  final StateTables stateTables;
  final SqlSinkPlan plan;
  final TableRegistrationCache registrations;
  private final JobState jobState;

  SqlSinkReader(
      JdbcSession session,
      JobConfig job,
      SqlSinkPlan plan,
      TableRegistrationCache registrations,
      Function<StateTables, Optional<JobState>> loadJob) {
    this.session = session;
    this.reader = session.getDialect().getRowReader();
    this.stateTables = new StateTables(session, job.name());
    this.plan = plan;
    this.registrations = registrations;
    this.jobState =
        loadJob
            .apply(stateTables)
            .orElseThrow(
                () -> new StalePlanException.LockLost("spoor_jobs has no row for the job"));
    registrations.reloadIfStale(stateTables, jobState.stateVersion());
  }

  @Override
  public JobState getJobState() {
    return jobState;
  }

  @Override
  public TableState getTableState(TargetTable table) {
    return registrations
        .findRegistration(table)
        .map(TableRegistration::state)
        .orElse(TableState.NEW);
  }

  @Override
  public boolean matchesPlan() {
    CatalogReader catalog = session.getDialect().getCatalogReader();
    String schemaVersion = catalog.readSchemaVersion(session, plan.schema().otherSchemas());
    return schemaVersion.equals(plan.schema().schemaVersion());
  }

  @Override
  public void scanRows(TargetTable table, Consumer<Row> consumer) {
    readTable(table, () -> reader.scanRows(session, selectRows(table), consumer));
  }

  @Override
  public Optional<Key> findKey(TargetTable table, int limit, Predicate<Key> filter) {
    List<Key> matches = new ArrayList<>();
    Consumer<Row> collector =
        row -> {
          if (matches.isEmpty() && filter.test(Key.of(row))) {
            matches.add(Key.of(row));
          }
        };
    readTable(
        table,
        () ->
            reader.readFirstRows(
                session, selectKeys(table), Math.min(limit, FIRST_PAGE_SIZE), collector));
    if (matches.isEmpty() && limit > FIRST_PAGE_SIZE) {
      reader.readFirstRows(session, selectKeys(table), limit, collector);
    }
    return matches.stream().findFirst();
  }

  @Override
  public Optional<Key> readKeyRange(
      TargetTable table, @Nullable Key cursor, int limit, Consumer<Key> consumer) {
    List<Key> keys = reader.readKeyRange(session, selectKeys(table), cursor, limit);
    keys.forEach(consumer);
    return Key.findRangeEnd(keys, limit);
  }

  @Override
  public void lookUpRows(TargetTable table, List<Key> keys, Consumer<Row> consumer) {
    SqlTargetTable sqlTable = plan.getTable(table.getSourceName());
    List<Key> convertedKeys = new ArrayList<>();
    for (Key key : keys) {
      try {
        convertedKeys.add(sqlTable.convertKey(key));
      } catch (ValueConversionException e) {
        // The target cannot hold this key, so no row has it.
      }
    }
    convertedKeys.removeIf(key -> !key.isComplete());
    reader.lookUpRows(session, selectRows(table), convertedKeys, consumer);
  }

  @Override
  public boolean hasReversibleKey(TargetTable table) {
    ColumnConverter converter = plan.getTable(table.getSourceName()).converter();
    return Arrays.stream(table.keyIndexes()).allMatch(converter::isReversible);
  }

  @Override
  public void readRejectedKeys(TargetTable table, Consumer<Key> consumer) {
    if (getTableState(table).rejectedRowCount() > 0) {
      stateTables
          .getRejectedRows()
          .readKeys(plan.getTable(table.getSourceName()).registration().name(), consumer);
    }
  }

  @Override
  public void close() {
    session.close();
  }

  private void readTable(TargetTable table, Runnable query) {
    DataStoreException.runForTable(
        table.getSourceName().toString(),
        () -> TableLocks.readOneOf(plan.tables().size(), session, query));
  }

  private ReadSpec selectRows(TargetTable table) {
    SqlTargetTable sqlTable = plan.getTable(table.getSourceName());
    return sqlTable.buildReadSpec(session, sqlTable.writeSpec().columns());
  }

  private ReadSpec selectKeys(TargetTable table) {
    SqlTargetTable sqlTable = plan.getTable(table.getSourceName());
    return sqlTable.buildReadSpec(session, sqlTable.getDefinition().listKeyColumns());
  }
}
