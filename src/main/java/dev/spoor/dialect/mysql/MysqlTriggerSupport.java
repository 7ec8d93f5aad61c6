package dev.spoor.dialect.mysql;

import static dev.spoor.dialect.Catalogs.toTableName;
import static java.util.Objects.requireNonNull;

import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.SqlFragment;
import dev.spoor.jdbc.spi.HistoryTriggerSupport;
import dev.spoor.jdbc.spi.RowImageCodec;
import dev.spoor.jdbc.spi.TriggerDefinition;
import dev.spoor.jdbc.spi.TriggerSupport;
import dev.spoor.model.CapturedColumns;
import dev.spoor.model.Column;
import dev.spoor.model.ForeignKey;
import dev.spoor.model.Key;
import dev.spoor.model.SchemaSnapshot;
import dev.spoor.model.Table;
import dev.spoor.model.TableName;
import dev.spoor.model.TypeCategory;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;
import java.util.UUID;
import java.util.function.Function;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/** Installs row triggers, and on each ancestor table a trigger that logs its cascades. */
final class MysqlTriggerSupport implements TriggerSupport {
  private static final String BODY_TEMPLATE =
      """
        begin
          declare continue handler for 1049, 1054, 1146 begin
            declare continue handler for 1049, 1146 begin end;
            %s;
          end;
          if database() = %s then
            %s;
          end if;
        end""";

  private record TriggerRow(String name, String table, String event, String body, String created) {}

  private final MysqlRowReader reader = new MysqlRowReader();

  @Override
  public List<String> buildCreateQueue(JdbcSession session, String queue) {
    // The table comment distinguishes it from an earlier queue created in the same second.
    return List.of(
        """
        create table %s (
          id bigint not null auto_increment primary key,
          table_name varchar(200) not null,
          pk text not null,
          action char(1) not null,
          ts datetime(3) not null
        ) engine = InnoDB collate %s comment '%s'"""
            .formatted(queue, MysqlDialect.getExactCollation(session), UUID.randomUUID()));
  }

  @Override
  public List<TriggerDefinition> buildTriggers(
      JdbcSession session, SchemaSnapshot schema, String queue, List<CapturedColumns> captures) {
    List<TriggerDefinition> triggers = new ArrayList<>();
    Function<Table, QueueInsertBuilder> insertsFor =
        table ->
            new QueueInsertBuilder(session, schema, schema.resolveSchemaName(table.name()), queue);
    Map<TableName, List<ForeignKey>> foreignKeysByParent = schema.groupForeignKeysByParent();
    for (CapturedColumns capture : captures) {
      QueueInsertBuilder inserts = insertsFor.apply(capture.table());
      String logInsert = inserts.buildRowInsert(capture, "new", "i");
      String logUpdate = inserts.buildRowInsert(capture, "new", "u");
      String logDelete = inserts.buildRowInsert(capture, "old", "d");
      String logKeyChange =
          "if " + inserts.buildChangedCondition(capture) + " then " + logDelete + "; end if";
      addTrigger(triggers, inserts, capture, "AFTER INSERT", List.of(logInsert));
      addTrigger(
          triggers,
          inserts,
          capture,
          "AFTER UPDATE",
          capture.logsImages()
              ? inserts.buildImageUpdate(
                  capture, foreignKeysByParent.getOrDefault(capture.table().name(), List.of()))
              : List.of(logKeyChange, logUpdate));
      addTrigger(triggers, inserts, capture, "AFTER DELETE", List.of(logDelete));
    }
    Map<String, CascadeSqlBuilder> cascadesBySchema = new HashMap<>();
    for (Table table : schema.tables().values()) {
      QueueInsertBuilder inserts = insertsFor.apply(table);
      CascadeSqlBuilder cascades =
          cascadesBySchema.computeIfAbsent(
              inserts.triggerSchema(), unused -> new CascadeSqlBuilder(inserts, captures));
      CapturedColumns key = CapturedColumns.of(table);
      var logger = new CascadeSqlBuilder.KeyLogger(inserts);
      addTrigger(
          triggers,
          inserts,
          key,
          "BEFORE DELETE",
          cascades.buildBeforeDelete(table.name(), logger));
      addTrigger(
          triggers,
          inserts,
          key,
          "BEFORE UPDATE",
          cascades.buildBeforeUpdate(table.name(), logger));
    }
    return triggers;
  }

