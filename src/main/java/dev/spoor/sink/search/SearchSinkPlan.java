package dev.spoor.sink.search;

import static dev.spoor.sink.search.SearchTargetTable.JSON_TYPE;
import static dev.spoor.sink.search.SearchTargetTable.SCALAR_ARRAY_TYPE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.spoor.config.DocumentRule;
import dev.spoor.config.JobConfig;
import dev.spoor.error.ConfigurationException;
import dev.spoor.model.Column;
import dev.spoor.model.ColumnType;
import dev.spoor.model.DeletePolicy;
import dev.spoor.model.Json;
import dev.spoor.model.RowCodec;
import dev.spoor.model.Table;
import dev.spoor.model.TableMapping;
import dev.spoor.model.TableName;
import dev.spoor.model.TypeCategory;
import dev.spoor.model.ValueFormatter;
import dev.spoor.search.IndexMetadata;
import dev.spoor.search.SearchClient;
import dev.spoor.sink.SinkPlan;
import dev.spoor.sink.TargetTable;
import dev.spoor.state.search.JobStateDocument;
import dev.spoor.state.search.JobStateDocument.TableEntry;
import dev.spoor.state.search.SearchStateStore;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/** The indexes that a job needs, compared with those that the server has. */
final class SearchSinkPlan implements SinkPlan {
  private static final int MAX_ALIAS_BYTES = 230;

  final List<IndexMetadata> indexes;

  /** The tables whose indexes have left the job. */
  final Set<String> removedTables = new HashSet<>();

  /** The aliases for which a warning says that they are not moved. */
  final Set<String> warnedAliases = new HashSet<>();

  /** The tables whose aliases are to be moved from indexes that the job did not create. */
  private final Set<String> adoptedTables = new HashSet<>();

  private final Map<TableName, SearchTargetTable> tables = new LinkedHashMap<>();
  private final List<String> errors = new ArrayList<>();
  private final Map<String, String> tableErrors = new HashMap<>();

  /** Copies {@code plan} without the tables named {@code excludedTables}. */
  private SearchSinkPlan(SearchSinkPlan plan, Set<String> excludedTables) {
    indexes = plan.indexes;
    removedTables.addAll(plan.removedTables);
    removedTables.removeAll(excludedTables);
    adoptedTables.addAll(plan.adoptedTables);
    adoptedTables.removeAll(excludedTables);
    tables.putAll(plan.tables);
    tables.keySet().removeIf(name -> excludedTables.contains(name.toString()));
    errors.addAll(plan.errors);
  }

  SearchSinkPlan(
      JobConfig job, SearchStateStore stateStore, List<TableMapping> mappings, boolean adopt) {
    SearchClient client = stateStore.getClient();
    Map<String, TableEntry> entries = stateStore.loadTableEntries();
    this.indexes = IndexMetadata.listIndexes(client);
    Map<String, String> aliasOwners = new HashMap<>();
    aliasOwners.put(SearchStateStore.getIndexName(client), "spoor's own state");
    removedTables.addAll(entries.keySet());
    removedTables.removeIf(name -> TableEntry.NEW.equals(entries.get(name)));
    for (TableMapping mapping : mappings) {
      String name = mapping.getTableName().toString();
      String alias = buildAlias(client.getPrefix(), mapping);
      String otherOwner = aliasOwners.put(alias, name);
      TableEntry entry = entries.getOrDefault(name, TableEntry.NEW);
      // With `as` or `history`, a table can move to another alias and leave its index behind.
      if (indexes.stream()
          .filter(index -> entry.schemaVersion().startsWith(index.uuid()))
          .allMatch(index -> index.alias().equals(alias))) {
        removedTables.remove(name);
      }
      if (otherOwner != null) {
        errors.add(
            "%s: %s and %s would both land on %s. Rename one of them with `as` in a job file."
                .formatted(mapping.origin(), otherOwner, name, alias));
      } else if (mapping.table().key().isEmpty()) {
        tableErrors.put(
            name,
            name + " has no key for document ids. Add a primary key, or skip it in a job file.");
      } else if (!(mapping.deletePolicy() instanceof DeletePolicy.Apply)
          && !mapping.table().hasFlag(Table.Flag.APPEND_ONLY)) {
        errors.add(
            "%s: an index is rebuilt from the source when its mapping changes, so it cannot keep the deleted rows of %s. Remove `deletes`. A second job with `history: true` keeps every change."
                .formatted(mapping.origin(), name));
      } else {
        SearchTargetTable table = planTable(job, mapping, entry, alias);
        tables.put(mapping.getTableName(), table);
        checkOwner(name, table.getAliasPlan(), entry, adopt);
      }
    }
  }

