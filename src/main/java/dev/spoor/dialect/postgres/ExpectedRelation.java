package dev.spoor.dialect.postgres;

import dev.spoor.dialect.postgres.RelationDecoder.Field;
import dev.spoor.jdbc.log.LogTable;
import dev.spoor.model.Column;
import dev.spoor.model.HistoryLoss;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.IntStream;
import org.apache.commons.lang3.ArrayUtils;

/**
 * A relation as planned. It finds the planned columns in a message from before a migration.
 *
 * @param columnTypes the type oid of each of its columns, in their order
 * @param columnNumbers the {@code attnum} of each column in its table, which is a partition's root
 * @param recordedColumns empty unless the job keeps a history
 * @param selectsNewColumns whether the job copies a column that a migration adds
 * @param hasStaleRecord whether {@code recordedColumns} may be from long ago, since a DBA updates
 *     them
 */
record ExpectedRelation(
    LogTable table,
    Map<String, Integer> columnTypes,
    Map<String, Integer> columnNumbers,
    List<RecordedColumn> recordedColumns,
    boolean selectsNewColumns,
    boolean hasStaleRecord) {
  /** A message may leave out generated columns. */
  boolean matchesFields(List<Field> fields) {
    int index = 0;
    for (Map.Entry<String, Integer> column : columnTypes.entrySet()) {
      if (index < fields.size()
          && fields.get(index).name().equals(column.getKey())
          && fields.get(index).typeOid() == column.getValue()) {
        index++;
      } else if (!table.table().getColumn(column.getKey()).hasFlag(Column.Flag.GENERATED)) {
        return false;
      }
    }
    return index == fields.size();
  }

  /**
   * Whether a mirror must not take values from {@code fields}, which are from before a migration. A
   * later migration may have restored the table's fingerprint. A column list may omit the columns
   * that the job does not need.
   */
  boolean isOutdatedForMirror(List<Field> fields) {
    List<String> names = fields.stream().map(Field::name).toList();
    return recordedColumns.isEmpty()
        && !(columnTypes.keySet().stream().filter(names::contains).toList().equals(names)
            && table.columns().stream()
                .allMatch(
                    column ->
                        column.hasFlag(Column.Flag.GENERATED) || names.contains(column.name())));
  }

  /** Returns the index of each of {@code columns} in {@code fields}, or -1 if they lack it. */
  int[] findFields(List<Column> columns, List<Field> fields) {
    List<String> names = fields.stream().map(Field::name).toList();
    List<RecordedColumn> formerColumns =
        matchesFields(fields)
            ? List.of()
            : recordedColumns.stream().filter(column -> column.endLsn() != 0).toList();
    return columns.stream()
        .mapToInt(
            column ->
                names.indexOf(
                    formerColumns.stream()
                        .filter(
                            former ->
                                Objects.equals(columnNumbers.get(column.name()), former.number())
                                    && names.contains(former.name()))
                        .map(RecordedColumn::name)
                        .findFirst()
                        .orElse(column.name())))
        .toArray();
  }

  /**
   * Whether the field with the name of {@code column} may be an earlier column of that name, whose
   * values the history must not get. The messages are from {@code startLsn} on.
   */
  boolean mayBeExcluded(Column column, List<Field> fields, long startLsn) {
    return (!hasStaleRecord || !matchesFields(fields))
        && recordedColumns.stream()
            .anyMatch(
                former ->
                    former.name().equals(column.name())
                        && !former.isCopied()
                        && former.endLsn() > startLsn
                        && recordedColumns.stream()
                            .noneMatch(
                                renamed ->
                                    renamed.number() == former.number()
                                        && !renamed.name().equals(former.name())
                                        && fields.stream()
                                            .anyMatch(
                                                field -> field.name().equals(renamed.name()))));
  }

  /** Finds a column whose values a history loses, in the messages from {@code startLsn} on. */
  Optional<HistoryLoss> findDroppedColumn(List<Field> fields, long startLsn) {
    // The expression of a generated column was dropped with it.
    return recordedColumns.stream()
        .filter(
            former ->
                former.isUnlogged()
                    && former.isCopied()
                    && former.endLsn() > startLsn
                    && !columnNumbers.containsValue(former.number()))
        .map(RecordedColumn::name)
        .findFirst()
        .or(() -> findUnplannedField(fields))
        .map(name -> HistoryLoss.ofDroppedColumn(table.table().name(), name));
  }

  /** Finds a field that a history may have logged, and that no planned column takes. */
  private Optional<String> findUnplannedField(List<Field> fields) {
    int[] plannedIndexes = findFields(table.columns(), fields);
    return IntStream.range(0, fields.size())
        .filter(i -> !ArrayUtils.contains(plannedIndexes, i))
        .mapToObj(i -> fields.get(i).name())
        // A renamed column may have taken the name of a dropped one.
        .filter(
            name ->
                !columnTypes.containsKey(name) || Column.listNames(table.columns()).contains(name))
        .filter(
            name ->
                recordedColumns.stream()
                    .filter(column -> column.name().equals(name))
                    .map(RecordedColumn::isCopied)
                    .reduce(Boolean::logicalOr)
                    .orElse(selectsNewColumns || hasStaleRecord))
        .findFirst();
  }

  /** Whether the values of {@code field} have the planned type of {@code column}. */
  boolean matchesType(Column column, Field field) {
    return column.hasFlag(Column.Flag.DROPPED)
        ? recordedColumns.stream()
            .anyMatch(
                former ->
                    former.name().equals(column.name()) && former.typeOid() == field.typeOid())
        : Objects.equals(columnTypes.get(column.name()), field.typeOid());
  }
}
