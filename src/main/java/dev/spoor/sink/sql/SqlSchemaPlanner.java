package dev.spoor.sink.sql;

import static java.util.Objects.requireNonNull;

import dev.spoor.config.JobConfig;
import dev.spoor.config.TableSelector;
import dev.spoor.error.ConfigurationException;
import dev.spoor.error.DataStoreException;
import dev.spoor.error.ErrorCategory;
import dev.spoor.error.StalePlanException;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.spi.CatalogReader;
import dev.spoor.jdbc.spi.CatalogReader.Privilege;
import dev.spoor.jdbc.spi.DdlGenerator;
import dev.spoor.jdbc.spi.Dialect;
import dev.spoor.jdbc.spi.MissingPrivileges;
import dev.spoor.model.ForeignKey;
import dev.spoor.model.SchemaSnapshot;
import dev.spoor.model.SourceSchemaChanges;
import dev.spoor.model.Table;
import dev.spoor.model.TableMapping;
import dev.spoor.model.TableName;
import dev.spoor.sink.sql.SqlSinkPlan.SchemaChange;
import dev.spoor.state.sql.Provenance.Retention;
import dev.spoor.state.sql.StateSchema;
import dev.spoor.state.sql.StateTables;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Matches a job's tables with those of the target, and combines their plans. */
final class SqlSchemaPlanner {
  private final JdbcSession session;
  private final JobConfig job;
  private final DdlGenerator ddl;
  private final TableOwnership ownership;
  private final SchemaSnapshot schema;

  SqlSchemaPlanner(JdbcSession session, JobConfig job) {
    this.session = session;
    this.job = job;
    this.ddl = session.getDialect().getDdlGenerator();
    this.ownership =
        TableOwnership.loadOwnership(new StateTables(session, job.name()))
            .withDiscriminator(job.targetOptions().discriminator());
    this.schema = session.getDialect().getCatalogReader().readSchema(session, Set.of());
  }

  SqlSinkPlan planSchema(
      List<TableMapping> mappings, SourceSchemaChanges sourceChanges, boolean adopt) {
    Map<TableName, TableMapping> mappingsByTarget = resolveTargetNames(mappings);
    Set<TableName> names = mappingsByTarget.keySet();
    List<Table> missingStateTables =
        StateSchema.listTables(job).stream().filter(table -> !exists(table.name())).toList();
    List<String> errors = checkStateTables(missingStateTables);
    Map<TableName, String> accessErrors = checkAccess(names);
    Map<String, String> tableErrors = new LinkedHashMap<>();
    Map<TableName, List<ForeignKey>> foreignKeys = schema.groupForeignKeysByParent();
    TargetTriggers triggers = new TargetTriggers(session, schema, names);
    Map<TableName, SqlTargetTable> tables = new LinkedHashMap<>();
    List<SchemaChange> changes = new ArrayList<>();
    List<String> dataLoss = new ArrayList<>();
    TableMirror mirror = new TableMirror(session, job, schema, ownership, sourceChanges, names);
    ForeignKeyGraph graph = new ForeignKeyGraph(session, schema, names);
    for (TableName name : graph.sortParentsFirst()) {
      TableMapping mapping = requireNonNull(mappingsByTarget.get(name));
      TableDraft draft = mirror.createDraft(name, mapping);
      Optional.ofNullable(accessErrors.get(name)).ifPresent(draft.tableErrors::add);
      Retention retention =
          !accessErrors.containsKey(name) && exists(name)
              ? checkExistingTable(draft, mapping, adopt, names.size() > 1)
              : RetentionPlanner.getDeclaredRetention(mapping);
      if (!accessErrors.containsKey(name)) {
        graph.checkLoadable(draft);
      }
      List<ForeignKey> children = new ArrayList<>(foreignKeys.getOrDefault(name, List.of()));
      children.removeIf(key -> !names.contains(key.child()));
      var planner = new TableSchemaPlanner(draft, mapping, !job.steps().isEmpty(), retention);
      tables.put(
          mapping.getTableName(),
          planner.planTable(exists(name), children, triggers.getSummary(name)));
      draft.changes.forEach(change -> changes.add(change.withSourceTable(mapping.getTableName())));
      if (!draft.tableErrors.isEmpty()) {
        tableErrors.put(mapping.getTableName().toString(), String.join("; ", draft.tableErrors));
      }
      errors.addAll(draft.errors);
      dataLoss.addAll(draft.dataLoss);
    }
    if (!job.targetOptions().discriminator().isEmpty()
        && !(errors.isEmpty() && tableErrors.isEmpty())) {
      checkSchemaUnchanged();
    }
    changes.addAll(mirror.planDrops(dataLoss));
    List<String> grants = listBackupGrants(tables.values());
    if (!grants.isEmpty()) {
      changes.add(new SchemaChange(grants, List.of()));
    }
    List<String> setupSql = new ArrayList<>();
    missingStateTables.forEach(
        table -> setupSql.addAll(StateSchema.buildCreateTable(session, table)));
    return new SqlSinkPlan(
        schema,
        tables,
        setupSql,
        changes,
        ownership.listChanged(tables.values()),
        ownership.listRetired(names).stream().filter(table -> !mirror.isRemoved(table)).toList(),
        errors,
        tableErrors,
        dataLoss);
  }

