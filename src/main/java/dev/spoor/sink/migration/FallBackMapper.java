package dev.spoor.sink.migration;

import static java.util.stream.Collectors.toMap;

import dev.spoor.jdbc.ConnectionPool;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.spi.Dialect.TransactionMode;
import dev.spoor.model.Column;
import dev.spoor.model.SchemaSnapshot;
import dev.spoor.model.Table;
import dev.spoor.model.TableMapping;
import dev.spoor.model.TableName;
import dev.spoor.model.ValueFormatter;
import dev.spoor.sink.CutoverStore.FallBackTable;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Maps the tables of a fall-back job to the old database, which gains no column or table. */
public final class FallBackMapper {
  private static final Logger LOG = LoggerFactory.getLogger(FallBackMapper.class);

  private final MigrationStore store;
  private final Set<String> loggedOmissions = ConcurrentHashMap.newKeySet();
  private volatile List<String> omissions = List.of();

  public FallBackMapper(MigrationStore store) {
    this.store = store;
  }

  /** Describes what the latest {@link #restrictMappings} left out. */
  public List<String> listOmissions() {
    return omissions;
  }

  /** A table that the cutover did not migrate is in the job by request, and is mapped as usual. */
  public List<TableMapping> restrictMappings(List<TableMapping> mappings) {
    Map<String, FallBackTable> migrated =
        store.loadFallBackTables().stream().collect(toMap(FallBackTable::newName, table -> table));
    ConnectionPool pool = store.pool();
    SchemaSnapshot schema;
    try (JdbcSession session = pool.beginTransaction(TransactionMode.READ, List.of())) {
      schema = pool.getDialect().getCatalogReader().readSchema(session, Set.of());
    }
    List<TableMapping> restricted = new ArrayList<>();
    List<String> found = new ArrayList<>();
    for (TableMapping mapping : mappings) {
      FallBackTable table = migrated.get(mapping.getTableName().toString());
      if (table == null) {
        restricted.add(mapping);
        continue;
      }
      TableName oldName = new TableName(table.oldSchema(), table.oldTable());
      schema
          .findTable(oldName)
          .ifPresentOrElse(
              oldTable -> restricted.add(restrictColumns(mapping, table, oldTable, found)),
              () ->
                  found.add(
                      mapping.getTableName() + ", since the old database has no table " + oldName));
    }
    omissions = found;
    found.stream()
        .filter(loggedOmissions::add)
        .forEach(
            omission ->
                LOG.warn(
                    "{}: the fall-back leaves out {}",
                    store.job().name(),
                    ValueFormatter.toSingleLine(omission)));
    return restricted;
  }

  private static TableMapping restrictColumns(
      TableMapping mapping, FallBackTable table, Table oldTable, List<String> omissions) {
    List<Column> columns = new ArrayList<>();
    List<String> names = new ArrayList<>();
    for (Column column : mapping.columns()) {
      String oldName = table.oldColumnNames().getOrDefault(column.name(), column.name());
      if (oldTable.findColumn(oldName).isPresent()) {
        columns.add(column);
        names.add(oldName);
      } else if (!column.hasFlag(Column.Flag.ROWID)) {
        omissions.add(
            mapping.getTableName()
                + "."
                + column.name()
                + ", until you add that column to the old database");
      }
    }
    return new TableMapping(
        mapping.table(),
        columns,
        names,
        oldTable.name(),
        mapping.where(),
        mapping.deletePolicy(),
        mapping.origin());
  }
}
