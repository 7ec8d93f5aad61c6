package dev.spoor.dialect.postgres;

import static java.util.stream.Collectors.joining;

import dev.spoor.error.ConfigurationException;
import dev.spoor.model.Row;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.postgresql.util.PGBinaryObject;
import org.postgresql.util.PGobject;

/** One column of a batch, as a statement parameter in the binary array format. */
final class ArrayParameter extends PGobject implements PGBinaryObject {
  /** The value of the driver's {@code binaryTransferEnable} property. */
  static final String BINARY_TYPES =
      Stream.of(BinaryTypeCodec.values()).map(codec -> codec + "_ARRAY").collect(joining(","));

  private static final long serialVersionUID = 1;
  private final transient ByteBuffer array;

  /** Writes the array header: one dimension, nullable, lower bound 1. */
  private ArrayParameter(BinaryTypeCodec codec, int elementCount, int byteCount) {
    this.array =
        ByteBuffer.allocate(5 * Integer.BYTES + byteCount)
            .putInt(1)
            .putInt(1)
            .putInt(codec.oid)
            .putInt(elementCount)
            .putInt(1);
    setType("_" + codec.getTypeName());
  }

  /** Transposes {@link BinaryCopyRow}s, whose fields have the encoding of array elements. */
  static List<ArrayParameter> ofTuples(List<Row> rows, List<BinaryTypeCodec> codecs) {
    byte[][] tuples = rows.stream().map(row -> ((BinaryCopyRow) row).tuple).toArray(byte[][]::new);
    int[] starts = new int[tuples.length];
    int[] ends = new int[tuples.length];
    Arrays.fill(starts, BinaryCopyRow.FIRST_FIELD);
    List<ArrayParameter> columns = new ArrayList<>();
    for (BinaryTypeCodec codec : codecs) {
      int byteCount = 0;
      for (int i = 0; i < tuples.length; i++) {
        ends[i] = BinaryCopyRow.findFieldEnd(tuples[i], starts[i]);
        byteCount += ends[i] - starts[i];
      }
      ArrayParameter column = new ArrayParameter(codec, tuples.length, byteCount);
      for (int i = 0; i < tuples.length; i++) {
        column.array.put(tuples[i], starts[i], ends[i] - starts[i]);
        starts[i] = ends[i];
      }
      columns.add(column);
    }
    return columns;
  }

  /** Transposes rows of any type into text arrays. */
  static List<ArrayParameter> ofLines(List<Row> rows, int columnCount) {
    byte[][] lines = rows.stream().map(TextCopyRow::encodeLine).toArray(byte[][]::new);
    int[] starts = new int[lines.length];
    int[] ends = new int[lines.length];
    List<ArrayParameter> columns = new ArrayList<>();
    while (columns.size() < columnCount) {
      int byteCount = 0;
      for (int i = 0; i < lines.length; i++) {
        ends[i] = TextCopyRow.findFieldEnd(lines[i], starts[i]);
        byteCount += Integer.BYTES + ends[i] - starts[i];
      }
      ArrayParameter column = new ArrayParameter(BinaryTypeCodec.TEXT, lines.length, byteCount);
      for (int i = 0; i < lines.length; i++) {
        column.addText(lines[i], starts[i], ends[i]);
        starts[i] = ends[i] + 1;
      }
      columns.add(column);
    }
    return columns;
  }

  private void addText(byte[] line, int start, int end) {
    if (TextCopyRow.isNull(line, start)) {
      array.putInt(-1);
      return;
    }
    byte[] out = array.array();
    int valueStart = array.position() + Integer.BYTES;
    int next = valueStart;
    for (int offset = start; offset < end; offset++) {
      out[next++] = line[offset] == '\\' ? TextCopyRow.unescape(line[++offset]) : line[offset];
    }
    array.putInt(next - valueStart).position(next);
  }

  @Override
  public void setByteValue(byte[] bytes, int offset) {
    throw new IllegalStateException("ArrayParameter is write-only");
  }

  @Override
  public String getValue() {
    throw new ConfigurationException(
        "the target's address disables binary transfer",
        "Remove binaryTransfer and preferQueryMode from the address.");
  }

  @Override
  public int lengthInBytes() {
    return array.position();
  }

  @Override
  public void toBytes(byte[] bytes, int offset) {
    array.get(0, bytes, offset, array.position());
  }
}
