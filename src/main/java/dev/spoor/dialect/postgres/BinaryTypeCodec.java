package dev.spoor.dialect.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.spoor.model.Column;
import dev.spoor.model.ColumnType;
import dev.spoor.model.TemporalConverter;
import dev.spoor.model.ValueConversionException;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.postgresql.core.Oid;
import org.postgresql.util.ByteConverter;

/**
 * The binary forms of the common types, which the server reads and writes faster than their text.
 * Each decodes to the same value as its text does in {@link TextCopyRow}.
 */
enum BinaryTypeCodec {
  BOOL(Oid.BOOL),
  INT2(Oid.INT2),
  INT4(Oid.INT4),
  INT8(Oid.INT8),
  FLOAT4(Oid.FLOAT4),
  FLOAT8(Oid.FLOAT8),
  NUMERIC(Oid.NUMERIC),
  TEXT(Oid.TEXT),
  BYTEA(Oid.BYTEA),
  UUID(Oid.UUID),
  JSONB(Oid.JSONB),
  DATE(Oid.DATE),
  TIME(Oid.TIME),
  TIMESTAMP(Oid.TIMESTAMP),
  TIMESTAMPTZ(Oid.TIMESTAMPTZ);

  /** The server allocates 1 kB per binary field, which doubles its time for wider rows. */
  private static final int MAX_COLUMNS = 100;

  private static final LocalDate EPOCH = LocalDate.of(2000, 1, 1);
  private static final long MICROS_PER_DAY = TimeUnit.DAYS.toMicros(1);

  final int oid;

  BinaryTypeCodec(int oid) {
    this.oid = oid;
  }

  /** Returns the codec of each column, or empty if one has none or the text format is faster. */
  static Optional<List<BinaryTypeCodec>> forColumns(List<Column> columns) {
    List<BinaryTypeCodec> codecs =
        columns.stream().flatMap(column -> Stream.ofNullable(findCodec(column.type()))).toList();
    boolean usable =
        !codecs.isEmpty() && codecs.size() == columns.size() && codecs.size() <= MAX_COLUMNS;
    return usable ? Optional.of(codecs) : Optional.empty();
  }

  private static @Nullable BinaryTypeCodec findCodec(ColumnType type) {
    if (!type.dialectName().equals(PostgresDialect.NAME) || type.declared().equals("money")) {
      return null;
    }
    return switch (type.category()) {
      case BOOLEAN -> BOOL;
      case INTEGER -> type.size() == 16 ? INT2 : type.size() == 32 ? INT4 : INT8;
      case DECIMAL -> NUMERIC;
      case FLOAT -> FLOAT4;
      case DOUBLE -> FLOAT8;
      case BINARY -> BYTEA;
      case TEXT, ENUM -> TEXT;
      case JSON -> type.declared().equals("jsonb") ? JSONB : TEXT;
      case UUID -> UUID;
      case DATE -> DATE;
      case TIME -> TIME;
      case TIMESTAMP -> TIMESTAMP;
      case INSTANT -> TIMESTAMPTZ;
      case BITS, ARRAY, OTHER, ANY -> null;
    };
  }

  /** Throws {@link ValueConversionException} if the type {@code typeOid} has no codec. */
  static BinaryTypeCodec getByOid(int typeOid) {
    int oid =
        typeOid == Oid.VARCHAR || typeOid == Oid.BPCHAR || typeOid == Oid.JSON ? Oid.TEXT : typeOid;
    return Arrays.stream(values())
        .filter(codec -> codec.oid == oid)
        .findFirst()
        .orElseThrow(
            () ->
                new ValueConversionException(
                    "the type " + typeOid + " has no known binary format"));
  }

  String getTypeName() {
    return name().toLowerCase(Locale.ROOT);
  }

  Object decode(byte[] bytes, int offset, int length) {
    return switch (this) {
      case BOOL -> bytes[offset] != 0;
      case INT2 -> (long) ByteConverter.int2(bytes, offset);
      case INT4 -> (long) ByteConverter.int4(bytes, offset);
      case INT8 -> ByteConverter.int8(bytes, offset);
      case FLOAT4 -> ByteConverter.float4(bytes, offset);
      case FLOAT8 -> ByteConverter.float8(bytes, offset);
      case NUMERIC -> decodeNumeric(bytes, offset, length);
      case TEXT -> new String(bytes, offset, length, UTF_8);
      case JSONB -> new String(bytes, offset + 1, length - 1, UTF_8);
      case BYTEA -> Arrays.copyOfRange(bytes, offset, offset + length);
      case UUID ->
          new java.util.UUID(
                  ByteConverter.int8(bytes, offset), ByteConverter.int8(bytes, offset + 8))
              .toString();
      case DATE -> formatDate(ByteConverter.int4(bytes, offset));
      case TIME -> appendTime(new StringBuilder(), ByteConverter.int8(bytes, offset)).toString();
      case TIMESTAMP, TIMESTAMPTZ -> formatTimestamp(ByteConverter.int8(bytes, offset));
    };
  }

  private static Number decodeNumeric(byte[] bytes, int offset, int length) {
    Number number = ByteConverter.numeric(bytes, offset, length);
    return number instanceof BigDecimal decimal
        ? decimal.setScale(ByteConverter.int2(bytes, offset + 6))
        : number;
  }

  private static String formatDate(int days) {
    if (days == Integer.MAX_VALUE || days == Integer.MIN_VALUE) {
      return days > 0 ? "infinity" : "-infinity";
    }
    LocalDate date = EPOCH.plusDays(days);
    return formatDay(date).append(date.getYear() > 0 ? "" : " BC").toString();
  }

  private String formatTimestamp(long micros) {
    if (micros == Long.MAX_VALUE || micros == Long.MIN_VALUE) {
      return micros > 0 ? "infinity" : "-infinity";
    }
    LocalDate date = EPOCH.plusDays(Math.floorDiv(micros, MICROS_PER_DAY));
    StringBuilder text =
        appendTime(formatDay(date).append(' '), Math.floorMod(micros, MICROS_PER_DAY));
    if (date.getYear() < 1) {
      return text + (this == TIMESTAMPTZ ? "+00 BC" : " BC");
    }
    return text.append(this == TIMESTAMPTZ ? TemporalConverter.UTC : "").toString();
  }

  private static StringBuilder formatDay(LocalDate date) {
    StringBuilder text = new StringBuilder(32);
    appendPadded(text, date.getYear() > 0 ? date.getYear() : 1 - date.getYear(), 1000).append('-');
    appendPadded(text, date.getMonthValue(), 10).append('-');
    return appendPadded(text, date.getDayOfMonth(), 10);
  }

  private static StringBuilder appendTime(StringBuilder text, long micros) {
    int seconds = (int) (micros / 1_000_000);
    appendPadded(text, seconds / 3600, 10).append(':');
    appendPadded(text, seconds / 60 % 60, 10).append(':');
    appendPadded(text, seconds % 60, 10);
    int fraction = (int) (micros % 1_000_000);
    if (fraction == 0) {
      return text;
    }
    int magnitude = 100_000;
    for (; fraction % 10 == 0; magnitude /= 10) {
      fraction /= 10;
    }
    return appendPadded(text.append('.'), fraction, magnitude);
  }

  /** Appends {@code number}, zero-padded to the digit count of {@code magnitude}. */
  private static StringBuilder appendPadded(StringBuilder text, int number, int magnitude) {
    for (int power = magnitude; power > 1 && number < power; power /= 10) {
      text.append('0');
    }
    return text.append(number);
  }
}
