package dev.spoor.dialect.mysql.binlog;

import dev.spoor.jdbc.log.LogHandler;
import dev.spoor.jdbc.log.LogHandler.TableEvent;
import dev.spoor.model.Column;
import java.io.IOException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Resolves the table ids of rows events. Each statement logs the maps of its tables again. */
final class TableMapCache {
  private static final int TABLE_ID_BYTES = 6;

  /**
   * A table map of a table that matters.
   *
   * @param decoder null if the rows cannot be decoded, because of {@code problem}
   */
  private record MappedTable(
      WatchedTable watched,
      long id,
      ByteCursor event,
      @Nullable RowsDecoder decoder,
      String problem) {}

  private final BinlogCatalog catalog;
  private final BinlogServer server;
  private final Map<Long, MappedTable> byId = new HashMap<>();
  private final Map<WatchedTable, MappedTable> latestMaps = new HashMap<>();
  private final Map<String, TextDecoder> textDecoders = new HashMap<>();

  TableMapCache(BinlogCatalog catalog, BinlogServer server) {
    this.catalog = catalog;
    this.server = server;
  }

  /** Reads a table map of the transaction at {@code sequence}. */
  void readTableMap(EventInput events, long sequence) throws IOException {
    ByteCursor event = events.readBody(Integer.MAX_VALUE);
    long id = event.readLittleEndian(TABLE_ID_BYTES);
    MappedTable known = byId.get(id);
    if (known != null && Arrays.equals(known.event().getArray(), event.getArray())) {
      return;
    }
    byId.remove(id);
    event.skipBytes(2);
    WatchedTable watched = catalog.findTable(readName(event), readName(event));
    if (watched != null) {
      watched.verifyColumns(server, sequence);
      // The server gives a table a new id whenever it opens it again, and a pull retains each
      // decoder.
      MappedTable latest = latestMaps.get(watched);
      MappedTable table =
          latest != null && differsOnlyInId(latest.event().getArray(), event.getArray())
              ? new MappedTable(watched, id, event, latest.decoder(), latest.problem())
              : createDecoder(watched, id, event);
      byId.put(id, table);
      latestMaps.put(watched, table);
    }
  }

  private static boolean differsOnlyInId(byte[] first, byte[] second) {
    return Arrays.equals(
        first, TABLE_ID_BYTES, first.length, second, TABLE_ID_BYTES, second.length);
  }

  /** Forgets each table's former ids. Call it between transactions. */
  void evictOldIds() {
    if (byId.size() > latestMaps.size()) {
      byId.values().removeIf(table -> !table.equals(latestMaps.get(table.watched())));
    }
  }

  /** Adds the current rows event to {@code transaction}, unless its table does not matter. */
  void readRows(EventInput events, TransactionBuffer transaction) throws IOException {
    MappedTable table = byId.get(events.readBody(TABLE_ID_BYTES).readLittleEndian(TABLE_ID_BYTES));
    if (table == null) {
      return;
    }
    WatchedTable watched = table.watched();
    RowsDecoder decoder = table.decoder();
    if (decoder == null || events.getSize() > RowsDecoder.MAX_EVENT_BYTES) {
      transaction.addTableEvent(
          watched,
          TableEvent.CHANGED,
          describeProblem(decoder == null ? table.problem() : "a row exceeds the size limit"));
      return;
    }
    int code = events.getTypeCode();
    ByteCursor event = events.readBody(Integer.MAX_VALUE);
    Consumer<LogHandler> action =
        handler -> {
          try {
            decoder.passRows(code, event, handler);
          } catch (IllegalArgumentException | IndexOutOfBoundsException e) {
            watched.reportEvent(handler, TableEvent.CHANGED, describeProblem(e.getMessage()));
          }
        };
    transaction.addRows(watched, event.countRemaining(), action);
  }

  private MappedTable createDecoder(WatchedTable watched, long id, ByteCursor event) {
    try {
      TableMap map = new TableMap(event, server.isMariadb());
      TableLayout layout = new TableLayout(watched, map, catalog, this::getTextDecoder);
      return new MappedTable(watched, id, event, new RowsDecoder(watched, map, layout), "");
    } catch (IllegalArgumentException | IndexOutOfBoundsException e) {
      return new MappedTable(watched, id, event, null, String.valueOf(e.getMessage()));
    }
  }

  private TextDecoder getTextDecoder(Column column) {
    return textDecoders.computeIfAbsent(
        column.charset() + " " + column.hasFlag(Column.Flag.AMBIGUOUS_ENCODING),
        unused -> new TextDecoder(server.pool(), column));
  }

  private static String describeProblem(@Nullable String problem) {
    return "has rows in the binary log that cannot be decoded (" + problem + ")";
  }

  private static String readName(ByteCursor event) {
    String name = event.readUtf8(event.readByte());
    event.skipBytes(1);
    return name;
  }
}
