package dev.spoor.source.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.spoor.model.Key;
import dev.spoor.model.ValueConversionException;
import dev.spoor.model.ValueFormatter;
import dev.spoor.model.debezium.EnvelopeDecoder;
import dev.spoor.model.debezium.JsonPayloads;
import dev.spoor.model.debezium.StructDecoder;
import dev.spoor.model.partition.ChangeRecord;
import dev.spoor.model.partition.ChangeRecord.Image;
import dev.spoor.model.partition.ChangeRecord.Kind;
import dev.spoor.model.partition.ChangeRecord.RecordKey;
import dev.spoor.model.partition.EventIdentity;
import dev.spoor.model.partition.EventPosition;
import dev.spoor.model.partition.RecordAddress;
import dev.spoor.model.partition.RecordSchema;
import dev.spoor.model.partition.UnavailableValue;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;

/** Turns the records of one topic into changes. Not thread-safe. */
final class RecordDecoder {
  // Debezium sends a key change as a delete and an insert, each with the other's key in a header.
  private static final String NEW_KEY_HEADER = "__debezium.newkey";
  private static final String OLD_KEY_HEADER = "__debezium.oldkey";

  private record KeyFormat(StructDecoder decoder, long schemaHash) {}

  private record DecodedKey(StructDecoder decoder, RecordKey key) {}

  private record DecodedValue(RecordSchema schema, EnvelopeDecoder.Event event) {}

  private final JsonPayloads<KeyFormat> keys =
      new JsonPayloads<>(
          "the key", (schema, hash) -> new KeyFormat(StructDecoder.forKey(schema), hash));
  private final JsonPayloads<EnvelopeDecoder> values =
      new JsonPayloads<>("the value", (schema, hash) -> new EnvelopeDecoder(schema));

  /** Adds the changes of {@code record} to {@code changes}: two for an update without a key. */
  void decodeRecord(ConsumerRecord<ByteBuffer, ByteBuffer> record, List<ChangeRecord> changes) {
    RecordAddress address = new RecordAddress(record.partition(), record.offset());
    DecodedKey key = null;
    try {
      key = record.key() == null ? null : decodeKey(record.key());
      boolean isKeyless = key == null;
      DecodedValue value =
          record.value() == null
              ? null
              : values.readMessage(
                  record.value(),
                  (envelope, parser) ->
                      new DecodedValue(
                          envelope.getRowSchema(), envelope.readEvent(parser, isKeyless)));
      if (value != null) {
        EnvelopeDecoder.Event event = value.event();
        int firstIndex = changes.size();
        addEvent(
            record,
            key,
            value,
            new EventPosition(
                address, record.timestamp(), event.timeNanos, event.logFile, event.logOffset),
            changes);
        if (isKeyless) {
          EventIdentity identity = event.findIdentity();
          changes
              .subList(firstIndex, changes.size())
              .replaceAll(change -> change.withIdentity(identity));
        }
      } else if (key != null) {
        changes.add(
            new ChangeRecord(
                Kind.TOMBSTONE,
                new EventPosition(address, record.timestamp(), 0, 0, 0),
                key.key(),
                null,
                0,
                ""));
      }
    } catch (ValueConversionException e) {
      changes.add(
          ChangeRecord.ofUnreadable(
              new EventPosition(address, record.timestamp(), 0, 0, 0),
              key == null ? null : key.key(),
              String.valueOf(e.getMessage())));
    }
  }

  private @Nullable DecodedKey decodeKey(ByteBuffer message) {
    byte[] bytes = Utils.toArray(message);
    // Some converters write the schema of a missing key as null.
    if (bytes.length < 40
        && new String(bytes, UTF_8).matches("(null)?|\\{\"schema\": ?null, ?\"payload\": ?null}")) {
      return null;
    }
    return keys.readMessage(
        message,
        (format, parser) -> {
          Image image =
              new Image(format.decoder().getSchema(), format.decoder().readValues(parser));
          return new DecodedKey(
              format.decoder(),
              new RecordKey(image, format.schemaHash(), Utils.toPositive(Utils.murmur2(bytes))));
        });
  }

  private static void addEvent(
      ConsumerRecord<?, ?> record,
      @Nullable DecodedKey decodedKey,
      DecodedValue value,
      EventPosition position,
      List<ChangeRecord> changes) {
    EnvelopeDecoder.Event event = value.event();
    RecordKey key = decodedKey == null ? null : decodedKey.key();
    switch (event.operation) {
      case "r", "c" -> {
        long id = findKeyChangeId(record, OLD_KEY_HEADER, decodedKey, position);
        changes.add(
            new ChangeRecord(
                Kind.INSERT, position, key, requireImage(value, event.after, "after"), id, ""));
      }
      case "u" -> {
        Image after = requireImage(value, event.after, "after");
        if (key == null) {
          Image before = requireImage(value, event.before, "before");
          changes.add(new ChangeRecord(Kind.DELETE, position, null, before, 0, ""));
          changes.add(
              new ChangeRecord(
                  Kind.INSERT, position, null, fillUnavailableValues(after, before), 0, ""));
        } else {
          changes.add(new ChangeRecord(Kind.UPDATE, position, key, after, 0, ""));
        }
      }
      case "d" -> {
        Image before = key == null ? requireImage(value, event.before, "before") : null;
        changes.add(
            new ChangeRecord(
                Kind.DELETE,
                position,
                key,
                before,
                findKeyChangeId(record, NEW_KEY_HEADER, decodedKey, position),
                ""));
      }
      case "t" -> changes.add(new ChangeRecord(Kind.TRUNCATE, position, null, null, 0, ""));
      default ->
          throw new ValueConversionException(
              "the event has the unknown op \""
                  + ValueFormatter.formatForMessage(event.operation)
                  + "\"");
    }
  }

  private static Image requireImage(
      DecodedValue value, @Nullable Object @Nullable [] row, String field) {
    if (row == null) {
      throw new ValueConversionException(
          "the event has no row in \""
              + field
              + "\""
              + (field.equals("before") ? ", and no key" : ""));
    }
    return new Image(value.schema(), row);
  }

  private static Image fillUnavailableValues(Image after, Image before) {
    Arrays.setAll(
        after.values(),
        i -> (after.values()[i] instanceof UnavailableValue ? before : after).values()[i]);
    return after;
  }

  /** Both events of a key change have one position in the database's log. */
  private static long findKeyChangeId(
      ConsumerRecord<?, ?> record,
      String headerName,
      @Nullable DecodedKey key,
      EventPosition position) {
    Header header = record.headers().lastHeader(headerName);
    if (header == null || header.value() == null || key == null) {
      return 0;
    }
    long keyDigests;
    try {
      // The sum is the same from either side.
      keyDigests =
          digestKey(key.key().image().values())
              + digestKey(JsonPayloads.readStruct(header.value(), key.decoder()));
    } catch (IOException | ValueConversionException e) {
      keyDigests = 0;
    }
    return new Key(keyDigests, position.logFile(), position.logOffset()).computeDigest() | 1;
  }

  private static long digestKey(@Nullable Object[] values) {
    Key key = new Key(values);
    if (!key.isComplete()) {
      throw new ValueConversionException("the header does not have the key's types");
    }
    return key.computeDigest();
  }

  /** Returns the size of the JSON that was decoded since the last call, without its schemas. */
  long takeDecodedBytes() {
    return keys.takePayloadBytes() + values.takePayloadBytes();
  }
}
