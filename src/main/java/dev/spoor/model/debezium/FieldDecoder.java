package dev.spoor.model.debezium;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.JsonNode;
import dev.spoor.model.ColumnType;
import dev.spoor.model.InvalidValue;
import dev.spoor.model.Json;
import dev.spoor.model.TemporalConverter;
import dev.spoor.model.TypeCategory;
import dev.spoor.model.ValueConversionException;
import dev.spoor.model.ValueFormatter;
import dev.spoor.model.partition.ArrayValue;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.DateTimeException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.function.LongFunction;
import java.util.function.UnaryOperator;
import org.apache.commons.lang3.ArrayUtils;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/** Reads the values of one field. A schema's {@code default} is never applied: null stays null. */
record FieldDecoder(ColumnType type, ValueReader reader) {
  /** Reads the value that starts at the parser's current token, which is not null. */
  @FunctionalInterface
  interface ValueReader {
    Object readValue(JsonParser parser) throws IOException;
  }

  private static final int MAX_DECIMAL_DIGITS = 1000;

  /** No database has more digits after the point, or before it. */
  private static final int MAX_DECIMAL_SCALE = 131_072;

  /**
   * Creates the decoder for a field's {@code schema}. An unknown logical type has its physical
   * type.
   */
  static FieldDecoder forSchema(JsonNode schema, DecodedTypes types) {
    String name = schema.path("name").asText().replaceFirst("^io\\.debezium\\.(time|data)\\.", "");
    JsonNode parameters = schema.path("parameters");
    return switch (name.replace("org.apache.kafka.connect.data.", "")) {
      case "Decimal" ->
          forDecimal(
              parameters.path("connect.decimal.precision").asInt(),
              parameters.path("scale").asInt());
      case "VariableScaleDecimal" ->
          new FieldDecoder(ColumnType.of(TypeCategory.DECIMAL), FieldDecoder::readVariableDecimal);
      case "Date" ->
          forNumber(types.createTemporalType(TypeCategory.DATE, 0), DebeziumTimes::formatDate);
      case "Time" -> forTime(types.createTemporalType(TypeCategory.TIME, 3), 1000);
      case "MicroTime" -> forTime(types.createTemporalType(TypeCategory.TIME, 6), 1_000_000);
      case "NanoTime" ->
          forTime(types.createTemporalType(TypeCategory.TIME, 9), DebeziumTimes.NANOS_PER_SECOND);
      case "Timestamp" -> forTimestamp(types.createTemporalType(TypeCategory.TIMESTAMP, 3), 1000);
      case "MicroTimestamp" ->
          forTimestamp(types.createTemporalType(TypeCategory.TIMESTAMP, 6), 1_000_000);
      case "NanoTimestamp" ->
          forTimestamp(
              types.createTemporalType(TypeCategory.TIMESTAMP, 9), DebeziumTimes.NANOS_PER_SECOND);
      case "IsoDate" ->
          forText(types.createTemporalType(TypeCategory.DATE, 0), DebeziumTimes::formatIsoDate);
      case "IsoTime" ->
          forText(types.createTemporalType(TypeCategory.TIME, 6), DebeziumTimes::formatIsoTime);
      case "IsoTimestamp" ->
          forText(
              types.createTemporalType(TypeCategory.TIMESTAMP, 6),
              text -> DebeziumTimes.formatIsoTimestamp(text, ""));
      case "ZonedTimestamp" ->
          forText(
              types.createTemporalType(TypeCategory.INSTANT, 6),
              text -> DebeziumTimes.formatIsoTimestamp(text, TemporalConverter.UTC));
      case "ZonedTime" ->
          forText(
              DecodedTypes.createPostgresType("time with time zone"),
              text -> text.replace("Z", "+00"));
      case "MicroDuration" -> forTime(DecodedTypes.createPostgresType("interval"), 1_000_000);
      case "NanoDuration" ->
          forTime(ColumnType.of(TypeCategory.TEXT), DebeziumTimes.NANOS_PER_SECOND);
      case "Interval" -> forText(DecodedTypes.createPostgresType("interval"), text -> text);
      case "Uuid" -> forText(ColumnType.of(TypeCategory.UUID), text -> text);
      case "Json" -> forText(ColumnType.of(TypeCategory.JSON), text -> text);
      case "Bits" -> forBits(parameters.path("length").asInt(), types);
      default -> forPhysicalType(schema, types);
    };
  }

  private static FieldDecoder forPhysicalType(JsonNode schema, DecodedTypes types) {
    return switch (schema.path("type").asText()) {
      case "boolean" ->
          new FieldDecoder(ColumnType.of(TypeCategory.BOOLEAN), FieldDecoder::readBoolean);
      case "int8", "int16" -> forInteger(Short.SIZE);
      case "int32" -> forInteger(Integer.SIZE);
      case "int64" -> forInteger(Long.SIZE);
      // NaN and the infinities are strings.
      case "float", "float32" ->
          new FieldDecoder(
              ColumnType.of(TypeCategory.FLOAT), parser -> Float.valueOf(parser.getText()));
      case "double", "float64" ->
          new FieldDecoder(
              ColumnType.of(TypeCategory.DOUBLE), parser -> Double.valueOf(parser.getText()));
      case "string" -> new FieldDecoder(ColumnType.of(TypeCategory.TEXT), FieldDecoder::readText);
      case "bytes" -> new FieldDecoder(ColumnType.of(TypeCategory.BINARY), FieldDecoder::readBytes);
      case "array" -> forArray(forSchema(schema.path("items"), types));
      case "struct", "map" ->
          new FieldDecoder(
              ColumnType.of(TypeCategory.JSON),
              parser -> Json.write(JsonPayloads.readTree(parser)));
      default ->
          throw new ValueConversionException(
              "the schema has the unknown type \""
                  + ValueFormatter.formatForMessage(schema.path("type").asText())
                  + "\"");
    };
  }

