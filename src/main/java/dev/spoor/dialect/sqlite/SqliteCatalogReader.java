package dev.spoor.dialect.sqlite;

import static dev.spoor.dialect.Catalogs.queryGroups;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.spoor.error.ConnectionRole;
import dev.spoor.jdbc.EnumSetMapper;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.SqlFragment;
import dev.spoor.jdbc.spi.CatalogReader;
import dev.spoor.model.Column;
import dev.spoor.model.ColumnType;
import dev.spoor.model.ForeignKey;
import dev.spoor.model.ForeignKey.ReferentialAction;
import dev.spoor.model.SchemaSnapshot;
import dev.spoor.model.Table;
import dev.spoor.model.TableMapping;
import dev.spoor.model.TableName;
import dev.spoor.model.TypeCategory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads tables from SQLite's pragmas. */
final class SqliteCatalogReader implements CatalogReader {
  private static final String TABLES_QUERY =
      """
        select l.name, l.type <> 'table', not l.wr, l.strict, lower(m.sql)
        from pragma_table_list l join sqlite_master m on m.name = l.name and m.type = 'table'
        where l.schema = 'main' and substr(l.name, 1, 7) <> 'sqlite_' order by l.name""";

  private record TableRow(
      String name, boolean virtual, boolean hasRowid, boolean strict, String sql) {}

  @Override
  public SchemaSnapshot readSchema(JdbcSession session, Set<String> schemas) {
    String schemaVersion = readSchemaVersion(session, schemas);
    List<TableRow> tableRows =
        session.queryList(SqlFragment.of(TABLES_QUERY), SqliteCatalogReader::readTableRow);
    Map<String, List<UniqueIndex>> indexesByTable = UniqueIndex.readByTable(session);
    Map<String, String> canonicalNames = new HashMap<>();
    tableRows.forEach(
        row -> canonicalNames.putIfAbsent(row.name().toLowerCase(Locale.ROOT), row.name()));
    // Fingerprints contain this version. Creating these tables in an existing target must not
    // change it.
    long uncountedTables =
        tableRows.stream().filter(row -> row.name().matches("spoor_(alerts|lineage)")).count();
    String tableVersion = String.valueOf(Long.parseLong(schemaVersion) - uncountedTables);
    List<Table> tables = new ArrayList<>();
    for (TableRow row : tableRows) {
      List<UniqueIndex> indexes = indexesByTable.getOrDefault(row.name(), List.of());
      tables.add(readTable(session, row, indexes, canonicalNames, tableVersion));
    }
    return SchemaSnapshot.of("main", Set.of(), tables, schemaVersion);
  }

  /** Any DDL or VACUUM changes the version of every table, since a trigger may have been absent. */
  @Override
  public String readSchemaVersion(JdbcSession session, Set<String> schemas) {
    return session.queryString("pragma schema_version");
  }

  @Override
  public boolean isMissingTableError(SQLException error) {
    return String.valueOf(error.getMessage()).contains("no such table");
  }

  @Override
  public boolean hasTable(JdbcSession session, String table) {
    String query = "select 1 from sqlite_master where type = 'table' and name = ? collate nocase";
    return !session.queryStrings(query, table).isEmpty();
  }

  @Override
  public List<String> findMissingPrivileges(
      JdbcSession session, SchemaSnapshot schema, Privilege privilege, List<TableName> tables) {
    Path file = Path.of(session.getPool().getAddress().getLocation());
    return privilege == Privilege.READ
            || session.getPool().getDatabaseFile().isEmpty()
            || tables.isEmpty()
            || (Files.isWritable(file) && Files.isWritable(file.resolveSibling(".")))
        ? List.of()
        : List.of(file + " is read-only. Let spoor write to the file and to its directory.");
  }

  @Override
  public List<String> listCaptureSideEffects(
      JdbcSession session, SchemaSnapshot schema, List<Table> tables) {
    List<String> effects = new ArrayList<>();
    effects.add(
        session.queryString("pragma journal_mode").equalsIgnoreCase("wal")
            ? "In WAL mode, a write by spoor fails a transaction that has read and then writes. Start such transactions with BEGIN IMMEDIATE."
            : "The file is not in WAL mode, so writers wait while spoor reads. Set a busy timeout, or run: PRAGMA journal_mode = WAL");
    Stream<Table> virtualTables =
        schema.tables().values().stream().filter(table -> table.hasFlag(Table.Flag.VIRTUAL));
    addEffect(
        effects,
        virtualTables,
        "Virtual tables and their shadow tables can have no triggers, and are left out: %s.");
    Predicate<Column> isBlob = column -> column.getCategory() == TypeCategory.BINARY;
    addEffect(
        effects,
        tables.stream().filter(table -> table.columns().stream().anyMatch(isBlob)),
        "Incremental blob I/O fires no trigger. After sqlite3_blob_write on %s, update the row.");
    addEffect(
        effects,
        tables.stream().filter(ApplicationCollations::isUsedByKey),
        "Only the application has the collation of the key of %s, so each pull that changes such a table scans it.");
    return effects;
  }

  private static void addEffect(List<String> effects, Stream<Table> tables, String format) {
    String names = tables.map(table -> table.name().toString()).collect(joining(", "));
    if (!names.isEmpty()) {
      effects.add(format.formatted(names));
    }
  }

  @Override
  public TableMapping refineTypes(JdbcSession session, TableMapping mapping) {
    return StorageClassSampler.refineTypes(session, mapping);
  }

  private static TableRow readTableRow(ResultSet row) throws SQLException {
    return new TableRow(
        row.getString(1),
        row.getBoolean(2),
        row.getBoolean(3),
        row.getBoolean(4),
        row.getString(5));
  }

