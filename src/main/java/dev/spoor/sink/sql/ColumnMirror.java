package dev.spoor.sink.sql;

import dev.spoor.model.Column;
import dev.spoor.model.SourceSchemaChanges;
import dev.spoor.model.TableMapping;
import dev.spoor.state.sql.StoredSchema;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Makes the columns of a managed table follow the source's drops and renames. It considers only the
 * columns that the job wrote under its last plan, so an edit of the job drops none.
 */
final class ColumnMirror {
  private final TableDraft draft;
  private final Map<String, String> renames = new LinkedHashMap<>();
  private final List<String> drops = new ArrayList<>();

  /**
   * Finds the columns to drop and to rename.
   *
   * @param retainsValues whether the table can hold values that no reconcile restores, so that it
   *     loses no column
   */
  ColumnMirror(
      TableDraft draft, TableMapping mapping, ColumnOrigins origins, boolean retainsValues) {
    this.draft = draft;
    SourceSchemaChanges evidence = draft.mirroredChanges;
    if (evidence == null) {
      return;
    }
    StoredSchema stored = draft.registration.storedSchema();
    List<String> previous = stored.provenance().sourceColumns();
    List<String> current = Column.listNames(mapping.table().columns());
    for (String name : stored.columns().keySet()) {
      String oldOrigin = stored.provenance().origins().getOrDefault(name, "");
      if (!previous.contains(oldOrigin)
          || current.contains(oldOrigin)
          || draft.findColumn(name).isEmpty()
          || mapping.targetColumnNames().stream()
              .map(draft::findColumn)
              .anyMatch(draft.findColumn(name)::equals)) {
        continue;
      }
      String origin = origins.getOrigins().getOrDefault(name, oldOrigin);
      int readIndex = Column.listNames(mapping.columns()).indexOf(origin);
      if (readIndex >= 0
          && draft.findColumn(mapping.targetColumnNames().get(readIndex)).isEmpty()) {
        Integer stableCount = evidence.stableColumnCounts().get(mapping.getTableName());
        int index = current.indexOf(origin);
        boolean proven =
            stableCount != null
                && (index < stableCount
                    || !Collections.disjoint(previous, current.subList(index, current.size())));
        // Replacing a key column would delete every row, with the values of the user's columns.
        boolean staysKey = stored.key().contains(name) && mapping.table().key().contains(origin);
        if (proven || (staysKey && !retainsValues)) {
          renames.put(name, mapping.targetColumnNames().get(readIndex));
          continue;
        }
      }
      if (!retainsValues && evidence.listsAllColumns().test(mapping.getTableName())) {
        drops.add(name);
        draft.addDataLoss(
            ".%s: a run drops this column, because the source no longer has %s.", name, oldOrigin);
      }
    }
  }

  /** Adds the renames to the draft. The next plan makes the table's other changes. */
  void planRenames() {
    renames.forEach(
        (oldName, newName) ->
            draft.addRename(
                draft.ddl.buildRenameColumn(draft.session, draft.table.name(), oldName, newName)));
  }

  /** Adds the drops to the draft, whose earlier changes have removed these columns from the key. */
  void planDrops() {
    for (String name : drops) {
      draft.dropColumn(draft.table.getColumn(name).name());
    }
  }
}
