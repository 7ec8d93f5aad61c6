package dev.spoor.source;

import dev.spoor.jdbc.spi.TriggerDefinition;
import dev.spoor.model.TableName;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * The difference between the installed triggers and the expected ones. A changed trigger is in both
 * lists.
 *
 * @param obsolete the installed triggers to drop
 * @param missing the expected triggers to create
 */
public record TriggerDiff(List<TriggerDefinition> obsolete, List<TriggerDefinition> missing) {
  public static TriggerDiff compareTriggers(
      List<TriggerDefinition> installed, List<TriggerDefinition> expected) {
    return new TriggerDiff(
        TriggerDefinition.subtract(installed, expected),
        TriggerDefinition.subtract(expected, installed));
  }

  public List<String> listDropStatements() {
    return obsolete.stream().flatMap(trigger -> trigger.sql().stream()).toList();
  }

  public List<String> listCreateStatements(TableName table) {
    return missing.stream()
        .filter(trigger -> trigger.table().equals(table))
        .flatMap(trigger -> trigger.sql().stream())
        .toList();
  }

  /**
   * Returns the statements to run in one transaction per table, drops first. A trigger whose name
   * another table needs is dropped in that table's transaction.
   */
  public Map<TableName, List<String>> groupStatementsByTable() {
    Map<String, TableName> tablesByTriggerName = new HashMap<>();
    missing.forEach(trigger -> tablesByTriggerName.putIfAbsent(trigger.name(), trigger.table()));
    Map<TableName, List<String>> groups = new LinkedHashMap<>();
    for (TriggerDefinition trigger : obsolete) {
      TableName table = tablesByTriggerName.getOrDefault(trigger.name(), trigger.table());
      groups.computeIfAbsent(table, unused -> new ArrayList<>()).addAll(trigger.sql());
    }
    for (TriggerDefinition trigger : missing) {
      groups.computeIfAbsent(trigger.table(), unused -> new ArrayList<>()).addAll(trigger.sql());
    }
    return groups;
  }
}
