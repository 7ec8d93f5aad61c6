package dev.spoor.dialect.dolt;

import static java.util.stream.Collectors.joining;

import dev.spoor.context.JobContext;
import dev.spoor.dialect.mysql.MysqlCatalogReader;
import dev.spoor.error.StalePlanException;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.SqlFragment;
import dev.spoor.model.Column;
import dev.spoor.model.FingerprintEncoder;
import dev.spoor.model.RowCodec;
import dev.spoor.model.SchemaSnapshot;
import dev.spoor.model.Table;
import dev.spoor.model.TableName;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Reads the tables of the commit that a session has checked out. */
final class DoltCatalogReader extends MysqlCatalogReader {
  private static final int MAX_CACHED_TABLES = 2000;
  private static final String GENERATED = " GENERATED ALWAYS ";

  /** SHOW CREATE TABLE is one fast query, where information_schema needs several slow ones. */
  private static final class TableCache implements JobContext.Resource {
    final Map<String, Table> tablesByDdl = new ConcurrentHashMap<>();

    @Override
    public void close() {}
  }

  @Override
  public SchemaSnapshot readSchema(JdbcSession session, Set<String> schemas) {
    String database = session.queryString("select database()");
    List<Table> tables =
        readTables(session, database, database).stream()
            .filter(table -> isUserTable(table.name().table()))
            .map(table -> applyDdl(session, table))
            .toList();
    return SchemaSnapshot.of(
        database.replaceFirst("/.*", ""), Set.of(), tables, computeSchemaVersion(tables));
  }

  @Override
  public String readSchemaVersion(JdbcSession session, Set<String> schemas) {
    return computeSchemaVersion(
        listTableNames(session).stream().map(name -> readTable(session, name)).toList());
  }

  /** A table that the account cannot read is not listed, and no other privilege is required. */
  @Override
  public List<String> findMissingPrivileges(
      JdbcSession session, SchemaSnapshot schema, Privilege privilege, List<TableName> tables) {
    return List.of();
  }

  /** Dolt's diffs return raw values, so the charset round trip cannot be checked in SQL. */
  @Override
  protected boolean isTranscoded(String charset) {
    return false;
  }

  @Override
  public List<String> listCaptureSideEffects(
      JdbcSession session, SchemaSnapshot schema, List<Table> tables) {
    return List.of();
  }

  static List<TableName> listTableNames(JdbcSession session) {
    return session
        .queryList(
            SqlFragment.of("show full tables"),
            row -> row.getString(2).equals("BASE TABLE") ? row.getString(1) : "dolt_view")
        .stream()
        .filter(DoltCatalogReader::isUserTable)
        .map(TableName::of)
        .toList();
  }

  Table readTable(JdbcSession session, TableName name) {
    Table table = getCache(session).get(queryCacheKey(session, name));
    return table != null
        ? table
        : readSchema(session, Set.of())
            .findTable(name)
            .orElseThrow(() -> new StalePlanException.SchemaChanged(name + " no longer exists"));
  }

  /**
   * Corrects {@code table} from its DDL: Dolt's information_schema does not mark generated columns,
   * and its diff supports only a declared primary key.
   */
  private static Table applyDdl(JdbcSession session, Table table) {
    String ddl = queryCacheKey(session, table.name());
    List<String> versionedLines =
        ddl.lines()
            .filter(line -> line.contains(GENERATED) || line.contains("PRIMARY KEY"))
            .toList();
    List<Column> columns = new ArrayList<>();
    List<String> signatures = new ArrayList<>();
    for (Column input : table.columns()) {
      String prefix = session.quote(input.name()) + " ";
      boolean generated =
          ddl.lines().anyMatch(line -> line.strip().startsWith(prefix) && line.contains(GENERATED));
      Column column = generated ? input.withFlag(Column.Flag.GENERATED) : input;
      columns.add(column);
      String flags = FingerprintEncoder.encodeFlags(column.flags());
      signatures.add(column.name() + " " + column.type().declared() + flags);
    }
    boolean hasPrimaryKey = ddl.lines().anyMatch(line -> line.startsWith("  PRIMARY KEY ("));
    Table corrected =
        new Table(
            table.name(),
            List.copyOf(columns),
            hasPrimaryKey ? table.key() : List.of(),
            table.uniqueKeys(),
            table.foreignKeys(),
            Set.of(),
            RowCodec.hashText(signatures + " " + table.key() + versionedLines),
            table.estimatedRowCount());
    Map<String, Table> cache = getCache(session);
    if (cache.size() >= MAX_CACHED_TABLES) {
      cache.clear();
    }
    cache.put(ddl, corrected);
    return corrected;
  }

  private static Map<String, Table> getCache(JdbcSession session) {
    JobContext context = session.getPool().getContext();
    return context.getResource(TableCache.class, TableCache.class, TableCache::new).tablesByDdl;
  }

  private static String queryCacheKey(JdbcSession session, TableName table) {
    return queryDdl(session, table).replaceFirst(" AUTO_INCREMENT=\\d+", "");
  }

  private static String computeSchemaVersion(List<Table> tables) {
    return RowCodec.hashText(
        tables.stream()
            .map(table -> table.name() + table.schemaVersion() + table.foreignKeys())
            .sorted()
            .collect(joining()));
  }

  private static boolean isUserTable(String table) {
    return !table.startsWith("dolt_");
  }
}
