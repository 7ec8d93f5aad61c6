package dev.spoor.model.debezium;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.spoor.model.Column;
import dev.spoor.model.InvalidValue;
import dev.spoor.model.JsonBuffer;
import dev.spoor.model.JsonRowSerializer;
import dev.spoor.model.Row;
import dev.spoor.model.ValueConversionException;
import java.time.DateTimeException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The struct of a row or a key: its schema, and its values in Debezium's representation. */
public final class DebeziumStruct {
  private final String name;
  private final List<Column> columns;
  private final List<String> requiredNames;
  private final List<DebeziumType> types;
  private final JsonRowSerializer serializer;

  /** The columns that {@code requiredNames} omits are optional. */
  public DebeziumStruct(String name, List<Column> columns, List<String> requiredNames) {
    this.name = name;
    this.columns = columns;
    this.requiredNames = requiredNames;
    this.types = columns.stream().map(DebeziumType::forColumn).toList();
    this.serializer =
        new JsonRowSerializer(
            IntStream.range(0, columns.size())
                .mapToObj(i -> types.get(i).createPayloadColumn(columns.get(i).name()))
                .toList());
  }

  public List<DebeziumType> getTypes() {
    return types;
  }

  public ObjectNode buildSchema() {
    List<ObjectNode> fields = new ArrayList<>();
    for (int i = 0; i < columns.size(); i++) {
      String field = columns.get(i).name();
      fields.add(types.get(i).buildSchema(!requiredNames.contains(field)).put("field", field));
    }
    return DebeziumEnvelope.buildStruct(name, fields);
  }

  /**
   * Serializes one row, with {@code buffer} as scratch space.
   *
   * @throws ValueConversionException with the column's name, if a value does not fit its type
   */
  public byte[] serializeValues(@Nullable Object[] values, JsonBuffer buffer) {
    @Nullable Object[] encoded = new Object[values.length];
    for (int i = 0; i < values.length; i++) {
      Object value = values[i];
      try {
        encoded[i] =
            value == null || value instanceof InvalidValue
                ? value
                : DebeziumValues.encodeValue(value, columns.get(i).type(), types.get(i));
      } catch (ValueConversionException | DateTimeException | ArithmeticException e) {
        throw new ValueConversionException(
            "%s: the value does not fit Debezium's %s exactly"
                .formatted(columns.get(i).name(), types.get(i).getDisplayName()));
      }
    }
    return serializer.serializeRow(Row.of(encoded), buffer);
  }
}
