package dev.spoor.dialect.sqlite;

import dev.spoor.error.DataStoreException;
import dev.spoor.error.ErrorCategory;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.SqlFragment;
import dev.spoor.jdbc.definition.Counter;
import dev.spoor.jdbc.definition.CreateTableParser;
import dev.spoor.jdbc.definition.DefinitionReader;
import dev.spoor.jdbc.definition.PortableFunction;
import dev.spoor.jdbc.definition.SchemaObject.Kind;
import dev.spoor.jdbc.definition.SqlLexer;
import dev.spoor.jdbc.definition.TableDefinition;
import dev.spoor.jdbc.definition.TableDefinition.Index;
import dev.spoor.jdbc.definition.TableDefinition.IndexPart;
import dev.spoor.jdbc.definition.TokenReader;
import dev.spoor.jdbc.spi.Dialect;
import dev.spoor.model.TableName;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Reads definitions from the statements in {@code sqlite_master}. */
final class SqliteDefinitionReader implements DefinitionReader {
  static final SqlLexer LEXER = SqlLexer.forStandardSql(true);

  /** A primary key without an index is the rowid. */
  private static final String ROWID_COLUMN_QUERY =
      """
      select name from pragma_table_info(?1) where pk > 0
      and not exists (select 1 from pragma_index_list(?1) where origin = 'pk')""";

  @Override
  public String getDialectName() {
    return SqliteDialect.NAME;
  }

  @Override
  public SqlLexer getLexer() {
    return LEXER;
  }

  /** {@code lower} and {@code upper} are absent, since they convert only ASCII. */
  @Override
  public Optional<PortableFunction> findFunction(String name) {
    return Optional.ofNullable(
        switch (name) {
          case "current_timestamp",
              "current_date",
              "current_time",
              "datetime('now')",
              "date('now')" ->
              PortableFunction.CURRENT_TIME_UTC;
          case "datetime('now','localtime')" -> PortableFunction.CURRENT_TIME;
          case "length" -> PortableFunction.CHARACTER_LENGTH;
          case "trim" -> PortableFunction.TRIM;
          case "||" -> PortableFunction.CONCAT;
          case "abs" -> PortableFunction.ABS;
          case "coalesce", "ifnull" -> PortableFunction.COALESCE;
          case "nullif" -> PortableFunction.NULLIF;
          default -> null;
        });
  }

  @Override
  public Map<TableName, TableDefinition> readDefinitions(
      JdbcSession session, Collection<TableName> tables) {
    Map<TableName, TableDefinition> definitions = new HashMap<>();
    for (TableName table : tables) {
      String sql =
          session.queryString(
              "select sql from sqlite_master where type = 'table' and name = ?", table.table());
      if (sql.isEmpty()) {
        continue;
      }
      SqliteTableParser parser = new SqliteTableParser(table);
      TableDefinition definition = parser.parseStatement(LEXER.createReader(sql));
      for (String column : session.queryStrings(ROWID_COLUMN_QUERY, table.table())) {
        definition.addAttribute(
            Kind.GENERATED_KEY,
            column,
            parser.hasAutoincrement() ? SqliteTableParser.AUTOINCREMENT : "");
      }
      session.forEachRow(
          SqlFragment.of(
              "select name, sql from sqlite_master where type = 'index' and tbl_name = ? collate nocase and sql is not null order by name",
              table.table()),
          row -> definition.indexes().add(parseIndex(row.getString(1), row.getString(2))));
      definitions.put(table, definition);
    }
    return definitions;
  }

  private static Index parseIndex(String name, String sql) {
    TokenReader statement = LEXER.createReader(sql);
    boolean unique = statement.accept("create", "unique");
    statement.readUntil(Set.of("("));
    String nativeSql = statement.peekRemainder();
    List<IndexPart> parts = CreateTableParser.parseIndexParts(statement);
    statement.accept("where");
    return new Index(name, unique, parts, statement.peekRemainder(), nativeSql, "");
  }

  @Override
  public List<String> listProgramObjects(JdbcSession session) {
    return session.queryStrings(
        """
        select iif(type = 'table', 'virtual table', type) || ' ' || name from sqlite_master
        where (type in ('view', 'trigger') or type = 'table' and rootpage = 0)
          and name not glob 'spoor_*' and name not glob '_dqe_*' order by 1""");
  }

  @Override
  public List<Counter> readCounters(JdbcSession session, Collection<TableName> tables) {
    boolean hasSequences =
        session.getDialect().getCatalogReader().hasTable(session, "sqlite_sequence");
    List<Counter> counters = new ArrayList<>();
    for (TableName table : tables) {
      for (String column : session.queryStrings(ROWID_COLUMN_QUERY, table.table())) {
        String maximum =
            session.queryString(
                "select max(0, ifnull(max(%s), 0)) from %s"
                    .formatted(session.quote(column), session.quote(table)));
        String last =
            hasSequences
                ? session.queryString(
                    "select ifnull(max(seq), 0) from sqlite_sequence where name = ?", table.table())
                : "0";
        counters.add(
            Counter.forColumn(
                table,
                column,
                new BigInteger(maximum).max(new BigInteger(last)).add(BigInteger.ONE)));
      }
    }
    return counters;
  }

  /** A transaction that has written holds the file's write lock. */
  @Override
  public boolean hasUncommittedWrites(
      JdbcSession session, Collection<TableName> tables, String queue) {
    try {
      session.beginTransaction(Dialect.TransactionMode.WRITE, List.of());
      return false;
    } catch (DataStoreException e) {
      // A ledger's reader may have read-only access, and then cannot tell.
      return e.getCategory() == ErrorCategory.BUSY;
    }
  }

  @Override
  public boolean enforcesTypes() {
    return false;
  }

  @Override
  public boolean enforcesForeignKeys() {
    return false;
  }
}
