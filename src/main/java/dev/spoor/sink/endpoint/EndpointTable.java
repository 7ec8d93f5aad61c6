package dev.spoor.sink.endpoint;

import static java.util.Objects.requireNonNull;

import dev.spoor.config.EndpointConfig;
import dev.spoor.config.JobConfig;
import dev.spoor.model.Column;
import dev.spoor.model.ColumnType;
import dev.spoor.model.DeletePolicy;
import dev.spoor.model.InvalidValue;
import dev.spoor.model.JsonBuffer;
import dev.spoor.model.JsonRowSerializer;
import dev.spoor.model.Key;
import dev.spoor.model.Operation;
import dev.spoor.model.Row;
import dev.spoor.model.TableMapping;
import dev.spoor.model.TableName;
import dev.spoor.model.TypeCategory;
import dev.spoor.model.ValueFormatter;
import dev.spoor.sink.DocumentTargetTable;
import dev.spoor.sink.SchemaChangeRequiredException;
import dev.spoor.state.sql.TableRegistration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.apache.commons.lang3.ArrayUtils;
import org.jspecify.annotations.Nullable;

/**
 * The events of a table or a document type. Rows are compared in the form that the state store can
 * return: the key's values, nulls for the other columns, and the row's hash as an extra value.
 * Without a key, the row's digest follows in place of one.
 */
final class EndpointTable implements DocumentTargetTable {
  private static final ColumnType JSON_TYPE = ColumnType.of(TypeCategory.JSON);

  private final TableMapping mapping;
  private final TableRegistration registration;
  private final boolean exists;
  private final EndpointConfig destination;
  private final List<Column> fields = new ArrayList<>();

  /** The fields in which steps put a map or a list, with their previous, scalar types. */
  private final Map<String, Column> scalarFields = new HashMap<>();

  private final List<String> fieldNames;
  private final int[] keyIndexes;
  private final int[] storedKeyIndexes;
  private final List<Column> keyFields;
  private final RowEncoder encoder;

  /** The columns in the stored schema of {@code registration} are those that steps have set. */
  EndpointTable(
      JobConfig job, TableMapping mapping, TableRegistration registration, boolean exists) {
    EndpointConfig endpoint = job.target().endpoint().orElseThrow();
    this.mapping = mapping;
    this.registration = registration;
    this.exists = exists;
    this.destination = Destinations.resolveDestination(endpoint, mapping.targetName());
    for (Column column : mapping.listTargetColumns()) {
      // Steps can change a nest, whose JSON then needs validation.
      boolean isChecked = !job.steps().isEmpty() && !column.nestedColumns().isEmpty();
      fields.add(isChecked ? column.withType(column.type().withoutDeclaration()) : column);
    }
    registration.storedSchema().columns().forEach(this::addStepField);
    this.fieldNames = Column.listNames(fields);
    this.keyIndexes = mapping.getKeyIndexes();
    this.storedKeyIndexes = keyIndexes.length > 0 ? keyIndexes : new int[] {fields.size() + 1};
    this.keyFields = Arrays.stream(keyIndexes).mapToObj(fields::get).toList();
    this.encoder = new RowEncoder(job, mapping, fields, destination);
  }

  private void addStepField(String name, String categoryName) {
    TypeCategory category = TypeCategory.valueOf(categoryName);
    boolean isStructured = category == TypeCategory.JSON || category == TypeCategory.ARRAY;
    if (!Column.listNames(fields).contains(name)) {
      fields.add(Column.of(name, ColumnType.of(isStructured ? TypeCategory.TEXT : category)));
    }
    int index = Column.listNames(fields).indexOf(name);
    if (isStructured && fields.get(index).getCategory() != TypeCategory.JSON) {
      scalarFields.put(name, fields.set(index, Column.of(name, JSON_TYPE)));
    }
  }

  TableRegistration getRegistration() {
    return registration;
  }

  EndpointConfig getDestination() {
    return destination;
  }

  RowEncoder getEncoder() {
    return encoder;
  }

