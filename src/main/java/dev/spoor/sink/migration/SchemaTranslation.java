package dev.spoor.sink.migration;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import dev.spoor.config.JobConfig;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.definition.DefinitionWriter;
import dev.spoor.jdbc.definition.DefinitionWriter.CatalogName;
import dev.spoor.jdbc.definition.ObjectNames;
import dev.spoor.jdbc.definition.TableDefinition;
import dev.spoor.model.TableName;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * The source's definitions in the target's terms.
 *
 * @param tables the target tables that were translated
 * @param objects in the order in which they can be built
 * @param omissions describes each part of a definition that the target does not get
 */
record SchemaTranslation(
    Set<TableName> tables, List<PlannedObject> objects, List<String> omissions) {

  /** Translates the tables that spoor created. {@code catalogNames} are those in the target. */
  static SchemaTranslation translateSchema(
      Engines engines,
      JobConfig job,
      List<MigratedTable> tables,
      Map<TableName, TableDefinition> definitions,
      List<CatalogName> catalogNames) {
    Map<TableName, MigratedTable> tablesBySource =
        tables.stream().collect(toMap(table -> table.mapping().getTableName(), table -> table));
    Set<TableName> translated = new HashSet<>();
    List<PlannedObject> objects = new ArrayList<>();
    List<String> omissions = new ArrayList<>();
    for (MigratedTable table : tables) {
      TableDefinition definition = definitions.get(table.mapping().getTableName());
      if (definition != null && table.managed()) {
        TableTranslation translation = new TableTranslation(engines, job, table, definition);
        new AttributeTranslator(translation).translateAttributes();
        new IndexTranslator(translation).translateIndexes();
        new ForeignKeyTranslator(translation, tablesBySource).translateForeignKeys();
        translation.objects.stream()
            .distinct()
            .sorted(Comparator.comparing(planned -> planned.object().kind()))
            .forEach(objects::add);
        omissions.addAll(translation.omissions);
        translated.add(table.target().name());
      }
    }
    Set<TableName> tableNames =
        tables.stream().map(table -> table.target().name()).collect(toSet());
    return new SchemaTranslation(
        translated, resolveNames(engines.session(), objects, catalogNames, tableNames), omissions);
  }

  /** Keeps each name, since migration tools know it, unless another table of the schema uses it. */
  private static List<PlannedObject> resolveNames(
      JdbcSession session,
      List<PlannedObject> objects,
      List<CatalogName> catalogNames,
      Set<TableName> tables) {
    Map<List<Object>, Set<TableName>> usersByName = new HashMap<>();
    Stream.of(
            catalogNames.stream(),
            objects.stream()
                .filter(planned -> planned.object().kind().isNamed())
                .map(SchemaTranslation::toCatalogName),
            tables.stream()
                .map(
                    table ->
                        new CatalogName(new TableName(table.schema(), ""), true, table.table())))
        .flatMap(names -> names)
        .forEach(
            name ->
                usersByName
                    .computeIfAbsent(toScopedName(name), unused -> new HashSet<>())
                    .add(name.table()));
    DefinitionWriter writer = session.getDialect().getDefinitionWriter();
    Set<CatalogName> assignedNames = new HashSet<>();
    List<PlannedObject> resolved = new ArrayList<>();
    for (PlannedObject planned : objects) {
      PlannedObject renamed = planned;
      if (planned.object().kind().isNamed()) {
        boolean shared =
            writer.hasSchemaWideName(planned.object().kind())
                && requireNonNull(usersByName.get(toScopedName(toCatalogName(planned)))).size() > 1;
        String name = (shared ? planned.table().table() + "_" : "") + planned.object().name();
        renamed = planned.withName(ObjectNames.shortenName(session, name));
        for (int suffix = 2; !assignedNames.add(toCatalogName(renamed)); suffix++) {
          renamed = planned.withName(ObjectNames.shortenName(session, name + "_" + suffix));
        }
      }
      resolved.add(renamed);
    }
    return resolved;
  }

  private static CatalogName toCatalogName(PlannedObject planned) {
    return new CatalogName(
        planned.table(), planned.object().kind().isIndex(), planned.object().name());
  }

  private static List<Object> toScopedName(CatalogName name) {
    return List.of(name.table().schema(), name.index(), name.name().toLowerCase(Locale.ROOT));
  }
}
