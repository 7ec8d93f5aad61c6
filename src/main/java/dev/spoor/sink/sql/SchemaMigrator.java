package dev.spoor.sink.sql;

import static java.util.stream.Collectors.toSet;

import dev.spoor.error.DataStoreException;
import dev.spoor.error.ErrorCategory;
import dev.spoor.error.StalePlanException;
import dev.spoor.jdbc.ConnectionPool;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.spi.DdlGenerator;
import dev.spoor.jdbc.spi.Dialect;
import dev.spoor.model.Column;
import dev.spoor.model.ColumnType;
import dev.spoor.model.SchemaSnapshot;
import dev.spoor.model.Table;
import dev.spoor.model.TableName;
import dev.spoor.model.ValueFormatter;
import dev.spoor.sink.TargetTable;
import dev.spoor.sink.sql.SqlSinkPlan.SchemaChange;
import dev.spoor.state.TableState;
import dev.spoor.state.sql.SqlStateStore;
import dev.spoor.state.sql.StoredSchema;
import dev.spoor.state.sql.TableRegistration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Executes schema changes in the target, and keeps the table registrations in step with them. */
record SchemaMigrator(ConnectionPool pool, SqlStateStore stateStore) {
  private static final Logger LOG = LoggerFactory.getLogger(SchemaMigrator.class);

  /** Stores the fingerprints first and the schemas last, so that a crash repeats the work. */
  void applyPlan(SqlSinkPlan plan) {
    Set<String> appendOnlyTables =
        plan.tables().values().stream()
            .filter(SchemaMigrator::isAppendOnly)
            .map(table -> table.registration().name())
            .collect(toSet());
    List<TableRegistration> finalRegistrations = new ArrayList<>();
    stateStore.updateState(
        stateTables -> {
          Map<String, TableRegistration> storedByName = stateTables.loadRegistrations();
          List<TableRegistration> interimRegistrations = new ArrayList<>();
          for (TableRegistration planned : plan.registrations()) {
            TableRegistration stored = storedByName.get(planned.name());
            TableRegistration next =
                appendOnlyTables.contains(planned.name())
                    ? preserveContinuity(planned, stored)
                    : planned;
            finalRegistrations.add(next);
            interimRegistrations.add(
                stored == null ? next : next.withSchema(stored.storedSchema()));
          }
          stateTables.saveRegistrations(interimRegistrations.stream());
          stateTables.resetTables(plan.retired());
        });
    plan.tables().values().stream()
        .filter(table -> !table.exists() && plan.schema().findTable(table.name()).isPresent())
        .forEach(table -> KeylessDeleter.dropIndexes(pool, table));
    for (TableRegistration table : plan.retired()) {
      LOG.warn(
          "{}: {} in the target has left the job: it keeps its rows, and no longer follows {}",
          stateStore.job().name(),
          ValueFormatter.toSingleLine(table.name()),
          ValueFormatter.toSingleLine(table.source()));
    }
    plan.changes()
        .forEach(
            change ->
                DataStoreException.runForTable(change.sourceTable(), () -> executeChange(change)));
    stateStore.updateState(
        stateTables -> stateTables.saveRegistrations(finalRegistrations.stream()));
  }

  private void executeChange(SchemaChange change) {
    try {
      pool.executeDdl(List.of(change.sql()));
    } catch (DataStoreException e) {
      if (change.fallbackSql().isEmpty()
          || !(e.getCategory().isRowError() || e.getCategory() == ErrorCategory.OTHER)) {
        throw e;
      }
      pool.executeDdl(List.of(change.fallbackSql()));
    }
  }

  /** Adds or widens {@code columns}. An empty list records that the steps generate keys. */
  void widenTable(SqlTargetTable targetTable, List<Column> columns) {
    KeylessDeleter.dropIndexes(pool, targetTable);
    DdlGenerator ddl = pool.getDialect().getDdlGenerator();
    TableName name = targetTable.name();
    StoredSchema oldSchema = targetTable.registration().storedSchema();
    Map<String, String> types = new LinkedHashMap<>(oldSchema.columns());
    List<String> sql = new ArrayList<>();
    try (JdbcSession session = pool.beginTransaction(Dialect.TransactionMode.READ, List.of())) {
      SchemaSnapshot schema = pool.getDialect().getCatalogReader().readSchema(session, Set.of());
      Table table =
          schema
              .findTable(name)
              .orElseThrow(() -> new StalePlanException.SchemaChanged(name + " no longer exists"));
      for (Column column : columns) {
        if (Column.listNames(targetTable.writeSpec().columns()).contains(column.name())) {
          sql.addAll(ddl.buildAlterTable(session, table, List.of(column), table.key(), true));
        } else {
          ColumnType type = ddl.chooseType(column.type(), targetTable.mapping().table(), false);
          types.put(column.name(), type.declared());
          if (table.findColumn(column.name()).isEmpty()) {
            sql.add(ddl.buildAddColumn(session, name, Column.of(column.name(), type)));
          }
        }
      }
    }
    pool.executeDdl(List.of(sql));
    StoredSchema newSchema =
        columns.isEmpty() ? oldSchema.withFullComparison() : oldSchema.withColumns(types);
    stateStore.updateState(
        stateTables -> {
          long rejectedRowCount =
              stateTables.getRejectedRows().countEntries(targetTable.registration().name());
          TableState state = TableState.NEW.withRejectedRowCount(rejectedRowCount);
          TableRegistration next =
              targetTable.registration().withSchema(newSchema).withState(state);
          if (isAppendOnly(targetTable)) {
            next = preserveContinuity(next, stateTables.loadRegistrations().get(next.name()));
          }
          stateTables.saveRegistrations(Stream.of(next));
        });
  }

  private static boolean isAppendOnly(TargetTable table) {
    return table.mapping().table().hasFlag(Table.Flag.APPEND_ONLY);
  }

  /**
   * A history table with an empty fingerprint may lack commits, and is reconciled. A change of its
   * columns loses no commits, so the table gets a fingerprint that matches no plan. A history of
   * logged changes keeps its position.
   */
  private static TableRegistration preserveContinuity(
      TableRegistration next, @Nullable TableRegistration stored) {
    if (stored == null
        || !stored.job().equals(next.job())
        || !stored.source().equals(next.source())) {
      return next;
    }
    TableState state = stored.state();
    if (state.hasHistory()) {
      return next.withState(state.withoutFingerprint());
    }
    return state.fingerprint().isEmpty()
        ? next
        : next.withState(new TableState("altered", "", 0, next.state().rejectedRowCount()));
  }
}