  boolean hasKey() {
    return keyIndexes.length > 0;
  }

  /** Whether a history's deletes reach only the state store. A mirror's are not routed at all. */
  boolean withholdsDeletes() {
    return mapping.deletePolicy() instanceof DeletePolicy.Ignore;
  }

  List<Column> getKeyFields() {
    return keyFields;
  }

  /** Returns the key of a row of a batch with {@code operation}. */
  Key extractKey(Operation operation, Row row) {
    return operation == Operation.DELETE ? Key.of(row) : Key.of(row, keyIndexes);
  }

  @Override
  public Key normalizeKey(Key key) {
    return EventKeys.normalizeKey(key, keyFields);
  }

  Key createComparableRow(Key storedKey, long hash) {
    @Nullable Object[] values = new Object[fields.size() + (hasKey() ? 1 : 2)];
    for (int i = 0; i < storedKey.values().length; i++) {
      values[storedKeyIndexes[i]] = storedKey.get(i);
    }
    values[fields.size()] = hash;
    return new Key(values);
  }

  Key extractStoredKey(Row comparableRow) {
    return Key.of(comparableRow, storedKeyIndexes);
  }

  long extractHash(Row comparableRow) {
    return (Long) requireNonNull(comparableRow.get(fields.size()));
  }

  @Override
  public List<Row> prepareRows(List<Row> rows) {
    return Collections.unmodifiableList(encoder.encodeRows(rows));
  }

  @Override
  public Key normalizeSourceRow(Row row) {
    EncodedRow encoded = encoder.encodeRow(row, new JsonBuffer());
    return createComparableRow(normalizeKey(encoded.key()), encoded.hash());
  }

  @Override
  public Key normalizeTargetRow(Row row) {
    return createComparableRow(normalizeKey(extractStoredKey(row)), extractHash(row));
  }

  @Override
  public boolean deletesByValue() {
    return !hasKey();
  }

  @Override
  public @Nullable Object convertStepValue(int index, @Nullable Object value) {
    Column field = fields.get(index);
    Object normalized = ValueFormatter.normalizeValue(value);
    if (ValueFormatter.isStructured(value)) {
      if (field.getCategory() != TypeCategory.JSON && !ArrayUtils.contains(keyIndexes, index)) {
        throw new SchemaChangeRequiredException(this, List.of(Column.of(field.name(), JSON_TYPE)));
      }
      return normalized;
    }
    Column scalarField = scalarFields.get(field.name());
    return scalarField == null || normalized == null || normalized instanceof InvalidValue
        ? normalized
        : JsonRowSerializer.serialize(normalized, scalarField);
  }

  @Override
  public boolean hasStructuredStepFields() {
    return !scalarFields.isEmpty();
  }

  @Override
  public TableMapping mapping() {
    return mapping;
  }

  @Override
  public TableName name() {
    return mapping.targetName();
  }

  @Override
  public List<String> columns() {
    return fieldNames;
  }

  @Override
  public List<String> listColumnTypes() {
    return encoder.getFormat().listFieldTypes().subList(0, fields.size());
  }

  @Override
  public int[] keyIndexes() {
    return keyIndexes;
  }

  @Override
  public boolean exists() {
    return exists;
  }

  @Override
  public boolean requiresFullComparison() {
    return !hasKey() || registration.storedSchema().requiresFullComparison();
  }

  @Override
  public String getSchemaVersion() {
    return Long.toHexString(encoder.getHashSeed())
        + " "
        + requiresFullComparison()
        + " "
        + fieldNames
        + new TreeSet<>(scalarFields.keySet());
  }

  @Override
  public Set<String> computedColumns() {
    return Set.of();
  }

  @Override
  public boolean isByteIdentical() {
    return false;
  }

  @Override
  public int getBatchDivisor() {
    return 2;
  }

  @Override
  public boolean supportsPartialCommit() {
    return true;
  }

  @Override
  public boolean isProvisional() {
    return false;
  }
}
