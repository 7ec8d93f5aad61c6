package dev.spoor.dialect.postgres;

import dev.spoor.dialect.Catalogs;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.SqlFragment;
import dev.spoor.jdbc.definition.PartitionSupport;
import dev.spoor.model.Table;
import dev.spoor.model.TableName;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Declarative partitioning. A comment tells spoor's partitions from the user's. */
final class PostgresPartitions implements PartitionSupport {
  private static final String COMMENT = "'created by spoor'";

  private static final String PARTITIONS_QUERY =
      """
      select current_schema(), n.nspname, c.relname, m.nspname, p.relname, pg_get_expr(c.relpartbound, c.oid),
        coalesce(pg_get_partkeydef(c.oid), ''), obj_description(c.oid, 'pg_class') is not distinct from %s
      from pg_partition_tree(?::regclass) join pg_class c on c.oid = relid and level > 0 join pg_namespace n on n.oid = c.relnamespace
        join pg_class p on p.oid = parentrelid join pg_namespace m on m.oid = p.relnamespace order by level, c.relname"""
          .formatted(COMMENT);

  private static final String UNUSED_CHECK =
      """
      begin if exists (select from %1$s) or exists (select from pg_index where indrelid = %2$s::regclass and not indisprimary)
        or exists (select from pg_trigger where tgrelid = %2$s::regclass) then raise exception 'the table is in use'; end if; end""";

  @Override
  public Layout readLayout(JdbcSession session, TableName table) {
    String name = session.quote(table);
    List<Partition> partitions = new ArrayList<>();
    Set<Boolean> managed = new HashSet<>();
    session.forEachRow(
        SqlFragment.of(PARTITIONS_QUERY, name),
        row -> {
          partitions.add(
              new Partition(
                  Catalogs.toTableName(row.getString(1), row.getString(2), row.getString(3)),
                  Catalogs.toTableName(row.getString(1), row.getString(4), row.getString(5)),
                  row.getString(6),
                  row.getString(7)));
          managed.add(row.getBoolean(8));
        });
    return new Layout(
        session.queryString("select pg_get_partkeydef(?::regclass)", name),
        partitions,
        !managed.contains(false));
  }

  @Override
  public List<String> buildReplaceTable(JdbcSession session, Table table, String key) {
    String name = session.quote(table.name());
    List<String> statements =
        new ArrayList<>(
            List.of(
                "lock table " + name,
                "do "
                    + session.quoteLiteral(
                        UNUSED_CHECK.formatted(name, session.quoteLiteral(name))),
                "drop table " + name));
    session
        .getDialect()
        .getDdlGenerator()
        .buildCreateTable(session, table)
        .forEach(
            sql ->
                statements.add(sql.startsWith("create table ") ? sql + buildKeyClause(key) : sql));
    return statements;
  }

  @Override
  public List<String> buildCreatePartition(JdbcSession session, Partition partition) {
    String name = session.quote(partition.name());
    List<String> statements = new ArrayList<>();
    statements.add(
        "create table %s partition of %s %s%s"
            .formatted(
                name,
                session.quote(partition.parent()),
                partition.bound(),
                buildKeyClause(partition.key())));
    statements.add("comment on table " + name + " is " + COMMENT);
    statements.addAll(
        PostgresPrivileges.listBackupGrants(session, List.of(partition.name()), List.of(), false));
    return statements;
  }

  private static String buildKeyClause(String key) {
    return key.isEmpty() ? "" : " partition by " + key;
  }
}
