package dev.spoor.sink.sql;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.spoor.jdbc.JdbcSession;
import dev.spoor.model.Column;
import dev.spoor.model.ColumnType;
import dev.spoor.model.Key;
import dev.spoor.model.Operation;
import dev.spoor.model.Row;
import dev.spoor.model.Table;
import dev.spoor.model.TemporalConverter;
import dev.spoor.model.TypeCategory;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.lang3.math.NumberUtils;
import org.jspecify.annotations.Nullable;

/**
 * Breaks constraint cycles without deleting a row, which would trigger cascades: conflicting rows
 * get unused values in their unique columns, and null in their foreign key columns.
 */
final class PlaceholderWriter {
  private record TableColumn(SqlTargetTable table, Column column) {}

  private record TableKey(SqlTargetTable table, Key normalizedKey) {}

  private final JdbcSession session;
  private final Map<TableColumn, BigDecimal> maxValues = new HashMap<>();
  private final Set<TableKey> deletedKeys = new HashSet<>();
  private long sequenceNumber;

  PlaceholderWriter(JdbcSession session) {
    this.session = session;
  }

  /**
   * Adds each of {@code rows} to {@code replaced} if it got placeholders, else to {@code
   * unchanged}.
   */
  void writePlaceholders(DeferredRows rows, DeferredRows replaced, DeferredRows unchanged) {
    rows.forEachBatch(this::inspectRows);
    rows.forEachBatch(
        (writer, operation, batch) -> {
          List<Row> remaining = batch;
          if (writer.getTable().hasKey()) {
            remaining = replaceValues(writer, operation, remaining, true, replaced);
            remaining = replaceValues(writer, operation, remaining, false, replaced);
          }
          remaining.forEach(row -> unchanged.addRow(writer, operation, row));
        });
  }

  /** Records the numbers that placeholders must exceed, and the inexact keys to be deleted. */
  private void inspectRows(TableWriter writer, Operation operation, List<Row> rows) {
    SqlTargetTable table = writer.getTable();
    if (operation != Operation.DELETE) {
      for (int index : listUniqueColumnIndexes(table)) {
        TableColumn column = new TableColumn(table, table.writeSpec().columns().get(index));
        for (Row row : rows) {
          Object value = table.convertRow(row).get(index);
          if (value instanceof Long || value instanceof BigDecimal) {
            maxValues.put(column, getMaxValue(column).max(new BigDecimal(value.toString())));
          }
        }
      }
    } else if (table.getDefinition().hasInexactKey()) {
      rows.forEach(row -> deletedKeys.add(new TableKey(table, table.normalizeKey(Key.of(row)))));
    }
  }

  /** Returns the rows that got no placeholder. */
  private List<Row> replaceValues(
      TableWriter writer,
      Operation operation,
      List<Row> rows,
      boolean replaceUnique,
      DeferredRows replaced) {
    SqlTargetTable table = writer.getTable();
    List<Integer> referenceIndexes = listNullableReferenceIndexes(table);
    List<Integer> uniqueIndexes = replaceUnique ? listUniqueColumnIndexes(table) : List.of();
    List<Row> remaining = new ArrayList<>();
    List<Row> inputRows = new ArrayList<>();
    List<Row> placeholderRows = new ArrayList<>();
    for (Row row : rows) {
      Row converted = writer.convertRow(operation, row);
      List<Row> templates =
          operation == Operation.DELETE
              ? writer.readCurrentRows(Key.of(converted))
              : replaceUnique && rewriteKey(writer, converted) ? List.of() : List.of(converted);
      if (templates.isEmpty() || (referenceIndexes.isEmpty() && uniqueIndexes.isEmpty())) {
        remaining.add(row);
      } else {
        @Nullable Object[] values = templates.get(0).values().clone();
        uniqueIndexes.forEach(index -> values[index] = createPlaceholder(table, index));
        referenceIndexes.forEach(index -> values[index] = null);
        inputRows.add(row);
        placeholderRows.add(Row.of(values));
      }
    }
    Set<Row> failedRows = Collections.newSetFromMap(new IdentityHashMap<>());
    writer.bisectRows(
        Operation.UPDATE,
        inputRows,
        placeholderRows,
        category -> true,
        (batch, category, reason) -> failedRows.addAll(batch));
    for (Row row : inputRows) {
      if (failedRows.contains(row)) {
        remaining.add(row);
      } else {
        replaced.addRow(writer, operation, row);
      }
    }
    return remaining;
  }

