package dev.spoor.source.dolt;

import dev.spoor.config.CaptureConfig;
import dev.spoor.config.ConnectionUri;
import dev.spoor.config.JobConfig;
import dev.spoor.context.JobContext;
import dev.spoor.error.ConnectionRole;
import dev.spoor.jdbc.ConnectionPool;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.source.ChangeSource;
import dev.spoor.source.SourceBinding;
import dev.spoor.source.SourceProvider;
import java.util.Optional;

/** Provides the sources that follow a Dolt branch's commits. */
public final class DoltSourceProvider implements SourceProvider {
  @Override
  public boolean supportsJob(JobConfig job) {
    return job.capture().kind().equals(CaptureConfig.COMMITS);
  }

  @Override
  public ChangeSource createSource(JobConfig job, SourceBinding binding, JobContext context) {
    return new DoltSource(
        job, ConnectionPool.getShared(context, job.source(), ConnectionRole.SOURCE), binding);
  }

  @Override
  public Optional<String> findDefaultBranch(ConnectionUri database, JobContext context) {
    try (JdbcSession session =
        ConnectionPool.getShared(context, database, ConnectionRole.SOURCE).openSession()) {
      return session
          .getDialect()
          .getCommitReader()
          .map(commits -> commits.getDefaultBranch(session));
    }
  }
}
