package dev.spoor.dialect.postgres;

import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.spi.CatalogReader.Privilege;
import dev.spoor.model.SchemaSnapshot;
import dev.spoor.model.TableName;
import java.util.List;
import java.util.stream.Stream;

/** Finds missing privileges: of the connected role, and of the roles that make backups. */
final class PostgresPrivileges {
  /** A missing object has a null oid, and will belong to the role that runs the DDL. */
  private static final String BACKUP_GRANTS_QUERY =
      """
      with listed as (
        select s, t, n.oid as namespace, n.nspowner, c.oid, c.relowner
        from (select coalesce(nullif(s, ''), current_schema()) as s, t from unnest(?::text[], ?::text[]) names(s, t)) input
        left join pg_namespace n on n.nspname = s
        left join pg_class c on c.relnamespace = n.oid and c.relname = t),
      relations as (
        select s, t, oid, relowner from listed
        union all
        select s, t || '_id_seq', null, null from listed where oid is null and t ~ '^cdc_event_'
        union all
        select s, q.relname, q.oid, q.relowner from listed
        join pg_depend d on d.refclassid = 'pg_class'::regclass and d.refobjid = listed.oid
          and d.classid = 'pg_class'::regclass and d.deptype = 'i'
        join pg_class q on q.oid = d.objid and q.relkind = 'S'),
      readers as (
        select oid, rolname from pg_roles where not rolsuper and oid in (
          select datdba from pg_database where datname = current_database()
          union
          select relowner from unnest(?::text[]) captured join pg_class on oid = to_regclass(captured))),
      missing(statement, reader, grantor, granted) as (
        select format('grant usage on schema %I to %I', s, rolname), r.oid, nspowner, has_schema_privilege(r.oid, namespace, 'usage')
        from listed, readers r
        union
        select format('grant select on %I.%I to %I', s, t, rolname), r.oid, relowner, has_table_privilege(r.oid, c.oid, 'select')
        from relations c, readers r)
      select statement from missing
      where granted is not true and (? or coalesce(pg_has_role(grantor, 'usage'), not pg_has_role(reader, current_user, 'usage')))
      order by 1""";

  private PostgresPrivileges() {}

  static List<String> findMissing(
      JdbcSession session, SchemaSnapshot schema, Privilege privilege, List<TableName> tables) {
    String errorSql =
        switch (privilege) {
          case READ ->
              "case when not has_table_privilege(c.oid, 'select') then format('may not read it. Run: GRANT SELECT ON %s TO %I', name, current_user) end";
          case WRITE ->
              """
          case when not (select bool_and(has_table_privilege(c.oid, p)) from unnest('{select,insert,update,delete}'::text[]) p)
            then format('may not write to it. Run: GRANT SELECT, INSERT, UPDATE, DELETE ON %s TO %I', name, current_user) end""";
          case TRIGGER ->
              """
          case when not pg_has_role(c.relowner, 'usage') then format(
            'may not manage its triggers, as only its owner can. Set install: manual, or run: GRANT %s TO %I', c.relowner::regrole, current_user) end""";
          case CREATE ->
              """
          case when n.oid is null and not has_database_privilege(current_database(), 'create')
              then format('may not create its schema. Run: GRANT CREATE ON DATABASE %I TO %I', current_database(), current_user)
            when not has_schema_privilege(n.oid, 'create')
              then format('may not create it. Run: GRANT CREATE ON SCHEMA %I TO %I', s, current_user) end""";
        };
    List<String> errors =
        session.queryStrings(
            """
        select format('%%s: role "%%s" %%s', label, current_user, error)
        from unnest(?::text[], ?::text[], ?::text[]) required(s, t, label)
        left join pg_namespace n on n.nspname = s left join pg_class c on c.relnamespace = n.oid and c.relname = t,
        lateral format('%%I.%%I', s, t) name,
        lateral (select case when not has_schema_privilege(n.oid, 'usage')
          then format('may not use its schema. Run: GRANT USAGE ON SCHEMA %%I TO %%I', s, current_user) else %s end) f(error)
        where error is not null"""
                .formatted(errorSql),
            tables.stream().map(schema::resolveSchemaName).toArray(String[]::new),
            tables.stream().map(TableName::table).toArray(String[]::new),
            tables.stream().map(TableName::toString).toArray(String[]::new));
    return privilege == Privilege.CREATE
        ? Stream.concat(
                errors.stream(),
                PostgresPublications.checkNewTables(session, schema, tables).stream())
            .toList()
        : errors;
  }

  /** Returns the grants that {@code pg_dump} needs, since it fails on any unreadable object. */
  static List<String> listBackupGrants(
      JdbcSession session,
      List<TableName> tables,
      List<TableName> capturedTables,
      boolean forAdministrator) {
    return session.queryStrings(
        BACKUP_GRANTS_QUERY,
        tables.stream().map(TableName::schema).toArray(String[]::new),
        tables.stream().map(TableName::table).toArray(String[]::new),
        capturedTables.stream().map(session::quote).toArray(String[]::new),
        forAdministrator);
  }
}
