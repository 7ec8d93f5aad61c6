package dev.spoor.dialect.mysql;

import static dev.spoor.dialect.mysql.MysqlDefinitionSyntax.quoteText;
import static java.util.stream.Collectors.toSet;

import dev.spoor.dialect.Catalogs;
import dev.spoor.error.ErrorCategory;
import dev.spoor.error.StalePlanException;
import dev.spoor.jdbc.ConnectionPool;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.SqlFragment;
import dev.spoor.jdbc.definition.Counter;
import dev.spoor.jdbc.definition.DefinitionSyntax;
import dev.spoor.jdbc.definition.DefinitionWriter;
import dev.spoor.jdbc.definition.SchemaObject;
import dev.spoor.jdbc.definition.SchemaObject.Kind;
import dev.spoor.model.Column;
import dev.spoor.model.Table;
import dev.spoor.model.TableName;
import dev.spoor.model.TypeCategory;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;
import java.util.stream.Stream;

/** Changes a table with one {@code ALTER TABLE}, which is atomic and rebuilds it at most once. */
final class MysqlDefinitionWriter implements DefinitionWriter {
  private static final String NAMES_QUERY =
      """
      select distinct table_schema, table_name, 1, index_name from information_schema.statistics where table_schema = ?
      union all select table_schema, table_name, 0, constraint_name from information_schema.table_constraints
      where table_schema = ? and constraint_type in ('CHECK', 'FOREIGN KEY')""";

  private record CurrentType(String declared, String collation) {}

  @Override
  public DefinitionSyntax getSyntax() {
    return new MysqlDefinitionSyntax();
  }

  @Override
  public List<CatalogName> listNames(JdbcSession session, Set<String> schemas) {
    String database = session.queryString("select database()");
    List<CatalogName> names = new ArrayList<>();
    for (String schema : Stream.concat(Stream.of(database), schemas.stream()).collect(toSet())) {
      session.forEachRow(
          SqlFragment.of(NAMES_QUERY, schema, schema),
          row ->
              names.add(
                  new CatalogName(
                      Catalogs.toTableName(database, schema, row.getString(2)),
                      row.getBoolean(3),
                      row.getString(4))));
    }
    return names;
  }

  @Override
  public boolean hasSchemaWideName(Kind kind) {
    return !kind.isIndex();
  }

  @Override
  public void alterTable(ConnectionPool pool, Alteration alteration) {
    try (JdbcSession session = pool.openSession()) {
      List<String> clauses = new ArrayList<>();
      alteration.dropped().forEach(object -> buildDrop(session, object).ifPresent(clauses::add));
      for (Column column : alteration.table().columns()) {
        if (alteration
            .streamChanges()
            .anyMatch(o -> o.kind().isColumnProperty() && o.name().equals(column.name()))) {
          clauses.add(buildColumnChange(session, alteration, column));
        }
      }
      String partitioning = "";
      for (SchemaObject object : alteration.added()) {
        if (object.kind() == Kind.TABLE_OPTION
            && object.name().equals(MysqlTableParser.PARTITIONING)) {
          // This clause must be the last, with no comma before it.
          partitioning = " " + object.sql();
        } else {
          buildAdd(session, object).ifPresent(clauses::add);
        }
      }
      if (clauses.isEmpty() && partitioning.isEmpty()) {
        return;
      }
      // With the checks on, a column of an existing foreign key cannot be modified.
      if (!alteration.validate()
          || alteration.added().stream().noneMatch(o -> o.kind() == Kind.FOREIGN_KEY)) {
        session.execute("set foreign_key_checks = 0");
      }
      try {
        String sql =
            "alter table "
                + session.quote(alteration.table().name())
                + " "
                + String.join(", ", clauses)
                + partitioning;
        pool.getDialect().getDdlExecutor().execute(session, List.of(sql));
      } finally {
        session.discardConnection();
      }
    }
  }

  private static Optional<String> buildDrop(JdbcSession session, SchemaObject object) {
    String name = session.quote(object.name());
    return Optional.ofNullable(
        switch (object.kind()) {
          case INDEX, UNIQUE_KEY -> "drop index " + name;
          case CHECK -> "drop constraint " + name;
          case FOREIGN_KEY -> "drop foreign key " + name;
          case COMMENT -> object.name().isEmpty() ? "comment = ''" : null;
          default -> null;
        });
  }

