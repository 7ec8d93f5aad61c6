package dev.spoor.source.queue;

import dev.spoor.config.CaptureConfig;
import dev.spoor.config.ConnectionUri;
import dev.spoor.config.JobConfig;
import dev.spoor.context.JobContext;
import dev.spoor.error.ConnectionRole;
import dev.spoor.jdbc.ConnectionPool;
import dev.spoor.source.ChangeSource;
import dev.spoor.source.SourceBinding;
import dev.spoor.source.SourceProvider;
import java.util.Map;

/** Provides the sources that read a queue table, which triggers fill. */
public final class QueueSourceProvider implements SourceProvider {
  @Override
  public boolean supportsJob(JobConfig job) {
    return job.capture().kind().equals(CaptureConfig.QUEUE);
  }

  @Override
  public ChangeSource createSource(JobConfig job, SourceBinding binding, JobContext context) {
    return new QueueSource(
        job,
        ConnectionPool.getShared(context, job.source(), ConnectionRole.SOURCE),
        binding.pairingId());
  }

  @Override
  public Map<String, String> listQueues(
      ConnectionUri database, ConnectionRole role, JobContext context) {
    return QueueSource.listQueues(ConnectionPool.getShared(context, database, role));
  }

  @Override
  public void removeQueue(JobConfig job, String queue, JobContext context) {
    QueueSource.removeQueue(
        job, ConnectionPool.getShared(context, job.source(), ConnectionRole.SOURCE), queue);
  }
}
