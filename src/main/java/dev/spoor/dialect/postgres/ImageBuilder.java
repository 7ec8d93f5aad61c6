package dev.spoor.dialect.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.spoor.jdbc.log.LogTable;
import dev.spoor.jdbc.log.PartialRow;
import dev.spoor.model.Column;
import dev.spoor.model.ColumnType;
import dev.spoor.model.Row;
import dev.spoor.model.TypeCategory;
import dev.spoor.model.ValueConversionException;
import dev.spoor.model.ValueConverter;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.BitSet;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;
import org.postgresql.util.ByteConverter;

/** Copies fields of a {@code pgoutput} message into a row of one table. Reused for each row. */
final class ImageBuilder {
  private final LogTable table;
  private final RelationDecoder.Format format;
  private final CopyImageCodec rowTypes;
  private final int[] formerTypeOids;
  private final boolean needsConversion;
  private final int[] starts;
  private final int[] lengths;

  /** {@code formerTypeOids} has each field's type if that is not its column's any more, else 0. */
  ImageBuilder(LogTable table, RelationDecoder.Format format, int[] formerTypeOids) {
    this.table = table;
    this.format = format;
    this.rowTypes = CopyImageCodec.of(table);
    this.formerTypeOids = formerTypeOids;
    this.needsConversion =
        formerTypeOids.length == 0
            || Arrays.stream(formerTypeOids).anyMatch(oid -> oid != 0)
            || table.columns().stream().anyMatch(ImageBuilder::isMoney);
    this.starts = new int[formerTypeOids.length];
    this.lengths = new int[formerTypeOids.length];
  }

  private static boolean isMoney(Column column) {
    return column.type().declared().equals("money");
  }

  /** A negative {@code length} stands for null. */
  void setField(int index, int start, int length) {
    starts[index] = start;
    lengths[index] = length;
  }

  /** {@code missing} is not modified. */
  Row buildImage(byte[] message, BitSet missing) {
    if (needsConversion) {
      return convertFields(message, (BitSet) missing.clone());
    }
    return PartialRow.wrapRow(
        format.isBinary()
            ? buildTuple(message)
            : buildLine(message, 0, starts.length, rowTypes.categories()),
        missing);
  }

  private Row buildTuple(byte[] message) {
    int size = BinaryCopyRow.FIRST_FIELD;
    for (int length : lengths) {
      size += Integer.BYTES + Math.max(0, length);
    }
    byte[] tuple = new byte[size];
    ByteConverter.int2(tuple, 0, lengths.length);
    for (int i = 0, next = BinaryCopyRow.FIRST_FIELD; i < lengths.length; i++) {
      if (lengths[i] < 0) {
        ByteConverter.int4(tuple, next, -1);
        next += Integer.BYTES;
      } else {
        // The message also has each value's length before it.
        System.arraycopy(
            message, starts[i] - Integer.BYTES, tuple, next, Integer.BYTES + lengths[i]);
        next += Integer.BYTES + lengths[i];
      }
    }
    return new BinaryCopyRow(tuple, rowTypes.codecs());
  }

  /** Returns a row of the fields from {@code first} to {@code end}, exclusive. */
  private Row buildLine(byte[] message, int first, int end, TypeCategory[] categories) {
    int size = 0;
    for (int i = first; i < end; i++) {
      size += lengths[i] < 0 ? 3 : lengths[i] + 1;
      for (int offset = starts[i]; offset < starts[i] + lengths[i]; offset++) {
        size += findEscape(message[offset]) == 0 ? 0 : 1;
      }
    }
    byte[] line = new byte[size];
    int next = 0;
    for (int i = first; i < end; i++) {
      if (lengths[i] < 0) {
        line[next++] = '\\';
        line[next++] = 'N';
      }
      for (int offset = starts[i]; offset < starts[i] + lengths[i]; offset++) {
        byte escape = findEscape(message[offset]);
        if (escape != 0) {
          line[next++] = '\\';
        }
        line[next++] = escape == 0 ? message[offset] : escape;
      }
      line[next++] = (byte) (i == end - 1 ? '\n' : '\t');
    }
    return format.isSqlAscii()
        ? SqlAsciiText.parseLine(line, categories)
        : new TextCopyRow(line, categories);
  }

  /** Returns the letter that follows a backslash in place of {@code value}, or 0. */
  private static byte findEscape(byte value) {
    return switch (value) {
      case '\\' -> '\\';
      case '\t' -> 't';
      case '\n' -> 'n';
      case '\r' -> 'r';
      default -> 0;
    };
  }

  private Row convertFields(byte[] message, BitSet missing) {
    @Nullable Object[] values = new Object[lengths.length];
    for (int i = 0; i < values.length; i++) {
      try {
        values[i] = lengths[i] < 0 ? null : convertField(message, i);
      } catch (ValueConversionException e) {
        missing.set(i);
      }
    }
    return PartialRow.wrapRow(Row.of(values), missing);
  }

  private @Nullable Object convertField(byte[] message, int index) {
    ColumnType type = table.columns().get(index).type();
    if (formerTypeOids[index] != 0) {
      Object value =
          format.isBinary()
              ? BinaryTypeCodec.getByOid(formerTypeOids[index])
                  .decode(message, starts[index], lengths[index])
              : requireNonNull(
                  buildLine(message, index, index + 1, new TypeCategory[] {TypeCategory.TEXT})
                      .get(0));
      return ValueConverter.convertValue(value, ColumnType.inferFromValue(value), type);
    } else if (format.isBinary()) {
      return rowTypes.codecs().get(index).decode(message, starts[index], lengths[index]);
    } else if (isMoney(table.columns().get(index))) {
      // The text has the symbol and the separators of the server's locale.
      String text = new String(message, starts[index], lengths[index], UTF_8);
      BigDecimal amount =
          new BigDecimal(text.replaceAll("[^0-9]", "")).movePointLeft(format.moneyScale());
      return StringUtils.containsAny(text, '-', '(') ? amount.negate() : amount;
    }
    return buildLine(message, index, index + 1, new TypeCategory[] {type.category()}).get(0);
  }
}
