package dev.spoor.dialect.postgres;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.spoor.model.Row;
import dev.spoor.model.RowCodec;
import dev.spoor.model.RowSizes;
import dev.spoor.model.TypeCategory;
import dev.spoor.model.ValueFormatter;
import java.math.BigDecimal;
import java.util.HexFormat;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** One line of COPY's text format. It is not decoded if source and target have the same types. */
final class TextCopyRow implements Row {
  /** Every event has a one-letter action. */
  private static final String[] LETTERS =
      IntStream.range(0, 128).mapToObj(Character::toString).toArray(String[]::new);

  private final byte[] line;
  private final TypeCategory[] categories;

  TextCopyRow(byte[] line, TypeCategory[] categories) {
    this.line = line;
    this.categories = categories;
  }

  static byte[] encodeLine(Row row) {
    if (row instanceof TextCopyRow textRow) {
      return textRow.line;
    } else if (row.estimateBytes() > RowSizes.LARGE_ROW_BYTES) {
      return LargeLineEncoder.encodeLine(row.values());
    }
    @Nullable Object[] values = row.values();
    // Few values need escapes, and it is quicker to count such bytes in the finished line.
    byte[] line = encodeLine(values, UnaryOperator.identity());
    int special = 0;
    for (byte each : line) {
      special += each == '\\' || (each >= 0 && each <= '\r') ? 1 : 0;
    }
    for (Object value : values) {
      special -= value == null ? 2 : 1;
    }
    return special == 0 ? line : encodeLine(values, TextCopyRow::escape);
  }

  private static byte[] encodeLine(@Nullable Object[] values, UnaryOperator<String> escape) {
    StringBuilder line = new StringBuilder(256);
    for (Object value : values) {
      if (value instanceof Long number) {
        line.append(number.longValue());
      } else {
        line.append(value == null ? "\\N" : escape.apply(formatValue(value)));
      }
      line.append('\t');
    }
    line.setCharAt(line.length() - 1, '\n');
    return line.toString().getBytes(UTF_8);
  }

  private static String escape(String text) {
    return text.replace("\\", "\\\\")
        .replace("\t", "\\t")
        .replace("\n", "\\n")
        .replace("\r", "\\r");
  }

  /** Formats {@code value} in PostgreSQL's text input syntax. */
  static String formatValue(Object value) {
    return value instanceof byte[] bytes
        ? "\\x" + HexFormat.of().formatHex(bytes)
        : ValueFormatter.formatExact(value);
  }

  /** Returns the offset of the delimiter after the field at {@code start}. */
  static int findFieldEnd(byte[] line, int start) {
    int end = start;
    while (line[end] != '\t' && line[end] != '\n') {
      end++;
    }
    return end;
  }

  static boolean isNull(byte[] line, int start) {
    return line[start] == '\\' && line[start + 1] == 'N';
  }

  /** Returns the byte for the escape sequence of a backslash and {@code letter}. */
  static byte unescape(byte letter) {
    return switch (letter) {
      case 'b' -> '\b';
      case 'f' -> '\f';
      case 'n' -> '\n';
      case 'r' -> '\r';
      case 't' -> '\t';
      case 'v' -> 0x0b;
      default -> letter;
    };
  }

  @Override
  public @Nullable Object[] values() {
    @Nullable Object[] values = new Object[categories.length];
    for (int i = 0, start = 0; i < values.length; i++) {
      start = decodeField(categories[i], start, values, i) + 1;
    }
    return values;
  }

  @Override
  public @Nullable Object get(int index) {
    int start = 0;
    for (int i = 0; i < index; i++) {
      start = findFieldEnd(line, start) + 1;
    }
    @Nullable Object[] value = new Object[1];
    decodeField(categories[index], start, value, 0);
    return value[0];
  }

  @Override
  public boolean isValidated() {
    return true;
  }

  @Override
  public int estimateBytes() {
    return 40 + line.length;
  }

  @Override
  public long computeDigest() {
    return RowCodec.computeDigest(line);
  }

  /** Decodes the field at {@code start} into {@code values[index]}, and returns its end offset. */
  private int decodeField(TypeCategory category, int start, @Nullable Object[] values, int index) {
    int end = start;
    if (isNull(line, start)) {
      return start + 2;
    } else if (category == TypeCategory.INTEGER) {
      boolean negative = line[start] == '-';
      long number = 0;
      for (end += negative ? 1 : 0; line[end] >= '0'; end++) {
        number = number * 10 + (line[end] - '0');
      }
      values[index] = negative ? -number : number;
      return findFieldEnd(line, end);
    }
    // Most text is ASCII without escapes, which needs no decoding.
    while (line[end] >= ' ' && line[end] != '\\') {
      end++;
    }
    int asciiEnd = end;
    end = findFieldEnd(line, end);
    values[index] =
        parseValue(
            category,
            asciiEnd < end
                ? decodeEscapedText(start, end)
                : end - start == 1
                    ? LETTERS[line[start]]
                    : new String(line, start, end - start, ISO_8859_1));
    return end;
  }

  static Object parseValue(TypeCategory category, String text) {
    return switch (category) {
      case BOOLEAN -> text.equals("t");
      case DECIMAL ->
          Character.isDigit(text.charAt(text.length() - 1))
              ? new BigDecimal(text)
              : (Object) Double.valueOf(text);
      case FLOAT -> Float.valueOf(text);
      case DOUBLE -> Double.valueOf(text);
      case BINARY -> HexFormat.of().parseHex(text, 2, text.length());
      case INSTANT -> text.endsWith("+00") ? text + ":00" : text;
      default -> text;
    };
  }

  private String decodeEscapedText(int start, int end) {
    byte[] bytes = new byte[end - start];
    int length = 0;
    for (int i = start; i < end; i++) {
      bytes[length++] = line[i] == '\\' ? unescape(line[++i]) : line[i];
    }
    return new String(bytes, 0, length, UTF_8);
  }
}
