package dev.spoor.dialect.mysql.binlog;

import com.fasterxml.jackson.core.io.NumberOutput;
import com.github.shyiko.mysql.binlog.event.deserialization.AbstractRowsEventDataDeserializer;
import com.github.shyiko.mysql.binlog.event.deserialization.ColumnType;
import com.github.shyiko.mysql.binlog.event.deserialization.json.ValueType;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.Base64;

/**
 * Converts MySQL's binary JSON into the text that the server prints for it. The library's parser
 * omits some unsigned integers, and misreads the minutes of a timestamp.
 */
final class JsonFormatter {
  /** The server prints a double without an exponent if its point is within this many digits. */
  private static final int MAX_PLAIN_DIGITS = 15;

  private final byte[] bytes;
  private final int end;
  private final StringBuilder text = new StringBuilder();

  private JsonFormatter(byte[] bytes, int end) {
    this.bytes = bytes;
    this.end = end;
  }

  static String formatDocument(ByteCursor document) {
    if (document.countRemaining() == 0) {
      // The implicit default of a NOT NULL column.
      return "null";
    }
    var formatter =
        new JsonFormatter(document.getArray(), document.getIndex() + document.countRemaining());
    formatter.appendValue(ValueType.byCode(document.readByte()), document);
    return formatter.text.toString();
  }

  private void appendValue(ValueType type, ByteCursor value) {
    switch (type) {
      case SMALL_DOCUMENT -> appendContainer(value, 2, true);
      case LARGE_DOCUMENT -> appendContainer(value, 4, true);
      case SMALL_ARRAY -> appendContainer(value, 2, false);
      case LARGE_ARRAY -> appendContainer(value, 4, false);
      case LITERAL -> {
        int literal = value.readByte();
        text.append(literal == 0 ? "null" : literal == 1 ? "true" : "false");
      }
      case INT16 -> text.append(value.readSignedLittleEndian(2));
      case UINT16 -> text.append(value.readLittleEndian(2));
      case INT32 -> text.append(value.readSignedLittleEndian(4));
      case UINT32 -> text.append(value.readLittleEndian(4));
      case INT64 -> text.append(value.readLittleEndian(8));
      case UINT64 -> text.append(Long.toUnsignedString(value.readLittleEndian(8)));
      case DOUBLE -> text.append(formatDouble(Double.longBitsToDouble(value.readLittleEndian(8))));
      case STRING -> appendString(value.readUtf8(readLength(value)));
      case CUSTOM -> appendOpaque(value.readByte(), value.readSlice(readLength(value)));
    }
  }

  /** Offsets count from the container's start. A value that fits in an offset replaces it. */
  private void appendContainer(ByteCursor header, int offsetBytes, boolean isObject) {
    int start = header.getIndex();
    int count = (int) header.readLittleEndian(offsetBytes);
    header.skipBytes(offsetBytes);
    ByteCursor keys = header.readSlice(isObject ? count * (offsetBytes + 2) : 0);
    text.append(isObject ? '{' : '[');
    for (int i = 0; i < count; i++) {
      text.append(i == 0 ? "" : ", ");
      if (isObject) {
        ByteCursor key = followOffset(start, keys, offsetBytes);
        appendString(key.readUtf8((int) keys.readLittleEndian(2)));
        text.append(": ");
      }
      ValueType type = ValueType.byCode(header.readByte());
      boolean inlined =
          switch (type) {
            case LITERAL, INT16, UINT16 -> true;
            case INT32, UINT32 -> offsetBytes == 4;
            default -> false;
          };
      appendValue(
          type, inlined ? header.readSlice(offsetBytes) : followOffset(start, header, offsetBytes));
    }
    text.append(isObject ? '}' : ']');
  }

  private ByteCursor followOffset(int start, ByteCursor entries, int offsetBytes) {
    return new ByteCursor(bytes, start + (int) entries.readLittleEndian(offsetBytes), end);
  }

  private static int readLength(ByteCursor value) {
    int length = 0;
    for (int shift = 0; ; shift += 7) {
      int part = value.readByte();
      length |= (part & 0x7f) << shift;
      if (part < 0x80) {
        return length;
      }
    }
  }

  private void appendOpaque(int code, ByteCursor value) {
    if (code == ColumnType.NEWDECIMAL.getCode()) {
      text.append(
          AbstractRowsEventDataDeserializer.asBigDecimal(
                  value.readByte(), value.readByte(), value.readBytes(value.countRemaining()))
              .toPlainString());
    } else if (code == ColumnType.TIME.getCode()) {
      appendString(TemporalFormatter.formatPackedTime(value.readLittleEndian(8), 6));
    } else if (code == ColumnType.DATE.getCode()) {
      appendString(
          TemporalFormatter.formatPackedDatetime(value.readLittleEndian(8), 0).substring(0, 10));
    } else if (code == ColumnType.DATETIME.getCode() || code == ColumnType.TIMESTAMP.getCode()) {
      appendString(TemporalFormatter.formatPackedDatetime(value.readLittleEndian(8), 6));
    } else if (code == ColumnType.VAR_STRING.getCode()) {
      appendString(value.readUtf8(value.countRemaining()));
    } else {
      String base64 =
          Base64.getMimeEncoder(76, new byte[] {'\n'})
              .encodeToString(value.readBytes(value.countRemaining()));
      appendString("base64:type" + code + ":" + base64);
    }
  }

  private void appendString(String value) {
    text.append('"');
    for (int i = 0; i < value.length(); i++) {
      char character = value.charAt(i);
      if (character == '"' || character == '\\') {
        text.append('\\').append(character);
      } else if (character >= ' ') {
        text.append(character);
      } else {
        int escapeIndex = "\b\f\n\r\t".indexOf(character);
        text.append('\\')
            .append(
                escapeIndex < 0 ? "u%04x".formatted((int) character) : "bfnrt".charAt(escapeIndex));
      }
    }
    text.append('"');
  }

  /** Prints the fewest digits that identify {@code value}, which Java 17's own method does not. */
  private static String formatDouble(double value) {
    if (value == 0) {
      return Double.toString(value);
    }
    BigDecimal decimal = new BigDecimal(NumberOutput.toString(value, true));
    // Java prints at least two digits, as in 4.9E-324.
    BigDecimal oneDigit = decimal.round(new MathContext(1));
    decimal = (oneDigit.doubleValue() == value ? oneDigit : decimal).stripTrailingZeros();
    int pointIndex = decimal.precision() - decimal.scale();
    if (pointIndex > -MAX_PLAIN_DIGITS && (pointIndex <= MAX_PLAIN_DIGITS || decimal.scale() > 0)) {
      return decimal.toPlainString() + (decimal.scale() > 0 ? "" : ".0");
    }
    return decimal.scaleByPowerOfTen(1 - pointIndex).toPlainString() + "e" + (pointIndex - 1);
  }
}
