package dev.spoor.dialect.sqlite;

import dev.spoor.model.ColumnType;
import dev.spoor.model.TypeCategory;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.lang3.math.NumberUtils;

/**
 * The type affinity of a column, which determines how SQLite converts the values that it stores.
 */
enum Affinity {
  INTEGER,
  TEXT,
  NONE,
  REAL,
  NUMERIC;

  private static final Pattern MODIFIER =
      Pattern.compile("\\(\\s*(\\d{1,3})\\s*(?:,\\s*(\\d{1,3})\\s*)?\\)");

  /** Runs for each written value, so it skips the text search where the category is decisive. */
  static Affinity of(ColumnType type) {
    if (type.declared().isEmpty() || !type.dialectName().equals(SqliteDialect.NAME)) {
      return parse(type.declared());
    }
    return switch (type.category()) {
      case INTEGER -> INTEGER;
      case DOUBLE -> REAL;
      case BOOLEAN, DATE, TIME, TIMESTAMP, DECIMAL -> NUMERIC;
      default -> parse(type.declared());
    };
  }

  private static Affinity parse(String declared) {
    if (declared.contains("int")) {
      return INTEGER;
    } else if (declared.contains("text")
        || declared.contains("char")
        || declared.contains("clob")) {
      return TEXT;
    } else if (declared.isEmpty() || declared.contains("blob")) {
      return NONE;
    }
    return declared.contains("real") || declared.contains("floa") || declared.contains("doub")
        ? REAL
        : NUMERIC;
  }

  /** Returns the type that {@code declaration} suggests. SQLite does not enforce it. */
  static ColumnType parseType(String declaration) {
    String lowerCase = declaration.toLowerCase(Locale.ROOT);
    Affinity affinity = parse(lowerCase);
    String declared =
        lowerCase.matches("[a-z0-9_ ]*(" + MODIFIER + ")?")
            ? lowerCase
            : affinity == NONE ? "blob" : affinity.name().toLowerCase(Locale.ROOT);
    TypeCategory category =
        switch (affinity) {
          case INTEGER -> TypeCategory.INTEGER;
          case TEXT -> TypeCategory.TEXT;
          case NONE -> declared.isEmpty() ? TypeCategory.ANY : TypeCategory.BINARY;
          case REAL -> TypeCategory.DOUBLE;
          case NUMERIC ->
              switch (declared.replaceFirst("[ (].*", "")) {
                case "bool", "boolean" -> TypeCategory.BOOLEAN;
                case "date" -> TypeCategory.DATE;
                case "time" -> TypeCategory.TIME;
                case "datetime", "timestamp" -> TypeCategory.TIMESTAMP;
                case "numeric", "decimal", "number", "money" -> TypeCategory.DECIMAL;
                default -> TypeCategory.TEXT;
              };
        };
    Matcher modifier = MODIFIER.matcher(declared);
    boolean hasPrecision = category == TypeCategory.DECIMAL && modifier.find();
    ColumnType defaults = ColumnType.of(category);
    int size = hasPrecision ? Integer.parseInt(modifier.group(1)) : defaults.size();
    int scale = hasPrecision ? NumberUtils.toInt(modifier.group(2)) : defaults.scale();
    // A name such as uuid or binary(16) says nothing about the storage class.
    boolean dynamic = affinity == NONE || (affinity == NUMERIC && category == TypeCategory.TEXT);
    return new ColumnType(
        category, SqliteDialect.NAME, declared.intern(), size, scale, false, dynamic);
  }
}
