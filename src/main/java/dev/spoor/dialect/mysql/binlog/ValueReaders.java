package dev.spoor.dialect.mysql.binlog;

import static dev.spoor.model.TemporalConverter.UTC;
import static dev.spoor.model.TemporalConverter.trimFraction;
import static java.util.Objects.requireNonNullElse;

import com.github.shyiko.mysql.binlog.event.deserialization.AbstractRowsEventDataDeserializer;
import com.github.shyiko.mysql.binlog.event.deserialization.ColumnType;
import dev.spoor.jdbc.definition.SqlLexer;
import dev.spoor.jdbc.definition.SqlToken;
import dev.spoor.model.Column;
import dev.spoor.model.RowSizes;
import dev.spoor.model.TypeCategory;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.util.Arrays;
import java.util.List;
import java.util.UUID;
import java.util.function.Function;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/** Chooses how a logged value becomes the value that {@code MysqlRowReader} returns for it. */
final class ValueReaders {
  /** Decodes the values of one column. */
  @FunctionalInterface
  interface ValueReader {
    /** Decodes all of {@code value}, and returns null if only a query can give the exact value. */
    @Nullable Object readValue(ByteCursor value);
  }

  private ValueReaders() {}

  /** Returns null if values of the {@code logged} type cannot be those of {@code column}. */
  static @Nullable ValueReader createReader(
      Column column,
      CatalogColumn stored,
      LoggedColumn logged,
      TableMap.Details details,
      Function<Column, TextDecoder> textDecoders) {
    TypeCategory category = column.getCategory();
    ValueReader reader =
        switch (logged.type()) {
          case TINY, SHORT, INT24, LONG, LONGLONG -> createIntegerReader(column, logged, details);
          case STRING, VARCHAR, BLOB, GEOMETRY, VECTOR ->
              createStringReader(column, logged, textDecoders);
          case ENUM, SET ->
              category == TypeCategory.ENUM
                  ? createLabelReader(
                      logged, listLabels(column, stored, details, textDecoders.apply(column)))
                  : null;
          default ->
              category == getCategory(logged.type())
                  ? createScalarReader(column, stored, logged)
                  : null;
        };
    if (reader == null || !logged.compressed()) {
      return reader;
    }
    return value -> {
      ByteCursor content = value.inflateRemaining(RowSizes.MAX_BYTES + 1);
      return content.countRemaining() > RowSizes.MAX_BYTES ? null : reader.readValue(content);
    };
  }

  /** Whether the reader of {@code column} has no state, and a result whose size the log bounds. */
  static boolean isDeferrable(Column column, LoggedColumn logged) {
    return !logged.compressed()
        && logged.type() != ColumnType.JSON
        && (column.getCategory() != TypeCategory.TEXT || TextDecoder.isUtf8(column));
  }

  /** Whether a deferrable reader of {@code column} can return null. */
  static boolean canFail(Column column) {
    return column.getCategory() == TypeCategory.ENUM;
  }

  private static TypeCategory getCategory(ColumnType type) {
    return switch (type) {
      case YEAR -> TypeCategory.INTEGER;
      case NEWDECIMAL -> TypeCategory.DECIMAL;
      case FLOAT -> TypeCategory.FLOAT;
      case DOUBLE -> TypeCategory.DOUBLE;
      case BIT -> TypeCategory.BITS;
      case DATE -> TypeCategory.DATE;
      case TIME, TIME_V2 -> TypeCategory.TIME;
      case DATETIME, DATETIME_V2 -> TypeCategory.TIMESTAMP;
      case TIMESTAMP, TIMESTAMP_V2 -> TypeCategory.INSTANT;
      case JSON -> TypeCategory.JSON;
      default -> throw new IllegalArgumentException("unsupported column type " + type);
    };
  }

  private static ValueReader createScalarReader(
      Column column, CatalogColumn stored, LoggedColumn logged) {
    int scale = logged.scale();
    return switch (logged.type()) {
      case YEAR -> {
        long modulus = stored.type().equals("year(2)") ? 100 : 10_000;
        yield value -> {
          int year = value.readByte();
          return year == 0 ? 0 : (1900 + year) % modulus;
        };
      }
      case NEWDECIMAL ->
          value ->
              AbstractRowsEventDataDeserializer.asBigDecimal(
                  logged.precision(), scale, readRemaining(value));
      case FLOAT -> value -> Float.intBitsToFloat((int) value.readLittleEndian(4));
      case DOUBLE -> value -> readDouble(value, column);
      case DATE -> TemporalFormatter::readDate;
      case TIME -> TemporalFormatter::readLegacyTime;
      case DATETIME -> TemporalFormatter::readLegacyDatetime;
      case TIMESTAMP ->
          value -> TemporalFormatter.formatEpochSeconds(value.readLittleEndian(4), 0, 0) + UTC;
      case TIME_V2 -> value -> trimFraction(TemporalFormatter.readTime(value, scale));
      case DATETIME_V2 -> value -> trimFraction(TemporalFormatter.readDatetime(value, scale));
      case TIMESTAMP_V2 ->
          value -> trimFraction(TemporalFormatter.readTimestamp(value, scale)) + UTC;
      case JSON -> JsonFormatter::formatDocument;
      default -> ValueReaders::readRemaining;
    };
  }

