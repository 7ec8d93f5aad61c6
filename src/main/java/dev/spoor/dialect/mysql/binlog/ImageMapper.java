package dev.spoor.dialect.mysql.binlog;

import dev.spoor.dialect.mysql.binlog.ValueReaders.ValueReader;
import dev.spoor.jdbc.log.LogHandler;
import dev.spoor.jdbc.log.LogTable;
import dev.spoor.jdbc.log.PartialRow;
import dev.spoor.model.Column;
import dev.spoor.model.Row;
import dev.spoor.model.RowSizes;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.commons.lang3.ArrayUtils;
import org.jspecify.annotations.Nullable;

/** Turns the row images of one table map into rows that have a captured table's columns. */
final class ImageMapper {
  /** A larger image is decoded at once, since its decoded size decides whether it is parked. */
  private static final int MAX_RAW_BYTES = Math.min(64 << 10, RowSizes.MAX_BYTES / 64);

  private final LogTable table;
  private final List<LoggedColumn> loggedColumns;

  /** For each captured column, its index in an image, or a negative marker of the layout. */
  private final int[] imageIndexes;

  /** Null for a column whose logged values cannot be trusted. */
  private final @Nullable ValueReader[] readers;

  private final int[] allColumns;
  private final int[] keyColumns;
  private final int[] keyImageIndexes;
  private final boolean readsKeysOnly;

  /**
   * Whether any thread can decode an image later, if its {@link #checkedColumns} can be decoded
   * now. An image with an excluded column is not kept, since it could reach a temporary file.
   */
  private final boolean defersDecoding;

  /** The key, and the columns that have values which only a query can give. */
  private final int[] checkedColumns;

  ImageMapper(
      LogTable table, List<LoggedColumn> loggedColumns, TableLayout layout, boolean readsKeysOnly) {
    List<Column> columns = table.columns();
    this.table = table;
    this.loggedColumns = loggedColumns;

    this.readsKeysOnly = readsKeysOnly;
    this.imageIndexes =
        columns.stream().mapToInt(column -> layout.findIndex(column.name())).toArray();
    this.readers = columns.stream().map(layout::findReader).toArray(ValueReader[]::new);
    this.allColumns = IntStream.range(0, columns.size()).toArray();
    this.keyColumns =
        Arrays.stream(allColumns)
            .filter(i -> table.table().key().contains(columns.get(i).name()))
            .toArray();
    this.keyImageIndexes =
        Arrays.stream(keyColumns).map(i -> imageIndexes[i]).filter(index -> index >= 0).toArray();
    this.defersDecoding =
        !readsKeysOnly
            && columns.size() == loggedColumns.size()
            && Arrays.stream(allColumns)
                .allMatch(
                    i ->
                        readers[i] != null
                            && ValueReaders.isDeferrable(
                                columns.get(i), loggedColumns.get(imageIndexes[i])));
    this.checkedColumns =
        Arrays.stream(allColumns)
            .filter(i -> ArrayUtils.contains(keyColumns, i) || ValueReaders.canFail(columns.get(i)))
            .toArray();
  }

  /** Passes one row change; {@code before} is null for an insert, {@code after} for a delete. */
  void passChange(@Nullable LoggedRow before, @Nullable LoggedRow after, LogHandler handler) {
    boolean changesKey = before == null || after == null || keyColumns.length == 0;
    if (before != null && after != null) {
      for (int index : keyImageIndexes) {
        changesKey |= after.changesValue(before, index);
        after.inheritValue(before, index);
      }
    }
    Row newRow = after == null ? null : decodeRow(after);
    Row oldRow;
    if (before == null) {
      oldRow = null;
    } else if (table.needsOldValues() || readsKeysOnly) {
      oldRow = decodeRow(before);
    } else {
      oldRow = changesKey ? decodeColumns(before, keyColumns) : newRow;
    }
    handler.changeRow(table, oldRow, newRow);
  }

  /** A query decides whether a row near the size limit is parked. */
  private Row decodeRow(LoggedRow image) {
    if (defersDecoding && image.isComplete() && image.getByteCount() <= MAX_RAW_BYTES) {
      Row checked = decodeColumns(image, checkedColumns);
      if (!(checked instanceof PartialRow)) {
        return new RawImage(this, image.copyBytes(), checked);
      }
    }
    if (!readsKeysOnly && image.getByteCount() <= RowSizes.MAX_BYTES) {
      Row row = decodeColumns(image, allColumns);
      if (row.estimateBytes() <= RowSizes.MAX_BYTES) {
        return row;
      }
    }
    Row key = decodeColumns(image, keyColumns);
    BitSet missing = new BitSet();
    missing.set(0, allColumns.length);
    if (!(key instanceof PartialRow)) {
      Arrays.stream(keyColumns).forEach(missing::clear);
    }
    return PartialRow.wrapRow(Row.of(key.values()), missing);
  }

  /** Decodes the bytes of a {@link RawImage}, on any thread. */
  Row decodeImage(ByteCursor bytes) {
    LoggedRow image = new LoggedRow(loggedColumns);
    // A deferred image has exactly as many values as the table has captured columns.
    image.scanValues(bytes, allColumns);
    return decodeColumns(image, allColumns);
  }

  private Row decodeColumns(LoggedRow image, int[] columns) {
    @Nullable Object[] values = new Object[allColumns.length];
    BitSet missing = null;
    for (int column : columns) {
      int index = imageIndexes[column];
      ValueReader reader = readers[column];
      if (reader != null && !image.isAbsent(index)) {
        if (image.isNull(index)) {
          continue;
        }
        values[column] = reader.readValue(image.getValue(index));
      }
      if (values[column] == null && index != TableLayout.ADDED_LATER) {
        missing = missing == null ? new BitSet() : missing;
        missing.set(column);
      }
    }
    return missing == null ? Row.of(values) : new PartialRow(Row.of(values), missing);
  }
}