  private static String buildAlias(String prefix, TableMapping mapping) {
    String alias =
        (prefix + mapping.targetName())
            .toLowerCase(Locale.ROOT)
            .replaceAll("[\\\\/*?\"<>|,#:\\s\\p{Cntrl}]", "_")
            .replaceFirst("^(?=[_+.-]|$)", "t");
    if (alias.getBytes(UTF_8).length > MAX_ALIAS_BYTES) {
      throw new ConfigurationException(
          "%s: the name %s is too long for an index"
              .formatted(mapping.origin(), ValueFormatter.formatForMessage(alias)),
          "Rename the table with `as` in a job file.");
    }
    return alias;
  }

  private SearchTargetTable planTable(
      JobConfig job, TableMapping source, TableEntry entry, String alias) {
    TableMapping mapping = source.withStructuredValuesAsJson();
    boolean hasSteps = !job.steps().isEmpty();
    List<Column> fields = new ArrayList<>(mapping.listTargetColumns());
    Map<String, Column> scalarFields =
        hasSteps ? applyStepFields(fields, entry.addedFields()) : Map.of();
    JsonNode overrides =
        job.documents().stream()
            .filter(rule -> TableName.of(rule.name()).equals(source.getTableName()))
            .map(DocumentRule::index)
            .findFirst()
            .orElse(MissingNode.getInstance());
    ObjectNode definition = IndexMappingBuilder.buildDefinition(fields, overrides);
    String sourceMode = definition.at("/settings/index.mapping.source.mode").asText("stored");
    if (definition.at("/mappings/_source").size() > 0
        || definition.at("/mappings/_routing/required").asBoolean()
        || definition.at("/settings/index.derived_source.enabled").asBoolean()
        || !sourceMode.equalsIgnoreCase("stored")) {
      throw new ConfigurationException(
          source.origin()
              + ": the index of "
              + source.getTableName()
              + " configures _source or _routing",
          "Remove that setting: spoor compares whole documents, and finds them by id alone.");
    }
    String hash = RowCodec.hashText(Json.write(definition) + mapping.encodeSettings());
    var aliasPlan =
        new AliasPlan(
            job.name(),
            alias,
            definition,
            hash,
            filterIndexes(indexes, alias),
            mapping.table().hasFlag(Table.Flag.EVERY_CHANGE),
            mapping.listExcludedNames());
    boolean compareAll = hasSteps && entry.requiresFullComparison();
    return new SearchTargetTable(mapping, fields, scalarFields, aliasPlan, compareAll);
  }

  /**
   * Adds to {@code fields} those that steps add, and retypes those in which steps put a map or a
   * list. Returns the retyped fields with their previous types.
   */
  private static Map<String, Column> applyStepFields(
      List<Column> fields, Map<String, TypeCategory> addedFields) {
    Map<String, Column> scalarFields = new HashMap<>();
    fields.replaceAll(
        field ->
            field.nestedColumns().isEmpty()
                ? field
                : field.withType(field.type().withoutDeclaration()));
    List<String> existingNames = Column.listNames(fields);
    for (Map.Entry<String, TypeCategory> added : new TreeMap<>(addedFields).entrySet()) {
      TypeCategory category = added.getValue();
      boolean isStructured = category == TypeCategory.JSON || category == TypeCategory.ARRAY;
      int index = existingNames.indexOf(added.getKey());
      if (index < 0) {
        index = fields.size();
        fields.add(
            Column.of(added.getKey(), ColumnType.of(isStructured ? TypeCategory.TEXT : category)));
      }
      Column field = fields.get(index);
      if (isStructured && field.getCategory() != TypeCategory.JSON) {
        scalarFields.put(field.name(), field);
        fields.set(
            index, field.withType(category == TypeCategory.JSON ? JSON_TYPE : SCALAR_ARRAY_TYPE));
      }
    }
    return scalarFields;
  }

