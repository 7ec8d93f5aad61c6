package dev.spoor.sink.sql;

import dev.spoor.jdbc.spi.WriteSpec;
import dev.spoor.model.Column;
import dev.spoor.model.ForeignKey;
import dev.spoor.model.HistoryMappings;
import dev.spoor.model.Table;
import dev.spoor.model.TableMapping;
import dev.spoor.state.sql.Provenance;
import dev.spoor.state.sql.Provenance.Retention;
import dev.spoor.state.sql.StoredSchema;
import dev.spoor.state.sql.TableRegistration;
import java.util.List;
import java.util.Set;

/** Plans the schema of one target table, and describes how its rows are written. */
final class TableSchemaPlanner {
  private final TableDraft draft;
  private final ExpectedTable expected;
  private final Retention retention;

  TableSchemaPlanner(
      TableDraft draft, TableMapping mapping, boolean hasSteps, Retention retention) {
    this.draft = draft;
    this.expected = new ExpectedTable(draft, mapping, hasSteps);
    this.retention = retention;
  }

  /** Adds the schema changes to the draft, and returns the table as it will be after them. */
  SqlTargetTable planTable(
      boolean exists, List<ForeignKey> children, TargetTriggers.Summary triggers) {
    draft.discriminator.checkMapping(expected.mapping, draft.ddl);
    var editPlanner =
        new ColumnEditPlanner(
            draft, expected.mapping, expected.origins, retention, expected.softDeleteColumn);
    Provenance provenance = editPlanner.buildProvenance(expected.chosenTypes.keySet());
    var columnMirror =
        new ColumnMirror(draft, expected.mapping, expected.origins, editPlanner.retainsValues());
    columnMirror.planRenames();
    var alterationPlanner = new AlterationPlanner(draft, expected, retention);
    if (draft.hasRename) {
      draft.table = expected.toTable();
    } else if (exists) {
      alterationPlanner.planAlterations(editPlanner, provenance);
      provenance = editPlanner.clearExcludedColumns(provenance);
      columnMirror.planDrops();
    } else {
      draft.table = draft.discriminator.prependTo(expected.toTable(), draft.ddl);
      draft.addChange(draft.ddl.buildCreateTable(draft.session, draft.table));
    }
    Table table = draft.table;
    List<String> writeKey = alterationPlanner.isKeyDeferred() ? List.of() : expected.key;
    WriteSpec writeSpec =
        new WriteSpec(
            table.withKey(table.toCanonicalNames(writeKey)),
            expected.inputColumns.stream().map(column -> table.getColumn(column.name())).toList(),
            expected.softDeleteColumn.isEmpty()
                ? ""
                : table.getColumn(expected.softDeleteColumn).name(),
            draft.discriminator.selectRows(draft.session, table).constants());
    return new SqlTargetTable(
        expected.mapping,
        draft.hasRename
            ? draft.registration.withInvalidFingerprint()
            : buildRegistration(provenance),
        writeSpec,
        writeKey.stream().mapToInt(Column.listNames(expected.inputColumns)::indexOf).toArray(),
        new ColumnConverter(
            draft.session.getDialect(),
            expected.inputColumns,
            writeSpec,
            expected.hasSteps,
            expected.typeChooser.getDeclaredColumns(),
            expected.mapping.table().hasFlag(Table.Flag.EVERY_CHANGE)
                ? Set.copyOf(Column.listNames(HistoryMappings.CHANGE_COLUMNS))
                : Set.of()),
        children,
        triggers,
        exists && draft.changes.isEmpty(),
        alterationPlanner.isKeyDeferred() || retention.needsCheck());
  }

  private TableRegistration buildRegistration(Provenance provenance) {
    StoredSchema storedSchema = draft.registration.storedSchema();
    boolean generatesKeys = expected.hasSteps && storedSchema.requiresFullComparison();
    StoredSchema newSchema =
        new StoredSchema(expected.key, expected.chosenTypes, generatesKeys, provenance);
    TableRegistration registration = draft.registration.withSchema(newSchema);
    // Recording provenance changes no row, so it needs no reconcile by itself.
    boolean unchanged =
        draft.changes.isEmpty()
            && newSchema.withProvenance(storedSchema.provenance()).equals(storedSchema)
            && retention != Retention.UNCHECKED;
    return unchanged ? registration : registration.withInvalidFingerprint();
  }
}
