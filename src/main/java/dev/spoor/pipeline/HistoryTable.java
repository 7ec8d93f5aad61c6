package dev.spoor.pipeline;

import static java.util.stream.Collectors.toSet;

import dev.spoor.model.ChangeRow;
import dev.spoor.model.Column;
import dev.spoor.model.HistoryMappings;
import dev.spoor.model.InvalidValue;
import dev.spoor.model.Key;
import dev.spoor.model.Operation;
import dev.spoor.model.Row;
import dev.spoor.model.RowCodec;
import dev.spoor.model.Table;
import dev.spoor.model.TableMapping;
import dev.spoor.sink.TargetTable;
import dev.spoor.source.RowChange;
import dev.spoor.source.SourceSnapshot;
import dev.spoor.source.TableChanges;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.apache.commons.lang3.ArrayUtils;
import org.apache.commons.lang3.math.NumberUtils;
import org.apache.commons.lang3.mutable.MutableLong;
import org.jspecify.annotations.Nullable;

/**
 * Reads the rows and the changes of one table of a history in the target's columns. A SQL or search
 * target appends them with {@link HistoryMappings#CHANGE_COLUMNS}; an endpoint gets them as events.
 */
final class HistoryTable {
  private final TargetTable target;
  private final TableMapping sourceMapping;
  private final boolean appendsRows;
  private final @Nullable TransformExecutor steps;
  private final String settings;

  // These are indexes in the target's columns.
  private final int[] keyIndexes;
  private final int[] valueIndexes;
  private final int actionIndex;
  private final int positionIndex;
  private final int timeIndex;

  private long lostCount;

  HistoryTable(ReplicationPlan plan, TargetTable target) {
    TableMapping mapping = target.mapping();
    this.target = target;
    this.appendsRows = mapping.table().hasFlag(Table.Flag.APPEND_ONLY);
    int columnCount =
        mapping.columns().size() - (appendsRows ? HistoryMappings.CHANGE_COLUMNS.size() : 0);
    this.sourceMapping =
        plan.getSourcePlan().mappings().stream()
            .filter(source -> source.getTableName().equals(mapping.getTableName()))
            .findFirst()
            .orElseThrow()
            .withColumns(
                mapping.columns().subList(0, columnCount),
                mapping.targetColumnNames().subList(0, columnCount));
    RowTransform transform = plan.getTransform();
    this.steps =
        transform.getVersion().isEmpty()
            ? null
            : new TransformExecutor(new HistorySteps(transform, appendsRows), target);
    this.settings =
        RowCodec.hashText(
            mapping.encodeSettings()
                + sourceMapping.table().key()
                + mapping.columns().stream().map(column -> column.type().declared()).toList()
                + target.listColumnTypes()
                + transform.getVersion());
    List<String> columns = target.columns();
    this.actionIndex = appendsRows ? columns.indexOf(HistoryMappings.ACTION) : -1;
    this.positionIndex = appendsRows ? columns.indexOf(HistoryMappings.POSITION) : -1;
    this.timeIndex = appendsRows ? columns.indexOf(HistoryMappings.TIME) : -1;
    int[] indexes =
        Arrays.stream(sourceMapping.getKeyIndexes())
            .map(
                index ->
                    index < 0 ? -1 : columns.indexOf(sourceMapping.targetColumnNames().get(index)))
            .toArray();
    // The target may lack a rowid, and steps may drop the key.
    this.keyIndexes = ArrayUtils.contains(indexes, -1) ? new int[0] : indexes;
    Set<String> droppedNames =
        sourceMapping.listTargetColumns().stream()
            .filter(HistoryTable::isDropped)
            .map(Column::name)
            .collect(toSet());
    this.valueIndexes =
        IntStream.range(0, columns.size())
            .filter(
                i ->
                    i != actionIndex
                        && i != positionIndex
                        && i != timeIndex
                        && !droppedNames.contains(columns.get(i)))
            .toArray();
  }

  private static boolean isDropped(Column column) {
    return column.hasFlag(Column.Flag.DROPPED);
  }

  TargetTable getTarget() {
    return target;
  }

  Table getSourceTable() {
    return sourceMapping.table();
  }

  /** False for an endpoint, whose state store has each key's latest hash instead. */
  boolean appendsRows() {
    return appendsRows;
  }

  boolean hasSteps() {
    return steps != null;
  }

  /** See {@link HistoryState#settings}. */
  String getSettings() {
    return settings;
  }

  /** Returns the indexes of the source's key in the target's columns. */
  int[] getKeyIndexes() {
    return keyIndexes;
  }

  /** Returns the indexes of the target's columns that the source's rows have. */
  int[] getValueIndexes() {
    return valueIndexes;
  }

  /**
   * Returns the number of changes that lack their key or a filtered value, or that steps got in
   * part.
   */
  long getLostCount() {
    return lostCount;
  }

