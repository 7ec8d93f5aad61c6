package dev.spoor.dialect.mysql.binlog;

import dev.spoor.jdbc.log.LogImageCodec;
import dev.spoor.model.Row;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/**
 * Spills a {@link RawImage} undecoded, after the index of its mapper. One instance serves one pull.
 */
final class RawImageCodec implements LogImageCodec {
  /** The default codec starts with the number of values, which is never negative. */
  private static final byte RAW_START = -1;

  private static final int HEADER_BYTES = 1 + Integer.BYTES;

  private final List<ImageMapper> mappers = new ArrayList<>();

  @Override
  public byte[] encodeImage(Row image) {
    if (!(image instanceof RawImage raw)) {
      return DEFAULT.encodeImage(image);
    } else if (mappers.isEmpty() || !mappers.get(mappers.size() - 1).equals(raw.mapper())) {
      mappers.add(raw.mapper());
    }
    return ByteBuffer.allocate(HEADER_BYTES + raw.bytes().length)
        .put(RAW_START)
        .putInt(mappers.size() - 1)
        .put(raw.bytes())
        .array();
  }

  @Override
  public Row decodeImage(byte[] bytes) {
    return bytes[0] == RAW_START
        ? mappers
            .get(ByteBuffer.wrap(bytes).getInt(1))
            .decodeImage(new ByteCursor(bytes, HEADER_BYTES, bytes.length))
        : DEFAULT.decodeImage(bytes);
  }
}
