package dev.spoor.sink.sql;

import static java.util.Objects.requireNonNull;

import dev.spoor.config.JobConfig;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.model.Column;
import dev.spoor.model.ForeignKey;
import dev.spoor.model.SchemaSnapshot;
import dev.spoor.model.SourceSchemaChanges;
import dev.spoor.model.Table;
import dev.spoor.model.TableMapping;
import dev.spoor.model.TableName;
import dev.spoor.sink.sql.SqlSinkPlan.SchemaChange;
import dev.spoor.state.TableState;
import dev.spoor.state.sql.Provenance.Retention;
import dev.spoor.state.sql.StoredSchema;
import dev.spoor.state.sql.TableRegistration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Makes the tables that spoor created follow the source's drops and renames of tables. */
final class TableMirror {
  private final JdbcSession session;
  private final SchemaSnapshot schema;
  private final TableOwnership ownership;
  private final SourceSchemaChanges changes;
  private final DroppedTables droppedTables;
  private final boolean enabled;
  private final boolean copiesForeignKeys;

  /** The tables that may be dropped or renamed, with their registrations. */
  private final Map<TableName, TableRegistration> candidates = new LinkedHashMap<>();

  private final Set<TableRegistration> removed = new HashSet<>();

  /** A history job, and a job that shares its tables through a discriminator, change none. */
  TableMirror(
      JdbcSession session,
      JobConfig job,
      SchemaSnapshot schema,
      TableOwnership ownership,
      SourceSchemaChanges changes,
      Set<TableName> plannedTables) {
    this.session = session;
    this.schema = schema;
    this.ownership = ownership;
    this.changes = changes;
    this.droppedTables = new DroppedTables(session, job.name(), schema, ownership.registrations());
    this.copiesForeignKeys = job.targetOptions().fullSchema();
    this.enabled =
        job.targetOptions().mirrorsSchemaChanges()
            && job.targetOptions().discriminator().isEmpty()
            && !job.capture().history();
    for (TableRegistration table :
        enabled ? ownership.listRetired(plannedTables) : List.<TableRegistration>of()) {
      // A table that left the job earlier has the state NEW, and may hold rows that the source
      // lacks.
      boolean followed = table.managed() && !table.state().equals(TableState.NEW);
      schema.tables().keySet().stream()
          .filter(name -> followed && name.toString().equals(table.name()))
          .forEach(name -> candidates.put(name, table));
    }
  }

  /**
   * Returns the draft of the target table {@code name}, which renames another table if the source
   * did.
   */
  TableDraft createDraft(TableName name, TableMapping mapping) {
    String source = mapping.getTableName().toString();
    Table table = schema.findTable(name).orElse(Table.of(name, List.of(), List.of()));
    boolean exists = schema.findTable(name).isPresent();
    for (Map.Entry<TableName, TableRegistration> candidate : candidates.entrySet()) {
      TableRegistration old = candidate.getValue();
      if (!exists
          && candidate.getKey().schema().equals(name.schema())
          && mapping.getTableName().equals(changes.renamedTables().get(old.source()))) {
        TableDraft draft =
            new TableDraft(
                session,
                new TableRegistration(
                    name.toString(), old.job(), source, true, old.storedSchema(), TableState.NEW),
                table);
        String sql = draft.ddl.buildRenameTable(session, candidate.getKey(), name.table());
        draft.changes.add(buildRemoval(sql, candidate.getKey(), old));
        draft.hasRename = true;
        removed.add(old);
        return draft;
      }
    }
    TableDraft draft =
        new TableDraft(session, ownership.buildRegistration(name, source, exists), table);
    TableRegistration stored = ownership.registrations().get(name.toString());
    if (enabled
        && exists
        && draft.registration.equals(stored)
        && draft.isManaged()
        && !mapping.table().hasFlag(Table.Flag.APPEND_ONLY)) {
      draft.mirroredChanges = changes;
    }
    return draft;
  }

  /**
   * Returns the drops of tables, and adds a line for each to {@code dataLoss}. A table stays if it
   * may hold values that no load restores, or if a table that stays references it.
   */
  List<SchemaChange> planDrops(List<String> dataLoss) {
    Set<TableName> dropped = new LinkedHashSet<>();
    candidates.forEach(
        (name, table) -> {
          if (changes.droppedTables().contains(table.source())
              && table.getProvenance().retention() == Retention.NONE
              && !hasUserColumn(name, table.storedSchema())) {
            dropped.add(name);
          }
        });
    Map<TableName, List<ForeignKey>> references = schema.groupForeignKeysByParent();
    List<SchemaChange> drops = new ArrayList<>(enabled ? droppedTables.planExpiry() : List.of());
    Set<TableName> done = new HashSet<>();
    for (int doneCount = -1; doneCount < done.size(); ) {
      doneCount = done.size();
      for (TableName name : dropped) {
        boolean unreferenced =
            references.getOrDefault(name, List.of()).stream()
                .allMatch(key -> key.child().equals(name) || done.contains(key.child()));
        if (unreferenced && done.add(name)) {
          TableRegistration table = requireNonNull(candidates.get(name));
          drops.add(
              new SchemaChange(
                  droppedTables.buildDrop(name), List.of(), table.source(), Optional.of(name)));
          dataLoss.add(
              "%s: a run drops this table, because the source no longer has %s."
                  .formatted(name, table.source()));
          removed.add(table);
        }
      }
    }
    if (copiesForeignKeys) {
      // The foreign keys follow the source after the next pull, and a later plan drops the table.
      dropped.forEach(name -> removed.add(requireNonNull(candidates.get(name))));
    }
    return drops;
  }

  /** Whether the table has a column that the job did not create. */
  private boolean hasUserColumn(TableName name, StoredSchema stored) {
    return Column.listNames(schema.findTable(name).orElseThrow().columns()).stream()
        .anyMatch(
            column ->
                !stored.columns().containsKey(column)
                    && !stored.provenance().origins().containsKey(column));
  }

  /** Whether this or a later plan drops or renames {@code table}. */
  boolean isRemoved(TableRegistration table) {
    return removed.contains(table);
  }

  /** Returns {@code sql}, which renames a table, followed by the removal of its state. */
  private SchemaChange buildRemoval(String sql, TableName name, TableRegistration table) {
    String condition = " where name = " + session.quoteLiteral(table.name());
    return new SchemaChange(
        List.of(
            sql, "delete from spoor_parked" + condition, "delete from spoor_tables" + condition),
        List.of(),
        table.source(),
        Optional.of(name));
  }
}
