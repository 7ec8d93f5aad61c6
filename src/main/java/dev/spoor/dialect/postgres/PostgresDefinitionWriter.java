package dev.spoor.dialect.postgres;

import dev.spoor.dialect.Catalogs;
import dev.spoor.jdbc.ConnectionPool;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.SqlFragment;
import dev.spoor.jdbc.definition.Counter;
import dev.spoor.jdbc.definition.DefinitionSyntax;
import dev.spoor.jdbc.definition.DefinitionWriter;
import dev.spoor.jdbc.definition.ObjectNames;
import dev.spoor.jdbc.definition.SchemaObject;
import dev.spoor.jdbc.definition.SchemaObject.Kind;
import dev.spoor.model.ColumnType;
import dev.spoor.model.TableName;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** Changes a table with one statement for each object, in one transaction. */
final class PostgresDefinitionWriter implements DefinitionWriter {
  private static final String NAMES_QUERY =
      """
      select current_schema(), n.nspname, c.relname, o.is_index, o.name
      from (select indrelid, true, relname from pg_index join pg_class x on x.oid = indexrelid
        union all select conrelid, false, conname from pg_constraint where contype in ('c', 'f')) o(rel, is_index, name)
      join pg_class c on c.oid = o.rel and c.oid >= 16384 join pg_namespace n on n.oid = c.relnamespace""";

  @Override
  public DefinitionSyntax getSyntax() {
    return new PostgresDefinitionSyntax();
  }

  @Override
  public List<CatalogName> listNames(JdbcSession session, Set<String> schemas) {
    return session.queryList(
        SqlFragment.of(NAMES_QUERY),
        row ->
            new CatalogName(
                Catalogs.toTableName(row.getString(1), row.getString(2), row.getString(3)),
                row.getBoolean(4),
                row.getString(5)));
  }

  @Override
  public boolean hasSchemaWideName(Kind kind) {
    return kind.isIndex();
  }

  @Override
  public void alterTable(ConnectionPool pool, Alteration alteration) {
    // A new label of an enum cannot be used in the transaction that adds it.
    List<String> prerequisites = new ArrayList<>();
    List<String> statements = new ArrayList<>();
    try (JdbcSession session = pool.openSession()) {
      StatementBuilder builder = new StatementBuilder(session, alteration);
      alteration.dropped().stream()
          .sorted(Comparator.comparing(SchemaObject::kind).reversed())
          .forEach(object -> statements.addAll(builder.buildDrop(object)));
      alteration
          .added()
          .forEach(
              object ->
                  (object.kind() == Kind.PREREQUISITE ? prerequisites : statements)
                      .addAll(builder.buildAdd(object)));
    }
    List<String> remaining =
        new PostgresIndexBuilder(pool)
            .prebuildIndexes(alteration, statements.stream().distinct().toList());
    pool.executeDdl(List.of(prerequisites, remaining));
  }

  /** Returns the quoted name, in the schema of {@code table}, of an object that belongs to it. */
  static String quoteDerivedName(JdbcSession session, TableName table, String suffix) {
    return session.quote(
        new TableName(
            table.schema(), ObjectNames.shortenName(session, table.table() + "_" + suffix)));
  }

  @Override
  public void setCounter(ConnectionPool pool, Counter counter, BigInteger nextValue) {
    try (JdbcSession session = pool.openSession()) {
      session.queryString(
          "select setval(?::regclass, ?::bigint, false)", counter.sequence(), nextValue.toString());
    }
  }

  private record StatementBuilder(JdbcSession session, Alteration alteration) {
    List<String> buildDrop(SchemaObject object) {
      String name = session.quote(object.name());
      if (object.kind().isColumnProperty()
          && !object.name().isEmpty()
          && alteration.table().findColumn(object.name()).isEmpty()) {
        return List.of();
      }
      return switch (object.kind()) {
        case TYPE, COLLATION -> List.of(buildTypeChange(object.name()));
        case GENERATED_COLUMN -> List.of(alterColumn(name, "drop expression if exists"));
        case NOT_NULL ->
            isInPrimaryKey(object.name()) ? List.of() : List.of(alterColumn(name, "drop not null"));
        case DEFAULT -> List.of(alterColumn(name, "drop default"));
        case GENERATED_KEY ->
            List.of(
                alterColumn(name, isIdentity(object) ? "drop identity if exists" : "drop default"));
        case COMMENT -> List.of(buildComment(object.name(), "null"));
        case INDEX, UNIQUE_KEY, CHECK, FOREIGN_KEY ->
            List.of(
                isConstraint(object)
                    ? alterTable("drop constraint if exists " + name)
                    : "drop index if exists "
                        + session.quote(
                            new TableName(alteration.table().name().schema(), object.name())));
        case PRIMARY_KEY -> object.sql().isEmpty() ? List.of() : buildKeyReplacement(name, "");
        case PREREQUISITE, COLUMN_OPTION, TABLE_OPTION -> List.of();
      };
    }

