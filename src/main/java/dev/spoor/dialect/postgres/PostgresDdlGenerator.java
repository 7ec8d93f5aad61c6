package dev.spoor.dialect.postgres;

import static dev.spoor.dialect.Catalogs.toTableName;
import static dev.spoor.dialect.postgres.PostgresTypeParser.stripModifiers;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.SqlFragment;
import dev.spoor.jdbc.spi.DdlGenerator;
import dev.spoor.jdbc.spi.TriggerDefinition;
import dev.spoor.model.Column;
import dev.spoor.model.ColumnType;
import dev.spoor.model.ForeignKey;
import dev.spoor.model.SchemaSnapshot;
import dev.spoor.model.Table;
import dev.spoor.model.TableName;
import dev.spoor.model.TypeCategory;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;

/** Maps source types to PostgreSQL types, and builds PostgreSQL's DDL. */
final class PostgresDdlGenerator extends DdlGenerator {
  private static final Set<String> SYSTEM_COLUMNS =
      Set.of("tableoid", "xmin", "cmin", "xmax", "cmax", "ctid");

  @Override
  public ColumnType chooseType(ColumnType source, Table table, boolean inKey) {
    if (source.dialectName().equals(PostgresDialect.NAME) && PostgresTypeParser.isBuiltIn(source)) {
      return source;
    }
    String precision = source.scale() < 6 ? "(" + source.scale() + ")" : "";
    return PostgresTypeParser.parseType(
        switch (source.category()) {
          case BOOLEAN -> "boolean";
          case INTEGER ->
              source.size() <= 16 ? "smallint" : source.size() <= 32 ? "integer" : "bigint";
          case DECIMAL ->
              source.size() > 0 && source.scale() <= source.size()
                  ? "numeric(%d,%d)".formatted(source.size(), source.scale())
                  : "numeric";
          case FLOAT -> "real";
          case DOUBLE -> "double precision";
          case BINARY, BITS -> "bytea";
          case TEXT -> source.size() > 0 ? "character varying(" + source.size() + ")" : "text";
          case DATE -> "date";
          case TIME -> "time" + precision + " without time zone";
          case TIMESTAMP -> "timestamp" + precision + " without time zone";
          case INSTANT -> "timestamp" + precision + " with time zone";
          case UUID -> "uuid";
          case JSON -> "jsonb";
          case ARRAY -> "text[]";
          case ENUM, OTHER, ANY -> "text";
        },
        false);
  }

  @Override
  public TableName resolveTableName(TableName expected, SchemaSnapshot schema) {
    return toTableName(schema.defaultSchema(), expected.schema(), expected.table());
  }

  @Override
  public Optional<ColumnType> parseDeclaredType(JdbcSession session, String declaration) {
    return PostgresTypeParser.resolveType(session, declaration);
  }

  @Override
  public String sanitizeTableName(String name) {
    return name.isEmpty() ? "_" : name;
  }

  @Override
  public String sanitizeColumnName(String name) {
    return name.isEmpty() || SYSTEM_COLUMNS.contains(name) ? name + "_" : name;
  }

  @Override
  public Optional<String> suggestDeferredForeignKey(JdbcSession session, ForeignKey key) {
    String query =
        """
        select conname from pg_constraint
        where contype = 'f' and conrelid = ?::regclass and confrelid = ?::regclass and not condeferrable
          and (select attname from pg_attribute where attrelid = conrelid and attnum = conkey[1]) = ?""";
    String child = session.quote(key.child());
    return session
        .queryStrings(query, child, session.quote(key.parent()), key.columns().get(0))
        .stream()
        .map(
            name ->
                "ALTER TABLE %s ALTER CONSTRAINT %s DEFERRABLE"
                    .formatted(child, session.quote(name)))
        .reduce((first, second) -> first + "; " + second);
  }

  @Override
  public String foldColumnName(String name) {
    return name;
  }

  @Override
  public boolean isTooLong(String identifier) {
    return identifier.getBytes(UTF_8).length > 63;
  }

