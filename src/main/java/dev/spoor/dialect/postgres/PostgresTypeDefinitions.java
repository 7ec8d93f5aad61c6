package dev.spoor.dialect.postgres;

import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.definition.SchemaObject.Kind;
import dev.spoor.jdbc.definition.TableDefinition;
import dev.spoor.jdbc.definition.TableDefinition.Attribute;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.StringJoiner;

/** The enums, domains, ranges and composite types that columns use. */
final class PostgresTypeDefinitions {
  private static final String MUTABLE_TYPE = "a change of its type's definition could not follow";

  /** Continues the tables' CTE. Lists each column's types, each after those that it is made of. */
  static final String QUERY =
      """
      , y(rel, num, type, depth) as (
        select attrelid, attnum, atttypid, 0 from t join pg_attribute on attrelid = t.oid
        where attnum > 0 and not attisdropped and atttypid >= 16384
        union all select rel, num, part, depth + 1 from y join pg_type p on p.oid = y.type, lateral (
          select p.typbasetype union select p.typelem union select rngsubtype from pg_range where rngtypid = p.oid
          union select atttypid from pg_attribute where attrelid = p.typrelid and attnum > 0) parts(part)
        where part >= 16384)
      select t.nspname, t.relname, a.attname, depth, format_type(a.atttypid, a.atttypmod), p.oid::regtype::text,
        case when not pg_type_is_visible(p.oid) then p.typnamespace::regnamespace::text end,
        case when p.typtype = 'e' then array(select enumlabel::text from pg_enum where enumtypid = p.oid order by enumsortorder) end,
        case when exists (select from pg_depend where classid = 'pg_type'::regclass and objid = p.oid and deptype = 'e') then null
          when p.typtype = 'd' then concat_ws(' ', 'create domain', p.oid::regtype, 'as', format_type(p.typbasetype, p.typtypmod),
            'collate ' || nullif(nullif(p.typcollation, 0), 100)::regcollation, 'default ' || p.typdefault, case when p.typnotnull then 'not null' end,
            (select string_agg(format('constraint %I %s', conname, pg_get_constraintdef(oid)), ' ' order by conname)
             from pg_constraint where contypid = p.oid and contype = 'c' and convalidated))
          when p.typtype = 'r' then (select format('create type %s as range (subtype = %s)', p.oid::regtype, rngsubtype::regtype) from pg_range where rngtypid = p.oid)
          when p.typtype = 'c' then (select format('create type %s as (%s)', p.oid::regtype, string_agg(format('%I %s', attname, format_type(atttypid, atttypmod)), ', ' order by attnum))
            from pg_attribute where attrelid = p.typrelid and attnum > 0 and not attisdropped) end,
        exists (select from y other join pg_type o on o.oid = other.type where (other.rel, other.num) = (y.rel, y.num) and o.typtype in ('d', 'c')),
        p.typtype = 'd' and (p.typnotnull or p.typdefault is not null or exists (select from pg_constraint where contypid = p.oid))
      from y join t on t.oid = rel join pg_attribute a on a.attrelid = rel and a.attnum = num join pg_type p on p.oid = y.type
      order by rel, num, depth desc, p.oid""";

  private PostgresTypeDefinitions() {}

  /** Adds a row of {@link #QUERY} to {@code table}. */
  static void readType(JdbcSession session, TableDefinition table, ResultSet row)
      throws SQLException {
    String column = row.getString(3);
    String name = row.getString(6);
    boolean isColumnType = row.getInt(4) == 0;
    String createSchema =
        row.getString(7) == null ? "" : "create schema if not exists " + row.getString(7) + "; ";
    if (row.getArray(8) != null) {
      List<String> labels = List.of((String[]) row.getArray(8).getArray());
      table.addAttribute(
          Kind.PREREQUISITE, name, createSchema + buildCreateEnum(session, name, labels));
      if (isColumnType) {
        table.enumLabels().put(column, labels);
      }
    } else if (row.getString(9) != null) {
      String sql = createSchema + buildCreateIfAbsent(session, row.getString(9));
      table
          .attributes()
          .add(
              new Attribute(
                  Kind.PREREQUISITE, name, sql, "", row.getBoolean(10) ? MUTABLE_TYPE : ""));
    }
    if (isColumnType) {
      String nativeFeature =
          row.getBoolean(11) ? "the default and constraints of the domain " + name : "";
      table
          .attributes()
          .add(
              new Attribute(
                  Kind.TYPE,
                  column,
                  row.getString(5),
                  nativeFeature,
                  row.getBoolean(10) ? MUTABLE_TYPE : ""));
    }
  }

  /** Returns SQL that creates the enum, or adds the labels that it lacks at their positions. */
  static String buildCreateEnum(JdbcSession session, String name, List<String> labels) {
    List<String> literals = labels.stream().map(session::quoteLiteral).toList();
    StringJoiner sql = new StringJoiner("; ");
    sql.add(
        buildCreateIfAbsent(
            session, "create type %s as enum (%s)".formatted(name, String.join(", ", literals))));
    for (int i = literals.size() - 1; i >= 0; i--) {
      String position = i + 1 < literals.size() ? " before " + literals.get(i + 1) : "";
      sql.add("alter type " + name + " add value if not exists " + literals.get(i) + position);
    }
    return sql.toString();
  }

  private static String buildCreateIfAbsent(JdbcSession session, String statement) {
    return "do "
        + session.quoteLiteral(
            "begin " + statement + "; exception when duplicate_object then null; end");
  }
}
