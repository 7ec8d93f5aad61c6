package dev.spoor.dialect.mysql;

import dev.spoor.error.DataStoreException;
import dev.spoor.error.ErrorCategory;
import dev.spoor.jdbc.JdbcSession;
import java.util.List;
import java.util.Optional;

/** Finds the sessions that hold a metadata lock on a table, as far as privileges allow. */
final class MetadataLocks {
  private static final String HOLDERS_QUERY =
      """
      select distinct concat('connection ', t.processlist_id, ' (user ', t.processlist_user, ')')
      from performance_schema.metadata_locks l join performance_schema.threads t on t.thread_id = l.owner_thread_id
      where l.object_type = 'TABLE' and l.lock_status = 'GRANTED' and t.processlist_id <> connection_id()
        and t.processlist_user is not null and replace(?, '`', '') in (replace(concat(l.object_schema, '.', l.object_name), '`', ''),
          if(l.object_schema = database(), replace(l.object_name, '`', ''), null))
      order by 1 limit 3""";

  private static final String ACCESS_QUERY =
      "select 1 from information_schema.tables where table_schema = 'performance_schema' and table_name = 'metadata_locks'";

  private static final String OLDEST_TRANSACTIONS_QUERY =
      """
      select concat('connection ', p.id, ' (user ', p.user, ')')
      from information_schema.innodb_trx t join information_schema.processlist p on p.id = t.trx_mysql_thread_id
      where p.id <> connection_id() order by t.trx_started, p.id limit 3""";

  private MetadataLocks() {}

  /** Returns empty if the account lacks access to {@code performance_schema}. */
  static Optional<List<String>> queryHolders(JdbcSession session, String table) {
    // The driver would log each denied query as a warning in an application's log.
    return session.queryStrings(ACCESS_QUERY).isEmpty()
        ? Optional.empty()
        : queryIfPermitted(session, HOLDERS_QUERY, table);
  }

  static String describeHolders(JdbcSession session, Optional<String> table) {
    List<String> holders = table.flatMap(name -> queryHolders(session, name)).orElse(List.of());
    if (!holders.isEmpty()) {
      return String.join(" and ", holders);
    }
    List<String> oldest = queryIfPermitted(session, OLDEST_TRANSACTIONS_QUERY).orElse(null);
    if (oldest == null) {
      return "another transaction, which spoor's user needs the PROCESS privilege to identify";
    }
    return oldest.isEmpty()
        ? "other sessions"
        : "an open transaction; the oldest are those of " + String.join(" and ", oldest);
  }

  /** Returns empty if the account may not run {@code query}. */
  static Optional<List<String>> queryIfPermitted(
      JdbcSession session, String query, Object... values) {
    try {
      return Optional.of(session.queryStrings(query, values));
    } catch (DataStoreException e) {
      if (e.getCategory() != ErrorCategory.DENIED && e.getCategory() != ErrorCategory.OTHER) {
        throw e;
      }
      return Optional.empty();
    }
  }
}
