package dev.spoor.sink.migration;

import static java.util.stream.Collectors.joining;

import dev.spoor.jdbc.definition.SchemaObject;
import dev.spoor.jdbc.definition.SchemaObject.Kind;
import dev.spoor.jdbc.definition.TableDefinition;
import dev.spoor.jdbc.definition.TableDefinition.Attribute;
import dev.spoor.jdbc.definition.UntranslatableException;
import dev.spoor.model.Column;
import dev.spoor.model.TypeCategory;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.apache.commons.lang3.StringUtils;

/** Translates the checks of one table, and the properties of the table and of its columns. */
final class AttributeTranslator {
  private static final String NO_EQUIVALENT = "the target has no equivalent";

  private final TableTranslation translation;
  private final Engines engines;
  private final MigratedTable table;
  private final Map<String, List<String>> columnsByLostCollation = new TreeMap<>();

  AttributeTranslator(TableTranslation translation) {
    this.translation = translation;
    this.engines = translation.engines;
    this.table = translation.table;
  }

  void translateAttributes() {
    translation
        .definition
        .omissions()
        .forEach(omission -> translation.addOmission(omission + ": spoor does not carry it over"));
    for (Attribute attribute : translation.definition.attributes()) {
      boolean ofColumn = attribute.kind().isColumnProperty() && !attribute.name().isEmpty();
      if (!ofColumn || !isExcluded(attribute.name())) {
        translation.translateObject(
            describeAttribute(attribute),
            expressions -> translateAttribute(attribute, ofColumn, expressions));
      }
    }
    translation
        .definition
        .enumLabels()
        .forEach(
            (column, labels) -> {
              if (!isExcluded(column)) {
                translation.translateObject(
                    "enum " + column, expressions -> translateEnum(column, labels, expressions));
              }
            });
    columnsByLostCollation.forEach(
        (collation, columns) ->
            translation.addOmission(
                "collation %s of %s: the target compares and sorts them by its own, also in unique keys and checks"
                    .formatted(collation, String.join(", ", columns))));
    table.mapping().columns().stream()
        .filter(column -> column.hasFlag(Column.Flag.ROWID))
        .forEach(this::translateRowid);
    reportBooleanCandidates();
  }

  /** Such a column can hold other values than 0 and 1, so only the user can make it a boolean. */
  private void reportBooleanCandidates() {
    String names =
        table.mapping().columns().stream()
            .filter(
                column ->
                    engines.source().isUsedAsBoolean(column.type())
                        && !table.hasDeclaredType(column.name()))
            .map(Column::name)
            .collect(joining(", "));
    if (!names.isEmpty() && !engines.areAlike() && engines.getTarget().enforcesTypes()) {
      translation.addOmission(
          "the target has an integer type for "
              + names
              + ". If the application expects a boolean, set that with `types`");
    }
  }

  private boolean isExcluded(String column) {
    return table.mapping().columns().stream()
        .noneMatch(mapped -> mapped.name().equalsIgnoreCase(column));
  }

  private static String describeAttribute(Attribute attribute) {
    boolean showsSql =
        Set.of(
                Kind.DEFAULT,
                Kind.CHECK,
                Kind.GENERATED_COLUMN,
                Kind.COLUMN_OPTION,
                Kind.TABLE_OPTION,
                Kind.PRIMARY_KEY)
            .contains(attribute.kind());
    return attribute.kind().describeObject(attribute.name())
        + (showsSql ? " (" + StringUtils.abbreviate(attribute.sql(), 200) + ")" : "");
  }

  private void translateAttribute(
      Attribute attribute, boolean ofColumn, ExpressionTranslator expressions) {
    String name = ofColumn ? expressions.useColumn(attribute.name()).name() : attribute.name();
    Optional<String> sql =
        switch (attribute.kind()) {
          case CHECK ->
              Optional.of("check (" + expressions.translateCondition(attribute.sql()) + ")");
          case DEFAULT -> translateDefault(attribute, expressions);
          case GENERATED_COLUMN ->
              Optional.of(translateGeneratedColumn(attribute, name, expressions));
          case GENERATED_KEY -> translateGeneratedKey(attribute, expressions);
          case NOT_NULL -> translateNotNull(attribute);
          case COMMENT -> translateComment(attribute);
          case TYPE, COLLATION -> translateType(attribute, name);
          case PREREQUISITE -> Optional.of(attribute.sql()).filter(unused -> engines.areAlike());
          default -> translateOption(attribute, expressions);
        };
    String deferReason =
        engines.areAlike() || attribute.kind() == Kind.CHECK ? attribute.deferReason() : "";
    if (attribute.kind() == Kind.GENERATED_KEY && !table.target().key().contains(name)) {
      deferReason = "the target could refuse to update a generated column";
    } else if (attribute.kind() == Kind.GENERATED_COLUMN) {
      deferReason = "the column holds the source's values until then";
    }
    if (sql.isPresent()) {
      translation.addObject(
          new SchemaObject(attribute.kind(), name, sql.get()), expressions, deferReason);
    }
  }

  private Optional<String> translateNotNull(Attribute attribute) {
    if (engines.areAlike()) {
      return Optional.of(attribute.sql());
    } else if (!attribute.deferReason().isEmpty()) {
      translation.addOmission(
          attribute.name()
              + " "
              + attribute.sql()
              + ": the target has NOT NULL without that clause");
    }
    return Optional.of("not null");
  }

