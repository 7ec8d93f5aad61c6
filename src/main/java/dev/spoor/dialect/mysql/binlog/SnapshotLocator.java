package dev.spoor.dialect.mysql.binlog;

import dev.spoor.context.RetryPolicy;
import dev.spoor.error.ErrorCategory;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.SqlFragment;
import dev.spoor.jdbc.log.LogSnapshot;
import dev.spoor.jdbc.log.LogSnapshot.Visibility;
import dev.spoor.jdbc.spi.Dialect;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.commons.lang3.StringUtils;

/**
 * Opens a snapshot and finds its position in the log, with no lock on writers.
 *
 * @param maxAttempts how often to try for a snapshot during which nothing commits
 * @param ordersCommits whether MySQL commits in the order of its log
 */
record SnapshotLocator(BinlogServer server, int maxAttempts, boolean ordersCommits) {
  private static final RetryPolicy COMMIT_WAIT =
      new RetryPolicy(Duration.ofNanos(200_000), Duration.ofMillis(5), Duration.ofSeconds(15));
  private static final RetryPolicy XA_WAIT =
      new RetryPolicy(COMMIT_WAIT.initialDelay(), COMMIT_WAIT.maxDelay(), Duration.ofMillis(250));

  /**
   * The snapshot sees each transaction that starts before {@code low}, and none from {@code high}.
   */
  private record Bounds(long low, long high) {}

  LogSnapshot openSnapshot() {
    JdbcSession session = server.openSession();
    try {
      Bounds bounds = server.isMariadb() ? beginOnMariadb(session) : beginOnMysql(session);
      return new LogSnapshot(
          session,
          () ->
              new BinlogPosition(
                      bounds.low(), server.id(), server.readFileCreated(bounds.low()), 0, "")
                  .toLogPosition(),
          transaction ->
              transaction.sequence() < bounds.low()
                  ? Visibility.VISIBLE
                  : transaction.sequence() < bounds.high()
                      ? Visibility.UNKNOWN
                      : Visibility.INVISIBLE);
    } catch (RuntimeException e) {
      session.close();
      throw e;
    }
  }

  /** MariaDB's position is exact, except that it passes an XA COMMIT before InnoDB has done it. */
  private Bounds beginOnMariadb(JdbcSession session) {
    long high = beginAndReadPosition(session);
    if (readCounter(session, "Com_xa_commit") == 0) {
      return new Bounds(high, high);
    }
    for (int attempt = 1; ; attempt++) {
      long low = high;
      session.rollback();
      awaitXaCommits(session);
      high = beginAndReadPosition(session);
      if (low == high || attempt == maxAttempts) {
        return new Bounds(low, high);
      }
    }
  }

  /** A transaction that stays prepared for the whole wait is taken not to be committing. */
  private void awaitXaCommits(JdbcSession session) {
    Set<String> xids = new HashSet<>(listPreparedXids(session));
    XA_WAIT.pollUntil(
        server.pool().getContext().getClock(),
        () -> xids.isEmpty() || (xids.retainAll(listPreparedXids(session)) && xids.isEmpty()));
  }

  private static List<String> listPreparedXids(JdbcSession session) {
    return session.queryList(SqlFragment.of("xa recover format = 'sql'"), row -> row.getString(4));
  }

  /**
   * MariaDB reports a snapshot's position through variables that all sessions share, so another
   * session's SHOW STATUS can overwrite one reading.
   */
  private static long beginAndReadPosition(JdbcSession session) {
    session.beginTransaction(Dialect.TransactionMode.READ, List.of());
    SqlFragment query = SqlFragment.of("show session status like 'binlog\\_snapshot\\_%'");
    List<String> previous;
    List<String> values = List.of();
    do {
      previous = values;
      values = session.queryList(query, row -> row.getString(2));
    } while (!values.equals(previous));
    return BinlogPosition.toSequence(
        BinlogPosition.parseFileNumber(values.get(0)), Long.parseLong(values.get(1)));
  }

  private Bounds beginOnMysql(JdbcSession session) {
    for (int attempt = 1; ; attempt++) {
      long low = server.readStatus(session).sequence();
      if (attempt == maxAttempts) {
        awaitCommits(session, low);
      } else if (countCommitsInProgress(session) > 0) {
        continue;
      }
      session.beginTransaction(Dialect.TransactionMode.READ, List.of());
      long high = server.readStatus(session).sequence();
      if (low == high || attempt == maxAttempts) {
        return new Bounds(low, high);
      }
      session.rollback();
    }
  }

  /**
   * Waits until InnoDB has committed what the log has before {@code sequence}. If commits end in
   * log order, that holds once no more are in progress than were logged later.
   */
  private void awaitCommits(JdbcSession session, long sequence) {
    Set<Long> seenEnds = new HashSet<>(Set.of(sequence));
    boolean committed =
        COMMIT_WAIT.pollUntil(
            server.pool().getContext().getClock(),
            () -> {
              if (countCommitsInProgress(session) < (ordersCommits ? seenEnds.size() : 1)) {
                return true;
              }
              seenEnds.add(server.readStatus(session).sequence());
              return false;
            });
    if (!committed) {
      throw server
          .pool()
          .createError(ErrorCategory.BUSY, "a transaction in the binary log has not yet committed");
    }
  }

  /** A transaction owns its GTID, or counts as anonymous, from its logging to its commit. */
  private static long countCommitsInProgress(JdbcSession session) {
    return readCounter(session, "Ongoing_anonymous_transaction_count")
        + StringUtils.countMatches(session.queryString("select @@global.gtid_owned"), '#');
  }

  private static long readCounter(JdbcSession session, String name) {
    SqlFragment query = SqlFragment.of("show global status like '" + name + "'");
    return session.queryList(query, row -> row.getLong(2)).get(0);
  }
}
