package dev.spoor.dialect.sqlite;

import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.spi.DdlExecutor;
import dev.spoor.jdbc.spi.Dialect;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Polls for the file's exclusive lock. Outside WAL mode, a commit that waits for one long reader
 * holds the pending lock, which blocks every other connection.
 */
final class SqliteDdlExecutor extends DdlExecutor {
  private static final Pattern DROP_TRIGGER =
      Pattern.compile("drop trigger (?:if exists )?(" + NAME_PATTERN + ")");

  @Override
  public void execute(JdbcSession session, List<String> statements) {
    String restoreTimeout = "pragma busy_timeout = " + session.queryString("pragma busy_timeout");
    session.setResetSql(restoreTimeout);
    session.execute("pragma busy_timeout = 0");
    boolean locked =
        pollUntil(
            session,
            LOCK_TIMEOUT,
            () -> tryRun(() -> session.beginTransaction(Dialect.TransactionMode.DDL, List.of())));
    session.execute(restoreTimeout);
    if (!locked) {
      throw createLockFailure(
          session,
          statements.stream().flatMap(sql -> findTables(session, sql)).distinct().toList(),
          "a transaction of another connection to the file");
    }
    statements.forEach(session::execute);
    session.commit();
  }

  private static Stream<String> findTables(JdbcSession session, String statement) {
    String query = "select tbl_name from sqlite_master where '`' || name || '`' = ?";
    return parseName(DROP_TRIGGER, statement)
        .map(trigger -> session.queryStrings(query, trigger).stream().map(session::quote))
        .orElseGet(() -> parseTable(statement).stream());
  }
}
