package dev.spoor.sink.migration;

import static java.util.stream.Collectors.groupingBy;

import dev.spoor.jdbc.definition.SchemaObject.Kind;
import dev.spoor.model.TableName;
import dev.spoor.model.ValueFormatter;
import dev.spoor.sink.migration.MigrationStore.Entry;
import dev.spoor.sink.migration.MigrationStore.Status;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Decides which objects to drop and to build, from one translation and the stored entries. */
record SchemaSynchronizer(
    MigrationStore store, ObjectEditor editor, SchemaTranslation translation) {
  private static final Logger LOG = LoggerFactory.getLogger(SchemaSynchronizer.class);

  /** These must be current before a pull, since they decide which values a column holds. */
  private static final Set<Kind> REPLACED_KINDS =
      Set.of(Kind.PREREQUISITE, Kind.TYPE, Kind.COLLATION);

  void dropObsoleteObjects() {
    Map<String, PlannedObject> plannedById = new HashMap<>();
    translation
        .objects()
        .forEach(planned -> plannedById.put(store.createEntry(planned).computeId(), planned));
    List<Entry> obsolete = new ArrayList<>();
    for (Entry entry : editor.listEntries()) {
      PlannedObject planned = plannedById.get(entry.computeId());
      if (!translation.tables().contains(entry.toTableName())) {
        // A table that no longer follows must not block the deletes of its parent.
        if (entry.job().equals(store.job().name())
            && entry.object().kind() == Kind.FOREIGN_KEY
            && entry.status() != Status.FINAL) {
          obsolete.add(entry);
        }
      } else if (entry.part().equals(store.getPart())
          && !isCurrent(entry, planned)
          && !replaceInPlace(entry, planned)) {
        obsolete.add(entry);
      }
    }
    editor.dropObjects(obsolete);
  }

  private static boolean isCurrent(Entry entry, @Nullable PlannedObject planned) {
    return planned != null
        && planned.object().equals(entry.object())
        && !(planned.isDeferred() && entry.status() == Status.BUILT);
  }

  private boolean replaceInPlace(Entry entry, @Nullable PlannedObject planned) {
    return planned != null
        && !planned.isDeferred()
        && entry.status().isBuilt()
        && REPLACED_KINDS.contains(entry.object().kind())
        && editor.replaceObject(entry, planned);
  }

  /**
   * Defers each constraint that one of the {@code reasons} for a rejected row of {@code table}
   * names.
   */
  static void dropRejectingObjects(
      MigrationStore store, ObjectEditor editor, TableName table, Set<String> reasons) {
    List<Entry> rejecting =
        editor.listEntries().stream()
            .filter(entry -> entry.status().isBuilt())
            .filter(
                entry ->
                    entry.toTableName().equals(table) || entry.parent().equals(table.toString()))
            .filter(
                entry ->
                    reasons.stream()
                        .anyMatch(reason -> isCause(entry, reason.toLowerCase(Locale.ROOT))))
            .toList();
    editor.dropObjects(rejecting);
    editor.saveEntries(
        rejecting.stream()
            .map(
                entry -> entry.withStatus(Status.DEFERRED, "it rejected a row that the source has"))
            .toList());
    for (Entry entry : rejecting) {
      logObject(
          store,
          entry.toTableName() + ": " + entry.object().kind().describeObject(entry.object().name()),
          "rejected a row that the source has");
    }
  }

  /**
   * SQLite names the columns of a unique key and not the key, and spoor's own check names a table.
   */
  private static boolean isCause(Entry entry, String reason) {
    String name = entry.object().name().toLowerCase(Locale.ROOT);
    boolean named =
        Pattern.compile("(?<!\\w)" + Pattern.quote(name) + "(?!\\w)").matcher(reason).find();
    return switch (entry.object().kind()) {
      case NOT_NULL -> named && reason.contains("null");
      case TYPE ->
          reason.contains("for enum")
              && reason.contains(
                  StringUtils.substringAfterLast("." + entry.object().sql(), ".")
                      .replace("\"", "")
                      .toLowerCase(Locale.ROOT));
      case INDEX -> named && reason.contains("index row");
      case UNIQUE_KEY ->
          (named && reason.matches("(?s).*(duplicate|constraint|index row).*"))
              || reason.contains("unique constraint failed");
      case CHECK -> named && reason.contains("constraint");
      case FOREIGN_KEY ->
          (named && reason.contains("foreign key"))
              || reason.contains("foreign key constraint failed")
              || reason.contains(
                  "rows of "
                      + entry.toTableName().toString().toLowerCase(Locale.ROOT)
                      + " still refer");
      default -> false;
    };
  }

  /** Returns why {@code planned} waits for cutover, or an empty string. */
  String findDeferReason(PlannedObject planned) {
    return editor
        .findEntry(planned)
        .filter(entry -> entry.status() == Status.DEFERRED)
        .map(Entry::reason)
        .orElse(planned.deferReason());
  }

  List<PlannedObject> listMissingObjects() {
    return translation.objects().stream().filter(planned -> !editor.isPresent(planned)).toList();
  }

  /** Builds foreign keys last. Returns the target's reason for each object that it refused. */
  Map<PlannedObject, String> buildObjects(List<PlannedObject> objects, Status status) {
    Map<PlannedObject, String> failures = new LinkedHashMap<>();
    for (boolean foreignKeys : List.of(false, true)) {
      objects.stream()
          .filter(planned -> planned.parent().isPresent() == foreignKeys)
          .collect(groupingBy(PlannedObject::table, LinkedHashMap::new, Collectors.toList()))
          .values()
          .forEach(group -> failures.putAll(editor.addObjects(group, status, true)));
    }
    return failures;
  }

  /** Builds {@code objects}. A constraint that existing rows violate then applies to new writes. */
  void completeSchema(List<PlannedObject> objects) {
    buildObjects(objects, Status.FINAL)
        .forEach(
            (planned, reason) -> {
              if (planned.object().kind().compareTo(Kind.CHECK) >= 0
                  && editor.addObjects(List.of(planned), Status.FINAL, false).isEmpty()) {
                editor.saveEntries(
                    List.of(store.createEntry(planned).withStatus(Status.FINAL, reason)));
              }
            });
  }

  /** Describes each object that the target has refused, or has not validated. */
  List<String> listFailures() {
    List<String> failures = new ArrayList<>();
    for (PlannedObject planned : translation.objects()) {
      editor
          .findEntry(planned)
          .filter(entry -> !entry.reason().isEmpty() && entry.status() != Status.DEFERRED)
          .ifPresent(
              entry ->
                  failures.add(
                      planned.describeObject()
                          + (entry.status().isBuilt()
                              ? " applies to new writes, but existing rows violate it: "
                              : " is missing, since the target refused it: ")
                          + entry.reason()));
    }
    return failures;
  }

  static void logObject(MigrationStore store, String object, String finding) {
    LOG.warn(
        "{}: {}",
        store.job().name(),
        ValueFormatter.toSingleLine(object + " waits for cutover, since it " + finding));
  }
}
