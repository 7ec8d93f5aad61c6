package dev.spoor.model;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.io.JsonStringEncoder;
import com.fasterxml.jackson.core.io.NumberOutput;
import java.util.Arrays;
import java.util.stream.IntStream;

/** A reusable buffer of JSON text in UTF-8. */
public final class JsonBuffer {
  private static final int MAX_LONG_LENGTH = 20;

  /** The JSON form of each ASCII character. */
  private static final byte[][] ESCAPES =
      IntStream.range(0, 128)
          .mapToObj(code -> JsonStringEncoder.getInstance().quoteAsUTF8(Character.toString(code)))
          .toArray(byte[][]::new);

  private byte[] bytes = new byte[256];
  private int size;

  void clear() {
    size = 0;
  }

  void append(char asciiCharacter) {
    reserve(1);
    bytes[size++] = (byte) asciiCharacter;
  }

  void append(long number) {
    reserve(MAX_LONG_LENGTH);
    size = NumberOutput.outputLong(number, bytes, size);
  }

  void append(String json) {
    append(Utf8.encodeText(json));
  }

  void append(byte[] json) {
    append(json, 0, json.length);
  }

  private void append(byte[] json, int start, int end) {
    reserve(end - start);
    System.arraycopy(json, start, bytes, size, end - start);
    size += end - start;
  }

  /** Appends the UTF-8 text from {@code start} to {@code end}, exclusive, as a JSON string. */
  void appendQuoted(byte[] text, int start, int end) {
    // Otherwise an escape or the closing quote would double a buffer that a large value has just
    // filled.
    reserve(end - start + (end - start) / 8);
    append('"');
    int plainStart = start;
    for (int i = start; i < end; i++) {
      byte code = text[i];
      if (code == '\\' || code == '"' || (code < ' ' && code >= 0)) {
        append(text, plainStart, i);
        append(ESCAPES[code]);
        plainStart = i + 1;
      }
    }
    append(text, plainStart, end);
    append('"');
  }

  private void reserve(int length) {
    if (length > bytes.length - size) {
      bytes = Arrays.copyOf(bytes, Math.max(size + length, 2 * bytes.length));
    }
  }

  byte[] toByteArray() {
    return Arrays.copyOf(bytes, size);
  }

  @Override
  public String toString() {
    return new String(bytes, 0, size, UTF_8);
  }
}
