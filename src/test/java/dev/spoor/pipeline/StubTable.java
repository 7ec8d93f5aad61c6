package dev.spoor.pipeline;

import dev.spoor.model.Column;
import dev.spoor.model.ColumnType;
import dev.spoor.model.DeletePolicy;
import dev.spoor.model.Key;
import dev.spoor.model.Row;
import dev.spoor.model.Table;
import dev.spoor.model.TableMapping;
import dev.spoor.model.TableName;
import dev.spoor.model.TypeCategory;
import dev.spoor.sink.TargetTable;
import java.util.List;
import java.util.Set;

/** A target table {@code item(id, name)} that stores rows as the source has them. */
record StubTable(TableMapping mapping) implements TargetTable {
  static final TableName NAME = TableName.of("item");

  static StubTable create(boolean hasKey) {
    List<Column> columns =
        List.of(
            Column.of("id", ColumnType.of(TypeCategory.INTEGER)),
            Column.of("name", ColumnType.of(TypeCategory.TEXT)));
    Table table = Table.of(NAME, columns, hasKey ? List.of("id") : List.of());
    return new StubTable(
        new TableMapping(
            table, columns, Column.listNames(columns), NAME, "", new DeletePolicy.Apply(), ""));
  }

  @Override
  public TableName name() {
    return NAME;
  }

  @Override
  public List<String> columns() {
    return mapping.targetColumnNames();
  }

  @Override
  public List<String> listColumnTypes() {
    return List.of("integer", "text");
  }

  @Override
  public Set<String> computedColumns() {
    return Set.of();
  }

  @Override
  public int[] keyIndexes() {
    return mapping.getKeyIndexes();
  }

  @Override
  public boolean requiresFullComparison() {
    return keyIndexes().length == 0;
  }

  @Override
  public boolean exists() {
    return true;
  }

  @Override
  public boolean isProvisional() {
    return false;
  }

  @Override
  public boolean supportsPartialCommit() {
    return true;
  }

  @Override
  public boolean isByteIdentical() {
    return true;
  }

  @Override
  public String getSchemaVersion() {
    return "";
  }

  @Override
  public Key normalizeSourceRow(Row row) {
    return Key.of(row);
  }

  @Override
  public Key normalizeTargetRow(Row row) {
    return Key.of(row);
  }

  @Override
  public Key normalizeKey(Key key) {
    return key;
  }
}
