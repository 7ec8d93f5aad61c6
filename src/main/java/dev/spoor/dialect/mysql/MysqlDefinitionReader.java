package dev.spoor.dialect.mysql;

import dev.spoor.dialect.Catalogs;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.SqlFragment;
import dev.spoor.jdbc.definition.Counter;
import dev.spoor.jdbc.definition.DefinitionReader;
import dev.spoor.jdbc.definition.PortableFunction;
import dev.spoor.jdbc.definition.SchemaObject.Kind;
import dev.spoor.jdbc.definition.SqlLexer;
import dev.spoor.jdbc.definition.TableDefinition;
import dev.spoor.jdbc.definition.TableDefinition.Attribute;
import dev.spoor.jdbc.definition.TableDefinition.Reference;
import dev.spoor.jdbc.definition.TokenReader;
import dev.spoor.model.ColumnType;
import dev.spoor.model.TableName;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Reads definitions from {@code SHOW CREATE TABLE}, which MySQL, MariaDB and Dolt have alike. */
final class MysqlDefinitionReader implements DefinitionReader {
  static final SqlLexer LEXER = SqlLexer.withBackslashEscapes();

  private static final String PROGRAM_OBJECTS_QUERY =
      """
      select concat('view ', table_name) from information_schema.views where table_schema = database()
      union all select concat(lower(routine_type), ' ', routine_name) from information_schema.routines where routine_schema = database()
      union all select concat('trigger ', trigger_name) from information_schema.triggers
        where trigger_schema = database() and left(trigger_name, 6) <> 'spoor_'
      union all select concat('event ', event_name) from information_schema.events where event_schema = database()""";

  @Override
  public String getDialectName() {
    return MysqlDialect.NAME;
  }

  @Override
  public SqlLexer getLexer() {
    return LEXER;
  }

  @Override
  public Optional<PortableFunction> findFunction(String name) {
    return Optional.ofNullable(
        switch (name) {
          case "current_timestamp", "now", "curdate", "current_date", "curtime" ->
              PortableFunction.CURRENT_TIME;
          case "utc_timestamp", "utc_date" -> PortableFunction.CURRENT_TIME_UTC;
          case "uuid" -> PortableFunction.GENERATE_UUID;
          case "char_length", "character_length" -> PortableFunction.CHARACTER_LENGTH;
          case "length", "octet_length" -> PortableFunction.OCTET_LENGTH;
          case "lower", "lcase" -> PortableFunction.LOWER;
          case "upper", "ucase" -> PortableFunction.UPPER;
          case "trim" -> PortableFunction.TRIM;
          case "concat" -> PortableFunction.CONCAT;
          case "abs" -> PortableFunction.ABS;
          case "coalesce", "ifnull" -> PortableFunction.COALESCE;
          case "nullif" -> PortableFunction.NULLIF;
          default -> null;
        });
  }

  @Override
  public Map<TableName, TableDefinition> readDefinitions(
      JdbcSession session, Collection<TableName> tables) {
    String database = session.queryString("select database()");
    Map<TableName, TableDefinition> definitions = new HashMap<>();
    for (TableName table : tables) {
      TokenReader statement = LEXER.createReader(MysqlCatalogReader.queryDdl(session, table));
      if (statement.accept("create", "table")) {
        TableDefinition definition = new MysqlTableParser(table).parseStatement(statement);
        definition.foreignKeys().replaceAll(key -> resolveParent(key, database));
        definition.attributes().replaceAll(attribute -> restoreDefault(session, table, attribute));
        readCollations(
            session, table.schema().isEmpty() ? database : table.schema(), table, definition);
        definitions.put(table, definition);
      }
    }
    return definitions;
  }

  private static Reference resolveParent(Reference key, String database) {
    TableName parent = Catalogs.toTableName(database, key.parent().schema(), key.parent().table());
    return new Reference(
        key.name(),
        key.columns(),
        parent,
        key.parentColumns(),
        key.onDelete(),
        key.onUpdate(),
        false,
        "",
        true);
  }

