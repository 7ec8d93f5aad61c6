package dev.spoor.dialect.mysql.binlog;

import dev.spoor.dialect.mysql.MysqlTypeParser;
import dev.spoor.error.StalePlanException;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.SqlFragment;
import dev.spoor.jdbc.log.LogPlanReport;
import dev.spoor.jdbc.log.LogTable;
import dev.spoor.model.Column;
import dev.spoor.model.RowCodec;
import dev.spoor.model.SchemaSnapshot;
import dev.spoor.model.Table;
import dev.spoor.model.TableName;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;
import java.util.TreeSet;

/** Finds the tables whose events matter to a job, and reports what the log can miss of each. */
final class TablePlanner {
  private static final String VERSIONED_TABLES_QUERY =
      "select table_name from information_schema.tables where table_schema = ? and table_type = 'SYSTEM VERSIONED'";

  private final JdbcSession session;
  private final SchemaSnapshot schema;
  private final ServerChecker checker;
  private final BinlogServer.Status status;
  private final LogPlanReport report;
  private final BinlogCatalog catalog;
  private final Map<String, Map<String, List<CatalogColumn>>> columnsBySchema = new HashMap<>();
  private final Map<String, List<String>> versionedTablesBySchema = new HashMap<>();

  TablePlanner(
      JdbcSession session,
      SchemaSnapshot schema,
      ServerChecker checker,
      BinlogServer.Status status,
      boolean keepsHistory,
      LogPlanReport report) {
    this.session = session;
    this.schema = schema;
    this.checker = checker;
    this.status = status;
    this.report = report;
    // Without a history, the events from before a change of character set are discarded.
    Map<Integer, String> charsets = keepsHistory ? readCharsets(session) : Map.of();
    this.catalog = new BinlogCatalog(new HashMap<>(), charsets, checker.foldsCase(), keepsHistory);
  }

  BinlogCatalog planTables(List<LogTable> tables) {
    tables.forEach(this::planTable);
    if (catalog.keepsHistory()) {
      Set<String> droppedTables = new HashSet<>(report.getKnownTables());
      schema.tables().keySet().forEach(name -> droppedTables.remove(name.toString()));
      droppedTables.forEach(
          name -> TableName.listPossibleNames(name).forEach(this::watchDroppedTable));
    }
    return catalog;
  }

  private void watchDroppedTable(TableName name) {
    String schemaName = schema.resolveSchemaName(name);
    Table table = new Table(name, List.of(), List.of(), List.of(), List.of(), Set.of(), "", 0);
    WatchedTable watched = new WatchedTable(schemaName, table, List.of());
    watched.isDropped = true;
    catalog.tables().putIfAbsent(catalog.toKey(schemaName, name.table()), watched);
  }

  private void planTable(LogTable captured) {
    Table table = schema.findTable(captured.table().name()).orElse(captured.table());
    WatchedTable watched = watchTable(table);
    watched.captured = captured;
    // A versioned table also logs its history rows. A scan of a MyISAM table has no log position.
    watched.readsKeysOnly =
        isVersioned(watched)
            || (table.hasFlag(Table.Flag.NOT_DURABLE) && captured.table().key().isEmpty());
    if (isFilteredOut(watched.schema)) {
      report.addTableError(
          table.name(),
          "%s: binlog-do-db or binlog-ignore-db keeps %s out of the binary log. Change that option, and restart the server"
              .formatted(table.name(), watched.schema));
    }
    findCaptureGap(watched).ifPresent(reason -> report.markIncomplete(table.name(), reason));
    StringJoiner version = new StringJoiner("\0").add(describeLayout(watched));
    Set<String> parents = new TreeSet<>();
    for (var cascade : CascadeGraph.findCauses(schema, table).entrySet()) {
      CascadeGraph.Cause cause = cascade.getKey();
      Optional<WatchedTable> parent = schema.findTable(cause.table()).map(this::watchTable);
      if (parent.isEmpty() || isFilteredOut(parent.get().schema)) {
        report.markIncomplete(
            table.name(),
            "takes cascades from " + cause.table() + ", which is unreadable or not logged");
        continue;
      }
      parent.get().addCascade(cause, new WatchedTable.Cascade(captured, cascade.getValue()));
      parents.add(cause.table().toString());
      version.add(cause.table() + " " + cause.column());
      version.add(cause.isDelete() ? "" : describeLayout(parent.get()));
    }
    report.setCaptureVersion(table.name(), RowCodec.hashText(version.toString()));
    if (!parents.isEmpty()) {
      report.addWarning(
          "%s is fully compared after each change of %s that can cascade to it, since the binary log omits cascades."
              .formatted(table.name(), String.join(" or ", parents)));
    }
    for (CatalogColumn column : watched.columns) {
      if (column.hasUnknownSize()) {
        report.addWarning(
            "%s is fully compared after each change, since %s has MariaDB 5.3's format. Run: ALTER TABLE %s FORCE"
                .formatted(table.name(), column.name(), session.quote(table.name())));
      }
    }
  }

