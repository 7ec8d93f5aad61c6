package dev.spoor.dialect.mysql.binlog;

import static dev.spoor.dialect.mysql.binlog.BinlogPosition.FIRST_OFFSET;
import static dev.spoor.dialect.mysql.binlog.BinlogPosition.getFileNumber;
import static dev.spoor.dialect.mysql.binlog.BinlogPosition.getOffset;
import static dev.spoor.dialect.mysql.binlog.BinlogPosition.toSequence;

import dev.spoor.error.ErrorCategory;
import dev.spoor.error.StalePlanException;
import dev.spoor.jdbc.log.LogHandler;
import dev.spoor.jdbc.log.LogReader;
import java.io.IOException;
import java.util.concurrent.CancellationException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Reads the log from a position on, across its files, and keeps track of the position. */
final class BinlogReader implements LogReader {
  private static final long MAX_PROTOCOL_OFFSET = 0xffffffffL;

  private final BinlogServer server;
  private final BinlogCatalog catalog;
  private final BinlogPosition start;
  private final long endSequence;
  private @Nullable DumpConnection connection;
  private boolean closed;

  /** The end of the last event. */
  private long sequence;

  private long fileCreated;
  private boolean hasFileEnded;

  /** Reads up to the first transaction boundary at or after {@code endSequence}. */
  BinlogReader(BinlogServer server, BinlogCatalog catalog, BinlogPosition start, long endSequence) {
    this.server = server;
    this.catalog = catalog;
    this.start = start;
    this.endSequence = endSequence;
  }

  @Override
  public void readLog(LogHandler handler) {
    readLog(handler, statement -> {});
  }

  /** Also passes each statement, of any database, to {@code statementListener}. */
  void readLog(LogHandler handler, Consumer<LoggedStatement> statementListener) {
    if (start.sequence() >= endSequence) {
      handler.advanceTo(start.toLogPosition());
      return;
    }
    long offset = getOffset(start.xaSequence() > 0 ? start.xaSequence() : start.sequence());
    sequence =
        toSequence(
            getFileNumber(start.sequence()), offset > MAX_PROTOCOL_OFFSET ? FIRST_OFFSET : offset);
    DumpConnection dump = openConnection();
    try (dump) {
      readEvents(
          dump.requestEvents(server.getFileName(sequence), getOffset(sequence)),
          new TransactionParser(catalog, server, start, handler, statementListener),
          handler);
    } catch (IOException e) {
      throw dump.translateError(e);
    } catch (IllegalArgumentException | IndexOutOfBoundsException e) {
      String reason =
          "the binary log %s is invalid before offset %d: %s"
              .formatted(server.getFileName(sequence), getOffset(sequence), e.getMessage());
      String hint =
          "If this persists, purge that file once no replica needs it; the job then reconciles its tables.";
      throw server.pool().createError(ErrorCategory.OTHER, reason, hint, e);
    }
  }

  private void readEvents(EventInput events, TransactionParser parser, LogHandler handler)
      throws IOException {
    while (events.readHeader()) {
      if (applyEvent(events, parser) && sequence >= start.sequence()) {
        long xaSequence = parser.findOldestPrepared(toSequence(getFileNumber(sequence), 0));
        handler.advanceTo(
            new BinlogPosition(sequence, server.id(), fileCreated, xaSequence, parser.getLastGtid())
                .toLogPosition());
        if (sequence >= endSequence) {
          return;
        }
      }
    }
  }

  /** Returns whether reading could resume after this event. */
  private boolean applyEvent(EventInput events, TransactionParser parser) throws IOException {
    switch (events.getKind()) {
      case HEARTBEAT -> {}
      case STOP -> hasFileEnded = true;
      case ROTATE -> rotateFile(events, parser);
      case FORMAT_DESCRIPTION -> {
        fileCreated = events.getEpochSeconds();
        if (getFileNumber(sequence) == getFileNumber(start.sequence())
            && start.fileCreated() != 0
            && start.fileCreated() != fileCreated) {
          throw createResetError();
        }
        // A dump that starts within a file gets this event first too.
        if (getOffset(sequence) == FIRST_OFFSET) {
          advanceSequence(events);
        }
        return true;
      }
      default -> {
        long eventSequence = sequence;
        advanceSequence(events);
        return parser.parseEvent(events, eventSequence);
      }
    }
    return false;
  }

  /** An event has the low bits of its end, except within a transaction of MariaDB 11.4 or later. */
  private void advanceSequence(EventInput events) {
    long endOffset = events.getEndOffset();
    sequence += endOffset == 0 ? events.getSize() : (endOffset - sequence) & MAX_PROTOCOL_OFFSET;
  }

  /** Besides a file's last event, the server sends an artificial one before each file. */
  private void rotateFile(EventInput events, TransactionParser parser) throws IOException {
    ByteCursor event = events.readBody(Integer.MAX_VALUE);
    event.skipBytes(Long.BYTES);
    long fileNumber = BinlogPosition.parseFileNumber(event.readUtf8(event.countRemaining()));
    if (fileNumber < getFileNumber(sequence)) {
      throw createResetError();
    } else if (fileNumber > getFileNumber(sequence)) {
      if (!hasFileEnded && events.getEndOffset() == 0) {
        parser.reportCrash(sequence, server.pool().getContext().getClock().now().getEpochSecond());
      }
      sequence = toSequence(fileNumber, FIRST_OFFSET);
      hasFileEnded = false;
    }
  }

  private static StalePlanException createResetError() {
    return new StalePlanException.SourceBehind("the binary log was reset");
  }

  private DumpConnection openConnection() {
    DumpConnection opened = new DumpConnection(server.pool());
    synchronized (this) {
      if (!closed) {
        connection = opened;
        return opened;
      }
    }
    opened.close();
    throw new CancellationException("the reader of the binary log is closed");
  }

  @Override
  public synchronized void close() {
    closed = true;
    if (connection != null) {
      connection.close();
    }
  }
}
