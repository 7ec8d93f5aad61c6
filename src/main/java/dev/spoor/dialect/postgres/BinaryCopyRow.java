package dev.spoor.dialect.postgres;

import dev.spoor.jdbc.spi.WriteSpec;
import dev.spoor.model.Row;
import dev.spoor.model.RowCodec;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.postgresql.util.ByteConverter;

/** One row of COPY's binary format: a count of fields, then each field's length and bytes. */
final class BinaryCopyRow implements Row {
  /** The signature, no flags and no extension. */
  static final byte[] HEADER =
      Arrays.copyOf("PGCOPY\n\377\r\n".getBytes(StandardCharsets.ISO_8859_1), 19);

  static final byte[] TRAILER = {-1, -1};
  static final int FIRST_FIELD = Short.BYTES;

  final byte[] tuple;
  final List<BinaryTypeCodec> codecs;

  BinaryCopyRow(byte[] tuple, List<BinaryTypeCodec> codecs) {
    this.tuple = tuple;
    this.codecs = codecs;
  }

  /**
   * Returns the codecs of the columns of {@code spec}, if all {@code rows} are encoded with them.
   */
  static Optional<List<BinaryTypeCodec>> findCodecs(WriteSpec spec, List<Row> rows) {
    List<BinaryTypeCodec> expected = BinaryTypeCodec.forColumns(spec.columns()).orElse(null);
    for (Row row : rows) {
      if (!(row instanceof BinaryCopyRow binary) || !binary.codecs.equals(expected)) {
        return Optional.empty();
      }
      // The rows of one query share their list, which makes the next comparison an identity check.
      expected = binary.codecs;
    }
    return Optional.ofNullable(expected);
  }

  /** Returns the exclusive end offset of the field at {@code start}. */
  static int findFieldEnd(byte[] tuple, int start) {
    return start + Integer.BYTES + Math.max(0, ByteConverter.int4(tuple, start));
  }

  @Override
  public @Nullable Object[] values() {
    @Nullable Object[] values = new Object[codecs.size()];
    for (int i = 0, start = FIRST_FIELD; i < values.length; i++) {
      values[i] = decodeField(i, start);
      start = findFieldEnd(tuple, start);
    }
    return values;
  }

  @Override
  public @Nullable Object get(int index) {
    int start = FIRST_FIELD;
    for (int i = 0; i < index; i++) {
      start = findFieldEnd(tuple, start);
    }
    return decodeField(index, start);
  }

  @Override
  public void visitValues(Visitor visitor) {
    for (int i = 0, start = FIRST_FIELD; i < codecs.size(); i++) {
      int end = findFieldEnd(tuple, start);
      if (codecs.get(i) == BinaryTypeCodec.TEXT && end > start + Integer.BYTES) {
        visitor.visitText(i, tuple, start + Integer.BYTES, end);
      } else {
        visitor.visitValue(i, decodeField(i, start));
      }
      start = end;
    }
  }

  @Override
  public boolean isValidated() {
    return true;
  }

  @Override
  public int estimateBytes() {
    return 40 + tuple.length;
  }

  @Override
  public long computeDigest() {
    return RowCodec.computeDigest(tuple);
  }

  private @Nullable Object decodeField(int index, int start) {
    int length = ByteConverter.int4(tuple, start);
    return length < 0 ? null : codecs.get(index).decode(tuple, start + Integer.BYTES, length);
  }
}
