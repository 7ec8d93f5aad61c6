package dev.spoor.dialect.mysql;

import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.spi.RowImageCodec;
import dev.spoor.model.CapturedColumns;
import dev.spoor.model.Column;
import dev.spoor.model.ColumnType;
import dev.spoor.model.TemporalConverter;
import java.math.BigDecimal;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Logs a row as ASCII: each value follows a comma, with text and bytes in hex. */
final class MysqlRowImageCodec implements RowImageCodec {
  /** With its header, a part of this length fits in the queue's {@code pk}. */
  static final int MAX_PART_LENGTH = 65_000;

  /** A larger image logs a reconcile. */
  static final int MAX_IMAGE_LENGTH = 8 << 20;

  static final String NULL_VALUE = "n";

  /** No TIMESTAMP is the start of the epoch: its zero value converts to that. */
  private static final String EPOCH = "1970-01-01 00:00:00";

  @Override
  public boolean canEncode(Column column) {
    return true;
  }

  /** Returns the SQL for the image of {@code row}, which is {@code old} or {@code new}. */
  static String buildExpression(JdbcSession session, CapturedColumns capture, String row) {
    StringJoiner image = new StringJoiner(", ',', ", "concat(", ")");
    image.add("'" + capture.buildImagePrefix() + "'");
    for (Column column : capture.imageColumns()) {
      String value = row + "." + session.quote(column.name());
      image.add(buildField(value, buildValue(column, value)));
    }
    return image.toString();
  }

  /** Returns the SQL for {@code encoded}, or for the mark of a null if {@code value} is one. */
  static String buildField(String value, String encoded) {
    return "if(%s <=> null, '%s', concat(%s))".formatted(value, NULL_VALUE, encoded);
  }

  static String buildValue(Column column, String value) {
    if (Charsets.isLossy(column.charset())) {
      return "hex(" + Charsets.buildCheckedExpression(value, column.charset()) + ")";
    }
    String format =
        switch (column.getCategory()) {
          case INTEGER, DECIMAL, FLOAT, BITS, DATE, TIME, TIMESTAMP, INSTANT ->
              QueueInsertBuilder.getKeyFormat(column);
          case DOUBLE -> "cast(%s as double)";
          case BINARY -> "hex(cast(%s as binary))";
          default -> "hex(convert(%s using utf8mb4))";
        };
    return format.formatted(value);
  }

  @Override
  public @Nullable Object[] decodeImage(String image, List<Column> columns) {
    String[] fields = image.split(",", -1);
    if (fields.length != columns.size() + 1) {
      throw new IllegalArgumentException(
          "the row image does not have " + columns.size() + " values");
    }
    @Nullable Object[] values = new Object[columns.size()];
    for (int i = 0; i < values.length; i++) {
      values[i] =
          fields[i + 1].equals(NULL_VALUE) ? null : decodeValue(fields[i + 1], columns.get(i));
    }
    return values;
  }

  static Object decodeValue(String field, Column column) {
    return switch (column.getCategory()) {
      case INTEGER -> Long.valueOf(field);
      case DECIMAL -> new BigDecimal(field);
      case FLOAT -> (float) Double.parseDouble(field);
      case DOUBLE -> Double.valueOf(field);
      case BINARY, BITS -> HexFormat.of().parseHex(field);
      case DATE, TIME, TIMESTAMP -> TemporalConverter.trimFraction(field);
      case INSTANT -> {
        String time = TemporalConverter.trimFraction(field);
        yield (time.equals(EPOCH) ? "0000-00-00 00:00:00" : time) + TemporalConverter.UTC;
      }
      default -> Charsets.decodeText(HexFormat.of().parseHex(field), column);
    };
  }

  @Override
  public Optional<String> findCastFormat(Column column, String expressions) {
    ColumnType type = column.type();
    String textFormat = Charsets.isLossy(column.charset()) ? null : "%s";
    return Optional.ofNullable(
        switch (type.category()) {
          case INTEGER -> type.declared().matches("year.*") ? null : "cast(%s as signed)";
          case DECIMAL -> "cast(%s as decimal(" + type.size() + ", " + type.scale() + "))";
          case DOUBLE -> "cast(%s as double)";
          case DATE -> "cast(%s as date)";
          case TIMESTAMP, INSTANT -> "cast(%s as datetime(" + type.scale() + "))";
          case TEXT -> textFormat;
          case ENUM -> isOnlyComparedAsText(column, expressions) ? textFormat : null;
          default -> null;
        });
  }

  /** In a numeric context an enum is its index, which an image lacks. */
  private static boolean isOnlyComparedAsText(Column column, String expressions) {
    String otherUse =
        "(?iu)(?<![\\w'])%s(?![\\w'])`?+\\s*+(?!is\\b|(=|<>|!=|(not\\s+)?(in\\s*\\(|like))\\s*')";
    return !Pattern.compile(otherUse.formatted(Pattern.quote(column.name())))
        .matcher(expressions)
        .find();
  }
}
