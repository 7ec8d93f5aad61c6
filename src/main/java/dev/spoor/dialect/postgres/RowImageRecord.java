package dev.spoor.dialect.postgres;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.spoor.model.HistoryMappings;
import dev.spoor.model.Row;
import dev.spoor.model.TypeCategory;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * A row in the text format of a record. A history turns it into a line of COPY's text format
 * without decoding a value, since both formats have each type's own output.
 */
final class RowImageRecord implements Row {
  /** Suffices for a position or a time, with its delimiter. */
  private static final int MAX_APPENDED_LENGTH = 40;

  private final byte[] bytes;
  private final int start;
  private final int end;
  private final TypeCategory[] categories;

  /**
   * Reads the record at the offset {@code start} of {@code bytes}.
   *
   * @param categories those of its fields, followed by those of {@link
   *     HistoryMappings#CHANGE_COLUMNS}
   * @param isLast whether the record ends where {@code bytes} does
   */
  RowImageRecord(byte[] bytes, int start, boolean isLast, TypeCategory[] categories) {
    this.bytes = bytes;
    this.start = start;
    this.categories = categories;
    this.end = isLast ? bytes.length : findEnd(bytes, start);
  }

  private static int findEnd(byte[] bytes, int start) {
    int offset = start;
    for (boolean isQuoted = false; isQuoted || bytes[offset] != ')'; offset++) {
      isQuoted ^= bytes[offset] == '"';
    }
    return offset + 1;
  }

  /** Returns the offset after the record. */
  int getEnd() {
    return end;
  }

  @Override
  public @Nullable Object[] values() {
    return toCopyRow(getFieldCount()).values();
  }

  @Override
  public @Nullable Object get(int index) {
    return toCopyRow(index + 1).get(index);
  }

  @Override
  public Row appendValues(@Nullable Object... appended) {
    return toCopyRow(getFieldCount(), appended);
  }

  @Override
  public int estimateBytes() {
    return 40 + end - start;
  }

  private int getFieldCount() {
    return categories.length - HistoryMappings.CHANGE_COLUMNS.size();
  }

  /** Converts the first {@code fieldCount} fields. A backslash is doubled in both formats. */
  private TextCopyRow toCopyRow(int fieldCount, @Nullable Object... appended) {
    byte[] input = bytes;
    int reserve = 2 * fieldCount + MAX_APPENDED_LENGTH * appended.length;
    byte[] line = new byte[end - start + reserve];
    int length = 0;
    for (int offset = start + 1, field = 0; field < fieldCount; field++, offset++) {
      boolean isQuoted = input[offset] == '"';
      int runStart = isQuoted ? ++offset : offset;
      offset = isQuoted ? findSpecialByte(input, offset) : findDelimiter(input, offset);
      if (offset == runStart && !isQuoted) {
        line[length++] = '\\';
        line[length++] = 'N';
      }
      while (true) {
        System.arraycopy(input, runStart, line, length, offset - runStart);
        length += offset - runStart;
        byte special = input[offset];
        // A doubled quote is one quote, and any other ends the field.
        if (!isQuoted || (special == '"' && input[++offset] != '"')) {
          break;
        } else if (special != '"') {
          line =
              length + end - offset + reserve < line.length
                  ? line
                  : Arrays.copyOf(line, 2 * line.length);
          line[length++] = '\\';
        }
        line[length++] =
            special == '\t'
                ? (byte) 't'
                : special == '\n' ? (byte) 'n' : special == '\r' ? (byte) 'r' : special;
        runStart = ++offset;
        offset = findSpecialByte(input, offset);
      }
      line[length++] = '\t';
    }
    for (Object value : appended) {
      byte[] text = (value == null ? "\\N" : value.toString()).getBytes(ISO_8859_1);
      System.arraycopy(text, 0, line, length, text.length);
      length += text.length;
      line[length++] = '\t';
    }
    line[length - 1] = '\n';
    int count = fieldCount + appended.length;
    return new TextCopyRow(
        Arrays.copyOf(line, length),
        count == categories.length ? categories : Arrays.copyOf(categories, count));
  }

  /** Returns the offset of the next comma or closing parenthesis. */
  private static int findDelimiter(byte[] input, int from) {
    int offset = from;
    for (byte next; (next = input[offset]) > ',' || (next != ',' && next != ')'); ) {
      offset++;
    }
    return offset;
  }

  /** Returns the offset of the next quote, or of the next byte that COPY needs escaped. */
  private static int findSpecialByte(byte[] input, int from) {
    int offset = from;
    for (byte next;
        (next = input[offset]) > '"'
            || (next != '"' && next != '\t' && next != '\n' && next != '\r'); ) {
      offset++;
    }
    return offset;
  }
}
