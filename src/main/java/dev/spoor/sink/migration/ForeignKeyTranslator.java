package dev.spoor.sink.migration;

import dev.spoor.jdbc.definition.SchemaObject;
import dev.spoor.jdbc.definition.SchemaObject.Kind;
import dev.spoor.jdbc.definition.TableDefinition.Reference;
import dev.spoor.jdbc.definition.UntranslatableException;
import dev.spoor.model.Column;
import dev.spoor.model.ColumnType;
import dev.spoor.model.Table;
import dev.spoor.model.TableName;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Translates the foreign keys of one table.
 *
 * @param tables the job's tables by source name
 */
record ForeignKeyTranslator(TableTranslation translation, Map<TableName, MigratedTable> tables) {
  void translateForeignKeys() {
    for (Reference key : translation.definition.foreignKeys()) {
      translation.translateObject(
          Kind.FOREIGN_KEY.describeObject(key.name()),
          expressions -> translateForeignKey(key, expressions));
    }
  }

  private void translateForeignKey(Reference key, ExpressionTranslator expressions) {
    Engines engines = translation.engines;
    MigratedTable parent = findParent(key.parent());
    List<String> sourceParentColumns =
        key.parentColumns().isEmpty() ? parent.mapping().table().key() : key.parentColumns();
    if (sourceParentColumns.size() != key.columns().size()) {
      throw new UntranslatableException("it does not match a key of " + key.parent());
    }
    List<String> columns = new ArrayList<>(translation.listDiscriminators());
    List<String> parentColumns = new ArrayList<>(columns);
    key.columns().forEach(column -> columns.add(expressions.useColumn(column).name()));
    sourceParentColumns.forEach(column -> parentColumns.add(parent.getTargetColumn(column).name()));
    Reference translated = translateActions(key, columns, expressions);
    engines.getSyntax().checkForeignKey(translated);
    for (int i = 0; i < key.columns().size() && !engines.areAlike(); i++) {
      ColumnType ownType = translation.table.getSourceColumn(key.columns().get(i)).type();
      ColumnType values =
          ownType.size() > 0 ? ownType : parent.getTargetColumn(sourceParentColumns.get(i)).type();
      new IndexTranslator(translation).makeIndexable(key.columns().get(i), values, expressions);
    }
    String sql =
        "foreign key (%s) references %s (%s)%s on delete %s on update %s %s"
            .formatted(
                translation.quote(columns),
                engines.session().quote(parent.target().name()),
                translation.quote(parentColumns),
                translated.matchFull() ? " match full" : "",
                translated.onDelete(),
                translated.onUpdate(),
                translated.timing());
    String deferReason = findDeferReason(key, parent, parentColumns, expressions);
    translation.addObject(
        new SchemaObject(Kind.FOREIGN_KEY, key.name(), sql.strip()),
        expressions,
        deferReason,
        Optional.of(parent.target().name()));
  }

  /** SQLite keeps the name of the parent as it was written. */
  private MigratedTable findParent(TableName name) {
    return Optional.ofNullable(tables.get(name))
        .or(
            () ->
                tables.values().stream()
                    .filter(
                        table ->
                            !translation.engines.source().enforcesForeignKeys()
                                && table
                                    .mapping()
                                    .getTableName()
                                    .table()
                                    .equalsIgnoreCase(name.table()))
                    .findFirst())
        .orElseThrow(
            () -> new UntranslatableException("its parent " + name + " is not in the job"));
  }

  /** An action that sets columns must leave a discriminator's columns as they are. */
  private Reference translateActions(
      Reference key, List<String> columns, ExpressionTranslator expressions) {
    int listStart = key.onDelete().indexOf('(');
    String onDelete =
        listStart < 0
            ? key.onDelete()
            : key.onDelete().substring(0, listStart)
                + expressions.renameColumns(key.onDelete().substring(listStart));
    int discriminatorCount = translation.listDiscriminators().size();
    if (discriminatorCount > 0 && (key.onUpdate().startsWith("set") || key.matchFull())) {
      throw new UntranslatableException(
          "its action or its MATCH FULL would include the discriminator");
    } else if (discriminatorCount > 0 && onDelete.startsWith("set") && listStart < 0) {
      onDelete +=
          " (" + translation.quote(columns.subList(discriminatorCount, columns.size())) + ")";
    }
    return new Reference(
        key.name(),
        columns,
        key.parent(),
        key.parentColumns(),
        onDelete,
        key.onUpdate(),
        key.matchFull(),
        key.timing(),
        key.validated());
  }

  private String findDeferReason(
      Reference key,
      MigratedTable parent,
      List<String> parentColumns,
      ExpressionTranslator expressions) {
    Engines engines = translation.engines;
    if (!key.validated()) {
      return "the source has not validated it";
    } else if (!engines.source().enforcesForeignKeys()) {
      return "the source enforces foreign keys only for the connections that ask for it";
    } else if (!engines.getTarget().enforcesForeignKeys()) {
      return "the target could not rebuild a table that it references";
    } else if (!parent.mapping().where().isEmpty()) {
      return "`where` leaves out rows of " + key.parent();
    } else if (!Set.copyOf(parentColumns).equals(Set.copyOf(parent.target().key()))) {
      return "it references columns that spoor updates in place";
    } else if (!engines.areAlike()
        && expressions.getUsedColumns().stream().anyMatch(translation::hasInexactCollation)) {
      return "the source matches its text under another collation";
    } else if (isRequired(translation.table.mapping().table(), key.columns())
        && reachesTable(parent, new HashSet<>())) {
      return "it is part of a cycle of required keys";
    }
    return "";
  }

  /** Whether required foreign keys lead from {@code start} to the table that is translated. */
  private boolean reachesTable(MigratedTable start, Set<TableName> visited) {
    Table source = start.mapping().table();
    return source.name().equals(translation.table.mapping().getTableName())
        || (visited.add(source.name())
            && source.foreignKeys().stream()
                .filter(key -> isRequired(source, key.columns()))
                .flatMap(key -> Stream.ofNullable(tables.get(key.parent())))
                .anyMatch(parent -> reachesTable(parent, visited)));
  }

  private static boolean isRequired(Table table, List<String> columns) {
    return columns.stream()
        .allMatch(
            name ->
                table
                    .findColumn(name)
                    .filter(column -> column.hasFlag(Column.Flag.NOT_NULL))
                    .isPresent());
  }
}
