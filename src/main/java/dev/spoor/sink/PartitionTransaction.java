package dev.spoor.sink;

import dev.spoor.model.Batch;
import dev.spoor.model.Column;
import dev.spoor.model.Key;
import dev.spoor.model.Offset;
import dev.spoor.model.Operation;
import dev.spoor.model.Row;
import dev.spoor.model.TableName;
import dev.spoor.model.partition.ParkedRecord;
import dev.spoor.model.partition.TopicProgress;
import dev.spoor.state.Alert;
import dev.spoor.state.ParkedRecordReader;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The writes for some partitions. It commits their offsets instead of the job's, and reports the
 * rows that the target rejects instead of parking them.
 */
public interface PartitionTransaction extends SinkTransaction {
  /** A row of a batch that was not written. */
  record Rejection(TableName table, Operation operation, Row row, String reason) {}

  /**
   * Returns the stored progress in {@code topic}. The commit stores changes to the transaction's
   * partitions.
   */
  TopicProgress getProgress(String topic);

  /**
   * Makes the commit store that the topic's table was cleared. Needs all its partitions and the
   * job's lock.
   */
  void completeClear(String topic);

  /** Whether {@code table} may have parked records. */
  boolean hasParkedRecords(TargetTable table);

  ParkedRecordReader getParkedRecords(TargetTable table);

  /**
   * Parks {@code saved}, and deletes the records with {@code deletedIds}. Call after {@link
   * #finishWrites}.
   */
  void updateParkedRecords(
      TargetTable table, String topic, List<ParkedRecord> saved, Collection<Long> deletedIds);

  /** Returns the entries that {@link #saveKeyEntries} has stored under {@code ids}. */
  Map<Long, String> readKeyEntries(String topic, Collection<Long> ids);

  /**
   * Stores text about single keys, no later than any row that is written afterwards. Empty text
   * deletes its entry.
   */
  void saveKeyEntries(String topic, Map<Long, String> entries);

  void deleteKeyEntries(String topic);

  /**
   * Like {@link #lookUpRows}, whose rows may have only what a comparison needs, but with all
   * values.
   */
  default void lookUpValues(TargetTable table, List<Key> keys, Consumer<Row> consumer) {
    lookUpRows(table, keys, consumer);
  }

  /**
   * Converts the value at {@code index} of a row from {@link #lookUpValues} to one for {@code
   * sourceColumn}.
   *
   * @throws ValueConversionException if it has no such form
   */
  @Nullable Object toSourceValue(TargetTable table, Row storedRow, int index, Column sourceColumn);

  /** Waits until every batch is written or rejected, and returns the rejected rows. */
  List<Rejection> finishWrites();

  /**
   * Commits the rows with the progress.
   *
   * @param notification the text for the job's {@code afterCommit} route, or empty
   * @throws StalePlanException if another replica has taken one of the partitions
   */
  void commitProgress(String notification);

  @Override
  default void clearRejectedKeys(Batch batch) {}

  /** No table is ever reconciled, so there is no state to keep. */
  @Override
  default void setTableState(
      TargetTable targetTable, String fingerprint, String resumePoint, long loadedRowCount) {}

  @Override
  default void commitCheckpoint() {
    throw new IllegalStateException("rows commit only with their partitions' offsets");
  }

  @Override
  default CommitResult commitChanges(
      Offset nextOffset, Function<RejectedRowCounts, String> formatNotification, boolean caughtUp) {
    throw new IllegalStateException(
        "the job has an offset for each partition, and none of its own");
  }

  @Override
  default boolean reacquireLock() {
    return false;
  }

  @Override
  default void saveAlert(Alert alert) {
    throw new IllegalStateException("only a table without a key has alerts in a pull");
  }
}
