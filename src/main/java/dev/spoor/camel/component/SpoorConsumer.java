package dev.spoor.camel.component;

import dev.spoor.camel.RouteBridge;
import dev.spoor.config.JobConfig;
import dev.spoor.config.JobOverrides;
import dev.spoor.context.Futures;
import dev.spoor.context.JobContext;
import dev.spoor.pipeline.ErrorFormatter;
import dev.spoor.pipeline.JobPlanner;
import dev.spoor.runtime.BackgroundJob;
import dev.spoor.runtime.JobSession;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.CompletableFuture;
import org.apache.camel.Processor;
import org.apache.camel.support.DefaultConsumer;

/** Runs a job while its route is started. */
final class SpoorConsumer extends DefaultConsumer {
  /** Longer than a pull's grace period. A route that never returns must not block the shutdown. */
  private static final Duration STOP_TIMEOUT = Duration.ofSeconds(5);

  private static final Duration STARTUP_POLL_INTERVAL = Duration.ofMillis(20);

  private final SpoorEndpoint endpoint;
  private final JobHealthCheck healthCheck;
  private final Deque<AutoCloseable> cleanups = new ArrayDeque<>();

  /** A restart of the route must not adopt a source that is restored later. */
  private boolean hasRun;

  SpoorConsumer(SpoorEndpoint endpoint, Processor processor) {
    super(endpoint, processor);
    this.endpoint = endpoint;
    this.healthCheck = new JobHealthCheck(endpoint.getName());
    setHealthCheck(healthCheck);
  }

  @Override
  protected void doStart() throws Exception {
    super.doStart();
    SpoorComponent component = (SpoorComponent) endpoint.getComponent();
    String name = endpoint.getName();
    EndpointJobReader reader = new EndpointJobReader(endpoint);
    component.registerJob(name);
    cleanups.push(() -> component.unregisterJob(name));
    try {
      SpoorComponent.Replica replica = component.getReplica();
      JobContext scope = replica.context().openScope();
      cleanups.push(scope);
      String targetUri = "direct:" + name;
      JobConfig job = reader.readJob(targetUri, scope);
      JobSession session =
          new JobSession(
              job,
              () -> createPlanner(job, scope),
              replica.camel()::createJobRoute,
              reader.readSettings(),
              endpoint.getConfiguration().isAdopt() && !hasRun,
              result -> {});
      cleanups.push(new RouteBridge(replica.camel(), targetUri, this));
      startJob(session, scope);
    } catch (Exception e) {
      runCleanups();
      throw e;
    }
  }

  private void startJob(JobSession session, JobContext scope) {
    healthCheck.resetState();
    // The application outlasts any failure of a job, which the health check reports.
    BackgroundJob job = new BackgroundJob(session, scope, healthCheck, failure -> false);
    cleanups.push(
        () ->
            Futures.awaitCompletion(
                CompletableFuture.runAsync(job::stopJob, scope.getExecutor()), STOP_TIMEOUT));
    hasRun = true;
    var unused =
        job.startJob(0)
            .whenComplete(
                (result, failure) -> {
                  if (failure != null) {
                    healthCheck.onStuck(ErrorFormatter.formatPublicError(failure));
                    getExceptionHandler()
                        .handleException("spoor:" + endpoint.getName() + " has ended", failure);
                  }
                });
  }

  /** Waits for the application's other routes, which the job or its own route may call. */
  private JobPlanner createPlanner(JobConfig job, JobContext scope) {
    while (endpoint.getCamelContext().isStarting()
        && isRunAllowed()
        && !Thread.currentThread().isInterrupted()) {
      scope.getClock().sleep(STARTUP_POLL_INTERVAL);
    }
    return new JobPlanner(job, JobOverrides.NONE, scope);
  }

  @Override
  protected void doStop() throws Exception {
    runCleanups();
    super.doStop();
  }

  private void runCleanups() throws Exception {
    while (!cleanups.isEmpty()) {
      cleanups.pop().close();
    }
  }
}
