package dev.spoor.pipeline;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import dev.spoor.context.Clock;
import dev.spoor.context.RetryPolicy;
import dev.spoor.error.DataStoreException;
import dev.spoor.model.TableMapping;
import dev.spoor.model.TableName;
import dev.spoor.sink.Migration;
import dev.spoor.sink.TargetTable;
import dev.spoor.state.TableState;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps the indexes and constraints of a job with {@code schema: full} in step with its source,
 * between pulls. For any other job it does nothing.
 */
public final class SchemaFollower {
  private static final Logger LOG = LoggerFactory.getLogger(SchemaFollower.class);

  /** A changed default or comment may leave the source's schema version as it was. */
  private static final Duration CHECK_INTERVAL = Duration.ofSeconds(10);

  /** The minimum interval between two checks, in multiples of the duration of one. */
  private static final int CHECK_INTERVAL_FACTOR = 100;

  /** What a check requires of the next pull. */
  public enum Outcome {
    UNCHANGED,
    NEW_PLAN,
    /** A constraint was dropped, so a new plan must write the rejected rows again at once. */
    RETRY_REJECTED_ROWS
  }

  private final JobPlanner planner;
  private final Clock clock;
  private Optional<Migration> migration = Optional.empty();
  private long nextCheckNanos;

  public SchemaFollower(JobPlanner planner) {
    this.planner = planner;
    this.clock = planner.getContext().getClock();
  }

  /**
   * Returns a plan from {@code prepareJob} whose tables have no constraint that the source has
   * lost.
   *
   * @param onDrop runs if an object was dropped, which may have rejected rows
   */
  public ReplicationPlan preparePlan(Supplier<ReplicationPlan> prepareJob, Runnable onDrop) {
    ReplicationPlan plan = prepareJob.get();
    if (!planner.getJob().targetOptions().fullSchema()) {
      return plan;
    }
    migration = openMigration(plan);
    nextCheckNanos = clock.nanoTime();
    if (migration.isPresent() && migration.get().dropObsoleteObjects()) {
      preserveFingerprints(migration.get(), plan);
      onDrop.run();
      plan = prepareJob.get();
      migration = openMigration(plan);
    }
    return plan;
  }

  private Optional<Migration> openMigration(ReplicationPlan plan) {
    return planner.getSink().openMigration(plan.getSourcePlan().mappings(), plan.getSinkPlan());
  }

  /**
   * Follows up a committed pull of {@code plan}.
   *
   * @param lastPull whether the process exits afterwards, so that no work may be deferred
   */
  public Outcome onPullCommitted(ReplicationPlan plan, PullResult result, boolean lastPull) {
    if (migration.isEmpty()) {
      return Outcome.UNCHANGED;
    }
    Migration current = migration.get();
    if (result.rejectedRowCount() > 0 && current.dropRejectingObjects()) {
      preserveFingerprints(current, plan);
      return Outcome.RETRY_REJECTED_ROWS;
    }
    long startNanos = clock.nanoTime();
    if (result.unfinished()) {
      nextCheckNanos = startNanos;
    }
    if (result.unfinished() || startNanos - nextCheckNanos < 0) {
      return Outcome.UNCHANGED;
    }
    try {
      if (current.buildObjects(listLoadedTables(plan))) {
        preserveFingerprints(current, plan);
        return Outcome.NEW_PLAN;
      }
    } catch (DataStoreException e) {
      if (lastPull || !RetryPolicy.isBusy(e)) {
        throw e;
      }
      LOG.info(
          "{}: indexes and constraints are postponed: {}", planner.getJob().name(), e.getReason());
      nextCheckNanos = clock.nanoTime() + CHECK_INTERVAL.toNanos();
      return Outcome.UNCHANGED;
    }
    long durationNanos = Math.min(clock.nanoTime() - startNanos, CHECK_INTERVAL.toNanos());
    nextCheckNanos =
        clock.nanoTime()
            + Math.max(CHECK_INTERVAL.toNanos(), CHECK_INTERVAL_FACTOR * durationNanos);
    return Outcome.UNCHANGED;
  }

  private Set<TableName> listLoadedTables(ReplicationPlan plan) {
    Map<String, TableState> states = planner.getStateStore().loadTableStates();
    return plan.getSinkPlan().listTables().stream()
        .filter(
            table ->
                plan.matchesFingerprint(
                    table, states.getOrDefault(table.getSourceName().toString(), TableState.NEW)))
        .map(TargetTable::getSourceName)
        .collect(toSet());
  }

  /**
   * DDL changes a target table's fingerprint although it changes no row. The new fingerprints keep
   * the source's part of {@code plan}, so a change of the source since then still causes a
   * reconcile.
   */
  private void preserveFingerprints(Migration current, ReplicationPlan plan) {
    Map<TableName, String> oldFingerprints =
        plan.getSinkPlan().listTables().stream()
            .collect(toMap(TargetTable::getSourceName, plan::getFingerprint));
    List<TableMapping> mappings =
        plan.getSourcePlan().mappings().stream()
            .filter(mapping -> oldFingerprints.containsKey(mapping.getTableName()))
            .toList();
    Map<String, String> replacements = new HashMap<>();
    for (TargetTable table :
        planner
            .getSink()
            .planSchema(HistoryPlanner.toTargetMappings(planner.getJob(), false, mappings), false)
            .listTables()) {
      replacements.put(
          requireNonNull(oldFingerprints.get(table.getSourceName())),
          plan.computeFingerprint(table));
    }
    current.replaceFingerprints(replacements);
  }
}
