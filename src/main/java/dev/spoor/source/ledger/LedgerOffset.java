package dev.spoor.source.ledger;

import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.SqlFragment;
import dev.spoor.model.Offset;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;

/**
 * The codec of a ledger's offset value, which describes the last delivered entry.
 *
 * @param cursor the entry's sequence number, or its time in a user-managed ledger
 * @param schemaVersion the file's schema version when the entry was read
 */
record LedgerOffset(
    long cursor, long tableId, long rowid, long updatedMillis, String schemaVersion) {
  /** Returns empty for the initial offset, and for that of another kind of source. */
  static Optional<LedgerOffset> parse(Offset offset) {
    String[] fields = offset.value().split(":", -1);
    if (fields.length != 5) {
      return Optional.empty();
    }
    long[] numbers = Arrays.stream(fields, 0, 4).mapToLong(Long::parseLong).toArray();
    return Optional.of(new LedgerOffset(numbers[0], numbers[1], numbers[2], numbers[3], fields[4]));
  }

  static LedgerOffset readLatest(JdbcSession session, String cursorColumn, String schemaVersion) {
    String sql =
        "select %1$s, table_id, rowid, updated_ms from _dqe_changes order by %1$s desc limit 1";
    List<LedgerOffset> latest =
        session.queryList(
            SqlFragment.of(sql.formatted(cursorColumn)),
            row ->
                new LedgerOffset(
                    row.getLong(1), row.getLong(2), row.getLong(3), row.getLong(4), schemaVersion));
    return latest.isEmpty() ? new LedgerOffset(0, 0, 0, 0, schemaVersion) : latest.get(0);
  }

  String format() {
    return cursor + ":" + tableId + ":" + rowid + ":" + updatedMillis + ":" + schemaVersion;
  }

  /**
   * A ledger that has reached this offset has the entry or a newer one, and has not reused its
   * number. All entries with one number have one time, and they can be millions.
   */
  boolean isAheadOf(JdbcSession session) {
    String sql =
        """
        select exists (select 1 from _dqe_changes where table_id = ?2 and rowid = ?3 and seq >= ?1 and updated_ms >= ?4)
          and coalesce((select updated_ms from _dqe_changes where seq = ?1 limit 1), ?4) = ?4""";
    return cursor != 0
        && session.queryString(sql, cursor, tableId, rowid, updatedMillis).equals("0");
  }
}
