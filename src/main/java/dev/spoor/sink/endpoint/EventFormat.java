package dev.spoor.sink.endpoint;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.spoor.model.JsonBuffer;
import dev.spoor.model.Key;
import dev.spoor.model.Operation;
import dev.spoor.model.Row;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Serializes the events of one table. Thread-safe. Each {@code buffer} is scratch space. */
interface EventFormat {
  /**
   * When and by whom an event is sent.
   *
   * @param producerId changes when the positions start again
   */
  record Origin(long position, Instant time, long producerId) {
    Origin advancePosition(int count) {
      return new Origin(position + count, time, producerId);
    }
  }

  /** What the events of one batch have in common. */
  interface Envelope {
    byte[] wrapRow(EncodedRow row);
  }

  /** Throws {@link ValueConversionException} if a value has no exact form. */
  byte[] serializeRow(Row row, JsonBuffer buffer);

  /** Throws {@link ValueConversionException} if a value has no exact form. */
  byte[] serializeKey(Key key, JsonBuffer buffer);

  /** Returns what a delete event shows of the row with {@code key}. */
  byte[] serializeDeletedRow(Key key, JsonBuffer buffer);

  /** Returns a message's key for a result of {@link #serializeKey}. */
  byte[] wrapKey(byte[] keyJson);

  /** {@code isLoad} tells whether the batch belongs to the table's first load. */
  Envelope createEnvelope(Operation operation, boolean isLoad, Origin origin);

  /** Returns the event of one change of a history, which has the row before it too. */
  byte[] wrapChange(EncodedRow row, Origin origin);

  /** Returns the type of each field, for display. */
  List<String> listFieldTypes();

  /** Returns what else determines the meaning of a serialized row. Row hashes cover it. */
  String getSchemaText();

  static byte[] toJsonOrNull(byte @Nullable [] json) {
    return json == null ? "null".getBytes(UTF_8) : json;
  }

  static byte[] concatenateBytes(byte[]... parts) {
    int length = 0;
    for (byte[] part : parts) {
      length += part.length;
    }
    byte[] result = new byte[length];
    int offset = 0;
    for (byte[] part : parts) {
      System.arraycopy(part, 0, result, offset, part.length);
      offset += part.length;
    }
    return result;
  }
}
