package dev.spoor.model;

import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;

/**
 * What a source proves about the changes of its schema. Former tables have the names that a job's
 * state has for them.
 *
 * @param renamedTables the current name of each renamed table, by its former name
 * @param stableColumnCounts for each table whose columns can only be appended: how many of them
 *     precede its first dropped one
 * @param listsAllColumns tests whether no grant hides a column of a table; it queries the source
 */
public record SourceSchemaChanges(
    Set<String> droppedTables,
    Map<String, TableName> renamedTables,
    Map<TableName, Integer> stableColumnCounts,
    Predicate<TableName> listsAllColumns) {
  public static final SourceSchemaChanges NONE =
      new SourceSchemaChanges(Set.of(), Map.of(), Map.of(), table -> false);
}
