package dev.spoor.pipeline;

import dev.spoor.sink.SinkTransaction;
import dev.spoor.source.Acknowledgement;
import java.util.List;

/** A pull that the target has committed. It alone decides what {@code onConsume} may delete. */
public final class CommittedPull {
  private final PullResult result;
  private final SinkTransaction transaction;
  private final Acknowledgement acknowledgement;

  CommittedPull(PullResult result, SinkTransaction transaction, Acknowledgement acknowledgement) {
    this.result = result;
    this.transaction = transaction;
    this.acknowledgement = acknowledgement;
  }

  public PullResult getResult() {
    return result;
  }

  /**
   * Runs the route's {@code onConsume} statement under the job's lock, unless another process has
   * held that since the commit. The {@link OpenPull} must not be closed yet.
   */
  public void acknowledgeChanges(String sql, List<String> parameterNames) {
    if (acknowledgement.hasCleanup() && transaction.reacquireLock()) {
      acknowledgement.acknowledgeChanges(sql, parameterNames);
    }
  }
}
