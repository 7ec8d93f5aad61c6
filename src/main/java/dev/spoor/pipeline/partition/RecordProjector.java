package dev.spoor.pipeline.partition;

import static java.util.Objects.requireNonNull;

import dev.spoor.model.Column;
import dev.spoor.model.ColumnType;
import dev.spoor.model.InvalidValue;
import dev.spoor.model.Key;
import dev.spoor.model.Row;
import dev.spoor.model.TypeCategory;
import dev.spoor.model.ValueConversionException;
import dev.spoor.model.ValueConverter;
import dev.spoor.model.partition.ArrayValue;
import dev.spoor.model.partition.ChangeRecord;
import dev.spoor.model.partition.ChangeRecord.Image;
import dev.spoor.model.partition.RecordSchema;
import dev.spoor.model.partition.UnavailableValue;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.IdentityHashMap;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Converts the values of records, in any of a topic's schemas, to the columns that a job reads. */
final class RecordProjector {
  /** One field of a record's schema, and the column that it fills. */
  private record Projection(
      int fieldIndex, int columnIndex, ColumnType from, ColumnType to, boolean isConverted) {}

  private final RecordSchema tableSchema;
  private final List<Column> columns;
  private final int[] keyIndexes;
  private final IdentityHashMap<RecordSchema, List<Projection>> projections =
      new IdentityHashMap<>();
  private final IdentityHashMap<RecordSchema, Boolean> matchingKeys = new IdentityHashMap<>();

  RecordProjector(TopicTable table) {
    this.tableSchema = table.topic().schema();
    this.columns = table.table().mapping().columns();
    this.keyIndexes = table.table().mapping().getKeyIndexes();
  }

  /** Whether {@code record} has the table's key columns, or like the table none. */
  boolean hasTableKey(ChangeRecord record) {
    ChangeRecord.RecordKey key = record.key();
    return key == null
        ? keyIndexes.length == 0
        : matchingKeys.computeIfAbsent(key.image().schema(), tableSchema::hasSameKey);
  }

  /**
   * Returns the key of a record that {@link #hasTableKey}, in a form that is equal for equal
   * values.
   */
  Key projectKey(ChangeRecord record) {
    Key key = Key.of(Row.of(projectImage(requireNonNull(record.key()).image())), keyIndexes);
    Arrays.setAll(
        key.values(),
        i -> key.get(i) instanceof BigDecimal number ? number.stripTrailingZeros() : key.get(i));
    return key;
  }

  /**
   * Returns the row of {@code record}. A column that its schema lacks is null, unless {@code key}
   * has it.
   */
  @Nullable Object[] projectRow(ChangeRecord record, @Nullable Key key) {
    @Nullable Object[] values = projectImage(requireNonNull(record.row()));
    for (int i = 0; key != null && i < keyIndexes.length; i++) {
      Object value = values[keyIndexes[i]];
      values[keyIndexes[i]] = value instanceof BigDecimal ? value : key.get(i);
    }
    return values;
  }

  private @Nullable Object[] projectImage(Image image) {
    @Nullable Object[] values = new Object[columns.size()];
    for (Projection projection :
        projections.computeIfAbsent(image.schema(), this::listProjections)) {
      Object value = image.values()[projection.fieldIndex()];
      values[projection.columnIndex()] =
          value == null || !projection.isConverted() ? value : convertValue(value, projection);
    }
    return values;
  }

  private List<Projection> listProjections(RecordSchema schema) {
    List<String> names = Column.listNames(columns);
    List<Projection> result = new ArrayList<>();
    for (int i = 0; i < schema.fields().size(); i++) {
      int index = names.indexOf(schema.fields().get(i).name());
      if (index >= 0) {
        ColumnType from = schema.fields().get(i).toColumnType();
        ColumnType to = columns.get(index).type();
        result.add(
            new Projection(
                i,
                index,
                from,
                to,
                from.category() != to.category() || from.category() == TypeCategory.ARRAY));
      }
    }
    return result;
  }

  private static Object convertValue(Object value, Projection projection) {
    try {
      if (value instanceof InvalidValue || value instanceof UnavailableValue) {
        return value;
      }
      Object scalar =
          value instanceof ArrayValue array
              ? (projection.to().category() == TypeCategory.ARRAY
                  ? array.formatLiteral()
                  : array.formatJson())
              : value;
      // Only a dynamic type turns text into bytes.
      return ValueConverter.convertValue(
          scalar, projection.from().withContent(projection.from().category()), projection.to());
    } catch (ValueConversionException e) {
      return new InvalidValue(String.valueOf(e.getMessage()));
    }
  }
}
