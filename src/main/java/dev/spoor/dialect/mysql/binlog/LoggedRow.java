package dev.spoor.dialect.mysql.binlog;

import java.util.Arrays;
import java.util.List;

/** Locates the values of one row image in its event. It is reused for each row. */
final class LoggedRow {
  private static final int NULL = -1;
  private static final int ABSENT = -2;

  private final LoggedColumn[] columns;
  private final int[] starts;
  private final int[] lengths;
  private byte[] bytes = {};
  private int start;
  private int byteCount;
  private boolean isComplete;

  LoggedRow(List<LoggedColumn> columns) {
    this.columns = columns.toArray(LoggedColumn[]::new);
    this.starts = new int[columns.size()];
    this.lengths = new int[columns.size()];
  }

  /** Consumes an image that has the columns at {@code presentIndexes}, in ascending order. */
  void scanValues(ByteCursor rows, int[] presentIndexes) {
    bytes = rows.getArray();
    isComplete = presentIndexes.length == lengths.length;
    if (!isComplete) {
      Arrays.fill(lengths, ABSENT);
    }
    start = rows.skipBytes((presentIndexes.length + 7) / 8);
    for (int i = 0; i < presentIndexes.length; i++) {
      int index = presentIndexes[i];
      if (rows.isBitSet(start, i)) {
        lengths[index] = NULL;
      } else {
        lengths[index] = columns[index].readLength(rows);
        starts[index] = rows.skipBytes(lengths[index]);
      }
    }
    byteCount = rows.getIndex() - start;
  }

  /** Drops the reference to the event, which can be large. */
  void releaseEvent() {
    bytes = new byte[0];
  }

  int getByteCount() {
    return byteCount;
  }

  /** Whether the image itself has each column's value. */
  boolean isComplete() {
    return isComplete;
  }

  /** Returns what {@link #scanValues} has consumed. */
  byte[] copyBytes() {
    return Arrays.copyOfRange(bytes, start, start + byteCount);
  }

  void markAbsent(int index) {
    isComplete = false;
    lengths[index] = ABSENT;
  }

  boolean isAbsent(int index) {
    return lengths[index] == ABSENT;
  }

  boolean isNull(int index) {
    return lengths[index] == NULL;
  }

  ByteCursor getValue(int index) {
    return new ByteCursor(bytes, starts[index], starts[index] + lengths[index]);
  }

  /** Whether this after-image may have another value than {@code before}. Absent is unchanged. */
  boolean changesValue(LoggedRow before, int index) {
    int length = lengths[index];
    if (length == ABSENT || length != before.lengths[index]) {
      return length != ABSENT;
    }
    int start = starts[index];
    int oldStart = before.starts[index];
    return length > 0
        && !Arrays.equals(bytes, start, start + length, bytes, oldStart, oldStart + length);
  }

  /**
   * Takes the value that this after-image omits from {@code before}, which is in the same event.
   */
  void inheritValue(LoggedRow before, int index) {
    if (isAbsent(index)) {
      starts[index] = before.starts[index];
      lengths[index] = before.lengths[index];
    }
  }
}
