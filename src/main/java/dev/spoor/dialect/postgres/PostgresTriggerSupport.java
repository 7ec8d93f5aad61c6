package dev.spoor.dialect.postgres;

import static dev.spoor.dialect.Catalogs.toTableName;

import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.SqlFragment;
import dev.spoor.jdbc.spi.HistoryTriggerSupport;
import dev.spoor.jdbc.spi.RowImageCodec;
import dev.spoor.jdbc.spi.TriggerDefinition;
import dev.spoor.jdbc.spi.TriggerSupport;
import dev.spoor.model.CapturedColumns;
import dev.spoor.model.SchemaSnapshot;
import dev.spoor.model.Table;
import dev.spoor.model.TableName;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;

/** Installs one function per table, with statement triggers where they capture every change. */
final class PostgresTriggerSupport implements TriggerSupport {
  /** One trigger on a table; {@code typeBits} is its {@code pg_trigger.tgtype}. */
  private record Trigger(String suffix, int typeBits, String clause) {}

  private static final Trigger TRUNCATE = new Trigger("t", 32, "truncate on %s");
  private static final List<Trigger> PER_ROW =
      List.of(new Trigger("r", 29, "insert or update or delete on %s for each row"), TRUNCATE);
  private static final List<Trigger> PER_STATEMENT =
      List.of(
          new Trigger("d", 8, "delete on %s referencing old table as old_rows"),
          new Trigger("i", 4, "insert on %s referencing new table as new_rows"),
          TRUNCATE,
          new Trigger(
              "u", 16, "update on %s referencing old table as old_rows new table as new_rows"));

  @Override
  public List<String> buildCreateQueue(JdbcSession session, String queue) {
    // Autovacuum runs at a fixed count of dead rows, and never truncates, which blocks writers.
    return List.of(
        """
        create table %s.%s (
          id bigint generated always as identity primary key,
          table_name text not null,
          pk text not null,
          action text not null,
          ts timestamptz not null default now()
        ) with (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 10000, vacuum_truncate = off)"""
            .formatted(session.quote(session.queryString("select current_schema()")), queue));
  }

  @Override
  public List<TriggerDefinition> buildTriggers(
      JdbcSession session, SchemaSnapshot schema, String queue, List<CapturedColumns> captures) {
    List<TriggerFunctionBuilder.ColumnChecks> checks =
        TriggerFunctionBuilder.readColumnChecks(session, captures);
    return IntStream.range(0, captures.size())
        .mapToObj(i -> buildDefinition(session, schema, queue, captures.get(i), checks.get(i)))
        .toList();
  }

  @Override
  public List<TriggerDefinition> listInstalledTriggers(JdbcSession session, SchemaSnapshot schema) {
    return session.queryList(
        SqlFragment.of(
            """
        select p.proname, coalesce(n.nspname, ''), coalesce(c.relname, ''),
          p.prosrc || coalesce(string_agg(' ' || g.tgtype || g.tgenabled::text, '' order by g.tgname) filter (where g.tgrelid = c.oid), '')
            || case when bool_and(g.tgenabled = 'A') then '' else ' off' end,
          concat_ws(' ', p.oid, p.xmin::text, string_agg(g.oid || '/' || g.xmin, ' ' order by g.oid)), p.oid::regprocedure
        from pg_proc p left join pg_trigger g on g.tgfoid = p.oid
        left join pg_class c on c.oid = coalesce(pg_partition_root(g.tgrelid), g.tgrelid) left join pg_namespace n on n.oid = c.relnamespace
        where p.prorettype = 'trigger'::regtype and p.oid >= 16384
          and (p.proname !~ '^spoor_' or p.pronamespace = (select oid from pg_namespace where nspname = current_schema()))
        group by p.oid, c.oid, p.proname, p.prosrc, p.xmin::text, n.nspname, c.relname order by 1, 2, 3"""),
        row ->
            new TriggerDefinition(
                row.getString(1),
                toTableName(schema.defaultSchema(), row.getString(2), row.getString(3)),
                TriggerFastPath.removeFrom(row.getString(4)),
                row.getString(5),
                List.of("drop function if exists " + row.getString(6) + " cascade")));
  }

  /** Each partition needs the triggers, since a write can address it directly. */
  @Override
  public Set<TableName> findLoggedTables(
      JdbcSession session, SchemaSnapshot schema, List<TriggerDefinition> triggers, String queue) {
    String query =
        """
        select n.nspname, c.relname from pg_class c join pg_namespace n on n.oid = c.relnamespace
        where c.relkind in ('r', 'p') and not c.relispartition and c.oid >= 16384 and not exists (
          select from (
            select c.oid where c.relkind = 'r'
            union all
            select relid from pg_partition_tree(case when c.relkind = 'p' then c.oid end) where isleaf) leaf(oid),
            unnest('{4,8,16}'::int[]) operation
          where not exists (
            select from pg_trigger g join pg_proc p on p.oid = g.tgfoid
            where g.tgrelid = leaf.oid and g.tgtype & operation <> 0 and g.tgenabled in ('O', 'A')
              and (c.relkind = 'r' or g.tgtype & 1 = 1) and (operation <> 16 or g.tgattr::text = '')
              and strpos(lower(p.prosrc || encode(g.tgargs, 'escape')), ?) > 0))""";
    return Set.copyOf(
        session.queryList(
            SqlFragment.of(query, queue),
            row -> toTableName(schema.defaultSchema(), row.getString(1), row.getString(2))));
  }

