package dev.spoor.source.ledger;

import dev.spoor.config.CaptureConfig;
import dev.spoor.config.JobConfig;
import dev.spoor.context.JobContext;
import dev.spoor.error.ConnectionRole;
import dev.spoor.jdbc.ConnectionPool;
import dev.spoor.source.ChangeSource;
import dev.spoor.source.SourceBinding;
import dev.spoor.source.SourceProvider;

/** Provides the sources that read a SQLite file's ledger. */
public final class LedgerSourceProvider implements SourceProvider {
  @Override
  public boolean supportsJob(JobConfig job) {
    return job.capture().kind().equals(CaptureConfig.LEDGER);
  }

  @Override
  public ChangeSource createSource(JobConfig job, SourceBinding binding, JobContext context) {
    return new LedgerSource(
        job, ConnectionPool.getShared(context, job.source(), ConnectionRole.SOURCE));
  }
}
