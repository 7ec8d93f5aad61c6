package dev.spoor.dialect.postgres;

import static java.util.stream.Collectors.joining;

import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.spi.WriteSpec;
import dev.spoor.model.Column;
import dev.spoor.model.Table;

/**
 * Builds the update that replaces an upsert on a table with rules, where ON CONFLICT is an error.
 */
final class PostgresUpdateBuilder {
  private PostgresUpdateBuilder() {}

  /**
   * {@code rowsQuery} selects the new values of existing rows, one for each column of {@code spec}.
   */
  static String buildUpdate(JdbcSession session, WriteSpec spec, String rowsQuery) {
    Table table = spec.table();
    ExtensionOperators.extendSearchPath(session, table);
    String assignments = spec.buildAssignments(session, name -> "spoor_new." + name);
    String join =
        table.key().stream()
            .map(name -> "spoor_old.%1$s = spoor_new.%1$s".formatted(session.quote(name)))
            .collect(joining(" and "));
    String rows =
        "(%s) spoor_new(%s)".formatted(rowsQuery, session.quote(Column.listNames(spec.columns())));
    return assignments.isEmpty()
        ? "select from " + rows + " limit 0"
        : "update %s spoor_old set %s from %s where %s"
            .formatted(
                session.getDialect().getRowReader().buildFromClause(session, table),
                assignments,
                rows,
                join);
  }
}
