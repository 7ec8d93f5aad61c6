package dev.spoor.sink.migration;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toSet;

import dev.spoor.config.JobConfig;
import dev.spoor.error.ConnectionRole;
import dev.spoor.jdbc.ConnectionPool;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.definition.Counter;
import dev.spoor.jdbc.definition.PartitionSupport;
import dev.spoor.jdbc.definition.SchemaObject.Kind;
import dev.spoor.jdbc.definition.TableDefinition;
import dev.spoor.model.SchemaSnapshot;
import dev.spoor.model.TableName;
import dev.spoor.sink.CutoverReport;
import dev.spoor.sink.CutoverStore.FallBackTable;
import dev.spoor.sink.Migration;
import dev.spoor.sink.migration.MigrationStore.Status;
import dev.spoor.state.RejectedRow;
import dev.spoor.state.TableState;
import dev.spoor.state.sql.SqlStateStore;
import dev.spoor.state.sql.TableRegistration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** The migration of the tables of one plan. Each method reads both catalogs again. */
public final class SqlMigration implements Migration {
  /** The rows that violate a new constraint may have been fixed by changes that were pending. */
  private static final int MAX_BUILD_ATTEMPTS = 2;

  private static final int MAX_INSPECTED_ROWS = 1000;
  private static final String PRECISION_TITLE =
      "A fall-back parks the values that the old column cannot hold exactly";

  private final JobConfig job;
  private final ConnectionPool target;
  private final SourceCatalog source;
  private final MigrationStore store;
  private final SqlStateStore stateStore;
  private final List<MigratedTable> allTables;
  private final List<MigratedTable> tables;
  private final List<String> fallBackOmissions;
  private final Map<PlannedObject, Integer> failureCounts = new HashMap<>();

  /** {@code fallBackOmissions} is what the job leaves out if it is a fall-back. */
  public SqlMigration(
      MigrationStore store, List<MigratedTable> tables, List<String> fallBackOmissions) {
    this.job = store.job();
    this.target = store.pool();
    this.source =
        new SourceCatalog(
            job,
            ConnectionPool.getShared(target.getContext(), job.source(), ConnectionRole.SOURCE));
    this.store = store;
    this.stateStore = new SqlStateStore(job, target);
    this.allTables = tables;
    this.tables = tables.stream().filter(MigratedTable::isMirror).toList();
    this.fallBackOmissions = fallBackOmissions;
  }

  private List<TableName> listSourceNames() {
    return tables.stream().map(table -> table.mapping().getTableName()).toList();
  }

  private ObjectEditor createEditor() {
    return new ObjectEditor(store, tables.stream().map(table -> table.target().name()).toList());
  }

  private SchemaSynchronizer createSynchronizer() {
    Map<TableName, TableDefinition> definitions =
        source.readCatalog((reader, session) -> reader.readDefinitions(session, listSourceNames()));
    for (MigratedTable table : listPartitionedTables()) {
      TableDefinition definition = definitions.get(table.mapping().getTableName());
      if (definition != null && createPartitionFollower().getsPartitions(table)) {
        definition.omissions().remove(PartitionSupport.OMISSION);
      }
    }
    ObjectEditor editor = createEditor();
    try (ConnectionPool emptyPool = target.exists() ? null : target.createEmptyDatabase();
        JdbcSession session = requireNonNullElse(emptyPool, target).openSession()) {
      Engines engines = new Engines(source.getReader(), session);
      return new SchemaSynchronizer(
          store,
          editor,
          SchemaTranslation.translateSchema(
              engines, job, tables, definitions, editor.listCatalogNames()));
    }
  }

  @Override
  public boolean dropObsoleteObjects() {
    boolean changed = false;
    for (MigratedTable table : listPartitionedTables()) {
      TableState state =
          stateStore
              .loadTableStates()
              .getOrDefault(table.mapping().getTableName().toString(), TableState.NEW);
      changed |= createPartitionFollower().followPartitions(table, state);
    }
    if (store.loadEntries().isEmpty()) {
      return changed;
    }
    SchemaSynchronizer synchronizer = createSynchronizer();
    synchronizer.dropObsoleteObjects();
    return changed || synchronizer.editor().hasChanged();
  }

  private List<MigratedTable> listPartitionedTables() {
    return tables.stream()
        .filter(
            table ->
                PartitionFollower.mayFollow(job, table)
                    && hasSameEngine()
                    && source.getReader().getPartitionSupport().isPresent())
        .toList();
  }

  private PartitionFollower createPartitionFollower() {
    return new PartitionFollower(
        store, source, source.getReader().getPartitionSupport().orElseThrow(), this::createEditor);
  }

  @Override
  public boolean dropRejectingObjects() {
    ObjectEditor editor = createEditor();
    Map<String, TableState> states = stateStore.loadTableStates();
    for (MigratedTable table : tables) {
      String name = table.mapping().getTableName().toString();
      if (table.managed() && states.getOrDefault(name, TableState.NEW).rejectedRowCount() > 0) {
        Set<String> reasons =
            stateStore.listRejectedRows(name, MAX_INSPECTED_ROWS).stream()
                .map(RejectedRow::reason)
                .collect(toSet());
        SchemaSynchronizer.dropRejectingObjects(store, editor, table.target().name(), reasons);
      }
    }
    return editor.hasChanged();
  }

