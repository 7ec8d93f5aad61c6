package dev.spoor.model;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.function.Consumer;

/** Encodes text in memory that is proportional to the result. */
public final class Utf8 {
  private static final int CHUNK_LENGTH = 1 << 18;

  private Utf8() {}

  /** Equals {@link String#getBytes}, which allocates three more bytes for each character. */
  public static byte[] encodeText(String text) {
    if (text.length() <= CHUNK_LENGTH) {
      return text.getBytes(UTF_8);
    }
    int[] byteCount = {0};
    forEachChunk(text, chunk -> byteCount[0] += chunk.length);
    ByteBuffer bytes = ByteBuffer.allocate(byteCount[0]);
    forEachChunk(text, bytes::put);
    return bytes.array();
  }

  private static void forEachChunk(String text, Consumer<byte[]> consumer) {
    for (int start = 0; start < text.length(); ) {
      int end = Math.min(text.length(), start + CHUNK_LENGTH);
      if (end < text.length() && Character.isHighSurrogate(text.charAt(end - 1))) {
        end--;
      }
      consumer.accept(text.substring(start, end).getBytes(UTF_8));
      start = end;
    }
  }
}
