package dev.spoor.jdbc.log;

import dev.spoor.model.Row;
import dev.spoor.model.RowCodec;
import java.nio.ByteBuffer;
import org.apache.commons.lang3.ArrayUtils;
import org.jspecify.annotations.Nullable;

/** Converts one table's complete row images to the bytes of a temporary file, and back. */
public interface LogImageCodec {
  /** Encodes the decoded values. A dialect overrides it to keep its wire format. */
  LogImageCodec DEFAULT = new LogImageCodec() {};

  /** Returns bytes that the caller does not modify. */
  default byte[] encodeImage(Row image) {
    return RowCodec.encodeValues(image.values());
  }

  /** Reverses {@link #encodeImage}, and may keep {@code bytes}. */
  default Row decodeImage(byte[] bytes) {
    return Row.of(RowCodec.decodeValues(ByteBuffer.wrap(bytes)));
  }

  /** Like {@link #encodeImage}, with no bytes for null. */
  default byte[] encodeOptionalImage(@Nullable Row image) {
    return image == null ? ArrayUtils.EMPTY_BYTE_ARRAY : encodeImage(image);
  }

  /** Reverses {@link #encodeOptionalImage}. */
  default @Nullable Row decodeOptionalImage(byte[] bytes) {
    return bytes.length == 0 ? null : decodeImage(bytes);
  }
}
