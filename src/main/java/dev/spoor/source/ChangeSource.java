package dev.spoor.source;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.spoor.error.DataStoreException;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.model.Offset;
import dev.spoor.model.TableName;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Captures and reads the changes of one job's source database. */
public interface ChangeSource {
  /** Returns the id of the route template that polls this source. */
  String getTemplateId();

  /** Returns the bean for the template's parameter {@code log}, whose methods the poll calls. */
  default ChangeSource getTemplateBean() {
    return this;
  }

  /**
   * For the {@link #getTemplateBean}: empty unless the template's consumer waits for a server's own
   * log.
   */
  default Optional<LogFeed> getLogFeed() {
    return Optional.empty();
  }

  /** Returns the template's source-specific parameters. No value holds unvalidated user input. */
  Map<String, String> getTemplateParameters();

  /**
   * Inspects the database without writing to it. Earlier plans stay usable.
   *
   * @param offset the target's committed offset, which another kind of source may have written
   * @param paired whether the target has committed a pull from this source
   * @param knownTables the source tables that the job has replicated before
   * @throws ConfigurationException if no plan can be made; other errors are listed in the plan
   */
  SourcePlan planCapture(Offset offset, boolean paired, Set<String> knownTables);

  /**
   * Like {@link #planCapture(Offset, boolean, Set)}, for a job in which some tables have failed.
   *
   * @param failedTables the cause for each source table that the plan must neither read nor lock;
   *     its capture stays as it is
   */
  default SourcePlan planCapture(
      Offset offset, boolean paired, Set<String> knownTables, Map<String, String> failedTables) {
    return planCapture(offset, paired, knownTables).withFailedTables(failedTables);
  }

  /**
   * Probes the tables that {@code sourcePlan} reads, and returns the error of each locked one,
   * attributed to it.
   */
  default List<DataStoreException> findLockedTables(SourcePlan sourcePlan) {
    return List.of();
  }

  /**
   * Runs the plan's DDL and registers a target at {@code offset}. Idempotent. Plan again
   * afterwards.
   *
   * @throws StalePlanException if the schema has changed since {@code sourcePlan} was made
   */
  void installCapture(SourcePlan sourcePlan, Offset offset);

  /** Returns the plan's DDL as a script for a DBA to run. */
  String buildInstallScript(SourcePlan sourcePlan);

  /**
   * Opens a snapshot, which the caller closes.
   *
   * @param sourcePlan a result of this instance's {@link #planCapture}
   * @throws StalePlanException if the source finds that the plan is outdated
   */
  SourceSnapshot openSnapshot(SourcePlan sourcePlan);

  /**
   * Like {@link #openSnapshot}, for the pull that holds the job's lock. The result may deliver a
   * part of the backlog, and begin no transaction unless a table must be read.
   *
   * @param scope is evaluated only by a source that needs it
   */
  default SourceSnapshot openPullSnapshot(SourcePlan sourcePlan, Supplier<PullScope> scope) {
    return openSnapshot(sourcePlan);
  }

  /**
   * Opens a snapshot in the read transaction of another source's, so that a job can change its log
   * at that point. Closing either closes {@code session}.
   *
   * @throws UnsupportedOperationException unless this source is a queue
   */
  default SourceSnapshot joinSnapshot(SourcePlan sourcePlan, JdbcSession session) {
    throw new UnsupportedOperationException(getTemplateId() + " cannot join a snapshot");
  }

  /**
   * Removes the capture of the log that the job read before, once the target no longer needs it.
   *
   * @param offset reads the target's committed offset; called only if there is such a capture
   */
  default void removeFormerCapture(Supplier<Offset> offset) {}

  /** Returns the changes after {@code offset} by table name, for the tables of the latest plan. */
  Map<String, Backlog> getBacklog(Offset offset);

  /** Returns the status of a target at {@code offset}, if this source follows a branch. */
  default Optional<BranchStatus> getBranchStatus(Offset offset) {
    return Optional.empty();
  }

  /** Returns the measurements of this kind of source, for a target at {@code offset}. */
  default List<SourceGauge> listGauges(Offset offset) {
    return List.of();
  }

  /**
   * Returns the tables that the log shows to have been renamed, by their names at the plan's
   * offset.
   */
  default Map<String, TableName> findRenamedTables(SourcePlan sourcePlan) {
    return Map.of();
  }

  /** Removes what {@link #installCapture} created for this job alone. Idempotent. */
  void removeCapture();

  /** The commit that a target is at, and the number of commits that it is behind its branch. */
  record BranchStatus(
      @JsonProperty("branch") String branch,
      @JsonProperty("commit") String commit,
      @JsonProperty("behind") long behind) {}

  /** The undelivered changes of one table. */
  record Backlog(long count, Optional<Instant> oldest) {
    public Backlog mergeWith(Backlog other) {
      return new Backlog(
          count + other.count,
          Stream.concat(oldest.stream(), other.oldest.stream()).min(Instant::compareTo));
    }
  }
}
