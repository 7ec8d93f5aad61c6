package dev.spoor.dialect.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.spoor.jdbc.log.LogHandler;
import dev.spoor.jdbc.log.LogTable;
import dev.spoor.model.Column;
import dev.spoor.model.Row;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.stream.IntStream;
import org.postgresql.util.ByteConverter;

/** Turns the tuples of one relation into images in the format of COPY, without decoding a value. */
final class RelationDecoder {
  /** Field lengths that stand for a null, and for a value that the message lacks. */
  private static final int NULL = -1;

  private static final int MISSING = -2;
  private static final BitSet NONE_MISSING = new BitSet();

  /** {@code moneyScale} is the number of decimal places in the server's currency. */
  record Format(boolean isBinary, boolean isSqlAscii, int moneyScale) {}

  /** {@code isIdentity} if an old tuple has the field's value. */
  record Field(String name, int typeOid, boolean isIdentity) {}

  /** A relation as a message describes it. */
  record Layout(int oid, String schema, String name, List<Field> fields) {
    static Layout parse(ByteBuffer message) {
      int oid = message.getInt();
      String schema = readText(message);
      String name = readText(message);
      // The kind of replica identity.
      message.get();
      List<Field> fields = new ArrayList<>();
      for (int remaining = message.getShort(); remaining > 0; remaining--) {
        boolean isIdentity = (message.get() & 1) != 0;
        fields.add(new Field(readText(message), message.getInt(), isIdentity));
        message.getInt();
      }
      return new Layout(oid, schema, name, fields);
    }

    private static String readText(ByteBuffer message) {
      ByteArrayOutputStream text = new ByteArrayOutputStream();
      for (byte next = message.get(); next != 0; next = message.get()) {
        text.write(next);
      }
      return text.toString(UTF_8);
    }
  }

  /** The offset and length of each field of a tuple. The last two stand for NULL and MISSING. */
  private static final class Tuple {
    final int[] starts;
    final int[] lengths;

    Tuple(int fieldCount) {
      starts = new int[fieldCount + 2];
      lengths = new int[fieldCount + 2];
      lengths[fieldCount] = NULL;
      lengths[fieldCount + 1] = MISSING;
    }

    /** Returns the offset after the tuple at {@code offset}. */
    int parseFields(byte[] message, int offset) {
      int next = offset + Short.BYTES;
      for (int i = 0; i < starts.length - 2; i++) {
        byte kind = message[next++];
        if (kind == 'n' || kind == 'u') {
          lengths[i] = kind == 'n' ? NULL : MISSING;
        } else {
          lengths[i] = ByteConverter.int4(message, next);
          starts[i] = next + Integer.BYTES;
          next = starts[i] + lengths[i];
        }
      }
      return next;
    }
  }

  private final LogTable table;
  private final ImageBuilder images;
  private final boolean[] isIdentity;

  /** For each column of an image, its index in a {@link Tuple}. */
  private final int[] fieldIndexes;

  private final int[] keyFieldIndexes;
  private final Tuple oldTuple;
  private final Tuple newTuple;

  RelationDecoder(ExpectedRelation expected, Layout layout, Format format, long startLsn) {
    List<Field> fields = layout.fields();
    this.table = expected.table();
    this.isIdentity = new boolean[fields.size()];
    for (int i = 0; i < isIdentity.length; i++) {
      isIdentity[i] = fields.get(i).isIdentity();
    }
    this.fieldIndexes = findFields(table.columns(), expected, fields);
    boolean isOutdated = expected.isOutdatedForMirror(fields);
    for (int i = 0; i < fieldIndexes.length; i++) {
      Column column = table.columns().get(i);
      if (isOutdated
          || (fieldIndexes[i] < fields.size()
              && fields.get(fieldIndexes[i]).name().equals(column.name())
              && expected.mayBeExcluded(column, fields, startLsn))) {
        fieldIndexes[i] = fields.size() + 1;
      }
    }
    this.keyFieldIndexes = findFields(table.table().listKeyColumns(), expected, fields);
    this.images =
        new ImageBuilder(
            table,
            format,
            IntStream.range(0, fieldIndexes.length)
                .map(
                    i ->
                        fieldIndexes[i] >= fields.size()
                                || expected.matchesType(
                                    table.columns().get(i), fields.get(fieldIndexes[i]))
                            ? 0
                            : fields.get(fieldIndexes[i]).typeOid())
                .toArray());
    this.oldTuple = new Tuple(fields.size());
    this.newTuple = new Tuple(fields.size());
  }

  /** A change from before a column was added has null for it. */
  private static int[] findFields(
      List<Column> columns, ExpectedRelation expected, List<Field> fields) {
    int[] indexes = expected.findFields(columns, fields);
    Arrays.setAll(
        indexes,
        i ->
            indexes[i] >= 0
                ? indexes[i]
                : fields.size() + (columns.get(i).hasFlag(Column.Flag.GENERATED) ? 1 : 0));
    return indexes;
  }

  LogTable getTable() {
    return table;
  }

  /** Decodes the insert, update or delete at {@code offset}. */
  void decodeChange(byte[] message, int offset, LogHandler handler) {
    byte type = message[offset];
    int next = offset + 1 + Integer.BYTES;
    boolean hasOldTuple = message[next] != 'N';
    if (hasOldTuple) {
      next = oldTuple.parseFields(message, next + 1);
    }
    if (type != 'D') {
      newTuple.parseFields(message, next + 1);
    }
    if (type == 'I') {
      handler.changeRow(table, null, buildImage(message, newTuple));
      return;
    }
    for (int i = 0; i < isIdentity.length; i++) {
      if (!isIdentity[i]) {
        oldTuple.lengths[i] = MISSING;
      } else if (!hasOldTuple) {
        copyField(newTuple, oldTuple, i);
      } else if (type == 'U' && newTuple.lengths[i] == MISSING) {
        // An unchanged TOAST value.
        copyField(oldTuple, newTuple, i);
      }
    }
    Row after = type == 'D' ? null : buildImage(message, newTuple);
    handler.changeRow(
        table,
        after != null && !table.needsOldValues() && keepsKey(message)
            ? after
            : buildImage(message, oldTuple),
        after);
  }

  private static void copyField(Tuple from, Tuple to, int index) {
    to.starts[index] = from.starts[index];
    to.lengths[index] = from.lengths[index];
  }

  private boolean keepsKey(byte[] message) {
    for (int i : keyFieldIndexes) {
      int length = oldTuple.lengths[i];
      if (length < 0
          || length != newTuple.lengths[i]
          || !Arrays.equals(
              message,
              oldTuple.starts[i],
              oldTuple.starts[i] + length,
              message,
              newTuple.starts[i],
              newTuple.starts[i] + length)) {
        return false;
      }
    }
    return true;
  }

  private Row buildImage(byte[] message, Tuple tuple) {
    BitSet missing = NONE_MISSING;
    for (int i = 0; i < fieldIndexes.length; i++) {
      int length = tuple.lengths[fieldIndexes[i]];
      if (length == MISSING) {
        missing = missing.isEmpty() ? new BitSet() : missing;
        missing.set(i);
      }
      images.setField(i, tuple.starts[fieldIndexes[i]], length);
    }
    return images.buildImage(message, missing);
  }
}