  /**
   * Updates in place a key that changed only in representation, since children block its delete.
   */
  private boolean rewriteKey(TableWriter writer, Row converted) {
    SqlTargetTable table = writer.getTable();
    return !deletedKeys.isEmpty()
        && table.getDefinition().hasInexactKey()
        && writer.readCurrentRows(table.extractKey(converted)).stream()
            .map(row -> new TableKey(table, table.normalizeKey(table.extractKey(row))))
            .anyMatch(deletedKeys::contains)
        && writer.overwriteRow(converted);
  }

  private static List<Integer> listNullableReferenceIndexes(SqlTargetTable table) {
    return streamNonKeyColumns(table)
        .filter(column -> isReference(table, column) && !column.hasFlag(Column.Flag.NOT_NULL))
        .map(table.writeSpec().columns()::indexOf)
        .toList();
  }

  /** Returns the index of one column per unique key: the one that best takes a placeholder. */
  private static List<Integer> listUniqueColumnIndexes(SqlTargetTable table) {
    Comparator<Column> preference =
        Comparator.comparing((Column column) -> column.hasFlag(Column.Flag.NOT_NULL))
            .thenComparing(column -> isReference(table, column))
            .thenComparing(
                c ->
                    c.getCategory() == TypeCategory.BOOLEAN
                        || c.getCategory() == TypeCategory.ENUM);
    Set<Integer> indexes = new LinkedHashSet<>();
    for (Table.UniqueKey key : table.getDefinition().uniqueKeys()) {
      streamNonKeyColumns(table)
          .filter(column -> key.columns().contains(column.name()))
          .min(preference)
          .ifPresent(column -> indexes.add(table.writeSpec().columns().indexOf(column)));
    }
    return List.copyOf(indexes);
  }

  private static boolean isReference(SqlTargetTable table, Column column) {
    return table.getDefinition().foreignKeys().stream()
        .anyMatch(key -> key.columns().contains(column.name()));
  }

  private static Stream<Column> streamNonKeyColumns(SqlTargetTable table) {
    List<String> key = table.getDefinition().key();
    return table.writeSpec().columns().stream().filter(column -> !key.contains(column.name()));
  }

  private @Nullable Object createPlaceholder(SqlTargetTable table, int index) {
    Column column = table.writeSpec().columns().get(index);
    ColumnType type = column.type();
    sequenceNumber++;
    if (!column.hasFlag(Column.Flag.NOT_NULL)) {
      return null;
    } else if (type.category().isNumber()) {
      TableColumn tableColumn = new TableColumn(table, column);
      BigDecimal next = getMaxValue(tableColumn).add(BigDecimal.ONE);
      maxValues.put(tableColumn, next);
      return type.category() == TypeCategory.INTEGER
          ? (Object) next.longValue()
          : type.category() == TypeCategory.DECIMAL ? next : (Object) next.doubleValue();
    } else if (type.category().isTemporal()) {
      return TemporalConverter.formatInstant(
          type.category() == TypeCategory.DATE
              ? Instant.parse("1000-01-01T00:00:00Z").plus(Duration.ofDays(sequenceNumber))
              : Instant.ofEpochSecond(sequenceNumber),
          type);
    }
    String text = UUID.randomUUID().toString();
    if (type.category() != TypeCategory.UUID) {
      int maxLength = type.size() == 0 ? 50 : type.size();
      text = StringUtils.right("~" + text + Long.toString(sequenceNumber, 36), maxLength);
    }
    return type.category().isBytes() ? text.getBytes(UTF_8) : text;
  }

  private BigDecimal getMaxValue(TableColumn column) {
    return maxValues.computeIfAbsent(column, key -> queryMaxValue(key.table(), key.column()));
  }

  private BigDecimal queryMaxValue(SqlTargetTable table, Column column) {
    String sql =
        "select max(" + session.quote(column.name()) + ") from " + session.quote(table.name());
    String max = column.getCategory().isNumber() ? session.queryString(sql) : "";
    return NumberUtils.isParsable(max) ? new BigDecimal(max) : BigDecimal.ZERO;
  }
}
