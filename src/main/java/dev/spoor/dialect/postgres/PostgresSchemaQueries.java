package dev.spoor.dialect.postgres;

import static dev.spoor.dialect.Catalogs.queryGroups;
import static dev.spoor.dialect.Catalogs.toTableName;
import static java.util.stream.Collectors.joining;

import dev.spoor.error.ConnectionRole;
import dev.spoor.jdbc.EnumSetMapper;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.SqlFragment;
import dev.spoor.model.Column;
import dev.spoor.model.ColumnType;
import dev.spoor.model.ForeignKey;
import dev.spoor.model.ForeignKey.ReferentialAction;
import dev.spoor.model.SchemaSnapshot;
import dev.spoor.model.Table;
import dev.spoor.model.Table.UniqueKey;
import dev.spoor.model.TableName;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Reads tables from {@code pg_catalog}. A source lists no partitions, since their root has their
 * rows.
 */
final class PostgresSchemaQueries {
  private static final String TABLES_CTE =
      """
      with recursive t as (
        select c.oid, c.xmin, c.relname, c.relkind, c.relfilenode, c.reltuples, c.relpersistence, c.relam, c.relhasrules, n.nspname
        from pg_class c join pg_namespace n on n.oid = c.relnamespace
        where c.relkind in ('r', 'p') and not (c.relispartition and %s) and c.oid >= 16384
          and n.nspname !~ '^(pg_|information_schema$)')
      """;

  /** A catalog row gets a new xmin from DDL, but not from VACUUM. */
  private static final String SCHEMA_VERSION_QUERY =
      """
      select concat_ws(' ',
        (select sum(hashtextextended(concat_ws(' ', c.oid, c.xmin, c.relfilenode, c.relnamespace::regnamespace,
             (select sum(hashtext(a.xmin::text)) from pg_attribute a where a.attrelid = c.oid and a.attnum > 0 and c.relkind <> 'i')), 0))
           from pg_class c where c.oid >= 16384 and c.relkind in ('r', 'p', 'i', 'c') and c.relpersistence <> 't'
             and c.relnamespace <> 'pg_toast'::regnamespace),
        (select sum(hashtext(concat_ws(' ', g.oid, g.xmin, (select p.xmin from pg_proc p where p.oid = g.tgfoid)))) from pg_trigger g),
        (select sum(hashtext(e.xmin::text)) from pg_enum e),
        (select sum(hashtext(k.oid::text)) from pg_constraint k where k.contype = 'n' and not k.convalidated),
        (select count(*) from pg_subscription_rel))""";

  /**
   * A NOT NULL constraint that is not yet valid applies to writes, but old rows may be null. A
   * source column's version changes with each label or attribute of its type, at any depth, even if
   * a later change reverts it: the WAL has the text from the time of a write.
   */
  private static final String COLUMNS_QUERY =
      """
        , a as (
          select attrelid, attnum, atttypid as type, atttypmod as modifier from pg_attribute
          where attrelid in (select oid from t) and attnum > 0 and not attisdropped
          union all
          select attrelid, attnum, typbasetype, typtypmod from a join pg_type on oid = type where typtype = 'd'),
      nested(root, type) as (
        select type, type from a where type >= 16384 and ?
        union
        select root, refobjid from nested join pg_type y on y.oid = type join pg_depend on objid in (y.oid, y.typrelid)
        where classid in ('pg_type'::regclass, 'pg_class'::regclass) and refclassid = 'pg_type'::regclass),
      altered as (
        select root, sum(hashtext(member.version::text)) as version from nested join pg_type y on y.oid = type, lateral (
          select xmin from pg_enum where enumtypid = y.oid
          union all select xmin from pg_attribute where attrelid = y.typrelid and attnum > 0) member(version)
        where not member.version = y.xmin group by root)
        select a.attrelid, c.attname,
          case when y.typnamespace = 'pg_catalog'::regnamespace or not pg_type_is_visible(y.oid) then ''
               else y.typnamespace::regnamespace || '.' end || format_type(a.type, a.modifier),
          y.typtype = 'e',
          c.attnotnull and not (? and (a.attrelid, a.attnum) in (select conrelid, conkey[1] from pg_constraint where contype = 'n' and not convalidated)),
          c.atthasdef or c.attidentity <> '', c.attgenerated <> '', c.attidentity = 'a',
          not coalesce((select collisdeterministic from pg_collation where oid = c.attcollation), true), c.attgenerated = 'v',
          concat_ws(' ', a.attnum, (select string_agg(enumlabel, ',' order by oid) from pg_enum where enumtypid in (y.oid, y.typelem)), altered.version),
        y.typtype = 'b' and y.typcategory <> 'A' and y.oid >= 16384 and not pg_type_is_visible(y.oid)
        from a join pg_attribute c using (attrelid, attnum) join pg_type y on y.oid = a.type left join altered on root = a.type
        where y.typtype <> 'd' order by a.attrelid, a.attnum""";

