package dev.spoor.source.queue;

import static java.util.stream.Collectors.groupingBy;

import dev.spoor.jdbc.spi.TriggerDefinition;
import dev.spoor.jdbc.spi.TriggerSupport;
import dev.spoor.model.CapturedColumns;
import dev.spoor.model.TableName;
import dev.spoor.source.TriggerDiff;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Under {@code install: manual}, the triggers of tables without a key that log no row images, or
 * those of other columns. They still log each change, so their tables are reconciled instead of
 * failed until a DBA replaces them.
 */
final class OutdatedTriggers {
  private final Map<TableName, List<TriggerDefinition>> installedByTable = new LinkedHashMap<>();
  private final List<TriggerDefinition> replacements = new ArrayList<>();

  OutdatedTriggers(
      TriggerSupport triggerSupport,
      QueueTable queue,
      List<TriggerDefinition> installed,
      List<TriggerDefinition> required) {
    var installedByPrefix = installed.stream().collect(groupingBy(OutdatedTriggers::getNamePrefix));
    var requiredByPrefix = required.stream().collect(groupingBy(OutdatedTriggers::getNamePrefix));
    for (CapturedColumns capture : queue.getCaptures()) {
      String prefix = TriggerDefinition.buildName(queue.getName(), capture.getEventName(), "");
      List<TriggerDefinition> actual = installedByPrefix.getOrDefault(prefix, List.of());
      List<TriggerDefinition> expected = requiredByPrefix.getOrDefault(prefix, List.of());
      Predicate<TriggerDefinition> hasSubstitute =
          trigger ->
              actual.stream()
                  .filter(t -> t.name().equals(trigger.name()) && t.table().equals(trigger.table()))
                  .anyMatch(t -> triggerSupport.logsSameChanges(t, trigger));
      if (capture.columns().isEmpty()
          && !TriggerDefinition.subtract(expected, actual).isEmpty()
          && expected.stream().allMatch(hasSubstitute)) {
        installedByTable.put(capture.table().name(), actual);
        replacements.addAll(expected);
      }
    }
  }

  /** Returns {@code captures} with each event of an outdated trigger read as a reconcile. */
  List<CapturedColumns> removeImageColumns(List<CapturedColumns> captures) {
    return captures.stream()
        .map(
            c ->
                installedByTable.containsKey(c.table().name())
                    ? new CapturedColumns(c.table(), c.columns())
                    : c)
        .toList();
  }

  /** Returns {@code required} with the outdated triggers in place of their replacements. */
  List<TriggerDefinition> substituteIn(List<TriggerDefinition> required) {
    return Stream.concat(
            TriggerDefinition.subtract(required, replacements).stream(), listInstalled().stream())
        .toList();
  }

  /** Returns the statements that replace the triggers, in one group per table. */
  List<List<String>> listReplacementDdl() {
    return List.copyOf(
        TriggerDiff.compareTriggers(listInstalled(), replacements)
            .groupStatementsByTable()
            .values());
  }

  List<String> listWarnings() {
    return installedByTable.keySet().stream()
        .map(
            table ->
                table
                    + " has no key and its triggers are outdated, so each change compares the whole table. Run the output of `spoor plan --sql` on the source.")
        .toList();
  }

  private List<TriggerDefinition> listInstalled() {
    return installedByTable.values().stream().flatMap(List::stream).toList();
  }

  private static String getNamePrefix(TriggerDefinition trigger) {
    return trigger.name().substring(0, trigger.name().lastIndexOf('_') + 1);
  }
}
