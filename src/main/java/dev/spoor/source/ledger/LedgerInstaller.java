package dev.spoor.source.ledger;

import static java.util.stream.Collectors.toSet;

import dev.spoor.config.TableSelector;
import dev.spoor.error.ConfigurationException;
import dev.spoor.jdbc.ConnectionPool;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.spi.Dialect;
import dev.spoor.jdbc.spi.LedgerSupport;
import dev.spoor.jdbc.spi.TriggerDefinition;
import dev.spoor.model.Column;
import dev.spoor.model.SchemaSnapshot;
import dev.spoor.model.Table;
import dev.spoor.model.TableName;
import dev.spoor.source.TriggerDiff;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Plans the DDL that makes a file's ledger cover given tables. It never removes a table from it.
 */
public final class LedgerInstaller {
  static final String CHANGES_TABLE = "_dqe_changes";
  private static final String TABLES_TABLE = "_dqe_tables";

  private final Map<List<String>, TableName> tablesByDdl = new HashMap<>();
  private final JdbcSession session;
  private final SchemaSnapshot schema;
  private final LedgerSupport ledgerSupport;
  private final List<TriggerDefinition> allTriggers;
  private final List<TriggerDefinition> ledgerTriggers;

  LedgerInstaller(JdbcSession session, SchemaSnapshot schema) {
    this.session = session;
    this.schema = schema;
    this.ledgerSupport = requireLedgerSupport(session.getPool());
    this.allTriggers =
        session.getDialect().getTriggerSupport().listInstalledTriggers(session, schema);
    String namePattern = LedgerSupport.PREFIX + "\\p{XDigit}{12}_\\w\\w";
    this.ledgerTriggers =
        allTriggers.stream().filter(trigger -> trigger.name().matches(namePattern)).toList();
    String newerFormatSql = "select 1 from _dqe_tables where format > " + LedgerSupport.FORMAT;
    if (hasManagedLedger() && !session.queryStrings(newerFormatSql).isEmpty()) {
      throw new ConfigurationException(
          "the ledger's format is from a newer spoor", "Upgrade this installation of spoor.");
    }
  }

  private LedgerInstaller(JdbcSession session) {
    this(session, session.getDialect().getCatalogReader().readSchema(session, Set.of()));
  }

  static LedgerSupport requireLedgerSupport(ConnectionPool pool) {
    Optional<LedgerSupport> support = pool.getDialect().getLedgerSupport();
    if (support.isEmpty()) {
      throw new ConfigurationException(
          "a ledger can only be kept in a SQLite file, and " + pool + " is not one",
          "Use the queue.");
    }
    return support.get();
  }

  /** Adds every table that has a rowid to the ledger, and returns one report line per table. */
  public static List<String> installLedger(ConnectionPool pool) {
    LedgerSupport ledgerSupport = requireLedgerSupport(pool);
    List<String> report = new ArrayList<>();
    List<List<String>> ddl;
    try (JdbcSession session = pool.beginTransaction(Dialect.TransactionMode.READ, List.of())) {
      LedgerInstaller installer = new LedgerInstaller(session);
      List<Table> tables = new ArrayList<>();
      for (Table table : installer.schema.tables().values()) {
        if (!TableSelector.isInternalTable(table) && !table.hasFlag(Table.Flag.VIRTUAL)) {
          Optional<Table> keyed = ledgerSupport.withRowidKey(session, table);
          keyed.ifPresent(tables::add);
          String status = keyed.isPresent() ? "is in the ledger" : "is left out: it has no rowid";
          report.add(table.name() + " " + status);
        }
      }
      ddl = installer.planDdl(tables, true);
    }
    pool.executeDdl(ddl);
    return report;
  }

  /** Drops the ledger and its triggers. Returns false if the file has none. */
  public static boolean removeLedger(ConnectionPool pool) {
    requireLedgerSupport(pool);
    List<String> ddl = new ArrayList<>();
    try (JdbcSession session = pool.beginTransaction(Dialect.TransactionMode.READ, List.of())) {
      LedgerInstaller installer = new LedgerInstaller(session);
      installer.checkNotUserManaged();
      installer.ledgerTriggers.forEach(trigger -> ddl.addAll(trigger.sql()));
      ddl.addAll(installer.buildDropTables());
    }
    pool.executeDdl(ddl.isEmpty() ? List.of() : List.of(ddl));
    return !ddl.isEmpty();
  }