  /**
   * Reads the value at the parser's current token, and leaves the parser at the value's last token.
   */
  @Nullable Object decodeValue(JsonParser parser) throws IOException {
    JsonToken token = parser.currentToken();
    if (token == JsonToken.VALUE_NULL) {
      return null;
    }
    try {
      return reader.readValue(parser);
    } catch (IllegalArgumentException | DateTimeException | ArithmeticException e) {
      if (token == JsonToken.VALUE_STRING && parser.getText().equals(Placeholders.TEXT)) {
        return Placeholders.TEXT;
      }
      parser.skipChildren();
      return new InvalidValue(
          "the value does not have the type " + type.declared() + " of its schema");
    }
  }

  private static FieldDecoder forInteger(int bits) {
    return new FieldDecoder(ColumnType.of(TypeCategory.INTEGER, bits, 0), FieldDecoder::readLong);
  }

  private static FieldDecoder forNumber(ColumnType type, LongFunction<String> format) {
    return new FieldDecoder(type, parser -> format.apply(readLong(parser)));
  }

  private static FieldDecoder forText(ColumnType type, UnaryOperator<String> format) {
    return new FieldDecoder(type, parser -> format.apply(readText(parser)));
  }

  private static FieldDecoder forTime(ColumnType type, long unitsPerSecond) {
    return forNumber(type, amount -> DebeziumTimes.formatTime(amount, unitsPerSecond));
  }

  private static FieldDecoder forTimestamp(ColumnType type, long unitsPerSecond) {
    return forNumber(type, amount -> DebeziumTimes.formatTimestamp(amount, unitsPerSecond));
  }

  /** With the converter's {@code decimal.format=NUMERIC}, the value is a JSON number. */
  private static FieldDecoder forDecimal(int precision, int scale) {
    boolean isBounded =
        precision > 0 && precision <= MAX_DECIMAL_DIGITS && scale >= 0 && scale <= precision;
    return new FieldDecoder(
        isBounded
            ? ColumnType.of(TypeCategory.DECIMAL, precision, scale)
            : ColumnType.of(TypeCategory.DECIMAL),
        parser ->
            checkScale(
                parser.currentToken().isNumeric()
                    ? parser.getDecimalValue()
                    : toDecimal(readBytes(parser), scale)));
  }

  /** A decimal that is made from a long is smaller, and quicker to format. */
  private static BigDecimal toDecimal(byte[] unscaled, int scale) {
    BigInteger number = new BigInteger(unscaled);
    return unscaled.length <= Long.BYTES
        ? BigDecimal.valueOf(number.longValue(), scale)
        : new BigDecimal(number, scale);
  }

  private static BigDecimal readVariableDecimal(JsonParser parser) throws IOException {
    checkToken(parser.isExpectedStartObjectToken());
    JsonNode struct = JsonPayloads.readTree(parser);
    checkToken(struct.path("scale").isInt());
    return checkScale(
        new BigDecimal(
            new BigInteger(Base64.getDecoder().decode(struct.path("value").asText())),
            struct.path("scale").intValue()));
  }

  private static BigDecimal checkScale(BigDecimal number) {
    checkToken(Math.abs((long) number.scale()) <= MAX_DECIMAL_SCALE);
    return number;
  }

  /** The bytes are little-endian. A {@code bit varying} has lost its leading zeros. */
  private static FieldDecoder forBits(int length, DecodedTypes types) {
    boolean isText = types.isPostgres() || length > Long.SIZE || length <= 0;
    int width = length <= MAX_DECIMAL_SCALE ? length : 0;
    ColumnType type =
        isText
            ? DecodedTypes.createPostgresType("bit varying")
            : new ColumnType(TypeCategory.BITS, "mysql", "bit(" + length + ")", length, 0, false);
    return new FieldDecoder(
        type,
        parser -> {
          byte[] bytes = readBytes(parser);
          bytes = isText ? bytes : Arrays.copyOf(bytes, (length + 7) / 8);
          ArrayUtils.reverse(bytes);
          return isText
              ? StringUtils.leftPad(new BigInteger(1, bytes).toString(2), width, '0')
              : bytes;
        });
  }

  private static FieldDecoder forArray(FieldDecoder element) {
    return new FieldDecoder(
        DecodedTypes.createArrayType(element.type),
        parser -> {
          checkToken(parser.isExpectedStartArrayToken());
          List<@Nullable Object> elements = new ArrayList<>();
          InvalidValue invalid = null;
          while (parser.nextToken() != JsonToken.END_ARRAY) {
            Object value = element.decodeValue(parser);
            invalid = value instanceof InvalidValue error ? error : invalid;
            elements.add(value);
          }
          return invalid == null ? new ArrayValue(element.type, elements) : invalid;
        });
  }

  private static Boolean readBoolean(JsonParser parser) {
    checkToken(parser.currentToken().isBoolean());
    return parser.hasToken(JsonToken.VALUE_TRUE);
  }

  private static long readLong(JsonParser parser) throws IOException {
    checkToken(
        parser.hasToken(JsonToken.VALUE_NUMBER_INT)
            && parser.getNumberType() != JsonParser.NumberType.BIG_INTEGER);
    return parser.getLongValue();
  }

  private static String readText(JsonParser parser) throws IOException {
    checkToken(parser.hasToken(JsonToken.VALUE_STRING));
    return parser.getText();
  }

  private static byte[] readBytes(JsonParser parser) throws IOException {
    return Base64.getDecoder().decode(readText(parser));
  }

  private static void checkToken(boolean isValid) {
    if (!isValid) {
      throw new IllegalArgumentException("the token does not have the schema's type");
    }
  }
}
