package dev.spoor.dialect.mysql.binlog;

import dev.spoor.error.StalePlanException;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.log.LogHandler;
import dev.spoor.jdbc.log.LogHandler.TableEvent;
import dev.spoor.jdbc.log.LogTable;
import dev.spoor.model.Table;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** A table whose events matter to a job: it is captured, or its changes cascade to one that is. */
final class WatchedTable {
  /** What a change of this table can do to the captured table {@code target}. */
  record Cascade(LogTable target, TableEvent event) {}

  final String schema;
  final Table table;
  final List<CatalogColumn> columns;

  /** Null if only its cascades matter. */
  @Nullable LogTable captured;

  /** Whether its row images can differ from what a query returns, so that only keys count. */
  boolean readsKeysOnly;

  /** Whether a history has had this table, which the catalog no longer lists. */
  boolean isDropped;

  /** By the referenced column. */
  private final Map<String, List<Cascade>> updateCascades =
      new TreeMap<>(String.CASE_INSENSITIVE_ORDER);

  private final List<Cascade> deleteCascades = new ArrayList<>();

  /** The catalog still had {@link #columns} when the log ended here. */
  private volatile long verifiedSequence;

  WatchedTable(String schema, Table table, List<CatalogColumn> columns) {
    this.schema = schema;
    this.table = table;
    this.columns = columns;
  }

  void addCascade(CascadeGraph.Cause cause, Cascade cascade) {
    if (cause.isDelete()) {
      deleteCascades.add(cascade);
    } else {
      updateCascades.computeIfAbsent(cause.column(), unused -> new ArrayList<>()).add(cascade);
    }
  }

  List<Cascade> getDeleteCascades() {
    return deleteCascades;
  }

  Map<String, List<Cascade>> getUpdateCascades() {
    return updateCascades;
  }

  /** Reports {@code event} for this table, and its effect for the tables that it cascades to. */
  void reportEvent(LogHandler handler, TableEvent event, String reason) {
    if (captured != null) {
      handler.changeTable(captured, event, reason);
    }
    if (event != TableEvent.TRUNCATED) {
      List<Cascade> cascades = new ArrayList<>(deleteCascades);
      updateCascades.values().forEach(cascades::addAll);
      TableEvent effect = event == TableEvent.CHANGED ? event : TableEvent.ALTERED;
      for (Cascade cascade : cascades) {
        handler.changeTable(
            cascade.target(), effect, "takes cascades from " + table.name() + ", which " + reason);
      }
    }
  }

  /**
   * Checks that no DDL has changed the columns between planning and the event at {@code sequence}.
   * The log need not show that DDL, but the table has a new id after it.
   */
  void verifyColumns(BinlogServer server, long sequence) {
    if (isDropped || sequence < verifiedSequence) {
      return;
    }
    try (JdbcSession session = server.openSession()) {
      long endSequence = server.readStatus(session).sequence();
      if (!CatalogColumn.readTable(session, schema, table.name().table()).equals(columns)) {
        throw new StalePlanException.SchemaChanged(table.name() + " has other columns now");
      }
      verifiedSequence = endSequence;
    }
  }
}
