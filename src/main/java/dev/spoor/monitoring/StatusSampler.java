package dev.spoor.monitoring;

import dev.spoor.context.Clock;
import dev.spoor.error.ConnectionRole;
import dev.spoor.error.DataStoreException;
import dev.spoor.model.Offset;
import dev.spoor.pipeline.JobPlanner;
import dev.spoor.pipeline.JobStatus;
import dev.spoor.pipeline.RowTransform;
import dev.spoor.source.ChangeSource;
import dev.spoor.state.JobState;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** Reads a job's status from its databases, on request and at a limited rate. */
final class StatusSampler {
  private final SampleScheduler scheduler;
  private final Clock clock;
  private final Supplier<JobPlanner> plannerFactory;
  private final RowTransform transform;
  private final BooleanSupplier pauseReader;
  private UnaryOperator<JobStatus> sourceReader = status -> status;
  private CompletableFuture<Void> sampling = CompletableFuture.completedFuture(null);
  private volatile Instant sampleStart = Instant.EPOCH;
  private volatile Instant nextSampleTime = Instant.EPOCH;
  private volatile Optional<JobStatus> latestStatus = Optional.empty();
  private volatile @Nullable RuntimeException failure;

  /** When the latest sample began, if that found the job paused. */
  private volatile Instant pausedTime = Instant.MIN;

  /** {@code pauseReader} must work while the source is down. */
  StatusSampler(
      SampleScheduler scheduler,
      Clock clock,
      Supplier<JobPlanner> plannerFactory,
      RowTransform transform,
      BooleanSupplier pauseReader) {
    this.pauseReader = pauseReader;
    this.scheduler = scheduler;
    this.clock = clock;
    this.plannerFactory = plannerFactory;
    this.transform = transform;
  }

  /** Starts a sample if one is due, and returns the future of the latest sample. */
  synchronized CompletableFuture<Void> refreshStatus() {
    if (sampling.isDone() && clock.now().isAfter(nextSampleTime)) {
      sampleStart = clock.now();
      sampling = scheduler.submitSample(this::sampleStatus);
    }
    return sampling;
  }

  Optional<JobStatus> getLatestStatus() {
    return latestStatus;
  }

  /** Returns the error of the latest sample, or null if that succeeded. */
  @Nullable RuntimeException getFailure() {
    return failure;
  }

  /** Returns how long the current sample has been running. */
  synchronized Duration getWaitDuration() {
    return sampling.isDone() ? Duration.ZERO : Duration.between(sampleStart, clock.now());
  }

  /** Whether the latest sample began after {@code time}, and found the job paused. */
  boolean wasPausedAfter(Instant time) {
    return pausedTime.isAfter(time);
  }

  private void sampleStatus() {
    Instant start = clock.now();
    try {
      JobPlanner planner = plannerFactory.get();
      JobStatus status = JobStatus.of(planner, transform);
      latestStatus = Optional.of(status);
      recordPause(status.paused());
      Offset offset =
          planner.getStateStore().loadState().map(JobState::offset).orElse(Offset.START);
      ChangeSource source = planner.getSource();
      sourceReader =
          last -> last.withSourceFigures(source.getBacklog(offset), source.listGauges(offset));
      failure = null;
    } catch (RuntimeException e) {
      failure = e;
      start = clock.now();
      sampleOtherSide(e);
    }
    nextSampleTime = clock.now().plus(scheduler.getInterval(Duration.between(start, clock.now())));
  }

  /** A queue grows most while the target is down, and a job is often paused while its source is. */
  private void sampleOtherSide(RuntimeException cause) {
    try {
      if (cause instanceof DataStoreException error && error.getRole() == ConnectionRole.SOURCE) {
        recordPause(pauseReader.getAsBoolean());
      } else {
        latestStatus = latestStatus.map(sourceReader);
      }
    } catch (RuntimeException e) {
      LoggerFactory.getLogger(StatusSampler.class).debug("cannot sample either database", e);
    }
  }

  private void recordPause(boolean paused) {
    pausedTime = paused ? sampleStart : Instant.MIN;
  }
}