  /** The checks may read the table. If another session has locked it, it fails alone. */
  private Retention checkExistingTable(
      TableDraft draft, TableMapping mapping, boolean adopt, boolean hasOtherTables) {
    try {
      return ownership.checkExistingTable(draft, mapping, adopt);
    } catch (DataStoreException e) {
      if (e.getCategory() != ErrorCategory.BUSY
          || !hasOtherTables
          || session.getPool().getDatabaseFile().isPresent()) {
        throw e;
      }
      // The error has aborted the transaction.
      session.rollback();
      session.beginTransaction(Dialect.TransactionMode.READ, List.of());
      draft.tableErrors.add(String.valueOf(e.getMessage()));
      return RetentionPlanner.getDeclaredRetention(mapping);
    }
  }

  /**
   * MySQL's catalog has no snapshot, so a table that another job is creating or altering can seem
   * to lack its columns or its key.
   */
  private void checkSchemaUnchanged() {
    session.rollback();
    session.beginTransaction(Dialect.TransactionMode.READ, List.of());
    CatalogReader catalog = session.getDialect().getCatalogReader();
    if (!catalog.readSchemaVersion(session, schema.otherSchemas()).equals(schema.schemaVersion())) {
      throw new StalePlanException.SchemaChanged("the target's schema changed");
    }
  }

  private boolean exists(TableName name) {
    return schema.findTable(name).isPresent();
  }

  private Map<TableName, String> checkAccess(Set<TableName> names) {
    Map<TableName, String> errors =
        findMissing(Privilege.WRITE, names.stream().filter(this::exists));
    errors.putAll(findMissing(Privilege.CREATE, names.stream().filter(name -> !exists(name))));
    return errors;
  }

  private Map<TableName, String> findMissing(Privilege privilege, Stream<TableName> names) {
    return new MissingPrivileges(session, schema, privilege).findByTable(names.toList());
  }

  private List<String> checkStateTables(List<Table> missingStateTables) {
    List<String> errors =
        new ArrayList<>(
            findMissing(Privilege.CREATE, missingStateTables.stream().map(Table::name)).values());
    Table pulls = schema.findTable(StateSchema.PULLS.name()).orElse(null);
    if (job.capture().usesPullsTable() && pulls != null && !TableSelector.isInternalTable(pulls)) {
      errors.add(
          "pulls in the target has no job_id and commit_hash, and the job keeps its progress there. Rename that table.");
    }
    return errors;
  }

  /** Covers existing tables only, since the DDL of a new table includes its grants. */
  private List<String> listBackupGrants(Collection<SqlTargetTable> tables) {
    List<TableName> names = new ArrayList<>();
    StateSchema.listTables(job).forEach(table -> names.add(table.name()));
    tables.stream().filter(t -> t.registration().managed()).forEach(t -> names.add(t.name()));
    names.removeIf(name -> !exists(name));
    return session
        .getDialect()
        .getTriggerSupport()
        .listBackupGrants(session, names, List.of(), false);
  }

  private Map<TableName, TableMapping> resolveTargetNames(List<TableMapping> mappings) {
    Map<TableName, TableName> existingNames = new HashMap<>();
    schema
        .tables()
        .values()
        .forEach(table -> existingNames.putIfAbsent(foldName(table.name()), table.name()));
    Map<TableName, TableMapping> byTargetName = new LinkedHashMap<>();
    Map<TableName, TableMapping> byFoldedName = new HashMap<>();
    TargetNames targetNames = new TargetNames(ddl);
    for (TableMapping mapping : mappings) {
      TableName name =
          targetNames.resolveTableName(job.targetOptions().resolveTargetName(mapping), schema);
      TableMapping collision = byFoldedName.put(foldName(name), mapping);
      if (collision != null) {
        throw new ConfigurationException(
            "%s: %s and %s would both land on %s"
                .formatted(
                    mapping.origin(), collision.getTableName(), mapping.getTableName(), name),
            "Give one of them another name with `as` in a job file.");
      } else if (TableSelector.isInternalTable(name)
          || (job.capture().usesPullsTable() && foldName(name).equals(StateSchema.PULLS.name()))) {
        throw new ConfigurationException(
            "%s: the name %s is one of spoor's own".formatted(mapping.origin(), name),
            "Give the table another name with `as` in a job file.");
      }
      byTargetName.put(
          existingNames.getOrDefault(foldName(name), name),
          targetNames.replaceColumnNames(mapping));
    }
    return byTargetName;
  }

  private TableName foldName(TableName name) {
    return new TableName(name.schema(), ddl.foldTableName(name.table()));
  }
}
