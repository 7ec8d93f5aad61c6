package dev.spoor.dialect.postgres;

import static java.util.stream.Collectors.joining;

import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.SqlFragment;
import dev.spoor.model.Table;
import dev.spoor.model.TableName;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.commons.lang3.StringUtils;

/**
 * A table or a partition, as far as publishing it is concerned.
 *
 * @param rootOid the oid of the partitioned table that has its rows, or else its own
 * @param name its quoted name, with its schema
 * @param identity what follows {@code REPLICA IDENTITY} in the statement that sets the current one
 * @param hasPrimaryKey whether it has one that serves as the default replica identity
 * @param membership changes whenever it joins the job's publication; empty unless that lists it
 * @param ownerGrant the statement that spoor's role needs to alter it, or empty
 * @param rejectsFullIdentity whether its updates fail with REPLICA IDENTITY FULL, in a publication
 * @param needsFullIdentity whether another publication relies on REPLICA IDENTITY FULL
 * @param columnTypes the type oid of each column, by name
 * @param indexIdentities the identity that each of its unique indexes could be
 * @param keyOid changes if its key is dropped and added again; rows may have shared a key in
 *     between
 * @param filteredColumns those that a column list or a row filter in the job's publication
 *     withholds
 */
record PublishedRelation(
    long oid,
    long rootOid,
    String name,
    boolean isPartitioned,
    boolean isLogged,
    String identity,
    boolean hasPrimaryKey,
    String membership,
    String ownerGrant,
    boolean rejectsFullIdentity,
    boolean needsFullIdentity,
    Map<String, Integer> columnTypes,
    List<String> indexIdentities,
    long keyOid,
    boolean hasDeferrableKey,
    Map<String, Integer> columnNumbers,
    List<String> filteredColumns) {
  static final String FULL = "full";
  static final String DEFAULT = "default";

  private static final String QUERY =
      """
      with own as (select oid from pg_publication where pubname = ?),
      other as materialized (
        select r.relid, p.pubname, %s as omits_generated from pg_publication p,
          lateral (select relid from pg_get_publication_tables(p.pubname::text)) r
        where p.pubname <> ? and (p.pubupdate or p.pubdelete)),
      listed(oid) as (
        select coalesce(t.relid, root)::oid from unnest(?::text[]::regclass[]) root left join lateral pg_partition_tree(root) t on true
        union select prrelid from pg_publication_rel where prpubid = (select oid from own)
        union select unnest(?::text::oid[]))
      select c.oid, coalesce(pg_partition_root(c.oid)::oid, c.oid), format('%%I.%%I', n.nspname, c.relname), c.relkind = 'p',
        c.relkind in ('r', 'p') and c.relpersistence = 'p',
        case c.relreplident when 'f' then 'full' when 'd' then 'default' else coalesce((
          select format('using index %%I', x.relname) from pg_index i join pg_class x on x.oid = i.indexrelid
          where i.indrelid = c.oid and i.indisreplident), 'nothing') end,
        k.present,
        coalesce((select r.oid || '/' || r.xmin from pg_publication_rel r where prrelid = c.oid and prpubid = (select oid from own)), ''),
        case when pg_has_role(c.relowner, 'usage') then '' else format('GRANT %%s TO %%I', c.relowner::regrole, current_user) end,
        %s or exists (select from pg_attribute a where a.attrelid = c.oid and not a.attisdropped and (a.attgenerated = 'v'
          or a.attgenerated = 's' and exists (select from other where relid = any (k.family) and omits_generated))),
        exists (select from other where relid = any (k.family) and (pubname ~ '^spoor_' or not k.present)) or %s,
        array(select attname::text from pg_attribute where attrelid = c.oid and attnum > 0 and not attisdropped order by attnum),
        array(select atttypid::int from pg_attribute where attrelid = c.oid and attnum > 0 and not attisdropped order by attnum),
        array(select format('using index %%I', x.relname) from pg_index i join pg_class x on x.oid = i.indexrelid
          where i.indrelid = c.oid and i.indisunique),
        coalesce((select oid from pg_constraint where conrelid = c.oid and contype = 'p'),
          (select indexrelid from pg_index where indrelid = c.oid and indisunique
            order by indisvalid and indimmediate and indpred is null and indexprs is null and not exists (
              select from pg_attribute where attrelid = c.oid and attnum = any (indkey[0:indnkeyatts - 1]) and not attnotnull) desc,
            indexrelid limit 1), 0),
        exists (select from pg_index where indrelid = c.oid and indisprimary and not indimmediate),
        array(select attnum::int from pg_attribute where attrelid = c.oid and attnum > 0 and not attisdropped order by attnum),
        %s
      from listed join pg_class c on c.oid = listed.oid::oid join pg_namespace n on n.oid = c.relnamespace,
        lateral (select exists (select from pg_index where indrelid = c.oid and indisprimary and indimmediate),
          c.oid || array(select relid::oid from pg_partition_ancestors(c.oid))) k(present, family)
      order by c.oid""";

  /** Takes {@code prattrs} for a column list, or {@code prqual} for a row filter. */
  private static final String RESTRICTION_CONDITION =
      """
      exists (select from pg_publication_rel r join pg_publication p on p.oid = prpubid
        where prrelid = any (k.family) and %s is not null and (pubupdate or pubdelete))""";

  private static final String FILTERED_COLUMNS =
      """
      array(select attname::text from pg_publication_rel r join pg_attribute on attrelid = prrelid
        where prrelid = c.oid and prpubid = (select oid from own)
          and (prqual is not null or attgenerated = '' and attnum <> all (prattrs::int2[])))""";

  /**
   * Reads {@code tables} with their partitions, the members of {@code publication}, and {@code
   * oids}.
   */
  static List<PublishedRelation> readRelations(
      JdbcSession session, String publication, List<TableName> tables, Set<Long> oids) {
    int version = PostgresDialect.getMajorVersion(session);
    String query =
        QUERY.formatted(
            version >= 18 ? "p.pubgencols <> 's'" : "false",
            version >= 15 ? RESTRICTION_CONDITION.formatted("prattrs") : "false",
            version >= 15 ? RESTRICTION_CONDITION.formatted("prqual") : "false",
            version >= 15 ? FILTERED_COLUMNS : "'{}'::text[]");
    return session.queryList(
        SqlFragment.of(
            query,
            publication,
            publication,
            tables.stream().map(session::quote).toArray(String[]::new),
            oids.stream().map(String::valueOf).collect(joining(",", "{", "}"))),
        PublishedRelation::readRelation);
  }

  private static PublishedRelation readRelation(ResultSet row) throws SQLException {
    String[] names = (String[]) row.getArray(12).getArray();
    Integer[] types = (Integer[]) row.getArray(13).getArray();
    Map<String, Integer> columnTypes = new LinkedHashMap<>();
    Integer[] numbers = (Integer[]) row.getArray(17).getArray();
    Map<String, Integer> columnNumbers = new HashMap<>();
    for (int i = 0; i < names.length; i++) {
      columnNumbers.put(names[i], numbers[i]);
      columnTypes.put(names[i], types[i]);
    }
    return new PublishedRelation(
        row.getLong(1),
        row.getLong(2),
        row.getString(3),
        row.getBoolean(4),
        row.getBoolean(5),
        row.getString(6),
        row.getBoolean(7),
        row.getString(8),
        row.getString(9),
        row.getBoolean(10),
        row.getBoolean(11),
        columnTypes,
        List.of((String[]) row.getArray(14).getArray()),
        row.getLong(15),
        row.getBoolean(16),
        columnNumbers,
        List.of((String[]) row.getArray(18).getArray()));
  }

  /** A table's schema version starts with its oid. */
  static long parseOid(Table table) {
    return Long.parseLong(StringUtils.substringBefore(table.schemaVersion(), ' '));
  }

  boolean isMember() {
    return !membership.isEmpty();
  }

  /**
   * Whether updates of the published relation succeed under {@code candidate}, which is not FULL.
   */
  boolean isIdentifiedBy(String candidate) {
    return candidate.equals(DEFAULT) ? hasPrimaryKey : candidate.startsWith("using index");
  }

  String buildIdentitySql(String newIdentity) {
    return "alter table %s replica identity %s".formatted(name, newIdentity);
  }

  /**
   * {@code action} is {@code add} or {@code drop}. ONLY leaves out the tables that inherit from it.
   */
  String buildMembershipSql(String publication, String action) {
    return "alter publication %s %s table only %s".formatted(publication, action, name);
  }

  /**
   * Returns the statements that take it out of {@code publication}, and give it its former
   * identity.
   */
  List<String> listRemovalDdl(String publication, PublicationRecord stored) {
    List<String> ddl = new ArrayList<>();
    if (isMember()) {
      ddl.add(buildMembershipSql(publication, "drop"));
    }
    String original = stored.identities().get(oid);
    if (original != null && !original.equals(FULL) && identity.equals(FULL) && !needsFullIdentity) {
      ddl.add(
          buildIdentitySql(
              indexIdentities.contains(original) || !original.startsWith("using")
                  ? original
                  : DEFAULT));
    }
    return ddl;
  }
}
