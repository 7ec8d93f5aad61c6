package dev.spoor.source.ledger;

import dev.spoor.config.CaptureConfig;
import dev.spoor.config.JobConfig;
import dev.spoor.error.ConfigurationException;
import dev.spoor.error.StalePlanException;
import dev.spoor.io.SpillManager;
import dev.spoor.jdbc.ConnectionPool;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.SqlFragment;
import dev.spoor.jdbc.spi.CatalogReader;
import dev.spoor.jdbc.spi.Dialect;
import dev.spoor.jdbc.spi.LedgerSupport;
import dev.spoor.jdbc.spi.ReadSpec;
import dev.spoor.jdbc.spi.RowReader;
import dev.spoor.model.Column;
import dev.spoor.model.ColumnType;
import dev.spoor.model.Key;
import dev.spoor.model.Offset;
import dev.spoor.model.Operation;
import dev.spoor.model.SchemaSnapshot;
import dev.spoor.model.Table;
import dev.spoor.model.TableMapping;
import dev.spoor.model.TableName;
import dev.spoor.model.TypeCategory;
import dev.spoor.source.AbstractJdbcSnapshot;
import dev.spoor.source.Acknowledgement;
import dev.spoor.source.BaseTableChanges;
import dev.spoor.source.ChangeSet;
import dev.spoor.source.ChangeSource;
import dev.spoor.source.ChangedKeyCollector;
import dev.spoor.source.SourcePlan;
import dev.spoor.source.SourcePlanBuilder;
import dev.spoor.source.SourceSnapshot;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Supplier;

/** Reads a SQLite file's ledger for one job. */
public final class LedgerSource implements ChangeSource {
  /** How far back a user-managed ledger is read again after the clock has stepped back. */
  private static final long REWIND_MILLIS = 60_000;

  private static final Table CHANGES =
      Table.of(
          TableName.of(LedgerInstaller.CHANGES_TABLE),
          List.of(
              Column.of("table_id", ColumnType.of(TypeCategory.INTEGER)),
              Column.of("rowid", ColumnType.of(TypeCategory.INTEGER))),
          List.of());

  private final JobConfig job;
  private final ConnectionPool pool;
  private final LedgerSupport ledgerSupport;

  /** False for a user-managed ledger, whose entries have only a time. */
  private final boolean hasSequence;

  private final String cursorColumn;
  private volatile long deliveredCursor;
  private volatile Offset adoptedOffset = Offset.START;
  private String deliveredFileVersion = "";

  LedgerSource(JobConfig job, ConnectionPool pool) {
    this.job = job;
    this.pool = pool;
    this.ledgerSupport = LedgerInstaller.requireLedgerSupport(pool);
    try (JdbcSession session = pool.openSession()) {
      this.hasSequence =
          job.install() != JobConfig.InstallMode.NONE
              || pool.getDialect().getCatalogReader().hasTable(session, LedgerSupport.SUSPECTS);
    }
    this.cursorColumn = hasSequence ? "seq" : "updated_ms";
  }

  @Override
  public String getTemplateId() {
    return CaptureConfig.LEDGER;
  }

  @Override
  public Map<String, String> getTemplateParameters() {
    return Map.of("cursor", cursorColumn);
  }

  /** For the route's poll: the sequence number or time up to which entries are delivered. */
  public long delivered() {
    return deliveredCursor;
  }

  @Override
  public SourcePlan planCapture(Offset offset, boolean paired, Set<String> knownTables) {
    try (JdbcSession session = pool.beginTransaction(Dialect.TransactionMode.READ, List.of())) {
      SourcePlanBuilder builder = new SourcePlanBuilder(session, Set.of());
      List<Table> tables = selectTables(session, builder, knownTables);
      String schemaVersion = builder.getCatalog().schemaVersion();
      LedgerInstaller installer = new LedgerInstaller(session, builder.getCatalog());
      Optional<LedgerOffset> start = parseOffset(offset);
      if (job.install() == JobConfig.InstallMode.NONE) {
        checkExistingLedger(builder, installer, tables);
      } else if (!builder.hasErrors()) {
        boolean sameSchema = start.isPresent() && start.get().schemaVersion().equals(schemaVersion);
        List<List<String>> ddl = installer.planDdl(tables, !sameSchema);
        for (List<String> group : ddl) {
          installer
              .findTable(group)
              .ifPresentOrElse(
                  table -> builder.addTableDdl(table, group), () -> builder.addDdl(group));
        }
        builder.checkPrivilege(
            CatalogReader.Privilege.TRIGGER, ddl.isEmpty() ? List.of() : List.of(CHANGES.name()));
      }
      boolean restored =
          hasSequence
              && start.isPresent()
              && start.get().cursor() != 0
              && (!installer.hasManagedLedger() || start.get().isAheadOf(session));
      tables.forEach(table -> builder.setCaptureVersion(table.name(), "ledger"));
      builder.addSideEffects(tables);
      return builder.buildPlan(
          restored ? SourcePlan.Continuity.RESTORED : SourcePlan.Continuity.INTACT, null);
    }
  }

