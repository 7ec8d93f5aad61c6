package dev.spoor.monitoring;

import static java.util.Objects.requireNonNullElse;

import dev.spoor.config.JobConfig;
import dev.spoor.context.Clock;
import dev.spoor.pipeline.ErrorFormatter;
import dev.spoor.pipeline.JobStatus;
import dev.spoor.pipeline.PullResult;
import dev.spoor.pipeline.RowCounts;
import dev.spoor.runtime.JobListener;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Combines the events of a job's runner with the status sampled from its databases. */
final class JobMonitor implements JobListener {
  /** A first pull that lasts this long without failing counts as started. */
  private static final Duration STARTUP_DURATION = Duration.ofSeconds(3);

  private static final Duration RESPONSE_TIMEOUT = Duration.ofSeconds(30);

  private final JobConfig job;
  private final Supplier<String> nameSupplier;
  private final StatusSampler sampler;
  private final PrometheusMetrics metrics;
  private final Clock clock;
  private final Instant startTime;
  private final Map<String, Long> sentRowCounts = new HashMap<>();
  private Supplier<Optional<RowCounts>> currentPullCounts = Optional::empty;
  private Instant startupEnd = Instant.MAX;
  private Instant caughtUp = Instant.EPOCH;
  private String leader = "";
  private boolean hasReportedPause;

  /** When the runner last showed that the job is not paused. */
  private Instant lastActiveTime = Instant.EPOCH;

  private String stuckReason = "";
  private volatile String reloadError = "";

  JobMonitor(
      Clock clock,
      JobConfig job,
      Supplier<String> nameSupplier,
      StatusSampler sampler,
      PrometheusMetrics metrics) {
    this.clock = clock;
    this.startTime = clock.now();
    this.job = job;
    this.nameSupplier = nameSupplier;
    this.sampler = sampler;
    this.metrics = metrics;
  }

  StatusSampler getSampler() {
    return sampler;
  }

  @Override
  public synchronized void onLeading(Supplier<Optional<RowCounts>> pull) {
    currentPullCounts = pull;
    startupEnd = leader.isEmpty() ? clock.now().plus(STARTUP_DURATION) : Instant.MIN;
    leader = "";
  }

  @Override
  public synchronized void onStandby(String currentLeader) {
    leader = currentLeader;
    hasReportedPause = false;
  }

  @Override
  public synchronized void onPauseChanged(boolean paused) {
    hasReportedPause = paused;
    startupEnd = Instant.MIN;
    lastActiveTime = paused ? lastActiveTime : clock.now();
  }

  @Override
  public synchronized void onPullCompleted(PullResult result, long durationNanos) {
    startupEnd = Instant.MIN;
    caughtUp = result.unfinished() ? caughtUp : clock.now().minusNanos(durationNanos);
    lastActiveTime = clock.now().minusNanos(durationNanos);
    addCounts(result.sentRows(), sentRowCounts);
    metrics.recordPull(nameSupplier.get(), result, durationNanos);
  }

  @Override
  public void onFailure() {
    metrics.recordFailure(nameSupplier.get());
  }

  @Override
  public synchronized void onStuck(String reason) {
    stuckReason = reason;
  }

  @Override
  public synchronized void onRecovered() {
    stuckReason = "";
  }

  @Override
  public void onReloadError(String reason) {
    reloadError = reason;
  }

