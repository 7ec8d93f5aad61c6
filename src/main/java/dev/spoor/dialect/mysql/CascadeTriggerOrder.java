package dev.spoor.dialect.mysql;

import dev.spoor.jdbc.spi.TriggerDefinition;
import java.util.List;
import org.apache.commons.lang3.StringUtils;

/**
 * Orders the history triggers that log a table's cascades, so that none of the application's runs
 * between the candidates and their confirmation. It could change the same rows.
 */
final class CascadeTriggerOrder {
  private static final String QUERY =
      """
      select trigger_name from information_schema.triggers
      where event_object_schema = ? and event_object_table = ? and concat(action_timing, ' ', event_manipulation) = ?
      order by action_order""";

  private CascadeTriggerOrder() {}

  /**
   * Returns {@code trigger} as the last one before {@code event} or the first one after it. If the
   * installed trigger has another position, the definitions differ, so that it is replaced.
   */
  static TriggerDefinition orderTrigger(
      QueueInsertBuilder inserts, String event, TriggerDefinition trigger) {
    List<String> installed =
        inserts
            .session()
            .queryStrings(QUERY, inserts.triggerSchema(), trigger.table().table(), event);
    List<String> others = installed.stream().filter(name -> !name.startsWith("spoor_")).toList();
    if (others.isEmpty()) {
      return trigger;
    }
    int index = installed.indexOf(trigger.name());
    boolean isAfter = event.startsWith("AFTER");
    boolean isOrdered =
        isAfter
            ? index < installed.indexOf(others.get(0))
            : index < 0 || index > installed.indexOf(others.get(others.size() - 1));
    String body = trigger.definition().substring(event.length() + 1);
    String sql =
        StringUtils.removeEnd(trigger.sql().get(0), body)
            + (isAfter ? "precedes " + inserts.session().quote(others.get(0)) + " " : "")
            + body;
    return new TriggerDefinition(
        trigger.name(),
        trigger.table(),
        trigger.definition() + (isOrdered ? "" : " reordered"),
        trigger.schemaVersion(),
        List.of(sql));
  }
}
