package dev.spoor.sink.migration;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toSet;

import dev.spoor.error.DataStoreException;
import dev.spoor.error.ErrorCategory;
import dev.spoor.jdbc.ConnectionPool;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.definition.DefinitionWriter.Alteration;
import dev.spoor.jdbc.definition.DefinitionWriter.CatalogName;
import dev.spoor.jdbc.definition.SchemaObject;
import dev.spoor.jdbc.definition.SchemaObject.Kind;
import dev.spoor.jdbc.spi.Dialect.TransactionMode;
import dev.spoor.model.SchemaSnapshot;
import dev.spoor.model.Table;
import dev.spoor.model.TableName;
import dev.spoor.model.ValueFormatter;
import dev.spoor.sink.migration.MigrationStore.Entry;
import dev.spoor.sink.migration.MigrationStore.Status;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Adds and drops objects, and keeps their entries in step. An entry is stored before its object is
 * built and deleted after it is dropped, so that a crash leaves no object without one.
 */
public final class ObjectEditor {
  private final MigrationStore store;
  private final ConnectionPool pool;
  private final Map<TableName, Map<String, Entry>> entriesByTable = new LinkedHashMap<>();
  private final Set<String> schemas = new HashSet<>();
  private Set<CatalogName> catalogNames = Set.of();
  private SchemaSnapshot schema = SchemaSnapshot.EMPTY;
  private boolean changed;

  /** Reads the entries, and the catalog of the schemas of {@code tables}. */
  public ObjectEditor(MigrationStore store, Collection<TableName> tables) {
    this.store = store;
    this.pool = store.pool();
    store
        .loadEntries()
        .forEach(entry -> getEntries(entry.toTableName()).put(entry.computeId(), entry));
    tables.stream().map(TableName::schema).filter(name -> !name.isEmpty()).forEach(schemas::add);
    readCatalog();
  }

  void readCatalog() {
    if (pool.exists()) {
      try (JdbcSession session = pool.beginTransaction(TransactionMode.READ, List.of())) {
        schema = pool.getDialect().getCatalogReader().readSchema(session, schemas);
        catalogNames =
            new HashSet<>(pool.getDialect().getDefinitionWriter().listNames(session, schemas));
      }
    }
  }

  /** Whether this editor has altered a table. */
  public boolean hasChanged() {
    return changed;
  }

  List<CatalogName> listCatalogNames() {
    return List.copyOf(catalogNames);
  }

  List<Entry> listEntries() {
    return entriesByTable.values().stream().flatMap(entries -> entries.values().stream()).toList();
  }

  /** Returns the job's entry for {@code planned}, unless that has another definition. */
  Optional<Entry> findEntry(PlannedObject planned) {
    return Optional.ofNullable(
            getEntries(planned.table()).get(store.createEntry(planned).computeId()))
        .filter(entry -> entry.object().equals(planned.object()));
  }

  /** Whether the table has {@code planned}, or an object of the user's under the same name. */
  boolean isPresent(PlannedObject planned) {
    SchemaObject object = planned.object();
    if (object.kind().isNamed()) {
      return catalogNames.contains(
          new CatalogName(planned.table(), object.kind().isIndex(), object.name()));
    }
    return getEntries(planned.table()).values().stream()
        .anyMatch(entry -> entry.object().equals(object) && entry.status().isBuilt());
  }

  /**
   * Drops all objects of {@code tables} and the foreign keys to them, which DDL could conflict
   * with.
   */
  public void clearTables(Collection<TableName> tables) {
    Set<String> names = tables.stream().map(TableName::toString).collect(toSet());
    dropObjects(
        listEntries().stream()
            .filter(entry -> tables.contains(entry.toTableName()) || names.contains(entry.parent()))
            .toList());
  }

  /** Drops foreign keys first, together with those that may depend on a dropped index. */
  void dropObjects(List<Entry> entries) {
    Map<Boolean, List<Entry>> byStage =
        entries.stream()
            .collect(Collectors.partitioningBy(entry -> entry.object().kind() == Kind.FOREIGN_KEY));
    for (boolean foreignKeys : List.of(true, false)) {
      requireNonNull(byStage.get(foreignKeys)).stream()
          .collect(groupingBy(Entry::toTableName, LinkedHashMap::new, Collectors.toList()))
          .forEach(
              (table, dropped) -> {
                if (tryAlteration(table, dropped, List.of(), true).isPresent()) {
                  dropForeignKeys(table);
                  alterTable(table, dropped, List.of(), true);
                }
                deleteEntries(dropped);
              });
    }
  }

  void dropForeignKeysTo(TableName table) {
    dropObjects(
        listEntries().stream().filter(entry -> entry.parent().equals(table.toString())).toList());
  }

  private void dropForeignKeys(TableName table) {
    for (Entry entry : listEntries()) {
      if (entry.object().kind() == Kind.FOREIGN_KEY
          && (entry.toTableName().equals(table) || entry.parent().equals(table.toString()))) {
        alterTable(entry.toTableName(), List.of(entry), List.of(), true);
        deleteEntries(List.of(entry));
      }
    }
  }

