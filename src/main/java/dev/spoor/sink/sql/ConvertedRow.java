package dev.spoor.sink.sql;

import dev.spoor.model.Row;
import org.jspecify.annotations.Nullable;

/** A row that delegates to {@code input}, and caches its conversion to the target's types. */
record ConvertedRow(Row input, Row converted) implements Row {
  @Override
  public @Nullable Object[] values() {
    return input.values();
  }

  @Override
  public @Nullable Object get(int index) {
    return input.get(index);
  }

  @Override
  public int estimateBytes() {
    return input.estimateBytes();
  }

  @Override
  public long computeDigest() {
    return input.computeDigest();
  }
}