    List<String> buildAdd(SchemaObject object) {
      String name = session.quote(object.name());
      String sql = object.sql();
      return switch (object.kind()) {
        case PREREQUISITE -> List.of(sql);
        case TYPE, COLLATION -> List.of(buildTypeChange(object.name()));
        // No statement turns an existing column into a generated one.
        case GENERATED_COLUMN ->
            List.of(
                alterTable(
                    "drop column %s, add column %s %s %s"
                        .formatted(name, name, buildType(object.name()), sql)));
        case NOT_NULL -> List.of(alterColumn(name, "set not null"));
        case DEFAULT -> List.of(alterColumn(name, "set default " + sql));
        case GENERATED_KEY -> buildGeneratedKey(object);
        case COLUMN_OPTION ->
            Stream.of(sql.split(", ", -1)).map(action -> alterColumn(name, action)).toList();
        case TABLE_OPTION -> List.of(alterTable(sql));
        case PRIMARY_KEY ->
            !sql.isEmpty()
                ? buildKeyReplacement(name, sql)
                : queryPrimaryKey().stream()
                    .filter(current -> !current.equals(object.name()))
                    .map(
                        current ->
                            alterTable(
                                "rename constraint " + session.quote(current) + " to " + name))
                    .toList();
        case COMMENT -> List.of(buildComment(object.name(), session.quoteLiteral(sql)));
        case INDEX, UNIQUE_KEY, CHECK, FOREIGN_KEY ->
            List.of(
                isConstraint(object)
                    ? alterTable(
                        "add constraint "
                            + name
                            + " "
                            + sql
                            + (alteration.validate() || object.kind().isIndex()
                                ? ""
                                : " not valid"))
                    : "create %sindex %s on %s %s"
                        .formatted(
                            object.kind() == Kind.UNIQUE_KEY ? "unique " : "",
                            name,
                            quoteTable(),
                            sql));
      };
    }

    /** No statement alters the {@code timing} of an existing primary key. */
    private List<String> buildKeyReplacement(String quotedName, String timing) {
      return session.queryList(
          SqlFragment.of(
              "select conname, pg_get_constraintdef(oid) from pg_constraint where conrelid = ?::regclass and contype = 'p'",
              quoteTable()),
          row ->
              alterTable(
                  "drop constraint %s, add constraint %s %s %s"
                      .formatted(
                          session.quote(row.getString(1)),
                          quotedName,
                          row.getString(2).replaceFirst(" DEFERRABLE( INITIALLY DEFERRED)?$", ""),
                          timing)));
    }

    private List<String> buildGeneratedKey(SchemaObject object) {
      String column = session.quote(object.name());
      if (isIdentity(object)) {
        return List.of(
            alterColumn(column, "set not null"),
            alterColumn(column, "drop identity if exists"),
            alterColumn(column, "add " + object.sql()));
      }
      String sequence =
          quoteDerivedName(session, alteration.table().name(), object.name() + "_seq");
      return List.of(
          "create sequence if not exists %s %s owned by %s.%s"
              .formatted(sequence, object.sql(), quoteTable(), column),
          alterColumn(column, "set default nextval(" + session.quoteLiteral(sequence) + ")"));
    }

    private String buildTypeChange(String column) {
      String name = session.quote(column);
      boolean converts =
          alteration
              .streamChanges()
              .anyMatch(o -> o.kind() == Kind.TYPE && o.name().equals(column));
      // Without USING, a change of the collation alone does not rewrite the table.
      return alterColumn(
          name,
          "type "
              + buildType(column)
              + (converts ? " using " + name + "::text::" + resolveType(column) : ""));
    }

    private String buildType(String column) {
      return resolveType(column)
          + alteration.findSql(Kind.COLLATION, column).map(name -> " collate " + name).orElse("");
    }

    private String resolveType(String column) {
      ColumnType current = alteration.table().getColumn(column).type();
      boolean reverts =
          alteration.dropped().stream()
              .anyMatch(o -> o.kind() == Kind.TYPE && o.name().equals(column));
      ColumnType fallback =
          reverts
              ? session
                  .getDialect()
                  .getDdlGenerator()
                  .chooseType(current, alteration.table(), false)
              : current;
      return alteration.findSql(Kind.TYPE, column).orElse(fallback.declared());
    }

    private String buildComment(String column, String literal) {
      String subject =
          column.isEmpty()
              ? "table " + quoteTable()
              : "column " + quoteTable() + "." + session.quote(column);
      return "comment on " + subject + " is " + literal;
    }

    /** The table's model lacks a deferrable key, and has one that a load has dropped. */
    private boolean isInPrimaryKey(String column) {
      return session
          .queryStrings(
              "select attname from pg_constraint join pg_attribute on attrelid = conrelid and attnum = any (conkey) where conrelid = ?::regclass and contype = 'p'",
              quoteTable())
          .contains(column);
    }

    private List<String> queryPrimaryKey() {
      return session.queryStrings(
          "select conname from pg_constraint where conrelid = ?::regclass and contype = 'p'",
          quoteTable());
    }

    private static boolean isIdentity(SchemaObject generatedKey) {
      return generatedKey.sql().startsWith("generated");
    }

    private static boolean isConstraint(SchemaObject object) {
      return !object.sql().regionMatches(true, 0, "using", 0, 5);
    }

    private String alterColumn(String quotedColumn, String action) {
      return alterTable("alter column " + quotedColumn + " " + action);
    }

    private String alterTable(String action) {
      return "alter table " + quoteTable() + " " + action;
    }

    private String quoteTable() {
      return session.quote(alteration.table().name());
    }
  }
}
