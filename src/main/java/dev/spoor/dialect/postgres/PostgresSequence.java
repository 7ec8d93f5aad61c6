package dev.spoor.dialect.postgres;

import dev.spoor.dialect.Catalogs;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.SqlFragment;
import dev.spoor.model.TableName;
import java.util.List;

/**
 * One use of a sequence.
 *
 * @param name quoted, and qualified unless it is on the search path
 * @param table the table of {@code column}, or else the sequence's own name
 * @param column the column that the sequence fills; empty for the sequence by itself
 * @param options the options of {@code CREATE SEQUENCE}, without the data type
 * @param exclusive whether a column owns it, and no other uses it
 * @param shared whether several columns use it
 */
record PostgresSequence(
    String name,
    TableName table,
    String column,
    String dataType,
    String options,
    long increment,
    boolean readable,
    boolean exclusive,
    boolean shared) {
  private static final String QUERY =
      """
      with uses as (
        select objid as seq, refobjid as rel, refobjsubid as num from pg_depend
        where classid = 'pg_class'::regclass and refclassid = 'pg_class'::regclass and deptype = 'i' and refobjsubid > 0
        union select d.refobjid, a.adrelid, a.adnum from pg_depend d join pg_attrdef a on a.oid = d.objid
        join pg_sequence on seqrelid = d.refobjid join pg_class t on t.oid = a.adrelid and not t.relispartition
        where d.classid = 'pg_attrdef'::regclass and d.refclassid = 'pg_class'::regclass and pg_get_expr(adbin, adrelid) ~ '^nextval\\('),
      s as (
        select q.*, (select count(*) from uses where seq = seqrelid) as use_count,
          exists (select from pg_depend where classid = 'pg_class'::regclass and objid = seqrelid and refobjsubid > 0) as owned
        from pg_sequence q)
      select seqrelid::regclass::text, n.nspname, c.relname, coalesce(a.attname, ''), format_type(seqtypid, null),
        format('increment by %s minvalue %s maxvalue %s start with %s cache %s %s', seqincrement, seqmin, seqmax, seqstart, seqcache,
          case when seqcycle then 'cycle' else 'no cycle' end),
        seqincrement, has_sequence_privilege(seqrelid, 'select') and has_schema_privilege(n.oid, 'usage'),
        owned and use_count = 1, use_count > 1, current_schema()
      from s join lateral (select rel, num from uses where seq = seqrelid
        union all select seqrelid, null where not (owned and use_count = 1)) u on true
      join pg_class c on c.oid = u.rel join pg_namespace n on n.oid = c.relnamespace
      left join pg_attribute a on a.attrelid = u.rel and a.attnum = u.num
      where c.relpersistence <> 't' order by 1, 2, 3, 4""";

  static List<PostgresSequence> readAll(JdbcSession session) {
    return session.queryList(
        SqlFragment.of(QUERY),
        row ->
            new PostgresSequence(
                row.getString(1),
                Catalogs.toTableName(row.getString(11), row.getString(2), row.getString(3)),
                row.getString(4),
                row.getString(5),
                row.getString(6),
                row.getLong(7),
                row.getBoolean(8),
                row.getBoolean(9),
                row.getBoolean(10)));
  }

  String buildCreateSql() {
    return "create sequence if not exists %s as %s %s".formatted(name, dataType, options);
  }
}
