package dev.spoor.model;

import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.apache.commons.lang3.ArrayUtils;
import org.jspecify.annotations.Nullable;

/**
 * One change of a history, as a row in the target's columns.
 *
 * @param row the row after the change, or as it was for a delete
 * @param before the row before an update or a delete; null if only its key is known
 * @param time when it happened, as a value of {@link TypeCategory#INSTANT}; null if that is unknown
 * @param isExisting whether it is the insert of a row that preceded the history
 * @param rejectedId the id of its entry among the rejected rows, or 0 if it has none
 */
public record ChangeRow(
    Operation action,
    Row row,
    @Nullable Row before,
    @Nullable String time,
    boolean isExisting,
    long rejectedId)
    implements Row {

  public static ChangeRow ofInsert(Row row, @Nullable String time) {
    return new ChangeRow(Operation.INSERT, row, null, time, false, 0);
  }

  public static ChangeRow ofUpdate(@Nullable Row before, Row after, @Nullable String time) {
    return new ChangeRow(Operation.UPDATE, after, before, time, false, 0);
  }

  public static ChangeRow ofDelete(Row row, @Nullable String time) {
    return new ChangeRow(Operation.DELETE, row, row, time, false, 0);
  }

  public static ChangeRow ofExisting(Row row, String time) {
    return new ChangeRow(Operation.INSERT, row, null, time, true, 0);
  }

  public ChangeRow withRows(Row newRow, @Nullable Row newBefore) {
    return new ChangeRow(action, newRow, newBefore, time, isExisting, rejectedId);
  }

  public ChangeRow withRejectedId(long id) {
    return new ChangeRow(action, row, before, time, isExisting, id);
  }

  /** Returns a plain row for a buffer, from which {@link #unpackRow} restores this one. */
  public Key packRow() {
    return new Key(
        action.name(),
        RowCodec.encodeValues(row.values()),
        before == null ? null : RowCodec.encodeValues(before.values()),
        time,
        isExisting,
        rejectedId);
  }

  public static ChangeRow unpackRow(Row packed) {
    @Nullable Object[] parts = packed.values();
    return new ChangeRow(
        Operation.valueOf((String) requireNonNull(parts[0])),
        decodeRow(parts[1]),
        parts[2] == null ? null : decodeRow(parts[2]),
        (String) parts[3],
        Boolean.TRUE.equals(parts[4]),
        (Long) requireNonNull(parts[5]));
  }

  /**
   * Returns what a target stores of a rejected {@code row} with {@code columns}: the source cannot
   * supply it again. The result is a stored format.
   */
  public static Key toRejectedKey(List<String> columns, Row row) {
    ChangeRow change = row instanceof ChangeRow given ? given : ofInsert(row, null);
    return new Key(
        ArrayUtils.add(change.packRow().values(), RowCodec.encodeValues(columns.toArray())));
  }

  /** Reverses {@link #toRejectedKey} for a table that has {@code columns} by now. */
  public static ChangeRow fromRejectedKey(List<String> columns, Key key) {
    List<?> storedColumns = listStoredColumns(key);
    UnaryOperator<Row> select =
        stored ->
            Row.of(
                columns.stream()
                    .map(storedColumns::indexOf)
                    .map(i -> i < 0 ? null : stored.get(i))
                    .toArray());
    ChangeRow change = unpackRow(key);
    return change.withRows(
        select.apply(change.row()), change.before() == null ? null : select.apply(change.before()));
  }

  /** Whether a result of {@link #toRejectedKey} has a value in none of {@code columns}. */
  public static boolean hasOtherValue(List<String> columns, Key key) {
    List<?> storedColumns = listStoredColumns(key);
    Row row = unpackRow(key);
    return IntStream.range(0, storedColumns.size())
        .anyMatch(
            i -> row.get(i) != null && !columns.contains(String.valueOf(storedColumns.get(i))));
  }

  private static List<?> listStoredColumns(Key key) {
    return Arrays.asList(decodeRow(key.get(key.values().length - 1)).values());
  }

  private static Row decodeRow(@Nullable Object bytes) {
    return Row.of(RowCodec.decodeValues(ByteBuffer.wrap((byte[]) requireNonNull(bytes))));
  }

  @Override
  public @Nullable Object[] values() {
    return row.values();
  }

  @Override
  public int estimateBytes() {
    return row.estimateBytes() + (before == null ? 0 : before.estimateBytes());
  }
}
