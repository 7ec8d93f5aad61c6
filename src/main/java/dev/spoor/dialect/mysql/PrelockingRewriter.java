package dev.spoor.dialect.mysql;

import dev.spoor.error.ConnectionRole;
import dev.spoor.jdbc.JdbcSession;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Keeps spoor's statements from causing error 1442 in an application's write under {@code LOCK
 * TABLES} on MariaDB.
 *
 * <p>The server returns a table handle to its cache with the id of the last query that used it,
 * unless that query ran in prelocked mode. {@code LOCK TABLES} takes a cached handle for each
 * trigger that writes the table, and a trigger then mistakes a stale id for a use by its calling
 * statement. A statement runs in prelocked mode if its text names an existing stored function.
 */
final class PrelockingRewriter {
  /**
   * The server drops the order of a union under EXISTS before it resolves names, so the function
   * never runs.
   */
  private static final String CONDITION =
      "exists (select 1 union all select 1 order by sys.version_major())";

  private static final Pattern QUEUE_REFERENCE =
      Pattern.compile("(?i)\\bfrom\\s+(`?cdc_event\\w*`?)(?=\\s|$)");

  /** Matches up to the first WHERE outside a string. A write's subquery may read the queue too. */
  private static final Pattern CONDITIONAL_WRITE =
      Pattern.compile("(?i)\\s*(?:delete|update)\\s(?:[^']*+'[^']*+')*?[^']*?\\swhere\\s");

  private PrelockingRewriter() {}

  /** Returns empty unless the session is one of a MariaDB source that accepts the condition. */
  static Optional<UnaryOperator<String>> findRewriter(JdbcSession session) {
    boolean isSupported =
        session.getPool().getRole() == ConnectionRole.SOURCE
            && MysqlDialect.isMariadb(session)
            && session
                .getDialect()
                .getRowReader()
                .tryQuery(
                    session,
                    category -> !category.isOutage(),
                    () -> session.queryString("select " + CONDITION))
                .isEmpty();
    return isSupported ? Optional.of(PrelockingRewriter::rewriteSql) : Optional.empty();
  }

  /** Covers every query, since the application's own triggers may write a replicated table. */
  static String rewriteSql(String sql) {
    if (sql.regionMatches(true, 0, "select ", 0, 7)) {
      return "with spoor_prelock as (select 1 from "
          + listExtraHandles(sql)
          + " where "
          + CONDITION
          + ") "
          + sql;
    }
    if (sql.startsWith("insert into cdc_event")) {
      // The id is generated, so no row is a duplicate.
      return sql + " on duplicate key update id = " + CONDITION;
    }
    Matcher write = CONDITIONAL_WRITE.matcher(sql);
    return write.lookingAt()
        ? write.group() + CONDITION + " and " + sql.substring(write.end())
        : sql;
  }

  /**
   * A query of the queue also resets the handles that other clients, such as a backup, have left in
   * the cache.
   */
  private static String listExtraHandles(String sql) {
    Matcher queue = QUEUE_REFERENCE.matcher(sql);
    return queue.find() ? "%1$s a, %1$s b, %1$s c".formatted(queue.group(1)) : "dual";
  }
}
