package dev.spoor.dialect.mysql;

import dev.spoor.context.Clock;
import dev.spoor.context.Futures;
import dev.spoor.context.JobContext;
import dev.spoor.error.DataStoreException;
import dev.spoor.error.ErrorCategory;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.SqlFragment;
import dev.spoor.jdbc.spi.DdlExecutor;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/**
 * Never waits for a metadata lock: while DDL waits, a transaction that has read the table and then
 * writes it becomes a deadlock victim. Each statement commits by itself, so each is retried alone.
 */
final class MysqlDdlExecutor extends DdlExecutor {
  private static final Pattern DROP_TRIGGER =
      Pattern.compile("drop trigger (?:if exists )?(" + NAME_PATTERN + ")");
  private static final int QUERY_INTERRUPTED = 1317;

  /** An {@code ALTER TABLE} that fails later than this has lost a rebuild of its table. */
  private static final Duration REBUILD_THRESHOLD = Duration.ofMillis(100);

  /** The pause after a cancelled attempt, as a multiple of the attempt's duration. */
  private static final int PAUSE_MULTIPLIER = 30;

  @Override
  public void execute(JdbcSession session, List<String> statements) {
    boolean mariadb = MysqlDialect.isMariadb(session);
    if (mariadb) {
      session.setResetSql("set lock_wait_timeout = 1");
      session.execute("set lock_wait_timeout = 0");
    }
    for (String statement : statements) {
      Optional<String> table = mariadb ? parseTable(statement) : findTable(session, statement);
      Predicate<String> attempt =
          mariadb || table.isEmpty()
              ? sql -> tryRun(() -> session.execute(sql))
              : sql -> tryWithoutWaiting(session, table.orElseThrow(), sql);
      if (!pollUntil(session, LOCK_TIMEOUT, () -> tryStatement(session, statement, attempt))) {
        Optional<String> lockedTable = findTable(session, statement);
        String holders = MetadataLocks.describeHolders(session, lockedTable);
        throw createLockFailure(session, lockedTable.stream().toList(), holders);
      }
    }
  }

  /**
   * A rebuild needs the exclusive lock again at its end. If it fails there, it is repeated with the
   * table locked from the start, or a busy table would be rebuilt for ever. MySQL locks it at once,
   * since no check for holders can precede that second request.
   */
  private static boolean tryStatement(
      JdbcSession session, String statement, Predicate<String> attempt) {
    Clock clock = session.getPool().getContext().getClock();
    long startNanos = clock.nanoTime();
    // Under LOCK TABLES, MySQL refuses a foreign key to a table that is not locked.
    if (!statement.startsWith("alter table ") || statement.contains("` foreign key (")) {
      return attempt.test(statement);
    } else if (MysqlDialect.isMariadb(session)) {
      boolean succeeded = attempt.test(statement);
      if (succeeded || clock.nanoTime() - startNanos < REBUILD_THRESHOLD.toNanos()) {
        return succeeded;
      }
    }
    String lockTable = "lock tables " + parseTable(statement).orElseThrow() + " write";
    try {
      if (!pollUntil(session, LOCK_TIMEOUT, () -> attempt.test(lockTable))) {
        return false;
      }
    } catch (DataStoreException e) {
      if (e.getCategory() != ErrorCategory.DENIED) {
        throw e;
      }
      return attempt.test(statement);
    }
    try {
      return attempt.test(statement);
    } finally {
      session.execute("unlock tables");
    }
  }

  /**
   * MySQL's shortest {@code lock_wait_timeout} is a second. So a statement starts only if no holder
   * is visible, and a second connection cancels it when it starts to wait.
   */
  private static boolean tryWithoutWaiting(JdbcSession session, String table, String statement) {
    JobContext context = session.getPool().getContext();
    Clock clock = context.getClock();
    String connectionId = session.queryString("select connection_id()");
    AtomicBoolean finished = new AtomicBoolean();
    if (hasHolders(session, table)) {
      return false;
    }
    long startNanos;
    boolean succeeded;
    try (JdbcSession monitor = session.getPool().openSession()) {
      CompletableFuture<Void> monitoring =
          CompletableFuture.runAsync(
              () -> cancelWhenWaiting(monitor, connectionId, finished), context.getExecutor());
      try {
        // Checks again, so that only one round trip separates the check from the statement.
        if (hasHolders(session, table)) {
          return false;
        }
        startNanos = clock.nanoTime();
        succeeded = tryCancellable(session, statement);
      } finally {
        finished.set(true);
        Futures.join(monitoring);
      }
    }
    if (!succeeded) {
      long pauseNanos = PAUSE_MULTIPLIER * (clock.nanoTime() - startNanos);
      clock.sleep(Duration.ofNanos(Math.min(LOCK_TIMEOUT.toNanos(), pauseNanos)));
    }
    return succeeded;
  }

  private static boolean hasHolders(JdbcSession session, String table) {
    return !MetadataLocks.queryHolders(session, table).orElse(List.of()).isEmpty();
  }

  private static void cancelWhenWaiting(
      JdbcSession monitor, String connectionId, AtomicBoolean finished) {
    Clock clock = monitor.getPool().getContext().getClock();
    String stateQuery =
        "select state from information_schema.processlist where id = " + connectionId;
    long startNanos = clock.nanoTime();
    while (!finished.get()) {
      if (monitor.queryString(stateQuery).equals("Waiting for table metadata lock")) {
        monitor.execute("kill query " + connectionId);
      }
      // Most waits begin at once; a long rebuild is polled less often.
      clock.sleep(Duration.ofNanos(Math.min(2_000_000, (clock.nanoTime() - startNanos) / 100)));
    }
  }

  private static boolean tryCancellable(JdbcSession session, String statement) {
    try {
      return tryRun(() -> session.execute(statement));
    } catch (DataStoreException e) {
      if (e.getCause() instanceof SQLException cause && cause.getErrorCode() == QUERY_INTERRUPTED) {
        return false;
      }
      throw e;
    }
  }

  private static Optional<String> findTable(JdbcSession session, String statement) {
    Optional<String> trigger = parseName(DROP_TRIGGER, statement);
    if (trigger.isEmpty()) {
      return parseTable(statement);
    }
    String query =
        """
                select event_object_schema, event_object_table from information_schema.triggers
                where replace(concat(trigger_schema, '.', trigger_name), '`', '') = replace(?, '`', '')""";
    JdbcSession.RowMapper<String> mapper =
        row -> session.quote(row.getString(1)) + "." + session.quote(row.getString(2));
    return session.queryList(SqlFragment.of(query, trigger.get()), mapper).stream().findFirst();
  }
}
