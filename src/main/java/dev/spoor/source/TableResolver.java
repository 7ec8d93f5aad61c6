package dev.spoor.source;

import dev.spoor.config.DeclaredKeys;
import dev.spoor.config.JobConfig;
import dev.spoor.config.TableSelector;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.spi.CatalogReader;
import dev.spoor.model.Column;
import dev.spoor.model.SchemaSnapshot;
import dev.spoor.model.Table;
import dev.spoor.model.TableMapping;
import dev.spoor.model.TableName;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Resolves a job's table rules to mappings with their views, declared keys and column types. */
final class TableResolver {
  private final JdbcSession session;
  private final JobConfig job;
  private final ResolutionErrors errors;
  private final ViewResolver viewResolver;
  private final SchemaSnapshot schema;

  TableResolver(JdbcSession session, JobConfig job, SchemaSnapshot sourceSchema) {
    this.session = session;
    this.job = job;
    this.errors = new ResolutionErrors(session);
    this.viewResolver = new ViewResolver(session, job, sourceSchema, errors);
    this.schema = viewResolver.resolveSchema();
  }

  /** Returns the source's schema with the job's views and keys. */
  SchemaSnapshot getSchema() {
    return schema;
  }

  ResolutionErrors getErrors() {
    return errors;
  }

  /** Returns for each view why it can change although its base tables do not, if it can. */
  Map<TableName, Optional<String>> getViewCaptureGaps() {
    Map<TableName, Optional<String>> gaps = new LinkedHashMap<>();
    schema.tables().values().stream()
        .filter(table -> table.hasFlag(Table.Flag.VIEW))
        .forEach(
            view ->
                gaps.put(
                    view.name(), Optional.ofNullable(viewResolver.captureGaps.get(view.name()))));
    return gaps;
  }

  /** {@code knownTables} are those that the job has replicated before. */
  List<TableMapping> resolveMappings(Set<String> knownTables) {
    failHiddenTables(knownTables);
    Set<String> optionalTables = new HashSet<>(knownTables);
    optionalTables.addAll(errors.listTables());
    ComputedColumnResolver resolver = new ComputedColumnResolver(session);
    return TableSelector.selectTables(job, schema, optionalTables).stream()
        .map(mapping -> resolver.resolveTypes(refineStoredTypes(mapping), errors))
        .toList();
  }

  /** Tells a dropped table from one that the catalog hides, since every privilege was revoked. */
  private void failHiddenTables(Set<String> knownTables) {
    Set<String> missingNames = new HashSet<>(knownTables);
    schema.tables().keySet().forEach(name -> missingNames.remove(name.toString()));
    job.documents().forEach(document -> missingNames.remove(document.name()));
    if (missingNames.isEmpty() || (job.rules().isEmpty() && !job.documents().isEmpty())) {
      return;
    }
    List<Table> missingTables =
        missingNames.stream().map(name -> Table.of(parseName(name), List.of(), List.of())).toList();
    new DeclaredKeys(job)
        .matchRules(ViewResolver.replaceTables(schema, missingTables))
        .forEach(
            (table, rule) -> {
              if (!rule.skip()) {
                session
                    .getDialect()
                    .getQueryInspector()
                    .findAccessError(session, table)
                    .ifPresent(error -> errors.addError(table, error));
              }
            });
  }

  private TableName parseName(String name) {
    return schema.otherSchemas().stream()
        .filter(other -> name.startsWith(other + "."))
        .map(other -> new TableName(other, name.substring(other.length() + 1)))
        .findFirst()
        .orElse(TableName.of(name));
  }

  private TableMapping refineStoredTypes(TableMapping mapping) {
    CatalogReader catalogReader = session.getDialect().getCatalogReader();
    List<Column> stored =
        mapping.columns().stream().filter(column -> !column.isComputed()).toList();
    if (stored.size() == mapping.columns().size()) {
      return catalogReader.refineTypes(session, mapping);
    }
    TableMapping refined =
        catalogReader.refineTypes(session, mapping.withColumns(stored, Column.listNames(stored)));
    Iterator<Column> refinedColumns = refined.columns().iterator();
    return refined.withColumns(
        mapping.columns().stream()
            .map(column -> column.isComputed() ? column : refinedColumns.next())
            .toList(),
        mapping.targetColumnNames());
  }
}
