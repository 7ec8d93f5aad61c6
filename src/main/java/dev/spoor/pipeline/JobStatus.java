package dev.spoor.pipeline;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import dev.spoor.source.ChangeSource;
import dev.spoor.source.SourceGauge;
import dev.spoor.state.RejectedRow;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A job's status, read from its source and target only.
 *
 * @param caughtUp when a pull last brought every table up to date, or null
 * @param branchStatus the commit that the target is at, or null for another source
 * @param error why the job does not advance, or null
 * @param pendingNotifications the number of pulls that {@code afterCommit} has not received
 * @param notificationError why {@code afterCommit} fails, or null
 */
public record JobStatus(
    @JsonProperty("job") String job,
    @JsonProperty("source") String source,
    @JsonProperty("target") String target,
    @JsonProperty("paused") boolean paused,
    @JsonProperty("caughtUp") @Nullable String caughtUp,
    @JsonProperty("error") @Nullable String error,
    @JsonProperty("dolt") ChangeSource.@Nullable BranchStatus branchStatus,
    @JsonProperty("gauges") List<SourceGauge> gauges,
    @JsonProperty("tables") List<TableStatus> tables,
    @JsonProperty("pendingNotifications") long pendingNotifications,
    @JsonProperty("notificationError") @Nullable String notificationError) {
  /**
   * One table's status.
   *
   * @param state {@code following}, {@code loading}, {@code waiting} for a load or a resync, {@code
   *     reconciling}, {@code failed} or {@link #DROPPED}
   * @param loadedRowCount the rows that an unfinished load has committed
   * @param rejectedRows the oldest rejected rows
   * @param rejectionCauses the distinct causes of {@code rejectedRows}, without keys or values
   * @param differingRows the rows that the audit found to differ from the source
   * @param differenceCause why rows of a topic's table may differ and how to fix that, or null
   * @param historyGap which changes the table's history lacks, or null
   * @param error why the table has failed, or null
   */
  public record TableStatus(
      @JsonProperty("table") String table,
      @JsonProperty("state") String state,
      @JsonProperty("pending") long pendingChangeCount,
      @JsonProperty("lagSeconds") @Nullable Long lagSeconds,
      @JsonProperty("caughtUp") @Nullable String caughtUp,
      @JsonProperty("loaded") long loadedRowCount,
      @JsonProperty("estimatedRows") long estimatedRows,
      @JsonProperty("parked") long rejectedRowCount,
      @JsonProperty("parkedRows") List<RejectedRowStatus> rejectedRows,
      @JsonProperty("parkedCauses") List<String> rejectionCauses,
      @JsonProperty("differingRows") long differingRows,
      @JsonProperty("differenceCause") @JsonInclude(JsonInclude.Include.NON_NULL)
          @Nullable String differenceCause,
      @JsonProperty("historyGap") @Nullable String historyGap,
      @JsonProperty("error") @Nullable String error) {
    /** The state of a table that has left the job, and is listed for its history's gap. */
    public static final String DROPPED = "dropped";

    private TableStatus withPendingChangeCount(long count) {
      return new TableStatus(
          table,
          state,
          count,
          lagSeconds,
          caughtUp,
          loadedRowCount,
          estimatedRows,
          rejectedRowCount,
          rejectedRows,
          rejectionCauses,
          differingRows,
          differenceCause,
          historyGap,
          error);
    }

    private boolean needsAttention() {
      return error != null || historyGap != null || rejectedRowCount > 0 || differingRows > 0;
    }
  }

  /** A row that the target rejected. */
  public record RejectedRowStatus(
      @JsonProperty("key") String key,
      @JsonProperty("reason") String reason,
      @JsonProperty("since") String since) {
    public static RejectedRowStatus of(RejectedRow row) {
      return new RejectedRowStatus(row.key(), row.reason(), row.since().toString());
    }
  }

  public static JobStatus of(JobPlanner planner, RowTransform transform) {
    return new JobStatusReader(planner, planner.planJob(transform, false)).readStatus();
  }

  /** Returns this status with newer figures from the source. */
  public JobStatus withSourceFigures(
      Map<String, ChangeSource.Backlog> backlogs, List<SourceGauge> newGauges) {
    List<TableStatus> updated =
        tables.stream()
            .map(
                table ->
                    table.withPendingChangeCount(
                        backlogs.getOrDefault(table.table(), JobStatusReader.NO_BACKLOG).count()))
            .toList();
    return new JobStatus(
        job,
        source,
        target,
        paused,
        caughtUp,
        error,
        branchStatus,
        newGauges,
        updated,
        pendingNotifications,
        notificationError);
  }

  /** Whether the job has a problem that does not stop it, such as a failed table or parked rows. */
  public boolean needsAttention() {
    return notificationError != null
        || gauges.stream().anyMatch(gauge -> !gauge.warning().isEmpty())
        || tables.stream().anyMatch(TableStatus::needsAttention);
  }
}
