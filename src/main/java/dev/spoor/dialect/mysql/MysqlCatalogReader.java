package dev.spoor.dialect.mysql;

import static dev.spoor.dialect.Catalogs.queryGroups;
import static dev.spoor.dialect.Catalogs.toTableName;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.spoor.jdbc.EnumSetMapper;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.SqlFragment;
import dev.spoor.jdbc.spi.CatalogReader;
import dev.spoor.model.Column;
import dev.spoor.model.ColumnType;
import dev.spoor.model.ForeignKey;
import dev.spoor.model.SchemaSnapshot;
import dev.spoor.model.Table;
import dev.spoor.model.TableName;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;

/** Reads {@code information_schema} one schema at a time, since MariaDB opens each table's file. */
public class MysqlCatalogReader implements CatalogReader {
  private static final String REPLICA_SUFFIX = " on replica";

  /** Forces one reconcile of a table that was loaded without the charset round-trip check. */
  private static final String CHECKED_CHARSET_SUFFIX = " checked";

  private static final String SCHEMA_VERSION_QUERY =
      """
      select concat_ws(' ',
        (select sum(crc32(concat_ws(' ', table_name, create_time, table_comment))) from information_schema.tables where table_schema = %1$s),
        (select sum(crc32(concat_ws(' ', table_name, column_name, ordinal_position, column_type, collation_name, is_nullable, column_key)))
           from information_schema.columns where table_schema = %1$s),
        (select sum(crc32(concat_ws(' ', table_name, constraint_name, constraint_type))) from information_schema.table_constraints where table_schema = %1$s),
        (select sum(crc32(concat_ws(' ', trigger_name, event_object_table, created))) from information_schema.triggers where event_object_schema = %1$s))""";

  private static final String COLUMNS_QUERY =
      """
        select table_name, column_name, column_type, is_nullable = 'NO',
          column_default is not null or extra like '%auto_increment%', extra like '%VIRTUAL%' or extra like '%STORED%',
          collation_name not like '%nopad_bin' and collation_name not like '%0900_bin', concat_ws(' ', collation_name, generation_expression),
          coalesce(character_set_name, '')
        from information_schema.columns where table_schema = ? order by ordinal_position""";

  /** Only InnoDB commits atomically with the queue, and TRUNCATE PARTITION is undetectable. */
  private static final String TABLES_QUERY =
      """
        select t.table_name, not t.engine <=> 'InnoDB' or t.create_options like '%partitioned%', not t.engine <=> 'InnoDB',
          coalesce(e.transactions, 'NO') <> 'YES', ?,
          concat_ws(' ', t.create_time, t.table_comment), coalesce(t.table_rows, 0)
        from information_schema.tables t left join information_schema.engines e on e.engine = t.engine
        where t.table_schema = ? and t.table_type in ('BASE TABLE', 'SYSTEM VERSIONED') order by t.table_name""";

  private record ColumnRow(Column column, String version) {}

  @Override
  public SchemaSnapshot readSchema(JdbcSession session, Set<String> schemas) {
    String defaultSchema = session.queryString("select database()");
    Set<String> otherSchemas = new TreeSet<>(schemas);
    otherSchemas.remove(defaultSchema);
    String schemaVersion = readSchemaVersion(session, otherSchemas);
    List<Table> tables = new ArrayList<>(readCompleteTables(session, defaultSchema, defaultSchema));
    otherSchemas.forEach(
        schema -> tables.addAll(readCompleteTables(session, defaultSchema, schema)));
    // A parent in another schema can cascade into these tables.
    Set<String> referencedSchemas = new TreeSet<>(otherSchemas);
    tables.forEach(
        table -> table.foreignKeys().forEach(key -> referencedSchemas.add(key.parent().schema())));
    referencedSchemas.remove("");
    if (!otherSchemas.containsAll(referencedSchemas)) {
      return readSchema(session, referencedSchemas);
    }
    if (ReplicaDetector.isReplica(session)) {
      tables.replaceAll(MysqlCatalogReader::markReplicated);
    }
    return SchemaSnapshot.of(defaultSchema, otherSchemas, tables, schemaVersion);
  }

