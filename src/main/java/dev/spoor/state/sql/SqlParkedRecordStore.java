package dev.spoor.state.sql;

import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.SqlFragment;
import dev.spoor.model.Json;
import dev.spoor.model.partition.ParkedRecord;
import dev.spoor.state.ParkedRecordReader;
import java.util.Collection;
import java.util.List;

/** The parked records of the target table {@code table}, as rows of {@code spoor_parked}. */
public record SqlParkedRecordStore(JdbcSession session, String table)
    implements ParkedRecordReader {
  /** Marks {@code packed_pk} as something other than a key to look up. */
  private static final String PREFIX = ":";

  @Override
  public List<ParkedRecord> readRecords(Collection<Long> ids) {
    return queryRecords("id in " + PartitionTables.formatList(ids));
  }

  @Override
  public List<ParkedRecord> readPage(long afterId, int limit) {
    return queryRecords("id > " + afterId + " order by id limit " + limit);
  }

  private List<ParkedRecord> queryRecords(String condition) {
    return session.queryList(
        SqlFragment.of(
            "select packed_pk from spoor_parked where name = ? and packed_pk like ? and "
                + condition,
            table,
            PREFIX + "{%"),
        row -> Json.read(row.getString(1).substring(PREFIX.length()), ParkedRecord.class));
  }

  /** Returns whether any row has changed. */
  public boolean updateRecords(
      String topic, List<ParkedRecord> saved, Collection<Long> deletedIds) {
    SqlRejectedRowStore store = new SqlRejectedRowStore(session);
    store.saveEntries(
        saved.stream()
            .map(
                record ->
                    new SqlRejectedRowStore.Entry(
                        table,
                        record.id(),
                        record.key(),
                        PREFIX + Json.write(record),
                        record.formatReason(topic)))
            .toList());
    return (!deletedIds.isEmpty() && store.deleteEntries(table, deletedIds) > 0)
        || !saved.isEmpty();
  }

  /** Stores the number of records for {@code status}. The caller must hold the job's lock. */
  public void saveCount() {
    session.execute(
        SqlFragment.of(
            "update spoor_tables set parked = (select count(*) from spoor_parked where name = ?) where name = ?",
            table,
            table));
  }
}
