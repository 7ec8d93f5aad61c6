package dev.spoor.jdbc.log;

import dev.spoor.model.Column;
import dev.spoor.model.Table;
import java.util.List;
import java.util.Map;

/**
 * A table whose changes a job reads.
 *
 * @param index its index in the plan's list of tables
 * @param table the table as the catalog describes it
 * @param columns the stored columns of each row image, in order; they include the key, if any are
 *     needed
 * @param needsOldValues whether an update or a delete needs more of the old row than its key
 * @param historyNames for a history, the target's name of each column that it copies; else empty
 */
public record LogTable(
    int index,
    Table table,
    List<Column> columns,
    boolean needsOldValues,
    Map<String, String> historyNames) {
  public LogTable(int index, Table table, List<Column> columns, boolean needsOldValues) {
    this(index, table, columns, needsOldValues, Map.of());
  }
}
