package dev.spoor.model.debezium;

import dev.spoor.model.ColumnType;
import dev.spoor.model.TypeCategory;
import java.util.UUID;

/**
 * The column types of Debezium's fields. A type has an engine's own declaration where only that
 * engine holds all its values, such as infinity or a time of 100 hours. Other targets go by its
 * category.
 *
 * @param sourceName the name of the schema of the envelope's field {@code source}, or empty
 */
record DecodedTypes(String sourceName) {
  private static final String POSTGRES = "postgresql";
  private static final int MAX_NATIVE_SCALE = 6;

  boolean isPostgres() {
    return sourceName.contains(".postgresql.");
  }

  boolean isSpoor() {
    return sourceName.equals(DebeziumEnvelope.SOURCE_SCHEMA_NAME);
  }

  /**
   * Spoor sends only dates and timestamps that PostgreSQL holds, which then need no conversion
   * there.
   */
  ColumnType createTemporalType(TypeCategory category, int scale) {
    ColumnType type = ColumnType.of(category, 0, scale);
    if (scale > MAX_NATIVE_SCALE) {
      return type;
    } else if (isPostgres() || (isSpoor() && category != TypeCategory.TIME)) {
      String precision = scale < MAX_NATIVE_SCALE ? "(" + scale + ")" : "";
      String declared = getPostgresName(type).replaceFirst(" ", precision + " ");
      return new ColumnType(
          category,
          POSTGRES,
          declared,
          0,
          category == TypeCategory.DATE ? MAX_NATIVE_SCALE : scale,
          false);
    }
    return category == TypeCategory.TIME
        ? new ColumnType(category, "mysql", "time(" + scale + ")", 0, scale, false)
        : type;
  }

  /** Returns a type that is text in any other target. */
  static ColumnType createPostgresType(String declared) {
    return new ColumnType(TypeCategory.OTHER, POSTGRES, declared, 0, 0, false);
  }

  static ColumnType createArrayType(ColumnType element) {
    String name = getPostgresName(element);
    return new ColumnType(
        TypeCategory.ARRAY, POSTGRES, name.endsWith("[]") ? name : name + "[]", 0, 0, false);
  }

  private static String getPostgresName(ColumnType type) {
    if (type.scale() > MAX_NATIVE_SCALE && type.category().isTemporal()) {
      return "text";
    }
    return switch (type.category()) {
      case BOOLEAN -> "boolean";
      case INTEGER -> type.size() <= 16 ? "smallint" : type.size() <= 32 ? "integer" : "bigint";
      case DECIMAL -> "numeric";
      case FLOAT -> "real";
      case DOUBLE -> "double precision";
      case BINARY, BITS -> "bytea";
      case DATE -> "date";
      case TIME -> "time without time zone";
      case TIMESTAMP -> "timestamp without time zone";
      case INSTANT -> "timestamp with time zone";
      case UUID -> "uuid";
      case JSON -> "jsonb";
      case ARRAY, OTHER -> type.declared();
      case TEXT, ENUM, ANY -> "text";
    };
  }
}
