package dev.spoor.dialect.sqlite;

import static java.util.stream.Collectors.joining;

import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.spi.HistoryTriggerSupport;
import dev.spoor.jdbc.spi.TriggerDefinition;
import dev.spoor.model.CapturedColumns;
import dev.spoor.model.Column;
import dev.spoor.model.RowCodec;
import dev.spoor.model.Table;
import dev.spoor.model.TableName;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Builds the history triggers of one table, which has the unique {@code indexes}.
 *
 * @param definitionHex the table's statement in {@code sqlite_master}, or null if the job takes no
 *     new columns
 */
record SqliteHistoryTriggerBuilder(
    JdbcSession session,
    String queue,
    CapturedColumns capture,
    List<UniqueIndex> indexes,
    @Nullable String definitionHex) {

  /**
   * Encodes the values of a subquery. SQLite formats a real inexactly, so it is scaled by powers of
   * two until it is an integer. A value over 4 MB is omitted, so that no write fails on its size.
   */
  private static final String IMAGE_TEMPLATE =
      """
      select '%s' || hex('a') || ',' || group_concat(case typeof(spoor_value)
          when 'integer' then spoor_value
          when 'null' then 'n'
          when 'real' then case
            when spoor_value = 0 then 'f' || spoor_value
            when spoor_value = spoor_value * 2 then case when spoor_value > 0 then 'fInfinity' else 'f-Infinity' end
            else (with recursive spoor_scaled(m, e) as (select spoor_value, 0 union all
              select case when abs(m) < 4503599627370496 then m * 1024 else m / 1024 end, e + case when abs(m) < 4503599627370496 then -10 else 10 end
              from spoor_scaled where abs(m) < 4503599627370496 or abs(m) >= 4611686018427387904)
              select 'r' || cast(m as integer) || 'p' || e from spoor_scaled where abs(m) >= 4503599627370496 and abs(m) < 4611686018427387904) end
          else case when length(cast(spoor_value as blob)) > 4194304 then '?'
            else case typeof(spoor_value) when 'text' then 't' else 'x' end || hex(spoor_value) end end, ',')
          from (%s)""";

  /** SQLite allows 500 terms in a compound select. */
  private static final int MAX_COMPOUND_TERMS = 200;

  private static final Pattern ORDER_COMMENT = Pattern.compile("/\\* after \\w+ \\*/ ");

  List<TriggerDefinition> buildTriggers() {
    String comment = buildOrderComment();
    List<Conflict> conflicts = listConflicts();
    List<TriggerDefinition> triggers = new ArrayList<>();
    for (String kind : List.of("i", "u")) {
      String event = kind.equals("i") ? "insert" : "update";
      List<String> before =
          new ArrayList<>(
              List.of(
                  buildInsert(
                      HistoryTriggerSupport.CONTROL,
                      "'" + HistoryTriggerSupport.BEGIN + kind + "'")));
      List<String> after = new ArrayList<>();
      for (Conflict conflict : conflicts) {
        before.add(buildCandidate(kind, conflict));
        if (conflict.isPartial()) {
          // The new row may be outside the index. The row that it matched is then still there.
          after.add(
              buildConflictInsert(
                  HistoryTriggerSupport.WITHDRAWAL + kind, conflict, excludeRow("new")));
        }
      }
      after.add(buildChange(kind, kind.equals("i") ? List.of("new") : List.of("old", "new")));
      if (definitionHex != null) {
        after.add(buildDefinitionCheck(definitionHex));
      }
      triggers.add(buildTrigger("b" + kind, "before " + event, before, comment));
      triggers.add(buildTrigger(kind, "after " + event, after, comment));
    }
    triggers.add(
        buildTrigger("d", "after delete", List.of(buildChange("d", List.of("old"))), comment));
    return triggers;
  }

  /**
   * The newest trigger fires first, and these must precede any that changes the row again. The
   * returned comment is the installed one, unless the application has added a trigger since: then
   * they are replaced. {@code VACUUM} renumbers the catalog's rows, but keeps their order.
   */
  private String buildOrderComment() {
    TableName table = capture.table().name();
    List<String> installed =
        session.queryStrings(
            "select sql from sqlite_master where type = 'trigger' and name = ?",
            TriggerDefinition.buildName(queue, table, "d"));
    Matcher match = ORDER_COMMENT.matcher(String.join("", installed));
    String comment = match.find() ? match.group() : "";
    List<String> newerTriggers =
        session.queryStrings(
            "select name from sqlite_master where type = 'trigger' and tbl_name = ? collate nocase and name not glob 'spoor_*' and rowid > (select min(rowid) from sqlite_master where type = 'trigger' and name glob ?)",
            table.table(),
            TriggerDefinition.buildName(queue, table, "*"));
    return newerTriggers.isEmpty() ? comment : "/* after " + RowCodec.hashText(comment) + " */ ";
  }

  /**
   * Logs the table's statement if a migration has changed it. The limit ends the catalog's scan.
   */
  private String buildDefinitionCheck(String expectedHex) {
    return buildInsert(
        HistoryTriggerSupport.CONTROL,
        "'%s' || sql from (select sql from sqlite_master where name = %s and type = 'table' limit 1) where cast(sql as blob) <> x'%s'"
            .formatted(
                HistoryTriggerSupport.OTHER_COLUMNS,
                session.quoteLiteral(capture.table().name().table()),
                expectedHex));
  }

  private TriggerDefinition buildTrigger(
      String suffix, String event, List<String> statements, String comment) {
    TableName table = capture.table().name();
    String name = TriggerDefinition.buildName(queue, table, suffix);
    return SqliteTriggerBuilder.createDefinition(
        session, name, event, table, comment + String.join("\n  ", statements));
  }

  /**
   * The condition for the rows that {@code REPLACE} deletes without a trigger.
   *
   * @param columns the columns that {@code condition} reads
   */
  private record Conflict(
      String condition, List<String> columns, boolean isPartial, boolean isRowid) {}

  private List<Conflict> listConflicts() {
    Table table = capture.table();
    List<Conflict> conflicts = new ArrayList<>();
    for (UniqueIndex index : indexes) {
      conflicts.add(
          new Conflict(
              index.buildConflictCondition(session, table),
              index.listConflictColumns(table),
              !index.where().isEmpty(),
              false));
    }
    findRowid()
        .ifPresent(
            rowid ->
                conflicts.add(new Conflict(rowid + " = new." + rowid, List.of(), false, true)));
    return conflicts;
  }

  private boolean hasRowidKey() {
    return capture.columns().size() == 1
        && indexes.stream()
            .noneMatch(
                index ->
                    index.primary()
                        || index.listConflictColumns(capture.table()).equals(capture.columns()));
  }

  private Optional<String> findRowid() {
    Table table = capture.table();
    if (hasRowidKey()) {
      return Optional.of(session.quote(capture.columns().get(0)));
    }
    return SqliteCatalogReader.hasRowid(session, table.name())
        ? SqliteCatalogReader.findRowidAlias(Column.listNames(table.columns()))
        : Optional.empty();
  }

  /** Before an insert, a rowid that is yet to be generated is -1. */
  private String buildCandidate(String kind, Conflict conflict) {
    if (kind.equals("u")) {
      return buildConflictInsert(
          HistoryTriggerSupport.CANDIDATE + kind, conflict, excludeRow("old"));
    } else if (conflict.isRowid() && hasRowidKey()) {
      return buildConflictInsert(HistoryTriggerSupport.SAME_KEY_CANDIDATE + kind, conflict, "");
    }
    String filter = conflict.isRowid() ? " and new." + findRowid().orElseThrow() + " <> -1" : "";
    return buildConflictInsert(HistoryTriggerSupport.CANDIDATE + kind, conflict, filter);
  }

  private String excludeRow(String row) {
    String table = session.quote(capture.table().name());
    return capture.columns().stream()
        .map(
            column ->
                "%1$s.%3$s is %2$s.%3$s collate binary"
                    .formatted(table, row, session.quote(column)))
        .collect(joining(" and ", " and not (", capture.columns().isEmpty() ? "0)" : ")"));
  }

  private String buildConflictInsert(String header, Conflict conflict, String filter) {
    String table = session.quote(capture.table().name());
    String query =
        "select (%s) as %s from %s where %s%s"
            .formatted(
                buildImages(header + ";d", List.of(table)),
                ColumnFallback.RESULT_COLUMN,
                table,
                conflict.condition(),
                filter);
    return buildGuardedInsert(
        HistoryTriggerSupport.CONTROL, query, conflict.columns(), List.of("new", "old", table));
  }

  private String buildChange(String kind, List<String> rows) {
    String query =
        "select (%s) as %s".formatted(buildImages(kind, rows), ColumnFallback.RESULT_COLUMN);
    return buildGuardedInsert(HistoryTriggerSupport.CHANGE, query, List.of(), rows);
  }

  /** Logs the result of {@code query}, if it has one, and lets the application drop its columns. */
  private String buildGuardedInsert(
      String action, String query, List<String> conditionColumns, List<String> qualifiers) {
    List<String> columns = new ArrayList<>(conditionColumns);
    columns.addAll(Column.listNames(capture.imageColumns()));
    ColumnFallback fallback = ColumnFallback.of(session, capture.table(), indexes, columns);
    String from =
        fallback.isEmpty() ? "from (" + query + ")" : fallback.buildFromClause(query, qualifiers);
    return buildInsert(action, ColumnFallback.RESULT_COLUMN + " " + from);
  }

  private String buildInsert(String action, String event) {
    return "insert into %s (table_name, action, pk) select %s, '%s', %s;"
        .formatted(queue, session.quoteLiteral(capture.getEventName().toString()), action, event);
  }

  private String buildImages(String header, List<String> rows) {
    // The plus sign removes the column's affinity.
    List<String> terms =
        rows.stream()
            .flatMap(
                row ->
                    capture.imageColumns().stream()
                        .map(
                            c ->
                                "select +%s.%s as spoor_value"
                                    .formatted(row, session.quote(c.name()))))
            .toList();
    StringJoiner values = new StringJoiner(" union all ");
    for (int start = 0; start < terms.size(); start += MAX_COMPOUND_TERMS) {
      String part =
          String.join(
              " union all ",
              terms.subList(start, Math.min(terms.size(), start + MAX_COMPOUND_TERMS)));
      values.add(terms.size() > MAX_COMPOUND_TERMS ? "select * from (" + part + ")" : part);
    }
    return IMAGE_TEMPLATE.formatted(header + capture.buildImagePrefix(), values);
  }
}
