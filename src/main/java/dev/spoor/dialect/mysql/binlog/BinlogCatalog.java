package dev.spoor.dialect.mysql.binlog;

import dev.spoor.jdbc.log.LogHandler.TableEvent;
import dev.spoor.model.TableName;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What a plan knows of the tables whose events matter.
 *
 * @param tables by {@link #toKey}
 * @param charsets the character set of each collation id
 * @param foldsCase whether the server ignores the letter case of table names
 */
record BinlogCatalog(
    Map<TableName, WatchedTable> tables,
    Map<Integer, String> charsets,
    boolean foldsCase,
    boolean keepsHistory) {

  TableName toKey(String schema, String table) {
    return foldsCase
        ? new TableName(schema.toLowerCase(Locale.ROOT), table.toLowerCase(Locale.ROOT))
        : new TableName(schema, table);
  }

  @Nullable WatchedTable findTable(String schema, String table) {
    return tables.get(toKey(schema, table));
  }

  /** Whether the log says that {@code column} had another encoding than it has now. */
  boolean hasOtherCharset(int collationId, CatalogColumn column) {
    String logged = charsets.getOrDefault(collationId, column.charset());
    return !logged.equals(column.charset())
        && !(logged.startsWith("utf8") && column.charset().startsWith("utf8"));
  }

  /** Adds the effect of {@code statement} on each table to {@code transaction}. */
  void addStatement(LoggedStatement statement, TransactionBuffer transaction) {
    tables.forEach(
        (key, watched) -> {
          if (statement.names().stream().anyMatch(name -> mayName(name, key))) {
            TableEvent event = statement.event();
            String reason =
                switch (event) {
                  case TRUNCATED -> "was truncated";
                  case ALTERED -> "was altered";
                  case DROPPED -> "was dropped";
                  case CHANGED -> "may have changed by a statement that is logged without its rows";
                };
            transaction.addTableEvent(watched, event, reason);
          }
        });
  }

  private boolean mayName(TableName written, TableName key) {
    TableName name = toKey(written.schema(), written.table());
    return mayEqual(name.schema(), key.schema())
        && (name.table().isEmpty() || mayEqual(name.table(), key.table()));
  }

  /** A statement is in its client's character set, so a name may not have been decoded. */
  private static boolean mayEqual(String written, String name) {
    return written.equals(name)
        || (written.indexOf('\uFFFD') >= 0 && name.chars().anyMatch(c -> c > 0x7f));
  }
}
