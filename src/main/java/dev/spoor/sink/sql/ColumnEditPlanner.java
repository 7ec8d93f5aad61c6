package dev.spoor.sink.sql;

import static java.util.stream.Collectors.toSet;

import dev.spoor.jdbc.JdbcSession;
import dev.spoor.model.Column;
import dev.spoor.model.ColumnType;
import dev.spoor.model.Table;
import dev.spoor.model.TableMapping;
import dev.spoor.model.TypeCategory;
import dev.spoor.state.sql.Provenance;
import dev.spoor.state.sql.Provenance.Retention;
import dev.spoor.state.sql.StoredSchema;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * Plans what renamed and excluded columns mean for the values in a target table.
 *
 * @param softDeleteColumn the column that marks deleted rows, or empty
 */
record ColumnEditPlanner(
    TableDraft draft,
    TableMapping mapping,
    ColumnOrigins origins,
    Retention retention,
    String softDeleteColumn) {

  /** Whether the table can hold values that no reconcile would restore. */
  boolean retainsValues() {
    return retention != Retention.NONE || mapping.table().hasFlag(Table.Flag.APPEND_ONLY);
  }

  /** Returns the provenance of the table once the job writes {@code writtenColumns}. */
  Provenance buildProvenance(Set<String> writtenColumns) {
    Set<Column> overwritten =
        Stream.concat(writtenColumns.stream(), Stream.of(softDeleteColumn))
            .flatMap(name -> draft.findColumn(name).stream())
            .collect(toSet());
    Map<String, String> newOrigins = new TreeMap<>(origins.getOrigins());
    newOrigins
        .keySet()
        .removeIf(name -> draft.findColumn(name).map(overwritten::contains).orElse(true));
    for (int i = 0; i < mapping.targetColumnNames().size(); i++) {
      if (writtenColumns.contains(mapping.targetColumnNames().get(i))) {
        newOrigins.put(mapping.targetColumnNames().get(i), mapping.columns().get(i).name());
      }
    }
    String previous = draft.registration.getProvenance().softDeleteColumn();
    boolean keepsPrevious =
        softDeleteColumn.isEmpty()
            && retention != Retention.NONE
            && !writtenColumns.contains(previous);
    // A rename can only be detected once a history no longer writes the column's old name.
    boolean hasDroppedColumn =
        mapping.columns().stream().anyMatch(c -> c.hasFlag(Column.Flag.DROPPED));
    return new Provenance(
        hasDroppedColumn
            ? draft.registration.getProvenance().sourceColumns()
            : Column.listNames(
                mapping.table().columns().stream().filter(c -> !c.isComputed()).toList()),
        newOrigins,
        keepsPrevious ? previous : softDeleteColumn,
        RetentionPlanner.hashWhere(mapping),
        retention);
  }

  /** Returns the existing column that holds the values of each renamed column, by the new name. */
  Map<String, String> findRenames(List<String> expectedColumns) {
    Map<String, String> oldToNew = new LinkedHashMap<>(origins.getRenames());
    if (!softDeleteColumn.isEmpty()) {
      findOldSoftDeleteColumn().ifPresent(name -> oldToNew.putIfAbsent(name, softDeleteColumn));
    }
    oldToNew.values().retainAll(expectedColumns);
    Map<String, String> renames = new LinkedHashMap<>();
    oldToNew.forEach(
        (oldName, newName) ->
            draft
                .findColumn(oldName)
                .filter(old -> !draft.findColumn(newName).equals(Optional.of(old)))
                .ifPresent(old -> renames.put(newName, old.name())));
    return renames;
  }

  /**
   * Without provenance, the candidate is the only timestamp column that the stored schema lacks.
   */
  private Optional<String> findOldSoftDeleteColumn() {
    StoredSchema stored = draft.registration.storedSchema();
    if (stored.provenance().isRecorded()) {
      return Optional.of(stored.provenance().softDeleteColumn()).filter(name -> !name.isEmpty());
    }
    String type =
        draft.ddl.chooseType(ColumnType.of(TypeCategory.INSTANT), draft.table, false).declared();
    List<String> candidates =
        draft.table.columns().stream()
            .filter(c -> c.type().declared().equals(type) && !c.hasFlag(Column.Flag.DEFAULTED))
            .map(Column::name)
            .filter(name -> !stored.columns().containsKey(name))
            .toList();
    boolean isNewColumn =
        !stored.columns().isEmpty() && draft.findColumn(softDeleteColumn).isEmpty();
    return isNewColumn && candidates.size() == 1
        ? Optional.of(candidates.get(0))
        : Optional.empty();
  }

  /**
   * Moves retained values to their new columns, and clears the old columns. The reconcile restores
   * all other values.
   *
   * @return whether any values move
   */
  boolean moveColumns(Map<String, String> renames, Provenance provenance) {
    ColumnMover mover = new ColumnMover(draft);
    Map<String, String> moves = new LinkedHashMap<>();
    Set<String> merged = new HashSet<>();
    Set<String> cleared = new LinkedHashSet<>();
    for (Map.Entry<String, String> rename : renames.entrySet()) {
      String newName = rename.getKey();
      Column from = draft.table.getColumn(rename.getValue());
      Column to = draft.table.getColumn(newName);
      checkKeyRename(from.name(), newName);
      if (retainsValues() || !renames.containsKey(from.name())) {
        cleared.add(from.name());
      }
      if (retainsValues()) {
        mover.checkTypes(from, to);
        moves.put(to.name(), from.name());
        // After a rename in the source, retained rows have their values in the older column.
        String origin = origins.getOrigins().get(newName);
        boolean sameOrigin = origin != null && origin.equals(provenance.origins().get(newName));
        if (sameOrigin && ColumnMover.hasSameType(from, to) && isNullable(to)) {
          merged.add(to.name());
        }
      }
    }
    // A column that is reassigned to another source column must not keep an excluded one's values.
    for (Map.Entry<String, String> entry : origins.getOrigins().entrySet()) {
      String origin = entry.getValue();
      Column column = draft.findColumn(entry.getKey()).orElse(null);
      if (column == null
          || moves.containsKey(column.name())
          || origin.equals(provenance.origins().get(entry.getKey()))
          || !origins.isExcluded(origin)) {
        continue;
      }
      if (isNullable(column)) {
        cleared.add(column.name());
      } else if (retainsValues()) {
        checkNoExcludedValues(column, origin);
      }
    }
    cleared.removeIf(name -> moves.containsKey(name) || !isNullable(draft.table.getColumn(name)));
    for (String name : cleared) {
      draft.addDataLoss(
          ".%s: a run clears this column, because its source column is now excluded or written under another name.",
          name);
    }
    if (moves.isEmpty()) {
      cleared.forEach(this::clearColumn);
      return false;
    }
    StoredSchema renamed =
        draft.registration.storedSchema().withColumns(origins.getRenamedColumns());
    mover.planMoves(moves, merged, cleared, renamed.withProvenance(provenance));
    return true;
  }

  private void checkKeyRename(String oldName, String newName) {
    JdbcSession session = draft.session;
    if (!draft.isManaged()
        && draft.table.key().contains(oldName)
        && draft.original.findColumn(newName).isEmpty()) {
      draft.addError(
          ".%s in the target is a key column, and the job renames it. Run in the target: ALTER TABLE %s RENAME COLUMN %s TO %s",
          oldName,
          session.quote(draft.table.name()),
          session.quote(oldName),
          session.quote(newName));
    }
  }

  /** Clears each column that holds an excluded column's values; returns the remaining origins. */
  Provenance clearExcludedColumns(Provenance provenance) {
    Map<String, String> remaining = new TreeMap<>(provenance.origins());
    remaining.values().removeIf(origins::isExcluded);
    provenance.origins().forEach(this::clearIfExcluded);
    return provenance.withOrigins(remaining);
  }

  private void clearIfExcluded(String columnName, String origin) {
    if (!origins.isExcluded(origin)) {
      return;
    }
    Column column = draft.table.getColumn(columnName);
    // In a managed table, earlier changes have removed an excluded column from the key.
    if (isNullable(column) || (draft.isManaged() && draft.original.key().contains(column.name()))) {
      clearColumn(column.name());
      draft.addDataLoss(
          ".%s: a run clears this column, because the job now excludes the source's %s.",
          column.name(), origin);
    } else {
      checkNoExcludedValues(column, origin);
    }
  }

  private void checkNoExcludedValues(Column column, String origin) {
    if (!column.hasFlag(Column.Flag.GENERATED) && draft.hasRows()) {
      Column nullable = Column.of(column.name(), column.type());
      draft.addError(
          ".%s in the target holds values of the excluded column %s, and cannot be set to null. Run in the target: %s",
          column.name(),
          origin,
          draft.ddl.suggestColumnChange(draft.session, draft.table.name(), nullable));
    }
  }

  private boolean isNullable(Column column) {
    return !column.hasFlag(Column.Flag.NOT_NULL)
        && !column.hasFlag(Column.Flag.GENERATED)
        && !draft.table.key().contains(column.name());
  }

  private void clearColumn(String name) {
    String condition = draft.session.quote(name) + " is not null";
    draft.addChange(List.of(draft.buildUpdate(name, "null", condition)));
  }
}
