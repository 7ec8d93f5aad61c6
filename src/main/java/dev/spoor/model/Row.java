package dev.spoor.model;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** The values of one row. A dialect may keep them in its wire format until they are accessed. */
public interface Row {
  /** Returns values of the classes that {@link TypeCategory} lists. The array is read-only. */
  @Nullable Object[] values();

  default @Nullable Object get(int index) {
    return values()[index];
  }

  /** Receives the values of a row in order. */
  interface Visitor {
    void visitValue(int index, @Nullable Object value);

    /** Receives a string as valid UTF-8, from {@code start} to {@code end}, exclusive. */
    void visitText(int index, byte[] bytes, int start, int end);
  }

  /** Passes each value to {@code visitor}. Text in a wire format need not be decoded for that. */
  default void visitValues(Visitor visitor) {
    @Nullable Object[] values = values();
    for (int i = 0; i < values.length; i++) {
      visitor.visitValue(i, values[i]);
    }
  }

  /** Whether the database guarantees that each value has its column's type, and no key is null. */
  default boolean isValidated() {
    return false;
  }

  /** Estimates the row's size in memory. */
  int estimateBytes();

  /** Returns a hash that is equal for equal rows of one dialect and the same column types. */
  default long computeDigest() {
    return RowCodec.computeDigest(values());
  }

  /**
   * Returns this row with {@code appended} after its values. Text among them must be printable
   * ASCII.
   */
  default Row appendValues(@Nullable Object... appended) {
    @Nullable Object[] own = values();
    @Nullable Object[] all = Arrays.copyOf(own, own.length + appended.length);
    System.arraycopy(appended, 0, all, own.length, appended.length);
    return of(all);
  }

  static Row of(@Nullable Object[] values) {
    return new Row() {
      @Override
      public @Nullable Object[] values() {
        return values;
      }

      @Override
      public int estimateBytes() {
        int byteCount = 32;
        for (Object value : values) {
          byteCount +=
              value instanceof String text
                  ? 48 + text.length()
                  : value instanceof byte[] bytes ? 24 + bytes.length : 24;
        }
        return byteCount;
      }
    };
  }
}
