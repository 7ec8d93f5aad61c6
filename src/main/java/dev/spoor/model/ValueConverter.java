package dev.spoor.model;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.io.NumberOutput;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.UUID;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/** Converts values between column types exactly, or throws {@link ValueConversionException}. */
public final class ValueConverter {

  private ValueConverter() {}

  /** Returns {@code value} as a column of type {@code to} stores it. */
  public static Object convertValue(Object value, ColumnType from, ColumnType to) {
    return switch (to.category()) {
      case ANY -> value;
      case BOOLEAN -> toBoolean(value, from, to);
      case INTEGER -> toInteger(value, from, to);
      case DECIMAL -> toDecimal(value, from, to);
      case FLOAT, DOUBLE -> toFloatingPoint(value, from, to);
      case BINARY, BITS -> toBytes(value, from, to);
      case DATE, TIME, TIMESTAMP, INSTANT -> TemporalConverter.convert(toText(value, to), from, to);
      case UUID ->
          toUuid(
              value instanceof byte[] bytes ? HexFormat.of().formatHex(bytes) : toText(value, to),
              to);
      case TEXT -> checkLength(toText(value, to), from, to);
      case JSON, ARRAY, ENUM, OTHER -> toText(value, to);
    };
  }

  /** Normalizes a converted value, so that it equals the value read back from its column. */
  public static @Nullable Object toComparable(@Nullable Object value, ColumnType type) {
    if (value instanceof BigDecimal decimal) {
      return decimal.stripTrailingZeros();
    } else if (value instanceof Double number) {
      return number + 0.0;
    } else if (value instanceof Float number) {
      return number + 0.0f;
    } else if (value instanceof String text && type.padded()) {
      return StringUtils.stripEnd(text, " ");
    }
    return value instanceof String text && type.category() == TypeCategory.JSON
        ? JsonScanner.canonicalize(text)
        : value;
  }

  /** Converts to a finite number. A float becomes its shortest decimal; text must be canonical. */
  public static BigDecimal toNumber(Object value, ColumnType from, ColumnType to) {
    if (value instanceof BigDecimal decimal) {
      return decimal;
    } else if (value instanceof Long number) {
      return BigDecimal.valueOf(number);
    } else if (value instanceof Boolean flag) {
      return flag ? BigDecimal.ONE : BigDecimal.ZERO;
    } else if (value instanceof byte[] bits && from.category() == TypeCategory.BITS) {
      return new BigDecimal(new BigInteger(1, bits));
    } else if (value instanceof Number number && Double.isFinite(number.doubleValue())) {
      return new BigDecimal(formatShortest(number));
    } else if (value instanceof String text
        && text.length() < 1000
        && text.matches("-?(0|[1-9]\\d*)(\\.\\d+)?")
        && !text.equals("-0")) {
      return new BigDecimal(text);
    }
    throw ValueConversionException.forType(to);
  }

  private static boolean isNonFinite(Object value) {
    return (value instanceof Double || value instanceof Float)
        && !Double.isFinite(((Number) value).doubleValue());
  }

  /** Java 17's own toString gives surplus digits for some values. */
  static String formatShortest(Number number) {
    return number instanceof Float floatValue
        ? NumberOutput.toString(floatValue, true)
        : NumberOutput.toString(number.doubleValue(), true);
  }

  private static Boolean toBoolean(Object value, ColumnType from, ColumnType to) {
    if (value instanceof Boolean flag) {
      return flag;
    } else if (value.equals("true") || value.equals("false")) {
      return value.equals("true");
    }
    BigDecimal number = toNumber(value, from, to);
    checkFits(number.signum() == 0 || number.compareTo(BigDecimal.ONE) == 0, to);
    return number.signum() != 0;
  }

  private static Long toInteger(Object value, ColumnType from, ColumnType to) {
    try {
      long number =
          value instanceof Long longValue ? longValue : toNumber(value, from, to).longValueExact();
      checkFits(
          Long.SIZE - Long.numberOfLeadingZeros(number < 0 ? ~number : number) < to.size(), to);
      return value instanceof Long boxed ? boxed : Long.valueOf(number);
    } catch (ArithmeticException e) {
      throw ValueConversionException.forType(to);
    }
  }

