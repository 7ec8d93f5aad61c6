package dev.spoor.sink.endpoint;

import dev.spoor.model.ChangeRow;
import dev.spoor.model.Row;
import org.jspecify.annotations.Nullable;

/**
 * A change of a history, as the row of an {@link EncodedRow}.
 *
 * @param beforeJson the serialized row before the change, or null if it has none
 */
@SuppressWarnings("ArrayRecordComponent")
record EncodedChange(ChangeRow change, byte @Nullable [] beforeJson) implements Row {
  /** Returns the change that {@code event} stands for. An event without one deletes its row. */
  static EncodedChange of(EncodedRow event) {
    return event.row() instanceof EncodedChange encoded
        ? encoded
        : new EncodedChange(ChangeRow.ofDelete(event.row(), null), event.rowJson());
  }

  @Override
  public @Nullable Object[] values() {
    return change.values();
  }

  @Override
  public int estimateBytes() {
    return change.estimateBytes() + (beforeJson == null ? 0 : beforeJson.length);
  }
}
