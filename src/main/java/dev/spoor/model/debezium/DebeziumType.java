package dev.spoor.model.debezium;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.spoor.model.Column;
import dev.spoor.model.ColumnType;
import dev.spoor.model.TypeCategory;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * The type of a field in Debezium's format.
 *
 * @param size the precision of a decimal; else 0
 * @param element the kind of an array's elements; else null
 */
public record DebeziumType(Kind kind, int size, int scale, @Nullable Kind element) {
  /** Kafka Connect's physical types, and the logical types on top of them. */
  public enum Kind {
    BOOLEAN("boolean", "", TypeCategory.BOOLEAN),
    INT16("int16", "", TypeCategory.INTEGER),
    INT32("int32", "", TypeCategory.INTEGER),
    INT64("int64", "", TypeCategory.INTEGER),
    FLOAT("float", "", TypeCategory.FLOAT),
    DOUBLE("double", "", TypeCategory.DOUBLE),
    STRING("string", "", TypeCategory.TEXT),
    BYTES("bytes", "", TypeCategory.BINARY),
    ARRAY("array", "", TypeCategory.JSON),
    DECIMAL("bytes", "org.apache.kafka.connect.data.Decimal", TypeCategory.DECIMAL),
    VARIABLE_DECIMAL("struct", "io.debezium.data.VariableScaleDecimal", TypeCategory.DECIMAL),
    DATE("int32", "io.debezium.time.Date", TypeCategory.DATE),
    MICRO_TIME("int64", "io.debezium.time.MicroTime", TypeCategory.TIME),
    MICRO_TIMESTAMP("int64", "io.debezium.time.MicroTimestamp", TypeCategory.TIMESTAMP),
    ZONED_TIMESTAMP("string", "io.debezium.time.ZonedTimestamp", TypeCategory.INSTANT),
    UUID("string", "io.debezium.data.Uuid", TypeCategory.UUID),
    JSON("string", "io.debezium.data.Json", TypeCategory.JSON);

    private final String physicalType;
    private final String logicalName;
    private final TypeCategory category;

    Kind(String physicalType, String logicalName, TypeCategory category) {
      this.physicalType = physicalType;
      this.logicalName = logicalName;
      this.category = category;
    }
  }

  /** By the declared element type of an array that is read as JSON. Any other array is JSON. */
  private static final Map<String, Kind> ELEMENT_KINDS =
      Map.of(
          "boolean[]", Kind.BOOLEAN,
          "smallint[]", Kind.INT16,
          "integer[]", Kind.INT32,
          "bigint[]", Kind.INT64,
          "real[]", Kind.FLOAT,
          "double precision[]", Kind.DOUBLE,
          "text[]", Kind.STRING,
          "character varying[]", Kind.STRING);

  private static DebeziumType of(Kind kind) {
    return new DebeziumType(kind, 0, 0, null);
  }

  public static DebeziumType forColumn(Column column) {
    ColumnType type = column.type();
    int size = type.size();
    return switch (type.category()) {
      case BOOLEAN -> of(Kind.BOOLEAN);
      case INTEGER -> of(size <= 16 ? Kind.INT16 : size <= 32 ? Kind.INT32 : Kind.INT64);
      case FLOAT -> of(Kind.FLOAT);
      case DOUBLE -> of(Kind.DOUBLE);
      case DECIMAL ->
          size == 0 || type.scale() < 0 || type.scale() > size
              ? of(Kind.VARIABLE_DECIMAL)
              : new DebeziumType(Kind.DECIMAL, size, type.scale(), null);
      case BINARY -> of(Kind.BYTES);
      // Debezium documents its type Bits as little-endian, and its JDBC sink reads it as
      // big-endian.
      case BITS ->
          size == Long.SIZE
              ? new DebeziumType(Kind.DECIMAL, 20, 0, null)
              : of(size == 1 ? Kind.BOOLEAN : Kind.INT64);
      case DATE -> of(Kind.DATE);
      case TIME -> of(Kind.MICRO_TIME);
      case TIMESTAMP -> of(Kind.MICRO_TIMESTAMP);
      case INSTANT -> of(Kind.ZONED_TIMESTAMP);
      case UUID -> of(Kind.UUID);
      case JSON -> {
        Kind element = ELEMENT_KINDS.get(type.declared().replaceFirst("\\(\\d+\\)", ""));
        yield new DebeziumType(element == null ? Kind.JSON : Kind.ARRAY, 0, 0, element);
      }
      case TEXT, ARRAY, ENUM, OTHER, ANY -> of(Kind.STRING);
    };
  }

  /** Returns the column type that holds exactly the values of this type. */
  public ColumnType toColumnType() {
    return switch (kind) {
      case INT16 -> ColumnType.of(kind.category, Short.SIZE, 0);
      case INT32 -> ColumnType.of(kind.category, Integer.SIZE, 0);
      case DECIMAL -> ColumnType.of(kind.category, size, scale);
      default -> ColumnType.of(kind.category);
    };
  }

  public String getDisplayName() {
    return kind.logicalName.isEmpty() ? kind.physicalType : kind.logicalName;
  }

  ObjectNode buildSchema(boolean optional) {
    ObjectNode schema = DebeziumEnvelope.buildType(kind.physicalType, optional);
    if (!kind.logicalName.isEmpty()) {
      schema.put("name", kind.logicalName).put("version", 1);
    }
    if (element != null) {
      schema.set("items", of(element).buildSchema(true));
    } else if (kind == Kind.DECIMAL) {
      schema
          .putObject("parameters")
          .put("scale", String.valueOf(scale))
          .put("connect.decimal.precision", String.valueOf(size));
    } else if (kind == Kind.VARIABLE_DECIMAL) {
      schema
          .putArray("fields")
          .add(DebeziumEnvelope.buildField("scale", "int32", false))
          .add(DebeziumEnvelope.buildField("value", "bytes", false));
    }
    return schema;
  }

  /** Returns the column as which a result of {@link DebeziumValues#encodeValue} is serialized. */
  Column createPayloadColumn(String name) {
    boolean isJsonText = kind == Kind.ARRAY || kind == Kind.VARIABLE_DECIMAL;
    return Column.of(name, ColumnType.of(isJsonText ? TypeCategory.JSON : TypeCategory.ANY));
  }
}
