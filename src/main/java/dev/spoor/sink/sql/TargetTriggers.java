package dev.spoor.sink.sql;

import static java.util.stream.Collectors.groupingBy;

import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.spi.Dialect;
import dev.spoor.jdbc.spi.TriggerDefinition;
import dev.spoor.model.SchemaSnapshot;
import dev.spoor.model.TableName;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** The triggers and rules of a target's tables, other than spoor's own capture. */
final class TargetTriggers {
  /** Whether a table has triggers, and the tables that they write, directly or transitively. */
  record Summary(boolean present, Set<TableName> writtenTables) {}

  /** A statement that writes a table. Group 1 is its name without the schema, possibly quoted. */
  private static final Pattern WRITE_STATEMENT =
      Pattern.compile(
          "(?iU)\\b(?:update|into|delete\\s++from|truncate)\\s++(?:(?:or\\s++\\w++|only|ignore|table)\\s++)?"
              + "(?:(?:\"[^\"]++\"|`[^`]++`|\\w++)\\.)?(?=(\"[^\"]++\"|`[^`]++`|\\[[^\\]]++]|\\w++))");

  private final SchemaSnapshot schema;
  private final Map<TableName, List<TriggerDefinition>> triggersByTable;

  /** Runs no query unless one of {@code tables} exists. */
  TargetTriggers(JdbcSession session, SchemaSnapshot schema, Set<TableName> tables) {
    List<TriggerDefinition> triggers = new ArrayList<>();
    if (tables.stream().anyMatch(schema.tables()::containsKey)) {
      Dialect dialect = session.getDialect();
      triggers.addAll(dialect.getTriggerSupport().listInstalledTriggers(session, schema));
      triggers.addAll(dialect.getDdlGenerator().listRulesAndBuiltInTriggers(session, schema));
    }
    triggers.removeIf(
        trigger ->
            trigger.name().startsWith("spoor_") || trigger.definition().contains("_dqe_changes"));
    this.schema = schema;
    this.triggersByTable = triggers.stream().collect(groupingBy(TriggerDefinition::table));
  }

  Summary getSummary(TableName table) {
    Set<TableName> writtenTables = new LinkedHashSet<>();
    addWrittenTables(table, writtenTables);
    return new Summary(triggersByTable.containsKey(table), writtenTables);
  }

  private void addWrittenTables(TableName table, Set<TableName> writtenTables) {
    for (TriggerDefinition trigger : triggersByTable.getOrDefault(table, List.of())) {
      for (MatchResult match : WRITE_STATEMENT.matcher(trigger.definition()).results().toList()) {
        String identifier = match.group(1).replaceAll("^[\"`\\[]|[\"`\\]]$", "");
        for (TableName name : schema.tables().keySet()) {
          if (name.table().equalsIgnoreCase(identifier) && writtenTables.add(name)) {
            addWrittenTables(name, writtenTables);
          }
        }
      }
    }
  }
}
