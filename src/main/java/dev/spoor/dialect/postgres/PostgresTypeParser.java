package dev.spoor.dialect.postgres;

import static java.util.Objects.requireNonNullElse;

import dev.spoor.error.ErrorCategory;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.SqlFragment;
import dev.spoor.model.ColumnType;
import dev.spoor.model.TypeCategory;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.lang3.StringUtils;

/** Parses the type names that {@code format_type} returns. */
final class PostgresTypeParser {
  private static final Pattern MODIFIER = Pattern.compile("\\((\\d+)(?:,(-?\\d+))?\\)");

  /** Words and quoted names, with at most one numeric modifier, and any number of {@code []}. */
  private static final Pattern TYPE_SYNTAX =
      Pattern.compile(
          "(?U)(?:[\\w .]|\"[\\w -]++\")++(\\( ?\\d{1,8} ?(?:, ?-?\\d{1,4} ?)?\\))?[a-zA-Z ]*+(?:\\[])*+");

  private PostgresTypeParser() {}

  /**
   * Asks the server for the type that {@code declaration} names, and returns it in canonical form.
   */
  static Optional<ColumnType> resolveType(JdbcSession session, String declaration) {
    String text = StringUtils.normalizeSpace(declaration);
    Matcher syntax = TYPE_SYNTAX.matcher(text);
    if (!syntax.matches()) {
      return Optional.empty();
    }
    String modifier = StringUtils.deleteWhitespace(requireNonNullElse(syntax.group(1), ""));
    String query =
        """
        select case when typnamespace = 'pg_catalog'::regnamespace or not pg_type_is_visible(oid) then ''
          else typnamespace::regnamespace || '.' end || format_type(oid, null), typtype = 'e'
        from pg_type where oid = to_regtype(?) and typtype <> 'p'""";
    List<ColumnType> types = new ArrayList<>();
    // Before version 16, to_regtype raises an error for invalid syntax.
    session.runInSavepoint(
        category -> category == ErrorCategory.OTHER || category == ErrorCategory.REJECTED,
        () ->
            session.forEachRow(
                SqlFragment.of(query, text),
                row ->
                    types.add(
                        parseType(insertModifier(row.getString(1), modifier), row.getBoolean(2)))));
    return types.stream().findFirst();
  }

  private static String insertModifier(String name, String modifier) {
    // The precision of float(p) has already selected one of these types.
    return name.matches("(real|double precision).*")
        ? name
        : name.replaceFirst("(?= with|\\[]|$)", modifier);
  }

  /** The name of a type that is not built in includes its schema. */
  static ColumnType parseType(String declared, boolean isEnum) {
    Matcher modifier = MODIFIER.matcher(declared);
    boolean hasModifier = modifier.find();
    int size = hasModifier ? Integer.parseInt(modifier.group(1)) : 0;
    int scale = hasModifier && modifier.group(2) != null ? Integer.parseInt(modifier.group(2)) : 0;
    int precision = hasModifier ? size : 6;
    String baseName = modifier.replaceFirst("");
    ColumnType type =
        switch (baseName) {
          case "boolean" -> ColumnType.of(TypeCategory.BOOLEAN);
          case "smallint" -> ColumnType.of(TypeCategory.INTEGER, 16, 0);
          case "integer" -> ColumnType.of(TypeCategory.INTEGER, 32, 0);
          case "bigint" -> ColumnType.of(TypeCategory.INTEGER);
          case "numeric" -> ColumnType.of(TypeCategory.DECIMAL, size, scale);
          case "money" -> ColumnType.of(TypeCategory.DECIMAL, 19, 2);
          case "real" -> ColumnType.of(TypeCategory.FLOAT);
          case "double precision" -> ColumnType.of(TypeCategory.DOUBLE);
          case "text", "character varying", "character", "bpchar" ->
              ColumnType.of(TypeCategory.TEXT, size, 0);
          case "name" -> ColumnType.of(TypeCategory.TEXT, 63, 0);
          case "bytea" -> ColumnType.of(TypeCategory.BINARY);
          case "date" -> ColumnType.of(TypeCategory.DATE);
          case "time without time zone" -> ColumnType.of(TypeCategory.TIME, 0, precision);
          case "timestamp without time zone" -> ColumnType.of(TypeCategory.TIMESTAMP, 0, precision);
          case "timestamp with time zone" -> ColumnType.of(TypeCategory.INSTANT, 0, precision);
          case "uuid" -> ColumnType.of(TypeCategory.UUID);
          case "json", "jsonb" -> ColumnType.of(TypeCategory.JSON);
          default ->
              ColumnType.of(
                  declared.endsWith("[]")
                      ? TypeCategory.ARRAY
                      : isEnum ? TypeCategory.ENUM : TypeCategory.OTHER);
        };
    return new ColumnType(
        type.category(),
        PostgresDialect.NAME,
        declared.intern(),
        type.size(),
        type.scale(),
        baseName.equals("character") || baseName.equals("bpchar"));
  }

  static boolean isBuiltIn(ColumnType type) {
    return !type.declared().contains(".");
  }

  /** Removes length and precision, since a cast with them truncates and rounds silently. */
  static String stripModifiers(ColumnType type) {
    String name =
        type.declared().contains("(")
            ? MODIFIER.matcher(type.declared()).replaceFirst("")
            : type.declared();
    String element = StringUtils.substringBefore(name, '[');
    return switch (element) {
          case "character" -> "bpchar";
          case "bit" -> "varbit";
          default -> element;
        }
        + name.substring(element.length());
  }
}
