package dev.spoor.jdbc;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.io.NumberInput;
import dev.spoor.model.Column;
import dev.spoor.model.ColumnType;
import dev.spoor.model.Json;
import dev.spoor.model.Key;
import dev.spoor.model.TemporalConverter;
import dev.spoor.model.TypeCategory;
import dev.spoor.model.ValueConversionException;
import dev.spoor.model.ValueConverter;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads an event's {@code pk}: one value as text, or a JSON array of several. Bytes are in hex. */
public final class EventKeyParser {
  private static final ColumnType TEXT = ColumnType.of(TypeCategory.TEXT);

  private static final Pattern NUMERIC_TEMPORAL =
      Pattern.compile(
          "-?\\d{2,3}(:[0-5]\\d){2}(\\.\\d{1,6})?|\\d{4}-(00-\\d\\d|\\d\\d-00)( [\\d:.]{8,15})?");

  private EventKeyParser() {}

  /** Returns null if {@code pk} is not a valid value of {@code keyColumns}. */
  public static @Nullable Key parseKey(String pk, List<Column> keyColumns) {
    try {
      if (keyColumns.size() == 1) {
        return new Key(parseValue(pk, keyColumns.get(0).type()));
      }
      List<String> parts = parseParts(pk);
      if (parts.size() != keyColumns.size()) {
        return null;
      }
      Object[] values = new Object[keyColumns.size()];
      Arrays.setAll(values, i -> parseValue(parts.get(i), keyColumns.get(i).type()));
      return new Key(values);
    } catch (ValueConversionException | IllegalArgumentException e) {
      return null;
    }
  }

  /** Returns the values of a composite key, or an empty list if {@code pk} is malformed. */
  public static List<String> parseParts(String pk) {
    List<String> parts = new ArrayList<>();
    try (JsonParser parser = Json.createParser(pk)) {
      if (parser.nextToken() != JsonToken.START_ARRAY) {
        return List.of();
      }
      JsonToken token = parser.nextToken();
      for (; token.isScalarValue() && token != JsonToken.VALUE_NULL; token = parser.nextToken()) {
        parts.add(parser.getText());
      }
      return token == JsonToken.END_ARRAY && parser.nextToken() == null ? parts : List.of();
    } catch (IOException e) {
      return List.of();
    }
  }

  /** Parses faster than {@link Long#parseLong}, and rejects the same input. */
  public static Long parseInteger(String text) {
    return text.isEmpty() ? Long.parseLong(text) : NumberInput.parseLong(text);
  }

  private static Object parseValue(String text, ColumnType type) {
    return switch (type.category()) {
      case INTEGER ->
          type.size() == Long.SIZE
              ? parseInteger(text)
              : ValueConverter.convertValue(parseInteger(text), TEXT, type);
      case FLOAT -> Float.valueOf(text);
      case DOUBLE -> Double.valueOf(text);
      case BOOLEAN -> text.matches("(?i)t|true|1");
      case BINARY, BITS -> HexFormat.of().parseHex(text.replaceFirst("^\\\\x", ""));
      case TEXT -> text;
      // With its own type as the origin, a negative time or a zero date is kept as it is.
      case DATE, TIME, TIMESTAMP ->
          NUMERIC_TEMPORAL.matcher(text).matches()
              ? ValueConverter.convertValue(TemporalConverter.trimFraction(text), type, type)
              : ValueConverter.convertValue(text, TEXT, type);
      default -> ValueConverter.convertValue(text, TEXT, type);
    };
  }
}
