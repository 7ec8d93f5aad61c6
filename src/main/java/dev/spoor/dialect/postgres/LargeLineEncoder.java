package dev.spoor.dialect.postgres;

import dev.spoor.model.Utf8;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/** Encodes a large row in COPY's text format, without intermediate strings. */
final class LargeLineEncoder {
  private static final String ESCAPED_CHARACTERS = "\\\t\n\r";
  private static final String ESCAPE_LETTERS = "\\tnr";
  private static final HexFormat HEX = HexFormat.of();

  private LargeLineEncoder() {}

  static byte[] encodeLine(@Nullable Object[] values) {
    int[] byteCount = {0};
    writeLine(values, character -> byteCount[0]++);
    ByteBuffer line = ByteBuffer.allocate(byteCount[0]);
    writeLine(values, character -> line.put((byte) character));
    return line.array();
  }

  private static void writeLine(@Nullable Object[] values, IntConsumer output) {
    for (int i = 0; i < values.length; i++) {
      Object value = values[i];
      if (value == null) {
        "\\N".chars().forEach(output);
      } else if (value instanceof byte[] bytes) {
        "\\\\x".chars().forEach(output);
        for (byte each : bytes) {
          output.accept(HEX.toHighHexDigit(each));
          output.accept(HEX.toLowHexDigit(each));
        }
      } else {
        writeEscaped(Utf8.encodeText(TextCopyRow.formatValue(value)), output);
      }
      output.accept(i == values.length - 1 ? '\n' : '\t');
    }
  }

  private static void writeEscaped(byte[] text, IntConsumer output) {
    for (byte each : text) {
      int index =
          each == '\\' || (each >= 0 && each <= '\r') ? ESCAPED_CHARACTERS.indexOf(each) : -1;
      if (index >= 0) {
        output.accept('\\');
      }
      output.accept(index >= 0 ? ESCAPE_LETTERS.charAt(index) : each);
    }
  }
}