  /** Passes on each of the source's rows, and returns their number before the steps. */
  long scanRows(SourceSnapshot source, Consumer<Row> consumer) {
    // The dropped columns are the last.
    int count = (int) sourceMapping.columns().stream().filter(column -> !isDropped(column)).count();
    TableMapping mapping =
        sourceMapping.withColumns(
            sourceMapping.columns().subList(0, count),
            sourceMapping.targetColumnNames().subList(0, count));
    MutableLong rowCount = new MutableLong();
    source.scanRows(
        mapping,
        row -> {
          rowCount.increment();
          applySteps(
                  count == sourceMapping.columns().size()
                      ? row
                      : Row.of(Arrays.copyOf(row.values(), sourceMapping.columns().size())))
              .forEach(consumer);
        });
    return rowCount.longValue();
  }

  /**
   * Passes on each of {@code changes}, with a change of the key as a delete and an insert. Returns
   * the number of rows that they add, before the steps.
   */
  long readChanges(TableChanges changes, Consumer<ChangeRow> consumer) {
    boolean mayLackValues = changes.getCoverage() != TableChanges.Coverage.COMPLETE;
    MutableLong addedCount = new MutableLong();
    lostCount = 0;
    changes.readChanges(
        sourceMapping,
        change -> {
          addedCount.add((change.after() == null ? 0 : 1) - (change.before() == null ? 0 : 1));
          if ((change.before() == null && change.after() == null)
              || (mayLackValues && (lacksKey(change.before()) || lacksKey(change.after())))) {
            lostCount++;
          } else {
            pairRows(
                applySteps(change.before()), applySteps(change.after()), change.time(), consumer);
          }
        });
    return addedCount.longValue();
  }

  private boolean lacksKey(@Nullable Row image) {
    return image != null
        && Arrays.stream(sourceMapping.getKeyIndexes())
            .anyMatch(i -> i >= 0 && RowChange.UNKNOWN.equals(image.get(i)));
  }

  /** Steps can turn one row into any number. Those that keep their key are updated. */
  private void pairRows(
      List<Row> before, List<Row> after, String time, Consumer<ChangeRow> consumer) {
    for (Row row : before) {
      if (findSameKey(after, row) == null) {
        consumer.accept(ChangeRow.ofDelete(row, time));
      }
    }
    for (Row row : after) {
      Row previous = findSameKey(before, row);
      consumer.accept(
          previous == null
              ? ChangeRow.ofInsert(row, time)
              : ChangeRow.ofUpdate(previous, row, time));
    }
  }

  private @Nullable Row findSameKey(List<Row> rows, Row row) {
    for (int i = 0; keyIndexes.length > 0 && i < rows.size(); i++) {
      if (Key.of(rows.get(i), keyIndexes).equals(Key.of(row, keyIndexes))) {
        return rows.get(i);
      }
    }
    return null;
  }

  /** Each image takes one call, since nothing else ties the steps' results to their change. */
  private List<Row> applySteps(@Nullable Row image) {
    if (image == null) {
      return List.of();
    } else if (steps == null) {
      return List.of(image);
    }
    @Nullable Object[] values = Arrays.copyOf(image.values(), target.mapping().columns().size());
    lostCount += clearUnknownValues(values) ? 1 : 0;
    return steps.transformBatch(List.of(Row.of(values)), key -> {});
  }

  /** Replaces each {@link RowChange#UNKNOWN} with null, and returns whether there was one. */
  static boolean clearUnknownValues(@Nullable Object[] values) {
    boolean found = false;
    for (int i = 0; i < values.length; i++) {
      if (values[i] instanceof InvalidValue && RowChange.UNKNOWN.equals(values[i])) {
        values[i] = null;
        found = true;
      }
    }
    return found;
  }

  /**
   * Returns what the target gets for {@code change}. With {@code isImage}, its row is not from the
   * target.
   */
  Row toTargetRow(ChangeRow change, long position, boolean isImage) {
    if (!appendsRows) {
      return change;
    } else if (isImage && steps == null) {
      return change.row().appendValues(change.action().getCode(), position, change.time());
    }
    @Nullable Object[] values = Arrays.copyOf(change.values(), target.columns().size());
    values[actionIndex] = change.action().getCode();
    values[positionIndex] = position;
    values[timeIndex] = change.time();
    return Row.of(values);
  }

  /** Returns {@code row} in the form of {@link TargetTable#normalizeSourceRow}. */
  Key normalizeRow(Row row) {
    @Nullable Object[] values = Arrays.copyOf(row.values(), target.columns().size());
    clearUnknownValues(values);
    if (positionIndex >= 0) {
      values[positionIndex] = 0L;
    }
    return target.normalizeSourceRow(Row.of(values));
  }

  /** Returns the position of a row that was appended. */
  long getPosition(Row appended) {
    return positionIndex < 0 ? 0 : NumberUtils.toLong(String.valueOf(appended.get(positionIndex)));
  }

  /** Whether a row that was appended records a delete. */
  boolean isDelete(Row appended) {
    return actionIndex >= 0 && Operation.DELETE.getCode().equals(appended.get(actionIndex));
  }
}
