package dev.spoor.model;

import static java.util.stream.Collectors.joining;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The key of a row. Keys are equal only if their values are identical, regardless of collation. */
public final class Key implements Row {
  private final @Nullable Object[] values;

  public Key(@Nullable Object... values) {
    this.values = values;
  }

  public static Key of(Row row, int[] indexes) {
    @Nullable Object[] values = new Object[indexes.length];
    for (int i = 0; i < values.length; i++) {
      values[i] = row.get(indexes[i]);
    }
    return new Key(values);
  }

  public static Key of(Row keyOnly) {
    return keyOnly instanceof Key key ? key : new Key(keyOnly.values().clone());
  }

  /** Reverses {@link #encode}. */
  public static Key decode(String encoded) {
    return new Key(RowCodec.decodeValues(ByteBuffer.wrap(Base64.getDecoder().decode(encoded))));
  }

  /**
   * Returns the key after which the next range starts.
   *
   * @param keys the result of a query for at most {@code limit} keys, in key order
   * @return empty if {@code keys} is the last range, or has no key that a query can compare with
   */
  public static Optional<Key> findRangeEnd(List<Key> keys, int limit) {
    return keys.size() < limit
        ? Optional.empty()
        : keys.stream().filter(Key::isComplete).reduce((first, second) -> second);
  }

  public String encode() {
    return Base64.getEncoder().encodeToString(RowCodec.encodeValues(values));
  }

  /** Returns false if a value is null or invalid, so that no query finds the row by this key. */
  public boolean isComplete() {
    for (Object value : values) {
      if (value == null || value instanceof InvalidValue) {
        return false;
      }
    }
    return true;
  }

  @Override
  public @Nullable Object[] values() {
    return values;
  }

  @Override
  public int estimateBytes() {
    return Row.of(values).estimateBytes();
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Key key && Arrays.deepEquals(values, key.values);
  }

  @Override
  public int hashCode() {
    // With the usual multiplier 31, composite keys of small integers collide often.
    int hash = 0;
    for (Object value : values) {
      hash =
          hash * 0x9E3779B1
              + (value instanceof byte[] bytes ? Arrays.hashCode(bytes) : Objects.hashCode(value));
    }
    return hash;
  }

  @Override
  public String toString() {
    return Arrays.stream(values).map(ValueFormatter::formatForMessage).collect(joining(", "));
  }
}
