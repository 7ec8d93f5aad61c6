package dev.spoor.dialect.postgres;

import static java.util.stream.Collectors.toSet;

import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.SqlFragment;
import dev.spoor.jdbc.log.LogSnapshot.Visibility;
import dev.spoor.jdbc.log.LogTransaction;
import java.util.Arrays;
import java.util.Set;
import org.apache.commons.lang3.StringUtils;

/**
 * The transactions that a snapshot does not see. The log has only 32 bits of each id, which wrap
 * around.
 *
 * @param endXid the snapshot sees no transaction from this id on
 * @param lsn a position read after the snapshot was taken
 */
record XidSnapshot(int endXid, Set<Integer> runningXids, long lsn) {
  /**
   * Less WAL than the two billion transactions write after which an old id looks like a new one.
   */
  private static final long MAX_COMPARABLE_BYTES = 16L << 30;

  static XidSnapshot readSnapshot(JdbcSession session) {
    SqlFragment query =
        SqlFragment.of(
            "select pg_current_snapshot()::text, pg_current_wal_insert_lsn() - '0/0' where ?",
            true);
    return session.queryList(query, row -> parse(row.getString(1), row.getLong(2))).get(0);
  }

  /** {@code text} is a {@code pg_snapshot}. */
  static XidSnapshot parse(String text, long lsn) {
    String[] fields = text.split(":", -1);
    return new XidSnapshot(
        (int) Long.parseLong(fields[1]),
        Arrays.stream(StringUtils.split(fields[2], ','))
            .map(xid -> (int) Long.parseLong(xid))
            .collect(toSet()),
        lsn);
  }

  Visibility getVisibility(LogTransaction transaction) {
    int xid = (int) transaction.id();
    boolean isEarlier = xid - endXid < 0 || lsn - transaction.sequence() > MAX_COMPARABLE_BYTES;
    return isEarlier && !runningXids.contains(xid) ? Visibility.VISIBLE : Visibility.INVISIBLE;
  }
}
