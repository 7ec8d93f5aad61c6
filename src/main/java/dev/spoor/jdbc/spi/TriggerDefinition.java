package dev.spoor.jdbc.spi;

import static java.util.stream.Collectors.groupingBy;

import dev.spoor.model.RowCodec;
import dev.spoor.model.TableName;
import java.util.List;
import java.util.Map;

/**
 * A trigger, or a function with its triggers.
 *
 * @param definition equal for an installed and an expected trigger exactly if they behave alike
 * @param schemaVersion of an installed trigger: changes whenever it is replaced or disabled
 * @param sql drops an installed trigger, or creates an expected one
 */
public record TriggerDefinition(
    String name, TableName table, String definition, String schemaVersion, List<String> sql) {
  /** Returns a name that identifies {@code queue} and fits every engine's length limit. */
  public static String buildName(String queue, TableName table, String event) {
    String tableHash = RowCodec.hashText(table.schema() + "\0" + table.table()).substring(0, 12);
    return buildPrefix(queue) + tableHash + "_" + event;
  }

  public boolean belongsTo(String queue) {
    return name.startsWith(buildPrefix(queue))
        && name.substring(buildPrefix(queue).length()).matches("\\p{XDigit}{12}_[a-z]+");
  }

  /** Returns the {@code triggers} that have no equivalent in {@code others}. */
  public static List<TriggerDefinition> subtract(
      List<TriggerDefinition> triggers, List<TriggerDefinition> others) {
    Map<String, List<TriggerDefinition>> byName =
        others.stream().collect(groupingBy(TriggerDefinition::name));
    return triggers.stream()
        .filter(t -> byName.getOrDefault(t.name, List.of()).stream().noneMatch(t::isEquivalent))
        .toList();
  }

  private boolean isEquivalent(TriggerDefinition other) {
    return table.equals(other.table) && definition.equals(other.definition);
  }

  private static String buildPrefix(String queue) {
    return "spoor_" + queue.replaceFirst("^cdc_event_", "") + "_";
  }
}
