package dev.spoor.sink;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;

/** The target's tables, and the schema changes that they need. Immutable. */
public interface SinkPlan {
  /** Returns one table per source table, with foreign key parents before their children. */
  List<TargetTable> listTables();

  /** Returns the statements that {@link Sink#applySchema} would run, for display. */
  List<String> listDdl();

  /** Returns the errors that prevent the job from running, each with its fix. */
  List<String> errors();

  /**
   * Returns the errors that fail one table each, by source table name. They are not in {@link
   * #errors}.
   */
  default Map<String, String> tableErrors() {
    return Map.of();
  }

  /**
   * Returns a plan that leaves the target tables of {@code sourceTables} and their state as they
   * are.
   *
   * @return empty if the sink must plan again without their mappings
   */
  default Optional<SinkPlan> withoutTables(Set<String> sourceTables) {
    return Optional.empty();
  }

  /** Whether {@link Sink#applySchema} has nothing left to do. */
  boolean isApplied();

  /** Describes each table or column in which a run would delete rows or values. */
  default List<String> listDataLoss() {
    return List.of();
  }

  /** Returns the tables that can change without a write by spoor, each with the cause. */
  default Map<TargetTable, String> getUntrustedTables() {
    return Map.of();
  }

  /**
   * Returns this plan, completed with what the stored fingerprints prove about earlier settings.
   *
   * @param fingerprints computes the current fingerprint of each of {@link #listTables}
   */
  default SinkPlan withFingerprints(Function<TargetTable, String> fingerprints) {
    return this;
  }
}
