package dev.spoor.dialect.mysql.binlog;

import dev.spoor.dialect.Catalogs;
import dev.spoor.jdbc.log.LogHandler;
import dev.spoor.jdbc.log.LogPosition;
import dev.spoor.jdbc.log.LogTable;
import dev.spoor.jdbc.log.LogTransaction;
import dev.spoor.model.Row;
import dev.spoor.model.SchemaSnapshot;
import dev.spoor.model.TableName;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Follows table names through the statements of a range of the log, and ignores its rows. */
final class RenameTracker implements LogHandler {
  private final BinlogCatalog catalog;

  /** By each name that DDL has touched, the first name of its table; empty for a new table. */
  private final Map<TableName, Optional<TableName>> firstNames = new HashMap<>();

  RenameTracker(BinlogCatalog catalog) {
    this.catalog = catalog;
  }

  void addStatement(LoggedStatement statement) {
    var names =
        statement.names().stream().map(name -> catalog.toKey(name.schema(), name.table())).toList();
    if (statement.event() == TableEvent.DROPPED) {
      names.forEach(name -> firstNames.put(name, Optional.empty()));
    }
    for (int i = 0; statement.renames() && i + 1 < names.size(); i += 2) {
      Optional<TableName> first = firstNames.getOrDefault(names.get(i), Optional.of(names.get(i)));
      firstNames.put(names.get(i), Optional.empty());
      firstNames.put(names.get(i + 1), first);
    }
  }

  /** Returns each renamed table of {@code schema} by its first name. */
  Map<String, TableName> findRenamedTables(SchemaSnapshot schema) {
    Map<String, TableName> renamed = new HashMap<>();
    for (TableName name : schema.tables().keySet()) {
      firstNames
          .getOrDefault(
              catalog.toKey(schema.resolveSchemaName(name), name.table()), Optional.empty())
          .map(first -> Catalogs.toTableName(schema.defaultSchema(), first.schema(), first.table()))
          .ifPresent(first -> renamed.put(first.toString(), name));
    }
    return renamed;
  }

  @Override
  public void beginTransaction(LogTransaction transaction) {}

  @Override
  public void changeRow(LogTable table, @Nullable Row before, @Nullable Row after) {}

  @Override
  public void changeTable(LogTable table, TableEvent event, String reason) {}

  @Override
  public void advanceTo(LogPosition position) {}
}
