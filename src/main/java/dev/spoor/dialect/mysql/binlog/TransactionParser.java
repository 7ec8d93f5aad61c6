package dev.spoor.dialect.mysql.binlog;

import dev.spoor.jdbc.log.LogHandler;
import dev.spoor.jdbc.log.LogHandler.TableEvent;
import dev.spoor.jdbc.log.LogTransaction;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Groups events into transactions, and passes those that commit to a handler. */
final class TransactionParser {
  /** Enough of a statement to find the tables that it names. */
  private static final int MAX_STATEMENT_BYTES = 256 << 10;

  /** The memory for the events of all XA transactions that await their outcome. */
  private static final int MAX_XA_BYTES = 16 << 20;

  private static final int MARIADB_STANDALONE_FLAG = 1;
  private static final int MARIADB_PREPARED_XA_FLAG = 64;

  /** The events from one GTID event to a commit, an XA PREPARE or a single statement. */
  private final class Group {
    final long sequence;
    long commitMicros;
    Supplier<String> gtid = () -> "";
    TransactionBuffer buffer = TransactionBuffer.createStreaming(this::beginDelivery);
    boolean isMultiStatement;
    boolean isComplete;
    boolean isDelivered;
    String xid = "";

    Group(long sequence, long epochSeconds) {
      this.sequence = sequence;
      this.commitMicros = epochSeconds * 1_000_000;
    }

    LogHandler beginDelivery() {
      if (!isDelivered) {
        isDelivered = true;
        lastGtid = gtid.get();
        handler.beginTransaction(new LogTransaction(sequence, 0, commitMicros));
      }
      return handler;
    }
  }

  private record PreparedXa(long sequence, TransactionBuffer buffer) {}

  private final BinlogCatalog catalog;
  private final TableMapCache tableMaps;
  private final LogHandler handler;
  private final Consumer<LoggedStatement> statementListener;
  private final long startSequence;
  private final Map<String, PreparedXa> preparedByXid = new LinkedHashMap<>();
  private @Nullable Group openGroup;
  private String lastGtid;

  /** Events before {@code start} only restore the XA transactions that were prepared there. */
  TransactionParser(
      BinlogCatalog catalog,
      BinlogServer server,
      BinlogPosition start,
      LogHandler handler,
      Consumer<LoggedStatement> statementListener) {
    this.statementListener = statementListener;
    this.catalog = catalog;
    this.tableMaps = new TableMapCache(catalog, server);
    this.handler = handler;
    this.startSequence = start.sequence();
    this.lastGtid = start.gtid();
  }

  /** Returns the GTID of the last transaction that changed the job's tables, or an empty string. */
  String getLastGtid() {
    return lastGtid;
  }

  /** Returns the first sequence from {@code minSequence} on of a prepared XA transaction, or 0. */
  long findOldestPrepared(long minSequence) {
    for (PreparedXa prepared : preparedByXid.values()) {
      if (prepared.sequence() >= minSequence) {
        return prepared.sequence();
      }
    }
    return 0;
  }

  /**
   * Reads the current event, which starts at {@code sequence}.
   *
   * @return whether the log is between two transactions after it
   */
  boolean parseEvent(EventInput events, long sequence) throws IOException {
    if (openGroup == null && events.getKind() == EventKind.IGNORED) {
      return true;
    }
    Group group = openGroup == null ? new Group(sequence, events.getEpochSeconds()) : openGroup;
    openGroup = group;
    applyEvent(events, group);
    events.finishEvent();
    if (group.isComplete) {
      completeGroup(group);
    }
    return group.isComplete;
  }

  /**
   * Reports that the file ended at {@code sequence} by a crash. Unless both sync each commit, the
   * log and InnoDB can then have lost different transactions.
   */
  void reportCrash(long sequence, long epochSeconds) {
    Group group = openGroup == null ? new Group(sequence, epochSeconds) : openGroup;
    group.buffer.rollBack();
    addEventToAll(group, TableEvent.ALTERED, "is on a server that has crashed");
    group.gtid = () -> lastGtid;
    completeGroup(group);
  }

  private void completeGroup(Group group) {
    openGroup = null;
    if (group.sequence >= startSequence) {
      group.buffer.commit(group::beginDelivery);
    }
    tableMaps.evictOldIds();
  }

  private void applyEvent(EventInput events, Group group) throws IOException {
    switch (events.getKind()) {
      case MYSQL_GTID -> readMysqlGtid(events, group);
      case MARIADB_GTID -> readMariadbGtid(events, group);
      case TABLE_MAP -> tableMaps.readTableMap(events, group.sequence);
      case INSERT, UPDATE, DELETE -> {
        if (group.sequence >= startSequence || !group.xid.isEmpty()) {
          tableMaps.readRows(events, group.buffer);
        }
      }
      case QUERY, LOAD -> readStatement(events, group);
      case COMMIT -> group.isComplete = true;
      case XA_PREPARE -> {
        boolean commitsInOnePhase = events.readBody(1).readByte() != 0;
        if (!commitsInOnePhase) {
          preparedByXid.put(group.xid, new PreparedXa(group.sequence, group.buffer));
          group.buffer = TransactionBuffer.createHolding(0);
        }
        group.isComplete = true;
      }
      case PAYLOAD -> {
        try (EventInput payload = events.openPayload()) {
          while (payload.readHeader()) {
            applyEvent(payload, group);
          }
        }
      }
      case INCIDENT, UNKNOWN -> {
        String reason = "may have changed in an event of type " + events.getTypeCode();
        addEventToAll(group, TableEvent.CHANGED, reason);
        group.isComplete = !group.isMultiStatement;
      }
      default -> {}
    }
  }

