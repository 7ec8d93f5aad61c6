package dev.spoor.source.queue;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;

import dev.spoor.jdbc.ConnectionPool;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.spi.Dialect;
import dev.spoor.jdbc.spi.HistoryTriggerSupport;
import dev.spoor.jdbc.spi.TriggerDefinition;
import dev.spoor.model.CapturedColumns;
import dev.spoor.model.Column;
import dev.spoor.model.RowCodec;
import dev.spoor.model.SchemaSnapshot;
import dev.spoor.model.TableMapping;
import dev.spoor.model.TableName;
import dev.spoor.source.SourcePlanBuilder;
import dev.spoor.source.history.LoggedColumns;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/** What one plan of a job with {@code history} knows of the images in its queue. */
final class HistoryCapture {
  /**
   * The images of one table.
   *
   * @param columns the columns of each row that a pull reads: those that are logged now, and then
   *     the dropped ones that pending events have
   * @param layouts the logged columns by image prefix
   */
  record TableImages(List<Column> columns, Map<String, List<Column>> layouts) {}

  private final HistoryTriggerSupport support;
  private final QueueTable queue;
  private final Map<TableName, TableImages> imagesByTable = new HashMap<>();
  private final Map<String, List<ImageLayouts.LoggedColumn>> unsavedLayouts = new HashMap<>();
  private final Set<String> obsoleteLayouts = new HashSet<>();

  /** The tables whose triggers or queue are missing, so that writes may have gone unlogged. */
  private final Set<TableName> unloggedTables = new HashSet<>();

  /** The tables whose triggers are logging writes, though maybe with other columns. */
  private final Set<TableName> triggeredTables = new HashSet<>();

  HistoryCapture(HistoryTriggerSupport support, QueueTable queue) {
    this.support = support;
    this.queue = queue;
  }

  /** Returns the capture of each of {@code mappings}, and adds an error if it cannot have one. */
  static List<CapturedColumns> listCaptures(
      JdbcSession session, SourcePlanBuilder builder, List<TableMapping> mappings) {
    HistoryTriggerSupport support = session.getDialect().getTriggerSupport().getHistorySupport();
    List<CapturedColumns> captures = new ArrayList<>();
    for (TableMapping mapping : mappings) {
      List<Column> columns = LoggedColumns.listColumns(mapping);
      for (Column column : columns) {
        if (!support.canEncode(column)) {
          builder.addError(
              "%s: a trigger cannot log the column \"%s\" of %s exactly, as a history requires. Exclude it."
                  .formatted(mapping.origin(), column.name(), mapping.getTableName()));
        }
      }
      if (columns.isEmpty()) {
        builder.addError(
            "%s: the history of %s needs at least one stored column."
                .formatted(mapping.origin(), mapping.getTableName()));
      }
      LoggedColumns.checkExpressions(session, builder, mapping);
      captures.add(new CapturedColumns(mapping.table(), mapping.table().key(), columns));
    }
    return captures;
  }

  /**
   * Adds to each mapping of {@code builder} the dropped columns that its pending events have.
   *
   * @param installed the installed triggers of the queue
   */
  void planTables(
      JdbcSession session, SourcePlanBuilder builder, List<TriggerDefinition> installed) {
    SchemaSnapshot schema = builder.getCatalog();
    boolean hasQueue = schema.findTable(TableName.of(queue.getName())).isPresent();
    Map<String, List<ImageLayouts.LoggedColumn>> stored =
        schema.findTable(TableName.of(QueueRegistry.TABLE)).isPresent()
            ? ImageLayouts.loadLayouts(session, queue.getName())
            : Map.of();
    Map<TableName, List<TriggerDefinition>> triggersByTable =
        installed.stream().collect(groupingBy(TriggerDefinition::table));
    builder.replaceMappings(
        mapping -> {
          TableName table = mapping.getTableName();
          if (builder.findTableError(table).isPresent()) {
            return mapping;
          }
          List<TriggerDefinition> triggers = triggersByTable.getOrDefault(table, List.of());
          (hasQueue && support.logsEveryWrite(triggers) ? triggeredTables : unloggedTables)
              .add(table);
          return planTable(
              mapping,
              ImageLayouts.filterLayouts(stored, table),
              triggers,
              prefix -> hasQueue && queue.hasImages(session, table, prefix));
        });
  }

