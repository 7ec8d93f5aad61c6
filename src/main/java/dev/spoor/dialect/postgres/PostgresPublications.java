package dev.spoor.dialect.postgres;

import static java.util.stream.Collectors.joining;

import dev.spoor.jdbc.JdbcSession;
import dev.spoor.model.SchemaSnapshot;
import dev.spoor.model.TableName;
import java.util.List;

/**
 * Finds the publications that include new tables. The first row of such a table halts a subscriber
 * that lacks the table, and dropping the table does not resume it.
 */
final class PostgresPublications {
  private PostgresPublications() {}

  /**
   * Returns one error if creating {@code tables} could halt a subscriber. An inactive slot counts:
   * it retains the rows for a subscription that is created or enabled later.
   */
  static List<String> checkNewTables(
      JdbcSession session, SchemaSnapshot schema, List<TableName> tables) {
    if (tables.isEmpty()) {
      return List.of();
    }
    List<String> slots =
        session.queryStrings(
            "select slot_name from pg_replication_slots where plugin = 'pgoutput' and database = current_database() order by 1");
    List<String> schemas = tables.stream().map(schema::resolveSchemaName).toList();
    List<String> publications = slots.isEmpty() ? List.of() : listPublications(session, schemas);
    if (publications.isEmpty()) {
      return List.of();
    }
    String message =
        "%s: the publication %s in the %s includes new tables, and a subscriber that lacks one halts permanently (replication slots: %s)."
            + " Run the CREATE TABLE statements that `spoor plan` prints on each subscriber first and then in the %3$s,"
            + " or replace the publication with one that lists its tables.";
    return List.of(
        message.formatted(
            tables.stream().map(TableName::toString).collect(joining(", ")),
            String.join(", ", publications),
            session.getPool().getRole(),
            String.join(", ", slots)));
  }

  /**
   * Returns the quoted names of the publications that include a new table in one of {@code
   * schemas}.
   */
  static List<String> listPublications(JdbcSession session, List<String> schemas) {
    // TABLES IN SCHEMA is new in PostgreSQL 15.

    String query = "select '\"' || pubname || '\"' from pg_publication p where puballtables";
    return PostgresDialect.getMajorVersion(session) >= 15
        ? session.queryStrings(
            query
                + " or exists (select from pg_publication_namespace join pg_namespace n on n.oid = pnnspid"
                + " where pnpubid = p.oid and nspname = any (?::text[])) order by 1",
            (Object) schemas.toArray(String[]::new))
        : session.queryStrings(query + " order by 1");
  }
}