  /** ON CONFLICT can use neither a deferrable key nor one WITHOUT OVERLAPS. */
  private static final String INDEXES_QUERY =
      """
        select i.indrelid, i.indisprimary and (i.indimmediate and not i.indisexclusion or ?),
          i.indpred is null and i.indexprs is null and i.indimmediate and (not i.indisexclusion or ?),
          array(select attname::text from pg_attribute a where a.attrelid = i.indrelid and a.attnum > 0
                  and (a.attnum = any (i.indkey[0:i.indnkeyatts - 1]) or i.indexprs is not null and exists (
                    select from pg_depend d where d.objid = i.indexrelid and d.refobjid = i.indrelid and d.refobjsubid = a.attnum))
                order by array_position(i.indkey::int2[], a.attnum))
        from pg_index i join t on t.oid = i.indrelid where i.indisunique and i.indisvalid order by i.indexrelid""";

  private static final String FOREIGN_KEYS_QUERY =
      """
      select c.oid, c.nspname, c.relname, p.nspname, p.relname, k.confdeltype, k.confupdtype,
        array(select attname::text from pg_attribute where attrelid = k.conrelid and attnum = any (k.conkey) order by array_position(k.conkey, attnum)),
        array(select attname::text from pg_attribute where attrelid = k.confrelid and attnum = any (k.confkey) order by array_position(k.confkey, attnum))
      from pg_constraint k join t c on c.oid = k.conrelid join t p on p.oid = k.confrelid
      where k.contype = 'f' order by k.oid""";

  private static final String TABLES_QUERY =
      """
        select t.oid, t.nspname, t.relname, t.relkind = 'p',
          t.relkind = 'p' or exists (select from pg_inherits where t.oid in (inhrelid, inhparent))
            or exists (select from pg_subscription_rel where srrelid = t.oid),
          row_security_active(t.oid),
          exists (select from pg_depend where classid = 'pg_class'::regclass and objid = t.oid and deptype = 'e'),
          case when t.relkind = 'p' then coalesce(parts.untrusted, false)
            else t.relpersistence <> 'p' or t.relam <> (select oid from pg_am where amname = 'heap') end,
          t.oid in (select tgrelid from pg_trigger where tgtype & 7 = 7
          union select pg_partition_ancestors(tgrelid) from pg_trigger where tgtype & 7 = 7),
          concat_ws(' ', t.oid, t.relfilenode, parts.files), greatest(t.reltuples, parts.estimate, 0)::bigint,
          case when t.relkind = 'p' then coalesce(parts.unlogged, false) else t.relpersistence <> 'p' end,
        t.relhasrules and t.relkind in ('r', 'p')
        from t, lateral (
          select string_agg(p.relfilenode || '/' || coalesce(i.xmin::text, ''), ' ' order by p.oid) as files,
            sum(p.reltuples) filter (where isleaf) as estimate,
            bool_or(p.relkind <> 'r' or p.relpersistence <> 'p' or p.relam <> (select oid from pg_am where amname = 'heap'))
              filter (where p.relkind <> 'p') as untrusted,
            bool_or(p.relkind = 'r' and p.relpersistence <> 'p') as unlogged
          from pg_partition_tree(case when t.relkind = 'p' then t.oid end) join pg_class p on p.oid = relid
          left join pg_inherits i on i.inhrelid = p.oid) parts
        order by t.nspname, t.relname""";

  private record ColumnRow(Column column, String version) {}

  private record IndexRow(boolean primary, UniqueKey key) {}

  private PostgresSchemaQueries() {}

  static SchemaSnapshot readSchema(JdbcSession session) {
    String schemaVersion = readSchemaVersion(session);
    String defaultSchema = session.queryString("select current_schema()");
    boolean isSource = session.getPool().getRole() == ConnectionRole.SOURCE;
    String tablesCte = TABLES_CTE.formatted(isSource);
    SqlFragment columnsQuery = SqlFragment.of(tablesCte + COLUMNS_QUERY, isSource, isSource);
    SqlFragment indexesQuery = SqlFragment.of(tablesCte + INDEXES_QUERY, isSource, isSource);
    SqlFragment keysQuery = SqlFragment.of(tablesCte + FOREIGN_KEYS_QUERY);
    var columns = queryGroups(session, columnsQuery, PostgresSchemaQueries::readColumn);
    var indexes = queryGroups(session, indexesQuery, PostgresSchemaQueries::readIndex);
    var foreignKeys = queryGroups(session, keysQuery, row -> readForeignKey(row, defaultSchema));
    List<Table> tables =
        session.queryList(
            SqlFragment.of(tablesCte + TABLES_QUERY),
            row -> readTable(row, defaultSchema, columns, indexes, foreignKeys));
    return SchemaSnapshot.of(defaultSchema, Set.of(), tables, schemaVersion);
  }

  static String readSchemaVersion(JdbcSession session) {
    // The parameter makes the driver keep the statement prepared.
    return session.queryString(SCHEMA_VERSION_QUERY + " where ?", true);
  }

