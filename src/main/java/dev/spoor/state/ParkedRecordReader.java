package dev.spoor.state;

import dev.spoor.model.partition.ParkedRecord;
import java.util.Collection;
import java.util.List;

/** Reads the parked records of one table. */
public interface ParkedRecordReader {
  /** Returns those of the records with {@code ids} that exist. */
  List<ParkedRecord> readRecords(Collection<Long> ids);

  /** Returns at most {@code limit} records after {@code afterId}, in the order of their ids. */
  List<ParkedRecord> readPage(long afterId, int limit);
}