  private static Table readTable(
      JdbcSession session,
      TableRow table,
      List<UniqueIndex> indexes,
      Map<String, String> canonicalNames,
      String version) {
    TableName name = TableName.of(table.name());
    if (table.virtual()) {
      Set<Table.Flag> flags = Set.of(Table.Flag.VIRTUAL);
      return new Table(name, List.of(), List.of(), List.of(), List.of(), flags, version, 0);
    }
    List<String> key = queryPrimaryKey(session, table.name());
    boolean keyIsRowid = key.size() == 1 && indexes.stream().noneMatch(UniqueIndex::primary);
    SqlFragment query =
        SqlFragment.of(
            "select name, type, `notnull`, dflt_value is not null, hidden > 1, pk > 0 from pragma_table_xinfo(?)",
            table.name());
    List<Column> columns =
        new ArrayList<>(session.queryList(query, row -> readColumn(row, table, keyIsRowid)));
    Set<String> customCollated = ApplicationCollations.findColumns(table.sql(), indexes);
    columns.replaceAll(column -> ApplicationCollations.flagColumn(column, customCollated));
    List<String> columnNames = Column.listNames(columns);
    List<Table.UniqueKey> uniqueKeys =
        indexes.stream().filter(i -> !i.primary()).map(i -> i.toUniqueKey(columnNames)).toList();
    List<ForeignKey> foreignKeys = readForeignKeys(session, table, canonicalNames);
    Optional<String> rowid = table.hasRowid() ? findRowidAlias(columnNames) : Optional.empty();
    boolean isSource = session.getPool().getRole() == ConnectionRole.SOURCE;
    if (key.isEmpty() && rowid.isPresent() && isSource) {
      key = List.of(rowid.get());
      columns.add(createRowidColumn(rowid.get()));
    }
    long rowCount = rowid.map(alias -> estimateRowCount(session, name, alias)).orElse(0L);
    return new Table(name, columns, key, uniqueKeys, foreignKeys, Set.of(), version, rowCount)
        .withBestKey();
  }

  private static long estimateRowCount(JdbcSession session, TableName table, String rowid) {
    String query =
        "select cast(min(1e12, ifnull((select max(%1$s) from %2$s) - 1.0 * (select min(%1$s) from %2$s) + 1, 0)) as integer)"
            .formatted(rowid, session.quote(table));
    return Long.parseLong(session.queryString(query));
  }

  static boolean hasRowid(JdbcSession session, TableName table) {
    return session.queryString("select wr from pragma_table_list(?)", table.table()).equals("0");
  }

  static Column createRowidColumn(String name) {
    return new Column(
        name, Affinity.parseType("integer"), EnumSet.of(Column.Flag.ROWID, Column.Flag.NOT_NULL));
  }

  /** Returns an alias of the rowid that none of {@code columns} shadows. */
  static Optional<String> findRowidAlias(List<String> columns) {
    return Stream.of("rowid", "_rowid_", "oid")
        .filter(id -> columns.stream().noneMatch(id::equalsIgnoreCase))
        .findFirst();
  }

  private static Column readColumn(ResultSet row, TableRow table, boolean keyIsRowid)
      throws SQLException {
    String declared = row.getString(2);
    boolean inKey = row.getBoolean(6);
    if (table.strict() && declared.equalsIgnoreCase("any")) {
      declared = "";
    } else if (inKey && !keyIsRowid && declared.equalsIgnoreCase("integer")) {
      // With "integer", the target's key would be its rowid, which stores only integers.
      declared = "int";
    }
    ColumnType type = Affinity.parseType(declared);
    Set<Column.Flag> flags =
        EnumSetMapper.readFlags(
            row, 3, Column.Flag.NOT_NULL, Column.Flag.DEFAULTED, Column.Flag.GENERATED);
    if (inKey && keyIsRowid) {
      flags.add(Column.Flag.DEFAULTED);
    } else if (Affinity.of(type) == Affinity.NONE || table.sql().contains("collate")) {
      flags.add(Column.Flag.INEXACT_EQUALITY);
    }
    return new Column(row.getString(1), type, flags);
  }

  private static List<String> queryPrimaryKey(JdbcSession session, String table) {
    return session.queryStrings(
        "select name from pragma_table_info(?) where pk > 0 order by pk", table);
  }

  private static List<ForeignKey> readForeignKeys(
      JdbcSession session, TableRow table, Map<String, String> canonicalNames) {
    record KeyColumn(
        String parent, String from, @Nullable String to, String onDelete, String onUpdate) {}
    SqlFragment query =
        SqlFragment.of(
            "select id, `table`, `from`, `to`, on_delete, on_update from pragma_foreign_key_list(?) order by id, seq",
            table.name());
    JdbcSession.RowMapper<KeyColumn> mapper =
        row ->
            new KeyColumn(
                row.getString(2),
                row.getString(3),
                row.getString(4),
                row.getString(5),
                row.getString(6));
    List<ForeignKey> foreignKeys = new ArrayList<>();
    for (List<KeyColumn> columns : queryGroups(session, query, mapper).values()) {
      KeyColumn first = columns.get(0);
      String parent =
          canonicalNames.getOrDefault(first.parent().toLowerCase(Locale.ROOT), first.parent());
      foreignKeys.add(
          new ForeignKey(
              TableName.of(table.name()),
              columns.stream().map(KeyColumn::from).toList(),
              TableName.of(parent),
              first.to() == null
                  ? queryPrimaryKey(session, parent)
                  : columns.stream().map(column -> requireNonNull(column.to())).toList(),
              ReferentialAction.parse(first.onDelete()),
              ReferentialAction.parse(first.onUpdate()),
              table.sql().matches("(?s).*initially\\s+deferred.*")));
    }
    return foreignKeys;
  }
}
