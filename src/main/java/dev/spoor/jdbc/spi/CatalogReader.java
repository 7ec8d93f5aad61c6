package dev.spoor.jdbc.spi;

import dev.spoor.jdbc.JdbcSession;
import dev.spoor.model.SchemaSnapshot;
import dev.spoor.model.Table;
import dev.spoor.model.TableMapping;
import dev.spoor.model.TableName;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Reads a database's catalog: tables, schema version and privileges. */
public interface CatalogReader {
  /** An access to a table that a job needs. */
  enum Privilege {
    READ,
    /** Insert, update and delete. */
    WRITE,
    TRIGGER,
    CREATE
  }

  /** Reads all tables. A dialect may read only the default schema and {@code schemas}. */
  SchemaSnapshot readSchema(JdbcSession session, Set<String> schemas);

  /** Infers types for the columns of {@code mapping} that declare none. It may read rows. */
  default TableMapping refineTypes(JdbcSession session, TableMapping mapping) {
    return mapping;
  }

  /**
   * Returns an expression for the text {@code column} that the driver can read, whatever bytes it
   * holds.
   */
  default String buildValidText(JdbcSession session, String column) {
    return column;
  }

  /** Returns the current {@link SchemaSnapshot#schemaVersion} without reading the schema. */
  String readSchemaVersion(JdbcSession session, Set<String> schemas);

  /** Whether a query failed because its table does not exist, and not because it is hidden. */
  boolean isMissingTableError(SQLException error);

  /**
   * Counts the columns of each table that precede its first dropped one.
   *
   * @return an empty map if the engine can insert a column before another, or forgets dropped ones
   */
  default Map<TableName, Integer> countStableColumns(JdbcSession session, SchemaSnapshot schema) {
    return Map.of();
  }

  /** Whether the default schema contains {@code table}. */
  boolean hasTable(JdbcSession session, String table);

  /**
   * Explains why a table has {@link Table.Flag#INCOMPLETE_CAPTURE}.
   *
   * @return a predicate that follows the table's name in a sentence, such as "is unlogged"
   */
  default String describeCaptureGap(JdbcSession session, Table table) {
    return "has partitions that can change without firing a trigger";
  }

  /**
   * Lists the side effects of capture that the engine forces and that apply to this database.
   *
   * @param tables the captured tables
   * @return one line for each side effect, which {@code plan} prints
   */
  default List<String> listCaptureSideEffects(
      JdbcSession session, SchemaSnapshot schema, List<Table> tables) {
    return List.of();
  }

  /** Returns one message for each missing privilege, with the statement that grants it. */
  List<String> findMissingPrivileges(
      JdbcSession session, SchemaSnapshot schema, Privilege privilege, List<TableName> tables);
}