  private void readMysqlGtid(EventInput events, Group group) throws IOException {
    if (events.getTypeCode() == EventKind.TAGGED_GTID_CODE) {
      return;
    }
    ByteCursor event = events.readBody(Integer.MAX_VALUE);
    event.skipBytes(1);
    UUID source = new UUID(event.readBigEndian(8), event.readBigEndian(8));
    long number = event.readLittleEndian(8);
    if (events.getTypeCode() == EventKind.MYSQL_NAMED_GTID_CODE) {
      group.gtid = () -> source + ":" + number;
    }
    int logicalClockBytes = 17;
    if (event.countRemaining() > logicalClockBytes) {
      event.skipBytes(logicalClockBytes);
      group.commitMicros = event.readLittleEndian(7) & ((1L << 55) - 1);
    }
  }

  private void readMariadbGtid(EventInput events, Group group) throws IOException {
    ByteCursor event = events.readBody(Integer.MAX_VALUE);
    long number = event.readLittleEndian(8);
    long domain = event.readLittleEndian(4);
    long serverId = events.getServerId();
    int flags = event.readByte();
    group.gtid = () -> domain + "-" + serverId + "-" + Long.toUnsignedString(number);
    group.isMultiStatement = (flags & MARIADB_STANDALONE_FLAG) == 0;
    if ((flags & MARIADB_PREPARED_XA_FLAG) != 0) {
      beginXa(group);
    }
  }

  private void beginXa(Group group) {
    long usedBytes =
        preparedByXid.values().stream().mapToLong(xa -> xa.buffer().getByteCount()).sum();
    group.buffer = TransactionBuffer.createHolding((MAX_XA_BYTES - usedBytes) / 2);
    group.isMultiStatement = true;
    group.xid = "?";
  }

  private void readStatement(EventInput events, Group group) throws IOException {
    ByteCursor event = events.readBody(MAX_STATEMENT_BYTES);
    // The thread id and the duration; after the name's length, the error code.
    event.skipBytes(8);
    int databaseBytes = event.readByte();
    event.skipBytes(2);
    int statusBytes = (int) event.readLittleEndian(2);
    event.skipBytes(statusBytes + (events.getKind() == EventKind.LOAD ? 13 : 0));
    String database = event.readUtf8(databaseBytes);
    event.skipBytes(1);
    ByteCursor text =
        EventKind.isCompressed(events.getTypeCode())
            ? event.inflateRemaining(MAX_STATEMENT_BYTES / 2)
            : event;
    // A string that is cut off would make the lexer search for its end again at each quote.
    String closingQuote = text.countRemaining() >= MAX_STATEMENT_BYTES / 2 ? "\n'" : "";
    String sql = text.readUtf8(text.countRemaining()) + closingQuote;
    if (!applyTransactionControl(sql, group)) {
      if (group.sequence >= startSequence || !group.xid.isEmpty()) {
        LoggedStatement statement = LoggedStatement.parse(database, sql);
        catalog.addStatement(statement, group.buffer);
        statementListener.accept(statement);
      }
      group.isComplete = !group.isMultiStatement;
    }
  }

  /** The server writes these statements itself, always in this spelling. */
  private boolean applyTransactionControl(String sql, Group group) {
    if (sql.equals("BEGIN")) {
      group.isMultiStatement = true;
    } else if (sql.equals("COMMIT")) {
      group.isComplete = true;
    } else if (sql.equals("ROLLBACK")) {
      group.buffer.rollBack();
      group.isComplete = true;
    } else if (sql.startsWith("SAVEPOINT ")) {
      group.buffer.addSavepoint(getArgument(sql, "SAVEPOINT "));
    } else if (sql.startsWith("ROLLBACK TO ")) {
      group.buffer.rollBackTo(getArgument(sql, "ROLLBACK TO "));
    } else if (sql.startsWith("XA START ")) {
      beginXa(group);
    } else if (sql.startsWith("XA END ")) {
      group.xid = getArgument(sql, "XA END ");
    } else if (sql.startsWith("XA COMMIT ")) {
      PreparedXa prepared = preparedByXid.remove(getArgument(sql, "XA COMMIT "));
      if (prepared != null) {
        group.buffer = prepared.buffer();
      } else {
        addEventToAll(group, TableEvent.CHANGED, "may have changed in an earlier XA transaction");
      }
      group.isComplete = true;
    } else if (sql.startsWith("XA ROLLBACK ")) {
      preparedByXid.remove(getArgument(sql, "XA ROLLBACK "));
      group.isComplete = true;
    } else {
      return false;
    }
    return true;
  }

  private void addEventToAll(Group group, TableEvent event, String reason) {
    if (group.sequence >= startSequence) {
      catalog.tables().values().forEach(table -> group.buffer.addTableEvent(table, event, reason));
    }
  }

  private static String getArgument(String sql, String keyword) {
    return sql.substring(keyword.length()).toLowerCase(Locale.ROOT);
  }
}
