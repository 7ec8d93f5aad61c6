package dev.spoor.dialect.postgres;

import dev.spoor.context.RetryPolicy;
import dev.spoor.error.DataStoreException;
import dev.spoor.error.ErrorCategory;
import dev.spoor.jdbc.ConnectionPool;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.SqlFragment;
import dev.spoor.jdbc.spi.Dialect;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.postgresql.replication.LogSequenceNumber;

/**
 * The SQL on a job's replication slot. Its name is the publication's followed by the pairing id, so
 * that the pairing needs no table.
 */
record ReplicationSlot(ConnectionPool pool, String publication, String pairingId) {
  private static final Pattern NAME =
      Pattern.compile(
          "(spoor_\\w*)_(\\p{XDigit}{8})(\\p{XDigit}{4})(\\p{XDigit}{4})(\\p{XDigit}{4})(\\p{XDigit}{12})");
  private static final RetryPolicy RELEASE_POLICY =
      new RetryPolicy(Duration.ofMillis(2), Duration.ofMillis(100), Duration.ofSeconds(5));
  private static final Duration CREATION_TIMEOUT = Duration.ofSeconds(10);

  /** From this size on, it is worth decoding the retained WAL again to release it. */
  private static final long MAX_STALE_BYTES = 256 << 20;

  /** {@code isValid} is false once the server has removed WAL that the slot needs. */
  record Status(long confirmedLsn, long retainedBytes, boolean isValid, boolean isActive) {}

  /** Returns the publication of each slot of spoor's in the session's database, by pairing id. */
  static Map<String, String> listPublications(JdbcSession session) {
    Map<String, String> publications = new HashMap<>();
    for (String name :
        session.queryStrings(
            "select slot_name from pg_replication_slots where database = current_database() and not temporary")) {
      Matcher matcher = NAME.matcher(name);
      if (matcher.matches()) {
        publications.put(
            matcher.replaceFirst("$2-$3-$4-$5-$6"), name.substring(0, name.lastIndexOf('_')));
      }
    }
    return publications;
  }

  static String formatLsn(long lsn) {
    return LogSequenceNumber.valueOf(lsn).asString();
  }

  String getName() {
    return publication + "_" + pairingId.replace("-", "");
  }

  Optional<Status> readStatus(JdbcSession session) {
    String query =
        """
        select confirmed_flush_lsn - '0/0', case when not pg_is_in_recovery() then pg_current_wal_lsn() - restart_lsn end,
          wal_status is distinct from 'lost' and restart_lsn is not null and confirmed_flush_lsn is not null, active
        from pg_replication_slots where slot_name = ? and database = current_database()""";
    return session
        .queryList(
            SqlFragment.of(query, getName()),
            row -> new Status(row.getLong(1), row.getLong(2), row.getBoolean(3), row.getBoolean(4)))
        .stream()
        .findFirst();
  }

  /** Whether a temporary copy would leave a slot free for others. */
  boolean hasSpareSlots() {
    try (JdbcSession session = pool.openSession()) {
      return session
          .queryString(
              "select count(*) + 1 < current_setting('max_replication_slots')::int from pg_replication_slots")
          .equals("t");
    }
  }

  String buildCreateSql() {
    return "select pg_create_logical_replication_slot('%s', 'pgoutput')".formatted(getName());
  }

  String buildDropSql() {
    return "select pg_drop_replication_slot(slot_name) from pg_replication_slots where slot_name = '%s' and database = current_database()"
        .formatted(getName());
  }

  /** Waits for the write transactions that are open on the server, and blocks none of them. */
  void createSlot() {
    try (JdbcSession session = pool.beginTransaction(Dialect.TransactionMode.CLEANUP, List.of())) {
      session.execute("set local lock_timeout = " + CREATION_TIMEOUT.toMillis());
      session.execute(buildCreateSql());
      session.commit();
    } catch (DataStoreException e) {
      if (e.getCategory() == ErrorCategory.BUSY) {
        throw pool.createError(
            ErrorCategory.BUSY,
            "a new replication slot waits for each write transaction that is open on the server",
            "End the long transaction that pg_stat_activity or pg_prepared_xacts shows, and run again.",
            e);
      }
      throw e;
    }
  }

  void dropSlot() {
    try (JdbcSession session = pool.openSession()) {
      if (acquireSlot(session).isPresent()) {
        session.execute(buildDropSql());
      }
    }
  }

  /**
   * Ends the backend that has the slot, such as the stream of a replica that is no longer the
   * leader. The caller holds the job's lock, or is removing the job.
   */
  Optional<Status> acquireSlot(JdbcSession session) {
    Optional<Status> status = readStatus(session);
    if (status.filter(Status::isActive).isEmpty()) {
      return status;
    }
    session.queryStrings(
        "select pg_terminate_backend(active_pid) from pg_replication_slots where slot_name = ? and active",
        getName());
    if (!RELEASE_POLICY.pollUntil(
        pool.getContext().getClock(),
        () -> readStatus(session).filter(Status::isActive).isEmpty())) {
      throw pool.createError(
          ErrorCategory.BUSY, "another session is using the replication slot " + getName());
    }
    return readStatus(session);
  }

  /** Lets the server remove the WAL before {@code lsn}. */
  void advanceSlot(JdbcSession session, long lsn) {
    String sql = "select pg_replication_slot_advance(?, ?::pg_lsn)";
    if (acquireSlot(session)
        .filter(status -> status.isValid() && status.confirmedLsn() < lsn)
        .isPresent()) {
      session.queryStrings(sql, getName(), formatLsn(lsn));
      // One call moves restart_lsn only as far as the position that was confirmed before it.
      if (readStatus(session)
          .filter(status -> status.retainedBytes() > MAX_STALE_BYTES)
          .isPresent()) {
        session.queryStrings(sql, getName(), formatLsn(lsn));
      }
    }
  }
}
