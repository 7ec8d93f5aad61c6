package dev.spoor.jdbc.spi;

import dev.spoor.jdbc.JdbcSession;
import dev.spoor.model.SchemaSnapshot;
import dev.spoor.model.TableName;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Finds the missing privileges of each table, with one query if none is missing. */
public record MissingPrivileges(
    JdbcSession session, SchemaSnapshot schema, CatalogReader.Privilege privilege) {
  /**
   * Returns an error message for each of {@code tables} on which the account lacks the privilege.
   */
  public Map<TableName, String> findByTable(List<TableName> tables) {
    CatalogReader catalog = session.getDialect().getCatalogReader();
    List<String> errors =
        tables.isEmpty()
            ? List.of()
            : catalog.findMissingPrivileges(session, schema, privilege, tables);
    Map<TableName, String> errorsByTable = new LinkedHashMap<>();
    if (!errors.isEmpty() && tables.size() == 1) {
      errorsByTable.put(tables.get(0), String.join(". ", errors));
    } else if (!errors.isEmpty()) {
      errorsByTable.putAll(findByTable(tables.subList(0, tables.size() / 2)));
      errorsByTable.putAll(findByTable(tables.subList(tables.size() / 2, tables.size())));
    }
    return errorsByTable;
  }
}
