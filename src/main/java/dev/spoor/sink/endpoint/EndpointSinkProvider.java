package dev.spoor.sink.endpoint;

import dev.spoor.config.ConnectionUri;
import dev.spoor.config.EndpointConfig;
import dev.spoor.config.JobConfig;
import dev.spoor.config.SqlTargetSettings;
import dev.spoor.context.JobContext;
import dev.spoor.error.ConfigurationException;
import dev.spoor.error.ConnectionRole;
import dev.spoor.jdbc.ConnectionPool;
import dev.spoor.sink.Sink;
import dev.spoor.sink.SinkProvider;
import dev.spoor.state.JobState;
import dev.spoor.state.sql.SqlStateStore;
import java.util.List;

/** Provides the sinks for Camel endpoints. */
public final class EndpointSinkProvider implements SinkProvider {
  @Override
  public List<String> listSchemes() {
    return List.of(EndpointConfig.TARGET_SCHEME);
  }

  @Override
  public List<JobState> listJobs(JobConfig job, JobContext context) {
    return new SqlStateStore(job, getStatePool(job, context)).listJobs();
  }

  @Override
  public Sink createSink(JobConfig job, JobContext context) {
    SqlTargetSettings.rejectSettings(
        job,
        "an endpoint",
        "Remove it, and add a constant column with `compute`, or name the destination with `as`.");
    return new EndpointSink(job, getStatePool(job, context));
  }

  private static ConnectionPool getStatePool(JobConfig job, JobContext context) {
    ConnectionUri address = job.target().endpoint().orElseThrow().getStateAddress(job.name());
    if (!ConnectionPool.listSchemes().contains(address.scheme())) {
      throw new ConfigurationException(
          "state has the scheme \"" + address.scheme() + "\", which is no SQL database's",
          ConfigurationException.suggestName(address.scheme(), ConnectionPool.listSchemes()));
    }
    ConnectionPool pool = ConnectionPool.getShared(context, address, ConnectionRole.TARGET);
    if (pool.getDatabaseFile().isPresent()
        && address.getLocation().equals(job.source().getLocation())) {
      throw new ConfigurationException(
          "state is the source's own file, whose writers each pull would block",
          "Specify another file, or remove state to use the default.");
    }
    return pool;
  }
}
