package dev.spoor.model.debezium;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import dev.spoor.model.Key;
import dev.spoor.model.ValueConversionException;
import dev.spoor.model.partition.EventIdentity;
import dev.spoor.model.partition.RecordSchema;
import dev.spoor.model.partition.UnavailableValue;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.lang3.math.NumberUtils;
import org.jspecify.annotations.Nullable;

/** Reads the change events that have one schema. */
public final class EnvelopeDecoder {
  private static final int BINLOG_ROW_BITS = 24;

  /** The fields of one event. An absent number is 0. */
  public static final class Event {
    public String operation = "";
    public @Nullable Object @Nullable [] before;
    public @Nullable Object @Nullable [] after;

    /** When the connector processed the event. */
    public long timeNanos;

    public long logFile;
    public long logOffset;

    /** The scalar fields of {@code source} as text; null unless they were requested. */
    private @Nullable Map<String, String> sourceFields;

    /** Returns null unless the identity was requested, and the field {@code source} has one. */
    public @Nullable EventIdentity findIdentity() {
      Map<String, String> fields = sourceFields;
      if (fields == null) {
        return null;
      }
      String name = fields.getOrDefault("name", "");
      if (fields.containsKey(DebeziumEnvelope.OCCURRENCE)) {
        return new EventIdentity.Occurrence(
            name,
            NumberUtils.toLong(fields.get(DebeziumEnvelope.PRODUCER)),
            NumberUtils.toLong(fields.get(DebeziumEnvelope.ROW_HASH)),
            NumberUtils.toLong(fields.get(DebeziumEnvelope.OCCURRENCE)),
            Boolean.parseBoolean(fields.get(DebeziumEnvelope.UNCONFIRMED)));
      }
      // SQL Server and Db2 have their positions as text.
      String changeLsn = fields.get("change_lsn");
      long hash = new Key(logFile, logOffset, changeLsn).computeDigest();
      if (fields.containsKey("position")) {
        // Spoor's position is that of a whole batch.
        return null;
      } else if (operation.equals("r")) {
        return new EventIdentity.SnapshotRow(
            name, hash, fields.getOrDefault("snapshot", "").startsWith("first"));
      }
      boolean isUnique = logFile != 0 || (fields.containsKey("lsn") && !operation.equals("c"));
      return logOffset == 0 && changeLsn == null
          ? null
          : new EventIdentity.LogEntry(name, hash, isUnique);
    }
  }

  private final StructDecoder row;

  /** Spoor always sends whole rows, so its values that look like the placeholder are real. */
  private final boolean hasPlaceholders;

  /** Throws {@link ValueConversionException} unless {@code schema} is that of an envelope. */
  public EnvelopeDecoder(JsonNode schema) {
    JsonNode after = findField(schema, "after");
    if (after.isMissingNode() || findField(schema, "op").isMissingNode()) {
      throw new ValueConversionException(
          "the value is not Debezium's envelope, with the fields op and after");
    }
    DecodedTypes types = new DecodedTypes(findField(schema, "source").path("name").asText());
    this.row = new StructDecoder(after, types, false);
    this.hasPlaceholders = !types.isSpoor();
  }

  /** Whether {@code schema} is that of heartbeats, transactions, messages or schema changes. */
  public static boolean isMetadataSchema(JsonNode schema) {
    return schema
        .path("name")
        .asText()
        .matches(
            "io\\.debezium\\.connector\\..*\\.(Heartbeat|(TransactionMetadata|SchemaChange|Message)Value)");
  }

  private static JsonNode findField(JsonNode struct, String name) {
    return struct
        .path("fields")
        .valueStream()
        .filter(field -> field.path("field").asText().equals(name))
        .findFirst()
        .orElse(MissingNode.getInstance());
  }

  public RecordSchema getRowSchema() {
    return row.getSchema();
  }

  /** Reads the payload at the parser's current token, and its identity if {@code needsIdentity}. */
  public Event readEvent(JsonParser parser, boolean needsIdentity) throws IOException {
    if (!parser.isExpectedStartObjectToken()) {
      throw new ValueConversionException("the payload is not a JSON object");
    }
    Event event = new Event();
    event.sourceFields = needsIdentity ? new HashMap<>() : null;
    long timeUnitNanos = Long.MAX_VALUE;
    for (String name = parser.nextFieldName(); name != null; name = parser.nextFieldName()) {
      if (parser.nextToken() == JsonToken.VALUE_NULL) {
        continue;
      }
      switch (name) {
        case "before" -> event.before = row.readValues(parser);
        case "after" -> event.after = row.readValues(parser);
        case "op" -> event.operation = parser.getText();
        case "source" -> readSource(parser, event);
        case "ts_ms", "ts_us", "ts_ns" -> {
          long unitNanos = name.equals("ts_ms") ? 1_000_000 : name.equals("ts_us") ? 1000 : 1;
          event.timeNanos =
              unitNanos < timeUnitNanos ? parser.getValueAsLong() * unitNanos : event.timeNanos;
          timeUnitNanos = Math.min(timeUnitNanos, unitNanos);
        }
        default -> {}
      }
      parser.skipChildren();
    }
    if (hasPlaceholders) {
      replacePlaceholders(event.before);
      replacePlaceholders(event.after);
    }
    return event;
  }

  private static void replacePlaceholders(@Nullable Object @Nullable [] values) {
    for (int i = 0; values != null && i < values.length; i++) {
      values[i] = Placeholders.isPlaceholder(values[i]) ? UnavailableValue.UNCHANGED : values[i];
    }
  }

  private static void readSource(JsonParser parser, Event event) throws IOException {
    if (!parser.isExpectedStartObjectToken()) {
      return;
    }
    for (String name = parser.nextFieldName(); name != null; name = parser.nextFieldName()) {
      JsonToken token = parser.nextToken();
      if (event.sourceFields != null && token.isScalarValue() && token != JsonToken.VALUE_NULL) {
        event.sourceFields.put(name, parser.getText());
      }
      switch (name) {
        case "lsn", "scn", "position", "row" -> event.logOffset += parser.getValueAsLong();
        case "pos" -> event.logOffset += parser.getValueAsLong() << BINLOG_ROW_BITS;
        case "file" ->
            event.logFile =
                NumberUtils.toLong(StringUtils.substringAfterLast(parser.getText(), '.'));
        default -> {}
      }
      parser.skipChildren();
    }
  }
}
