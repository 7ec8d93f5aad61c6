package dev.spoor.sink.sql;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.spi.ReadSpec;
import dev.spoor.jdbc.spi.WriteSpec;
import dev.spoor.model.Column;
import dev.spoor.model.DeletePolicy;
import dev.spoor.model.FingerprintEncoder;
import dev.spoor.model.ForeignKey;
import dev.spoor.model.Key;
import dev.spoor.model.Operation;
import dev.spoor.model.Row;
import dev.spoor.model.Table;
import dev.spoor.model.TableMapping;
import dev.spoor.model.TableName;
import dev.spoor.model.ValueConversionException;
import dev.spoor.sink.SchemaChangeRequiredException;
import dev.spoor.sink.TargetTable;
import dev.spoor.state.sql.TableRegistration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The SQL table that a source table is replicated to. Instances are compared by identity.
 *
 * @param writeSpec the target table, with the source's key, and the column of each input value
 * @param children the foreign keys from the job's tables that reference this table
 */
@SuppressWarnings("ArrayRecordComponent")
record SqlTargetTable(
    TableMapping mapping,
    TableRegistration registration,
    WriteSpec writeSpec,
    int[] keyIndexes,
    ColumnConverter converter,
    List<ForeignKey> children,
    TargetTriggers.Summary triggers,
    boolean exists,
    boolean isProvisional)
    implements TargetTable {

  @Override
  public DeleteGuard getDeleteGuard() {
    return switch (registration.getProvenance().retention()) {
      case NONE, RETAINED -> DeleteGuard.NONE;
      case UNKNOWN -> DeleteGuard.UNLOGGED_ROWS;
      case UNCHECKED -> DeleteGuard.ALL_ROWS;
    };
  }

  @Override
  public List<String> columns() {
    return converter.getInputNames();
  }

  @Override
  public Set<String> computedColumns() {
    return getDefinition().columns().stream()
        .filter(column -> column.hasFlag(Column.Flag.GENERATED))
        .map(Column::name)
        .collect(toSet());
  }

  @Override
  public boolean isByteIdentical() {
    return converter.isByteIdentical();
  }

  boolean hasKey() {
    return keyIndexes.length > 0;
  }

  /**
   * A trigger could change or suppress the write, which only {@link KeylessWriter} detects. A
   * provisional table is reconciled once, and needs no index for that.
   */
  @Override
  public boolean deletesByValue() {
    return !hasKey() && !triggers.present() && !isProvisional;
  }

  Table getDefinition() {
    return writeSpec.table();
  }

  @Override
  public TableName name() {
    return getDefinition().name();
  }

  @Override
  public List<String> listColumnTypes() {
    return writeSpec.columns().stream().map(column -> column.type().declared()).toList();
  }

  @Override
  public boolean requiresFullComparison() {
    return !hasKey()
        || registration.storedSchema().requiresFullComparison()
        || mapping.columns().stream()
            .anyMatch(
                c -> c.hasFlag(Column.Flag.AS_JSON) && mapping.table().key().contains(c.name()));
  }

  @Override
  public boolean supportsPartialCommit() {
    return true;
  }

  @Override
  public List<TableName> listParents() {
    return getDefinition().foreignKeys().stream().map(ForeignKey::parent).toList();
  }

  @Override
  public List<Integer> listSelfReferenceIndexes() {
    Table table = getDefinition();
    List<Integer> indexes =
        table.foreignKeys().stream()
            .filter(key -> key.parent().equals(name()))
            .map(
                key ->
                    key.columns().size() == 1
                            && key.parentColumns().equals(table.key())
                            && !table.getColumn(key.columns().get(0)).hasFlag(Column.Flag.NOT_NULL)
                        ? Column.listNames(writeSpec.columns()).indexOf(key.columns().get(0))
                        : -1)
            .toList();
    return indexes.contains(-1) ? List.of() : indexes;
  }

  @Override
  public String getSchemaVersion() {
    return getDefinition().schemaVersion()
        + writeSpec.columns().stream()
            .map(c -> c.name() + FingerprintEncoder.encodeType(c.type()))
            .toList()
        + getDefinition().key()
        + registration.storedSchema().requiresFullComparison();
  }

  /** An inconvertible row stays unconverted, for the writing thread to reject or to widen for. */
  @Override
  public List<Row> prepareRows(List<Row> rows) {
    List<Row> prepared = new ArrayList<>(rows.size());
    for (Row row : rows) {
      try {
        prepared.add(
            converter.canSkipConversion(row) ? row : new ConvertedRow(row, convertRow(row)));
      } catch (ValueConversionException | SchemaChangeRequiredException e) {
        prepared.add(row);
      }
    }
    return prepared;
  }

  /**
   * Converts {@code row} to the table's column types.
   *
   * @throws SchemaChangeRequiredException if a wider column of a managed table would hold a value
   * @throws ValueConversionException if a value does not fit otherwise
   */
  Row convertRow(Row row) {
    if (row instanceof ConvertedRow prepared) {
      return prepared.converted();
    } else if (converter.canSkipConversion(row)) {
      return row;
    }
    @Nullable Object[] values = row.values().clone();
    for (int i = 0; i < values.length; i++) {
      try {
        values[i] = converter.convertValue(i, values[i]);
      } catch (ValueConversionException e) {
        Optional<Column> wider = converter.findWiderColumn(i, requireNonNull(values[i]));
        if (wider.isPresent() && registration.managed()) {
          throw new SchemaChangeRequiredException(this, List.of(wider.get()));
        }
        throw e.withColumn(columns().get(i));
      }
    }
    for (int index : keyIndexes) {
      if (values[index] == null
          && !(converter.canHoldNull(index)
              && mapping.deletePolicy() instanceof DeletePolicy.Apply)) {
        throw new ValueConversionException(columns().get(index) + ": a key cannot be null");
      }
    }
    return Row.of(values);
  }

  /** Converts {@code key} to the types of the key columns, without widening them. */
  Key convertKey(Row key) {
    if (!hasKey()) {
      return Key.of(key);
    }
    @Nullable Object[] values = new Object[keyIndexes.length];
    for (int i = 0; i < values.length; i++) {
      values[i] = converter.convertValue(keyIndexes[i], key.get(i));
    }
    return new Key(values);
  }

  /** Returns the key of {@code row}. The row of a delete consists of only its key. */
  Key extractKey(Operation operation, Row row) {
    return operation == Operation.DELETE ? Key.of(row) : extractKey(row);
  }

  Key extractKey(Row row) {
    return Key.of(row, keyIndexes);
  }

  @Override
  public Key normalizeSourceRow(Row row) {
    @Nullable Object[] values = row.values().clone();
    for (int i = 0; i < values.length; i++) {
      values[i] = converter.normalizeSourceValue(i, values[i]);
    }
    return new Key(values);
  }

  @Override
  public Key normalizeTargetRow(Row row) {
    @Nullable Object[] values = row.values().clone();
    for (int i = 0; i < values.length; i++) {
      values[i] = converter.normalizeTargetValue(i, values[i]);
    }
    return new Key(values);
  }

  @Override
  public Key normalizeKey(Key key) {
    @Nullable Object[] values = key.values().clone();
    for (int i = 0; i < keyIndexes.length; i++) {
      values[i] = converter.normalizeSourceValue(keyIndexes[i], values[i]);
    }
    return new Key(values);
  }

  /**
   * Returns a read of {@code selectedColumns} that skips soft-deleted rows and those of other jobs.
   */
  ReadSpec buildReadSpec(JdbcSession session, List<Column> selectedColumns) {
    String column = writeSpec.softDeleteColumn();
    String condition = column.isEmpty() ? "" : session.quote(column) + " is null";
    return new ReadSpec(
        getDefinition(), selectedColumns, writeSpec.restrictCondition(session, condition));
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return this == other;
  }

  @Override
  public int hashCode() {
    return System.identityHashCode(this);
  }

  /** Returns the job's tables whose rows a delete from this one can change. */
  Set<TableName> findDeleteCascadeTargets() {
    return children.stream()
        .filter(key -> key.onDelete() != ForeignKey.ReferentialAction.RESTRICT)
        .map(ForeignKey::child)
        .collect(toSet());
  }
}
