package dev.spoor.sink.sql;

import dev.spoor.error.ConfigurationException;
import dev.spoor.model.Column;
import dev.spoor.model.ColumnType;
import dev.spoor.model.DeletePolicy;
import dev.spoor.model.Table;
import dev.spoor.model.TableMapping;
import dev.spoor.model.TypeCategory;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** The columns, the types and the key that one target table needs. */
final class ExpectedTable {
  final TableMapping mapping;
  final List<String> key;
  final ColumnOrigins origins;
  final ColumnTypeChooser typeChooser;

  /** The column that marks a deleted row, or an empty string. */
  final String softDeleteColumn;

  /** The columns of a written row, with their types in the source. */
  final List<Column> inputColumns;

  /** The columns that the table needs, in the target's types. */
  final List<Column> columns = new ArrayList<>();

  /** The declared type to store for each written column. */
  final Map<String, String> chosenTypes = new LinkedHashMap<>();

  /** Whether the steps determine the columns, so that each is added once it is seen. */
  final boolean hasSteps;

  private final TableDraft draft;

  ExpectedTable(TableDraft draft, TableMapping declaredMapping, boolean hasSteps) {
    this.draft = draft;
    this.hasSteps = hasSteps;
    this.typeChooser = new ColumnTypeChooser(draft, declaredMapping);
    this.mapping = adaptMapping(declaredMapping);
    boolean readsKey = Column.listNames(mapping.columns()).containsAll(mapping.table().key());
    this.key = readsKey ? mapping.listTargetKeyNames() : List.of();
    this.origins =
        new ColumnOrigins(
            draft.registration.storedSchema(), declaredMapping, hasSteps, this::hadType);
    this.softDeleteColumn =
        mapping.deletePolicy() instanceof DeletePolicy.SoftDelete policy ? policy.column() : "";
    this.inputColumns = listInputColumns();
    chooseTypes();
    checkColumnNames();
  }

  Table toTable() {
    return Table.of(draft.table.name(), columns, key);
  }

  private boolean hadType(String targetColumn, Column sourceColumn) {
    boolean inKey = mapping.table().key().contains(sourceColumn.name());
    ColumnType type =
        typeChooser.chooseType(targetColumn, sourceColumn.type(), mapping.table(), inKey);
    return typeChooser
        .formatStoredType(targetColumn, type)
        .equals(draft.registration.storedSchema().columns().get(targetColumn));
  }

  /** Omits generated columns and unused rowids, and reads arrays as JSON if the target has none. */
  private TableMapping adaptMapping(TableMapping declared) {
    List<Column> columns = new ArrayList<>();
    List<String> names = new ArrayList<>();
    for (int i = 0; i < declared.columns().size(); i++) {
      Column column = declared.columns().get(i);
      Optional<Column> existing = draft.findColumn(declared.targetColumnNames().get(i));
      boolean omitted =
          column.hasFlag(Column.Flag.ROWID)
              ? !draft.isManaged() && existing.isEmpty()
              : !hasSteps && existing.filter(c -> c.hasFlag(Column.Flag.GENERATED)).isPresent();
      if (omitted) {
        continue;
      }
      if (column.getCategory() == TypeCategory.ARRAY) {
        ColumnType targetType =
            draft.isManaged() || existing.isEmpty()
                ? typeChooser.chooseType(
                    declared.targetColumnNames().get(i), column.type(), declared.table(), false)
                : existing.get().type();
        column = targetType.category() == TypeCategory.ARRAY ? column : column.asJson();
      }
      columns.add(column);
      names.add(declared.targetColumnNames().get(i));
    }
    return declared.withColumns(columns, names);
  }

  private List<Column> listInputColumns() {
    List<Column> mappedColumns = mapping.listTargetColumns();
    if (!hasSteps) {
      return mappedColumns;
    }
    List<String> mappedNames = mapping.targetColumnNames();
    Set<String> storedNames = origins.getRenamedColumns().keySet();
    List<String> requiredNames =
        key.isEmpty() && storedNames.isEmpty() ? mappedNames.subList(0, 1) : key;
    Set<String> names = new LinkedHashSet<>(mappedNames);
    names.removeIf(name -> !requiredNames.contains(name) && !storedNames.contains(name));
    names.addAll(storedNames);
    List<Column> columns = new ArrayList<>();
    for (String name : names) {
      if (mappedNames.contains(name)) {
        columns.add(mappedColumns.get(mappedNames.indexOf(name)));
      } else if (draft.findColumn(name).isPresent()) {
        columns.add(Column.of(name, ColumnType.of(TypeCategory.ANY)));
      }
    }
    return columns;
  }

  private void chooseTypes() {
    Table mappedTable =
        draft.discriminator.prependTo(
            Table.of(draft.table.name(), mapping.listTargetColumns(), key), draft.ddl);
    Iterator<ColumnType> types = typeChooser.chooseTypes(inputColumns, mappedTable).iterator();
    for (Column input : inputColumns) {
      boolean inKey = key.contains(input.name());
      Column column = Column.of(input.name(), types.next());
      chosenTypes.put(column.name(), typeChooser.formatStoredType(column.name(), column.type()));
      columns.add(inKey ? column.withFlag(Column.Flag.NOT_NULL) : column);
    }
    if (!softDeleteColumn.isEmpty()) {
      ColumnType type =
          draft.ddl.chooseType(ColumnType.of(TypeCategory.INSTANT), mappedTable, false);
      columns.add(Column.of(softDeleteColumn, type));
    }
  }

  private void checkColumnNames() {
    Set<String> foldedNames = new HashSet<>();
    for (String name : Column.listNames(columns)) {
      if (draft.ddl.isTooLong(name) || !foldedNames.add(draft.ddl.foldColumnName(name))) {
        String error =
            draft.ddl.isTooLong(name)
                ? "has too long a name for the target"
                : "differs from another only by letter case, which the target ignores";
        throw new ConfigurationException(
            "%s: the column \"%s\" of %s %s"
                .formatted(mapping.origin(), name, mapping.getTableName(), error),
            "Give it another name with `rename` in a job file.");
      }
    }
  }
}
