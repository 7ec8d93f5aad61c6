package dev.spoor.sink.sql;

import dev.spoor.jdbc.JdbcSession;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Detects that a transaction has written so many tables that the server's lock table is full. */
final class LockBudget {
  private static final Logger LOG = LoggerFactory.getLogger(LockBudget.class);

  /** The number of written tables between two queries of the server's locks. */
  private static final int CHECK_INTERVAL = 25;

  private final JdbcSession session;
  private final String jobName;
  private final Set<SqlTargetTable> lockedTables = new HashSet<>();
  private int uncheckedTableCount;
  private boolean hasWarned;

  LockBudget(JdbcSession session, String jobName) {
    this.session = session;
    this.jobName = jobName;
  }

  void addTable(SqlTargetTable table) {
    uncheckedTableCount += lockedTables.add(table) ? 1 : 0;
  }

  /** Returns the written tables if the caller must commit before it writes more, and else none. */
  List<SqlTargetTable> takeTablesIfExhausted() {
    if (uncheckedTableCount < CHECK_INTERVAL) {
      return List.of();
    }
    uncheckedTableCount = 0;
    if (!session.getDialect().getLoadSupport().isLockTableFull(session)) {
      return List.of();
    }
    if (!hasWarned) {
      hasWarned = true;
      LOG.warn(
          "{}: the target's lock table is full after {} tables, so this pull commits in parts. Raise max_locks_per_transaction there to keep such a pull atomic.",
          jobName,
          lockedTables.size());
    }
    List<SqlTargetTable> tables = List.copyOf(lockedTables);
    lockedTables.clear();
    return tables;
  }
}
