package dev.spoor.dialect.mysql.binlog;

import dev.spoor.jdbc.log.LogHandler;
import dev.spoor.jdbc.log.LogHandler.TableEvent;
import dev.spoor.model.Table;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Holds a transaction's events while the log can still revoke them: a transaction that also wrote a
 * non-transactional table is logged with its rollbacks, and an XA transaction before its outcome.
 */
final class TransactionBuffer {
  private static final int MAX_BYTES = 1 << 20;
  private static final int ENTRY_BYTES = 128;

  private record Change(WatchedTable table, boolean isRevocable, Consumer<LogHandler> action) {}

  private final List<Change> changes = new ArrayList<>();

  /** The number of changes before each savepoint. */
  private final Map<String, Integer> savepoints = new HashMap<>();

  /** The tables of the changes that no longer fitted. */
  private final Set<WatchedTable> overflowedTables = new LinkedHashSet<>();

  private final @Nullable Supplier<LogHandler> overflowHandler;
  private final long maxBytes;
  private long byteCount;

  private TransactionBuffer(@Nullable Supplier<LogHandler> overflowHandler, long maxBytes) {
    this.overflowHandler = overflowHandler;
    this.maxBytes = maxBytes;
  }

  /** Creates a buffer that passes its changes on whenever it is full. */
  static TransactionBuffer createStreaming(Supplier<LogHandler> handler) {
    return new TransactionBuffer(handler, MAX_BYTES);
  }

  /** Creates a buffer that keeps only the names of the changed tables beyond {@code maxBytes}. */
  static TransactionBuffer createHolding(long maxBytes) {
    return new TransactionBuffer(null, maxBytes);
  }

  long getByteCount() {
    return byteCount;
  }

  void addRows(WatchedTable table, int eventBytes, Consumer<LogHandler> action) {
    changes.add(new Change(table, !table.table.hasFlag(Table.Flag.NO_TRANSACTIONS), action));
    reserveBytes(eventBytes);
  }

  void addTableEvent(WatchedTable table, TableEvent event, String reason) {
    changes.add(new Change(table, false, handler -> table.reportEvent(handler, event, reason)));
    reserveBytes(0);
  }

  void addSavepoint(String name) {
    savepoints.put(name, changes.size());
    reserveBytes(name.length());
  }

  void rollBackTo(String savepoint) {
    Integer changeCount = savepoints.get(savepoint);
    if (changeCount == null) {
      changes.forEach(change -> overflowedTables.add(change.table()));
      rollBack();
    } else {
      changes.subList(changeCount, changes.size()).removeIf(Change::isRevocable);
      savepoints.values().removeIf(count -> count > changeCount);
    }
  }

  void rollBack() {
    changes.removeIf(Change::isRevocable);
    savepoints.clear();
    List.copyOf(overflowedTables)
        .forEach(
            table ->
                addTableEvent(table, TableEvent.CHANGED, "has logged rows that were rolled back"));
  }

  /** Passes the remaining changes. {@code handler} is not asked for if there are none. */
  void commit(Supplier<LogHandler> handler) {
    if (overflowHandler == null) {
      changes.removeIf(change -> overflowedTables.contains(change.table()));
      overflowedTables.forEach(
          table ->
              table.reportEvent(
                  handler.get(), TableEvent.CHANGED, "was changed by a large XA transaction"));
    }
    changes.forEach(change -> change.action().accept(handler.get()));
  }

  private void reserveBytes(int count) {
    byteCount += ENTRY_BYTES + count;
    if (byteCount > maxBytes) {
      for (Change change : changes) {
        overflowedTables.add(change.table());
        if (overflowHandler != null) {
          change.action().accept(overflowHandler.get());
        }
      }
      changes.clear();
      savepoints.clear();
      byteCount = 0;
    }
  }
}
