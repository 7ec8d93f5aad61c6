package dev.spoor.dialect.postgres;

import dev.spoor.error.DataStoreException;
import dev.spoor.error.ErrorCategory;
import dev.spoor.error.StalePlanException;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.SqlFragment;
import dev.spoor.jdbc.log.LogHandler;
import dev.spoor.jdbc.log.LogReader;
import dev.spoor.jdbc.spi.Dialect;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.ObjIntConsumer;
import org.apache.commons.lang3.mutable.MutableBoolean;
import org.apache.commons.lang3.mutable.MutableLong;

/**
 * Reads a range of the WAL with one binary COPY of a peek at the slot, which is several times
 * faster than the replication protocol. It consumes nothing.
 */
final class WalRangeReader implements LogReader {
  /** The server stores a whole result before it sends a row, so a long backlog is read in parts. */
  static final int MAX_PARTIAL_MESSAGES = 2_000_000;

  static final int MAX_SAMPLE_MESSAGES = 100_000;
  static final int NO_LIMIT = 0;

  /** Which slot is read. */
  enum Access {
    /** The job's, which is first advanced to the start. The target must have committed that. */
    OWN,
    /** The job's, which stays where it is. */
    OWN_UNCHANGED,
    /** A temporary copy, since only one session can use a slot. */
    COPY
  }

  /** A COPY row has a field count and the field's length before the message. */
  private static final int MESSAGE_OFFSET = Short.BYTES + Integer.BYTES;

  /** A message that the heap may not hold is replaced by its type and its relation. */
  private static final String QUERY =
      """
      select case when octet_length(data) > %s then '%s'::bytea || substring(data from 2 for 4) else data end
      from pg_logical_slot_peek_binary_changes('%s', '%s', %s, 'proto_version', '1', 'publication_names', '%s', 'binary', '%s')""";

  /**
   * The server would fail on text that is not UTF-8, so it converts none during the peek. The
   * driver requires UTF-8 again by the end of the statement.
   */
  private static final String SQL_ASCII_QUERY =
      """
      select * from (%s) peek where (select set_config('client_encoding', 'SQL_ASCII', true)) is not null
      union all select null where set_config('client_encoding', 'UTF8', true) is null""";

  private final ReplicationSlot slot;
  private final PgOutputDecoder.Settings settings;
  private final long startLsn;
  private final long endLsn;
  private final int maxMessageCount;
  private final JdbcSession session;
  private final String slotName;
  private boolean closed;
  private boolean finished;

  WalRangeReader(
      ReplicationSlot slot,
      PgOutputDecoder.Settings settings,
      long startLsn,
      long endLsn,
      Access access,
      int maxMessageCount) {
    this.slot = slot;
    this.settings = settings;
    this.startLsn = startLsn;
    this.endLsn = endLsn;
    this.maxMessageCount = maxMessageCount;
    this.session = slot.pool().beginTransaction(Dialect.TransactionMode.CLEANUP, List.of());
    try {
      this.slotName = access == Access.COPY ? copySlot() : acquireSlot(access);
    } catch (RuntimeException e) {
      session.discardConnection();
      throw e;
    }
  }

  private String acquireSlot(Access access) {
    long confirmedLsn = requireStart(slot.acquireSlot(session));
    if (access == Access.OWN && confirmedLsn < startLsn) {
      slot.advanceSlot(session, startLsn);
    }
    return slot.getName();
  }

  private String copySlot() {
    String name = "spoor_copy_" + Long.toHexString(ThreadLocalRandom.current().nextLong());
    requireStart(slot.readStatus(session));
    try {
      String query = "select lsn - '0/0' from pg_copy_logical_replication_slot(?, ?, true)";
      requireStart(
          Optional.of(
              new ReplicationSlot.Status(
                  Long.parseLong(session.queryString(query, slot.getName(), name)),
                  0,
                  true,
                  false)));
      return name;
    } catch (DataStoreException e) {
      if (e.getCause() instanceof SQLException cause && "53400".equals(cause.getSQLState())) {
        throw slot.pool()
            .createError(
                ErrorCategory.OTHER,
                "reading the job's pending changes takes a temporary replication slot, and none is free",
                "Raise max_replication_slots, and restart the server.",
                e);
      }
      throw e;
    }
  }

  private long requireStart(Optional<ReplicationSlot.Status> status) {
    return status
        .filter(found -> found.isValid() && found.confirmedLsn() <= startLsn)
        .map(ReplicationSlot.Status::confirmedLsn)
        .orElseThrow(
            () ->
                new StalePlanException.SourceBehind(
                    "the replication slot no longer has the job's position"));
  }

  @Override
  public void readLog(LogHandler handler) {
    readLog(handler, () -> {});
  }

  /**
   * The server decodes the range at once, and {@code handler} is called only after {@code
   * awaitTurn} has returned.
   */
  void readLog(LogHandler handler, Runnable awaitTurn) {
    PgOutputDecoder decoder = new PgOutputDecoder(settings, startLsn, handler);
    MutableBoolean hasTurn = new MutableBoolean();
    long messageCount =
        readMessages(
            (message, offset) -> {
              if (hasTurn.isFalse()) {
                awaitTurn.run();
                hasTurn.setTrue();
              }
              decoder.decodeMessage(message, offset);
            });
    awaitTurn.run();
    if (maxMessageCount == NO_LIMIT || messageCount < maxMessageCount) {
      decoder.advanceTo(endLsn);
    }
  }

  /** Passes each message with its offset in the array, and returns their number. */
  long readMessages(ObjIntConsumer<byte[]> consumer) {
    String query =
        QUERY.formatted(
            PgOutputDecoder.MAX_MESSAGE_BYTES,
            (char) PgOutputDecoder.OVERSIZED,
            slotName,
            ReplicationSlot.formatLsn(endLsn),
            maxMessageCount == NO_LIMIT ? "null" : maxMessageCount,
            slot.publication(),
            settings.format().isBinary());
    if (settings.format().isSqlAscii()) {

      query = SQL_ASCII_QUERY.formatted(query);
    }
    if (!slotName.equals(slot.getName())) {
      // The peek would otherwise send every transaction since the job's last acknowledgement.
      session.queryStrings(
          "select pg_replication_slot_advance(?, ?::pg_lsn)",
          slotName,
          ReplicationSlot.formatLsn(startLsn));
    }
    MutableLong messageCount = new MutableLong();
    PostgresRowReader.copyOut(
        session,
        SqlFragment.of(query),
        " (format binary)",
        row -> {
          int offset = row[0] == BinaryCopyRow.HEADER[0] ? BinaryCopyRow.HEADER.length : 0;
          if (row[offset] != BinaryCopyRow.TRAILER[0]) {
            messageCount.increment();
            consumer.accept(row, offset + MESSAGE_OFFSET);
          }
        });
    if (!slotName.equals(slot.getName())) {
      session.queryStrings("select pg_drop_replication_slot(?)", slotName);
    }
    synchronized (this) {
      finished = true;
    }
    return messageCount.longValue();
  }

  @Override
  public synchronized void close() {
    if (!closed && finished) {
      session.close();
    } else if (!closed) {
      session.discardConnection();
    }
    closed = true;
  }
}