  /** Changes the schema version too, so that a promotion causes one final reconcile. */
  private static Table markReplicated(Table table) {
    Set<Table.Flag> flags = EnumSet.of(Table.Flag.INCOMPLETE_CAPTURE);
    flags.addAll(table.flags());
    return new Table(
        table.name(),
        table.columns(),
        table.key(),
        table.uniqueKeys(),
        table.foreignKeys(),
        flags,
        table.schemaVersion() + REPLICA_SUFFIX,
        table.estimatedRowCount());
  }

  /** Whether the server of {@code table} is a replica, or was one since it started. */
  public static boolean isOnReplica(Table table) {
    return table.schemaVersion().endsWith(REPLICA_SUFFIX);
  }

  @Override
  public String describeCaptureGap(JdbcSession session, Table table) {
    if (isOnReplica(table)) {
      return "is on a server that is or was a replica, where replicated writes fire no triggers";
    }
    return table.hasFlag(Table.Flag.NOT_DURABLE)
        ? "is not an InnoDB table and can change without a committed event"
        : CatalogReader.super.describeCaptureGap(session, table);
  }

  @Override
  public List<String> listCaptureSideEffects(
      JdbcSession session, SchemaSnapshot schema, List<Table> tables) {
    List<String> effects = new ArrayList<>();
    effects.add(
        "Writes to a table with triggers fail if the account that created the triggers is dropped or lacks the TRIGGER"
            + " privilege on it, also in a restored dump. Run `spoor remove` before you drop that account.");
    if (session.queryString("select @@innodb_autoinc_lock_mode < 2").equals("1")) {
      effects.add(
          "innodb_autoinc_lock_mode is below 2, so a bulk statement makes other writers of the job's tables wait"
              + " until it ends. Set it to 2.");
    }
    String parents =
        tables.stream()
            .flatMap(table -> table.foreignKeys().stream())
            .filter(CascadeSqlBuilder::isCascading)
            .map(key -> key.parent().toString())
            .distinct()
            .sorted()
            .collect(joining(", "));
    if (!parents.isEmpty()) {
      effects.add(
          "Foreign-key cascades fire no triggers, so BEFORE triggers lock and log the rows that cascades reach from "
              + parents
              + ".");
    }
    return effects;
  }

  /** Whether columns in this character set get a {@link Column#charset}. */
  protected boolean isTranscoded(String charset) {
    return !charset.matches("|binary|utf8mb4");
  }

  @Override
  public String readSchemaVersion(JdbcSession session, Set<String> schemas) {
    return Stream.concat(Stream.of("database()"), schemas.stream().map(session::quoteLiteral))
            .map(schema -> session.queryString(SCHEMA_VERSION_QUERY.formatted(schema)))
            .collect(joining(" "))
        + (ReplicaDetector.hasReplicationStatus(session) ? REPLICA_SUFFIX : "");
  }

  @Override
  public boolean isMissingTableError(SQLException error) {
    return error.getErrorCode() == 1146;
  }

  @Override
  public boolean hasTable(JdbcSession session, String table) {
    String query =
        "select 1 from information_schema.tables where table_schema = database() and table_name = ?";
    return !session.queryStrings(query, table).isEmpty();
  }

  @Override
  public List<String> findMissingPrivileges(
      JdbcSession session, SchemaSnapshot schema, Privilege privilege, List<TableName> tables) {
    return tables.isEmpty()
        ? List.of()
        : new PrivilegeChecker(session).findMissing(schema, privilege, tables);
  }

