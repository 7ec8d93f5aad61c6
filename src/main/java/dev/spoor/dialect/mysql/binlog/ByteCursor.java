package dev.spoor.dialect.mysql.binlog;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import java.util.Objects;
import java.util.zip.DataFormatException;
import java.util.zip.Inflater;

/** Reads the numbers and strings of an event. A read past the end throws. */
final class ByteCursor {
  private final byte[] bytes;
  private final int end;
  private int index;

  ByteCursor(byte[] bytes) {
    this(bytes, 0, bytes.length);
  }

  ByteCursor(byte[] bytes, int index, int end) {
    this.bytes = bytes;
    this.index = index;
    this.end = end;
  }

  byte[] getArray() {
    return bytes;
  }

  int getIndex() {
    return index;
  }

  int countRemaining() {
    return end - index;
  }

  /** Returns the index of the first skipped byte. */
  int skipBytes(int count) {
    int start = Objects.checkFromIndexSize(index, count, end);
    index += count;
    return start;
  }

  int readByte() {
    return bytes[skipBytes(1)] & 0xff;
  }

  long readLittleEndian(int byteCount) {
    int start = skipBytes(byteCount);
    long value = 0;
    for (int i = index - 1; i >= start; i--) {
      value = value << 8 | (bytes[i] & 0xff);
    }
    return value;
  }

  long readSignedLittleEndian(int byteCount) {
    int shift = Long.SIZE - Byte.SIZE * byteCount;
    return readLittleEndian(byteCount) << shift >> shift;
  }

  long readBigEndian(int byteCount) {
    long value = 0;
    for (int i = skipBytes(byteCount); i < index; i++) {
      value = value << 8 | (bytes[i] & 0xff);
    }
    return value;
  }

  /** Reads the protocol's length-encoded integer. */
  int readPackedInt() {
    int first = readByte();
    return first < 252
        ? first
        : Math.toIntExact(readLittleEndian(first == 252 ? 2 : first == 253 ? 3 : 8));
  }

  byte[] readBytes(int count) {
    int start = skipBytes(count);
    return Arrays.copyOfRange(bytes, start, index);
  }

  String readUtf8(int byteCount) {
    return new String(bytes, skipBytes(byteCount), byteCount, UTF_8);
  }

  ByteCursor readSlice(int byteCount) {
    int start = skipBytes(byteCount);
    return new ByteCursor(bytes, start, index);
  }

  /** Tests a bit of the bitmap that starts at {@code bitmapIndex} of the array. */
  boolean isBitSet(int bitmapIndex, int bit) {
    return (bytes[bitmapIndex + (bit >> 3)] >> (bit & 7) & 1) != 0;
  }

  /**
   * Inflates the remaining bytes, which are an event or a column value that MariaDB compressed.
   *
   * @return at most the first {@code maxBytes} of the content
   */
  ByteCursor inflateRemaining(int maxBytes) {
    int header = countRemaining() == 0 ? 0 : readByte();
    if (header == 0) {
      return readSlice(countRemaining());
    }
    byte[] content = new byte[(int) Math.min(readBigEndian(header & 7), maxBytes)];
    Inflater inflater = new Inflater((header & 8) != 0);
    try {
      int byteCount = countRemaining();
      inflater.setInput(bytes, skipBytes(byteCount), byteCount);
      if (inflater.inflate(content) != content.length) {
        throw new DataFormatException("the content is shorter than its header states");
      }
      return new ByteCursor(content);
    } catch (DataFormatException e) {
      throw new IllegalArgumentException("invalid compressed data in the binary log", e);
    } finally {
      inflater.end();
    }
  }
}