  /**
   * Adds a trigger unless {@code statements} is empty. Its handlers let the application's writes
   * succeed after the queue is dropped or a column or table is renamed; the table is then
   * reconciled. In a trigger, {@code database()} is the trigger's schema, so a dump that is
   * restored under another name logs nothing.
   */
  static void addTrigger(
      List<TriggerDefinition> triggers,
      QueueInsertBuilder inserts,
      CapturedColumns capture,
      String event,
      List<String> statements) {
    if (statements.isEmpty()) {
      return;
    }
    JdbcSession session = inserts.session();
    TableName table = capture.table().name();
    String eventSql = event.toLowerCase(Locale.ROOT);
    String initials = eventSql.replaceAll("(\\w)\\w+ ?", "$1");
    String name = TriggerDefinition.buildName(inserts.queue(), capture.getEventName(), initials);
    String body =
        BODY_TEMPLATE.formatted(
            inserts.buildReconcile(capture.table()),
            session.quoteLiteral(inserts.triggerSchema()),
            String.join(";\n    ", statements));
    String quotedName = session.quote(new TableName(table.schema(), name));
    String sql =
        "create trigger %s %s on %s for each row %s"
            .formatted(quotedName, eventSql, session.quote(table), body);
    triggers.add(new TriggerDefinition(name, table, event + " " + body, "", List.of(sql)));
  }

  @Override
  public List<TriggerDefinition> listInstalledTriggers(JdbcSession session, SchemaSnapshot schema) {
    // MySQL's catalog corrupts an identifier with a backtick in a trigger's body.
    boolean hasBacktick = false;
    for (Table table : schema.tables().values()) {
      String names =
          schema.resolveSchemaName(table.name()) + table.name() + Column.listNames(table.columns());
      hasBacktick |= names.contains("`");
    }
    List<String> schemaNames = new ArrayList<>(List.of(schema.defaultSchema()));
    schemaNames.addAll(schema.otherSchemas());
    List<TriggerDefinition> triggers = new ArrayList<>();
    for (String schemaName : schemaNames) {
      for (TriggerRow trigger : queryTriggers(session, schemaName)) {
        String name = session.quote(new TableName(schemaName, trigger.name()));
        triggers.add(
            new TriggerDefinition(
                trigger.name(),
                toTableName(schema.defaultSchema(), schemaName, trigger.table()),
                trigger.event() + " " + (hasBacktick ? queryBody(session, name) : trigger.body()),
                trigger.created(),
                List.of("drop trigger if exists " + name)));
      }
    }
    return triggers;
  }

  private static List<TriggerRow> queryTriggers(JdbcSession session, String schema) {
    return session.queryList(
        SqlFragment.of(
            """
     select trigger_name, event_object_table, concat(action_timing, ' ', event_manipulation), action_statement, concat_ws(' ', created)
     from information_schema.triggers where event_object_schema = ? order by trigger_name""",
            schema),
        row ->
            new TriggerRow(
                row.getString(1),
                row.getString(2),
                row.getString(3),
                row.getString(4),
                row.getString(5)));
  }

  private static String queryBody(JdbcSession session, String trigger) {
    SqlFragment query = SqlFragment.of("show create trigger " + trigger);
    String ddl = session.queryList(query, row -> row.getString(3)).get(0);
    return ddl.replaceFirst("(?is).*? for each row ", "");
  }

  /** A user-managed trigger logs an unmapped byte as {@code ?}, which could match another row. */
  @Override
  public @Nullable Key parseEventKey(String pk, List<Column> key, boolean userManaged) {
    boolean ambiguous =
        userManaged
            && pk.contains("?")
            && key.stream().map(Column::charset).anyMatch(Charsets::isLossyNonUnicode);
    return ambiguous ? null : TriggerSupport.super.parseEventKey(pk, key, userManaged);
  }

