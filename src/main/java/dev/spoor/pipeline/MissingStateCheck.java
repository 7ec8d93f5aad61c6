package dev.spoor.pipeline;

import dev.spoor.config.CaptureConfig;
import dev.spoor.config.EndpointConfig;
import dev.spoor.config.JobConfig;
import dev.spoor.error.ConnectionRole;
import dev.spoor.source.SourceRegistry;
import java.util.Optional;

/** Detects that an endpoint job has lost its state store, without which it would miss deletes. */
final class MissingStateCheck {
  private MissingStateCheck() {}

  /** Returns an error if the job has no state although the source has a queue of its name. */
  static Optional<String> findError(JobPlanner planner) {
    JobConfig job = planner.getJob();
    EndpointConfig endpoint = job.target().endpoint().orElse(null);
    if (endpoint == null || planner.loadState().isPresent()) {
      return Optional.empty();
    }
    String queue =
        job.capture().readsServerLog()
            ? CaptureConfig.buildLogCaptureName(job)
            : job.getDefaultQueueName();
    var queues = new SourceRegistry(planner.getContext()).listQueues(job, ConnectionRole.SOURCE);
    // Another replica may be installing the job, which registers the state before the queue.
    if (!queues.containsValue(queue) || planner.loadState().isPresent()) {
      return Optional.empty();
    }
    return Optional.of(
        ("the job's state is missing from %s, while the source has its queue %s, so deletes could be lost."
                + " Restore the state, or run `spoor remove --queue %2$s` to send every row again."
                + " If that queue is another job's, run with --adopt to get a separate one.")
            .formatted(endpoint.getStateAddress(job.name()), queue));
  }
}
