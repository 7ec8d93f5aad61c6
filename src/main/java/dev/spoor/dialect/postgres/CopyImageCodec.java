package dev.spoor.dialect.postgres;

import dev.spoor.jdbc.log.LogImageCodec;
import dev.spoor.jdbc.log.LogTable;
import dev.spoor.model.Column;
import dev.spoor.model.Row;
import dev.spoor.model.TypeCategory;
import java.util.Arrays;
import java.util.List;
import org.apache.commons.lang3.ArrayUtils;

/** Spills an image in the format of COPY, so that it reaches a PostgreSQL target undecoded. */
@SuppressWarnings("ArrayRecordComponent")
record CopyImageCodec(List<BinaryTypeCodec> codecs, TypeCategory[] categories)
    implements LogImageCodec {
  /** A binary tuple starts with its field count, whose first byte is 0. No text has a NUL. */
  private static final byte BINARY_START = 0;

  /** Starts decoded values. UTF-8 has no such byte. */
  private static final byte VALUES_START = -1;

  static CopyImageCodec of(LogTable table) {
    return new CopyImageCodec(
        BinaryTypeCodec.forColumns(table.columns()).orElse(List.of()),
        table.columns().stream().map(Column::getCategory).toArray(TypeCategory[]::new));
  }

  @Override
  public byte[] encodeImage(Row image) {
    if (image instanceof BinaryCopyRow binary) {
      return binary.tuple;
    }
    return image instanceof TextCopyRow
        ? TextCopyRow.encodeLine(image)
        : ArrayUtils.insert(0, DEFAULT.encodeImage(image), VALUES_START);
  }

  @Override
  public Row decodeImage(byte[] bytes) {
    return switch (bytes[0]) {
      case BINARY_START -> new BinaryCopyRow(bytes, codecs);
      case VALUES_START -> DEFAULT.decodeImage(Arrays.copyOfRange(bytes, 1, bytes.length));
      default -> new TextCopyRow(bytes, categories);
    };
  }
}
