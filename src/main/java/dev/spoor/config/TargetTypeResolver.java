package dev.spoor.config;

import dev.spoor.error.ConfigurationException;
import dev.spoor.model.Column;
import dev.spoor.model.Table;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Resolves the column names of a rule's {@code types}. The target validates the types themselves.
 */
final class TargetTypeResolver {
  private TargetTypeResolver() {}

  /**
   * Returns the declared types by source column name. A rule may name a column as the source or as
   * the target does.
   *
   * @param targetNames the name in the target of each of the selected {@code columns}
   */
  static Map<String, String> resolveTypes(
      TableRule rule, Table table, List<Column> columns, List<String> targetNames) {
    Map<String, String> types = new HashMap<>();
    rule.types()
        .forEach(
            (name, type) -> {
              int index = targetNames.indexOf(name.text());
              Column column =
                  index >= 0 && table.findColumn(name.text()).isEmpty()
                      ? columns.get(index)
                      : TableSelector.findColumn(table, name);
              if (!Column.listNames(columns).contains(column.name())
                  || types.put(column.name(), type) != null) {
                throw new ConfigurationException(
                    "%s: types names %s.%s twice, or the job does not replicate that column"
                        .formatted(name.origin(), table.name(), column.name()),
                    "Remove it from types.");
              }
            });
    return types;
  }
}
