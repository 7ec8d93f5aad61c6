package dev.spoor.model;

import static java.util.stream.Collectors.toMap;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A source table as a job declares it.
 *
 * @param columns the source columns to read
 * @param targetColumnNames the name of each of those in the target
 * @param where a condition in the source's SQL, or empty
 * @param origin the file and line of the rule, for messages
 * @param nestedDefinition for a document, the encoded definition of its nested fields; else empty
 * @param targetTypes the type that the job declares for the target, by source column name
 */
public record TableMapping(
    Table table,
    List<Column> columns,
    List<String> targetColumnNames,
    TableName targetName,
    String where,
    DeletePolicy deletePolicy,
    String origin,
    String nestedDefinition,
    Map<String, String> targetTypes) {
  public TableMapping(
      Table table,
      List<Column> columns,
      List<String> targetColumnNames,
      TableName targetName,
      String where,
      DeletePolicy deletePolicy,
      String origin) {
    this(table, columns, targetColumnNames, targetName, where, deletePolicy, origin, "", Map.of());
  }

  public TableName getTableName() {
    return table.name();
  }

  /** Returns the columns under their target names. */
  public List<Column> listTargetColumns() {
    return IntStream.range(0, targetColumnNames.size())
        .mapToObj(i -> columns.get(i).withName(targetColumnNames.get(i)))
        .toList();
  }

  /** Returns the index in {@code columns} of each key column. */
  public int[] getKeyIndexes() {
    return table.key().stream().mapToInt(Column.listNames(columns)::indexOf).toArray();
  }

  public List<String> listTargetKeyNames() {
    return Arrays.stream(getKeyIndexes()).mapToObj(targetColumnNames::get).toList();
  }

  public TableMapping withColumns(List<Column> newColumns, List<String> newNames) {
    return new TableMapping(
        table,
        newColumns,
        newNames,
        targetName,
        where,
        deletePolicy,
        origin,
        nestedDefinition,
        targetTypes);
  }

  /** Appends {@code column} to the table and to the columns that are read. */
  public TableMapping appendColumn(Column column, String targetName) {
    return withTable(
            table.withColumns(Stream.concat(table.columns().stream(), Stream.of(column)).toList()))
        .withColumns(
            Stream.concat(columns.stream(), Stream.of(column)).toList(),
            Stream.concat(targetColumnNames.stream(), Stream.of(targetName)).toList());
  }

  /** Lists the columns of the table that are not read. */
  public List<String> listExcludedNames() {
    List<String> readNames = Column.listNames(columns);
    return Column.listNames(table.columns()).stream()
        .filter(name -> !readNames.contains(name))
        .toList();
  }

  public TableMapping withTable(Table newTable) {
    return new TableMapping(
        newTable,
        columns,
        targetColumnNames,
        targetName,
        where,
        deletePolicy,
        origin,
        nestedDefinition,
        targetTypes);
  }

  public TableMapping withTargetTypes(Map<String, String> newTypes) {
    return new TableMapping(
        table,
        columns,
        targetColumnNames,
        targetName,
        where,
        deletePolicy,
        origin,
        nestedDefinition,
        newTypes);
  }

  /** Applies {@code retype} to the columns that are read, both here and in the table. */
  public TableMapping withColumnTypes(UnaryOperator<Column> retype) {
    Map<Column, Column> retyped = columns.stream().collect(toMap(column -> column, retype));
    UnaryOperator<Column> replace = column -> retyped.getOrDefault(column, column);
    return withTable(table.withColumns(table.columns().stream().map(replace).toList()))
        .withColumns(columns.stream().map(replace).toList(), targetColumnNames);
  }

  /** Encodes the settings that determine the target's rows. Fingerprints hash this text. */
  public String encodeSettings() {
    String deletes =
        deletePolicy instanceof DeletePolicy.SoftDelete softDelete
            ? softDelete.column()
            : String.valueOf(deletePolicy instanceof DeletePolicy.Apply);
    List<String> names =
        columns.stream()
            .map(
                c ->
                    c.isComputed()
                        ? c.name() + " " + c.type().declared() + " = " + c.expression()
                        : c.name())
            .toList();
    return List.of(
            getTableName(), names, targetColumnNames, table.key(), targetName, where, deletes)
        + nestedDefinition;
  }

  /** Returns this mapping with the non-key arrays and JSON text of a plain table read as JSON. */
  public TableMapping withStructuredValuesAsJson() {
    List<Column> converted = new ArrayList<>();
    for (Column column : columns) {
      boolean isField = nestedDefinition.isEmpty() && !table.key().contains(column.name());
      converted.add(isField ? column.toDocumentField() : column);
    }
    return withColumns(List.copyOf(converted), targetColumnNames);
  }
}
