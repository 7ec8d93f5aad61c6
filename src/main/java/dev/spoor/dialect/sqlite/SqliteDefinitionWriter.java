package dev.spoor.dialect.sqlite;

import dev.spoor.error.ErrorCategory;
import dev.spoor.jdbc.ConnectionPool;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.SqlFragment;
import dev.spoor.jdbc.definition.Counter;
import dev.spoor.jdbc.definition.DefinitionSyntax;
import dev.spoor.jdbc.definition.DefinitionWriter;
import dev.spoor.jdbc.definition.SchemaObject;
import dev.spoor.jdbc.definition.SchemaObject.Kind;
import dev.spoor.jdbc.definition.TokenReader;
import dev.spoor.jdbc.spi.Dialect;
import dev.spoor.model.Column;
import dev.spoor.model.Table;
import dev.spoor.model.TableName;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.StringJoiner;

/** Creates indexes directly, and everything else by rebuilding the table. */
final class SqliteDefinitionWriter implements DefinitionWriter {
  @Override
  public DefinitionSyntax getSyntax() {
    return new SqliteDefinitionSyntax();
  }

  @Override
  public List<CatalogName> listNames(JdbcSession session, Set<String> schemas) {
    List<CatalogName> names = new ArrayList<>();
    session.forEachRow(
        SqlFragment.of(
            "select tbl_name, type = 'index', name, ifnull(sql, '') from sqlite_master where type in ('index', 'table')"),
        row -> {
          TableName table = TableName.of(row.getString(1));
          if (row.getBoolean(2)) {
            names.add(new CatalogName(table, true, row.getString(3)));
            return;
          }
          TokenReader statement = SqliteDefinitionReader.LEXER.createReader(row.getString(4));
          while (statement.hasNext()) {
            if (statement.readToken().matches("constraint")) {
              names.add(new CatalogName(table, false, statement.readToken().text()));
            }
          }
        });
    return names;
  }

  @Override
  public boolean hasSchemaWideName(Kind kind) {
    return kind.isIndex();
  }

  @Override
  public void alterTable(ConnectionPool pool, Alteration alteration) {
    try (JdbcSession session = pool.openSession()) {
      // Otherwise DROP TABLE would run the actions of the foreign keys that reference the table.
      session.execute("pragma foreign_keys = off");
      try {
        session.beginTransaction(Dialect.TransactionMode.WRITE, List.of());
        applyAlteration(session, alteration);
        session.commit();
      } finally {
        // The pragma has no effect within a transaction, so the connection is not reused.
        session.discardConnection();
      }
    }
  }

  private static void applyAlteration(JdbcSession session, Alteration alteration) {
    TableName table = alteration.table().name();
    for (SchemaObject object : alteration.dropped()) {
      if (object.kind().isIndex()) {
        session.execute("drop index if exists " + session.quote(object.name()));
      }
    }
    if (alteration.streamChanges().anyMatch(object -> !object.kind().isIndex())) {
      rebuildTable(session, alteration);
    }
    for (SchemaObject object : alteration.added()) {
      if (object.kind().isIndex()) {
        session.execute(
            "create %sindex %s on %s %s"
                .formatted(
                    object.kind() == Kind.UNIQUE_KEY ? "unique " : "",
                    session.quote(object.name()),
                    session.quote(table),
                    object.sql()));
      }
    }
    if (alteration.validate()
        && alteration.added().stream().anyMatch(object -> object.kind() == Kind.FOREIGN_KEY)) {
      checkForeignKeys(session, table);
    }
  }

  private static void checkForeignKeys(JdbcSession session, TableName table) {
    String parent =
        session.queryString(
            "select parent from pragma_foreign_key_check(?) limit 1", table.table());
    if (!parent.isEmpty()) {
      throw session
          .getPool()
          .createError(
              ErrorCategory.CONFLICT,
              "rows of " + table + " refer to rows that " + parent + " lacks");
    }
  }

