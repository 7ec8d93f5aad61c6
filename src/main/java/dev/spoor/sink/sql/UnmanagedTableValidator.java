package dev.spoor.sink.sql;

import dev.spoor.model.Column;
import dev.spoor.model.ColumnType;
import dev.spoor.model.Table;
import java.util.List;
import java.util.Set;

/** Checks a table that spoor did not create. Each error names the statement that fixes it. */
record UnmanagedTableValidator(TableDraft draft) {
  void checkKey(List<String> key) {
    Table table = draft.table;
    List<String> names = table.toCanonicalNames(key);
    Set<String> expected = Set.copyOf(names);
    if (!key.isEmpty()
        && !expected.equals(Set.copyOf(table.key()))
        && table.uniqueKeys().stream()
            .noneMatch(
                unique -> unique.usableAsKey() && Set.copyOf(unique.columns()).equals(expected))) {
      draft.addTableError(
          " in the target has no key on (%s), as the source has. Run in the target: %s",
          String.join(", ", key),
          table.key().isEmpty()
              ? draft.ddl.suggestPrimaryKey(draft.session, table.name(), names)
              : draft.ddl.suggestUniqueIndex(draft.session, table.name(), names));
    }
  }

  /** {@code inputColumns} have the source's types, and {@code expectedColumns} spoor's choice. */
  void checkColumns(List<Column> inputColumns, List<Column> expectedColumns) {
    for (int i = 0; i < inputColumns.size(); i++) {
      ColumnType type = inputColumns.get(i).type();
      Column actual = draft.table.getColumn(inputColumns.get(i).name());
      if (draft.ddl.isIncompatible(type, actual.type())) {
        addError(
            expectedColumns.get(i).withName(actual.name()),
            actual.type().declared() + ", which cannot hold the source's " + type.declared());
      }
    }
    List<String> writtenNames = draft.table.toCanonicalNames(Column.listNames(inputColumns));
    for (Column column : draft.table.columns()) {
      if (!writtenNames.contains(column.name())
          && draft.discriminator.values().keySet().stream()
              .noneMatch(column.name()::equalsIgnoreCase)
          && column.hasFlag(Column.Flag.NOT_NULL)
          && !column.hasFlag(Column.Flag.DEFAULTED)
          && !column.hasFlag(Column.Flag.GENERATED)) {
        addError(
            Column.of(column.name(), column.type()), "required, and the job has no value for it");
      }
    }
  }

  private void addError(Column fixedColumn, String error) {
    String sql = draft.ddl.suggestColumnChange(draft.session, draft.table.name(), fixedColumn);
    draft.addTableError(
        ".%s in the target is %s. Run in the target: %s", fixedColumn.name(), error, sql);
  }
}
