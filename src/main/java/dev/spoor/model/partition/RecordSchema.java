package dev.spoor.model.partition;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.spoor.model.Column;
import dev.spoor.model.ColumnType;
import dev.spoor.model.Table;
import dev.spoor.model.TableName;
import dev.spoor.model.TypeCategory;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * The columns of a record, or of all the records of a topic.
 *
 * @param key the names of the key columns; empty if the records have no key
 */
public record RecordSchema(
    @JsonProperty("fields") List<Field> fields, @JsonProperty("key") List<String> key) {
  /** A column, with the parts of its {@link ColumnType}. */
  public record Field(
      @JsonProperty("name") String name,
      @JsonProperty("category") TypeCategory category,
      @JsonProperty("dialect") String dialectName,
      @JsonProperty("declared") String declared,
      @JsonProperty("size") int size,
      @JsonProperty("scale") int scale) {
    public static Field of(String name, ColumnType type) {
      return new Field(
          name, type.category(), type.dialectName(), type.declared(), type.size(), type.scale());
    }

    public ColumnType toColumnType() {
      return new ColumnType(category, dialectName, declared, size, scale, false);
    }
  }

  public List<String> listNames() {
    return fields.stream().map(Field::name).toList();
  }

  /** Whether {@code other} has the same key columns, in any order. */
  public boolean hasSameKey(RecordSchema other) {
    return Set.copyOf(key).equals(Set.copyOf(other.key));
  }

  /**
   * Returns a schema with this one's key that holds the values of both. It only ever grows, so
   * records with old and new schemas can arrive in any order.
   */
  public RecordSchema mergeWith(RecordSchema other) {
    Map<String, ColumnType> types = new LinkedHashMap<>();
    Stream.concat(fields.stream(), other.fields.stream())
        .forEach(
            field -> types.merge(field.name(), field.toColumnType(), CommonTypes::findCommonType));
    return new RecordSchema(
        types.entrySet().stream().map(entry -> Field.of(entry.getKey(), entry.getValue())).toList(),
        key);
  }

  public Table toTable(TableName name) {
    return Table.of(
        name,
        fields.stream().map(field -> Column.of(field.name(), field.toColumnType())).toList(),
        key);
  }
}
