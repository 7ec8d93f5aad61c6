package dev.spoor.dialect.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.spi.HistoryTriggerSupport;
import dev.spoor.jdbc.spi.TriggerDefinition;
import dev.spoor.model.CapturedColumns;
import dev.spoor.model.Column;
import dev.spoor.model.HistoryMappings;
import dev.spoor.model.Row;
import dev.spoor.model.SchemaSnapshot;
import dev.spoor.model.TableName;
import dev.spoor.model.TypeCategory;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Installs one row trigger per table. After a migration, its function reads the columns that the
 * catalog lists and logs their names too, so that no change is lost until spoor replaces it.
 *
 * <p>A trigger or a function can change a row again before the outer statement's change is logged,
 * so such a change has {@link #VERSIONS}. A function's write has several lines in {@code
 * pg_context}.
 */
final class PostgresHistoryTriggerSupport implements HistoryTriggerSupport {
  private static final String BODY_TEMPLATE =
      """

      declare
        spoor_event text;
        spoor_query text;
        spoor_image text;
        spoor_context text;
      begin
        if to_regclass(%1$s) is null then
          return null;
        elsif tg_op = 'TRUNCATE' then
          spoor_event := 't';
        elsif (%2$s)
          and (current_setting('transaction_isolation') = 'read committed' or %12$s) then
          if tg_op = 'INSERT' then
            spoor_event := case when %4$s then 'i%3$s' || %5$s end;
          elsif tg_op = 'DELETE' then
            spoor_event := case when %6$s then 'd%3$s' || %7$s end;
          else
            spoor_event := case when %4$s and %6$s then 'u%3$s' || %7$s || %5$s end;
          end if;%8$s
        else
          begin
            select lower(left(tg_op, 1)) || '*' || array_to_json(array_agg(attname order by attnum))::text || chr(10),
                'select row(' || string_agg('($1).' || quote_ident(attname) || case atttypid when 790 then '::numeric' else '' end, ', ' order by attnum) || ')::text'
              into spoor_event, spoor_query from pg_attribute
              where attrelid = coalesce(pg_partition_root(tg_relid), tg_relid) and attnum > 0 and not attisdropped and %9$s;
            if tg_op <> 'INSERT' then
              execute spoor_query into spoor_image using old;
              spoor_event := spoor_event || spoor_image;
            end if;
            if tg_op <> 'DELETE' then
              execute spoor_query into spoor_image using new;
              spoor_event := spoor_event || spoor_image;
            end if;
            spoor_event := case when octet_length(spoor_event) <= %11$s then spoor_event end;
          exception when others then
            spoor_event := null;
          end;
        end if;
        if tg_op in ('UPDATE', 'DELETE') and age(old.xmin) <= 0 then
          get diagnostics spoor_context = pg_context;
        end if;
        if tg_op in ('UPDATE', 'DELETE') and (pg_trigger_depth() > 1 or strpos(spoor_context, chr(10)) > 0) then
          spoor_event := '^' || concat(tg_relid, old.ctid, old.xmin) || ';' || concat(tg_relid, new.ctid, new.xmin) || ';' || spoor_event;
          perform set_config('spoor.nested_write', 'on', true);
        elsif tg_op in ('INSERT', 'UPDATE') and current_setting('spoor.nested_write', true) = 'on' then
          spoor_event := '^;' || concat(tg_relid, new.ctid, new.xmin) || ';' || spoor_event;
        end if;
        %10$s coalesce(spoor_event, ''), case when spoor_event is null then 'r' else 'h' end, clock_timestamp());
        return null;
      end
      """;

  /**
   * A transaction's snapshot can precede a migration. The catalog rows that it sees then have an
   * {@code xmax}, and do not describe {@code new} and {@code old}.
   */
  private static final String CURRENT_CATALOG_CONDITION =
      "not exists (select from pg_attribute where attrelid = tg_relid and xmax <> 0 union all select from pg_class where oid = tg_relid and xmax <> 0)";

  /** Within one statement, a row can take a deferrable key before another row has released it. */
  private static final String KEY_CHANGE_TEMPLATE =
      """

          if tg_op = 'UPDATE' and %s then
            %s 'q', 'g', clock_timestamp());
          end if;\
      """;

  /** The {@code tgtype} and {@code tgenabled} of both triggers, as an installed one lists them. */
  private static final String TRIGGER_STATES = " 29A 32A";

  private static final String CHECKS_QUERY =
      """
      select format('select count(*) filter (where (attname, atttypid) in (%s)) = %s and count(*) = %s from pg_attribute where attrelid = tg_relid and attnum > 0 and not attisdropped',
          string_agg(format('(%L, %s)', attname, atttypid), ', ' order by attnum) filter (where logged), count(*) filter (where logged), count(*)),
        format('attnum <> all (%L) and attname <> all (%L) and attnum <= %s',
          coalesce(array_agg(attnum order by attnum) filter (where not logged), '{}'),
          coalesce(array_agg(attname order by attnum) filter (where not logged), '{}'), @LAST_NUMBER),
        exists (select from pg_constraint where conrelid = captured.relation and contype in ('p', 'u') and condeferrable)
      from attributes""";

  /**
   * What a table's function has from the catalog.
   *
   * @param plannedQuery tells whether the columns are as planned
   * @param loggedCondition selects the columns to log otherwise
   */
  private record ColumnChecks(
      String plannedQuery, String loggedCondition, boolean hasDeferrableKey) {}

