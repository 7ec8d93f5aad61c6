package dev.spoor.model;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import org.apache.commons.codec.digest.MurmurHash3;
import org.apache.commons.lang3.ArrayUtils;
import org.jspecify.annotations.Nullable;

/** Encodes values for spill files, hashes and stored keys. The bytes are a stored format. */
public final class RowCodec {
  private RowCodec() {}

  public static byte[] encodeValues(@Nullable Object[] values) {
    byte[][] bodies = new byte[values.length][];
    int size = Short.BYTES;
    for (int i = 0; i < values.length; i++) {
      bodies[i] = encodeBody(values[i]);
      size += 9 + bodies[i].length;
    }
    ByteBuffer out = ByteBuffer.allocate(size).putShort((short) values.length);
    for (int i = 0; i < values.length; i++) {
      Object value = values[i];
      out.put((byte) getTypeTag(value)).putLong(encodeHeader(value, bodies[i])).put(bodies[i]);
    }
    return out.array();
  }

  public static @Nullable Object[] decodeValues(ByteBuffer in) {
    @Nullable Object[] values = new Object[in.getShort()];
    for (int i = 0; i < values.length; i++) {
      byte tag = in.get();
      long header = in.getLong();
      values[i] =
          switch (tag) {
            case 'n' -> null;
            case 'b' -> header != 0;
            case 'i' -> header;
            case 'f' -> (float) Double.longBitsToDouble(header);
            case 'd' -> Double.longBitsToDouble(header);
            case 'x' -> readBytes(in, header);
            case 'm' -> new BigDecimal(new String(readBytes(in, header), UTF_8));
            case 'u' -> new InvalidValue(new String(readBytes(in, header), UTF_8));
            default -> new String(readBytes(in, header), UTF_8);
          };
    }
    return values;
  }

  public static long computeDigest(@Nullable Object[] values) {
    return computeDigest(encodeValues(values));
  }

  public static long computeDigest(byte[] bytes) {
    return MurmurHash3.hash128x64(bytes)[0];
  }

  /** Returns a hash of {@code text} as 16 hex digits. */
  public static String hashText(String text) {
    return HexFormat.of().toHexDigits(computeDigest(text.getBytes(UTF_8)));
  }

  private static char getTypeTag(@Nullable Object value) {
    if (value == null) {
      return 'n';
    } else if (value instanceof String) {
      return 's';
    } else if (value instanceof Long) {
      return 'i';
    } else if (value instanceof Boolean) {
      return 'b';
    } else if (value instanceof Float) {
      return 'f';
    } else if (value instanceof Double) {
      return 'd';
    } else if (value instanceof BigDecimal) {
      return 'm';
    }
    return value instanceof byte[] ? 'x' : 'u';
  }

  private static long encodeHeader(@Nullable Object value, byte[] body) {
    if (value instanceof Long number) {
      return number;
    } else if (value instanceof Double || value instanceof Float) {
      return Double.doubleToLongBits(((Number) value).doubleValue());
    }
    return Boolean.TRUE.equals(value) ? 1 : body.length;
  }

  private static byte[] encodeBody(@Nullable Object value) {
    if (value instanceof String || value instanceof BigDecimal) {
      return Utf8.encodeText(value.toString());
    } else if (value instanceof InvalidValue invalid) {
      return invalid.reason().getBytes(UTF_8);
    }
    return value instanceof byte[] bytes ? bytes : ArrayUtils.EMPTY_BYTE_ARRAY;
  }

  private static byte[] readBytes(ByteBuffer in, long length) {
    byte[] bytes = new byte[(int) length];
    in.get(bytes);
    return bytes;
  }
}