  private static Object toDecimal(Object value, ColumnType from, ColumnType to) {
    if (isNonFinite(value)) {
      return ((Number) value).doubleValue();
    }
    BigDecimal number = toNumber(value, from, to);
    if (to.size() > 0 && number.signum() != 0) {
      checkFits(
          number.scale() <= to.scale() || number.stripTrailingZeros().scale() <= to.scale(), to);
      checkFits(number.precision() - number.scale() <= to.size() - to.scale(), to);
    }
    return to.size() > 0 && to.scale() >= 0 ? number.setScale(to.scale()) : number;
  }

  private static Object toFloatingPoint(Object value, ColumnType from, ColumnType to) {
    boolean isFloat = to.category() == TypeCategory.FLOAT;
    if (isFloat ? value instanceof Float : value instanceof Double) {
      return value;
    } else if (isNonFinite(value)) {
      return isFloat
          ? (Object) ((Number) value).floatValue()
          : (Object) ((Number) value).doubleValue();
    }
    BigDecimal number = toNumber(value, from, to);
    if (!isFloat && number.precision() <= 15 && number.scale() >= 0 && number.scale() <= 22) {
      // A double preserves any 15 significant digits.
      return number.doubleValue();
    }
    String digits = number.toString();
    Number nearest = isFloat ? (Number) Float.valueOf(digits) : (Number) Double.valueOf(digits);
    boolean sameBits = value instanceof Double doubleValue && doubleValue == nearest.doubleValue();
    checkFits(sameBits || toNumber(nearest, from, to).compareTo(number) == 0, to);
    return nearest;
  }

  private static byte[] toBytes(Object value, ColumnType from, ColumnType to) {
    if (to.category() == TypeCategory.BITS) {
      BigInteger bits =
          value instanceof byte[] bytes
              ? new BigInteger(1, bytes)
              : BigInteger.valueOf(toInteger(value, from, ColumnType.of(TypeCategory.INTEGER)));
      checkFits(bits.signum() >= 0 && bits.bitLength() <= to.size(), to);
      byte[] longBytes = ByteBuffer.allocate(Long.BYTES).putLong(bits.longValue()).array();
      return Arrays.copyOfRange(longBytes, Long.BYTES - (to.size() + 7) / 8, Long.BYTES);
    }
    Object encoded =
        from.dynamic() && !(value instanceof byte[]) ? toText(value, to).getBytes(UTF_8) : value;
    if (encoded instanceof byte[] bytes
        && (to.padded()
            ? bytes.length == to.size()
            : to.size() == 0 || bytes.length <= to.size())) {
      return bytes;
    }
    throw ValueConversionException.forType(to);
  }

  private static String toUuid(String text, ColumnType to) {
    char[] canonical = "00000000-0000-0000-0000-000000000000".toCharArray();
    int index = 0;
    for (int i = 0; i < text.length(); i++) {
      char c = text.charAt(i);
      checkFits(index < canonical.length, to);
      if (canonical[index] == '-') {
        index++;
        if (c == '-') {
          continue;
        }
      }
      checkFits(HexFormat.isHexDigit(c), to);
      canonical[index++] = Character.toLowerCase(c);
    }
    checkFits(index == canonical.length, to);
    return new String(canonical);
  }

  private static String checkLength(String text, ColumnType from, ColumnType to) {
    int limit = to.size();
    checkFits(limit == 0 || text.length() <= limit || text.codePoints().count() <= limit, to);
    checkFits(!to.padded() || from.padded() || !text.endsWith(" "), to);
    return text;
  }

  private static String toText(Object value, ColumnType to) {
    checkFits(!(value instanceof byte[]), to);
    return value instanceof Double || value instanceof Float
        ? formatShortest((Number) value)
        : ValueFormatter.formatExact(value);
  }

  static void checkFits(boolean fits, ColumnType to) {
    if (!fits) {
      throw ValueConversionException.forType(to);
    }
  }
}