  @Override
  public List<TriggerDefinition> buildTriggers(
      JdbcSession session,
      SchemaSnapshot schema,
      String queue,
      List<CapturedColumns> captures,
      boolean logsNewColumns) {
    List<ColumnChecks> checks =
        AttributeQuery.queryTables(
            session,
            captures,
            CapturedColumns::imageColumns,
            CHECKS_QUERY.replace("@LAST_NUMBER", logsNewColumns ? "32767" : "max(attnum)"),
            row -> new ColumnChecks(row.getString(1), row.getString(2), row.getBoolean(3)));
    return IntStream.range(0, captures.size())
        .mapToObj(i -> buildDefinition(session, schema, queue, captures.get(i), checks.get(i)))
        .toList();
  }

  private static TriggerDefinition buildDefinition(
      JdbcSession session,
      SchemaSnapshot schema,
      String queue,
      CapturedColumns capture,
      ColumnChecks checks) {
    TableName table = capture.table().name();
    String qualifier = session.quote(schema.defaultSchema()) + ".";
    String name = TriggerDefinition.buildName(queue, table, "log");
    String function = qualifier + name + "()";
    String tableName = session.quote(new TableName(schema.resolveSchemaName(table), table.table()));
    String body = buildBody(session, qualifier + queue, capture, checks);
    List<String> statements = new ArrayList<>();
    // A column that is added later can have any type, so the settings are always needed.
    statements.add(TriggerFunctionBuilder.buildCreateFunction(session, false, function, body));
    statements.add("revoke all on function " + function + " from public");
    // Triggers fire in name order. This one must precede any that changes the row again.
    String rowTrigger = session.quote("!" + TriggerDefinition.buildName(queue, table, "r"));
    String truncateTrigger = TriggerDefinition.buildName(queue, table, "t");
    String create = "create trigger %s after %s on %s %sexecute function %s";
    statements.add(
        create.formatted(
            rowTrigger, "insert or update or delete", tableName, "for each row ", function));
    statements.add(create.formatted(truncateTrigger, "truncate", tableName, "", function));
    for (String trigger : List.of(rowTrigger, truncateTrigger)) {
      statements.add("alter table " + tableName + " enable always trigger " + trigger);
    }
    return new TriggerDefinition(name, table, body + TRIGGER_STATES, "", statements);
  }

  private static String buildBody(
      JdbcSession session, String queue, CapturedColumns capture, ColumnChecks checks) {
    String insert =
        "insert into %s (table_name, pk, action, ts) values (%s,"
            .formatted(queue, session.quoteLiteral(capture.getEventName().toString()));
    return BODY_TEMPLATE.formatted(
        session.quoteLiteral(queue),
        checks.plannedQuery(),
        capture.buildImagePrefix(),
        PostgresRowImageCodec.buildSizeCondition(session, capture, "new"),
        PostgresRowImageCodec.buildRecordText(session, capture, "new"),
        PostgresRowImageCodec.buildSizeCondition(session, capture, "old"),
        PostgresRowImageCodec.buildRecordText(session, capture, "old"),
        checks.hasDeferrableKey() && !capture.columns().isEmpty()
            ? KEY_CHANGE_TEMPLATE.formatted(
                buildKeyText(session, capture, "old")
                    + " <> "
                    + buildKeyText(session, capture, "new"),
                insert)
            : "",
        checks.loggedCondition(),
        insert,
        2 * PostgresRowImageCodec.MAX_VALUE_BYTES,
        CURRENT_CATALOG_CONDITION);
  }

  private static String buildKeyText(JdbcSession session, CapturedColumns capture, String row) {
    var key =
        new CapturedColumns(capture.table(), capture.columns(), capture.table().listKeyColumns());
    return PostgresRowImageCodec.buildRecordText(session, key, row);
  }

  @Override
  public ImageDecoder createDecoder(List<Column> logged, List<Column> current) {
    TypeCategory[] categories =
        Stream.concat(logged.stream(), HistoryMappings.CHANGE_COLUMNS.stream())
            .map(Column::getCategory)
            .toArray(TypeCategory[]::new);
    return (bytes, start, imageCount) -> {
      RowImageRecord first = new RowImageRecord(bytes, start, imageCount == 1, categories);
      return imageCount == 1
          ? List.of(first)
          : List.of(first, new RowImageRecord(bytes, first.getEnd(), true, categories));
    };
  }

  @Override
  public ImageDecoder createNamedDecoder(List<Column> current) {
    TypeCategory[] categories =
        current.stream().map(Column::getCategory).toArray(TypeCategory[]::new);
    @Nullable String[] fields = new String[categories.length];
    return (bytes, start, imageCount) -> {
      String text = new String(bytes, start, bytes.length - start, UTF_8);
      List<Row> images = new ArrayList<>(imageCount);
      for (int offset = 0; images.size() < imageCount; ) {
        offset = PostgresRowImageCodec.splitRecord(text, offset, fields);
        @Nullable Object[] values = new Object[fields.length];
        for (int i = 0; i < values.length; i++) {
          values[i] = parseField(fields[i], categories[i]);
        }
        images.add(Row.of(values));
      }
      return images;
    };
  }

  /** An image with column names may be from a type that the column had only between two pulls. */
  private static @Nullable Object parseField(@Nullable String field, TypeCategory category) {
    try {
      return PostgresRowImageCodec.parseField(field, category);
    } catch (IllegalArgumentException | IndexOutOfBoundsException otherType) {
      return field;
    }
  }

  @Override
  public boolean canEncode(Column column) {
    return new PostgresRowImageCodec().canEncode(column);
  }

  @Override
  public boolean followsColumnChanges() {
    return true;
  }

  @Override
  public String getTimeExpression() {
    return "clock_timestamp()";
  }

  @Override
  public boolean logsEveryWrite(List<TriggerDefinition> installed) {
    return installed.stream().anyMatch(trigger -> trigger.definition().endsWith(TRIGGER_STATES));
  }
}
