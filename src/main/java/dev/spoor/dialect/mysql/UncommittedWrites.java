package dev.spoor.dialect.mysql;

import static java.util.stream.Collectors.joining;

import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.SqlFragment;
import dev.spoor.model.TableName;
import java.util.Collection;
import java.util.List;
import java.util.Optional;

/**
 * Finds uncommitted changes in tables that have no queue, with no lock and no special privilege.
 */
final class UncommittedWrites {
  private static final String WRITERS_QUERY =
      "select 1 from information_schema.innodb_trx where trx_rows_modified > 0 limit 1";

  private UncommittedWrites() {}

  /** Reads each table twice, unless the account can see that the server has no writer at all. */
  static boolean existIn(JdbcSession session, Collection<TableName> tables) {
    Optional<List<String>> writers = MetadataLocks.queryIfPermitted(session, WRITERS_QUERY);
    if (tables.isEmpty() || writers.filter(List::isEmpty).isPresent()) {
      return false;
    }
    String query = "checksum table " + tables.stream().map(session::quote).collect(joining(", "));
    return !readChecksums(session, query, "read committed")
        .equals(readChecksums(session, query, "read uncommitted"));
  }

  private static List<String> readChecksums(JdbcSession session, String query, String isolation) {
    session.setResetSql("set session transaction isolation level read committed");
    session.execute("set session transaction isolation level " + isolation);
    return session.queryList(SqlFragment.of(query), row -> String.valueOf(row.getString(2)));
  }
}