  private Optional<String> findCaptureGap(WatchedTable watched) {
    if (watched.table.hasFlag(Table.Flag.NOT_DURABLE)) {
      return Optional.of("is not an InnoDB table and can change without a logged event");
    } else if (!(status.includedSchemas() + status.excludedSchemas()).isEmpty()) {
      // The filters test a statement's default database, not that of its table.
      return Optional.of(
          "is on a server whose binlog-do-db or binlog-ignore-db can hide a TRUNCATE");
    }
    return checker.findReplicationGap(watched.table);
  }

  private boolean isFilteredOut(String schemaName) {
    return status.includedSchemas().isEmpty()
        ? containsName(status.excludedSchemas(), schemaName)
        : !containsName(status.includedSchemas(), schemaName);
  }

  private boolean containsName(String names, String name) {
    String list = "," + names + ",";
    String item = "," + name + ",";
    return catalog.foldsCase()
        ? list.toLowerCase(Locale.ROOT).contains(item.toLowerCase(Locale.ROOT))
        : list.contains(item);
  }

  private WatchedTable watchTable(Table table) {
    String schemaName = schema.resolveSchemaName(table.name());
    TableName key = catalog.toKey(schemaName, table.name().table());
    return catalog
        .tables()
        .computeIfAbsent(
            key, unused -> new WatchedTable(schemaName, table, readColumns(schemaName, table)));
  }

  private List<CatalogColumn> readColumns(String schemaName, Table table) {
    List<CatalogColumn> columns =
        columnsBySchema
            .computeIfAbsent(schemaName, unused -> CatalogColumn.readSchema(session, schemaName))
            .getOrDefault(table.name().table(), List.of());
    boolean matchesSchema = columns.size() == table.columns().size();
    for (int i = 0; matchesSchema && i < columns.size(); i++) {
      Column column = table.columns().get(i);
      matchesSchema =
          column.name().equals(columns.get(i).name())
              && column.type().equals(MysqlTypeParser.parseType(columns.get(i).type()));
    }
    if (!matchesSchema) {
      throw new StalePlanException.SchemaChanged(table.name() + " changed during planning");
    }
    return columns;
  }

  private boolean isVersioned(WatchedTable watched) {
    return versionedTablesBySchema
        .computeIfAbsent(watched.schema, name -> session.queryStrings(VERSIONED_TABLES_QUERY, name))
        .contains(watched.table.name().table());
  }

  /** Lists every column, also those that the job leaves out: each affects the others' positions. */
  private static String describeLayout(WatchedTable watched) {
    StringJoiner layout = new StringJoiner("\0");
    watched.columns.forEach(
        column ->
            layout.add(
                column.index()
                    + " "
                    + column.name()
                    + " "
                    + column.type()
                    + " "
                    + column.charset()));
    return layout.toString();
  }

  private static Map<Integer, String> readCharsets(JdbcSession session) {
    Map<Integer, String> charsets = new HashMap<>();
    // From MariaDB 10.10 on, only this view has the ids of the collations that charsets share.
    String query = "select id, character_set_name from information_schema.%s where id is not null";
    boolean sharesCollations = session.queryString("select 0 /*M!101000 + 1 */").equals("1");
    session.forEachRow(
        SqlFragment.of(
            query.formatted(
                sharesCollations ? "collation_character_set_applicability" : "collations")),
        row -> charsets.put(row.getInt(1), row.getString(2)));
    return charsets;
  }
}