  /** MariaDB prints a character beyond three bytes as a question mark. */
  private static Attribute restoreDefault(
      JdbcSession session, TableName table, Attribute attribute) {
    if (attribute.kind() != Kind.DEFAULT || !attribute.sql().matches("(?s)'.*\\?.*'")) {
      return attribute;
    }
    String query =
        "select default(t.%s) from (select 1) one left join %s t on true limit 1"
            .formatted(session.quote(attribute.name()), session.quote(table));
    String value = session.queryString(query);
    String sql = value.isEmpty() ? attribute.sql() : MysqlDefinitionSyntax.quoteText(value);
    return new Attribute(Kind.DEFAULT, attribute.name(), sql, "", "");
  }

  private static void readCollations(
      JdbcSession session, String schema, TableName table, TableDefinition definition) {
    session.forEachRow(
        SqlFragment.of(
            "select column_name, collation_name from information_schema.columns where table_schema = ? and table_name = ? and collation_name is not null order by ordinal_position",
            schema,
            table.table()),
        row -> definition.addAttribute(Kind.COLLATION, row.getString(1), row.getString(2)));
    // Columns that the application adds later inherit the table's collation.
    session
        .queryStrings(
            "select table_collation from information_schema.tables where table_schema = ? and table_name = ?",
            schema,
            table.table())
        .forEach(collation -> definition.addAttribute(Kind.TABLE_OPTION, "collate", collation));
  }

  @Override
  public List<String> listProgramObjects(JdbcSession session) {
    return Stream.of(PROGRAM_OBJECTS_QUERY.split("union all", -1))
        .flatMap(query -> session.queryStrings(query).stream())
        .sorted()
        .toList();
  }

  @Override
  public List<Counter> readCounters(JdbcSession session, Collection<TableName> tables) {
    List<Counter> counters = new ArrayList<>();
    for (TableName table : tables) {
      MysqlTableParser parser = new MysqlTableParser(table);
      TokenReader statement = LEXER.createReader(MysqlCatalogReader.queryDdl(session, table));
      if (statement.accept("create", "table")) {
        parser.parseStatement(statement).attributes().stream()
            .filter(attribute -> attribute.kind() == Kind.GENERATED_KEY)
            .forEach(
                key -> counters.add(Counter.forColumn(table, key.name(), parser.getNextKey())));
      }
    }
    for (String name :
        session.queryStrings(
            "select table_name from information_schema.tables where table_schema = database() and table_type = 'SEQUENCE'")) {
      String sequence = session.quote(name);
      String createSql =
          session
              .queryList(
                  SqlFragment.of("show create sequence " + sequence), row -> row.getString(2))
              .get(0);
      counters.addAll(
          session.queryList(
              SqlFragment.of("select next_not_cached_value, increment from " + sequence),
              row ->
                  new Counter(
                      TableName.of(name),
                      "",
                      sequence,
                      Optional.of(new BigInteger(row.getString(1))),
                      row.getLong(2) == 0 ? 1 : row.getLong(2),
                      createSql)));
    }
    return counters;
  }

  /** Lock tables need a privilege, but a dirty read of the queue shows uncommitted events. */
  @Override
  public boolean hasUncommittedWrites(
      JdbcSession session, Collection<TableName> tables, String queue) {
    if (session.getDialect().getCommitReader().isPresent()) {
      return session.queryStrings("select table_name from dolt_status").stream()
          .map(TableName::of)
          .anyMatch(tables::contains);
    } else if (queue.isEmpty()) {
      return UncommittedWrites.existIn(session, tables);
    }
    String query = "select count(*) from " + session.quote(queue);
    long committedCount = Long.parseLong(session.queryString(query));
    session.execute("set transaction isolation level read uncommitted");
    return Long.parseLong(session.queryString(query)) > committedCount;
  }

  @Override
  public boolean isUsedAsBoolean(ColumnType type) {
    return type.declared().equals("tinyint(1)");
  }
}