  static Map<TableName, Integer> countStableColumns(JdbcSession session, SchemaSnapshot schema) {
    String query =
        """
        select nspname, relname, coalesce(min(attnum) filter (where attisdropped) - 1, max(attnum))
        from t join pg_attribute on attrelid = t.oid and attnum > 0 group by 1, 2""";
    Map<TableName, Integer> counts = new HashMap<>();
    session.forEachRow(
        SqlFragment.of(TABLES_CTE.formatted(true) + query),
        row ->
            counts.put(
                toTableName(schema.defaultSchema(), row.getString(1), row.getString(2)),
                row.getInt(3)));
    return counts;
  }

  /** Builds the table in {@code row} from the maps, whose keys are table oids. */
  private static Table readTable(
      ResultSet row,
      String defaultSchema,
      Map<String, List<ColumnRow>> columnsByOid,
      Map<String, List<IndexRow>> indexesByOid,
      Map<String, List<ForeignKey>> foreignKeysByOid)
      throws SQLException {
    String oid = row.getString(1);
    List<ColumnRow> columns = columnsByOid.getOrDefault(oid, List.of());
    List<IndexRow> indexes = indexesByOid.getOrDefault(oid, List.of());
    Set<Table.Flag> flags =
        EnumSetMapper.readFlags(
            row,
            4,
            Table.Flag.PARTITIONED,
            Table.Flag.NEEDS_ROW_TRIGGERS,
            Table.Flag.ROW_SECURITY,
            Table.Flag.EXCLUDED_BY_DEFAULT,
            Table.Flag.INCOMPLETE_CAPTURE,
            Table.Flag.HAS_BEFORE_INSERT_TRIGGER);
    flags.addAll(EnumSetMapper.readFlags(row, 12, Table.Flag.NOT_DURABLE, Table.Flag.HAS_RULES));
    String columnVersions = columns.stream().map(c -> " " + c.version()).collect(joining());
    // Stored fingerprints of tables without columns contain "null".
    String version = row.getString(10) + (columns.isEmpty() ? "null" : columnVersions);
    return new Table(
            toTableName(defaultSchema, row.getString(2), row.getString(3)),
            columns.stream().map(ColumnRow::column).toList(),
            indexes.stream()
                .filter(IndexRow::primary)
                .flatMap(i -> i.key().columns().stream())
                .toList(),
            indexes.stream().filter(i -> !i.primary()).map(IndexRow::key).toList(),
            foreignKeysByOid.getOrDefault(oid, List.of()),
            flags,
            version,
            row.getLong(11))
        .withBestKey();
  }

  private static ColumnRow readColumn(ResultSet row) throws SQLException {
    ColumnType type = PostgresTypeParser.parseType(row.getString(3), row.getBoolean(4));
    Set<Column.Flag> flags =
        EnumSetMapper.readFlags(
            row,
            5,
            Column.Flag.NOT_NULL,
            Column.Flag.DEFAULTED,
            Column.Flag.GENERATED,
            Column.Flag.IDENTITY,
            Column.Flag.INEXACT_EQUALITY,
            Column.Flag.NOT_VISIBLE_TO_TRIGGERS);
    flags.addAll(EnumSetMapper.readFlags(row, 12, Column.Flag.EXTERNAL_COMPARISON));
    if (hasInexactEquality(type)) {
      flags.add(Column.Flag.INEXACT_EQUALITY);
    }
    return new ColumnRow(new Column(row.getString(2), type, flags), row.getString(11));
  }

  /** Whether different values of {@code type} can be equal, as 1.0 and 1.00 or 0 and -0 are. */
  static boolean hasInexactEquality(ColumnType type) {
    return switch (type.category()) {
      case OTHER, ARRAY, FLOAT, DOUBLE, JSON -> true;
      case DECIMAL -> type.size() == 0;
      default -> type.declared().equals("bpchar");
    };
  }

  private static IndexRow readIndex(ResultSet row) throws SQLException {
    return new IndexRow(row.getBoolean(2), new UniqueKey(readNames(row, 4), row.getBoolean(3)));
  }

  private static ForeignKey readForeignKey(ResultSet row, String defaultSchema)
      throws SQLException {
    return new ForeignKey(
        toTableName(defaultSchema, row.getString(2), row.getString(3)),
        readNames(row, 8),
        toTableName(defaultSchema, row.getString(4), row.getString(5)),
        readNames(row, 9),
        parseAction(row.getString(6)),
        parseAction(row.getString(7)),
        false);
  }

  private static ReferentialAction parseAction(String code) {
    return switch (code) {
      case "c" -> ReferentialAction.CASCADE;
      case "n", "d" -> ReferentialAction.SET_NULL_OR_DEFAULT;
      default -> ReferentialAction.RESTRICT;
    };
  }

  private static List<String> readNames(ResultSet row, int index) throws SQLException {
    return List.of((String[]) row.getArray(index).getArray());
  }
}
