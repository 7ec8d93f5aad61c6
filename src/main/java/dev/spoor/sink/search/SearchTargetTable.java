package dev.spoor.sink.search;

import com.fasterxml.jackson.databind.JsonNode;
import dev.spoor.error.StalePlanException;
import dev.spoor.model.Column;
import dev.spoor.model.ColumnType;
import dev.spoor.model.InvalidValue;
import dev.spoor.model.Json;
import dev.spoor.model.JsonBuffer;
import dev.spoor.model.JsonDigest;
import dev.spoor.model.JsonRowSerializer;
import dev.spoor.model.Key;
import dev.spoor.model.Row;
import dev.spoor.model.TableMapping;
import dev.spoor.model.TableName;
import dev.spoor.model.TypeCategory;
import dev.spoor.model.ValueConversionException;
import dev.spoor.model.ValueFormatter;
import dev.spoor.search.HitReader;
import dev.spoor.search.IndexMetadata;
import dev.spoor.sink.DocumentTargetTable;
import dev.spoor.sink.SchemaChangeRequiredException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.commons.lang3.ArrayUtils;
import org.jspecify.annotations.Nullable;

/** The index of a table or of a document type. */
final class SearchTargetTable implements DocumentTargetTable {
  /** The type of a field in which steps put lists without maps. It is indexed as text. */
  static final ColumnType SCALAR_ARRAY_TYPE =
      new ColumnType(TypeCategory.JSON, "", "text[]", 0, 0, false);

  static final ColumnType JSON_TYPE = ColumnType.of(TypeCategory.JSON);

  private final TableMapping mapping;
  private final List<Column> fields;

  /** The fields in which steps put a map or a list, with their previous, scalar types. */
  private final Map<String, Column> scalarFields;

  private final AliasPlan aliasPlan;
  private final boolean requiresFullComparison;
  private final JsonRowSerializer serializer;
  private final int[] keyIndexes;
  private final DocumentIdEncoder idEncoder;

  SearchTargetTable(
      TableMapping mapping,
      List<Column> fields,
      Map<String, Column> scalarFields,
      AliasPlan aliasPlan,
      boolean requiresFullComparison) {
    this.scalarFields = scalarFields;
    this.mapping = mapping;
    this.fields = fields;
    this.aliasPlan = aliasPlan;
    this.requiresFullComparison = requiresFullComparison;
    this.serializer = new JsonRowSerializer(fields, true);
    this.keyIndexes = mapping.getKeyIndexes();
    this.idEncoder =
        new DocumentIdEncoder(Arrays.stream(keyIndexes).mapToObj(fields::get).toList());
  }

  AliasPlan getAliasPlan() {
    return aliasPlan;
  }

  String getIndexName() {
    return aliasPlan
        .findCurrentIndex()
        .orElseThrow(() -> new StalePlanException.SchemaChanged(name() + " has no index yet"))
        .name();
  }

  List<String> listKeyFields() {
    return Arrays.stream(keyIndexes).mapToObj(serializer.getFieldNames()::get).toList();
  }

  String encodeId(Key key) {
    return idEncoder.encodeKey(key);
  }

  /** Throws {@link ValueConversionException} if a value has no exact form. */
  byte[] serializeRow(Row row, JsonBuffer buffer) {
    return serializer.serializeRow(row, buffer);
  }

  @Override
  public @Nullable Object convertStepValue(int index, @Nullable Object value) {
    Column field = fields.get(index);
    Column scalarField = scalarFields.get(field.name());
    if (!ValueFormatter.isStructured(value)) {
      try {
        return scalarField == null || value == null
            ? ValueFormatter.normalizeValue(value)
            : JsonRowSerializer.serialize(ValueFormatter.normalizeValue(value), scalarField);
      } catch (ValueConversionException e) {
        return new InvalidValue(String.valueOf(e.getMessage()));
      }
    }
    TypeCategory required =
        ValueFormatter.containsMap(value) ? TypeCategory.JSON : TypeCategory.ARRAY;
    boolean isMapped =
        scalarField == null
            ? field.getCategory() == TypeCategory.JSON
            : required == TypeCategory.ARRAY || field.type().equals(JSON_TYPE);
    if (!isMapped && !ArrayUtils.contains(keyIndexes, index)) {
      throw new SchemaChangeRequiredException(
          this, List.of(Column.of(field.name(), ColumnType.of(required))));
    }
    return ValueFormatter.normalizeValue(value);
  }

  @Override
  public boolean hasStructuredStepFields() {
    return !scalarFields.isEmpty();
  }

  /** Returns the source key of {@code hit}, or an opaque key if its fields do not match its id. */
  Key parseKey(JsonNode hit) {
    String id = hit.path("_id").asText();
    @Nullable Object[] values = new Object[keyIndexes.length];
    for (int i = 0; i < keyIndexes.length; i++) {
      JsonNode value = hit.path("_source").path(serializer.getFieldNames().get(keyIndexes[i]));
      values[i] = JsonRowSerializer.parseKeyValue(value, fields.get(keyIndexes[i]));
    }
    Key key = new Key(values);
    return idEncoder.encodeKey(key).equals(id) ? key : idEncoder.createOpaqueKey(id);
  }