  /** Copies through a temporary table, since a rename would rewrite the references to the table. */
  private static void rebuildTable(JdbcSession session, Alteration alteration) {
    Table table = alteration.table();
    String name = session.quote(table.name());
    List<String> dependents =
        session.queryStrings(
            "select sql from sqlite_master where tbl_name = ? collate nocase and type in ('index', 'trigger') and sql is not null",
            table.name().table());
    List<String> storedColumns = new ArrayList<>(Column.listNames(table.columns()));
    storedColumns.removeIf(column -> alteration.findSql(Kind.GENERATED_COLUMN, column).isPresent());
    String columnList = session.quote(storedColumns);
    String body = buildTableBody(session, alteration);
    // Columns without a type keep each value's storage class.
    session.execute("create temp table spoor_rebuild (" + columnList + ")");
    session.execute("insert into temp.spoor_rebuild select " + columnList + " from " + name);
    session.execute("drop table " + name);
    session.execute("create table " + name + " " + body);
    session.execute(
        "insert or abort into " + name + " (" + columnList + ") select * from temp.spoor_rebuild");
    session.execute("drop table temp.spoor_rebuild");
    dependents.forEach(session::execute);
  }

  private static String buildTableBody(JdbcSession session, Alteration alteration) {
    Table table = alteration.table();
    String options = alteration.findSql(Kind.TABLE_OPTION, "").orElse("");
    StringJoiner body = new StringJoiner(",\n  ", "(\n  ", "\n) " + options);
    table
        .columns()
        .forEach(
            column ->
                body.add(buildColumn(session, alteration, column, options.contains("strict"))));
    // The catalog also reports a unique index of required columns as the key.
    List<String> key =
        session.queryStrings(
            "select name from pragma_table_info(?) where pk > 0 order by pk", table.name().table());
    if (!key.isEmpty()) {
      String generation = alteration.findSql(Kind.GENERATED_KEY, key.get(0)).orElse("");
      String conflict = alteration.findSql(Kind.PRIMARY_KEY, "").orElse("");
      body.add(
          ("primary key (" + (session.quote(key) + " " + generation).strip() + ") " + conflict)
              .strip());
    }
    alteration
        .streamResult()
        .filter(
            o ->
                o.kind() == Kind.CHECK
                    || o.kind() == Kind.FOREIGN_KEY
                    || (o.kind() == Kind.TABLE_OPTION && !o.name().isEmpty()))
        .forEach(
            object -> body.add("constraint " + session.quote(object.name()) + " " + object.sql()));
    return body.toString().strip();
  }

  private static String buildColumn(
      JdbcSession session, Alteration alteration, Column column, boolean strict) {
    String name = column.name();
    String type = column.type().declared();
    StringJoiner sql =
        new StringJoiner(" ").add(session.quote(name)).add(strict && type.isEmpty() ? "any" : type);
    alteration
        .findSql(Kind.COLLATION, name)
        .ifPresent(collation -> sql.add("collate " + collation));
    alteration.findSql(Kind.NOT_NULL, name).ifPresent(sql::add);
    alteration.findSql(Kind.DEFAULT, name).ifPresent(value -> sql.add("default " + value));
    alteration.findSql(Kind.GENERATED_COLUMN, name).ifPresent(sql::add);
    return sql.toString().strip();
  }

  /** Without AUTOINCREMENT, the next key is always the highest one plus 1. */
  @Override
  public void setCounter(ConnectionPool pool, Counter counter, BigInteger nextValue) {
    String table = counter.table().table();
    try (JdbcSession session = pool.beginTransaction(Dialect.TransactionMode.WRITE, List.of())) {
      String sql =
          session.queryString(
              "select sql from sqlite_master where type = 'table' and name = ?", table);
      if (SqliteDefinitionReader.LEXER.splitTokens(sql).stream()
          .anyMatch(token -> token.matches(SqliteTableParser.AUTOINCREMENT))) {
        long lastValue =
            nextValue.subtract(BigInteger.ONE).min(BigInteger.valueOf(Long.MAX_VALUE)).longValue();
        session.execute(SqlFragment.of("delete from sqlite_sequence where name = ?", table));
        session.execute(
            SqlFragment.of("insert into sqlite_sequence values (?, ?)", table, lastValue));
        session.commit();
      }
    }
  }
}
