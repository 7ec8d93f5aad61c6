package dev.spoor.sink.sql;

import static java.util.stream.Collectors.toSet;

import dev.spoor.config.JobConfig;
import dev.spoor.jdbc.ConnectionPool;
import dev.spoor.model.TableMapping;
import dev.spoor.model.TableName;
import dev.spoor.sink.CutoverStore;
import dev.spoor.sink.Migration;
import dev.spoor.sink.migration.FallBackMapper;
import dev.spoor.sink.migration.MigratedTable;
import dev.spoor.sink.migration.MigrationStore;
import dev.spoor.sink.migration.ObjectEditor;
import dev.spoor.sink.migration.SqlMigration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Connects the plans of a {@link SqlSink} to {@code schema: full} and to the fall-back. */
final class MigrationHooks {
  /** Matches the statements that no index, default or constraint can make fail. */
  private static final Pattern ADDITIVE_STATEMENT =
      Pattern.compile("(?s)alter table (?:`[^`]*+`|\"[^\"]*+\"|\\.)++ add column .*|grant .*");

  private final JobConfig job;
  private final MigrationStore store;
  private final FallBackMapper fallBackMapper;

  MigrationHooks(JobConfig job, ConnectionPool pool) {
    this.job = job;
    this.store = new MigrationStore(job, pool);
    this.fallBackMapper = new FallBackMapper(store);
  }

  CutoverStore getCutoverStore() {
    return store;
  }

  List<TableMapping> adaptMappings(List<TableMapping> mappings) {
    return job.targetOptions().fallBack() ? fallBackMapper.restrictMappings(mappings) : mappings;
  }

  Migration openMigration(List<TableMapping> mappings, SqlSinkPlan plan) {
    List<MigratedTable> tables = new ArrayList<>();
    for (TableMapping mapping : adaptMappings(mappings)) {
      SqlTargetTable table = plan.tables().get(mapping.getTableName());
      if (table != null) {
        tables.add(
            new MigratedTable(mapping, table.getDefinition(), table.registration().managed()));
      }
    }
    return new SqlMigration(store, tables, fallBackMapper.listOmissions());
  }

  /**
   * Drops the objects of the tables that {@code plan} creates, alters or removes. They are built
   * again after the next pull. Returns whether that has made the plan stale.
   */
  boolean clearAlteredTables(SqlSinkPlan plan) {
    Set<String> sourceTables =
        plan.changes().stream()
            .filter(
                change ->
                    job.targetOptions().fullSchema()
                        && !change.sql().stream().allMatch(ADDITIVE_STATEMENT.asMatchPredicate()))
            .map(SqlSinkPlan.SchemaChange::sourceTable)
            .collect(toSet());
    return dropObjects(
        Stream.concat(
                plan.tables().values().stream()
                    .filter(table -> sourceTables.contains(table.getSourceName().toString()))
                    .map(SqlTargetTable::name),
                plan.changes().stream().flatMap(change -> change.removedTable().stream()))
            .toList());
  }

  boolean clearTables(List<SqlTargetTable> tables) {
    return dropObjects(tables.stream().map(SqlTargetTable::name).toList());
  }

  private boolean dropObjects(List<TableName> names) {
    if (!job.targetOptions().fullSchema() || names.isEmpty()) {
      return false;
    }
    ObjectEditor editor = new ObjectEditor(store, names);
    editor.clearTables(names);
    return editor.hasChanged();
  }
}
