package dev.spoor.dialect.mysql;

import static java.util.stream.Collectors.toSet;

import dev.spoor.error.ErrorCategory;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.model.Column;
import dev.spoor.model.InvalidValue;
import dev.spoor.model.Key;
import dev.spoor.model.Row;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * Detects lossy conversions between a column's character set and Unicode. The server reports none:
 * it replaces an unmapped byte with {@code ?}, and maps some pairs of characters to one.
 */
public final class Charsets {
  private Charsets() {}

  /** Whether a value can change on its way from a {@link Column#charset} to utf8mb4. */
  static boolean isLossy(String charset) {
    return !charset.isEmpty() && !charset.equals("latin1");
  }

  static boolean isLossyNonUnicode(String charset) {
    return isLossy(charset) && !charset.startsWith("utf") && !charset.equals("ucs2");
  }

  /** Returns the most bytes that a character takes in {@code charset}; empty stands for utf8mb4. */
  public static int getMaxCharacterBytes(String charset) {
    return switch (charset) {
      case "", "utf8mb4", "utf16", "utf16le", "utf32", "gb18030" -> 4;
      case "utf8", "utf8mb3", "ujis", "eucjpms" -> 3;
      case "ucs2", "big5", "sjis", "cp932", "gbk", "gb2312", "euckr" -> 2;
      default -> 1;
    };
  }

  /**
   * Flags a sjis column that rows are looked up by, where the two backslashes must stay distinct.
   */
  static Column flagAmbiguousEncoding(Column column, Set<String> lookupColumns) {
    return column.charset().equals("sjis") && lookupColumns.contains(column.name())
        ? column.withFlag(Column.Flag.AMBIGUOUS_ENCODING)
        : column;
  }

  /**
   * Like {@link #buildCheckedExpression(String, String)}, for the {@code value} of {@code column}.
   */
  public static String buildCheckedExpression(String value, Column column) {
    // The server reads both 0x5C and 0x815F as a backslash, and writes a backslash as 0x815F.
    boolean acceptsBoth =
        column.charset().equals("sjis") && !column.hasFlag(Column.Flag.AMBIGUOUS_ENCODING);
    return buildCheckedExpression(
        acceptsBoth ? "replace(" + value + ", _sjis x'5c', _sjis x'815f')" : value,
        column.charset());
  }

  /** A condition that holds if the SQL expression {@code value} survives a round trip. */
  static String buildRoundTripCondition(String value, String charset) {
    return "cast(convert(convert(%1$s using utf8mb4) using %2$s) as binary) <=> cast(%1$s as binary)"
        .formatted(value, charset);
  }

  /**
   * An expression for {@link #decodeText}: the UTF-8 bytes of {@code value}, or, if its conversion
   * is lossy, a checksum after a byte that is invalid in UTF-8.
   */
  static String buildCheckedExpression(String value, String charset) {
    return "if(%1$s, cast(convert(%2$s using utf8mb4) as binary), concat(x'ff', crc32(%2$s)))"
        .formatted(buildRoundTripCondition(value, charset), value);
  }

  /** Returns a String, or an {@link InvalidValue} whose checksum keeps different keys distinct. */
  public static Object decodeText(byte[] bytes, Column column) {
    return InvalidValue.decodeUtf8(bytes, column.charset());
  }

  /**
   * Rejects {@code rows} if a column would store another character in place of one of theirs, which
   * strict mode allows: cp932 does so for U+6661.
   */
  static void rejectLossyWrites(JdbcSession session, List<Column> columns, List<Row> rows) {
    for (int i = 0; i < columns.size(); i++) {
      Column column = columns.get(i);
      if (isLossyNonUnicode(column.charset())
          && !findUnsupportedCodePoints(session, column, rows, i).isEmpty()) {
        String reason =
            "%s: the character set %s cannot hold the text exactly. Convert the column to utf8mb4"
                .formatted(column.name(), column.charset());
        throw session.getPool().createError(ErrorCategory.REJECTED, reason);
      }
    }
  }

  /** Removes the keys that {@code columns} cannot store, since a query for one fails. */
  static List<Key> removeUnsupportedKeys(
      JdbcSession session, List<Column> columns, List<Key> keys) {
    List<Key> supported = new ArrayList<>(keys);
    for (int i = 0; i < columns.size(); i++) {
      int columnIndex = i;
      Set<Integer> unsupported = findUnsupportedCodePoints(session, columns.get(i), keys, i);
      if (!unsupported.isEmpty()) {
        supported.removeIf(
            key -> streamCodePoints(key, columnIndex).anyMatch(unsupported::contains));
      }
    }
    return supported;
  }

  /** Queries the server only if the column is transcoded and a value is not ASCII. */
  private static Set<Integer> findUnsupportedCodePoints(
      JdbcSession session, Column column, List<? extends Row> rows, int columnIndex) {
    if (column.charset().isEmpty()) {
      return Set.of();
    }
    int[] sent =
        rows.stream()
            .flatMapToInt(row -> streamCodePoints(row, columnIndex))
            .filter(c -> c > 0x7F)
            .distinct()
            .toArray();
    if (sent.length == 0) {
      return Set.of();
    }
    String query =
        "select convert(convert(convert(? using utf8mb4) using %s) using utf8mb4)"
            .formatted(column.charset());
    int[] returned =
        session.queryString(query, new String(sent, 0, sent.length)).codePoints().toArray();
    return IntStream.range(0, sent.length)
        .filter(i -> i >= returned.length || returned[i] != sent[i])
        .mapToObj(i -> sent[i])
        .collect(toSet());
  }

  private static IntStream streamCodePoints(Row row, int columnIndex) {
    return row.get(columnIndex) instanceof String text ? text.codePoints() : IntStream.empty();
  }
}
