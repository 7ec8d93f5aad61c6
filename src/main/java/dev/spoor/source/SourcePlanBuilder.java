package dev.spoor.source;

import dev.spoor.config.JobConfig;
import dev.spoor.error.ConfigurationException;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.spi.CatalogReader;
import dev.spoor.jdbc.spi.MissingPrivileges;
import dev.spoor.model.SchemaSnapshot;
import dev.spoor.model.Table;
import dev.spoor.model.TableMapping;
import dev.spoor.model.TableName;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Reads a source's catalog, selects the job's tables and collects the parts of a {@link
 * SourcePlan}.
 */
public final class SourcePlanBuilder {
  /** Ends a warning about a table whose capture is incomplete. */
  public static final String FULLY_COMPARED = "fully compared at each start and periodically.";

  private final JdbcSession session;
  private final CatalogReader catalogReader;
  private final SchemaSnapshot catalog;
  private final List<TableMapping> mappings = new ArrayList<>();
  private final Map<TableName, String> captureVersions = new HashMap<>();
  private final Set<TableName> incompletelyCapturedTables = new HashSet<>();
  private final List<List<String>> ddl = new ArrayList<>();
  private final Set<String> errors = new LinkedHashSet<>();
  private final Set<String> warnings = new LinkedHashSet<>();
  private final List<String> sideEffects = new ArrayList<>();
  private final Map<String, String> tableErrors = new LinkedHashMap<>();
  private final Map<String, List<String>> tableDdl = new HashMap<>();
  private SchemaSnapshot schema;
  private ResolutionErrors resolutionErrors;

  /** Has an entry for each view that {@link #selectTables} has resolved. */
  private Map<TableName, Optional<String>> viewCaptureGaps = Map.of();

  /** Reads the catalog of the default schema and of {@code otherSchemas}. */
  public SourcePlanBuilder(JdbcSession session, Set<String> otherSchemas) {
    this(session, session.getDialect().getCatalogReader().readSchema(session, otherSchemas));
  }

  /** Starts with the contents of {@code plan}, for a decorator to add to. */
  public SourcePlanBuilder(JdbcSession session, SourcePlan plan) {
    this(session, plan.schema());
    mappings.addAll(plan.mappings());
    captureVersions.putAll(plan.captureVersions());
    incompletelyCapturedTables.addAll(plan.incompletelyCapturedTables());
    ddl.addAll(plan.ddl());
    errors.addAll(plan.errors());
    tableErrors.putAll(plan.tableErrors().causes());
    tableDdl.putAll(plan.tableErrors().ddlGroups());
    warnings.addAll(plan.warnings());
    sideEffects.addAll(plan.sideEffects());
  }

  private SourcePlanBuilder(JdbcSession session, SchemaSnapshot catalog) {
    this.session = session;
    this.catalogReader = session.getDialect().getCatalogReader();
    this.catalog = catalog;
    this.schema = catalog;
    this.resolutionErrors = new ResolutionErrors(session);
  }

  public SchemaSnapshot getCatalog() {
    return catalog;
  }

  /**
   * Selects the tables that {@code job} replicates.
   *
   * @param schema becomes the plan's schema: the catalog, or the source's own view of it
   */
  public List<TableMapping> selectTables(
      JobConfig job, SchemaSnapshot schema, Set<String> knownTables) {
    TableResolver resolver = new TableResolver(session, job, schema);
    this.schema = resolver.getSchema();
    mappings.addAll(resolver.resolveMappings(knownTables));
    viewCaptureGaps = resolver.getViewCaptureGaps();
    resolutionErrors = resolver.getErrors();
    resolutionErrors.addTo(this);
    return List.copyOf(mappings);
  }

  /** Returns the plan's schema, which has the job's views and keys once tables are selected. */
  public SchemaSnapshot getSchema() {
    return schema;
  }

  String getCaptureVersion(TableName table) {
    return captureVersions.getOrDefault(table, "");
  }

  boolean isIncompletelyCaptured(TableName table) {
    return incompletelyCapturedTables.contains(table);
  }

  public void addSideEffect(String sideEffect) {
    sideEffects.add(sideEffect);
  }

  public void addMapping(TableMapping mapping) {
    mappings.add(mapping);
  }

  public void replaceMappings(UnaryOperator<TableMapping> replacement) {
    mappings.replaceAll(replacement);
  }

  public void setCaptureVersion(TableName table, String version) {
    // It can contain the SQL of triggers, and the audit keeps a second plan.
    captureVersions.put(table, version.intern());
  }

  public void setIncompletelyCaptured(TableName table, boolean incomplete) {
    if (incomplete) {
      incompletelyCapturedTables.add(table);
    } else {
      incompletelyCapturedTables.remove(table);
    }
  }

