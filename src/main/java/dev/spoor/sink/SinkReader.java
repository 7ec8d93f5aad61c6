package dev.spoor.sink;

import dev.spoor.model.Key;
import dev.spoor.model.Row;
import dev.spoor.state.JobState;
import dev.spoor.state.TableState;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A snapshot of a target. Not thread-safe. Each table argument must be from the reader's plan. */
public interface SinkReader extends AutoCloseable {
  /** Returns the job's state as of the start of the snapshot. */
  JobState getJobState();

  /** Returns the committed state of {@code targetTable}, or {@link TableState#NEW}. */
  TableState getTableState(TargetTable targetTable);

  /** Whether the target's schema is unchanged since it was planned. */
  boolean matchesPlan();

  /** Streams the rows of {@code targetTable} in any order, without soft-deleted rows. */
  void scanRows(TargetTable targetTable, Consumer<Row> consumer);

  /**
   * Finds a key that {@code filter} accepts among the first {@code limit} rows of {@link
   * #scanRows}. A table without a key yields empty keys.
   */
  Optional<Key> findKey(TargetTable targetTable, int limit, Predicate<Key> filter);

  /**
   * Reads the next {@code limit} keys in the target's order, without soft-deleted rows.
   *
   * @param cursor null for the first range, else a value that this method returned
   * @return the cursor of the next range, or empty after the last range
   */
  Optional<Key> readKeyRange(
      TargetTable targetTable, @Nullable Key cursor, int limit, Consumer<Key> consumer);

  /**
   * Reads the rows with {@code keys} as {@link #scanRows} would. The result may include rows whose
   * keys are equal only by the target's collation.
   */
  void lookUpRows(TargetTable targetTable, List<Key> keys, Consumer<Row> consumer);

  /** Whether looking a target key up in the source finds the row that it was converted from. */
  boolean hasReversibleKey(TargetTable targetTable);

  default boolean isEmpty(TargetTable targetTable) {
    return findKey(targetTable, 1, key -> true).isEmpty();
  }

  /** Whether writes of a failed attempt may still arrive, unless a newer write supersedes them. */
  default boolean expectsLateWrites() {
    return false;
  }

  /** Whether a transaction that is not committed leaves no row behind. */
  default boolean rollsBackWrites() {
    return false;
  }

  /** Streams the keys of the rejected rows that can be retried by key. */
  void readRejectedKeys(TargetTable targetTable, Consumer<Key> consumer);

  @Override
  void close();
}
