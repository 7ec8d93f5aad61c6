package dev.spoor.dialect.postgres;

import static dev.spoor.dialect.postgres.PostgresDialect.TEXT_FORMAT_SETTINGS;

import dev.spoor.jdbc.JdbcSession;
import dev.spoor.model.CapturedColumns;
import dev.spoor.model.Column;
import dev.spoor.model.Table;
import dev.spoor.model.TypeCategory;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;

/**
 * Builds the function that a table's triggers run. It has its owner's privileges and its own
 * settings, so it does not depend on the writer's.
 */
final class TriggerFunctionBuilder {
  private static final String BODY_TEMPLATE =
      """

      begin
        if to_regclass(%1$s) is null then
          return null;
        elsif tg_op = 'TRUNCATE' or %2$s then
          %3$s '', 'r';
        elsif tg_op = 'INSERT' then
          %4$s
        elsif tg_op = 'DELETE' then
          %5$s
        else
          %6$s
        end if;
        return null;
      end
      """;

  private static final String IMAGE_BODY_TEMPLATE =
      """
      begin
        if to_regclass(%1$s) is null then
          return null;
        elsif tg_op = 'TRUNCATE' or %2$s then
          %3$s '', 'r';
          return null;
        end if;
        if tg_op <> 'INSERT' then
          %3$s coalesce(image, ''), case when image is null then 'r' else 'd' end
          from (select %4$s as image%5$s offset 0) images;
        end if;
        if tg_op <> 'DELETE' then
          %3$s coalesce(image, ''), case when image is null then 'r' else 'i' end
          from (select %6$s as image%7$s offset 0) images;
        end if;
        return null;
      end
      """;

  /** An image has many columns, and one catalog scan is cheaper than a lookup for each. */
  private static final String CHECKS_QUERY =
      """
      select coalesce(string_agg(format('not exists (select from pg_attribute where attrelid = tg_relid and attname = %L and atttypid = %s)',
          attname, atttypid), E'\\n      or ' order by attnum), 'true'),
        case count(*) when 0 then 'true' else format('(select count(*) from pg_attribute where attrelid = tg_relid and (attname, atttypid) in (%s)) <> %s',
          string_agg(format('(%L, %s)', attname, atttypid), ', ' order by attnum), count(*)) end,
        coalesce(string_agg(format('(pg_identify_object_as_address(1259, tg_relid, %s)).object_names[3] = %L', attnum, attname),
          E'\\n      and ' order by attnum), 'false')
      from attributes where logged""";

  /**
   * The conditions by which a function finds a migration that renames, retypes or drops a logged
   * column, which must not break the next write.
   */
  record ColumnChecks(String keyChanged, String imageChanged, String numbersUnchanged) {}

  private TriggerFunctionBuilder() {}

  static List<ColumnChecks> readColumnChecks(JdbcSession session, List<CapturedColumns> captures) {
    return AttributeQuery.queryTables(
        session,
        captures,
        TriggerFunctionBuilder::listLoggedColumns,
        CHECKS_QUERY,
        row -> new ColumnChecks(row.getString(1), row.getString(2), row.getString(3)));
  }

  static String buildCreateFunction(
      JdbcSession session, boolean hasStableText, String function, String body) {
    String settings = "";
    if (!hasStableText) {
      settings = "\n set " + String.join(" set ", TEXT_FORMAT_SETTINGS) + " set datestyle = 'ISO'";
    }
    String quotedBody = body.contains("$$") ? session.quoteLiteral(body) : "$$" + body + "$$";
    return "create function %s returns trigger language plpgsql\nsecurity definer set search_path = pg_catalog, pg_temp%s as %s"
        .formatted(function, settings, quotedBody);
  }

  static String buildBody(
      JdbcSession session, String queue, CapturedColumns capture, ColumnChecks checks) {
    Table table = capture.toKeyedTable();
    boolean perRow = table.hasFlag(Table.Flag.NEEDS_ROW_TRIGGERS);
    String newRow = perRow ? "new" : "n";
    String oldRow = perRow ? "old" : "o";
    UnaryOperator<String> notNull =
        row -> capture.buildNotNullCondition(" where ", name -> row + "." + session.quote(name));
    String eventName = session.quoteLiteral(capture.getEventName().toString());
    String insert = "insert into " + queue + " (table_name, pk, action) select " + eventName + ",";
    if (capture.logsImages()) {
      return IMAGE_BODY_TEMPLATE.formatted(
          session.quoteLiteral(queue),
          checks.imageChanged(),
          insert,
          PostgresRowImageCodec.buildExpression(session, capture, oldRow),
          perRow ? "" : " from old_rows o",
          PostgresRowImageCodec.buildExpression(session, capture, newRow),
          perRow ? "" : " from new_rows n");
    }
    String newKey = buildKeyExpression(session, table, newRow);
    String oldKey = buildKeyExpression(session, table, oldRow);
    String fromNew = (perRow ? "" : " from new_rows n") + notNull.apply(newRow);
    String fromOld = (perRow ? "" : " from old_rows o") + notNull.apply(oldRow);
    var statements =
        new TriggerFastPath.Statements(
            "%s %s, 'i'%s;".formatted(insert, newKey, fromNew),
            "%s pk, 'u' from (select %s as pk%s union select %s%s) keys;"
                .formatted(insert, newKey, fromNew, oldKey, fromOld),
            "%s %s, 'd'%s;".formatted(insert, oldKey, fromOld));
    String body =
        BODY_TEMPLATE.formatted(
            session.quoteLiteral(queue),
            checks.keyChanged(),
            insert,
            statements.insert(),
            statements.delete(),
            statements.update());
    // A row trigger's plans, and the text of other types, depend on the key's types.
    return perRow
            || !table.listKeyColumns().stream().allMatch(TriggerFunctionBuilder::hasStableText)
        ? body
        : TriggerFastPath.addTo(body, session, queue, table, checks.numbersUnchanged(), statements);
  }

  private static List<Column> listLoggedColumns(CapturedColumns capture) {
    return capture.logsImages() ? capture.imageColumns() : capture.toKeyedTable().listKeyColumns();
  }

  private static String buildKeyExpression(JdbcSession session, Table table, String row) {
    List<String> parts = new ArrayList<>();
    for (Column column : table.listKeyColumns()) {
      String value = row + "." + session.quote(column.name());
      String cast = column.type().declared().equals("money") ? "::numeric" : "";
      // A cast to text is faster than concat, but for some types it differs from COPY's output.
      parts.add(hasStableText(column) ? value + "::text" : "concat(" + value + cast + ")");
    }
    // A migration can let an old key column be null before spoor has replaced this function.
    String list = String.join(", ", parts);
    String format = parts.size() == 1 ? "coalesce(%s, '')" : "json_build_array(%s)::text";
    return format.formatted(list) + " collate \"C\"";
  }

  /** Whether the text of each logged value is independent of the writer's settings. */
  static boolean logsStableText(CapturedColumns capture) {
    return listLoggedColumns(capture).stream().allMatch(TriggerFunctionBuilder::hasStableText);
  }

  private static boolean hasStableText(Column column) {
    return column.getCategory() == TypeCategory.INTEGER
        || column.getCategory() == TypeCategory.UUID
        || (column.getCategory() == TypeCategory.TEXT && !column.type().padded());
  }
}
