package dev.spoor.sink.sql;

import dev.spoor.error.ConfigurationException;
import dev.spoor.jdbc.spi.ReadSpec;
import dev.spoor.model.Column;
import dev.spoor.model.ColumnType;
import dev.spoor.model.Row;
import dev.spoor.model.Table;
import dev.spoor.model.TableMapping;
import dev.spoor.model.TypeCategory;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.commons.lang3.StringUtils;

/**
 * Chooses the target type of each column of one table, from the job's {@code types} or the
 * source's.
 */
final class ColumnTypeChooser {
  /**
   * Ends the stored form of a declared type, so that declaring the default type is a change too.
   */
  private static final String DECLARED_SUFFIX = " declared";

  private final TableDraft draft;
  private final Map<String, ColumnType> declaredTypes = new HashMap<>();

  /** Throws {@link ConfigurationException} if {@code mapping} declares an invalid type. */
  ColumnTypeChooser(TableDraft draft, TableMapping mapping) {
    this.draft = draft;
    for (int i = 0; i < mapping.columns().size(); i++) {
      Column column = mapping.columns().get(i);
      String declaration = mapping.targetTypes().get(column.name());
      if (declaration != null) {
        declaredTypes.put(
            mapping.targetColumnNames().get(i), parseType(mapping, column, declaration));
      }
    }
  }

  private ColumnType parseType(TableMapping mapping, Column column, String declaration) {
    String subject =
        "%s: the type \"%s\" of %s.%s"
            .formatted(
                mapping.origin(),
                StringUtils.abbreviate(declaration, 200),
                mapping.getTableName(),
                column.name());
    ColumnType type =
        draft
            .ddl
            .parseDeclaredType(draft.session, declaration)
            .orElseThrow(
                () ->
                    new ConfigurationException(
                        subject + " is not a type of the target",
                        "Write one type with no constraint, like boolean or varchar(80)."));
    if (draft.ddl.isIncompatible(column.type(), type)) {
      throw new ConfigurationException(
          subject + " can hold no value of the source's " + column.type().declared(),
          "Choose another type, or convert the value with `compute`.");
    }
    return type;
  }

  /** Returns the target names of the columns whose type the job declares. */
  Set<String> getDeclaredColumns() {
    return declaredTypes.keySet();
  }

  /** Returns the type of {@code targetColumn} whatever the rest of {@code table} holds. */
  ColumnType chooseType(String targetColumn, ColumnType sourceType, Table table, boolean inKey) {
    ColumnType declared = declaredTypes.get(targetColumn);
    return declared != null ? declared : draft.ddl.chooseType(sourceType, table, inKey);
  }

  /** Returns the form of {@code type} that the stored schema has for {@code targetColumn}. */
  String formatStoredType(String targetColumn, ColumnType type) {
    return type.declared() + (declaredTypes.containsKey(targetColumn) ? DECLARED_SUFFIX : "");
  }

  /**
   * Returns the target type of each of {@code columns}.
   *
   * @param table the source table under the target's names
   */
  List<ColumnType> chooseTypes(List<Column> columns, Table table) {
    Map<String, ColumnType> fitted = new HashMap<>();
    Iterator<ColumnType> fittedTypes = draft.ddl.chooseTypes(table).iterator();
    table.columns().forEach(column -> fitted.put(column.name(), fittedTypes.next()));
    Map<String, String> stored = draft.registration.storedSchema().columns();
    boolean addsColumns = !stored.keySet().containsAll(Column.listNames(columns));
    List<ColumnType> types = new ArrayList<>();
    for (Column column : columns) {
      ColumnType plain =
          chooseType(column.name(), column.type(), table, table.key().contains(column.name()));
      ColumnType type =
          declaredTypes.containsKey(column.name())
              ? plain
              : fitted.getOrDefault(column.name(), plain);
      String storedType = stored.getOrDefault(column.name(), "");
      if (storedType.isEmpty()
          || storedType.equals(type.declared())
          || storedType.endsWith(DECLARED_SUFFIX)
          || declaredTypes.containsKey(column.name())) {
        types.add(type);
      } else if (storedType.equals(plain.declared()) && !addsColumns) {
        // The table exists with these types, so they are within the target's limits.
        types.add(plain);
      } else {
        types.add(findTypeToKeep(column, storedType).orElse(type));
      }
    }
    return types;
  }

  /**
   * An enum stays one while the declaration in the source does. A type that follows a sample stays
   * too, since the next sample may differ, unless the column is still empty and turns out to hold
   * text. It is widened when a value needs it.
   */
  private Optional<ColumnType> findTypeToKeep(Column source, String storedType) {
    return draft
        .original
        .findColumn(source.name())
        .filter(
            current ->
                current.getCategory() == TypeCategory.ENUM
                    ? storedType.equals(source.type().declared())
                    : source.type().dynamic()
                        && isSampledType(current.type(), source.type())
                        && (!holdsOnlyText(source.type()) || hasValues(current)))
        .map(current -> current.type().withDeclaration(storedType));
  }

  /** Between like engines a column has the source's declaration, which no sample affects. */
  private static boolean isSampledType(ColumnType current, ColumnType source) {
    return !current.dialectName().equals(source.dialectName())
        && (current.category() == TypeCategory.TEXT || current.category() == TypeCategory.BINARY);
  }

  /** A column with a declaration is untyped only if its sample contradicts that. */
  private static boolean holdsOnlyText(ColumnType source) {
    return source.category() == TypeCategory.ANY && !source.declared().isEmpty();
  }

  private boolean hasValues(Column column) {
    List<Row> rows = new ArrayList<>();
    ReadSpec spec =
        new ReadSpec(
            draft.original, List.of(), draft.session.quote(column.name()) + " is not null");
    draft.session.getDialect().getRowReader().readFirstRows(draft.session, spec, 1, rows::add);
    return !rows.isEmpty();
  }
}