  boolean hasLedger() {
    return hasTable(CHANGES_TABLE) && hasTable(TABLES_TABLE);
  }

  boolean hasManagedLedger() {
    return hasLedger() && hasTable(LedgerSupport.SUSPECTS);
  }

  /** Returns the tables that have a trigger which writes to the ledger. */
  Set<TableName> findCapturedTables() {
    return allTriggers.stream()
        .filter(trigger -> trigger.definition().contains(CHANGES_TABLE))
        .map(TriggerDefinition::table)
        .collect(toSet());
  }

  /**
   * Returns the missing DDL, in groups that each take one transaction.
   *
   * @param checkRowids whether to also repair the entries that a VACUUM has invalidated
   */
  List<List<String>> planDdl(List<Table> requiredTables, boolean checkRowids) {
    checkNotUserManaged();
    Map<TableName, Table> tables = new LinkedHashMap<>();
    requiredTables.forEach(table -> tables.put(table.name(), table));
    Set<String> registeredNames =
        hasManagedLedger()
            ? Set.copyOf(session.queryStrings("select \"table\" from _dqe_tables"))
            : Set.of();
    Stream.concat(
            ledgerTriggers.stream().map(TriggerDefinition::table),
            registeredNames.stream().map(TableName::of))
        .flatMap(name -> schema.findTable(name).stream())
        .flatMap(table -> ledgerSupport.withRowidKey(session, table).stream())
        .forEach(table -> tables.putIfAbsent(table.name(), table));
    TriggerDiff diff =
        TriggerDiff.compareTriggers(
            ledgerTriggers, ledgerSupport.buildTriggers(session, List.copyOf(tables.values())));
    List<String> setup = new ArrayList<>(diff.listDropStatements());
    if (!hasManagedLedger()) {
      setup.addAll(buildDropTables());
      setup.addAll(ledgerSupport.buildCreateSql());
    }
    for (String name : registeredNames) {
      if (!tables.containsKey(TableName.of(name)) && hasLiveEntries(name)) {
        setup.add(ledgerSupport.buildRetireSql(session, name));
      }
    }
    List<List<String>> ddl = new ArrayList<>(setup.isEmpty() ? List.of() : List.of(setup));
    for (Table table : tables.values()) {
      List<String> statements = new ArrayList<>(diff.listCreateStatements(table.name()));
      if (!statements.isEmpty()
          || !registeredNames.contains(table.name().table())
          || (checkRowids
              && table.listKeyColumns().get(0).hasFlag(Column.Flag.ROWID)
              && !ledgerSupport.isConsistent(session, table))) {
        statements.addAll(ledgerSupport.buildBackfillSql(session, table));
        ddl.add(statements);
        tablesByDdl.put(statements, table.name());
      }
    }
    return ddl;
  }

  /** Returns the only table that {@code group}, from {@link #planDdl}, concerns. */
  Optional<TableName> findTable(List<String> group) {
    return Optional.ofNullable(tablesByDdl.get(group));
  }

  private boolean hasLiveEntries(String table) {
    String sql =
        "select 1 from _dqe_changes c join _dqe_tables t on t.id = c.table_id where t.\"table\" = ? and deleted is null limit 1";
    return !session.queryStrings(sql, table).isEmpty();
  }

  private List<String> buildDropTables() {
    return Stream.of(LedgerSupport.SUSPECTS, CHANGES_TABLE, TABLES_TABLE)
        .filter(this::hasTable)
        .map(table -> "drop table " + table)
        .toList();
  }

  /** Adding spoor's column to a user-managed ledger would break the user's triggers. */
  private void checkNotUserManaged() {
    if (hasTable(CHANGES_TABLE) && !hasTable(LedgerSupport.SUSPECTS)) {
      throw new ConfigurationException(
          "the file has a ledger that spoor did not make",
          "Read it as it is, with --no-install or install: none.");
    }
  }

  private boolean hasTable(String table) {
    return schema.findTable(TableName.of(table)).isPresent();
  }
}
