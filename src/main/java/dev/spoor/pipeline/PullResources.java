package dev.spoor.pipeline;

import dev.spoor.context.JobContext;
import dev.spoor.io.SpillManager;
import dev.spoor.sink.SinkTransaction;
import dev.spoor.source.SourceSnapshot;

/** The resources that a pull holds open. Closing them leaves {@code context} open. */
record PullResources(
    JobContext context,
    SourceSnapshot snapshot,
    SinkTransaction transaction,
    SpillManager spillManager)
    implements AutoCloseable {
  @Override
  public void close() {
    snapshot.close();
    spillManager.close();
    transaction.close();
  }
}