  private Optional<String> translateDefault(Attribute attribute, ExpressionTranslator expressions) {
    return !engines.areAlike()
            && translation
                .definition
                .findAttribute(Kind.GENERATED_KEY, attribute.name())
                .isPresent()
        ? Optional.empty()
        : Optional.of(expressions.translateAssignment(attribute.sql(), attribute.name()));
  }

  private String translateGeneratedColumn(
      Attribute attribute, String name, ExpressionTranslator expressions) {
    if (table.target().key().contains(name)) {
      throw new UntranslatableException("it is part of the key");
    }
    String expression = expressions.translateAssignment(attribute.sql(), attribute.name());
    boolean precedesStoredColumn =
        table.mapping().columns().stream()
            .dropWhile(column -> !column.name().equals(attribute.name()))
            .anyMatch(column -> !column.hasFlag(Column.Flag.GENERATED));
    if (precedesStoredColumn && !engines.getSyntax().keepsGeneratedColumnPosition()) {
      translation.addOmission(
          "the position of the generated column "
              + name
              + ": cutover moves it after the other columns, which affects `select *` and inserts without a column list");
    }
    return "generated always as ("
        + expression
        + ") "
        + (engines.areAlike() ? attribute.suffix() : "stored");
  }

  private Optional<String> translateGeneratedKey(
      Attribute attribute, ExpressionTranslator expressions) {
    if (engines.areAlike()
        && translation.listDiscriminators().isEmpty()
        && !table.hasDeclaredType(attribute.name())) {
      return Optional.of(attribute.sql()).filter(sql -> !sql.isEmpty());
    } else if (engines.areAlike()
        && translation.definition.findAttribute(Kind.DEFAULT, attribute.name()).isPresent()) {
      return Optional.empty();
    }
    String sql =
        engines
            .getSyntax()
            .buildGeneratedKey(table.target(), expressions.useColumn(attribute.name()));
    if (!attribute.suffix().isEmpty()) {
      translation.addOmission(
          attribute.name()
              + " gets a counter of its own that increments by 1, but "
              + attribute.suffix());
    }
    return Optional.of(sql);
  }

  private Optional<String> translateComment(Attribute attribute) {
    if (!engines.getSyntax().supportsComments()) {
      throw new UntranslatableException(NO_EQUIVALENT);
    }
    return Optional.of(attribute.sql());
  }

  private Optional<String> translateType(Attribute attribute, String name) {
    if (engines.areAlike() && !table.hasDeclaredType(attribute.name())) {
      return Optional.of(attribute.sql()).filter(sql -> !sql.isEmpty());
    } else if (!attribute.suffix().isEmpty()) {
      throw new UntranslatableException("the target does not get " + attribute.suffix());
    } else if (attribute.kind() == Kind.COLLATION
        && !attribute.sql().matches("(?i).*(_bin|binary)|\"C\"")) {
      columnsByLostCollation
          .computeIfAbsent(attribute.sql(), unused -> new ArrayList<>())
          .add(name);
    }
    return Optional.empty();
  }

  private Optional<String> translateOption(Attribute attribute, ExpressionTranslator expressions) {
    if (engines.areAlike()) {
      if (attribute.name().startsWith(TableDefinition.ROW_SECURITY) && !table.keepsNames()) {
        throw new UntranslatableException("the job renames the table or a column");
      }
      return Optional.of(
          attribute.sql().matches("(?s)(unique|partition by) .*")
              ? expressions.renameColumns(attribute.sql())
              : attribute.sql());
    } else if (attribute.sql().isEmpty() || attribute.name().matches("collate|row_format")) {
      // The name of a key, a default for future columns and the row format do not affect the rows.
      return Optional.empty();
    }
    throw new UntranslatableException(NO_EQUIVALENT);
  }

  private void translateEnum(
      String sourceColumn, List<String> labels, ExpressionTranslator expressions) {
    Column column = expressions.useColumn(sourceColumn);
    if (table.hasDeclaredType(sourceColumn) || engines.areAlike()) {
      return;
    } else if (table.getSourceColumn(sourceColumn).getCategory() != TypeCategory.ENUM
        || labels.stream().anyMatch(label -> label.contains("?"))) {
      throw new UntranslatableException("the source's catalog may print a label inexactly");
    }
    List<SchemaObject> objects =
        engines.getSyntax().buildEnumType(engines.session(), table.target(), column, labels);
    objects.forEach(object -> translation.addObject(object, expressions, ""));
    if (objects.isEmpty()) {
      String list = labels.stream().map(engines::buildLiteral).collect(joining(", "));
      String sql = "check (" + engines.session().quote(column.name()) + " in (" + list + "))";
      translation.addObject(
          new SchemaObject(
              Kind.CHECK, table.target().name().table() + "_" + column.name() + "_enum", sql),
          expressions,
          "");
      translation.addOmission(
          "the order of the enum "
              + sourceColumn
              + ": the target checks its labels, and sorts them as text");
    }
  }

  /** The application's inserts do not name the column that holds the source's row numbers. */
  private void translateRowid(Column rowid) {
    translation.translateObject(
        Kind.GENERATED_KEY.describeObject(rowid.name()),
        expressions -> {
          Column column = expressions.useColumn(rowid.name());
          String sql = engines.getSyntax().buildGeneratedKey(table.target(), column);
          translation.addObject(
              new SchemaObject(Kind.GENERATED_KEY, column.name(), sql), expressions, "");
          translation.addOmission(
              "the source has no primary key, so the target has the additional column "
                  + column.name()
                  + ". Drop it after cutover if you do not need it");
        });
  }
}
