package dev.spoor.sink.sql;

import dev.spoor.jdbc.spi.Dialect;
import dev.spoor.jdbc.spi.WriteSpec;
import dev.spoor.model.Column;
import dev.spoor.model.ColumnType;
import dev.spoor.model.InvalidValue;
import dev.spoor.model.Key;
import dev.spoor.model.Row;
import dev.spoor.model.TypeCategory;
import dev.spoor.model.ValueConversionException;
import dev.spoor.model.ValueConverter;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Converts the values of an input row, by index, to the types of the target's columns. */
final class ColumnConverter {
  private final Dialect dialect;
  private final WriteSpec writeSpec;
  private final List<String> inputNames;
  private final ColumnType[] inputTypes;
  private final boolean[] needsConversion;
  private final boolean hasSameTypes;
  private final boolean hasSteps;
  private final Set<String> fixedColumns;

  /**
   * With {@code hasSteps}, a value may exceed the declaration of its column in {@code inputs}. The
   * {@code fixedColumns} among those are never widened. The {@code ownColumns} hold values of
   * spoor's, which any type of their category takes.
   */
  ColumnConverter(
      Dialect dialect,
      List<Column> inputs,
      WriteSpec writeSpec,
      boolean hasSteps,
      Set<String> fixedColumns,
      Set<String> ownColumns) {
    this.fixedColumns = fixedColumns;
    this.dialect = dialect;
    this.writeSpec = writeSpec;
    this.hasSteps = hasSteps;
    this.inputNames = Column.listNames(inputs);
    this.inputTypes = new ColumnType[inputs.size()];
    this.needsConversion = new boolean[inputs.size()];
    boolean sameTypes = true;
    for (int i = 0; i < inputs.size(); i++) {
      ColumnType type = inputs.get(i).type();
      inputTypes[i] = hasSteps ? type.withoutDeclaration() : type;
      needsConversion[i] = !inputTypes[i].equals(getTargetType(i));
      sameTypes &=
          ownColumns.contains(inputNames.get(i))
              ? type.category() == getTargetType(i).category()
              : type.equals(getTargetType(i)) && !type.declared().equals("money");
    }
    this.hasSameTypes = sameTypes;
  }

  List<String> getInputNames() {
    return inputNames;
  }

  boolean isByteIdentical() {
    return hasSameTypes && !hasSteps;
  }

  boolean canSkipConversion(Row row) {
    return hasSameTypes && row.isValidated();
  }

  /** Throws {@link ValueConversionException} if the conversion would not be exact. */
  @Nullable Object convertValue(int index, @Nullable Object value) {
    if (value instanceof InvalidValue invalid) {
      throw new ValueConversionException(invalid.reason());
    }
    return value == null || !needsConversion[index]
        ? value
        : dialect.getRowWriter().convertValue(value, inputTypes[index], getTargetType(index));
  }

  /** Returns the column at {@code index} with a wider type that holds {@code value}, if any. */
  Optional<Column> findWiderColumn(int index, Object value) {
    Column column = writeSpec.columns().get(index);
    boolean inKey = writeSpec.table().key().contains(column.name());
    if (value instanceof InvalidValue || fixedColumns.contains(inputNames.get(index))) {
      return Optional.empty();
    } else if (value instanceof byte[]
        && inputTypes[index].dynamic()
        && column.getCategory() == TypeCategory.TEXT) {
      // The text that the column already holds becomes its UTF-8 bytes.
      return Optional.of(
          column.withType(
              dialect
                  .getDdlGenerator()
                  .chooseType(ColumnType.of(TypeCategory.BINARY), writeSpec.table(), inKey)));
    }
    return column.type().listWiderTypes().stream()
        .map(type -> dialect.getDdlGenerator().chooseType(type, writeSpec.table(), inKey))
        .filter(type -> !type.equals(column.type()) && column.type().fitsIn(type))
        .filter(type -> canConvert(index, value, type))
        .findFirst()
        .map(column::withType);
  }

  private boolean canConvert(int index, Object value, ColumnType type) {
    try {
      dialect.getRowWriter().convertValue(value, inputTypes[index], type);
      return true;
    } catch (ValueConversionException e) {
      return false;
    }
  }

  @Nullable Object normalizeSourceValue(int index, @Nullable Object value) {
    try {
      return normalizeTargetValue(index, convertValue(index, value));
    } catch (ValueConversionException e) {
      return new InvalidValue(Long.toHexString(new Key(value).computeDigest()));
    }
  }

  @Nullable Object normalizeTargetValue(int index, @Nullable Object value) {
    return ValueConverter.toComparable(value, getTargetType(index));
  }

  /** Text that became a date, a UUID or a number has lost its original representation. */
  boolean isReversible(int index) {
    return switch (inputTypes[index].category()) {
      case INTEGER, UUID -> true;
      case TEXT, BINARY -> getTargetType(index).category() == inputTypes[index].category();
      default -> !needsConversion[index];
    };
  }

  /**
   * SQLite replaces a null in an integer primary key with a new rowid, which counts as a default.
   */
  boolean canHoldNull(int index) {
    Column column = writeSpec.columns().get(index);
    return !column.hasFlag(Column.Flag.NOT_NULL)
        && !(column.hasFlag(Column.Flag.DEFAULTED) && column.getCategory() == TypeCategory.INTEGER);
  }

  private ColumnType getTargetType(int index) {
    return writeSpec.columns().get(index).type();
  }
}
