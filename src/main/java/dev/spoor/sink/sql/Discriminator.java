package dev.spoor.sink.sql;

import static java.util.Objects.requireNonNull;

import dev.spoor.error.ConfigurationException;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.spi.DdlGenerator;
import dev.spoor.jdbc.spi.WriteSpec;
import dev.spoor.model.Column;
import dev.spoor.model.ColumnType;
import dev.spoor.model.DeletePolicy;
import dev.spoor.model.Json;
import dev.spoor.model.RegistrationName;
import dev.spoor.model.Table;
import dev.spoor.model.TableMapping;
import dev.spoor.model.TypeCategory;
import dev.spoor.model.ValueConversionException;
import dev.spoor.state.sql.TableRegistration;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.lang3.math.NumberUtils;

/**
 * The constant columns that mark one job's rows in a table that several jobs write.
 *
 * @param values the value of each column, in key order; empty if the job owns the whole table
 */
record Discriminator(Map<String, String> values) {
  static final Discriminator NONE = new Discriminator(Map.of());

  private static final int MAX_VALUE_LENGTH = 64;

  private static final ColumnType TYPE = ColumnType.of(TypeCategory.TEXT, MAX_VALUE_LENGTH, 0);

  /** The types whose values have a text form that compares exactly. */
  private static final Set<TypeCategory> SUPPORTED_CATEGORIES =
      Set.of(
          TypeCategory.TEXT,
          TypeCategory.INTEGER,
          TypeCategory.DECIMAL,
          TypeCategory.UUID,
          TypeCategory.ENUM,
          TypeCategory.DATE,
          TypeCategory.ANY);

  static Discriminator of(TableRegistration registration) {
    return new Discriminator(RegistrationName.parseName(registration.name()).discriminator());
  }

  boolean isEmpty() {
    return values.isEmpty();
  }

  /** Returns {@code names} after the discriminator's own. An empty key stays empty. */
  List<String> prependTo(List<String> names) {
    return names.isEmpty()
        ? names
        : Stream.concat(values.keySet().stream(), names.stream()).toList();
  }

  /** Returns {@code table} with the discriminator's columns leading its columns and its key. */
  Table prependTo(Table table, DdlGenerator ddl) {
    if (isEmpty()) {
      return table;
    }
    ColumnType type = ddl.chooseType(TYPE, Table.of(table.name(), List.of(), List.of()), false);
    Stream<Column> columns = values.keySet().stream().map(name -> Column.of(name, type));
    return Table.of(
        table.name(),
        Stream.concat(columns, table.columns().stream()).toList(),
        prependTo(table.key()));
  }

  /**
   * Throws {@link ConfigurationException} if a name or a value cannot be used with {@code mapping}.
   */
  void checkMapping(TableMapping mapping, DdlGenerator ddl) {
    List<String> usedNames = new ArrayList<>(mapping.targetColumnNames());
    if (mapping.deletePolicy() instanceof DeletePolicy.SoftDelete softDelete) {
      usedNames.add(softDelete.column());
    }
    values.forEach(
        (name, value) -> {
          if (usedNames.stream().anyMatch(name::equalsIgnoreCase)) {
            throw new ConfigurationException(
                "the discriminator \"%s\" is also a column of %s"
                    .formatted(name, mapping.getTableName()),
                "Choose another name for the discriminator, or `rename` or `exclude` that column.");
          } else if (name.isBlank() || ddl.isTooLong(name) || value.length() > MAX_VALUE_LENGTH) {
            throw new ConfigurationException(
                "the discriminator \"%s\" has an invalid name or too long a value".formatted(name),
                "Use a column name that the target allows, and at most "
                    + MAX_VALUE_LENGTH
                    + " characters as its value.");
          }
          usedNames.add(name);
        });
  }

  /**
   * Returns the values in the column types of {@code table}.
   *
   * @param onError receives what is wrong with each column that the result omits
   */
  Map<Column, Object> convertValues(JdbcSession session, Table table, Consumer<String> onError) {
    Map<Column, Object> constants = new LinkedHashMap<>();
    values.forEach(
        (name, value) -> {
          Column column = table.findColumn(name).orElse(null);
          if (column == null) {
            onError.accept(
                "has no column %s for the discriminator. Choose a new table with `as`, or add that column, fill it, and put it first in the key."
                    .formatted(name));
            return;
          }
          try {
            if (!SUPPORTED_CATEGORIES.contains(column.getCategory())
                || column.hasFlag(Column.Flag.GENERATED)) {
              throw ValueConversionException.forType(column.type());
            }
            constants.put(
                column,
                session.getDialect().getRowWriter().convertValue(value, TYPE, column.type()));
          } catch (ValueConversionException e) {
            onError.accept(
                "has %s %s, which cannot hold the discriminator's value \"%s\". Change the value, or make the column text."
                    .formatted(column.name(), column.type().declared(), value));
          }
        });
    return constants;
  }

  /** Returns a spec for the conditions that select the job's rows of {@code table}. */
  WriteSpec selectRows(JdbcSession session, Table table) {
    return WriteSpec.forAllColumns(table).withConstants(convertValues(session, table, error -> {}));
  }

  /** Whether no row of {@code table} can match both this discriminator and {@code other}. */
  boolean isDisjointFrom(Discriminator other, Table table) {
    return List.copyOf(values.keySet()).equals(List.copyOf(other.values.keySet()))
        && values.keySet().stream()
            .anyMatch(
                name -> !normalizeValue(name, table).equals(other.normalizeValue(name, table)));
  }

  private String normalizeValue(String name, Table table) {
    String value = requireNonNull(values.get(name));
    boolean isExact =
        table
            .findColumn(name)
            .map(
                c ->
                    c.getCategory() == TypeCategory.TEXT
                        && !c.type().padded()
                        && !c.hasFlag(Column.Flag.INEXACT_EQUALITY))
            .orElse(true);
    if (isExact) {
      return value;
    }
    return NumberUtils.isParsable(value)
        ? new BigDecimal(value).stripTrailingZeros().toString()
        : StringUtils.stripAccents(value.stripTrailing()).toUpperCase(Locale.ROOT);
  }

  @Override
  public String toString() {
    return isEmpty() ? "no discriminator" : "the discriminator " + Json.write(values);
  }
}