  @Override
  public List<String> buildCreateTable(JdbcSession session, Table table) {
    List<String> statements = new ArrayList<>();
    String schema = table.name().schema();
    if (!schema.isEmpty()
        && session.queryStrings("select 1 from pg_namespace where nspname = ?", schema).isEmpty()) {
      statements.add("create schema if not exists " + session.quote(schema));
    }
    statements.addAll(super.buildCreateTable(session, table));
    if (table.key().isEmpty()) {
      // Without a replica identity, a publication for all tables makes deletes fail.
      statements.add("alter table " + session.quote(table.name()) + " replica identity full");
    }
    statements.addAll(
        PostgresPrivileges.listBackupGrants(session, List.of(table.name()), List.of(), false));
    return statements;
  }

  @Override
  public List<String> buildAlterTable(
      JdbcSession session,
      Table table,
      List<Column> changed,
      List<String> key,
      boolean keepValues) {
    String alterTable = "alter table " + session.quote(table.name()) + " ";
    List<String> statements = new ArrayList<>();
    boolean keyChanged = !key.equals(table.key());
    if (keyChanged) {
      for (String constraint : queryPrimaryKeyConstraints(session, table.name())) {
        statements.add(alterTable + "drop constraint " + session.quote(constraint));
      }
      for (String column : table.key()) {
        statements.add(alterTable + "alter column " + session.quote(column) + " drop not null");
      }
    }
    for (Column column : changed) {
      String name = session.quote(column.name());
      boolean fromBoolean = table.getColumn(column.name()).getCategory() == TypeCategory.BOOLEAN;
      String cast = fromBoolean && column.getCategory().isNumber() ? "::integer::" : "::text::";
      boolean encodes =
          table.getColumn(column.name()).getCategory() == TypeCategory.TEXT
              && column.getCategory() == TypeCategory.BINARY;
      String converted =
          encodes
              ? "convert_to(" + name + ", 'UTF8')"
              : name + cast + stripModifiers(column.type());
      String value = keepValues ? converted : "null";
      String type = column.type().declared();
      statements.add(alterTable + "alter column %s type %s using %s".formatted(name, type, value));
    }
    if (keyChanged && !key.isEmpty()) {
      statements.add(alterTable + "add primary key (" + session.quote(key) + ")");
    }
    return statements;
  }

  @Override
  public List<TriggerDefinition> listRulesAndBuiltInTriggers(
      JdbcSession session, SchemaSnapshot schema) {
    return session.queryList(
        SqlFragment.of(
            """
        select h.name, n.nspname, c.relname, h.definition
        from (select rulename, ev_class, pg_get_ruledef(oid) from pg_rewrite where ev_type <> '1' and oid >= 16384
          union all select tgname, tgrelid, prosrc from pg_trigger join pg_proc p on p.oid = tgfoid
          where (tgfoid < 16384 and not tgisinternal) or (tgfoid >= 16384 and proname !~ '^spoor_' and pg_partition_root(tgrelid) <> tgrelid)
        ) h(name, relation, definition)
        cross join lateral (select h.relation union select pg_partition_ancestors(h.relation)) a(oid) join pg_class c on c.oid = a.oid
        join pg_namespace n on n.oid = c.relnamespace"""),
        row ->
            new TriggerDefinition(
                row.getString(1),
                toTableName(schema.defaultSchema(), row.getString(2), row.getString(3)),
                row.getString(4),
                "",
                List.of()));
  }

  /** The table may have a primary key that the catalog reader omits, as no upsert can use it. */
  @Override
  public String suggestPrimaryKey(JdbcSession session, TableName table, List<String> key) {
    return queryPrimaryKeyConstraints(session, table).isEmpty()
        ? super.suggestPrimaryKey(session, table, key)
        : suggestUniqueIndex(session, table, key);
  }

  private static List<String> queryPrimaryKeyConstraints(JdbcSession session, TableName table) {
    return session.queryStrings(
        "select conname from pg_constraint where conrelid = ?::regclass and contype = 'p'",
        session.quote(table));
  }

  @Override
  public String suggestColumnChange(JdbcSession session, TableName table, Column column) {
    String name = session.quote(column.name());
    return "ALTER TABLE %1$s ALTER COLUMN %2$s TYPE %3$s USING %2$s::text::%3$s, ALTER COLUMN %2$s DROP NOT NULL"
        .formatted(session.quote(table), name, column.type().declared());
  }
}
