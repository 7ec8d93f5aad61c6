package dev.spoor.dialect.sqlite;

import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.spi.TriggerDefinition;
import dev.spoor.model.CapturedColumns;
import dev.spoor.model.Column;
import dev.spoor.model.Table;
import dev.spoor.model.TableName;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import java.util.stream.Stream;

/**
 * Builds the queue triggers for one {@code capture}, whose table has the unique {@code indexes}.
 */
record SqliteTriggerBuilder(
    JdbcSession session, String queue, CapturedColumns capture, List<UniqueIndex> indexes) {
  /** Not quote() for text, since it truncates at a NUL. */
  private static final String LITERAL_FORMAT =
      "case typeof(%1$s) when 'text' then '''' || replace(%1$s, '''', '''''') || '''' else quote(%1$s) end";

  /** A condition on the table's rows, and the columns that it reads. */
  private record Conflict(String condition, List<String> columns) {}

  /** Formats the statement as {@code sqlite_master} returns it, so that the two are comparable. */
  static TriggerDefinition createDefinition(
      JdbcSession session, String name, String event, TableName table, String body) {
    String sql =
        """
        CREATE TRIGGER %s %s on %s begin
          %s
        end"""
            .formatted(name, event, session.quote(table), body);
    return new TriggerDefinition(name, table, sql, "", List.of(sql));
  }

  List<TriggerDefinition> buildTriggers() {
    String keyChanged =
        " where " + buildKey("old") + " <> " + buildKey("new") + buildNotNull(" and ", "old");
    String logOldKey = buildInsert("old", "d", keyChanged, List.of(), List.of("old", "new"));
    List<TriggerDefinition> triggers = new ArrayList<>();
    triggers.add(buildTrigger("i", "after insert", buildRowInsert("new", "i")));
    triggers.add(
        buildTrigger("u", "after update", logOldKey + "\n  " + buildRowInsert("new", "u")));
    triggers.add(buildTrigger("d", "after delete", buildRowInsert("old", "d")));
    List<Conflict> conflicts = listConflicts();
    if (!conflicts.isEmpty()) {
      String otherRows =
          " and " + buildKey(session.quote(capture.table().name())) + " <> " + buildKey("old");
      triggers.add(buildTrigger("bi", "before insert", buildConflictInserts(conflicts, "")));
      triggers.add(buildTrigger("bu", "before update", buildConflictInserts(conflicts, otherRows)));
    }
    return triggers;
  }

  private TriggerDefinition buildTrigger(String suffix, String event, String body) {
    String name = TriggerDefinition.buildName(queue, capture.getEventName(), suffix);
    return createDefinition(session, name, event, capture.table().name(), body);
  }

  /** Logs the rows that conflict with the new one, which REPLACE deletes without a trigger. */
  private String buildConflictInserts(List<Conflict> conflicts, String filter) {
    String table = session.quote(capture.table().name());
    List<String> qualifiers = capture.isKey() ? List.of("new") : List.of("new", "old", table);
    String filters = filter + buildNotNull(" and ", table);
    StringJoiner body = new StringJoiner("\n  ");
    for (Conflict conflict : conflicts) {
      String clauses = " from " + table + " where " + conflict.condition() + filters;
      body.add(buildInsert(table, "u", clauses, conflict.columns(), qualifiers));
    }
    return body.toString();
  }

  private String buildRowInsert(String row, String action) {
    return buildInsert(row, action, buildNotNull(" where ", row), List.of(), List.of(row));
  }

  /**
   * Builds a statement that logs the captured values of at most one row.
   *
   * @param clauses the SQL after the select list
   * @param columns the columns that {@code clauses} reads, besides the captured ones
   * @param qualifiers the names that qualify columns in the statement
   */
  private String buildInsert(
      String row, String action, String clauses, List<String> columns, List<String> qualifiers) {
    List<String> allColumns = Stream.concat(columns.stream(), capture.columns().stream()).toList();
    ColumnFallback fallback = ColumnFallback.of(session, capture.table(), indexes, allColumns);
    String key = buildKey(row);
    return "insert into %s (table_name, pk, action) select %s, %s, '%s'%s;"
        .formatted(
            queue,
            session.quoteLiteral(capture.getEventName().toString()),
            fallback.isEmpty() ? key : ColumnFallback.RESULT_COLUMN,
            capture.columns().isEmpty() ? "r" : action,
            fallback.isEmpty()
                ? clauses
                : " " + fallback.buildFromClause("select " + key + clauses, qualifiers));
  }

  private String buildNotNull(String prefix, String row) {
    return capture.buildNotNullCondition(prefix, column -> row + "." + session.quote(column));
  }

  private String buildKey(String row) {
    StringJoiner key = new StringJoiner(" || ',' || ").setEmptyValue("''");
    for (String column : capture.columns()) {
      String value = row + "." + session.quote(column);
      key.add(capturesRowid() ? value : LITERAL_FORMAT.formatted(value));
    }
    return key.toString();
  }

  private boolean capturesRowid() {
    return capture.isKey()
        && !capture.table().hasFlag(Table.Flag.DECLARED_KEY)
        && indexes.stream().noneMatch(UniqueIndex::primary);
  }

  private List<Conflict> listConflicts() {
    Table table = capture.table();
    List<Conflict> conflicts = new ArrayList<>();
    for (UniqueIndex index : indexes) {
      if (!index.primary() || table.hasInexactKey() || !capture.isKey()) {
        String condition = index.buildConflictCondition(session, table);
        conflicts.add(new Conflict(condition, index.listConflictColumns(table)));
      }
    }
    if (!capturesRowid() && SqliteCatalogReader.hasRowid(session, table.name())) {
      SqliteCatalogReader.findRowidAlias(Column.listNames(table.columns()))
          .ifPresent(rowid -> conflicts.add(new Conflict(rowid + " = new." + rowid, List.of())));
    }
    return conflicts;
  }
}