  /** Only {@link #restoreRow} needs the values of a document. */
  HitReader createHitReader() {
    return getsEveryChange() ? HitReader.WHOLE : HitReader.hashingFields(listKeyFields());
  }

  /**
   * Returns the key values of a {@code hit} from {@link #createHitReader}, the hashes or the JSON
   * of its other fields, and one extra value.
   */
  Row parseRow(JsonNode hit) {
    JsonNode source = hit.path("_source");
    @Nullable Object[] values = new Object[fields.size() + 1];
    int knownFieldCount = 0;
    for (int i = 0; i < fields.size(); i++) {
      JsonNode value = source.get(serializer.getFieldNames().get(i));
      if (value != null) {
        values[i] =
            ArrayUtils.contains(keyIndexes, i)
                ? JsonDigest.hashJson(Json.write(value))
                : getsEveryChange() ? Json.write(value) : (Object) value.longValue();
      }
      knownFieldCount += value == null ? 0 : 1;
    }
    return createComparableRow(values, parseKey(hit), source.size() - knownFieldCount);
  }

  @Override
  public Row restoreRow(Row targetRow) {
    @Nullable Object[] values = Arrays.copyOf(targetRow.values(), fields.size());
    for (int i = 0; i < values.length; i++) {
      Column field = fields.get(i);
      if (!ArrayUtils.contains(keyIndexes, i) && values[i] instanceof String json) {
        boolean isNull = json.isEmpty() || json.equals("null");
        values[i] =
            isNull
                ? null
                : field.getCategory() == TypeCategory.JSON
                    ? json
                    : JsonRowSerializer.parseKeyValue(Json.parse(json), field);
      }
    }
    return Row.of(values);
  }

  /** Rows are matched by id, so an extra last value compares the key fields and unknown fields. */
  private Row createComparableRow(@Nullable Object[] values, Key key, int unknownFieldCount) {
    StringBuilder extraValue = new StringBuilder().append(unknownFieldCount);
    for (int i = 0; i < keyIndexes.length; i++) {
      extraValue.append(' ').append(values[keyIndexes[i]]);
      values[keyIndexes[i]] = key.get(i);
    }
    values[fields.size()] = extraValue.toString();
    return Row.of(values);
  }

  @Override
  public Key normalizeSourceRow(Row row) {
    @Nullable Object[] values = Arrays.copyOf(row.values(), fields.size() + 1);
    for (int i = 0; i < fields.size(); i++) {
      try {
        values[i] = JsonRowSerializer.hashValue(values[i], fields.get(i));
      } catch (ValueConversionException e) {
        values[i] = new InvalidValue(String.valueOf(e.getMessage()));
      }
    }
    return normalizeTargetRow(createComparableRow(values, Key.of(row, keyIndexes), 0));
  }

  @Override
  public Key normalizeTargetRow(Row row) {
    @Nullable Object[] values = row.values().clone();
    String id = idEncoder.encodeKey(Key.of(row, keyIndexes));
    for (int i = 0; i < fields.size(); i++) {
      if (ArrayUtils.contains(keyIndexes, i)) {
        values[i] = id;
      } else if (values[i] instanceof String json) {
        values[i] = JsonDigest.hashJson(json);
      }
    }
    return new Key(values);
  }

  @Override
  public Key normalizeKey(Key key) {
    return new Key(idEncoder.encodeKey(key));
  }

  @Override
  public TableMapping mapping() {
    return mapping;
  }

  @Override
  public TableName name() {
    return TableName.of(aliasPlan.alias());
  }

  @Override
  public List<String> columns() {
    return Column.listNames(fields);
  }

  @Override
  public List<String> listColumnTypes() {
    List<String> types = new ArrayList<>();
    for (int i = 0; i < fields.size(); i++) {
      String name = serializer.getFieldNames().get(i);
      JsonNode field = aliasPlan.definition().at("/mappings/properties").path(name);
      boolean isIndexed = field.path("enabled").asBoolean(true);
      String type = isIndexed ? field.path("type").asText() : "stored, not indexed";
      types.add(name.equals(fields.get(i).name()) ? type : type + ", as the field " + name);
    }
    return types;
  }

  @Override
  public Set<String> computedColumns() {
    return Set.of();
  }

  @Override
  public int[] keyIndexes() {
    return keyIndexes;
  }

  @Override
  public boolean requiresFullComparison() {
    return requiresFullComparison;
  }

  @Override
  public boolean exists() {
    return aliasPlan.findCurrentIndex().isPresent();
  }

  @Override
  public boolean isProvisional() {
    return false;
  }

  @Override
  public boolean supportsPartialCommit() {
    return true;
  }

  @Override
  public boolean isByteIdentical() {
    return false;
  }

  @Override
  public String getSchemaVersion() {
    String uuid = aliasPlan.findCurrentIndex().map(IndexMetadata::uuid).orElse("");
    return requiresFullComparison ? uuid + " whole" : uuid;
  }
}
