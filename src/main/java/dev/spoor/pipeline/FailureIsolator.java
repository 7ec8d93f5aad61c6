package dev.spoor.pipeline;

import dev.spoor.context.Clock;
import dev.spoor.context.RetryPolicy;
import dev.spoor.error.ConnectionRole;
import dev.spoor.error.DataStoreException;
import dev.spoor.error.SpoorException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Decides whether the error of an installation or a pull fails single tables, or the whole job. */
public final class FailureIsolator {
  /** A shorter lock only delays the job, since a failed table costs a reconcile. */
  private static final Duration LOCK_TIMEOUT = Duration.ofSeconds(2);

  /** The time for which a write waits for a lock, in each dialect. */
  private static final Duration WRITE_LOCK_TIMEOUT = Duration.ofSeconds(5);

  private static final Pattern DEADLOCK_STATE = Pattern.compile("40.*");

  /** The SQLSTATE classes for a read-only server, exhausted resources and I/O errors. */
  private static final Pattern SERVER_ERROR_STATE = Pattern.compile("(25|53|58).*");

  private final JobPlanner planner;
  private final FailedTables failedTables;
  private final Clock clock;

  // These two are reset for each poll, which bounds its attempts.
  private final Set<String> repeatedTables = new HashSet<>();
  private final Set<String> excludedTables = new HashSet<>();

  private @Nullable String busyTable;
  private long busySinceNanos;

  public FailureIsolator(JobPlanner planner) {
    this.planner = planner;
    this.failedTables = planner.getFailedTables();
    this.clock = planner.getContext().getClock();
  }

  public void onPollStarted() {
    repeatedTables.clear();
    excludedTables.clear();
  }

  public void onPollSucceeded() {
    busyTable = null;
  }

  /**
   * Marks the tables that caused {@code error} as failed, unless it may be transient.
   *
   * @param plan the plan of the failed pull, or null if the installation failed
   * @param startNanos the time at which the failed attempt began
   * @return whether to plan and pull again at once, instead of failing the job
   */
  public boolean isolateFailure(
      SpoorException error, @Nullable ReplicationPlan plan, long startNanos) {
    String table = error.getTableName();
    long attemptNanos = clock.nanoTime() - startNanos;
    if (RetryPolicy.isBusy(error)) {
      return excludeTables(
          findLockedTables((DataStoreException) error, plan, startNanos), attemptNanos);
    } else if (table.isEmpty() || affectsServer(error)) {
      return false;
    }
    // The first error may come from a schema that changed during the pull.
    return (!failedTables.hasFailed(table) && repeatedTables.add(table))
        || excludeTables(List.of(error), attemptNanos);
  }

  /** Returns the errors of the tables that have failed before, or have been locked for too long. */
  private List<DataStoreException> findLockedTables(
      DataStoreException error, @Nullable ReplicationPlan plan, long startNanos) {
    boolean isRepeated = error.getTableName().equals(busyTable);
    busyTable = error.getTableName();
    busySinceNanos = isRepeated ? busySinceNanos : startNanos;
    long busyNanos = clock.nanoTime() - busySinceNanos;
    boolean hasTimedOut =
        isRepeated
            ? busyNanos >= LOCK_TIMEOUT.toNanos()
            : error.getRole() == ConnectionRole.TARGET
                && busyNanos >= WRITE_LOCK_TIMEOUT.toNanos()
                && !hasSqlState(error, DEADLOCK_STATE);
    if (!hasTimedOut && !failedTables.isRetrying()) {
      return List.of();
    }
    List<DataStoreException> errors = error.getTableName().isEmpty() ? List.of() : List.of(error);
    if (error.getRole() == ConnectionRole.SOURCE && plan != null && errors.isEmpty()) {
      errors = planner.getSource().findLockedTables(plan.getSourcePlan());
    }
    return errors.stream()
        .filter(locked -> hasTimedOut || failedTables.hasFailed(locked.getTableName()))
        .toList();
  }

  private boolean excludeTables(List<? extends SpoorException> errors, long attemptNanos) {
    errors.forEach(error -> failedTables.addFailure(error, attemptNanos));
    return excludedTables.addAll(errors.stream().map(SpoorException::getTableName).toList());
  }

  private static boolean affectsServer(SpoorException error) {
    return error instanceof DataStoreException storeError
        && (!storeError.getCategory().canAffectOneTable()
            || hasSqlState(error, SERVER_ERROR_STATE));
  }

  private static boolean hasSqlState(SpoorException error, Pattern states) {
    return ErrorFormatter.findCause(error, SQLException.class)
        .map(SQLException::getSQLState)
        .filter(states.asMatchPredicate())
        .isPresent();
  }
}
