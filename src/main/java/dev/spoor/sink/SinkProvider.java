package dev.spoor.sink;

import dev.spoor.config.ConnectionUri;
import dev.spoor.config.EndpointConfig;
import dev.spoor.config.JobConfig;
import dev.spoor.context.JobContext;
import dev.spoor.error.ConfigurationException;
import dev.spoor.state.JobState;
import java.util.ArrayList;
import java.util.List;
import java.util.ServiceLoader;

/** Creates the sinks for one kind of target. {@link ServiceLoader} finds the implementations. */
public interface SinkProvider {
  /** Returns the URI schemes of the targets that this provider serves. */
  List<String> listSchemes();

  /**
   * Lists the state of every job that writes to a target, and changes nothing.
   *
   * @param job names the target; its name and options may not be resolved yet
   * @throws ConfigurationException if the target cannot serve this job's source
   */
  List<JobState> listJobs(JobConfig job, JobContext context);

  /** Creates the job's sink, without connecting to the target. */
  Sink createSink(JobConfig job, JobContext context);

  /**
   * Finds the provider for a target.
   *
   * @throws ConfigurationException if no provider has the scheme of {@code target}
   */
  static SinkProvider findProvider(ConnectionUri target) {
    List<String> schemes = new ArrayList<>();
    for (SinkProvider provider : ServiceLoader.load(SinkProvider.class)) {
      if (provider.listSchemes().contains(target.scheme())) {
        return provider;
      }
      schemes.addAll(provider.listSchemes());
    }
    schemes.remove(EndpointConfig.TARGET_SCHEME);
    throw new ConfigurationException(
        "the target has the unknown scheme \"" + target.scheme() + "\"",
        ConfigurationException.suggestName(target.scheme(), schemes)
            + " "
            + EndpointConfig.suggestComponent(target.scheme()));
  }
}
