package dev.spoor.dialect.mysql;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toMap;

import dev.spoor.jdbc.JdbcSession;
import dev.spoor.model.CapturedColumns;
import dev.spoor.model.ForeignKey;
import dev.spoor.model.ForeignKey.ReferentialAction;
import dev.spoor.model.TableName;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Builds the statements that log the rows which InnoDB's cascades change without firing triggers.
 */
final class CascadeSqlBuilder {
  private static final int MAX_DEPTH = 5;

  /**
   * Rows that a cascade reaches.
   *
   * @param alias the alias of the rows in {@code from}, or {@code old} for the triggering row
   * @param changes the new value of each column that may change; none if the rows are deleted
   */
  private record CascadePath(
      List<TableName> tables,
      String alias,
      String from,
      String where,
      Map<String, String> changes) {}

  /** Builds the statements that log the rows of one table in a {@code join} with a where clause. */
  interface RowLogger {
    /** {@code after} is null if the cascade deletes the rows. Both map a column to its SQL. */
    Stream<String> logRows(
        CapturedColumns capture,
        UnaryOperator<String> before,
        @Nullable UnaryOperator<String> after,
        String join);

    /** Logs that rows of the table are deleted, if the join has any row. */
    String logUnlistedDeletes(CapturedColumns capture, String join);
  }

  /** Logs the captured values before the cascade and, if they differ, after it. */
  record KeyLogger(QueueInsertBuilder inserts) implements RowLogger {
    @Override
    public Stream<String> logRows(
        CapturedColumns capture,
        UnaryOperator<String> before,
        @Nullable UnaryOperator<String> after,
        String join) {
      return Stream.concat(Stream.of(before), Stream.ofNullable(after))
          .map(values -> inserts.buildJoinInsert(capture, values, join))
          .distinct();
    }

    @Override
    public String logUnlistedDeletes(CapturedColumns capture, String join) {
      return inserts.buildReconcileIfExists(capture, join);
    }
  }

  private final QueueInsertBuilder inserts;
  private final JdbcSession session;
  private final Map<TableName, List<ForeignKey>> foreignKeysByParent;
  private final Map<TableName, List<CapturedColumns>> capturesByTable;

  CascadeSqlBuilder(QueueInsertBuilder inserts, List<CapturedColumns> captures) {
    this.inserts = inserts;
    this.session = inserts.session();
    this.foreignKeysByParent = inserts.schema().groupForeignKeysByParent();
    this.capturesByTable = captures.stream().collect(groupingBy(capture -> capture.table().name()));
  }

  List<String> buildBeforeDelete(TableName table, RowLogger logger) {
    CascadePath root = new CascadePath(List.of(table), "old", "", "", Map.of());
    return streamChildKeys(table).flatMap(key -> followKey(root, key, logger)).toList();
  }

  List<String> buildBeforeUpdate(TableName table, RowLogger logger) {
    List<String> statements = new ArrayList<>();
    for (ForeignKey key : streamChildKeys(table).toList()) {
      Map<String, String> changes =
          key.parentColumns().stream().collect(toMap(c -> c, c -> "new." + session.quote(c)));
      CascadePath root = new CascadePath(List.of(table), "old", "", "", changes);
      String body = followKey(root, key, logger).collect(joining(";\n    "));
      if (!body.isEmpty()) {
        String condition = inserts.buildChangedCondition(key.parentColumns());
        statements.add("if " + condition + " then\n    " + body + ";\n  end if");
      }
    }
    return statements;
  }

  static boolean isCascading(ForeignKey key) {
    return key.onDelete() != ReferentialAction.RESTRICT
        || key.onUpdate() != ReferentialAction.RESTRICT;
  }

  /** Returns the statements that log the rows reached from {@code parent} through {@code key}. */
  private Stream<String> followKey(CascadePath parent, ForeignKey key, RowLogger logger) {
    boolean deleted = parent.changes().isEmpty();
    ReferentialAction action = deleted ? key.onDelete() : key.onUpdate();
    if (action == ReferentialAction.RESTRICT
        || (!deleted && key.parentColumns().stream().noneMatch(parent.changes()::containsKey))) {
      return Stream.of();
    }
    CascadePath path = extendPath(parent, key, action);
    String join = path.from() + " where " + path.where();
    int depth = path.tables().size();
    if (path.changes().isEmpty() && (parent.tables().contains(key.child()) || depth > MAX_DEPTH)) {
      // Recursive or deep deletes cannot be joined, so they log a reconcile.
      return findDescendants(key.child()).stream()
          .flatMap(this::streamCaptures)
          .map(capture -> logger.logUnlistedDeletes(capture, join));
    }
    UnaryOperator<String> before = column -> inserts.qualify(path.alias(), column);
    UnaryOperator<String> after =
        path.changes().isEmpty()
            ? null
            : column -> path.changes().getOrDefault(column, before.apply(column));
    return Stream.concat(
        streamCaptures(key.child())
            .flatMap(capture -> logger.logRows(capture, before, after, join)),
        depth > 3 * MAX_DEPTH
            ? Stream.of()
            : streamChildKeys(key.child()).flatMap(childKey -> followKey(path, childKey, logger)));
  }

  private CascadePath extendPath(CascadePath parent, ForeignKey key, ReferentialAction action) {
    String alias = "t" + parent.tables().size();
    StringJoiner on = new StringJoiner(" and ");
    Map<String, String> changes = new HashMap<>();
    for (int i = 0; i < key.columns().size(); i++) {
      String column = key.columns().get(i);
      String parentColumn = key.parentColumns().get(i);
      on.add(
          inserts.qualify(alias, column) + " = " + inserts.qualify(parent.alias(), parentColumn));
      if (action == ReferentialAction.SET_NULL_OR_DEFAULT) {
        changes.put(column, "null");
      } else if (parent.changes().containsKey(parentColumn)) {
        changes.put(column, parent.changes().get(parentColumn));
      }
    }
    String table = inserts.quoteTable(key.child()) + " " + alias;
    boolean isFirst = parent.from().isEmpty();
    return new CascadePath(
        Stream.concat(parent.tables().stream(), Stream.of(key.child())).toList(),
        alias,
        isFirst ? table : parent.from() + " straight_join " + table + " on " + on,
        isFirst ? on.toString() : parent.where(),
        changes);
  }

  private Set<TableName> findDescendants(TableName root) {
    Set<TableName> visited = new LinkedHashSet<>();
    for (Deque<TableName> pending = new ArrayDeque<>(List.of(root)); !pending.isEmpty(); ) {
      TableName table = pending.pop();
      if (visited.add(table)) {
        streamChildKeys(table)
            .filter(key -> isCascading(key))
            .forEach(key -> pending.add(key.child()));
      }
    }
    return visited;
  }

  private Stream<CapturedColumns> streamCaptures(TableName table) {
    return capturesByTable.getOrDefault(table, List.of()).stream();
  }

  private Stream<ForeignKey> streamChildKeys(TableName parent) {
    return foreignKeysByParent.getOrDefault(parent, List.of()).stream();
  }
}
