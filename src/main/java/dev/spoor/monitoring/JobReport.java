package dev.spoor.monitoring;

import static java.util.stream.Collectors.toMap;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonValue;
import dev.spoor.source.SourceGauge;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/**
 * One job's status as this replica sees it. It holds no row value, key or password.
 *
 * @param reason why the job is stuck, or empty
 * @param leader the replica that runs the job, if that is another
 * @param caughtUpMillis the latest time as of which the target is known to be complete, or 0
 * @param sentRowCount the rows that this replica has sent, including the current pull's
 */
record JobReport(
    @JsonProperty("job") String job,
    @JsonProperty("source") String source,
    @JsonProperty("target") String target,
    @JsonProperty("state") State state,
    @JsonProperty("why") String reason,
    @JsonProperty("holder") String leader,
    @JsonProperty("lagSeconds") double lagSeconds,
    @JsonProperty("caughtUpMs") long caughtUpMillis,
    @JsonProperty("rows") long sentRowCount,
    @JsonProperty("tables") List<Table> tables,
    @JsonProperty("pendingNotifications") long pendingNotifications,
    @JsonProperty("notificationError") String notificationError,
    @JsonProperty("gauges") List<SourceGauge> gauges,
    @JsonProperty("problems") List<Problem> problems) {

  enum State {
    STARTING,
    LOADING,
    FOLLOWING,
    STANDBY,
    PAUSED,
    STUCK;

    @JsonValue
    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /**
   * One source table.
   *
   * @param state as {@code spoor status} gives it
   * @param loadedRowCount the rows of an unfinished load so far
   * @param error why the table has failed, or empty
   */
  record Table(
      @JsonProperty("table") String table,
      @JsonProperty("state") String state,
      @JsonProperty("pending") long pendingChangeCount,
      @JsonProperty("lagSeconds") long lagSeconds,
      @JsonProperty("parked") long rejectedRowCount,
      @JsonProperty("loaded") long loadedRowCount,
      @JsonProperty("estimatedRows") long estimatedRows,
      @JsonProperty("rows") long sentRowCount,
      @JsonProperty("differingRows") long differingRows,
      @JsonProperty("historyGap") boolean hasHistoryGap,
      @JsonProperty("error") String error) {
    boolean hasFailed() {
      return !error.isEmpty();
    }

    boolean isFollowing() {
      return state.equals("following");
    }
  }

  /** Returns the report of a job whose file cannot be read. */
  static JobReport ofInvalidJob(String job, String reason) {
    List<Problem> problems = List.of(ProblemFinder.forJobFile(job).describeInvalidFile(reason));
    return new JobReport(
        job, "", "", State.STUCK, reason, "", 0, 0, 0, List.of(), 0, "", List.of(), problems);
  }

  boolean isReady() {
    return state != State.STARTING && state != State.STUCK;
  }

  /** Returns the cause for each failed table. */
  Map<String, String> getFailedTables() {
    return tables.stream().filter(Table::hasFailed).collect(toMap(Table::table, Table::error));
  }
}
