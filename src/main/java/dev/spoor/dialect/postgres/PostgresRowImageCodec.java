package dev.spoor.dialect.postgres;

import static java.util.stream.Collectors.joining;

import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.spi.RowImageCodec;
import dev.spoor.model.CapturedColumns;
import dev.spoor.model.Column;
import dev.spoor.model.TypeCategory;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** Logs a row in the text format of a record, which has each type's own output, as COPY does. */
final class PostgresRowImageCodec implements RowImageCodec {
  /** A larger row logs a reconcile, so that no write fails on the size limit of a text value. */
  static final int MAX_VALUE_BYTES = 4 << 20;

  /** The output of an object identifier type depends on the search path. */
  @Override
  public boolean canEncode(Column column) {
    return !column.hasFlag(Column.Flag.NOT_VISIBLE_TO_TRIGGERS)
        && !column.type().declared().matches("reg[a-z]+(\\[])?");
  }

  /** Returns the SQL for the image of {@code row}, which is null if the row is too large. */
  static String buildExpression(JdbcSession session, CapturedColumns capture, String row) {
    return "case when %s then '%s' || %s end"
        .formatted(
            buildSizeCondition(session, capture, row),
            capture.buildImagePrefix(),
            buildRecordText(session, capture, row));
  }

  /** Returns the SQL for the values of {@code row} as the text of a record. */
  static String buildRecordText(JdbcSession session, CapturedColumns capture, String row) {
    return capture.imageColumns().stream()
        .map(
            c ->
                row
                    + "."
                    + session.quote(c.name())
                    + (c.type().declared().equals("money") ? "::numeric" : ""))
        .collect(joining(", ", "row(", ")::text"));
  }

  /** Returns a condition that is false if {@code row} is too large to be logged. */
  static String buildSizeCondition(JdbcSession session, CapturedColumns capture, String row) {
    StringJoiner size = new StringJoiner(" + ").add("0::bigint");
    for (Column column : capture.imageColumns()) {
      String value = row + "." + session.quote(column.name());
      switch (column.getCategory()) {
        case TEXT, BINARY -> size.add("coalesce(octet_length(" + value + "), 0)");
        case JSON, ARRAY, OTHER -> size.add("octet_length(concat(" + value + "))");
        default -> {}
      }
    }
    return size + " <= " + MAX_VALUE_BYTES;
  }

  @Override
  public @Nullable Object[] decodeImage(String image, List<Column> columns) {
    @Nullable String[] fields = new String[columns.size()];
    if (splitRecord(image, 0, fields) != image.length()) {
      throw new IllegalArgumentException("the row image has text after its last value");
    }
    @Nullable Object[] values = new Object[fields.length];
    Arrays.setAll(values, i -> parseField(fields[i], columns.get(i).getCategory()));
    return values;
  }

  static @Nullable Object parseField(@Nullable String field, TypeCategory category) {
    if (field == null) {
      return null;
    }
    return category == TypeCategory.INTEGER
        ? Long.valueOf(field)
        : TextCopyRow.parseValue(category, field);
  }

  /** Fills {@code fields} from the record at {@code start}, and returns the offset after it. */
  static int splitRecord(String text, int start, @Nullable String[] fields) {
    int offset = start;
    for (int i = 0; i < fields.length; i++) {
      checkDelimiter(text, offset++, i == 0 ? '(' : ',');
      int fieldStart = offset;
      if (text.startsWith("\"", offset)) {
        offset = unquoteField(text, offset + 1, fields, i);
        continue;
      }
      while (offset < text.length() && text.charAt(offset) != ',' && text.charAt(offset) != ')') {
        offset++;
      }
      fields[i] = offset == fieldStart ? null : text.substring(fieldStart, offset);
    }
    checkDelimiter(text, offset, ')');
    return offset + 1;
  }

  /** A quoted field has each quote and each backslash twice. Returns the offset after it. */
  private static int unquoteField(String text, int start, @Nullable String[] fields, int index) {
    int end = text.indexOf('"', start);
    while (end >= 0 && text.startsWith("\"", end + 1)) {
      end = text.indexOf('"', end + 2);
    }
    if (end < 0) {
      throw new IllegalArgumentException("the row image lacks a quote after offset " + start);
    }
    fields[index] = text.substring(start, end).replace("\"\"", "\"").replace("\\\\", "\\");
    return end + 1;
  }

  private static void checkDelimiter(String image, int offset, char expected) {
    if (offset >= image.length() || image.charAt(offset) != expected) {
      throw new IllegalArgumentException(
          "the row image lacks " + expected + " at offset " + offset);
    }
  }

  /** Each operand already has its column's type. */
  @Override
  public Optional<String> findCastFormat(Column column, String expressions) {
    return Optional.of("%s");
  }
}