  @Override
  public HistoryTriggerSupport getHistorySupport() {
    return new PostgresHistoryTriggerSupport();
  }

  @Override
  public Optional<RowImageCodec> getRowImageCodec() {
    return Optional.of(new PostgresRowImageCodec());
  }

  /** Compares the triggers' types and states, which follow the function's body. */
  @Override
  public boolean logsSameChanges(TriggerDefinition installed, TriggerDefinition required) {
    String definition = required.definition();
    return installed.definition().endsWith(definition.substring(definition.lastIndexOf("end\n")));
  }

  /** Returns the oid, which is the first token of the table's schema version. */
  @Override
  public String identifyTable(Table table) {
    return table.schemaVersion().split(" ", 2)[0];
  }

  @Override
  public String buildIdentityCondition(JdbcSession session, SchemaSnapshot schema, Table table) {
    return "to_regclass(%s)::oid = '%s'"
        .formatted(session.quoteLiteral(session.quote(table.name())), identifyTable(table));
  }

  @Override
  public List<String> checkNewTables(
      JdbcSession session, SchemaSnapshot schema, List<TableName> tables) {
    return PostgresPublications.checkNewTables(session, schema, tables);
  }

  @Override
  public List<String> listBackupGrants(
      JdbcSession session,
      List<TableName> tables,
      List<TableName> capturedTables,
      boolean forAdministrator) {
    return PostgresPrivileges.listBackupGrants(session, tables, capturedTables, forAdministrator);
  }

  /** A writer has its transaction id, and this lock, before it allocates an event id. */
  @Override
  public Optional<Set<String>> listQueueWriters(JdbcSession session, String queue) {
    String query =
        """
      select x.transactionid::text from pg_locks q join pg_locks x using (virtualtransaction)
      where q.relation = ?::regclass and q.mode = 'RowExclusiveLock' and x.locktype = 'transactionid' and x.mode = 'ExclusiveLock'""";
    return Optional.of(Set.copyOf(session.queryStrings(query, queue)));
  }

  @Override
  public String buildScript(
      JdbcSession session, List<List<String>> groups, List<String> sharedTables) {
    String user = session.quote(session.queryString("select current_user"));
    String defaultSchema = session.quote(session.queryString("select current_schema()"));
    List<List<String>> allGroups = new ArrayList<>(groups);
    allGroups.add(0, List.of("set lock_timeout = '2s'", "set search_path = " + defaultSchema));
    String grant = "grant select, insert, update, delete on %s to %s";
    allGroups.add(sharedTables.stream().map(table -> grant.formatted(table, user)).toList());
    return TriggerSupport.super.buildScript(session, allGroups, sharedTables);
  }

  private static TriggerDefinition buildDefinition(
      JdbcSession session,
      SchemaSnapshot schema,
      String queue,
      CapturedColumns capture,
      TriggerFunctionBuilder.ColumnChecks checks) {
    Table table = capture.toKeyedTable();
    String qualifier = session.quote(schema.defaultSchema()) + ".";
    String name = TriggerDefinition.buildName(queue, capture.getEventName(), "log");
    String function = qualifier + name + "()";
    String tableName =
        session.quote(new TableName(schema.resolveSchemaName(table.name()), table.name().table()));
    String body = TriggerFunctionBuilder.buildBody(session, qualifier + queue, capture, checks);
    List<String> statements = new ArrayList<>();
    boolean hasStableText = TriggerFunctionBuilder.logsStableText(capture);
    statements.add(
        TriggerFunctionBuilder.buildCreateFunction(session, hasStableText, function, body));
    statements.add("revoke all on function " + function + " from public");
    StringBuilder definition = new StringBuilder(TriggerFastPath.removeFrom(body));
    for (Trigger trigger : table.hasFlag(Table.Flag.NEEDS_ROW_TRIGGERS) ? PER_ROW : PER_STATEMENT) {
      String triggerName =
          TriggerDefinition.buildName(queue, capture.getEventName(), trigger.suffix());
      String event = trigger.clause().formatted(tableName);
      statements.add(
          "create trigger " + triggerName + " after " + event + " execute function " + function);
      statements.add("alter table " + tableName + " enable always trigger " + triggerName);
      definition.append(' ').append(trigger.typeBits()).append('A');
    }
    return new TriggerDefinition(name, table.name(), definition.toString(), "", statements);
  }
}
