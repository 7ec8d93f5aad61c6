package dev.spoor.dialect.mysql;

import static java.util.Objects.requireNonNullElse;

import dev.spoor.model.ColumnType;
import dev.spoor.model.TypeCategory;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.lang3.StringUtils;

/** Parses the values of {@code information_schema.columns.column_type}. */
public final class MysqlTypeParser {
  private static final Pattern DECLARED =
      Pattern.compile("(?s)(\\w+)(?:\\((\\d+)(?:,(\\d+))?\\))?.*");

  private static final Pattern LABEL = Pattern.compile("'(?:[^'\\\\]|'')*+'");

  /** The types that a job file may declare, in the catalog's spelling. */
  private static final Pattern KNOWN_TYPE =
      Pattern.compile(
          "((tiny|small|medium|big)?int(\\(\\d{1,2}\\))?|decimal\\(\\d{1,2},\\d{1,2}\\)|float|double)( unsigned)?"
              + "|((var)?(char|binary)|bit)\\(\\d{1,5}\\)|(time|datetime|timestamp)(\\([0-6]\\))?"
              + "|(tiny|medium|long)?(text|blob)|date|year|json|uuid|inet[46]"
              + "|(enum|set)\\("
              + LABEL
              + "(,"
              + LABEL
              + ")*+\\)");

  private MysqlTypeParser() {}

  /** Parses untrusted text, and returns empty unless it is one known type. */
  static Optional<ColumnType> parseDeclaredType(String declaration) {
    StringBuilder text = new StringBuilder();
    Matcher labels = LABEL.matcher(declaration);
    int end = 0;
    for (; labels.find(); end = labels.end()) {
      text.append(normalizeSyntax(declaration.substring(end, labels.start())))
          .append(labels.group());
    }
    text.append(normalizeSyntax(declaration.substring(end)));
    return Optional.of(text.toString())
        .filter(KNOWN_TYPE.asMatchPredicate())
        .map(MysqlTypeParser::parseType);
  }

  private static String normalizeSyntax(String text) {
    return StringUtils.normalizeSpace(text)
        .toLowerCase(Locale.ROOT)
        .replaceAll(" ?([(,]) ?| (?=\\))", "$1")
        .replaceFirst("^bool(ean)?$", "tinyint(1)")
        .replaceFirst("^integer", "int")
        .replaceFirst("^(real|double precision)$", "double")
        .replaceFirst("^numeric", "decimal")
        .replaceFirst("^decimal(?!\\()", "decimal(10)")
        .replaceFirst("^decimal\\((\\d+)\\)", "decimal($1,0)");
  }

  /**
   * The catalog prints a label's character outside the Basic Multilingual Plane as a question mark.
   */
  static boolean hasUnknownLabels(ColumnType type) {
    return type.category() == TypeCategory.ENUM && type.declared().contains("?");
  }

  /** Returns a text type that holds every value of an enum or a set. */
  static ColumnType toTextType(ColumnType type) {
    int length =
        type.declared().startsWith("set")
            ? type.declared().length()
            : LABEL
                .matcher(type.declared().replace('\\', '_'))
                .results()
                .mapToInt(label -> label.group().length() - 2)
                .max()
                .orElse(0);
    return ColumnType.of(TypeCategory.TEXT, length, 0);
  }

  public static ColumnType parseType(String columnType) {
    // Display widths, which only MariaDB prints, and zerofill do not affect the values.
    String declared =
        columnType.startsWith("enum") || columnType.startsWith("set")
            ? columnType
            : columnType
                .replaceFirst(
                    "^(smallint|mediumint|int|bigint|year|tinyint(?!\\(1\\)))\\(\\d+\\)", "$1")
                .replaceFirst(" zerofill| /\\*.*", "");
    Matcher parts = DECLARED.matcher(declared);
    String baseName = parts.matches() ? parts.group(1) : declared;
    int size = Integer.parseInt(requireNonNullElse(parts.group(2), "0"));
    int scale = Integer.parseInt(requireNonNullElse(parts.group(3), "0"));
    int extraBits = declared.endsWith("unsigned") ? 1 : 0;
    ColumnType type =
        switch (baseName) {
          case "tinyint" -> ColumnType.of(TypeCategory.INTEGER, 8 + extraBits, 0);
          case "smallint", "year" -> ColumnType.of(TypeCategory.INTEGER, 16 + extraBits, 0);
          case "mediumint" -> ColumnType.of(TypeCategory.INTEGER, 24 + extraBits, 0);
          case "int" -> ColumnType.of(TypeCategory.INTEGER, 32 + extraBits, 0);
          case "bigint" ->
              extraBits == 0
                  ? ColumnType.of(TypeCategory.INTEGER)
                  : ColumnType.of(TypeCategory.DECIMAL, 20, 0);
          case "decimal" -> ColumnType.of(TypeCategory.DECIMAL, size, scale);
          case "float" -> ColumnType.of(TypeCategory.FLOAT, size, scale);
          case "double" -> ColumnType.of(TypeCategory.DOUBLE, size, scale);
          case "char", "varchar", "tinytext", "text", "mediumtext", "longtext" ->
              ColumnType.of(TypeCategory.TEXT, size, 0);
          case "bit" -> ColumnType.of(TypeCategory.BITS, size, 0);
          case "date" -> ColumnType.of(TypeCategory.DATE, 0, 0);
          case "time" -> ColumnType.of(TypeCategory.TIME, 0, size);
          case "datetime" -> ColumnType.of(TypeCategory.TIMESTAMP, 0, size);
          case "timestamp" -> ColumnType.of(TypeCategory.INSTANT, 0, size);
          case "json" -> ColumnType.of(TypeCategory.JSON);
          case "uuid" -> ColumnType.of(TypeCategory.UUID);
          case "enum", "set" -> ColumnType.of(TypeCategory.ENUM);
          case "inet4", "inet6" -> ColumnType.of(TypeCategory.OTHER);
          default -> ColumnType.of(TypeCategory.BINARY, baseName.endsWith("binary") ? size : 0, 0);
        };
    return new ColumnType(
        type.category(),
        MysqlDialect.NAME,
        declared.intern(),
        type.size(),
        type.scale(),
        baseName.equals("char") || baseName.equals("binary"));
  }
}