  /**
   * Gives the object of {@code entry} a new definition in one step. Returns false if that fails.
   */
  boolean replaceObject(Entry entry, PlannedObject replacement) {
    Entry next = store.createEntry(replacement).withStatus(Status.BUILT, "");
    boolean replaced =
        tryAlteration(entry.toTableName(), List.of(entry), List.of(next), true).isEmpty();
    if (replaced) {
      saveEntries(List.of(next));
    }
    return replaced;
  }

  /**
   * Builds {@code objects}, which belong to one table, and gives them {@code status}.
   *
   * @return the target's reason for each object that it refused
   */
  Map<PlannedObject, String> addObjects(
      List<PlannedObject> objects, Status status, boolean validate) {
    List<Entry> entries = objects.stream().map(store::createEntry).toList();
    saveEntries(entries);
    Optional<String> failure = tryAlteration(objects.get(0).table(), List.of(), entries, validate);
    if (failure.isEmpty() || objects.size() == 1) {
      saveEntries(
          entries.stream()
              .map(
                  entry ->
                      entry.withStatus(
                          failure.isEmpty() ? status : Status.FAILED, failure.orElse("")))
              .toList());
      return failure.map(reason -> Map.of(objects.get(0), reason)).orElse(Map.of());
    }
    int middle = objects.size() / 2;
    Map<PlannedObject, String> failures =
        new LinkedHashMap<>(addObjects(objects.subList(0, middle), status, validate));
    readCatalog();
    failures.putAll(addObjects(objects.subList(middle, objects.size()), status, validate));
    return failures;
  }

  private Optional<String> tryAlteration(
      TableName table, List<Entry> dropped, List<Entry> added, boolean validate) {
    return tryDdl(() -> alterTable(table, dropped, added, validate))
        .map(error -> ValueFormatter.toSingleLine(error.getReason()));
  }

  /** Returns the error if the target refuses {@code ddl} for its definitions or its rows. */
  static Optional<DataStoreException> tryDdl(Runnable ddl) {
    try {
      ddl.run();
      return Optional.empty();
    } catch (DataStoreException e) {
      if (!e.getCategory().isRowError()
          && e.getCategory() != ErrorCategory.OTHER
          && e.getCategory() != ErrorCategory.DENIED) {
        throw e;
      }
      return Optional.of(e);
    }
  }

  private void alterTable(
      TableName name, List<Entry> dropped, List<Entry> added, boolean validate) {
    Optional<Table> table = schema.findTable(name);
    List<SchemaObject> existing =
        dropped.stream().filter(this::mayExist).map(Entry::object).distinct().toList();
    if (table.isEmpty() || (existing.isEmpty() && added.isEmpty())) {
      return;
    }
    List<SchemaObject> kept =
        getEntries(name).values().stream()
            .filter(
                entry ->
                    mayExist(entry)
                        && (entry.status().isBuilt() || entry.object().kind().isNamed()))
            .map(Entry::object)
            .filter(
                object ->
                    Stream.concat(dropped.stream(), added.stream())
                        .map(Entry::object)
                        .noneMatch(object::hasSameName))
            .distinct()
            .toList();
    Alteration alteration =
        new Alteration(
            table.get(), kept, existing, added.stream().map(Entry::object).toList(), validate);
    pool.getDialect().getDefinitionWriter().alterTable(pool, alteration);
    changed = true;
    existing.stream()
        .filter(object -> object.kind().isNamed())
        .forEach(object -> catalogNames.remove(toCatalogName(name, object)));
    alteration.added().stream()
        .filter(object -> object.kind().isNamed())
        .forEach(object -> catalogNames.add(toCatalogName(name, object)));
  }

  private boolean mayExist(Entry entry) {
    return (entry.status().isBuilt() || entry.status() == Status.PENDING)
        && (!entry.object().kind().isNamed()
            || catalogNames.contains(toCatalogName(entry.toTableName(), entry.object())));
  }

  private static CatalogName toCatalogName(TableName table, SchemaObject object) {
    return new CatalogName(table, object.kind().isIndex(), object.name());
  }

  void saveEntries(List<Entry> entries) {
    // Creating the store's table changes the schema version of the database.
    changed |= !entries.isEmpty() && entriesByTable.values().stream().allMatch(Map::isEmpty);
    store.saveEntries(entries);
    entries.forEach(entry -> getEntries(entry.toTableName()).put(entry.computeId(), entry));
  }

  private void deleteEntries(List<Entry> entries) {
    store.deleteEntries(entries);
    entries.forEach(entry -> getEntries(entry.toTableName()).remove(entry.computeId()));
  }

  private Map<String, Entry> getEntries(TableName table) {
    return entriesByTable.computeIfAbsent(table, unused -> new LinkedHashMap<>());
  }
}
