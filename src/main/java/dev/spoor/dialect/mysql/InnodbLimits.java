package dev.spoor.dialect.mysql;

import static java.util.stream.Collectors.joining;

import dev.spoor.error.ErrorCategory;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.model.Column;
import dev.spoor.model.ColumnType;
import dev.spoor.model.Table;
import dev.spoor.model.TypeCategory;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.commons.lang3.StringUtils;

/** Fits the types of a table into the limits on the size of a row and of a key. */
final class InnodbLimits {
  private static final int MAX_KEY_BYTES = 3072;

  /** A margin for the approximate sizes of the other parts of a key that has prefixes. */
  private static final int KEY_MARGIN_BYTES = 16;

  /**
   * Below the limits of 8,126 bytes in a page and 65,535 in a row, so that columns can be added.
   */
  private static final int MAX_INLINE_BYTES = 7000;

  private static final int MAX_ROW_BYTES = 60_000;

  /** A value that can be longer than 255 bytes takes at most this many bytes of its page. */
  private static final int OFF_PAGE_BYTES = 41;

  private static final String CHARSET_CLAUSE = " character set ";

  private InnodbLimits() {}

  /**
   * Replaces the {@code chosenTypes} of the string columns by the types and character sets that
   * they have in a MySQL source, if the row would be too large or the key would be shorter than
   * there.
   */
  static List<ColumnType> fitTypes(Table source, List<ColumnType> chosenTypes) {
    List<Column> chosen = new ArrayList<>();
    boolean shortensKey = false;
    for (Column column : source.columns()) {
      ColumnType type = chosenTypes.get(chosen.size());
      chosen.add(Column.of(column.name(), type));
      shortensKey |=
          source.key().contains(column.name())
              && isMysqlString(column)
              && (column.type().size() == 0 || column.type().size() > type.size());
    }
    boolean rowTooLarge = exceedsPage(chosen) || exceedsRow(chosen);
    List<ColumnType> types = new ArrayList<>();
    for (Column column : source.columns()) {
      boolean keepsType =
          isMysqlString(column)
              && (rowTooLarge || (shortensKey && source.key().contains(column.name())));
      String charset = column.charset().isEmpty() ? "" : CHARSET_CLAUSE + column.charset();
      int size = column.type().size();
      if (keepsType) {
        types.add(column.type().withDeclaration(column.type().declared() + charset));
      } else if (rowTooLarge
          && column.getCategory() == TypeCategory.TEXT
          && size > 0
          && 4L * size < OFF_PAGE_BYTES) {
        types.add(MysqlTypeParser.parseType("varchar(" + size + ")"));
      } else {
        types.add(chosenTypes.get(types.size()));
      }
    }
    return types;
  }

  /**
   * Returns the character set that {@link #fitTypes} has put into the declaration of {@code type}.
   */
  static Optional<String> findDeclaredCharset(ColumnType type) {
    return Optional.of(StringUtils.substringAfter(type.declared(), CHARSET_CLAUSE))
        .filter(charset -> type.category() == TypeCategory.TEXT && !charset.isEmpty());
  }

  /**
   * Returns the parts of an index on {@code key}. Strings that are too long share its bytes as
   * prefixes.
   */
  static String buildKeyParts(JdbcSession session, List<Column> key) {
    Map<Column, Long> prefixes = new HashMap<>();
    if (key.stream().mapToLong(InnodbLimits::getMaxBytes).sum() > MAX_KEY_BYTES) {
      long remainingBytes = MAX_KEY_BYTES - KEY_MARGIN_BYTES;
      int remainingCount = key.size();
      for (Column column :
          key.stream().sorted(Comparator.comparingLong(InnodbLimits::getMaxBytes)).toList()) {
        long bytes = Math.min(getMaxBytes(column), remainingBytes / remainingCount--);
        if (bytes < getMaxBytes(column)) {
          prefixes.put(column, bytes / getCharacterBytes(column));
        }
        remainingBytes -= bytes;
      }
    }
    return key.stream()
        .map(
            column ->
                session.quote(column.name())
                    + (prefixes.containsKey(column) ? "(" + prefixes.get(column) + ")" : ""))
        .collect(joining(", "));
  }

  /**
   * Returns the statement that makes InnoDB check the size of each row instead of the worst case,
   * if {@code table} needs that and the account may run it.
   */
  static List<String> listSessionSettings(JdbcSession session, Table table) {
    String statement = "set innodb_strict_mode = off";
    boolean needed = exceedsPage(table.columns());
    return needed
            && session
                .runInSavepoint(ErrorCategory.DENIED::equals, () -> session.execute(statement))
                .isEmpty()
        ? List.of(statement)
        : List.of();
  }

  private static boolean isMysqlString(Column column) {
    return column.type().dialectName().equals(MysqlDialect.NAME) && isString(column);
  }

  private static boolean isString(Column column) {
    return column.getCategory() == TypeCategory.TEXT || column.getCategory() == TypeCategory.BINARY;
  }

  private static boolean exceedsPage(List<Column> columns) {
    return columns.stream()
            .mapToLong(
                column ->
                    getMaxBytes(column) > 255
                        ? OFF_PAGE_BYTES
                        : getMaxBytes(column) + (isString(column) ? 1 : 0))
            .sum()
        > MAX_INLINE_BYTES;
  }

  private static boolean exceedsRow(List<Column> columns) {
    return columns.stream()
            .mapToLong(InnodbLimits::getMaxBytes)
            .map(bytes -> bytes == Integer.MAX_VALUE ? 12 : bytes)
            .sum()
        > MAX_ROW_BYTES;
  }

  private static int getCharacterBytes(Column column) {
    return column.getCategory() == TypeCategory.TEXT
        ? Charsets.getMaxCharacterBytes(findDeclaredCharset(column.type()).orElse(column.charset()))
        : 1;
  }

  /** Returns {@link Integer#MAX_VALUE} for a type without a length. */
  private static long getMaxBytes(Column column) {
    ColumnType type = column.type();
    int fractionBytes = (type.scale() + 1) / 2;
    return switch (type.category()) {
      case TEXT, BINARY, JSON ->
          type.size() == 0 ? Integer.MAX_VALUE : (long) type.size() * getCharacterBytes(column);
      case INTEGER -> type.size() / 8;
      case DECIMAL -> (type.size() * 4 + 8) / 9;
      case BITS -> (type.size() + 7) / 8;
      case DATE, TIME -> 3 + fractionBytes;
      case INSTANT -> 4 + fractionBytes;
      case TIMESTAMP -> 5 + fractionBytes;
      case FLOAT -> 4;
      case DOUBLE -> 8;
      default -> 1;
    };
  }
}