  synchronized JobReport buildReport() {
    Optional<JobStatus> status = sampler.getLatestStatus();
    Map<String, Long> inFlightRows = new HashMap<>();
    currentPullCounts.get().ifPresent(rowCounts -> addCounts(rowCounts, inFlightRows));
    List<JobReport.Table> tables =
        status.map(JobStatus::tables).orElse(List.of()).stream()
            .map(table -> buildTableReport(table, inFlightRows.getOrDefault(table.table(), 0L)))
            .toList();
    Instant recorded = status.map(JobStatus::caughtUp).map(Instant::parse).orElse(Instant.EPOCH);
    Instant complete = Collections.max(List.of(caughtUp, recorded));
    String reason = job.redact(findStuckReason());
    boolean loading =
        !tables.stream()
            .allMatch(
                table ->
                    table.isFollowing()
                        || table.hasFailed()
                        || table.state().equals(JobStatus.TableStatus.DROPPED));
    double lag = tables.stream().mapToLong(JobReport.Table::lagSeconds).max().orElse(0);
    if (loading || !reason.isEmpty()) {
      // The backlog does not list all missing rows, so count from the last complete pull.
      Instant since = complete.equals(Instant.EPOCH) ? startTime : complete;
      lag = Math.max(lag, Duration.between(since, clock.now()).toMillis() / 1000.0);
    }
    // A standby learns of the pause only from its samples.
    boolean paused = hasReportedPause || sampler.wasPausedAfter(lastActiveTime);
    List<Problem> problems =
        ProblemFinder.forJob(job).listProblems(paused, reason, reloadError, status).stream()
            .map(
                problem ->
                    new Problem(
                        problem.severity(),
                        problem.table(),
                        job.redact(problem.cause()),
                        problem.actions()))
            .toList();
    return new JobReport(
        nameSupplier.get(),
        job.source().toString(),
        job.target().toString(),
        getState(paused, !reason.isEmpty(), loading),
        (reason + " " + reloadError).strip(),
        leader,
        lag,
        complete.toEpochMilli(),
        Stream.of(sentRowCounts, inFlightRows)
            .flatMap(rows -> rows.values().stream())
            .mapToLong(Long::longValue)
            .sum(),
        tables,
        status.map(JobStatus::pendingNotifications).orElse(0L),
        status.map(JobStatus::notificationError).orElse(""),
        status.map(JobStatus::gauges).orElse(List.of()),
        problems);
  }

  private JobReport.State getState(boolean paused, boolean stuck, boolean loading) {
    if (paused) {
      return JobReport.State.PAUSED;
    } else if (stuck) {
      return JobReport.State.STUCK;
    } else if (!leader.isEmpty()) {
      return JobReport.State.STANDBY;
    } else if (clock.now().isBefore(startupEnd)) {
      return JobReport.State.STARTING;
    }
    return loading ? JobReport.State.LOADING : JobReport.State.FOLLOWING;
  }

  /** A hung runner reports nothing, and a standby does not read the source: use the sampler. */
  private String findStuckReason() {
    if (!stuckReason.isEmpty()) {
      return stuckReason;
    }
    Instant timeoutThreshold = clock.now().minus(RESPONSE_TIMEOUT);
    if (sampler.getWaitDuration().compareTo(RESPONSE_TIMEOUT) > 0
        && caughtUp.isBefore(timeoutThreshold)) {
      return "the source or the target has not answered for "
          + sampler.getWaitDuration().toSeconds()
          + " s. Check the network, and both servers' load.";
    }
    RuntimeException failure = sampler.getFailure();
    boolean runnerIsSilent = !leader.isEmpty() || caughtUp.isBefore(timeoutThreshold);
    return failure != null && runnerIsSilent && ErrorFormatter.isOutage(failure)
        ? ErrorFormatter.formatPublicError(failure)
        : "";
  }

  private JobReport.Table buildTableReport(JobStatus.TableStatus table, long inFlightRows) {
    // Only resumable loads commit checkpoints, so the target may not know this load's progress.
    boolean loading =
        table.state().equals("loading") || (table.state().equals("waiting") && inFlightRows > 0);
    return new JobReport.Table(
        table.table(),
        loading ? "loading" : table.state(),
        table.pendingChangeCount(),
        requireNonNullElse(table.lagSeconds(), 0L),
        table.rejectedRowCount(),
        loading ? Math.max(table.loadedRowCount(), inFlightRows) : 0,
        table.estimatedRows(),
        sentRowCounts.getOrDefault(table.table(), 0L) + inFlightRows,
        table.differingRows(),
        table.historyGap() != null,
        table.error() == null ? "" : job.redact(table.error()));
  }

  private static void addCounts(RowCounts rowCounts, Map<String, Long> rows) {
    rowCounts.listCounts().forEach(count -> rows.merge(count.table(), count.rowCount(), Long::sum));
  }
}
