package dev.spoor.runtime;

import dev.spoor.context.Clock;
import dev.spoor.model.TableName;
import dev.spoor.model.ValueFormatter;
import dev.spoor.pipeline.ErrorFormatter;
import dev.spoor.pipeline.PullResult;
import dev.spoor.pipeline.RowCounts;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reports a job's events to the log and the listener: a line for each change, not each poll. */
final class JobEventLogger {
  private static final Logger LOG = LoggerFactory.getLogger(JobEventLogger.class);

  private enum Role {
    NONE,
    STANDBY,
    NEW_LEADER,
    PAUSED,
    LEADER
  }

  private final JobSession session;
  private final JobListener listener;
  private final Clock clock;
  private Role reportedRole = Role.NONE;
  private RowCounts unreportedRows = new RowCounts();
  private String lastError = "";
  private long errorSinceNanos;
  private volatile String lastNotificationError = "";

  JobEventLogger(JobSession session, JobListener listener, Clock clock) {
    this.session = session;
    this.listener = listener;
    this.clock = clock;
  }

  void logLeading(Supplier<Optional<RowCounts>> currentRowCounts) {
    if (reportedRole == Role.STANDBY) {
      logInfo("taking over");
    }
    if (reportedRole == Role.NONE || reportedRole == Role.STANDBY) {
      reportedRole = Role.NEW_LEADER;
      listener.onLeading(currentRowCounts);
    }
  }

  void logStandby(String leaderName) {
    if (reportedRole != Role.STANDBY) {
      logInfo("standing by for " + leaderName);
    }
    reportedRole = Role.STANDBY;
    listener.onStandby(leaderName);
  }

  /** A failure before the pause is over, since the job no longer tries. */
  void logPaused() {
    if (reportedRole != Role.PAUSED) {
      logInfo("paused until `spoor resume`");
    }
    reportedRole = Role.PAUSED;
    lastError = "";
    listener.onPauseChanged(true);
    listener.onRecovered();
  }

  void logResumed() {
    logInfo("resumed");
    reportedRole = Role.NEW_LEADER;
    listener.onPauseChanged(false);
  }

  void logPull(PullResult result, long durationNanos) {
    listener.onPullCompleted(result, durationNanos);
    List<TableName> tables = result.comparedTables();
    unreportedRows.addAll(result.writtenRows());
    if (!tables.isEmpty()) {
      String subject = tables.size() == 1 ? tables.get(0) + " is" : tables.size() + " tables are";
      logInfo(ValueFormatter.toSingleLine(subject) + " up to date: " + unreportedRows);
    }
    if (!tables.isEmpty() || !result.unfinished()) {
      unreportedRows = new RowCounts();
    }
    if (reportedRole != Role.LEADER && !result.unfinished()) {
      logInfo("following " + session.job.source() + " into " + session.job.target());
      reportedRole = Role.LEADER;
    }
  }

  void logWrittenRows(RowCounts rowCounts) {
    logInfo(rowCounts.toString());
  }

  void logRejectedRows(long rowCount) {
    if (rowCount > 0) {
      String subject = rowCount == 1 ? "1 row is" : rowCount + " rows are";
      LOG.warn("{}: {} parked. `spoor status` says why.", session.getJobName(), subject);
    }
  }

  void countFailure() {
    listener.onFailure();
  }

  /** Logs each cause once, however long it lasts. Returns whether {@code failure} has a new one. */
  boolean logStuck(RuntimeException failure) {
    String message = session.job.redact(ErrorFormatter.formatError(failure));
    String cause = ErrorFormatter.isOutage(failure) ? "outage" : message;
    if (lastError.equals(cause)) {
      return false;
    }
    errorSinceNanos = isStuck() ? errorSinceNanos : clock.nanoTime();
    lastError = cause;
    LOG.warn("{}: {} Spoor keeps trying.", session.getJobName(), message);
    listener.onStuck(session.job.redact(ErrorFormatter.formatPublicError(failure)));
    return true;
  }

  /** Logs each cause once. The notification thread calls this. */
  void logNotificationFailure(RuntimeException failure) {
    listener.onFailure();
    String message = session.job.redact(ErrorFormatter.formatError(failure));
    if (!message.equals(lastNotificationError)) {
      lastNotificationError = message;
      LOG.warn("{}: {} Replication continues.", session.getJobName(), message);
    }
  }

  boolean isStuck() {
    return !lastError.isEmpty();
  }

  void logRecovery() {
    if (isStuck()) {
      long seconds = TimeUnit.NANOSECONDS.toSeconds(clock.nanoTime() - errorSinceNanos);
      logInfo("running again after " + seconds + " s");
      lastError = "";
      listener.onRecovered();
    }
  }

  private void logInfo(String message) {
    LOG.info("{}: {}", session.getJobName(), message);
  }
}
