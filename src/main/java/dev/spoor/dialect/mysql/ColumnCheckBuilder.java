package dev.spoor.dialect.mysql;

import static dev.spoor.dialect.Catalogs.queryGroups;
import static java.util.stream.Collectors.joining;

import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.SqlFragment;
import dev.spoor.jdbc.spi.HistoryTriggerSupport;
import dev.spoor.model.CapturedColumns;
import dev.spoor.model.Column;
import dev.spoor.model.RowCodec;
import dev.spoor.model.Table;
import java.util.Collections;
import java.util.List;
import java.util.Map;

/**
 * Builds the statement with which a history's trigger logs the name of each column that it was not
 * built for. A migration may drop that column before any plan has seen it.
 */
final class ColumnCheckBuilder {
  /**
   * The {@code do} fails if a column is missing, or if their number differs. Reading the catalog
   * takes half a millisecond, so a user variable limits that to once per statement.
   */
  private static final String TEMPLATE =
      """
      begin
        declare continue handler for sqlexception begin
          declare continue handler for sqlexception %6$s;
          if not %1$s <=> cast(utc_timestamp(6) as binary) then
            set %1$s = cast(utc_timestamp(6) as binary);
            %2$s;
          end if;
        end;
        do %3$s, (%4$s) = (select * from %5$s where false);
      end""";

  private final QueueInsertBuilder inserts;
  private final String catalogView;

  /** The columns that {@code select *} leaves out, by table. */
  private final Map<String, List<String>> invisibleColumns;

  ColumnCheckBuilder(QueueInsertBuilder inserts) {
    this.inserts = inserts;
    JdbcSession session = inserts.session();
    // MySQL opens the view for each statement that fires the trigger, and this one is the smaller.
    this.catalogView =
        session
                .queryStrings(
                    "select 1 from information_schema.tables where table_schema = 'information_schema' and table_name = 'COLUMNS_EXTENSIONS'")
                .isEmpty()
            ? "columns"
            : "columns_extensions";
    this.invisibleColumns =
        queryGroups(
            session,
            SqlFragment.of(
                "select table_name, column_name from information_schema.columns where table_schema = ? and extra like '%INVISIBLE%'",
                inserts.triggerSchema()),
            row -> row.getString(2));
  }

  String buildCheck(CapturedColumns capture) {
    JdbcSession session = inserts.session();
    Table table = capture.table();
    String tableName = table.name().table();
    List<String> names = Column.listNames(table.columns());
    int visibleCount = names.size() - invisibleColumns.getOrDefault(tableName, List.of()).size();
    String otherColumns =
        "information_schema.%s where table_schema = database() and table_name = %s and column_name not in (%s)"
            .formatted(
                catalogView,
                session.quoteLiteral(tableName),
                names.stream().map(session::quoteLiteral).collect(joining(", ")));
    return TEMPLATE.formatted(
        "@spoor_" + RowCodec.hashText(inserts.queue() + inserts.triggerSchema() + tableName),
        inserts.buildEventSelect(
            capture,
            "concat('" + HistoryTriggerSupport.OTHER_COLUMNS + "', column_name)",
            HistoryTriggerSupport.CONTROL,
            otherColumns),
        names.stream()
            .map(name -> inserts.qualify("new", name) + " is null")
            .collect(joining(", ")),
        String.join(", ", Collections.nCopies(visibleCount, "null")),
        inserts.quoteTable(table.name()),
        inserts.buildReconcile(table));
  }
}
