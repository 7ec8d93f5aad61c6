package dev.spoor.sink.sql;

import dev.spoor.model.Column;
import dev.spoor.model.ColumnType;
import dev.spoor.model.Table;
import dev.spoor.sink.sql.SqlSinkPlan.SchemaChange;
import dev.spoor.state.sql.Provenance;
import dev.spoor.state.sql.Provenance.Retention;
import dev.spoor.state.sql.StoredSchema;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/**
 * Plans the changes of an existing target table. A managed table is altered as needed; an unmanaged
 * table only gains columns, and an error suggests the {@code ALTER} for anything else.
 */
final class AlterationPlanner {
  private final TableDraft draft;
  private final ExpectedTable expected;
  private final Retention retention;
  private final StoredSchema storedSchema;
  private final List<String> key;
  private boolean keyDeferred;

  AlterationPlanner(TableDraft draft, ExpectedTable expected, Retention retention) {
    this.draft = draft;
    this.expected = expected;
    this.retention = retention;
    this.storedSchema = draft.registration.storedSchema();
    this.key = expected.key;
  }

  /** Whether the table has no key until its rows are reconciled. */
  boolean isKeyDeferred() {
    return keyDeferred;
  }

  void planAlterations(ColumnEditPlanner editPlanner, Provenance provenance) {
    List<String> expectedNames = Column.listNames(expected.columns);
    for (String name : Column.listNames(draft.original.columns())) {
      // A crash can leave the empty temporary column of a swap behind.
      if (name.startsWith(ColumnMover.TEMPORARY_PREFIX) && !expectedNames.contains(name)) {
        draft.dropColumn(name);
      }
    }
    Map<String, String> renames = editPlanner.findRenames(expectedNames);
    addMissingColumns(expectedNames, editPlanner.retainsValues() ? renames : Map.of());
    boolean moved = editPlanner.moveColumns(renames, provenance);
    if (draft.isManaged()) {
      checkNewKeyColumns(renames);
      // If the move dropped the key, the next plan adds it again.
      if (draft.table.key().equals(draft.original.key())) {
        alterTypesAndKey(moved ? expected.origins.getRenamedColumns() : storedSchema.columns());
      }
    } else {
      UnmanagedTableValidator validator = new UnmanagedTableValidator(draft);
      if (draft.discriminator.values().keySet().stream()
          .allMatch(name -> draft.findColumn(name).isPresent())) {
        validator.checkKey(draft.discriminator.prependTo(key));
      }
      if (!expected.hasSteps) {
        validator.checkColumns(expected.inputColumns, expected.columns);
      }
    }
  }

  /** A column that receives values by {@code renames} gets the type of their current column. */
  private void addMissingColumns(List<String> expectedNames, Map<String, String> renames) {
    List<Column> missingColumns = new ArrayList<>();
    for (Column column : expected.columns) {
      String match = draft.findColumn(column.name()).map(Column::name).orElse(null);
      // A match in another letter case does not count if another expected column has that name.
      if (match == null || (!match.equals(column.name()) && expectedNames.contains(match))) {
        String oldName = renames.get(column.name());
        ColumnType type = (oldName == null ? column : draft.table.getColumn(oldName)).type();
        missingColumns.add(Column.of(column.name(), type));
      }
    }
    missingColumns.forEach(draft::addColumn);
  }

  /** A retained row has no value for a new key column, and SQLite would generate one. */
  private void checkNewKeyColumns(Map<String, String> renames) {
    for (String name : key) {
      boolean isNew = draft.original.findColumn(name).isEmpty() && !renames.containsKey(name);
      if (isNew && retention != Retention.NONE && draft.hasRows()) {
        draft.addError(
            " in the target may hold retained rows, which have no value for the new key column %s. Add and fill that column there, or choose a new table with `as`.",
            name);
      }
    }
  }

  /** Gives a managed table the source's new types and key. */
  private void alterTypesAndKey(Map<String, String> storedTypes) {
    Table table = draft.table;
    boolean retainsRows = retention != Retention.NONE;
    List<Column> changed = new ArrayList<>();
    for (Column column : expected.columns) {
      Column current = table.getColumn(column.name());
      boolean lossless = current.type().fitsIn(column.type());
      if (!expected.chosenTypes.containsKey(column.name())
          || !expected.mapping.targetColumnNames().contains(column.name())
          || Objects.equals(expected.chosenTypes.get(column.name()), storedTypes.get(column.name()))
          || ColumnMover.hasSameType(current, column)) {
        continue;
      }
      if (!lossless
          && retention == Retention.RETAINED
          && expected.typeChooser.getDeclaredColumns().contains(column.name())) {
        draft.addError(
            ".%s in the target may hold retained values that the declared type cannot. Run in the target: %s",
            current.name(), draft.ddl.suggestColumnChange(draft.session, table.name(), column));
      } else if (lossless || !retainsRows) {
        changed.add(column.withName(current.name()));
        if (!lossless) {
          draft.addDataLoss(
              ".%s: its type changes to %s. If a value does not convert, a run clears the column and fills it again from the source.",
              current.name(), column.type().declared());
        }
      }
    }
    if (retention.needsCheck()) {
      // The plan after the check makes the type changes that could lose retained values.
      expected.chosenTypes.replaceAll(storedTypes::getOrDefault);
    }
    List<String> newKey = table.key();
    if (!Set.copyOf(table.toCanonicalNames(key)).equals(Set.copyOf(table.key()))) {
      // Existing rows may violate the new key, so the table has none until it is reconciled.
      boolean reconciled =
          table.key().isEmpty()
              && storedSchema.key().equals(key)
              && !draft.registration.state().fingerprint().isEmpty();
      newKey = reconciled || retainsRows ? table.toCanonicalNames(key) : List.of();
      keyDeferred = newKey.isEmpty() && !key.isEmpty();
    }
    if (!changed.isEmpty() || !newKey.equals(table.key())) {
      List<String> fallbackKey =
          Collections.disjoint(Column.listNames(changed), newKey) ? newKey : List.of();
      draft.changes.add(
          new SchemaChange(
              draft.ddl.buildAlterTable(draft.session, table, changed, newKey, true),
              retainsRows || changed.isEmpty()
                  ? List.of()
                  : draft.ddl.buildAlterTable(draft.session, table, changed, fallbackKey, false)));
    }
  }
}
