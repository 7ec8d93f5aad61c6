package dev.spoor.source.log;

import dev.spoor.config.CaptureConfig;
import dev.spoor.config.ConnectionUri;
import dev.spoor.config.JobConfig;
import dev.spoor.context.JobContext;
import dev.spoor.error.ConfigurationException;
import dev.spoor.error.ConnectionRole;
import dev.spoor.jdbc.ConnectionPool;
import dev.spoor.jdbc.log.LogJob;
import dev.spoor.jdbc.log.LogSupport;
import dev.spoor.source.ChangeSource;
import dev.spoor.source.FormerCapture;
import dev.spoor.source.SourceBinding;
import dev.spoor.source.SourceProvider;
import java.util.Map;
import java.util.Optional;

/** Provides the sources that read a server's own log. */
public final class LogSourceProvider implements SourceProvider {
  @Override
  public boolean supportsJob(JobConfig job) {
    return job.capture().readsServerLog();
  }

  @Override
  public ChangeSource createSource(JobConfig job, SourceBinding binding, JobContext context) {
    ConnectionPool pool = ConnectionPool.getShared(context, job.source(), ConnectionRole.SOURCE);
    String kind = job.capture().kind();
    Optional<LogSupport> support = pool.getDialect().getLogSupport();
    if (support.filter(log -> log.getKind().equals(kind)).isEmpty()) {
      throw new ConfigurationException(
          "log: %s is for %s, and the source is another engine"
              .formatted(kind, kind.equals(CaptureConfig.WAL) ? "PostgreSQL" : "MySQL and MariaDB"),
          support.map(log -> "Use log: " + log.getKind() + ", or remove").orElse("Remove")
              + " the log setting.");
    } else if (job.install() == JobConfig.InstallMode.NONE) {
      throw new ConfigurationException(
          "install: none reads the queue that your own triggers fill, and log: "
              + kind
              + " has no queue",
          "Use install: manual to run the source's DDL yourself.");
    }
    return new LogSource(job, support.orElseThrow(), createLogJob(job, pool, binding.pairingId()));
  }

  @Override
  public ChangeSource wrapForSwitch(
      ChangeSource source, JobConfig job, FormerCapture former, JobContext context) {
    if (job.capture().readsServerLog() && former.hasOtherCapture()) {
      return new SwitchingSource(job, former.sourceFactory().apply(CaptureConfig.QUEUE), source);
    } else if (job.capture().kind().equals(CaptureConfig.QUEUE)
        && (former.hasOtherCapture() || former.offset().isOfServerLog())) {
      return findServerLog(job.source(), context)
          .<ChangeSource>map(
              kind -> new SwitchingSource(job, former.sourceFactory().apply(kind), source))
          .orElse(source);
    }
    return source;
  }

  @Override
  public Optional<String> findServerLog(ConnectionUri database, JobContext context) {
    return ConnectionPool.getShared(context, database, ConnectionRole.SOURCE)
        .getDialect()
        .getLogSupport()
        .map(LogSupport::getKind);
  }

  @Override
  public Map<String, String> listQueues(
      ConnectionUri database, ConnectionRole role, JobContext context) {
    ConnectionPool pool = ConnectionPool.getShared(context, database, role);
    return pool.getDialect()
        .getLogSupport()
        .map(support -> support.listCaptures(pool))
        .orElse(Map.of());
  }

  @Override
  public void removeQueue(JobConfig job, String queue, JobContext context) {
    ConnectionPool pool = ConnectionPool.getShared(context, job.source(), ConnectionRole.SOURCE);
    LogSupport support = pool.getDialect().getLogSupport().orElseThrow();
    support
        .listCaptures(pool)
        .forEach(
            (pairingId, name) -> {
              if (name.equals(queue)) {
                support.removeCapture(createLogJob(job, pool, pairingId));
              }
            });
  }

  private static LogJob createLogJob(JobConfig job, ConnectionPool pool, String pairingId) {
    return new LogJob(
        pool,
        pairingId,
        CaptureConfig.buildLogCaptureName(job),
        job.install() == JobConfig.InstallMode.MANUAL,
        job.capture().history(),
        job.selectsNewColumns());
  }
}