  private TableMapping planTable(
      TableMapping mapping,
      Map<String, List<ImageLayouts.LoggedColumn>> stored,
      List<TriggerDefinition> triggers,
      Predicate<String> hasEvents) {
    TableName table = mapping.getTableName();
    CapturedColumns capture = queue.findCapture(table.toString()).orElseThrow();
    String currentPrefix = capture.buildImagePrefix();
    List<String> names = Column.listNames(mapping.columns());
    List<ImageLayouts.LoggedColumn> current =
        capture.imageColumns().stream()
            .map(
                c -> {
                  int index = names.indexOf(c.name());
                  return new ImageLayouts.LoggedColumn(
                      toStoredColumn(c),
                      mapping.columns().get(index).isComputed()
                          ? ""
                          : mapping.targetColumnNames().get(index),
                      hashExclusions(capture, c));
                })
            .toList();
    if (!current.equals(stored.remove(currentPrefix))) {
      unsavedLayouts.put(ImageLayouts.buildId(table, currentPrefix), current);
    }
    Map<String, List<Column>> layouts =
        new HashMap<>(Map.of(currentPrefix, capture.imageColumns()));
    List<Column> columns = new ArrayList<>(capture.imageColumns());
    TableMapping result = mapping;
    for (String prefix : stored.keySet()) {
      List<ImageLayouts.LoggedColumn> layout =
          applyRenames(table, prefix, requireNonNull(stored.get(prefix)), triggers);
      layouts.put(prefix, layout.stream().map(ImageLayouts.LoggedColumn::column).toList());
      if (!hasEvents.test(prefix)) {
        // A failed table keeps its outdated triggers.
        if (triggers.stream().noneMatch(trigger -> trigger.definition().contains(prefix))) {
          obsoleteLayouts.add(ImageLayouts.buildId(table, prefix));
        }
        continue;
      }
      for (ImageLayouts.LoggedColumn logged : layout) {
        if (!logged.targetName().isEmpty()
            && !mayBeExcluded(capture, logged)
            && result.table().findColumn(logged.column().name()).isEmpty()
            && !Column.listNames(result.columns()).contains(logged.column().name())
            && result.targetColumnNames().stream()
                .noneMatch(logged.targetName()::equalsIgnoreCase)) {
          Column dropped = logged.column().withFlag(Column.Flag.DROPPED);
          columns.add(dropped);
          result = result.appendColumn(dropped, logged.targetName());
        }
      }
    }
    imagesByTable.put(table, new TableImages(columns, layouts));
    return result;
  }

  /** Whether {@code logged} may have been renamed to a column that the job has excluded since. */
  private static boolean mayBeExcluded(CapturedColumns capture, ImageLayouts.LoggedColumn logged) {
    String hash = hashExclusions(capture, logged.column());
    return !hash.isEmpty() && !hash.equals(logged.exclusionHash());
  }

  /** See {@link ImageLayouts.LoggedColumn#exclusionHash}. */
  private static String hashExclusions(CapturedColumns capture, Column column) {
    Set<String> loggedNames = Set.copyOf(Column.listNames(capture.imageColumns()));
    List<String> excludedNames =
        capture.table().columns().stream()
            .filter(c -> !c.isComputed() && c.getCategory() == column.getCategory())
            .map(Column::name)
            .filter(name -> !loggedNames.contains(name))
            .toList();
    return excludedNames.isEmpty()
        ? ""
        : RowCodec.hashText(String.join("\0", excludedNames)).substring(0, 8);
  }

  private static Column toStoredColumn(Column column) {
    return new Column(column.name(), column.type(), Set.of(), List.of(), column.charset());
  }

  private List<ImageLayouts.LoggedColumn> applyRenames(
      TableName table,
      String prefix,
      List<ImageLayouts.LoggedColumn> layout,
      List<TriggerDefinition> triggers) {
    List<String> names = support.findLoggedNames(triggers, prefix).orElse(List.of());
    if (names.size() != layout.size()) {
      return layout;
    }
    List<ImageLayouts.LoggedColumn> renamed =
        IntStream.range(0, names.size())
            .mapToObj(
                i ->
                    new ImageLayouts.LoggedColumn(
                        layout.get(i).column().withName(names.get(i)),
                        layout.get(i).targetName(),
                        layout.get(i).exclusionHash()))
            .toList();
    if (!renamed.equals(layout)) {
      unsavedLayouts.put(ImageLayouts.buildId(table, prefix), renamed);
    }
    return renamed;
  }

  /** Lists the tables whose writes may have gone unlogged, and that have not failed. */
  Set<TableName> listUnloggedTables() {
    return Set.copyOf(unloggedTables);
  }

  Optional<TableImages> findImages(TableName table) {
    return Optional.ofNullable(imagesByTable.get(table));
  }

  /**
   * Stores the layouts, and logs a gap for each table that lacks its triggers. Call once the queue
   * exists, and before any trigger changes.
   */
  void prepareTriggers(ConnectionPool pool) {
    saveLayouts(pool, Set.of());
    unloggedTables.forEach(table -> queue.logGap(pool, table));
  }

  /** Runs the {@code statements} that change the triggers of a table. */
  void changeTriggers(ConnectionPool pool, String tableName, List<String> statements) {
    TableName table =
        triggeredTables.stream()
            .filter(name -> name.toString().equals(tableName))
            .findFirst()
            .orElse(null);
    if (table != null) {
      support.replaceTriggers(pool, table, statements, () -> queue.logGap(pool, table));
    } else {
      pool.executeDdl(List.of(statements));
    }
  }

  /** Stores the layouts, and deletes those that no trigger logs and no pending event has. */
  void cleanUpLayouts(ConnectionPool pool) {
    saveLayouts(pool, obsoleteLayouts);
  }

  private void saveLayouts(ConnectionPool pool, Set<String> deletedIds) {
    if (!unsavedLayouts.isEmpty() || !deletedIds.isEmpty()) {
      try (JdbcSession session =
          pool.beginTransaction(Dialect.TransactionMode.CLEANUP, List.of())) {
        unsavedLayouts.forEach(
            (id, columns) -> ImageLayouts.saveLayout(session, queue.getName(), id, columns));
        deletedIds.forEach(id -> ImageLayouts.deleteLayout(session, queue.getName(), id));
        session.commit();
      }
    }
  }
}
