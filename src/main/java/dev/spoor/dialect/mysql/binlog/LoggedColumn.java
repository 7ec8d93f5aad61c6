package dev.spoor.dialect.mysql.binlog;

import com.github.shyiko.mysql.binlog.event.deserialization.ColumnType;

/**
 * How a row image stores one column.
 *
 * @param prefixBytes the size of the length that precedes each value, or 0 for a fixed size
 * @param fixedBytes the size of each value if there is no prefix
 * @param precision the digits of a decimal, or the size of a BINARY
 * @param scale the digits after the point, of a decimal or of seconds
 */
record LoggedColumn(
    ColumnType type,
    int prefixBytes,
    int fixedBytes,
    int precision,
    int scale,
    boolean compressed) {
  /** The hidden column of MySQL's multi-valued index. */
  private static final int TYPED_ARRAY = 20;

  private static final int COMPRESSED_BLOB = 140;
  private static final int COMPRESSED_VARCHAR = 141;

  /**
   * Reads the metadata of a column of the type {@code code} from a table map.
   *
   * @throws IllegalArgumentException if the type is unknown
   */
  static LoggedColumn parse(int code, ByteCursor metadata) {
    if (code == TYPED_ARRAY) {
      int elementCode = metadata.readByte();
      if (parse(elementCode, metadata).type == ColumnType.VARCHAR) {
        metadata.skipBytes(1);
      }
      return withPrefix(ColumnType.JSON, 4, false);
    }
    boolean compressed = code == COMPRESSED_BLOB || code == COMPRESSED_VARCHAR;
    ColumnType type =
        compressed
            ? code == COMPRESSED_BLOB ? ColumnType.BLOB : ColumnType.VARCHAR
            : ColumnType.byCode(code);
    if (type == null) {
      throw new IllegalArgumentException("unknown column type " + code);
    }
    return switch (type) {
      case TINY, YEAR -> withSize(type, 1);
      case SHORT -> withSize(type, 2);
      case INT24, DATE, TIME -> withSize(type, 3);
      case LONG, TIMESTAMP -> withSize(type, 4);
      case LONGLONG, DATETIME -> withSize(type, 8);
      case FLOAT, DOUBLE -> withSize(type, metadata.readByte());
      case TIME_V2 -> withFraction(type, 3, metadata.readByte());
      case TIMESTAMP_V2 -> withFraction(type, 4, metadata.readByte());
      case DATETIME_V2 -> withFraction(type, 5, metadata.readByte());
      case BIT -> withSize(type, Integer.signum(metadata.readByte()) + metadata.readByte());
      case NEWDECIMAL -> parseDecimal(metadata.readByte(), metadata.readByte());
      case VARCHAR -> withPrefix(type, metadata.readLittleEndian(2) > 255 ? 2 : 1, compressed);
      case BLOB, JSON, GEOMETRY, VECTOR -> withPrefix(type, metadata.readByte(), compressed);
      case STRING -> parseString(metadata.readByte(), metadata.readByte());
      default -> throw new IllegalArgumentException("unsupported column type " + type);
    };
  }

  /** The first byte has the real type, in which a long CHAR inverts two bits of its length. */
  private static LoggedColumn parseString(int realCode, int byteCount) {
    return realCode == ColumnType.ENUM.getCode() || realCode == ColumnType.SET.getCode()
        ? withSize(ColumnType.byCode(realCode), byteCount)
        : new LoggedColumn(
            ColumnType.STRING, (realCode & 0x30) == 0x30 ? 1 : 2, 0, byteCount, 0, false);
  }

  private static LoggedColumn parseDecimal(int precision, int scale) {
    int byteCount = countDigitBytes(precision - scale) + countDigitBytes(scale);
    return new LoggedColumn(ColumnType.NEWDECIMAL, 0, byteCount, precision, scale, false);
  }

  /** Nine digits take four bytes. */
  private static int countDigitBytes(int digitCount) {
    return digitCount / 9 * 4 + (digitCount % 9 + 1) / 2;
  }

  private static LoggedColumn withSize(ColumnType type, int byteCount) {
    return new LoggedColumn(type, 0, byteCount, 0, 0, false);
  }

  private static LoggedColumn withFraction(ColumnType type, int byteCount, int scale) {
    return new LoggedColumn(type, 0, byteCount + (scale + 1) / 2, 0, scale, false);
  }

  private static LoggedColumn withPrefix(ColumnType type, int prefixBytes, boolean compressed) {
    return new LoggedColumn(type, prefixBytes, 0, 0, 0, compressed);
  }

  /** Consumes a value's prefix, and returns the size of the value that follows. */
  int readLength(ByteCursor image) {
    return prefixBytes == 0 ? fixedBytes : (int) image.readLittleEndian(prefixBytes);
  }
}
