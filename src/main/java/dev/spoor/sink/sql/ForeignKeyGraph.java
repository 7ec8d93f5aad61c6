package dev.spoor.sink.sql;

import static java.util.stream.Collectors.joining;

import dev.spoor.jdbc.JdbcSession;
import dev.spoor.model.Column;
import dev.spoor.model.ForeignKey;
import dev.spoor.model.SchemaSnapshot;
import dev.spoor.model.Table;
import dev.spoor.model.TableName;
import dev.spoor.state.TableState;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The foreign keys between a job's target tables: the order of writes, and the cycles that no order
 * resolves.
 */
final class ForeignKeyGraph {
  private final Set<TableName> names;

  /** The keys to follow when sorting, by child. */
  private final Map<TableName, List<ForeignKey>> orderingKeys = new HashMap<>();

  /**
   * The required keys that cannot be deferred and lie on a cycle, with the statement that relaxes
   * each.
   */
  private final Map<ForeignKey, String> rigidKeys = new LinkedHashMap<>();

  /** Runs no query unless a required key lies on a cycle. */
  ForeignKeyGraph(JdbcSession session, SchemaSnapshot schema, Set<TableName> names) {
    this.names = names;
    List<Table> tables = names.stream().flatMap(name -> schema.findTable(name).stream()).toList();
    Map<TableName, List<ForeignKey>> allKeys = new HashMap<>();
    for (Table table : tables) {
      allKeys.put(
          table.name(),
          table.foreignKeys().stream()
              .filter(key -> names.contains(key.parent()) && !key.parent().equals(key.child()))
              .toList());
    }
    for (Table table : tables) {
      List<ForeignKey> keys = new ArrayList<>();
      for (ForeignKey key : allKeys.getOrDefault(table.name(), List.of())) {
        if (!listAncestors(key.parent(), allKeys).contains(key.child())) {
          keys.add(key);
        } else if (key.columns().stream()
            .allMatch(column -> table.getColumn(column).hasFlag(Column.Flag.NOT_NULL))) {
          session
              .getDialect()
              .getDdlGenerator()
              .suggestDeferredForeignKey(session, key)
              .ifPresent(
                  statement -> {
                    rigidKeys.put(key, statement);
                    keys.add(key);
                  });
        }
      }
      orderingKeys.put(table.name(), keys);
    }
  }

  /** Sorts topologically. A cycle is broken at its keys that are nullable or deferrable. */
  Set<TableName> sortParentsFirst() {
    Set<TableName> sorted = new LinkedHashSet<>();
    Set<TableName> visited = new HashSet<>();
    names.forEach(name -> visitTable(name, orderingKeys, visited, sorted));
    return sorted;
  }

  /** Adds an error if the table lies on a cycle that keeps its first row from being inserted. */
  void checkLoadable(TableDraft draft) {
    TableName name = draft.original.name();
    List<ForeignKey> cycle =
        rigidKeys.keySet().stream()
            .filter(
                key ->
                    listAncestors(name, orderingKeys).contains(key.child())
                        && listAncestors(key.parent(), orderingKeys).contains(name))
            .toList();
    TableState state = draft.registration.state();
    if (!cycle.isEmpty()
        && (state.fingerprint().isEmpty() || state.rejectedRowCount() > 0)
        && !draft.hasRows()) {
      draft.addError(
          " in the target is on a cycle of required foreign keys (%s), so no row can be inserted first. Run in the target: %s",
          cycle.stream().map(key -> key.child() + " -> " + key.parent()).collect(joining(", ")),
          listCycleBreakers(cycle).stream().map(rigidKeys::get).collect(joining("; ")));
    }
  }

  /** Returns the keys whose parent is sorted after their child, without which no cycle remains. */
  private List<ForeignKey> listCycleBreakers(List<ForeignKey> cycle) {
    List<TableName> order = List.copyOf(sortParentsFirst());
    return cycle.stream()
        .filter(key -> order.indexOf(key.parent()) > order.indexOf(key.child()))
        .toList();
  }

  /** Returns {@code name} and the tables that it references, directly or not. */
  private static Set<TableName> listAncestors(
      TableName name, Map<TableName, List<ForeignKey>> keysByChild) {
    Set<TableName> ancestors = new HashSet<>();
    visitTable(name, keysByChild, ancestors, new HashSet<>());
    return ancestors;
  }

  private static void visitTable(
      TableName name,
      Map<TableName, List<ForeignKey>> keysByChild,
      Set<TableName> visited,
      Set<TableName> sorted) {
    if (visited.add(name)) {
      keysByChild
          .getOrDefault(name, List.of())
          .forEach(key -> visitTable(key.parent(), keysByChild, visited, sorted));
      sorted.add(name);
    }
  }
}
