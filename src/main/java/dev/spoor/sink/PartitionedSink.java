package dev.spoor.sink;

import dev.spoor.model.TableName;
import dev.spoor.state.PartitionStore;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;

/**
 * A sink as all replicas of a job write to it at once, each for its own partitions of the source.
 */
public interface PartitionedSink {
  /** A {@link Sink} that can be the target of a partitioned source. */
  interface Factory {
    PartitionedSink createPartitionedSink();
  }

  /** {@code sink} must be a {@link Factory}, which the job's validation ensures. */
  static PartitionedSink forSink(Sink sink) {
    return ((Factory) sink).createPartitionedSink();
  }

  PartitionStore getStore();

  /** Whether the round trips of a pull cost more than the memory for a larger one. */
  boolean prefersLargePulls();

  /** Whether the target had rows of {@code table} in any schema when {@code plan} was made. */
  boolean hasTable(SinkPlan plan, TargetTable table);

  /**
   * Makes those changes of {@code plan} in place for which {@link Sink#applySchema} would start an
   * empty table. Plan again afterwards.
   *
   * @return the source tables whose target table will be new all the same
   */
  Set<TableName> extendTables(SinkPlan plan);

  /** Stores that the tables of {@code plan} are following, each under its fingerprint. */
  void saveFingerprints(SinkPlan plan, Function<TargetTable, String> fingerprints);

  /**
   * Makes a new {@code table} visible to readers. One that replaces another waits until it has
   * caught up.
   *
   * @return whether it did so, which makes {@code plan} stale
   */
  default boolean publishTable(SinkPlan plan, TargetTable table, boolean hasCaughtUp) {
    return false;
  }

  /** Makes everything that was written to the tables of {@code plan} visible to readers. */
  default void refreshTables(SinkPlan plan) {}

  /**
   * Begins a transaction, which no other can commit the same partitions with.
   *
   * @param plan an applied plan
   * @param partitions the indexes of the partitions, by topic
   * @param exclusive whether to hold the job's lock too
   * @throws JobPausedException if the job is paused
   */
  PartitionTransaction beginTransaction(
      SinkPlan plan, Map<String, Set<Integer>> partitions, boolean exclusive);
}
