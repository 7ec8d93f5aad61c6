package dev.spoor.model.debezium;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import dev.spoor.model.ColumnType;
import dev.spoor.model.Json;
import dev.spoor.model.TemporalConverter;
import dev.spoor.model.ValueConversionException;
import dev.spoor.model.ValueConverter;
import java.math.BigDecimal;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.temporal.ChronoField;
import java.util.Base64;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Converts spoor's values to Debezium's representations. */
final class DebeziumValues {
  /** MySQL's time is a duration, which can be negative or longer than a day. */
  private static final Pattern DURATION =
      Pattern.compile("(-?)(\\d{1,3}):([0-5]\\d)(?::([0-5]\\d(?:\\.\\d{1,6})?))?");

  private static final long MICROS_PER_SECOND = 1_000_000;

  private DebeziumValues() {}

  /**
   * Returns {@code value} as a scalar, or as JSON text for an array or a struct.
   *
   * @throws ValueConversionException if {@code type} cannot hold {@code value} exactly
   * @throws DateTimeException if {@code value} is a date such as {@code infinity}
   */
  static Object encodeValue(Object value, ColumnType from, DebeziumType type) {
    ColumnType to = type.toColumnType();
    if (type.kind() == DebeziumType.Kind.MICRO_TIME) {
      return encodeTime(value.toString(), to);
    }
    Object converted = ValueConverter.convertValue(value, from, to);
    // Kafka Connect reads the JSON for NaN or an infinity as zero.
    if ((converted instanceof Double || converted instanceof Float)
        && !Double.isFinite(((Number) converted).doubleValue())) {
      throw ValueConversionException.forType(to);
    }
    return switch (type.kind()) {
      case DECIMAL -> ((BigDecimal) converted).unscaledValue().toByteArray();
      case VARIABLE_DECIMAL -> encodeVariableDecimal((BigDecimal) converted);
      case DATE -> LocalDate.parse((String) converted).toEpochDay();
      case MICRO_TIMESTAMP -> encodeTimestamp((String) converted);
      case ZONED_TIMESTAMP ->
          ((String) converted).replace(' ', 'T').replace(TemporalConverter.UTC, "Z");
      case ARRAY -> checkArray((String) converted, type, to);
      default -> converted;
    };
  }

  private static String encodeVariableDecimal(BigDecimal number) {
    BigDecimal plain = number.scale() < 0 ? number.setScale(0) : number;
    String unscaled = Base64.getEncoder().encodeToString(plain.unscaledValue().toByteArray());
    return "{\"scale\":" + plain.scale() + ",\"value\":\"" + unscaled + "\"}";
  }

  private static long encodeTime(String text, ColumnType to) {
    Matcher parts = DURATION.matcher(text);
    if (!parts.matches()) {
      throw ValueConversionException.forType(to);
    }
    long minutes = 60 * Long.parseLong(parts.group(2)) + Long.parseLong(parts.group(3));
    BigDecimal seconds = new BigDecimal(requireNonNullElse(parts.group(4), "0"));
    long micros = minutes * 60 * MICROS_PER_SECOND + seconds.movePointRight(6).longValueExact();
    return parts.group(1).isEmpty() ? micros : -micros;
  }

  private static long encodeTimestamp(String text) {
    LocalDateTime timestamp = LocalDateTime.parse(text.replace(' ', 'T'));
    return timestamp.toEpochSecond(ZoneOffset.UTC) * MICROS_PER_SECOND
        + timestamp.get(ChronoField.MICRO_OF_SECOND);
  }

  /** Rejects a further dimension, and the strings that stand for NaN and the infinities. */
  private static String checkArray(String json, DebeziumType type, ColumnType to) {
    boolean holdsText = type.element() == DebeziumType.Kind.STRING;
    JsonNode array = Json.parse(json);
    if (!array.isArray()
        || array
            .valueStream()
            .anyMatch(item -> item.isContainerNode() || (item.isTextual() && !holdsText))) {
      throw ValueConversionException.forType(to);
    }
    return json;
  }
}