  /** Selects the job's tables, with the rowid as their key. */
  private List<Table> selectTables(
      JdbcSession session, SourcePlanBuilder builder, Set<String> knownTables) {
    SchemaSnapshot catalog = builder.getCatalog();
    List<Table> tables = new ArrayList<>();
    Set<TableName> tablesWithRowid = new HashSet<>();
    for (Table table : catalog.tables().values()) {
      Optional<Table> keyed = ledgerSupport.withRowidKey(session, table);
      keyed.map(Table::name).ifPresent(tablesWithRowid::add);
      tables.add(keyed.orElse(table));
    }
    SchemaSnapshot schema =
        SchemaSnapshot.of(catalog.defaultSchema(), Set.of(), tables, catalog.schemaVersion());
    List<TableMapping> mappings = builder.selectTables(job, schema, knownTables);
    builder.checkReadable(mappings);
    List<Table> capturedTables = builder.listCapturedTables(schema);
    for (Table table : capturedTables) {
      if (!tablesWithRowid.contains(table.name())) {
        builder.addTableError(
            table.name().toString(),
            table.name()
                + " has no rowid, which the ledger needs. Use the queue, or skip the table.");
      }
    }
    return capturedTables.stream().filter(table -> tablesWithRowid.contains(table.name())).toList();
  }

  private void checkExistingLedger(
      SourcePlanBuilder builder, LedgerInstaller installer, List<Table> tables) {
    if (!installer.hasLedger()) {
      throw new ConfigurationException(
          "the source has no ledger: _dqe_tables and _dqe_changes",
          "Run `spoor ledger FILE`, or let the job install one.");
    }
    Set<TableName> captured = hasSequence ? installer.findCapturedTables() : Set.of();
    List<Table> incomplete =
        tables.stream().filter(table -> !captured.contains(table.name())).toList();
    incomplete.forEach(table -> builder.setIncompletelyCaptured(table.name(), true));
    if (!incomplete.isEmpty()) {
      builder.addWarning(
          "The ledger may miss changes, so %s of the tables are %s"
              .formatted(incomplete.size(), SourcePlanBuilder.FULLY_COMPARED));
    }
  }

  @Override
  public void installCapture(SourcePlan sourcePlan, Offset offset) {
    pool.executeDdl(sourcePlan.listRunnableDdl());
    if (sourcePlan.mayBeRestored()) {
      adoptedOffset = offset;
    }
  }

  /**
   * Once a restored source is adopted, the offset that it never reached counts as the initial one.
   */
  private Optional<LedgerOffset> parseOffset(Offset offset) {
    return offset.equals(adoptedOffset) ? Optional.empty() : LedgerOffset.parse(offset);
  }

  @Override
  public String buildInstallScript(SourcePlan sourcePlan) {
    try (JdbcSession session = pool.openSession()) {
      return pool.getDialect()
          .getTriggerSupport()
          .buildScript(session, sourcePlan.ddl(), List.of());
    }
  }

