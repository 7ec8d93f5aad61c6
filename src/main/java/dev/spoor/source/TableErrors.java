package dev.spoor.source;

import dev.spoor.model.TableName;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * The errors that fail single tables, while a job's other tables go on.
 *
 * @param causes why each table cannot be captured or read, by source table name
 * @param ddlGroups the groups of {@link SourcePlan#ddl} that concern one table, by its name
 */
public record TableErrors(Map<String, String> causes, Map<String, List<String>> ddlGroups) {
  public static final TableErrors NONE = new TableErrors(Map.of(), Map.of());

  public boolean hasFailed(TableName table) {
    return causes.containsKey(table.toString());
  }

  /** Returns a copy with {@code moreCauses}. A table keeps its first cause. */
  public TableErrors withCauses(Map<String, String> moreCauses) {
    Map<String, String> merged = new LinkedHashMap<>(causes);
    moreCauses.forEach(merged::putIfAbsent);
    return new TableErrors(merged, ddlGroups);
  }
}
