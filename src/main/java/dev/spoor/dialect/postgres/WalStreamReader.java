package dev.spoor.dialect.postgres;

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.util.DriverDataSource;
import dev.spoor.context.Clock;
import dev.spoor.error.ErrorCategory;
import dev.spoor.error.StalePlanException;
import dev.spoor.jdbc.ConnectionPool;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.log.LogHandler;
import dev.spoor.jdbc.log.LogPosition;
import dev.spoor.jdbc.log.LogReader;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import org.apache.commons.lang3.reflect.FieldUtils;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGConnection;
import org.postgresql.copy.CopyDual;
import org.postgresql.core.BaseConnection;
import org.postgresql.core.VisibleBufferedInputStream;
import org.postgresql.util.ByteConverter;
import org.slf4j.LoggerFactory;

/** Reads the WAL through the replication protocol, on a connection outside the pool. */
final class WalStreamReader implements LogReader {
  private static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(10);

  /** An idle server asks for a reply after half of this time. */
  private static final Duration SENDER_TIMEOUT = Duration.ofSeconds(12);

  private static final Duration READ_TIMEOUT = Duration.ofSeconds(15);

  /** A WAL message follows its type, two LSNs and a time. */
  private static final int MESSAGE_OFFSET = 1 + 3 * Long.BYTES;

  /** If the read of a short message takes longer, it has waited for the server. */
  private static final long MIN_BLOCKED_NANOS = 100_000;

  private static final int MAX_SHORT_MESSAGE_BYTES = 64;

  private final ConnectionPool pool;
  private final PgOutputDecoder.Settings settings;
  private final long startLsn;
  private final Connection connection;
  private final CopyDual stream;
  private final VisibleBufferedInputStream input;
  private volatile long acknowledgedLsn;

  WalStreamReader(ReplicationSlot slot, PgOutputDecoder.Settings settings, long startLsn) {
    this.pool = slot.pool();
    this.settings = settings;
    this.startLsn = startLsn;
    this.connection = openConnection(pool);
    try (Statement statement = connection.createStatement();
        JdbcSession session = pool.openSession()) {
      List<String> assignments =
          new ArrayList<>(
              PostgresSettings.listSettings(session, PostgresBackend.getInstanceName(session)));
      assignments.add("wal_sender_timeout = " + SENDER_TIMEOUT.toMillis());
      assignments.add(
          "client_encoding = " + (settings.format().isSqlAscii() ? "SQL_ASCII" : "UTF8"));
      statement.execute("set " + String.join("; set ", assignments));
      if (slot.acquireSlot(session).filter(status -> status.confirmedLsn() <= startLsn).isEmpty()) {
        throw new StalePlanException.SourceBehind(
            "the replication slot no longer has the job's position");
      }
      this.input = getInput(connection);
      this.stream =
          connection
              .unwrap(PGConnection.class)
              .getCopyAPI()
              .copyDual(
                  "START_REPLICATION SLOT %s LOGICAL %s (proto_version '1', publication_names '%s', \"binary\" '%s')"
                      .formatted(
                          slot.getName(),
                          ReplicationSlot.formatLsn(startLsn),
                          slot.publication(),
                          settings.format().isBinary()));
    } catch (SQLException | RuntimeException e) {
      abortConnection(connection);
      throw e instanceof SQLException cause ? pool.translateError(cause) : (RuntimeException) e;
    }
  }

  /** Opens a connection that takes replication commands. */
  static Connection openConnection(ConnectionPool pool) {
    if (pool.findApplicationDataSource().isPresent()) {
      throw pool.createError(
          ErrorCategory.OTHER,
          "a DataSource supplies no replication connection",
          "Give the source's address instead.",
          null);
    }
    HikariConfig config = new HikariConfig();
    config.setConnectionTimeout(CONNECT_TIMEOUT.toMillis());
    pool.getAddress().credentials().forEach(config::addDataSourceProperty);
    PostgresDriverConfig.configurePool(config, pool.getAddress());
    Properties properties = config.getDataSourceProperties();
    properties.putAll(
        Map.of(
            "replication",
            "database",
            "assumeMinServerVersion",
            "10",
            "preferQueryMode",
            "simple",
            "allowEncodingChanges",
            "true",
            "socketTimeout",
            String.valueOf(READ_TIMEOUT.toSeconds())));
    try {
      return new DriverDataSource(
              config.getJdbcUrl(), config.getDriverClassName(), properties, null, null)
          .getConnection();
    } catch (SQLException e) {
      throw pool.translateError(e);
    }
  }