  @Override
  public boolean buildObjects(Set<TableName> loadedTables) {
    Set<TableName> loaded =
        tables.stream()
            .filter(table -> loadedTables.contains(table.mapping().getTableName()))
            .map(table -> table.target().name())
            .collect(toSet());
    SchemaSynchronizer synchronizer = createSynchronizer();
    synchronizer.dropObsoleteObjects();
    List<PlannedObject> objects =
        synchronizer.listMissingObjects().stream()
            .filter(
                planned ->
                    loaded.contains(planned.table())
                        && loaded.contains(planned.parent().orElse(planned.table())))
            .filter(
                planned ->
                    synchronizer.findDeferReason(planned).isEmpty()
                        && failureCounts.getOrDefault(planned, 0) < MAX_BUILD_ATTEMPTS)
            .toList();
    Set<PlannedObject> knownFailures =
        objects.stream()
            .filter(
                planned ->
                    synchronizer
                        .editor()
                        .findEntry(planned)
                        .filter(entry -> entry.status() == Status.FAILED)
                        .isPresent())
            .collect(toSet());
    synchronizer
        .buildObjects(objects, Status.BUILT)
        .forEach(
            (planned, reason) -> {
              failureCounts.merge(planned, 1, Integer::sum);
              if (!knownFailures.contains(planned)) {
                SchemaSynchronizer.logObject(
                    store, planned.describeObject(), "was refused by the target: " + reason);
              }
            });
    return synchronizer.editor().hasChanged();
  }

  @Override
  public void replaceFingerprints(Map<String, String> replacements) {
    stateStore.updateState(
        stateTables -> {
          List<TableRegistration> updated = new ArrayList<>();
          for (TableRegistration table : stateTables.loadJobRegistrations()) {
            String fingerprint = replacements.get(table.state().fingerprint());
            if (fingerprint != null) {
              updated.add(
                  table.withState(
                      new TableState(
                          fingerprint,
                          table.state().withoutFingerprint().resumePoint(),
                          0,
                          table.state().rejectedRowCount())));
            }
          }
          stateTables.saveRegistrations(updated.stream());
        });
  }

  @Override
  public Map<String, List<String>> describeMigration() {
    Map<String, List<String>> sections = new LinkedHashMap<>();
    if (job.targetOptions().fallBack()) {
      sections.put("Left out of the fall-back", fallBackOmissions);
      sections.put(
          PRECISION_TITLE, FallBackRules.listNarrowerColumns(tables, true, source.pool(), target));
    } else if (job.targetOptions().fullSchema()) {
      SchemaSynchronizer synchronizer = createSynchronizer();
      List<String> built = new ArrayList<>();
      List<String> deferred = new ArrayList<>();
      for (PlannedObject planned : synchronizer.listMissingObjects()) {
        String reason = synchronizer.findDeferReason(planned);
        boolean showsSql =
            !Set.of(Kind.NOT_NULL, Kind.COMMENT, Kind.PREREQUISITE)
                .contains(planned.object().kind());
        String line = planned.describeObject() + (showsSql ? ": " + planned.object().sql() : "");
        (reason.isEmpty() ? built : deferred)
            .add(line + (reason.isEmpty() ? "" : " (" + reason + ")"));
      }
      sections.put("Built after the load", built);
      sections.put("Waits for cutover", deferred);
      sections.put(
          "Not carried over",
          new SchemaCompleter(job, source, target, tables).listRemainingWork(synchronizer));
      sections.put(
          PRECISION_TITLE, FallBackRules.listNarrowerColumns(tables, false, target, source.pool()));
    }
    return sections;
  }

  @Override
  public boolean hasUncommittedWrites(String queue) {
    return source.hasUncommittedWrites(listSourceNames(), queue);
  }

  @Override
  public List<String> listFallBackProblems() {
    SchemaSnapshot schema =
        source.readCatalog(
            (reader, session) ->
                session.getDialect().getCatalogReader().readSchema(session, job.listSchemas()));
    return Stream.concat(
            FallBackRules.listProblems(job, source.pool(), allTables).stream(),
            FallBackRules.listReplacedColumns(schema, tables).stream())
        .toList();
  }

  @Override
  public List<FallBackTable> listFallBackTables() {
    return tables.stream().map(FallBackRules::toFallBackTable).toList();
  }

  @Override
  public CutoverReport completeSchema() {
    return new SchemaCompleter(job, source, target, tables)
        .completeSchema(this::createSynchronizer);
  }

  @Override
  public CutoverReport copyLargeObjects() {
    return new LargeObjectCopier(job, source, target, tables).copyLargeObjects(hasSameEngine());
  }

  private boolean hasSameEngine() {
    return source
        .getReader()
        .getDialectName()
        .equals(target.getDialect().getDefinitionReader().getDialectName());
  }

  @Override
  public CutoverReport advanceCounters() {
    List<Counter> sourceCounters =
        source.readCatalog((reader, session) -> reader.readCounters(session, listSourceNames()));
    return new CounterUpdater(target, tables, sourceCounters)
        .advanceCounters(job.targetOptions().fullSchema() && hasSameEngine());
  }
}
