package dev.spoor.source;

import static java.util.stream.Collectors.joining;

import dev.spoor.model.SchemaSnapshot;
import dev.spoor.model.Table;
import dev.spoor.model.TableName;
import dev.spoor.source.ChangeSource.Backlog;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/** Carries the changes and the capture of base tables over to the tables that derive from them. */
public final class BaseTableChanges {
  private BaseTableChanges() {}

  /** Returns {@code changes} with a reconcile of each table that has a changed base table. */
  public static ChangeSet addReconciles(SchemaSnapshot schema, ChangeSet changes) {
    List<TableName> derivedTables = new ArrayList<>();
    for (Table table : schema.tables().values()) {
      if (!table.baseTables().isEmpty()
          && table.baseTables().stream().anyMatch(base -> hasChanged(changes, base))) {
        derivedTables.add(table.name());
      }
    }
    if (derivedTables.isEmpty()) {
      return changes;
    }
    // A table that is its own base is logged by another key than the declared one.
    Map<TableName, ChangedKeys> changedKeys = new HashMap<>(changes.changedKeys());
    derivedTables.forEach(changedKeys::remove);
    Set<TableName> tablesToReconcile = new HashSet<>(changes.tablesToReconcile());
    tablesToReconcile.addAll(derivedTables);
    return new ChangeSet(
        changedKeys,
        changes.rowEvents(),
        tablesToReconcile,
        changes.nextOffset(),
        changes.consumedCommits(),
        changes.acknowledgement());
  }

  /** Returns {@code backlogs} with that of each view, which is the total of its base tables. */
  public static Map<String, Backlog> addBacklogs(
      SchemaSnapshot schema, Map<String, Backlog> backlogs) {
    Map<String, Backlog> result = new HashMap<>(backlogs);
    for (Table table : schema.tables().values()) {
      table.baseTables().stream()
          .map(base -> backlogs.get(base.toString()))
          .filter(Objects::nonNull)
          .reduce(Backlog::mergeWith)
          .ifPresent(total -> result.put(table.name().toString(), total));
    }
    return result;
  }

  /** Sets the capture version and the error of {@code view}, and says when it is compared. */
  static void planView(SourcePlanBuilder builder, Table view, Optional<String> captureGap) {
    StringBuilder version = new StringBuilder();
    Optional<String> gap = captureGap;
    for (TableName name : view.baseTables()) {
      Table base = builder.getSchema().findTable(name).orElseThrow();
      version.append(base.schemaVersion()).append(builder.getCaptureVersion(name));
      builder
          .findTableError(name)
          .ifPresent(error -> builder.addTableError(view.name().toString(), error));
      if (base.hasFlag(Table.Flag.INCOMPLETE_CAPTURE) || builder.isIncompletelyCaptured(name)) {
        gap =
            gap.or(
                () -> Optional.of("reads " + name + ", which can change without being captured"));
      }
    }
    builder.setCaptureVersion(view.name(), version.toString());
    builder.setIncompletelyCaptured(view.name(), gap.isPresent());
    gap.ifPresent(
        reason ->
            builder.addWarning(
                "The view %s %s, so it is %s"
                    .formatted(view.name(), reason, SourcePlanBuilder.FULLY_COMPARED)));
    if (!view.baseTables().isEmpty()) {
      builder.addSideEffect(
          "The view %s is compared after each change of %s."
              .formatted(
                  view.name(),
                  view.baseTables().stream()
                      .map(TableName::toString)
                      .sorted()
                      .collect(joining(", "))));
    }
  }

  private static boolean hasChanged(ChangeSet changes, TableName table) {
    return changes.changedKeys().containsKey(table)
        || changes.rowEvents().containsKey(table)
        || changes.tablesToReconcile().contains(table);
  }
}
