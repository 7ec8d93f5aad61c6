package dev.spoor.dialect.mysql.binlog;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.spoor.dialect.mysql.Charsets;
import dev.spoor.error.DataStoreException;
import dev.spoor.jdbc.ConnectionPool;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.SqlFragment;
import dev.spoor.model.Column;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Decodes the stored bytes of a text column. Java's tables differ from the server's for most
 * character sets, so the server converts each character once, as it does in a query.
 */
final class TextDecoder {
  private static final int MAX_CACHED_CHARACTERS = 50_000;

  private static final int MAX_CONVERTED_BYTES = 64 << 10;
  private static final int ERROR_INVALID_STRING = 1300;

  private final ConnectionPool pool;
  private final Column column;
  private final String charset;
  private final boolean isUtf8;
  private final int maxCharacterBytes;

  /** A String or an InvalidValue, by the character's bytes as a big-endian number. */
  private final Map<Long, Object> characters = new HashMap<>();

  private final char[] singleByteCharacters = new char[256];

  /** One instance serves all columns with the charset and the encoding flag of {@code column}. */
  TextDecoder(ConnectionPool pool, Column column) {
    this.pool = pool;
    this.column = column;
    this.charset = column.charset();
    this.isUtf8 = isUtf8(column);
    this.maxCharacterBytes = Charsets.getMaxCharacterBytes(charset);
  }

  /** Such text is decoded without the server. */
  static boolean isUtf8(Column column) {
    return column.charset().isEmpty() || column.charset().startsWith("utf8");
  }

  /** Returns a String, the InvalidValue that a query of the row gives, or null if it must run. */
  @Nullable Object readText(ByteCursor image) {
    int byteCount = image.countRemaining();
    byte[] bytes = image.getArray();
    int start = image.skipBytes(byteCount);
    int end = start + byteCount;
    if (isUtf8) {
      String text = new String(bytes, start, byteCount, UTF_8);
      return text.indexOf('\uFFFD') < 0
          ? text
          : Charsets.decodeText(Arrays.copyOfRange(bytes, start, end), column);
    }
    StringBuilder text = new StringBuilder(byteCount);
    for (int index = start, length; index < end; index += length) {
      length = Math.min(measureCharacter(bytes, index, end), end - index);
      char known = length == 1 ? singleByteCharacters[bytes[index] & 0xff] : 0;
      if (known != 0) {
        text.append(known);
      } else if (convertCharacter(bytes, index, length) instanceof String character) {
        text.append(character);
      } else {
        return byteCount > MAX_CONVERTED_BYTES ? null : convertOnServer(bytes, start, end);
      }
    }
    return text.toString();
  }

  private int measureCharacter(byte[] bytes, int index, int end) {
    if (maxCharacterBytes == 1) {
      return 1;
    }
    int first = bytes[index] & 0xff;
    int second = index + 1 < end ? bytes[index + 1] & 0xff : 0;
    return switch (charset) {
      case "ucs2" -> 2;
      case "utf32" -> 4;
      case "utf16" -> (first & 0xfc) == 0xd8 ? 4 : 2;
      case "utf16le" -> (second & 0xfc) == 0xd8 ? 4 : 2;
      case "sjis", "cp932" -> first <= 0x80 || (first >= 0xa0 && first < 0xe0) ? 1 : 2;
      case "ujis", "eucjpms" -> first < 0x80 ? 1 : first == 0x8f ? 3 : 2;
      case "gb18030" -> first < 0x80 ? 1 : second >= '0' && second <= '9' ? 4 : 2;
      default -> first < 0x80 ? 1 : 2;
    };
  }

  private @Nullable Object convertCharacter(byte[] bytes, int index, int length) {
    if (characters.size() > MAX_CACHED_CHARACTERS) {
      characters.clear();
    }
    Object character =
        characters.computeIfAbsent(
            new ByteCursor(bytes, index, index + length).readBigEndian(length),
            unused -> convertOnServer(bytes, index, index + length));
    if (length == 1 && character instanceof String text && text.length() == 1) {
      singleByteCharacters[bytes[index] & 0xff] = text.charAt(0);
    }
    return character;
  }

  /** Returns null for bytes that the server rejects, as those of a column that has moved can be. */
  private @Nullable Object convertOnServer(byte[] bytes, int start, int end) {
    String query =
        "select %s from (select _%s x'%s' as v) t"
            .formatted(
                Charsets.buildCheckedExpression("v", column),
                charset,
                HexFormat.of().formatHex(bytes, start, end));
    try (JdbcSession session = pool.openSession()) {
      return Charsets.decodeText(
          session.queryList(SqlFragment.of(query), row -> requireNonNull(row.getBytes(1))).get(0),
          column);
    } catch (DataStoreException e) {
      if (e.getCause() instanceof SQLException cause
          && cause.getErrorCode() == ERROR_INVALID_STRING) {
        return null;
      }
      throw e;
    }
  }
}
