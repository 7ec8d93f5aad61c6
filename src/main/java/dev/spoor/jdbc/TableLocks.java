package dev.spoor.jdbc;

import static java.util.stream.Collectors.joining;

import dev.spoor.error.DataStoreException;
import dev.spoor.error.ErrorCategory;
import dev.spoor.jdbc.spi.Dialect;
import dev.spoor.jdbc.spi.LoadSupport;
import dev.spoor.model.Table;
import dev.spoor.model.TableName;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Bounds the table locks of one read transaction. DDL waits for them, and PostgreSQL's lock table
 * has a fixed size, with an entry for each index of each table that was read.
 */
public final class TableLocks {
  /**
   * Up to this many tables are locked with the statement that begins the transaction. Locking more
   * takes longer than a statement for each table that is read.
   */
  private static final int MAX_INITIAL_LOCKS = 100;

  private static final int MAX_READ_TABLES = 50;

  private final JdbcSession session;
  private final LoadSupport support;
  private final Set<TableName> lockedTables;
  private final Set<TableName> readTables = new HashSet<>();
  private boolean hasSavepoint;
  private @Nullable TableName scannedTable;

  /** {@code session} must have begun a read transaction, or be of an engine without locks. */
  public TableLocks(JdbcSession session) {
    this.session = session;
    this.support = session.getDialect().getLoadSupport();
    this.lockedTables = new HashSet<>(session.getInitiallyLockedTables());
    this.hasSavepoint = support.beginsWithSavepoint();
  }

  /** Returns those of {@code tables} that a read transaction locks when it begins. */
  static List<TableName> selectInitialLocks(List<TableName> tables) {
    return tables.size() <= MAX_INITIAL_LOCKS ? tables : List.of();
  }

  /** Runs {@code read} in a transaction of any mode, and releases the locks that it acquired. */
  public static void readAndRelease(JdbcSession session, Runnable read) {
    if (!session.getDialect().getLoadSupport().retainsReadLocks()) {
      read.run();
      return;
    }
    String savepoint = "savepoint spoor_read";
    session.execute(savepoint);
    read.run();
    session
        .getDialect()
        .combineStatements(List.of("rollback to " + savepoint, "release " + savepoint))
        .forEach(session::execute);
  }

  /**
   * Runs {@code read}, and releases its locks if those of {@code tableCount} tables are too many.
   */
  public static void readOneOf(int tableCount, JdbcSession session, Runnable read) {
    if (tableCount <= MAX_READ_TABLES) {
      read.run();
    } else {
      readAndRelease(session, read);
    }
  }

  /** Prepares a short read of {@code table}. Costs no statement if the table is locked. */
  public void lockTable(Table table) {
    if (readTables.size() >= MAX_READ_TABLES && !readTables.contains(table.name())) {
      releaseLocks();
    }
    readTables.add(table.name());
    for (TableName name : listStoredTables(table)) {
      if (lockedTables.add(name)) {
        support.lockTable(session, name);
      }
    }
  }

  private static List<TableName> listStoredTables(Table table) {
    return table.hasFlag(Table.Flag.VIEW) ? table.baseTables() : List.of(table.name());
  }

  /**
   * Throws a busy error if another session waits for a lock of this transaction. A reader on a
   * second connection then queues behind that session.
   *
   * @param tables all that the transaction may have read
   */
  public void checkNoWaiter(Collection<Table> tables) {
    if (!support.retainsReadLocks()) {
      return;
    }
    JdbcSession probe;
    try {
      probe = session.getPool().openSession();
    } catch (DataStoreException e) {
      // A server that has no connection to spare must not end the read.
      return;
    }
    try (probe) {
      List<TableName> heldTables =
          support.releasesLocksAtSavepoint(probe)
              ? List.copyOf(lockedTables)
              : tables.stream()
                  .flatMap(table -> listStoredTables(table).stream())
                  .distinct()
                  .toList();
      if (!heldTables.isEmpty()) {
        probe.beginTransaction(Dialect.TransactionMode.READ, heldTables);
        probe.queryStrings(
            heldTables.stream()
                .map(name -> "select 1 from " + probe.quote(name) + " where 1 = 0")
                .collect(joining(" union all ")));
      }
    } catch (DataStoreException e) {
      // A table that this transaction has not read may be gone.
      if (e.getCategory() == ErrorCategory.BUSY) {
        throw e;
      }
    }
  }

  /** Prepares a long read of {@code table}, during which no other table is locked. */
  public void lockOnlyTable(Table table) {
    if (!hasSavepoint
        || !listStoredTables(table).containsAll(lockedTables)
        || !Set.of(table.name()).containsAll(readTables)) {
      releaseLocks();
    }
    if (table.name().equals(scannedTable)
        && lockedTables.isEmpty()
        && !table.hasFlag(Table.Flag.VIEW)) {
      support.relockTable(session, table.name());
      lockedTables.add(table.name());
    }
    scannedTable = table.name();
    lockTable(table);
  }

  /** Releases the locks that were acquired since the first call. The snapshot stays valid. */
  public void releaseLocks() {
    if (support.retainsReadLocks()) {
      session.execute((hasSavepoint ? "rollback to " : "") + LoadSupport.SAVEPOINT);
    }
    hasSavepoint = true;
    lockedTables.clear();
    readTables.clear();
  }
}