  @Override
  public void readLog(LogHandler handler) {
    PgOutputDecoder decoder = new PgOutputDecoder(settings, startLsn, handler);
    Clock clock = pool.getContext().getClock();
    long confirmedLsn = 0;
    long receivedLsn = 0;
    try {
      for (byte[] message = readMessage(handler); message != null; message = readMessage(handler)) {
        boolean isKeepalive = message[0] == 'k';
        if (isKeepalive) {
          receivedLsn = ByteConverter.int8(message, 1);
          decoder.advanceTo(receivedLsn);
        } else {
          decoder.decodeMessage(message, MESSAGE_OFFSET);
        }
        boolean hasAcknowledgement = acknowledgedLsn > confirmedLsn;
        if (hasAcknowledgement) {
          confirmedLsn = acknowledgedLsn;
          sendStatus(clock, receivedLsn, confirmedLsn);
        }
        // While a flush position is reported, a shutdown waits for it to reach the WAL's end, and
        // the stream can count as a synchronous standby.
        if (hasAcknowledgement || (isKeepalive && message[1 + 2 * Long.BYTES] != 0)) {
          sendStatus(clock, receivedLsn, 0);
        }
      }
    } catch (SQLException e) {
      throw pool.translateError(e);
    }
    throw pool.createError(ErrorCategory.UNREACHABLE, "the server ended the replication stream");
  }

  /** The driver cannot tell whether a TLS connection has input, so the duration of a read does. */
  private byte @Nullable [] readMessage(LogHandler handler) throws SQLException {
    Clock clock = pool.getContext().getClock();
    long startNanos = clock.nanoTime();
    checkMessageSize();
    byte[] message = stream.readFromCopy();
    if (message != null
        && message.length < MAX_SHORT_MESSAGE_BYTES
        && clock.nanoTime() - startNanos > MIN_BLOCKED_NANOS) {
      handler.onInputDrained();
    }
    return message;
  }

  /** The driver would allocate a message of any size. A range has the server omit a large one. */
  private void checkMessageSize() throws SQLException {
    try {
      // A type and a length precede each message.
      if (input.ensureBytes(1 + Integer.BYTES)
          && ByteConverter.int4(input.getBuffer(), input.getIndex() + 1)
              > PgOutputDecoder.MAX_MESSAGE_BYTES) {
        throw new StalePlanException.LockLost("a change is too large for the replication stream");
      }
    } catch (IOException e) {
      throw new SQLException("cannot read the replication stream", e);
    }
  }

  private static VisibleBufferedInputStream getInput(Connection connection) throws SQLException {
    try {
      Object driverStream =
          FieldUtils.readField(
              connection.unwrap(BaseConnection.class).getQueryExecutor(), "pgStream", true);
      return (VisibleBufferedInputStream) FieldUtils.readField(driverStream, "pgInput", true);
    } catch (IllegalAccessException | IllegalArgumentException e) {
      throw new SQLException("streaming the WAL needs version 42.7 of PostgreSQL's JDBC driver", e);
    }
  }

  private void sendStatus(Clock clock, long receivedLsn, long flushedLsn) throws SQLException {
    long micros =
        ChronoUnit.MICROS.between(Instant.EPOCH, clock.now()) - PgOutputDecoder.EPOCH_MICROS;
    byte[] status =
        ByteBuffer.allocate(2 + 4 * Long.BYTES)
            .put((byte) 'r')
            .putLong(receivedLsn)
            .putLong(flushedLsn)
            .putLong(0)
            .putLong(micros)
            .array();
    stream.writeToCopy(status, 0, status.length);
    stream.flushCopy();
  }

  @Override
  public void acknowledgePosition(LogPosition position) {
    acknowledgedLsn = position.sequence();
  }

  @Override
  public void close() {
    abortConnection(connection);
  }

  private static void abortConnection(Connection connection) {
    try {
      connection.abort(Runnable::run);
    } catch (SQLException e) {
      LoggerFactory.getLogger(WalStreamReader.class)
          .debug("cannot close a replication connection", e);
    }
  }
}
