package dev.spoor.dialect.postgres;

import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.spi.CatalogReader;
import dev.spoor.model.Column;
import dev.spoor.model.SchemaSnapshot;
import dev.spoor.model.Table;
import dev.spoor.model.TableName;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Describes a PostgreSQL database: its tables, its privileges, and the effects of capture. */
final class PostgresCatalogReader implements CatalogReader {
  @Override
  public SchemaSnapshot readSchema(JdbcSession session, Set<String> schemas) {
    return PostgresSchemaQueries.readSchema(session);
  }

  @Override
  public String readSchemaVersion(JdbcSession session, Set<String> schemas) {
    return PostgresSchemaQueries.readSchemaVersion(session);
  }

  @Override
  public String buildValidText(JdbcSession session, String column) {
    return SqlAsciiText.isUsedBy(session)
        ? "encode(convert_to(" + column + ", 'SQL_ASCII'), 'escape')"
        : column;
  }

  @Override
  public boolean isMissingTableError(SQLException error) {
    return "42P01".equals(error.getSQLState());
  }

  @Override
  public Map<TableName, Integer> countStableColumns(JdbcSession session, SchemaSnapshot schema) {
    return PostgresSchemaQueries.countStableColumns(session, schema);
  }

  @Override
  public boolean hasTable(JdbcSession session, String table) {
    String query =
        "select to_regclass(quote_ident(current_schema()) || '.' || quote_ident(?)) is not null";
    return session.queryString(query, table).equals("t");
  }

  @Override
  public String describeCaptureGap(JdbcSession session, Table table) {
    if (table.hasFlag(Table.Flag.PARTITIONED)) {
      return table.hasFlag(Table.Flag.NOT_DURABLE)
          ? "has an unlogged partition, which a crash empties without firing a trigger"
          : "has a foreign or non-heap partition, which can change without firing a trigger";
    }
    return table.hasFlag(Table.Flag.NOT_DURABLE)
        ? "is unlogged, and a crash empties it without firing a trigger"
        : "is not a heap table, and may change without firing a trigger";
  }

  @Override
  public List<String> listCaptureSideEffects(
      JdbcSession session, SchemaSnapshot schema, List<Table> tables) {
    List<String> effects = new ArrayList<>();
    effects.add(
        "CREATE TRIGGER waits for open transactions, and writers wait behind it for up to half a second per attempt.");
    effects.add(
        "A pull holds ACCESS SHARE locks on the job's tables, so ALTER TABLE and TRUNCATE wait for it. A load or a reconcile locks only the table that it is reading.");
    effects.add(
        "While an old transaction is open, VACUUM keeps the queue's deleted events, and its own changes can arrive 2 s after its commit.");
    for (Table table : tables) {
      if (table.hasFlag(Table.Flag.NEEDS_ROW_TRIGGERS)) {
        effects.add(
            table.name()
                + " is partitioned, inherited or subscribed, so its trigger runs for each row, which slows bulk writes.");
      }
      if (table.columns().stream()
          .anyMatch(column -> column.hasFlag(Column.Flag.NOT_VISIBLE_TO_TRIGGERS))) {
        effects.add(
            table.name()
                + " has a virtual generated column, which triggers read as null, so no document can find nested rows by it.");
      }
    }
    for (String name :
        PostgresPublications.listPublications(session, List.of(schema.defaultSchema()))) {
      effects.add(
          "The publication " + name + " includes spoor's tables, so each subscriber needs them.");
    }
    return effects;
  }

  @Override
  public List<String> findMissingPrivileges(
      JdbcSession session, SchemaSnapshot schema, Privilege privilege, List<TableName> tables) {
    return PostgresPrivileges.findMissing(session, schema, privilege, tables);
  }
}
