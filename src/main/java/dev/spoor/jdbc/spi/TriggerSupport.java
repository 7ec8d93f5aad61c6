package dev.spoor.jdbc.spi;

import static java.util.stream.Collectors.joining;

import dev.spoor.jdbc.EventKeyParser;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.model.CapturedColumns;
import dev.spoor.model.Column;
import dev.spoor.model.Key;
import dev.spoor.model.SchemaSnapshot;
import dev.spoor.model.Table;
import dev.spoor.model.TableName;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Makes a database log the keys of changed rows to a queue table. */
public interface TriggerSupport {
  /** Returns the statements that create the table {@code queue}. */
  List<String> buildCreateQueue(JdbcSession session, String queue);

  /**
   * Returns the triggers that log {@code captures} for each changed row. A table without a key logs
   * the images of its deleted and inserted rows, or the operation {@code r} if it has no {@link
   * CapturedColumns#imageColumns}.
   */
  List<TriggerDefinition> buildTriggers(
      JdbcSession session, SchemaSnapshot schema, String queue, List<CapturedColumns> captures);

  /** Lists all installed triggers, including those that spoor did not create. */
  List<TriggerDefinition> listInstalledTriggers(JdbcSession session, SchemaSnapshot schema);

  /**
   * Parses an event's {@code pk}. Returns null if it is unusable, and the table must be reconciled.
   *
   * @param userManaged whether the user's own trigger wrote it
   */
  default @Nullable Key parseEventKey(String pk, List<Column> key, boolean userManaged) {
    return EventKeyParser.parseKey(pk, key);
  }

  /**
   * Finds the tables whose inserts, updates and deletes each fire an enabled trigger that names
   * {@code queue}. This default reads the SQL in each trigger's definition.
   *
   * @param triggers the result of {@link #listInstalledTriggers}
   */
  default Set<TableName> findLoggedTables(
      JdbcSession session, SchemaSnapshot schema, List<TriggerDefinition> triggers, String queue) {
    Pattern header =
        Pattern.compile(
            "(?i)^(?:before|after) (\\w+) |\\s(insert|update|delete)\\s+(?:on|(of))\\b");
    Map<TableName, Set<String>> operations = new HashMap<>();
    for (TriggerDefinition trigger : triggers) {
      String definition = trigger.definition().toLowerCase(Locale.ROOT);
      Matcher match = header.matcher(definition);
      // UPDATE OF fires only for some columns.
      if (definition.contains(queue) && match.find() && match.group(3) == null) {
        operations
            .computeIfAbsent(trigger.table(), unused -> new HashSet<>())
            .add(match.group(match.group(1) != null ? 1 : 2));
      }
    }
    operations.values().removeIf(loggedOperations -> loggedOperations.size() < 3);
    return operations.keySet();
  }

  /** Returns an id that changes when {@code table} is recreated. A migration may change it too. */
  default String identifyTable(Table table) {
    return table.schemaVersion();
  }

  /** Returns a cheap SQL condition that is false once {@code table} has been recreated. */
  default String buildIdentityCondition(JdbcSession session, SchemaSnapshot schema, Table table) {
    return "1 = 1";
  }

  /** Lists the ways in which creating {@code tables} would break other replication. */
  default List<String> checkNewTables(
      JdbcSession session, SchemaSnapshot schema, List<TableName> tables) {
    return List.of();
  }

  /**
   * Lists the missing grants without which spoor's tables would make an owner's backup fail.
   *
   * @param tables the tables that spoor has created or is about to create
   * @param captured the tables whose owners need the grants, as the database's owner does
   * @param forAdministrator whether a DBA runs them; otherwise only those that the session may run
   */
  default List<String> listBackupGrants(
      JdbcSession session,
      List<TableName> tables,
      List<TableName> captured,
      boolean forAdministrator) {
    return List.of();
  }

  /** Whether events commit in the order of their ids, as they do with one writer at a time. */
  default boolean commitsInOrder() {
    return false;
  }

  /**
   * Lists the open transactions that may hold an id of {@code queue}. Returns empty if the engine
   * cannot tell, or does not allocate ids in order.
   */
  default Optional<Set<String>> listQueueWriters(JdbcSession session, String queue) {
    return Optional.empty();
  }

  /** Whether a table can be truncated without firing a trigger or changing its schema version. */
  default boolean hasUncapturedTruncate() {
    return false;
  }

  /**
   * Finds, in one round trip, the tables without their key in {@code rows}. An empty key matches
   * any row.
   */
  default Set<TableName> findMissingRows(JdbcSession session, Map<Table, Key> rows) {
    return Set.of();
  }

  /**
   * Returns a script for the engine's own client that runs {@code groups} and grants the session's
   * user access to {@code sharedTables}.
   */
  default String buildScript(
      JdbcSession session, List<List<String>> groups, List<String> sharedTables) {
    return groups.stream().flatMap(List::stream).map(sql -> sql + ";\n").collect(joining());
  }

  /** Returns the builder of the triggers for a job with {@code history}. */
  HistoryTriggerSupport getHistorySupport();

  /** Returns empty if the triggers log no row images. */
  default Optional<RowImageCodec> getRowImageCodec() {
    return Optional.empty();
  }

  /**
   * Whether the server can allocate ids in steps above 1. It must then support {@code select ...
   * for update nowait}.
   */
  default boolean allocatesIdsInSteps() {
    return false;
  }

  /**
   * Whether {@code installed} logs an event for each change that {@code required} does, though
   * maybe with other columns. Both are triggers of one name, on a table without a key.
   */
  default boolean logsSameChanges(TriggerDefinition installed, TriggerDefinition required) {
    return installed.definition().equals(required.definition());
  }
}
