package dev.spoor.model;

import static java.util.stream.Collectors.groupingBy;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * The tables of a database at one moment.
 *
 * @param defaultSchema the name of the connection's own schema
 * @param otherSchemas the other schemas that were read, if the dialect reads only requested ones
 * @param schemaVersion changes with any table, column, key or trigger
 * @param unreadableViews the views that the job reads and the source cannot evaluate; {@code
 *     tables} lacks them
 */
public record SchemaSnapshot(
    String defaultSchema,
    Set<String> otherSchemas,
    Map<TableName, Table> tables,
    String schemaVersion,
    Set<TableName> unreadableViews) {
  public static final SchemaSnapshot EMPTY =
      new SchemaSnapshot("", Set.of(), Map.of(), "", Set.of());

  public static SchemaSnapshot of(
      String defaultSchema, Set<String> otherSchemas, List<Table> tables, String schemaVersion) {
    Map<TableName, Table> byName = new LinkedHashMap<>();
    tables.forEach(table -> byName.put(table.name(), table));
    return new SchemaSnapshot(defaultSchema, otherSchemas, byName, schemaVersion, Set.of());
  }

  public SchemaSnapshot withUnreadableViews(Set<TableName> views) {
    return new SchemaSnapshot(defaultSchema, otherSchemas, tables, schemaVersion, views);
  }

  public Optional<Table> findTable(TableName name) {
    return Optional.ofNullable(tables.get(name));
  }

  public Map<TableName, List<ForeignKey>> groupForeignKeysByParent() {
    return tables.values().stream()
        .flatMap(t -> t.foreignKeys().stream())
        .collect(groupingBy(ForeignKey::parent));
  }

  public String resolveSchemaName(TableName name) {
    return name.schema().isEmpty() ? defaultSchema : name.schema();
  }
}