  /** Adds {@code statements}, if there are any, as one transaction. */
  public void addDdl(List<String> statements) {
    if (!statements.isEmpty()) {
      ddl.add(statements);
    }
  }

  public void addError(String error) {
    errors.add(error);
  }

  /**
   * Adds {@code statements} as one transaction, which is left out while {@code table} is failed.
   */
  public void addTableDdl(TableName table, List<String> statements) {
    addDdl(statements);
    tableDdl.put(table.toString(), statements);
  }

  /** Records that {@code table} belongs to the job, even if the plan has no mapping for it. */
  public void addUnresolvedTable(String table) {
    tableDdl.putIfAbsent(table, List.of());
  }

  /** Fails the source table named {@code table} alone. A table keeps its first error. */
  public void addTableError(String table, String error) {
    tableErrors.putIfAbsent(table, error);
  }

  public Optional<String> findTableError(TableName table) {
    return Optional.ofNullable(tableErrors.get(table.toString()));
  }

  /** Fails each of {@code tables} on which the account lacks {@code privilege}. */
  public void checkTablePrivilege(CatalogReader.Privilege privilege, List<TableName> tables) {
    new MissingPrivileges(session, catalog, privilege)
        .findByTable(tables)
        .forEach((table, error) -> addTableError(table.toString(), error));
  }

  /** Whether an error stops the whole job. */
  public boolean hasErrors() {
    return !errors.isEmpty();
  }

  public void addWarning(String warning) {
    warnings.add(warning);
  }

  /** Adds the side effects of triggers on {@code tables}. */
  public void addSideEffects(List<Table> tables) {
    sideEffects.addAll(catalogReader.listCaptureSideEffects(session, schema, tables));
  }

  /** Adds an error if the account lacks {@code privilege} on any of {@code tables}. */
  public void checkPrivilege(CatalogReader.Privilege privilege, List<TableName> tables) {
    if (!tables.isEmpty()) {
      errors.addAll(catalogReader.findMissingPrivileges(session, catalog, privilege, tables));
    }
  }

  /**
   * Fails each of {@code tables} that cannot be read completely.
   *
   * @throws ConfigurationException if the source rejects a row filter
   */
  public void checkReadable(List<TableMapping> tables) {
    new ReadabilityChecker(session, this).checkTables(tables);
  }

  /** Whether a table or view cannot be described, so that the capture that it needs is unknown. */
  public boolean hasUnresolvedTables() {
    return resolutionErrors.hasErrors();
  }

  /**
   * Like the selected tables' computed columns, these fail only their table if it is unreadable.
   */
  public TableMapping resolveComputedColumns(TableMapping mapping) {
    TableMapping resolved =
        new ComputedColumnResolver(session).resolveTypes(mapping, resolutionErrors);
    resolutionErrors.addTo(this);
    return resolved;
  }

  /** Adds a warning for each selected table that has no key or no transactions. */
  public void addTableWarnings() {
    for (TableMapping mapping : mappings) {
      if (mapping.table().key().isEmpty()) {
        addWarning(
            mapping.getTableName()
                + " has no key, so its rows are matched by all their values. A primary key is cheaper.");
      }
      if (mapping.table().hasFlag(Table.Flag.NO_TRANSACTIONS)) {
        addWarning(
            mapping.getTableName()
                + " has no transactions, so its copy can run ahead of the other tables'. Use InnoDB.");
      }
    }
  }

  public SourcePlan buildPlan(SourcePlan.Continuity continuity, @Nullable Object state) {
    resolutionErrors.throwLockError(tableErrors.keySet());
    viewCaptureGaps.forEach(
        (view, gap) -> BaseTableChanges.planView(this, schema.findTable(view).orElseThrow(), gap));
    return new SourcePlan(
        schema,
        mappings,
        captureVersions,
        incompletelyCapturedTables,
        ddl,
        List.copyOf(errors),
        List.copyOf(warnings),
        sideEffects,
        continuity,
        state,
        new TableErrors(tableErrors, tableDdl));
  }

  /**
   * Lists the tables whose changes the selected tables need: each itself, or its base tables.
   *
   * @param sourceSchema the schema that {@link #selectTables} received, which has no declared keys
   */
  public List<Table> listCapturedTables(SchemaSnapshot sourceSchema) {
    Map<TableName, Table> tables = new LinkedHashMap<>();
    for (TableMapping mapping : mappings) {
      Table table = mapping.table();
      if (table.baseTables().isEmpty() && !table.hasFlag(Table.Flag.VIEW)) {
        tables.put(table.name(), table);
      }
      table
          .baseTables()
          .forEach(name -> tables.putIfAbsent(name, sourceSchema.findTable(name).orElseThrow()));
    }
    return List.copyOf(tables.values());
  }
}
