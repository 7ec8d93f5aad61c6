package dev.spoor.dialect.postgres;

import static java.util.stream.Collectors.joining;

import dev.spoor.context.Clock;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.SqlFragment;
import dev.spoor.jdbc.spi.DdlExecutor;
import dev.spoor.jdbc.spi.Dialect;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Requests a table lock only behind short transactions: first polls {@code pg_locks}, which blocks
 * no session, until the current lock holders have finished.
 */
final class PostgresDdlExecutor extends DdlExecutor {
  /** The timeout for polling the lock holders, and the {@code lock_timeout} of the DDL. */
  static final Duration HOLDER_TIMEOUT = Duration.ofMillis(500);

  private static final Duration POLL_INTERVAL = Duration.ofMillis(10);
  private static final Duration PAUSE_AFTER_TIMEOUT = HOLDER_TIMEOUT.multipliedBy(4);
  private static final Pattern DROP_FUNCTION =
      Pattern.compile("drop function (?:if exists )?(" + NAME_PATTERN + "\\(\\))");

  /** Matches the statements that also block readers. */
  private static final Pattern ACCESS_EXCLUSIVE =
      Pattern.compile("drop |alter table " + NAME_PATTERN + " (?!enable )");

  private static final String HOLDERS_QUERY =
      """
      with recursive tree(oid) as (
        select to_regclass(name)::oid from unnest(?::text[]) name
        union select inhrelid from pg_inherits, tree where inhparent = tree.oid)
      select distinct l.virtualtransaction, l.pid, coalesce('pid ' || l.pid, 'a prepared transaction')
        || coalesce(' (' || nullif(concat_ws(', ', 'user ' || a.usename, 'application ' || nullif(a.application_name, ''),
          nullif(a.backend_type, 'client backend')), '') || ')', '')
      from pg_locks l left join pg_stat_activity a using (pid)
      where l.granted and l.relation in (select oid from tree)
        and l.database = (select oid from pg_database where datname = current_database())
        and l.mode not in ('SIReadLock'%s) order by 2""";

  private record LockHolder(String transactionId, String description) {}

  @Override
  public void execute(JdbcSession session, List<String> statements) {
    List<String> tables =
        statements.stream().flatMap(sql -> findTables(session, sql)).distinct().toList();
    boolean exclusive =
        statements.stream().anyMatch(sql -> ACCESS_EXCLUSIVE.matcher(sql).lookingAt());
    Clock clock = session.getPool().getContext().getClock();
    List<LockHolder> holders = new ArrayList<>(queryHolders(session, tables, exclusive));
    BooleanSupplier released =
        () -> {
          clock.sleep(POLL_INTERVAL);
          holders.retainAll(queryHolders(session, tables, exclusive));
          return holders.isEmpty();
        };
    if (!holders.isEmpty() && !pollUntil(session, HOLDER_TIMEOUT, released)) {
      throw createLockFailure(session, tables, describeHolders(holders));
    }
    session.beginTransaction(Dialect.TransactionMode.DDL, List.of());
    if (!tryRun(
        () -> session.getDialect().combineStatements(statements).forEach(session::execute))) {
      session.rollback();
      String description = describeHolders(queryHolders(session, tables, exclusive));
      // The attempt blocked writers, and the caller's first retries have almost no backoff.
      clock.sleep(PAUSE_AFTER_TIMEOUT);
      throw createLockFailure(session, tables, description);
    }
    session.commit();
  }

  private static Stream<String> findTables(JdbcSession session, String statement) {
    // pg_trigger has no index on its function.
    String query =
        """
        select tgrelid::regclass::text from pg_depend d join pg_trigger t on t.oid = d.objid
        where refclassid = 'pg_proc'::regclass and refobjid = to_regprocedure(?)
          and classid = 'pg_trigger'::regclass and tgparentid = 0""";
    return parseName(DROP_FUNCTION, statement)
        .map(function -> session.queryStrings(query, function).stream())
        .orElseGet(() -> parseTable(statement).stream());
  }

  private static List<LockHolder> queryHolders(
      JdbcSession session, List<String> tables, boolean exclusive) {

    String query = HOLDERS_QUERY.formatted(exclusive ? "" : ", 'AccessShareLock', 'RowShareLock'");
    return tables.isEmpty()
        ? List.of()
        : session.queryList(
            SqlFragment.of(query, (Object) tables.toArray(String[]::new)),
            row -> new LockHolder(row.getString(1), row.getString(3)));
  }

  private static String describeHolders(List<LockHolder> holders) {
    return holders.isEmpty()
        ? "another transaction"
        : holders.stream().limit(3).map(LockHolder::description).collect(joining(" and "));
  }
}