  /**
   * A query prints a DOUBLE(M,D) with D decimals, which can be another double than is stored. A
   * value that differs by more than a rounding error was logged before D changed.
   */
  private static double readDouble(ByteCursor value, Column column) {
    double number = Double.longBitsToDouble(value.readLittleEndian(8));
    if (column.type().size() == 0 || number == 0) {
      return number;
    }
    double printed =
        new BigDecimal(number)
            .setScale(column.type().scale(), RoundingMode.HALF_EVEN)
            .doubleValue();
    return Math.abs(printed - number) <= 4 * Math.ulp(1 + Math.abs(number)) ? printed : number;
  }

  private static @Nullable ValueReader createIntegerReader(
      Column column, LoggedColumn logged, TableMap.Details details) {
    int byteCount = logged.fixedBytes();
    boolean unsigned =
        requireNonNullElse(details.unsigned, column.type().declared().endsWith("unsigned"));
    if (column.type().declared().equals("bigint unsigned")) {
      if (!unsigned) {
        return value -> BigDecimal.valueOf(value.readSignedLittleEndian(byteCount));
      }
      return value -> {
        long bits = value.readLittleEndian(byteCount);
        return bits >= 0
            ? BigDecimal.valueOf(bits)
            : new BigDecimal(new BigInteger(Long.toUnsignedString(bits)));
      };
    } else if (column.getCategory() != TypeCategory.INTEGER
        || (unsigned && byteCount == Long.BYTES)) {
      return null;
    }
    return unsigned
        ? value -> value.readLittleEndian(byteCount)
        : value -> value.readSignedLittleEndian(byteCount);
  }

  /** The log has a fixed-size string without its padding. */
  private static @Nullable ValueReader createStringReader(
      Column column, LoggedColumn logged, Function<Column, TextDecoder> textDecoders) {
    boolean padded = logged.type() == ColumnType.STRING;
    int size = logged.precision();
    return switch (column.getCategory()) {
      case TEXT -> {
        TextDecoder decoder = textDecoders.apply(column);
        yield value -> {
          Object decoded = decoder.readText(value);
          return padded && decoded instanceof String text
              ? StringUtils.stripEnd(text, " ")
              : decoded;
        };
      }
      case BINARY -> padded ? value -> readPadded(value, size) : ValueReaders::readRemaining;
      case UUID -> padded ? value -> formatUuid(new ByteCursor(readPadded(value, 16))) : null;
      case OTHER ->
          !padded
              ? null
              : column.type().declared().equals("inet4")
                  ? value -> InetFormatter.formatInet4(readPadded(value, 4))
                  : value -> InetFormatter.formatInet6(readPadded(value, 16));
      default -> null;
    };
  }

  private static String formatUuid(ByteCursor bytes) {
    return new UUID(bytes.readBigEndian(8), bytes.readBigEndian(8)).toString();
  }

  private static byte[] readRemaining(ByteCursor value) {
    return value.readBytes(value.countRemaining());
  }

  private static byte[] readPadded(ByteCursor value, int size) {
    byte[] bytes = readRemaining(value);
    return bytes.length < size ? Arrays.copyOf(bytes, size) : bytes;
  }

  /** A label is null if it is unknown: the catalog prints a question mark for an emoji. */
  private static List<@Nullable String> listLabels(
      Column column, CatalogColumn stored, TableMap.Details details, TextDecoder decoder) {
    if (details.labels != null) {
      return details.labels.stream()
          .<@Nullable String>map(
              bytes -> decoder.readText(new ByteCursor(bytes)) instanceof String text ? text : null)
          .toList();
    }
    boolean isBinary = stored.charset().equals("binary");
    return SqlLexer.withBackslashEscapes().splitTokens(column.type().declared()).stream()
        .filter(token -> token.type() == SqlToken.Type.STRING)
        .<@Nullable String>map(
            token -> isBinary || token.text().contains("?") ? null : token.text())
        .toList();
  }

  private static ValueReader createLabelReader(LoggedColumn logged, List<@Nullable String> labels) {
    if (logged.type() == ColumnType.ENUM) {
      return value -> {
        int number = (int) value.readLittleEndian(logged.fixedBytes());
        return number == 0 ? "" : number <= labels.size() ? labels.get(number - 1) : null;
      };
    }
    return value -> {
      StringBuilder text = new StringBuilder();
      for (long bits = value.readLittleEndian(logged.fixedBytes()); bits != 0; bits &= bits - 1) {
        int index = Long.numberOfTrailingZeros(bits);
        String label = index < labels.size() ? labels.get(index) : null;
        if (label == null) {
          return null;
        }
        text.append(text.isEmpty() ? "" : ",").append(label);
      }
      return text.toString();
    };
  }
}
