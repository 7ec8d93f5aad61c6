package dev.spoor.dialect.mysql.binlog;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.spoor.error.DataStoreException;
import dev.spoor.error.ErrorCategory;
import dev.spoor.jdbc.ConnectionPool;
import dev.spoor.jdbc.JdbcSession;
import java.io.IOException;
import java.io.InputStream;
import java.net.SocketTimeoutException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.apache.commons.lang3.reflect.FieldUtils;
import org.jspecify.annotations.Nullable;
import org.mariadb.jdbc.Connection;
import org.mariadb.jdbc.Statement;
import org.mariadb.jdbc.client.Completion;
import org.mariadb.jdbc.client.Context;
import org.mariadb.jdbc.client.socket.Reader;
import org.mariadb.jdbc.client.socket.Writer;
import org.mariadb.jdbc.client.util.ClosableLock;
import org.mariadb.jdbc.export.ExceptionFactory;
import org.mariadb.jdbc.message.ClientMessage;

/**
 * A connection of the source's pool on which the server sends its log. It has the TLS, the log-in
 * and the host of every other connection, which a separate replication client would not.
 */
final class DumpConnection implements AutoCloseable {
  private static final int COM_BINLOG_DUMP = 0x12;
  private static final Duration HEARTBEAT_INTERVAL = Duration.ofSeconds(1);
  private static final Duration SILENCE_TIMEOUT = Duration.ofSeconds(15);

  /** Capability 4 makes MariaDB send its own event types. MySQL 8.4 renamed the other variables. */
  private static final String SETUP_SQL =
      """
      set @mariadb_slave_capability = 4, @master_binlog_checksum = 'NONE', @source_binlog_checksum = 'NONE',
        @master_heartbeat_period = %1$d, @source_heartbeat_period = %1$d"""
          .formatted(HEARTBEAT_INTERVAL.toNanos());

  private final JdbcSession session;
  private final AtomicBoolean closed = new AtomicBoolean();

  DumpConnection(ConnectionPool pool) {
    this.session = pool.openSession();
  }

  /** Requests the events from {@code offset} of {@code fileName} on. Call it once. */
  EventInput requestEvents(String fileName, long offset) {
    session.execute(SETUP_SQL);
    DumpRequest request = new DumpRequest(fileName, offset);
    session.withConnection(
        connection -> {
          connection.setNetworkTimeout(Runnable::run, (int) SILENCE_TIMEOUT.toMillis());
          return connection.unwrap(Connection.class).getClient().execute(request, false);
        });
    return new EventInput(new PacketInputStream(requireNonNull(request.socketInput)));
  }

  DataStoreException translateError(IOException failure) {
    ConnectionPool pool = session.getPool();
    if (failure instanceof SocketTimeoutException) {
      ErrorCategory category = ErrorCategory.CONNECTION_SILENT;
      String reason =
          "the connection that reads the binary log was silent for %d s"
              .formatted(SILENCE_TIMEOUT.toSeconds());
      return pool.createError(category, reason, category.getHint(), failure);
    }
    return pool.translateError(
        failure.getCause() instanceof SQLException serverError
            ? serverError
            : new SQLException(
                "cannot read the binary log: " + failure.getMessage(), "08000", failure));
  }

  @Override
  public void close() {
    if (!closed.getAndSet(true)) {
      session.discardConnection();
    }
  }

  private static final class DumpRequest implements ClientMessage, Completion {
    private final String fileName;
    private final long offset;
    private @Nullable InputStream socketInput;

    DumpRequest(String fileName, long offset) {
      this.fileName = fileName;
      this.offset = offset;
    }

    @Override
    public int encode(Writer writer, Context context) throws IOException {
      writer.initPacket();
      writer.writeByte(COM_BINLOG_DUMP);
      writer.writeInt((int) offset);
      writer.writeShort((short) 0);
      // The server disconnects any other replica with the same id, so each connection has its own.
      writer.writeInt(UUID.randomUUID().hashCode() | Integer.MIN_VALUE);
      writer.writeBytes(fileName.getBytes(UTF_8));
      writer.flush();
      return 1;
    }

    /** The driver reads only whole packets, and one event can be larger than the heap. */
    @Override
    public Completion readPacket(
        Statement statement,
        int fetchSize,
        long maxRows,
        int concurrency,
        int resultSetType,
        boolean closeOnCompletion,
        Reader reader,
        Writer writer,
        Context context,
        ExceptionFactory exceptions,
        ClosableLock lock,
        boolean traces,
        ClientMessage message,
        Consumer<String> redirect)
        throws SQLException {
      try {
        socketInput = (InputStream) FieldUtils.readField(reader, "inputStream", true);
        return this;
      } catch (IllegalAccessException | IllegalArgumentException e) {
        throw new SQLException("log: binlog needs version 3.5 of MariaDB's JDBC driver", e);
      }
    }
  }
}
