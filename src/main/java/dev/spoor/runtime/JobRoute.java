package dev.spoor.runtime;

import dev.spoor.error.ConfigurationException;
import dev.spoor.pipeline.RowTransform;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The routes of one job, for one planner and one version of the route files. */
public interface JobRoute extends AutoCloseable {
  /** An endpoint that the job file names. */
  interface Endpoint {
    /**
     * Returns the body that the route ended with.
     *
     * @throws ConfigurationException unless the route ran to its end
     */
    @Nullable Object call(Object body, Map<String, Object> headers);

    /** Creates an error that names the endpoint, followed by {@code reason}. */
    ConfigurationException createError(String reason, @Nullable Throwable cause);
  }

  /** Returns the job's {@code steps}. */
  RowTransform getTransform();

  /** Returns the job's {@code afterCommit} endpoint, if it has one. */
  Optional<Endpoint> getAfterCommitEndpoint();

  /**
   * Instantiates and starts the job's templates.
   *
   * @param poller receives the calls of the templates' beans
   * @param task runs on the scheduler's thread while the route is started, and returns the delay
   *     until its next run; null if the caller polls on its own thread
   * @throws ConfigurationException if a template is invalid
   */
  void start(JobPoller poller, @Nullable Supplier<Duration> task);

  /** Runs the consumer's poll and routes its result on this thread. Returns any failure. */
  Optional<Throwable> pollConsumer();

  /** Returns the consumer's {@code delay}. */
  Duration getDelay();

  /**
   * Lets a consumer that hears of changes start the next poll early, but not before {@code
   * minDelay}. It applies only to the delay that the running task returns.
   */
  default void allowWakeUp(Duration minDelay) {}

  /** Whether a user has stopped or suspended the route. */
  boolean isPaused();

  /** Completes when this object must be replaced. A reload completes it, and any caller may. */
  CompletableFuture<Void> getInvalidation();

  /** Removes the routes and their beans. No poll may be running. */
  @Override
  void close();
}
