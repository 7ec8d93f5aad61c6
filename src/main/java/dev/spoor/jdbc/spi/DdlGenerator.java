package dev.spoor.jdbc.spi;

import dev.spoor.jdbc.JdbcSession;
import dev.spoor.model.Column;
import dev.spoor.model.ColumnType;
import dev.spoor.model.ForeignKey;
import dev.spoor.model.SchemaSnapshot;
import dev.spoor.model.Table;
import dev.spoor.model.TableName;
import dev.spoor.model.TypeCategory;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.StringJoiner;

/** Builds the SQL that creates and alters target tables. No method runs that SQL. */
public abstract class DdlGenerator {
  /** Returns a type that holds every value of {@code source}, for a column of {@code table}. */
  public abstract ColumnType chooseType(ColumnType source, Table table, boolean inKey);

  /**
   * Returns the type of each column of a new {@code table}, whose columns have their source types.
   * Overrides replace the results of {@link #chooseType} if those exceed a limit of the whole
   * table.
   */
  public List<ColumnType> chooseTypes(Table table) {
    return table.columns().stream()
        .map(column -> chooseType(column.type(), table, table.key().contains(column.name())))
        .toList();
  }

  /**
   * Parses a type from a job file.
   *
   * @param declaration untrusted text
   * @return a type whose declaration is safe in DDL, or empty if the database has no such type
   */
  public abstract Optional<ColumnType> parseDeclaredType(JdbcSession session, String declaration);

  /** Maps {@code requestedName} to a name in the target. By default, a schema becomes a prefix. */
  public TableName resolveTableName(TableName requestedName, SchemaSnapshot schema) {
    return requestedName.schema().isEmpty()
        ? requestedName
        : TableName.of(requestedName.schema() + "_" + requestedName.table());
  }

  /** Normalizes {@code name}, so that two names of the same table are equal. */
  public String foldTableName(String name) {
    return name;
  }

  /** Normalizes {@code name}, so that two names of the same column are equal. */
  public String foldColumnName(String name) {
    return name.toLowerCase(Locale.ROOT);
  }

  /** Whether the database would reject or truncate {@code identifier}. */
  public abstract boolean isTooLong(String identifier);

  /**
   * Returns {@code name} with what a table's name must not contain replaced. It may be too long.
   */
  public String sanitizeTableName(String name) {
    return name;
  }

  /**
   * Returns {@code name} with what a column's name must not contain replaced. It may be too long.
   */
  public String sanitizeColumnName(String name) {
    return name;
  }

  /** Like {@link #isTooLong}, for the name of a table. */
  public boolean isTableNameTooLong(String name) {
    return isTooLong(name);
  }

  /**
   * Returns what the user must run so that a row can be inserted before the row that it references.
   *
   * @param key a foreign key whose columns are all required
   * @return empty if the key can already be deferred
   */
  public abstract Optional<String> suggestDeferredForeignKey(JdbcSession session, ForeignKey key);

  /** Returns the statements to run, outside a transaction, on a database without tables. */
  public List<String> buildInitializationSql() {
    return List.of();
  }

  /** Returns the statements that create {@code table}, with types from {@link #chooseType}. */
  public List<String> buildCreateTable(JdbcSession session, Table table) {
    return List.of(
        "create table " + session.quote(table.name()) + " " + buildTableBody(session, table));
  }

  /** Returns the settings that a session needs to create or alter {@code table}. */
  public List<String> listSessionSettings(JdbcSession session, Table table) {
    return List.of();
  }

  public final String buildAddColumn(JdbcSession session, TableName table, Column column) {
    return "alter table %s add column %s"
        .formatted(session.quote(table), buildColumnDefinition(session, column));
  }

  public final String buildDropColumn(JdbcSession session, TableName table, String column) {
    return "alter table " + session.quote(table) + " drop column " + session.quote(column);
  }

  /** Returns the statements that must precede {@link #buildDropColumn}. */
  public List<String> listColumnDependentDrops(
      JdbcSession session, TableName table, String column) {
    return List.of();
  }

  public final String buildRenameColumn(
      JdbcSession session, TableName table, String oldName, String newName) {
    return "alter table %s rename column %s to %s"
        .formatted(session.quote(table), session.quote(oldName), session.quote(newName));
  }

  /** Returns the statement that renames {@code table} within its schema. */
  public final String buildRenameTable(JdbcSession session, TableName table, String newName) {
    return "alter table " + session.quote(table) + " rename to " + session.quote(newName);
  }

  /** Lists what can alter a write, other than {@link TriggerSupport#listInstalledTriggers}. */
  public List<TriggerDefinition> listRulesAndBuiltInTriggers(
      JdbcSession session, SchemaSnapshot schema) {
    return List.of();
  }

  /**
   * Returns the statements that change column types and the primary key of a managed table.
   *
   * @param keepValues if false, {@code changedColumns} become null, and a reconcile fills them
   */
  public abstract List<String> buildAlterTable(
      JdbcSession session,
      Table table,
      List<Column> changedColumns,
      List<String> key,
      boolean keepValues);

  /** Returns SQL for the user that makes {@code column} nullable and gives it its type. */
  public abstract String suggestColumnChange(JdbcSession session, TableName table, Column column);

  /** Returns SQL for the user that adds a primary key to a user-managed table. */
  public String suggestPrimaryKey(JdbcSession session, TableName table, List<String> key) {
    return "ALTER TABLE " + session.quote(table) + " ADD PRIMARY KEY (" + session.quote(key) + ")";
  }

  /** Returns SQL for the user that makes {@code key} unique in a table with another primary key. */
  public final String suggestUniqueIndex(JdbcSession session, TableName table, List<String> key) {
    return "CREATE UNIQUE INDEX %s ON %s (%s)"
        .formatted(
            session.quote(table.table() + "_source_key"), session.quote(table), session.quote(key));
  }

  /** Whether no value of the source's type would fit a column of the target's. */
  public boolean isIncompatible(ColumnType source, ColumnType target) {
    TypeCategory from = source.category();
    TypeCategory to = target.category();
    boolean incompatible =
        from == TypeCategory.BINARY
            ? !to.isBytes() && to != TypeCategory.UUID
            : (to == TypeCategory.BINARY && from != TypeCategory.BITS)
                || (from.isNumber() && to.isTemporal())
                || (from.isTemporal() && (to.isNumber() || to == TypeCategory.BOOLEAN))
                || (from == TypeCategory.UUID && (to.isNumber() || to.isTemporal()));
    return incompatible && from != TypeCategory.ANY && !source.dynamic();
  }

  protected final String buildTableBody(JdbcSession session, Table table) {
    StringJoiner body = new StringJoiner(", ", "(", ")");
    table.columns().forEach(column -> body.add(buildColumnDefinition(session, column)));
    if (!table.key().isEmpty()) {
      body.add(buildPrimaryKey(session, table));
    }
    return body.toString();
  }

  /** Returns the clause that declares the key of {@code table}, whose columns have target types. */
  public String buildPrimaryKey(JdbcSession session, Table table) {
    return "primary key (" + session.quote(table.key()) + ")";
  }

  protected String buildColumnDefinition(JdbcSession session, Column column) {
    return (session.quote(column.name()) + " " + column.type().declared()).strip();
  }
}
