package dev.spoor.model;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import java.io.IOException;
import java.math.BigDecimal;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;

/** Reads JSON values token by token, since a tree can take 25 times the size of its text. */
public final class JsonScanner {
  private static final int MAX_TREE_LENGTH = 1 << 18;

  private JsonScanner() {}

  /** Throws a {@link ValueConversionException} if {@link Json#parse} would. */
  public static void validate(String text) {
    forEachDecimal(text, number -> {});
  }

  /** Validates {@code text}, and passes on each number that is not an integer of 64 bits. */
  public static void forEachDecimal(String text, Consumer<BigDecimal> consumer) {
    scanText(
        text,
        parser -> {
          do {
            JsonToken token = parser.currentToken();
            if (token == JsonToken.VALUE_NUMBER_FLOAT
                || (token == JsonToken.VALUE_NUMBER_INT
                    && parser.getNumberType() == JsonParser.NumberType.BIG_INTEGER)) {
              consumer.accept(parser.getDecimalValue());
            }
          } while (!parser.getParsingContext().inRoot() && parser.nextToken() != null);
        });
  }

  /**
   * Returns {@code text} with sorted names, no whitespace and canonical numbers; unchanged if it is
   * invalid.
   */
  static String canonicalize(String text) {
    try {
      if (text.length() <= MAX_TREE_LENGTH) {
        return Json.write(Json.parse(text));
      }
      StringBuilder out = new StringBuilder(text.length());
      scanText(text, parser -> appendCanonical(parser, out));
      return out.toString();
    } catch (ValueConversionException e) {
      return text;
    }
  }

  private static void appendCanonical(JsonParser parser, StringBuilder out) throws IOException {
    if (parser.isExpectedStartArrayToken()) {
      out.append('[');
      for (String separator = ""; parser.nextToken() != JsonToken.END_ARRAY; separator = ",") {
        appendCanonical(parser, out.append(separator));
      }
      out.append(']');
    } else if (parser.isExpectedStartObjectToken()) {
      Map<String, String> fields = new TreeMap<>();
      for (String name = parser.nextFieldName(); name != null; name = parser.nextFieldName()) {
        StringBuilder value = new StringBuilder();
        parser.nextToken();
        appendCanonical(parser, value);
        fields.put(name, value.toString());
      }
      out.append('{');
      fields.forEach(
          (name, value) -> out.append(Json.write(name)).append(':').append(value).append(','));
      out.setLength(out.length() - (fields.isEmpty() ? 0 : 1));
      out.append('}');
    } else {
      out.append(
          parser.hasToken(JsonToken.VALUE_STRING)
              ? Json.write(parser.getText())
              : formatLiteral(parser));
    }
  }

  /** Returns the canonical text of the current number, boolean or null. */
  static String formatLiteral(JsonParser parser) throws IOException {
    String token = parser.getText();
    return switch (parser.currentToken()) {
      case VALUE_NUMBER_INT -> token.equals("-0") ? "0" : token;
      case VALUE_NUMBER_FLOAT -> parser.getDecimalValue().stripTrailingZeros().toString();
      default -> token;
    };
  }

  /** Calls {@code reader} at the first token of {@code text}, which must hold exactly one value. */
  private static void scanText(String text, ValueReader reader) {
    try (JsonParser parser = Json.createParser(text)) {
      parser.enable(JsonParser.Feature.STRICT_DUPLICATE_DETECTION);
      if (parser.nextToken() != null) {
        reader.readValue(parser);
        if (parser.nextToken() == null) {
          return;
        }
      }
    } catch (IOException | NumberFormatException e) {
      throw createSyntaxError();
    }
    throw createSyntaxError();
  }

  static ValueConversionException createSyntaxError() {
    return new ValueConversionException("the value is not valid JSON, or repeats a name");
  }

  @FunctionalInterface
  private interface ValueReader {
    void readValue(JsonParser parser) throws IOException;
  }
}
