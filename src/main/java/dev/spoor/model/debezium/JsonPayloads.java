package dev.spoor.model.debezium;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.ObjectReader;
import dev.spoor.model.Json;
import dev.spoor.model.RowCodec;
import dev.spoor.model.ValueConversionException;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/**
 * Reads messages of the form {@code {"schema": …, "payload": …}}. Each message repeats its schema,
 * so a schema is recognized by its bytes, and only the payload is parsed. Not thread-safe.
 *
 * @param <T> what a schema is compiled to
 */
public final class JsonPayloads<T> {
  /** Reads a payload, whose first token is the parser's current one. */
  @FunctionalInterface
  public interface PayloadReader<T, R> {
    @Nullable R readPayload(T schema, JsonParser parser) throws IOException;
  }

  /** A compiled schema, and the bytes that precede the payload of a message with it. */
  private record Prefix<T>(ByteBuffer bytes, T schema) {}

  private static final int MAX_CACHED_SCHEMAS = 16;
  private static final JsonFactory FACTORY =
      JsonFactory.builder()
          .streamReadConstraints(
              StreamReadConstraints.builder().maxStringLength(Integer.MAX_VALUE).build())
          .build();
  private static final ObjectReader TREE_READER =
      new ObjectMapper().reader(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS);

  private final String subject;
  private final BiFunction<JsonNode, Long, T> compiler;
  private final Map<Long, T> schemasByHash = new HashMap<>();
  private final List<Prefix<T>> prefixes = new ArrayList<>();
  private final PayloadStream stream = new PayloadStream();

  /** Reads one payload after the other, since creating a parser costs as much as using it. */
  private @Nullable JsonParser sharedParser;

  private long payloadBytes;

  /**
   * {@code compiler} receives each new schema with the hash of its bytes. Errors start with {@code
   * subject}.
   */
  public JsonPayloads(String subject, BiFunction<JsonNode, Long, T> compiler) {
    this.subject = subject;
    this.compiler = compiler;
  }

  static JsonNode readTree(JsonParser parser) throws IOException {
    return TREE_READER.readTree(parser);
  }

  /**
   * Returns the result of {@code reader}, or null if the payload is null.
   *
   * @throws ValueConversionException if {@code message} has another form
   */
  public <R> @Nullable R readMessage(ByteBuffer message, PayloadReader<T, R> reader) {
    byte[] bytes = message.array();
    int start = message.arrayOffset() + message.position();
    int end = start + message.remaining();
    try {
      for (Prefix<T> prefix : prefixes) {
        byte[] expected = prefix.bytes().array();
        if (expected.length < end - start
            && Arrays.equals(expected, 0, expected.length, bytes, start, start + expected.length)) {
          return readPayload(prefix.schema(), bytes, start + expected.length, end, reader);
        }
      }
      return readUnknownMessage(bytes, start, end, reader);
    } catch (IOException e) {
      // The parser's message would repeat the record's values.
      throw new ValueConversionException(subject + " is not valid JSON");
    }
  }

  private <R> @Nullable R readUnknownMessage(
      byte[] bytes, int start, int end, PayloadReader<T, R> reader) throws IOException {
    T schema = null;
    int payloadStart = -1;
    boolean isPayloadLast = false;
    try (JsonParser parser = FACTORY.createParser(bytes, start, end - start)) {
      for (boolean isObject = parser.nextToken() == JsonToken.START_OBJECT;
          isObject && parser.nextFieldName() != null; ) {
        String name = parser.currentName();
        boolean isStruct = parser.nextToken() == JsonToken.START_OBJECT;
        int valueStart = start + (int) parser.currentTokenLocation().getByteOffset();
        parser.skipChildren();
        isPayloadLast = name.equals("payload");
        if (valueStart < start) {
          throw new ValueConversionException(subject + " is not UTF-8");
        } else if (isPayloadLast) {
          payloadStart = valueStart;
        } else if (name.equals("schema") && isStruct) {
          schema =
              compileSchema(
                  Arrays.copyOfRange(
                      bytes, valueStart, start + (int) parser.currentLocation().getByteOffset()));
        }
      }
    }
    if (schema == null || payloadStart < 0) {
      throw new ValueConversionException(subject + " lacks \"schema\" or \"payload\"");
    } else if (isPayloadLast) {
      prefixes.add(
          0, new Prefix<>(ByteBuffer.wrap(Arrays.copyOfRange(bytes, start, payloadStart)), schema));
      prefixes.subList(Math.min(MAX_CACHED_SCHEMAS, prefixes.size()), prefixes.size()).clear();
    }
    return readPayload(schema, bytes, payloadStart, end, reader);
  }

  private T compileSchema(byte[] text) {
    if (schemasByHash.size() > MAX_CACHED_SCHEMAS) {
      schemasByHash.clear();
    }
    return schemasByHash.computeIfAbsent(
        RowCodec.computeDigest(text),
        hash -> compiler.apply(Json.parse(new String(text, UTF_8)), hash));
  }

  private <R> @Nullable R readPayload(
      T schema, byte[] bytes, int start, int end, PayloadReader<T, R> reader) throws IOException {
    if (bytes[start] != '{') {
      if (new String(bytes, start, end - start, UTF_8).matches("(?s)null\\s*[,}].*")) {
        return null;
      }
      throw new ValueConversionException("the payload of " + subject + " is not a JSON object");
    }
    payloadBytes += end - start;
    stream.setBytes(bytes, start, end);
    JsonParser parser = sharedParser == null ? FACTORY.createParser(stream) : sharedParser;
    // After a failure, the parser is in the middle of a value.
    sharedParser = null;
    parser.nextToken();
    R result = reader.readPayload(schema, parser);
    if (parser.getParsingContext().inRoot()) {
      parser.releaseBuffered(OutputStream.nullOutputStream());
      sharedParser = parser;
    }
    return result;
  }

  /** Returns the size of the payloads that were read since the last call. */
  public long takePayloadBytes() {
    long byteCount = payloadBytes;
    payloadBytes = 0;
    return byteCount;
  }

  /** The rest of the current message. */
  private static final class PayloadStream extends ByteArrayInputStream {
    PayloadStream() {
      super(new byte[0]);
    }

    synchronized void setBytes(byte[] bytes, int start, int end) {
      buf = bytes;
      pos = start;
      count = end;
    }
  }

  /**
   * Passes a JSON value without a schema, or the payload of one with a schema, to {@code decoder}.
   */
  public static @Nullable Object[] readStruct(byte[] json, StructDecoder decoder)
      throws IOException {
    JsonNode tree = TREE_READER.readTree(json);
    try (JsonParser parser =
        (tree.has("schema") && tree.has("payload") ? tree.get("payload") : tree).traverse()) {
      parser.nextToken();
      return decoder.readValues(parser);
    }
  }
}
