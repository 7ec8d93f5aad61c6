package dev.spoor.sink.migration;

import static java.util.stream.Collectors.toSet;

import dev.spoor.config.JobConfig;
import dev.spoor.config.TableSelector;
import dev.spoor.jdbc.ConnectionPool;
import dev.spoor.jdbc.definition.LargeObjectSupport;
import dev.spoor.model.SchemaSnapshot;
import dev.spoor.model.Table;
import dev.spoor.model.TableMapping;
import dev.spoor.model.TableName;
import dev.spoor.sink.CutoverReport;
import java.util.List;
import java.util.Set;

/** Decides which large objects a cutover copies. */
record LargeObjectCopier(
    JobConfig job, SourceCatalog source, ConnectionPool target, List<MigratedTable> tables) {
  CutoverReport copyLargeObjects(boolean sameEngine) {
    LargeObjectSupport support = source.getReader().getLargeObjectSupport().orElse(null);
    long objectCount =
        support == null
            ? 0
            : source.readCatalog((reader, session) -> support.countObjects(session));
    if (support == null || objectCount == 0) {
      return CutoverReport.of(List.of(), List.of());
    } else if (!sameEngine) {
      return CutoverReport.of(
          List.of(),
          List.of(
              "the source's "
                  + objectCount
                  + " large objects, of which the target has only the ids"));
    }
    long copiedCount =
        support.copyObjects(
            source.pool(),
            target,
            tables.stream().map(MigratedTable::target).toList(),
            copiesWholeDatabase());
    return CutoverReport.of(
        List.of("large objects: " + copiedCount),
        copiedCount < objectCount
            ? List.of(
                (objectCount - copiedCount)
                    + " large objects that no oid column of the job refers to")
            : List.of());
  }

  /**
   * Whether the job leaves out no table, row or column, so that nothing is private to the source.
   */
  private boolean copiesWholeDatabase() {
    SchemaSnapshot schema =
        source.readCatalog(
            (reader, session) ->
                session.getDialect().getCatalogReader().readSchema(session, job.listSchemas()));
    Set<TableName> wholeTables =
        tables.stream()
            .map(MigratedTable::mapping)
            .filter(
                mapping ->
                    mapping.where().isEmpty()
                        && mapping.columns().size() >= mapping.table().columns().size())
            .map(TableMapping::getTableName)
            .collect(toSet());
    return schema.tables().values().stream()
        .filter(
            table ->
                !TableSelector.isInternalTable(table)
                    && !table.hasFlag(Table.Flag.EXCLUDED_BY_DEFAULT)
                    && !table.hasFlag(Table.Flag.VIEW))
        .allMatch(table -> wholeTables.contains(table.name()));
  }
}
