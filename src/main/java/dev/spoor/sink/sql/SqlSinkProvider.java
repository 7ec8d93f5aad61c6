package dev.spoor.sink.sql;

import dev.spoor.config.JobConfig;
import dev.spoor.context.JobContext;
import dev.spoor.error.ConfigurationException;
import dev.spoor.error.ConnectionRole;
import dev.spoor.jdbc.ConnectionPool;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.spi.Dialect;
import dev.spoor.sink.Sink;
import dev.spoor.sink.SinkProvider;
import dev.spoor.state.JobState;
import dev.spoor.state.sql.SqlStateStore;
import java.util.List;

/** Provides the sinks for every SQL dialect. */
public final class SqlSinkProvider implements SinkProvider {
  @Override
  public List<String> listSchemes() {
    return ConnectionPool.listSchemes();
  }

  @Override
  public List<JobState> listJobs(JobConfig job, JobContext context) {
    ConnectionPool target = ConnectionPool.getShared(context, job.target(), ConnectionRole.TARGET);
    if (!job.source().isKafka()) {
      checkDistinctDatabases(
          ConnectionPool.getShared(context, job.source(), ConnectionRole.SOURCE), target);
    }
    return new SqlStateStore(job, target).listJobs();
  }

  @Override
  public Sink createSink(JobConfig job, JobContext context) {
    return new SqlSink(job, ConnectionPool.getShared(context, job.target(), ConnectionRole.TARGET));
  }

  private static void checkDistinctDatabases(ConnectionPool source, ConnectionPool target) {
    if (target.exists() && source.getDialect().equals(target.getDialect())) {
      try (JdbcSession sourceSession =
              source.beginTransaction(Dialect.TransactionMode.READ, List.of());
          JdbcSession targetSession =
              target.beginTransaction(Dialect.TransactionMode.READ, List.of())) {
        if (source.getDialect().isSameDatabase(sourceSession, targetSession)) {
          throw new ConfigurationException(
              source + " and " + target + " are the same database",
              "Specify another database as the target.");
        }
      }
    }
  }
}