  /** Identifies {@code table} by its {@code create_time}, with which its schema version starts. */
  @Override
  public String buildIdentityCondition(JdbcSession session, SchemaSnapshot schema, Table table) {
    return "exists (select 1 from information_schema.tables where table_schema = %s and table_name = %s and instr(%s, concat_ws('', create_time)) = 1)"
        .formatted(
            session.quoteLiteral(schema.resolveSchemaName(table.name())),
            session.quoteLiteral(table.name().table()),
            session.quoteLiteral(StringUtils.left(table.schemaVersion(), 19)));
  }

  @Override
  public HistoryTriggerSupport getHistorySupport() {
    return new MysqlHistoryTriggerSupport();
  }

  @Override
  public Optional<RowImageCodec> getRowImageCodec() {
    return Optional.of(new MysqlRowImageCodec());
  }

  /** Compares the event, the handlers and the database's name, which precede the first branch. */
  @Override
  public boolean logsSameChanges(TriggerDefinition installed, TriggerDefinition required) {
    String header = StringUtils.substringBefore(required.definition(), " then\n");
    return required.definition().startsWith("AFTER ")
        ? installed.definition().startsWith(header)
        : TriggerSupport.super.logsSameChanges(installed, required);
  }

  @Override
  public boolean allocatesIdsInSteps() {
    return true;
  }

  @Override
  public boolean hasUncapturedTruncate() {
    return true;
  }

  @Override
  public Set<TableName> findMissingRows(JdbcSession session, Map<Table, Key> rows) {
    List<Table> tables = List.copyOf(rows.keySet());
    List<@Nullable Object> values = new ArrayList<>();
    StringJoiner query = new StringJoiner(" union all ");
    for (int i = 0; i < tables.size(); i++) {
      Table table = tables.get(i);
      Key key = requireNonNull(rows.get(table));
      StringJoiner condition = new StringJoiner(" and ").setEmptyValue("true");
      for (int part = 0; part < key.values().length; part++) {
        Column column = table.listKeyColumns().get(part);
        SqlFragment operand = reader.buildOperand(session, column, requireNonNull(key.get(part)));
        condition.add(session.quote(column.name()) + " = ?");
        values.addAll(operand.values());
        if (column.hasFlag(Column.Flag.INEXACT_EQUALITY)
            && column.getCategory() == TypeCategory.TEXT) {
          String utf8Value = "convert(" + session.quote(column.name()) + " using utf8mb4)";
          condition.add("not " + QueueInsertBuilder.buildDistinctCondition(utf8Value, "?"));
          values.addAll(operand.values());
        }
      }
      query.add(
          "select %d from dual where not exists (select 1 from %s where %s)"
              .formatted(i, session.quote(table.name()), condition));
    }
    SqlFragment sql = new SqlFragment(query.toString(), values);
    return tables.isEmpty()
        ? Set.of()
        : Set.copyOf(session.queryList(sql, row -> tables.get(row.getInt(1)).name()));
  }

  @Override
  public String buildScript(
      JdbcSession session, List<List<String>> groups, List<String> sharedTables) {
    String database = session.quote(session.queryString("select database()"));
    String account = PrivilegeChecker.queryAccount(session);
    StringJoiner script =
        new StringJoiner(";;\n", "use " + database + ";\ndelimiter ;;\n", ";;\ndelimiter ;\n");
    script.add(
        "set names utf8mb4, lock_wait_timeout = 2, sql_mode = '" + MysqlDialect.SQL_MODE + "'");
    groups.forEach(group -> group.forEach(script::add));
    // Without the TRIGGER privilege, the account cannot list the installed triggers.
    script.add("grant trigger on " + database + ".* to " + account);
    for (String table : sharedTables) {
      script.add("grant select, insert, update, delete on " + table + " to " + account);
    }
    return script.toString();
  }
}
