package dev.spoor.dialect.mysql.binlog;

import dev.spoor.model.Row;
import org.jspecify.annotations.Nullable;

/**
 * A complete row image as the log has it. A backlog is merged by key before its other values are
 * decoded.
 *
 * @param decoded has the key and some other values at their indexes in the row, and null elsewhere
 */
@SuppressWarnings("ArrayRecordComponent")
record RawImage(ImageMapper mapper, byte[] bytes, Row decoded) implements Row {
  @Override
  public @Nullable Object[] values() {
    return mapper.decodeImage(new ByteCursor(bytes)).values();
  }

  @Override
  public @Nullable Object get(int index) {
    Object value = decoded.get(index);
    return value != null ? value : values()[index];
  }

  @Override
  public int estimateBytes() {
    return 40 + bytes.length + Integer.BYTES * decoded.values().length;
  }
}
