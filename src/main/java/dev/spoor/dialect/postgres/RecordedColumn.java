package dev.spoor.dialect.postgres;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import dev.spoor.jdbc.log.LogTable;
import dev.spoor.model.Column;
import dev.spoor.model.TypeCategory;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.LongSupplier;

/**
 * A column of a history's table. The catalog forgets its name and type when it is renamed or
 * dropped, while undelivered changes still have them.
 *
 * @param number its {@code attnum}, which never changes
 * @param targetName empty if the history does not copy it
 * @param isUnlogged whether it is generated, on a server whose log lacks such values
 * @param endLsn a position after its rename or drop, or 0 while it has this name
 */
record RecordedColumn(
    @JsonProperty("name") String name,
    @JsonProperty("number") int number,
    @JsonProperty("type") String declaredType,
    @JsonProperty("oid") int typeOid,
    @JsonProperty("enum") boolean isEnum,
    @JsonProperty("target") String targetName,
    @JsonProperty("unlogged") @JsonInclude(JsonInclude.Include.NON_DEFAULT) boolean isUnlogged,
    @JsonProperty("end") long endLsn) {

  /**
   * Returns {@code stored} with the current columns of {@code table}, whose relation is {@code
   * root}.
   */
  static List<RecordedColumn> updateColumns(
      List<RecordedColumn> stored,
      LogTable table,
      PublishedRelation root,
      boolean logsGeneratedColumns,
      LongSupplier currentLsn) {
    List<RecordedColumn> columns = new ArrayList<>();
    for (RecordedColumn column : stored) {
      if (!Objects.equals(root.columnNumbers().get(column.name), column.number)) {
        columns.add(
            column.endLsn != 0
                ? column
                : new RecordedColumn(
                    column.name,
                    column.number,
                    column.declaredType,
                    column.typeOid,
                    column.isEnum,
                    column.targetName,
                    column.isUnlogged,
                    currentLsn.getAsLong()));
      }
    }
    for (Column column : table.table().columns()) {
      String name = column.name();
      String targetName = table.historyNames().getOrDefault(name, "");
      if (root.columnNumbers().containsKey(name)) {
        columns.add(
            new RecordedColumn(
                name,
                requireNonNull(root.columnNumbers().get(name)),
                column.type().declared(),
                requireNonNull(root.columnTypes().get(name)),
                column.getCategory() == TypeCategory.ENUM,
                targetName,
                !logsGeneratedColumns && column.hasFlag(Column.Flag.GENERATED),
                0));
      }
    }
    return columns;
  }

  boolean isCopied() {
    return !targetName.isEmpty();
  }

  /** Whether no change from {@code lsn} on has the column under this name. */
  boolean endsBefore(long lsn) {
    return endLsn != 0 && endLsn <= lsn;
  }

  Column toColumn() {
    return new Column(
        name, PostgresTypeParser.parseType(declaredType, isEnum), Set.of(Column.Flag.DROPPED));
  }
}
