package dev.spoor.model;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.cfg.JsonNodeFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import dev.spoor.error.CorruptStateException;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.io.Writer;
import org.jspecify.annotations.Nullable;

/** Reads and writes JSON without losing numeric precision. */
public final class Json {
  private static final ObjectMapper MAPPER =
      JsonMapper.builder(
              JsonFactory.builder()
                  .streamReadConstraints(
                      StreamReadConstraints.builder().maxStringLength(Integer.MAX_VALUE).build())
                  .build())
          .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
          .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
          .enable(DeserializationFeature.FAIL_ON_READING_DUP_TREE_KEY)
          .enable(JsonNodeFeature.WRITE_PROPERTIES_SORTED)
          .build();

  private Json() {}

  public static String write(Object value) {
    try {
      return MAPPER.writeValueAsString(value);
    } catch (JsonProcessingException e) {
      throw new ValueConversionException("the value cannot be written as JSON");
    }
  }

  /** Streams {@code value} to {@code out}, which stays open. */
  public static void write(Object value, Writer out) {
    try {
      MAPPER.writer().without(JsonGenerator.Feature.AUTO_CLOSE_TARGET).writeValue(out, value);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Parses a row value or response. Invalid JSON is a {@link ValueConversionException}. */
  public static JsonNode parse(String text) {
    try {
      return MAPPER.readValue(text, JsonNode.class);
    } catch (JsonProcessingException e) {
      throw JsonScanner.createSyntaxError();
    }
  }

  /** Like {@link #parse}, but returns maps, lists and scalars. */
  public static @Nullable Object parseToCollections(String text) {
    return MAPPER.convertValue(parse(text), Object.class);
  }

  /** Creates a streaming parser for a large document, whose parts can be read as trees. */
  public static JsonParser createParser(InputStream in) throws IOException {
    var parser = MAPPER.createParser(in);
    parser.setCodec(MAPPER.reader().without(DeserializationFeature.FAIL_ON_TRAILING_TOKENS));
    return parser;
  }

  /** Creates a parser without data binding, which is cheap enough to create for each row. */
  public static JsonParser createParser(String text) throws IOException {
    return MAPPER.getFactory().createParser(text);
  }

  /** Parses state that spoor stored, and throws {@link CorruptStateException} if it is invalid. */
  public static <T> T read(String text, Class<T> type) {
    try {
      return MAPPER.readValue(text, type);
    } catch (JsonProcessingException e) {
      throw new CorruptStateException(type);
    }
  }
}
