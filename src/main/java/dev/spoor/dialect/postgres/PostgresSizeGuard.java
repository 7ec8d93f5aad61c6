package dev.spoor.dialect.postgres;

import dev.spoor.jdbc.spi.RowSizeLimit;
import dev.spoor.jdbc.spi.SizeProbe;
import dev.spoor.model.Column;
import dev.spoor.model.ColumnType;
import dev.spoor.model.RowSizes;
import dev.spoor.model.TypeCategory;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * Makes the server send filler in place of a value over {@link RowSizes#MAX_BYTES}. The length of a
 * row then tells whether it may be oversized, so other rows stay undecoded.
 */
final class PostgresSizeGuard {
  /** Bounds the ratio of a value's text to its stored, compressed size. */
  private static final int MAX_COMPRESSION_RATIO = 1024;

  private static final int MAX_UNGUARDED_LENGTH = 1 << 16;
  private static final int MAX_VALUE_BYTES = 1 << 30;

  private static final Pattern FIXED_SIZE_TYPES =
      Pattern.compile("interval.*|time.*zone|inet|cidr|macaddr8?|oid|point");

  private static final Set<TypeCategory> UNBOUNDED_CATEGORIES =
      Set.of(
          TypeCategory.TEXT,
          TypeCategory.BINARY,
          TypeCategory.JSON,
          TypeCategory.ARRAY,
          TypeCategory.OTHER);

  private PostgresSizeGuard() {}

  /** Returns the select expression for {@code value}, which is the SQL of {@code column}. */
  static String buildExpression(String value, Column column) {
    boolean asJson = column.hasFlag(Column.Flag.AS_JSON);
    String result = asJson ? "to_json(" + value + ")" : value;
    ColumnType type = column.type();
    int limit = RowSizes.MAX_BYTES;
    if (limit >= MAX_VALUE_BYTES
        || !UNBOUNDED_CATEGORIES.contains(type.category())
        || (type.dialectName().isEmpty() && !asJson)) {
      return result;
    }
    // The planner would evaluate a constant length for each query.
    String filler =
        "rpad('%s', %s + least(pg_column_size(%s), 1), 'x')"
            .formatted(RowSizeLimit.FILLER_PREFIX, RowSizes.LARGE_ROW_BYTES, value);
    // Neither octet_length of text or bytes nor pg_column_size reads the stored value.
    String isLong = "octet_length(%s) > %s".formatted(value, limit);
    String hasLongText =
        "pg_column_size(%s) > %s and octet_length(%s::text) > %s"
            .formatted(value, limit / MAX_COMPRESSION_RATIO, result, limit);
    boolean isJsonb = type.declared().equals("jsonb");
    return switch (type.category()) {
      case TEXT ->
          type.padded() || (type.size() > 0 && type.size() <= MAX_UNGUARDED_LENGTH)
              ? value
              : buildCase(isLong, filler, value);
      case BINARY -> buildCase(isLong, filler + "::bytea", value);
      case JSON ->
          buildCase(hasLongText, (isJsonb ? "to_jsonb(" : "to_json(") + filler + ")", result);
      // Unlike a cast to text, concat always uses the type's output function.
      default ->
          FIXED_SIZE_TYPES.matcher(type.declared()).matches()
              ? value
              : "case when %1$s then %2$s when pg_column_size(%3$s) > 0 then concat(%3$s) end"
                  .formatted(hasLongText, filler, value);
    };
  }

  /** Returns the probe for a {@code value} that {@link #buildExpression} guards. */
  static Optional<SizeProbe> findProbe(String value, Column column) {
    TypeCategory category = column.getCategory();
    if (!buildExpression(value, column).startsWith("case ")) {
      return Optional.empty();
    } else if (category == TypeCategory.TEXT || category == TypeCategory.BINARY) {
      String length = "octet_length(" + value + ")";
      return Optional.of(
          new SizeProbe(
              length + " > " + SizeProbe.SMALL_VALUE_BYTES,
              length + "::bigint",
              "'" + RowSizeLimit.MARKER + "'"));
    }
    String isLarge =
        "pg_column_size(%s) > %s".formatted(value, RowSizes.MAX_BYTES / MAX_COMPRESSION_RATIO);
    String length =
        "case when %s then octet_length(%s::text)::bigint end".formatted(isLarge, value);
    return Optional.of(new SizeProbe(isLarge, length, "'" + RowSizeLimit.MARKER + "'"));
  }

  private static String buildCase(String condition, String filler, String value) {
    return "case when %s then %s else %s end".formatted(condition, filler, value);
  }
}
