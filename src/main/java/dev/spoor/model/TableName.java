package dev.spoor.model;

import java.util.List;

/** A table's name. {@code schema} is empty for the connection's default schema. */
public record TableName(String schema, String table) {
  public static TableName of(String table) {
    return new TableName("", table);
  }

  /** Returns the name as it appears in job files, queues and messages. */
  @Override
  public String toString() {
    return schema.isEmpty() ? table : schema + "." + table;
  }

  /** Reverses {@link #toString}. A dot may end a schema's name, or be part of the table's. */
  public static List<TableName> listPossibleNames(String table) {
    String[] parts = table.split("\\.", 2);
    return parts.length == 2
        ? List.of(TableName.of(table), new TableName(parts[0], parts[1]))
        : List.of(TableName.of(table));
  }
}
