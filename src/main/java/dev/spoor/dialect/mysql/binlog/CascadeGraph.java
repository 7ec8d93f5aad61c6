package dev.spoor.dialect.mysql.binlog;

import dev.spoor.jdbc.log.LogHandler.TableEvent;
import dev.spoor.model.ForeignKey;
import dev.spoor.model.ForeignKey.ReferentialAction;
import dev.spoor.model.SchemaSnapshot;
import dev.spoor.model.Table;
import dev.spoor.model.TableName;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** Finds the changes from which InnoDB's foreign-key actions reach a table. They are not logged. */
final class CascadeGraph {
  /** The deletion of a row of {@code table} if {@code column} is empty, else an update of that. */
  record Cause(TableName table, String column) {
    boolean isDelete() {
      return column.isEmpty();
    }
  }

  private CascadeGraph() {}

  /**
   * Follows the foreign keys of {@code table} upwards, through any table of {@code schema}.
   *
   * @return the event for each cause. All reconcile a mirror; they tell a history whether a
   *     comparison finds each change, which it does not if two actions can change one row
   */
  static Map<Cause, TableEvent> findCauses(SchemaSnapshot schema, Table table) {
    Map<Cause, TableEvent> events = new LinkedHashMap<>();
    findCauses(schema, Stream.of(new Cause(table.name(), "")))
        .forEach(cause -> events.put(cause, TableEvent.TRUNCATED));
    boolean losesRows = !events.isEmpty();
    Stream<Cause> updates =
        table.foreignKeys().stream()
            .flatMap(key -> key.columns().stream())
            .map(column -> new Cause(table.name(), column));
    for (Cause cause : findCauses(schema, updates)) {
      events.put(cause, cause.isDelete() && !losesRows ? TableEvent.ALTERED : TableEvent.CHANGED);
    }
    return events;
  }

  private static Set<Cause> findCauses(SchemaSnapshot schema, Stream<Cause> effects) {
    Set<Cause> causes = new LinkedHashSet<>();
    Deque<Cause> pending = new ArrayDeque<>(effects.toList());
    while (!pending.isEmpty()) {
      Cause effect = pending.pop();
      schema.findTable(effect.table()).stream()
          .flatMap(child -> child.foreignKeys().stream())
          .flatMap(key -> findDirectCauses(key, effect).stream())
          .filter(causes::add)
          .forEach(pending::add);
    }
    return causes;
  }

  private static Set<Cause> findDirectCauses(ForeignKey key, Cause effect) {
    Set<Cause> causes = new LinkedHashSet<>();
    boolean updatesKey = key.columns().stream().anyMatch(effect.column()::equalsIgnoreCase);
    if ((effect.isDelete() && key.onDelete() == ReferentialAction.CASCADE)
        || (updatesKey && key.onDelete() == ReferentialAction.SET_NULL_OR_DEFAULT)) {
      causes.add(new Cause(key.parent(), ""));
    }
    if (updatesKey && key.onUpdate() != ReferentialAction.RESTRICT) {
      key.parentColumns().forEach(column -> causes.add(new Cause(key.parent(), column)));
    }
    return causes;
  }
}
