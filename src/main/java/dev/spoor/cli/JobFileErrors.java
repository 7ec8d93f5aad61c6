package dev.spoor.cli;

import dev.spoor.config.JobConfig;
import dev.spoor.context.Clock;
import dev.spoor.monitoring.MonitoringServer;
import dev.spoor.pipeline.ErrorFormatter;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** The rejected version of one job's file, and its error on the monitoring server. */
final class JobFileErrors {
  /** A rejected version is validated again, since a table, a route or a login may appear later. */
  private static final Duration RETRY_INTERVAL = Duration.ofSeconds(5);

  private final JobSupervisor supervisor;
  private final Clock clock;
  private final String name;
  private final boolean hasFile;
  private final Supplier<@Nullable JobInstance> runningInstance;
  private volatile @Nullable JobVersion rejectedVersion;
  private volatile Instant nextRetryTime = Instant.MIN;
  private volatile String loggedError = "";
  private volatile String publicError = "";

  JobFileErrors(
      JobSupervisor supervisor,
      String name,
      boolean hasFile,
      Supplier<@Nullable JobInstance> runningInstance) {
    this.supervisor = supervisor;
    this.clock = supervisor.command.context.getClock();
    this.name = name;
    this.hasFile = hasFile;
    this.runningInstance = runningInstance;
  }

  /** False if {@code version} was rejected a moment ago. */
  boolean isValidationDue(JobVersion version) {
    return !version.equals(rejectedVersion) || clock.now().isAfter(nextRetryTime);
  }

  /** Returns the error for the log, unless it equals the previous one. */
  Optional<String> recordRejection(
      @Nullable JobVersion version, @Nullable JobConfig job, Throwable failure) {
    boolean isRunning = runningInstance.get() != null;
    UnaryOperator<String> redact = job == null ? UnaryOperator.identity() : job::redact;
    String consequence = isRunning ? " The previous version of the job stays in use." : "";
    String previousError = loggedError;
    rejectedVersion = version;
    nextRetryTime = clock.now().plus(RETRY_INTERVAL);
    loggedError = redact.apply(ErrorFormatter.formatError(failure)) + consequence;
    publicError = redact.apply(ErrorFormatter.formatPublicError(failure)) + consequence;
    MonitoringServer server = supervisor.monitoringServer;
    if (server != null && !isRunning && hasFile) {
      server.removeInvalidJob(name);
      server.addInvalidJob(name, publicError);
    }
    publishErrors();
    return Optional.of(loggedError).filter(error -> !error.equals(previousError));
  }

  void clearRejection() {
    rejectedVersion = null;
    loggedError = "";
    publicError = "";
    Optional.ofNullable(supervisor.monitoringServer)
        .ifPresent(server -> server.removeInvalidJob(name));
    publishErrors();
  }

  /** Passes the job's own error and the supervisor's shared one to the running version. */
  synchronized void publishErrors() {
    JobInstance current = runningInstance.get();
    if (current != null) {
      current
          .getListener()
          .onReloadError((publicError + " " + supervisor.getSharedError()).strip());
    }
  }
}
