package dev.spoor.source.log;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toMap;

import dev.spoor.config.DocumentNode;
import dev.spoor.config.DocumentResolver;
import dev.spoor.config.JobConfig;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.log.LogSupport;
import dev.spoor.jdbc.log.LogTable;
import dev.spoor.jdbc.spi.RowImageQuery;
import dev.spoor.model.CapturedColumns;
import dev.spoor.model.Column;
import dev.spoor.model.SchemaSnapshot;
import dev.spoor.model.Table;
import dev.spoor.model.TableMapping;
import dev.spoor.model.TableName;
import dev.spoor.source.SourcePlanBuilder;
import dev.spoor.source.history.LoggedColumns;
import dev.spoor.source.log.TableCapture.Delivery;
import dev.spoor.source.log.TableCapture.KeyCapture;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Decides what each table needs of the log. Its warnings go to {@code builder}. */
record TableCapturePlanner(
    LogSupport support, JdbcSession session, JobConfig job, SourcePlanBuilder builder) {
  List<TableCapture> planTables(List<TableMapping> mappings) {
    SchemaSnapshot schema = builder.getSchema();
    Map<TableName, TableMapping> mappingsByName = new HashMap<>();
    mappings.forEach(mapping -> mappingsByName.put(mapping.getTableName(), mapping));
    Set<TableName> baseTables = new HashSet<>();
    schema.tables().values().forEach(table -> baseTables.addAll(table.baseTables()));
    Map<TableName, List<CapturedColumns>> joins =
        DocumentResolver.resolveDocuments(job, schema).stream()
            .flatMap(DocumentNode::streamNodes)
            .map(DocumentNode::capturedColumns)
            .distinct()
            .collect(groupingBy(capture -> capture.table().name()));
    Set<TableName> names = new LinkedHashSet<>();
    DocumentResolver.listCapturedColumns(job, schema, mappings)
        .forEach(capture -> names.add(capture.table().name()));
    List<TableCapture> captures = new ArrayList<>();
    for (TableName name : names) {
      captures.add(
          planTable(
              captures.size(),
              schema.findTable(name).orElseThrow(),
              mappingsByName.get(name),
              joins.getOrDefault(name, List.of()),
              baseTables.contains(name)));
    }
    return captures;
  }

  private TableCapture planTable(
      int index,
      Table table,
      @Nullable TableMapping mapping,
      List<CapturedColumns> joins,
      boolean isBaseTable) {
    Delivery delivery = mapping == null ? Delivery.NONE : chooseDelivery(mapping, joins);
    Map<String, Column> columns = new LinkedHashMap<>();
    if (mapping != null && delivery != Delivery.NONE && delivery != Delivery.RECONCILE) {
      LoggedColumns.listColumns(mapping).forEach(column -> columns.put(column.name(), column));
    }
    Map<String, String> generated =
        mapping != null && (delivery == Delivery.ALL_IMAGES || delivery == Delivery.HISTORY)
            ? findGeneratedColumns(mapping)
            : Map.of();
    columns.keySet().removeAll(generated.keySet());
    Function<List<String>, int[]> addColumns =
        names -> {
          names.forEach(name -> columns.putIfAbsent(name, table.getColumn(name)));
          return names.stream().mapToInt(List.copyOf(columns.keySet())::indexOf).toArray();
        };
    int[] keyIndexes = addColumns.apply(table.key());
    Set<CapturedColumns> keys = new LinkedHashSet<>(joins);
    if (mapping != null && delivery == Delivery.NONE) {
      keys.removeIf(CapturedColumns::isKey);
      keys.add(CapturedColumns.of(table));
    }
    List<KeyCapture> keyCaptures =
        keys.stream()
            .map(
                key ->
                    new KeyCapture(
                        key.getEventName(), addColumns.apply(key.columns()), key.isKey()))
            .toList();
    boolean needsOldValues =
        delivery == Delivery.ALL_IMAGES
            || delivery == Delivery.HISTORY
            || table.hasFlag(Table.Flag.DECLARED_KEY)
            || !joins.stream().allMatch(CapturedColumns::isKey);
    Table stored = builder.getCatalog().findTable(table.name()).orElseThrow();
    return new TableCapture(
        new LogTable(
            index,
            stored,
            List.copyOf(columns.values()),
            needsOldValues,
            mapping != null && delivery == Delivery.HISTORY ? listTargetNames(mapping) : Map.of()),
        delivery,
        keyIndexes,
        keyCaptures,
        isBaseTable,
        generated);
  }

  /**
   * No lookup can supply the old values of a column that the log lacks, so the source computes
   * them.
   */
  private Map<String, String> findGeneratedColumns(TableMapping mapping) {
    if (builder.findTableError(mapping.getTableName()).isPresent()
        || mapping.columns().stream().noneMatch(column -> column.hasFlag(Column.Flag.GENERATED))) {
      return Map.of();
    }
    Map<String, String> expressions =
        new HashMap<>(support.listUnloggedColumns(session, mapping.table()));
    List<Column> columns = LoggedColumns.listColumns(mapping);
    expressions.keySet().retainAll(Column.listNames(columns));
    List<Column> inputs =
        columns.stream().filter(column -> !expressions.containsKey(column.name())).toList();
    if (expressions.isEmpty()
        || new RowImageQuery(session, TableCapture.computeColumns(mapping, expressions), inputs)
            .canReplaceTable()) {
      return expressions;
    }
    builder.addWarning(
        "%s has generated columns that the log lacks and that cannot be computed from its other replicated columns, so each change compares the whole table. Exclude %s."
            .formatted(
                mapping.getTableName(), String.join(", ", new TreeSet<>(expressions.keySet()))));
    return Map.of();
  }

  /** Omits a column that {@code compute} replaces: its value may be one that the job must mask. */
  private static Map<String, String> listTargetNames(TableMapping mapping) {
    return IntStream.range(0, mapping.columns().size())
        .boxed()
        .filter(i -> !mapping.columns().get(i).isComputed())
        .collect(toMap(i -> mapping.columns().get(i).name(), mapping.targetColumnNames()::get));
  }

  private Delivery chooseDelivery(TableMapping mapping, List<CapturedColumns> joins) {
    if (job.capture().history()) {
      LoggedColumns.checkExpressions(session, builder, mapping);
      return Delivery.HISTORY;
    } else if (mapping.table().key().isEmpty()) {
      if (builder.findTableError(mapping.getTableName()).isPresent()
          || new RowImageQuery(session, mapping, LoggedColumns.listColumns(mapping))
              .canReplaceTable()) {
        return Delivery.ALL_IMAGES;
      }
      builder.addWarning(
          mapping.getTableName()
              + " has no key and its `where` or `compute` cannot be evaluated from the replicated columns alone, so each change compares the whole table. Give it a primary key.");
      return Delivery.RECONCILE;
    }
    boolean needsQuery =
        !mapping.where().isEmpty()
            || mapping.columns().stream().anyMatch(Column::isComputed)
            || mapping.table().hasFlag(Table.Flag.DECLARED_KEY)
            || joins.stream().anyMatch(CapturedColumns::isKey);
    return needsQuery ? Delivery.NONE : Delivery.LAST_IMAGES;
  }
}
