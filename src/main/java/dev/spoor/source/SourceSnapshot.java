package dev.spoor.source;

import dev.spoor.context.IsolationBudget;
import dev.spoor.io.SpillManager;
import dev.spoor.model.Key;
import dev.spoor.model.Offset;
import dev.spoor.model.Row;
import dev.spoor.model.ScanRange;
import dev.spoor.model.Table;
import dev.spoor.model.TableMapping;
import dev.spoor.model.TableName;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A consistent view of the source. Only one thread may use it at a time. */
public interface SourceSnapshot extends AutoCloseable {
  /** Whether the schema is still that of the plan with which this snapshot was opened. */
  boolean matchesPlan();

  /**
   * Reads the changes after {@code since} that this snapshot sees. Consumes nothing: see {@link
   * ChangeSet#acknowledgement}.
   *
   * @param forceCleanup whether to delete the delivered events even if that may delay the
   *     application
   * @param spillManager holds the result's keys, so it must stay open while they are read
   * @throws StalePlanException if the source is behind {@code since}, or its schema has changed
   */
  ChangeSet readChanges(Offset since, boolean forceCleanup, SpillManager spillManager);

  /**
   * If this pull hands the job over to another log, returns that log's {@link
   * SourcePlan#captureVersions}. They continue those of the pull's plan without a gap.
   */
  default Optional<Map<TableName, String>> findNextCaptureVersions() {
    return Optional.empty();
  }

  /** Whether the job must be planned again once the result of {@link #readChanges} is delivered. */
  default boolean outdatesPlan() {
    return findNextCaptureVersions().isPresent();
  }

  /** Whether {@link #readChanges} has left a part of the backlog to the next pull. */
  default boolean hasMoreChanges() {
    return false;
  }

  /**
   * Returns the {@link ChangeSet#consumedCommits} of {@code changes}, and those of earlier pulls
   * that did not record theirs.
   *
   * @param recordedCommits returns the commits that the target has recorded
   */
  default List<String> listUnrecordedCommits(
      ChangeSet changes, Supplier<Set<String>> recordedCommits) {
    return changes.consumedCommits();
  }

  /** Reads all rows that pass the filter of {@code table}, in any order. */
  void scanRows(TableMapping table, Consumer<Row> consumer);

  /**
   * Reads the rows of {@code range} that pass the filter: in key order, unless the range is
   * physical.
   */
  void scanRange(TableMapping table, ScanRange range, Consumer<Row> consumer);

  /**
   * Splits about {@code rowCount} rows off the start of {@code range}, and locks the table.
   *
   * @return that part and the rest, or only {@code range} if it is small or cannot be split
   */
  default List<ScanRange> splitRange(TableMapping table, ScanRange range, long rowCount) {
    return List.of(range);
  }

  /** Whether {@code table} can be read in ranges of storage pages. */
  default boolean supportsPhysicalRanges(TableMapping table) {
    return false;
  }

  /** Lets DDL proceed on the tables that were read. Later reads still see the same snapshot. */
  default void releaseLocks() {}

  /** Returns the next {@code limit} keys in key order, from the start or after a key. */
  List<Key> readKeyRange(TableMapping table, @Nullable Key after, int limit);

  /**
   * Reads the rows that pass the filter and have one of {@code keys} under the source's collation.
   */
  void lookUpRows(TableMapping table, List<Key> keys, Consumer<Row> consumer);

  /**
   * Bounds the search for the rows of {@code table} that the source cannot compute. Once {@code
   * budget} is exhausted, a read may mark other rows with its untried reason too.
   */
  default void setIsolationBudget(TableMapping table, IsolationBudget budget) {}

  /**
   * Lets a long read yield to DDL. The consumer of a read may call this.
   *
   * @throws dev.spoor.error.DataStoreException if another session waits for a lock of this snapshot
   */
  default void checkNoLockWaiter() {}

  /**
   * Like {@link #lookUpRows}, but passes each row once with each of {@code keys} that it matches.
   */
  void matchRows(TableMapping table, List<Key> keys, BiConsumer<Key, Row> consumer);

  /** Converts {@code key} to the source's column types; empty if they cannot represent it. */
  Optional<Key> toSourceKey(TableMapping table, Key key);

  /** Whether a table can be truncated without a change event or a new capture version. */
  boolean hasUncapturedTruncate();

  /** Returns the tables that lack their row in {@code rows}. An empty key matches any row. */
  Set<TableName> findMissingRows(Map<Table, Key> rows);

  /** False if the source only compares two states, and so omits a change that was reverted. */
  default boolean listsEveryChange() {
    return true;
  }

  /**
   * Makes later reads see the source as it was at {@code offset}.
   *
   * @return false if the source cannot do that, in which case reads are unaffected
   */
  default boolean rewindTo(Offset offset) {
    return false;
  }

  /** Whether the application's writes wait while this snapshot is open. */
  boolean blocksWriters();

  /** Releases the snapshot. Idempotent. */
  @Override
  void close();
}