  protected final List<Table> readTables(JdbcSession session, String defaultSchema, String schema) {
    var columnsByTable =
        queryGroups(session, SqlFragment.of(COLUMNS_QUERY, schema), this::readColumn);
    var indexesByTable = MysqlConstraints.readUniqueKeys(session, schema);
    var foreignKeysByTable = MysqlConstraints.readForeignKeys(session, defaultSchema, schema);
    return session.queryList(
        SqlFragment.of(TABLES_QUERY, !schema.equals(defaultSchema), schema),
        row -> {
          String name = row.getString(1);
          return readTable(
              row,
              toTableName(defaultSchema, schema, name),
              columnsByTable.getOrDefault(name, List.of()),
              new TreeMap<>(indexesByTable.getOrDefault(name, Map.of())),
              foreignKeysByTable.getOrDefault(name, List.of()));
        });
  }

  protected static String queryDdl(JdbcSession session, TableName table) {
    SqlFragment query = SqlFragment.of("show create table " + session.quote(table));
    return session.queryList(query, row -> row.getString(2)).get(0);
  }

  private static Table readTable(
      ResultSet row,
      TableName name,
      List<ColumnRow> columnRows,
      Map<String, Table.UniqueKey> indexes,
      List<ForeignKey> foreignKeys)
      throws SQLException {
    Table.UniqueKey primary =
        requireNonNullElse(indexes.remove("PRIMARY"), new Table.UniqueKey(List.of(), true));
    List<Column> columns = new ArrayList<>();
    StringJoiner columnVersions = new StringJoiner(" ", " ", "").setEmptyValue("null");
    for (ColumnRow columnRow : columnRows) {
      Column column = columnRow.column();
      // A prefix index treats values as equal if they differ only after the prefix.
      boolean inPrefixKey = !primary.usableAsKey() && primary.columns().contains(column.name());
      columns.add(inPrefixKey ? column.withFlag(Column.Flag.INEXACT_EQUALITY) : column);
      columnVersions.add(columnRow.version());
    }
    // The key of a system-versioned table ends in a hidden column.
    List<String> key =
        primary.columns().stream().filter(Column.listNames(columns)::contains).toList();
    Set<String> lookupColumns = new HashSet<>(key);
    foreignKeys.forEach(foreignKey -> lookupColumns.addAll(foreignKey.columns()));
    if (key.isEmpty()) {
      indexes.values().forEach(index -> lookupColumns.addAll(index.columns()));
    }
    columns.replaceAll(column -> Charsets.flagAmbiguousEncoding(column, lookupColumns));
    Set<Table.Flag> flags =
        EnumSetMapper.readFlags(
            row,
            2,
            Table.Flag.INCOMPLETE_CAPTURE,
            Table.Flag.NOT_DURABLE,
            Table.Flag.NO_TRANSACTIONS,
            Table.Flag.EXCLUDED_BY_DEFAULT);
    List<Table.UniqueKey> uniqueKeys = List.copyOf(indexes.values());
    String version = row.getString(6) + columnVersions;
    long rowCount = row.getLong(7);
    return new Table(name, columns, key, uniqueKeys, foreignKeys, flags, version, rowCount)
        .withBestKey();
  }

  private ColumnRow readColumn(ResultSet row) throws SQLException {
    String charset = isTranscoded(row.getString(9)) ? row.getString(9) : "";
    Set<Column.Flag> flags =
        EnumSetMapper.readFlags(
            row,
            4,
            Column.Flag.NOT_NULL,
            Column.Flag.DEFAULTED,
            Column.Flag.GENERATED,
            Column.Flag.INEXACT_EQUALITY);
    ColumnType type = MysqlTypeParser.parseType(row.getString(3));
    String version = row.getString(8) + (Charsets.isLossy(charset) ? CHECKED_CHARSET_SUFFIX : "");
    return new ColumnRow(new Column(row.getString(2), type, flags, List.of(), charset), version);
  }

  /**
   * MariaDB's information_schema omits the columns of a table while concurrent DDL has it locked.
   */
  private List<Table> readCompleteTables(JdbcSession session, String defaultSchema, String schema) {
    List<Table> tables = readTables(session, defaultSchema, schema);
    return tables.stream().anyMatch(table -> table.columns().isEmpty())
        ? readTables(session, defaultSchema, schema)
        : tables;
  }
}