  private static Optional<String> buildAdd(JdbcSession session, SchemaObject object) {
    String name = session.quote(object.name());
    String sql = object.sql();
    return Optional.ofNullable(
        switch (object.kind()) {
          case INDEX -> {
            String method =
                sql.matches("(?s)(fulltext|spatial|vector) .*")
                    ? sql.substring(0, sql.indexOf(' ') + 1)
                    : "";
            yield "add " + method + "index " + name + " " + sql.substring(method.length());
          }
          case UNIQUE_KEY -> "add unique index " + name + " " + sql;
          case CHECK, FOREIGN_KEY -> "add constraint " + name + " " + sql;
          case COMMENT -> object.name().isEmpty() ? "comment = " + quoteText(sql) : null;
          case TABLE_OPTION ->
              object.name().equals("collate") ? "collate = " + resolveCollation(session, sql) : sql;
          default -> null;
        });
  }

  /** MySQL and MariaDB have different names for the collation that compares bytes. */
  private static String resolveCollation(JdbcSession session, String collation) {
    return collation.matches("utf8mb4_(0900|nopad)_bin")
        ? MysqlDialect.getExactCollation(session)
        : collation;
  }

  private static String buildColumnChange(
      JdbcSession session, Alteration alteration, Column column) {
    String name = column.name();
    CurrentType current = readCurrentType(session, alteration.table().name(), name);
    String type = alteration.findSql(Kind.TYPE, name).orElse(current.declared());
    StringJoiner sql = new StringJoiner(" ").add(session.quote(name)).add(type);
    if (type.matches("(?is)((var)?char|\\w*text|enum|set)\\b.*")) {
      boolean resetsCollation =
          current.collation().isEmpty()
              || alteration.dropped().stream()
                  .anyMatch(o -> o.kind() == Kind.COLLATION && o.name().equals(name));
      String fallback =
          resetsCollation ? MysqlDialect.getExactCollation(session) : current.collation();
      sql.add(
          "collate "
              + resolveCollation(
                  session, alteration.findSql(Kind.COLLATION, name).orElse(fallback)));
    }
    Optional<String> generation = alteration.findSql(Kind.GENERATED_COLUMN, name);
    generation.ifPresent(sql::add);
    boolean required =
        alteration.findSql(Kind.NOT_NULL, name).isPresent()
            || alteration.findSql(Kind.GENERATED_KEY, name).isPresent()
            || alteration.table().key().contains(name);
    if (required) {
      checkNoNulls(session, alteration.table(), column);
      sql.add("not null");
    } else if (generation.isEmpty()) {
      sql.add("null");
    }
    alteration.findSql(Kind.DEFAULT, name).ifPresent(value -> sql.add("default " + value));
    alteration.findSql(Kind.COLUMN_OPTION, name).ifPresent(sql::add);
    alteration.findSql(Kind.GENERATED_KEY, name).ifPresent(sql::add);
    alteration.findSql(Kind.COMMENT, name).ifPresent(text -> sql.add("comment " + quoteText(text)));
    if (generation.isEmpty() || column.hasFlag(Column.Flag.GENERATED)) {
      return "modify " + sql;
    }
    List<String> names = Column.listNames(alteration.table().columns());
    String position =
        names.indexOf(name) == 0
            ? "first"
            : "after " + session.quote(names.get(names.indexOf(name) - 1));
    return "drop " + session.quote(name) + ", add " + sql + " " + position;
  }

  private static CurrentType readCurrentType(JdbcSession session, TableName table, String column) {
    SqlFragment query =
        SqlFragment.of(
            "select column_type, coalesce(collation_name, '') from information_schema.columns where table_schema = coalesce(nullif(?, ''), database()) and table_name = ? and column_name = ?",
            table.schema(),
            table.table(),
            column);
    return session
        .queryList(query, row -> new CurrentType(row.getString(1), row.getString(2)))
        .stream()
        .findFirst()
        .orElseThrow(
            () -> new StalePlanException.SchemaChanged(table + " lost its column " + column));
  }

  /** The server would replace null in a timestamp or a generated key, even in strict mode. */
  private static void checkNoNulls(JdbcSession session, Table table, Column column) {
    String query =
        "select 1 from %s where %s is null limit 1"
            .formatted(session.quote(table.name()), session.quote(column.name()));
    if (!column.hasFlag(Column.Flag.NOT_NULL)
        && (column.getCategory() == TypeCategory.INSTANT || column.getCategory().isNumber())
        && !session.queryStrings(query).isEmpty()) {
      throw session
          .getPool()
          .createError(ErrorCategory.REJECTED, column.name() + " is null in some rows");
    }
  }

  @Override
  public void setCounter(ConnectionPool pool, Counter counter, BigInteger nextValue) {
    String sql;
    try (JdbcSession session = pool.openSession()) {
      sql =
          counter.sequence().isEmpty()
              ? "alter table " + session.quote(counter.table()) + " auto_increment = " + nextValue
              : "alter sequence " + counter.sequence() + " restart with " + nextValue;
    }
    pool.executeDdl(List.of(List.of(sql)));
  }
}