  private void checkOwner(String table, AliasPlan plan, TableEntry entry, boolean adopt) {
    IndexMetadata unmanaged = entry.adopting() ? null : plan.findUnmanagedIndex().orElse(null);
    if (plan.indexes().stream().anyMatch(index -> index.name().equals(plan.alias()))) {
      errors.add(
          "the target has an index named %s that spoor did not create, and spoor needs the name for an alias. Use another prefix, or delete that index."
              .formatted(plan.alias()));
    } else if (unmanaged != null && adopt) {
      adoptedTables.add(table);
    } else if (unmanaged != null) {
      String job = unmanaged.job();
      String owner = job.isEmpty() ? "spoor did not create" : "belongs to the job " + job;
      errors.add(
          "the alias %s points at %s, which %s. Use another prefix, or run with --adopt to move the alias; that index stays."
              .formatted(plan.alias(), unmanaged.name(), owner));
    }
  }

  SearchTargetTable getTable(TableName sourceName) {
    return requireNonNull(tables.get(sourceName));
  }

  Collection<SearchTargetTable> getTables() {
    return tables.values();
  }

  List<AliasPlan> listAliasPlans() {
    return tables.values().stream().map(SearchTargetTable::getAliasPlan).toList();
  }

  @Override
  public List<TargetTable> listTables() {
    return List.copyOf(tables.values());
  }

  @Override
  public List<String> errors() {
    return errors;
  }

  @Override
  public Map<String, String> tableErrors() {
    return tableErrors;
  }

  @Override
  public Optional<SinkPlan> withoutTables(Set<String> sourceTables) {
    return Optional.of(new SearchSinkPlan(this, sourceTables));
  }

  @Override
  public List<String> listDdl() {
    List<String> steps = new ArrayList<>();
    for (AliasPlan plan : listAliasPlans()) {
      plan.listAbandonedIndexes().forEach(index -> steps.add("DELETE /" + index.name()));
      if (plan.findCurrentIndex().isEmpty()) {
        steps.add("PUT /" + plan.alias() + "-VERSION " + Json.write(plan.definition()));
      }
      if (plan.needsNewFields()) {
        steps.add(
            "PUT /" + plan.alias() + "/_mapping " + Json.write(plan.definition().path("mappings")));
      }
      if (!plan.isPublished()) {
        steps.add("once that index is complete, point the alias " + plan.alias() + " at it");
      }
    }
    return steps;
  }

  @Override
  public boolean isApplied() {
    return adoptedTables.isEmpty()
        && removedTables.isEmpty()
        && listAliasPlans().stream().allMatch(AliasPlan::isApplied);
  }

  /** Records the adopted and the removed tables in {@code document}. */
  void updateJobDocument(JobStateDocument document) {
    adoptedTables.forEach(table -> document.updateEntry(table, entry -> entry.withAdopting(true)));
    removedTables.forEach(table -> document.updateEntry(table, entry -> TableEntry.NEW));
    document.renewStateVersion();
  }

  /** Whether the server still has the indexes that the plan is based on. */
  boolean matchesServer(SearchClient client) {
    List<IndexMetadata> actual = IndexMetadata.listIndexes(client);
    return listAliasPlans().stream().allMatch(plan -> plan.matchesServer(actual));
  }

  private static List<IndexMetadata> filterIndexes(List<IndexMetadata> indexes, String alias) {
    return indexes.stream().filter(index -> index.matchesName(alias)).toList();
  }
}