  @Override
  public SourceSnapshot openSnapshot(SourcePlan sourcePlan) {
    // Read first, so that a write which the snapshot misses changes the next version.
    String fileVersion = hasSequence ? "" : pool.getDatabaseFile().orElseThrow().getVersion();
    JdbcSession transaction = pool.beginTransaction(Dialect.TransactionMode.READ, List.of());
    return new AbstractJdbcSnapshot(transaction, sourcePlan) {
      @Override
      public List<String> listUnrecordedCommits(
          ChangeSet changes, Supplier<Set<String>> recordedCommits) {
        return LedgerOffset.parse(changes.nextOffset()).stream()
            .map(offset -> String.valueOf(offset.cursor()))
            .toList();
      }

      @Override
      public ChangeSet readChanges(Offset since, boolean forceCleanup, SpillManager spillManager) {
        Optional<LedgerOffset> start = parseOffset(since);
        if (hasSequence && start.isPresent() && start.get().isAheadOf(session)) {
          throw new StalePlanException.SourceBehind("the source is behind the target");
        }
        Set<TableName> tables = sourcePlan.captureVersions().keySet();
        ChangedKeyCollector keys = new ChangedKeyCollector(spillManager);
        start.ifPresent(
            offset -> readKeys(session, tables, rewindCursor(offset, fileVersion), keys));
        LedgerOffset latest =
            LedgerOffset.readLatest(session, cursorColumn, sourcePlan.schema().schemaVersion());
        boolean advanced = !latest.format().equals(since.value());
        ChangeSet changes =
            new ChangeSet(
                keys.getChangedKeys(),
                Map.of(),
                start.isPresent() ? Set.of() : tables,
                advanced ? new Offset(since.pullNumber() + 1, latest.format()) : since,
                advanced ? List.of(String.valueOf(latest.cursor())) : List.of(),
                Acknowledgement.onCommit(
                    () -> {
                      deliveredCursor = latest.cursor();
                      deliveredFileVersion = fileVersion;
                    }));
        return BaseTableChanges.addReconciles(sourcePlan.schema(), changes);
      }
    };
  }

  /** Times can repeat or decrease, so any write makes a pull reread a user-managed ledger's end. */
  private long rewindCursor(LedgerOffset offset, String fileVersion) {
    if (hasSequence || fileVersion.equals(deliveredFileVersion)) {
      return offset.cursor();
    }
    long nowMillis = pool.getContext().getClock().now().toEpochMilli();
    return offset.cursor() > nowMillis ? nowMillis - REWIND_MILLIS : offset.cursor() - 1;
  }

  private void readKeys(
      JdbcSession session, Set<TableName> tables, long afterCursor, ChangedKeyCollector keys) {
    Map<String, TableName> tablesByName = new HashMap<>();
    tables.forEach(
        table -> tablesByName.putIfAbsent(table.table().toLowerCase(Locale.ROOT), table));
    Map<Long, TableName> tablesById = new HashMap<>();
    session.forEachRow(
        SqlFragment.of("select id, \"table\" from _dqe_tables"),
        row -> {
          TableName table =
              tablesByName.get(String.valueOf(row.getString(2)).toLowerCase(Locale.ROOT));
          if (table != null) {
            tablesById.put(row.getLong(1), table);
          }
        });
    Map<TableName, BiConsumer<Key, Operation>> consumers = new HashMap<>();
    RowReader rowReader = session.getDialect().getRowReader();
    rowReader.scanRows(
        session,
        ReadSpec.forAllColumns(CHANGES, cursorColumn + " > " + afterCursor),
        entry -> {
          TableName table = tablesById.get(entry.get(0));
          if (table != null && entry.get(1) instanceof Long rowid) {
            consumers
                .computeIfAbsent(table, keys::createConsumer)
                .accept(new Key(rowid), Operation.UPDATE);
          }
        });
  }

  @Override
  public Map<String, Backlog> getBacklog(Offset offset) {
    String sql =
        "select t.\"table\", count(*), min(updated_ms) from _dqe_changes c join _dqe_tables t on t.id = c.table_id where c.%s > ? group by +c.table_id";
    long afterCursor = LedgerOffset.parse(offset).map(LedgerOffset::cursor).orElse(0L);
    Map<String, Backlog> backlogs = new HashMap<>();
    try (JdbcSession session = pool.beginTransaction(Dialect.TransactionMode.READ, List.of())) {
      if (pool.getDialect().getCatalogReader().hasTable(session, LedgerInstaller.CHANGES_TABLE)) {
        session.forEachRow(
            SqlFragment.of(sql.formatted(cursorColumn), afterCursor),
            row -> {
              Instant oldest = Instant.ofEpochMilli(row.getLong(3));
              backlogs.put(row.getString(1), new Backlog(row.getLong(2), Optional.of(oldest)));
            });
      }
    }
    return backlogs;
  }

  /** Keeps the ledger, which other jobs may read. */
  @Override
  public void removeCapture() {}
}
