package dev.spoor.runtime;

import dev.spoor.context.Futures;
import dev.spoor.context.JobContext;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Predicate;

/** A {@link JobRunner} on a thread of its own, which stops independently of other jobs. */
public final class BackgroundJob {
  /** After a stop request, the current pull may finish within this time. */
  private static final Duration GRACE_PERIOD = Duration.ofSeconds(3);

  private final CompletableFuture<Void> stopRequest = new CompletableFuture<>();
  private final JobRunner runner;
  private final Executor executor;
  private volatile CompletableFuture<Void> completion = CompletableFuture.completedFuture(null);

  /** {@code shouldGiveUp} is tested with each permanent failure before the job has started. */
  public BackgroundJob(
      JobSession session,
      JobContext context,
      JobListener listener,
      Predicate<RuntimeException> shouldGiveUp) {
    this.runner = new JobRunner(session, context, listener, stopRequest, shouldGiveUp);
    this.executor = context.getExecutor();
  }

  /** Returns a future that completes when the job has ended, exceptionally after an Error. */
  public CompletableFuture<Void> startJob(int jobIndex) {
    completion = CompletableFuture.runAsync(() -> runner.runJob(jobIndex), executor);
    return completion;
  }

  /** Whether the job has committed a pull, or found another leader. */
  public boolean hasStarted() {
    return runner.hasStarted();
  }

  /** Blocks until the job has ended. A pull that exceeds the grace period is rolled back. */
  public void stopJob() {
    stopRequest.complete(null);
    if (!Futures.awaitCompletion(completion, GRACE_PERIOD)) {
      runner.abortJob();
      completion.handle((result, failure) -> true).join();
    }
  }
}
