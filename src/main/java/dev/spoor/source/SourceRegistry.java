package dev.spoor.source;

import dev.spoor.config.ConnectionUri;
import dev.spoor.config.JobConfig;
import dev.spoor.config.JobOverrides;
import dev.spoor.context.JobContext;
import dev.spoor.error.ConfigurationException;
import dev.spoor.error.ConnectionRole;
import dev.spoor.model.Offset;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.ServiceLoader;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Dispatches to the {@link SourceProvider}s on the class path. */
public final class SourceRegistry {
  private final List<SourceProvider> providers =
      ServiceLoader.load(SourceProvider.class).stream().map(ServiceLoader.Provider::get).toList();
  private final JobContext context;

  /** The pairing ids of each provider's captures in the source, as last listed. */
  private final Map<SourceProvider, Set<String>> listedPairings = new ConcurrentHashMap<>();

  public SourceRegistry(JobContext context) {
    this.context = context;
  }

  /**
   * {@code offset} is the target's. Call {@link #listQueues} first, to find a former log's capture.
   */
  public ChangeSource createSource(JobConfig job, SourceBinding binding, Offset offset) {
    SourceProvider own = findProvider(job);
    ChangeSource source = own.createSource(job, binding, context);
    boolean hasOtherCapture =
        listedPairings.entrySet().stream()
            .anyMatch(
                entry ->
                    !entry.getKey().equals(own) && entry.getValue().contains(binding.pairingId()));
    var former =
        new FormerCapture(
            offset,
            hasOtherCapture,
            kind -> {
              JobConfig formerJob = job.resolve(job.name(), JobOverrides.NONE.withLog(kind), false);
              return findProvider(formerJob).createSource(formerJob, binding, context);
            });
    for (SourceProvider provider : providers) {
      source = provider.wrapForSwitch(source, job, former, context);
    }
    for (SourceDecorator decorator : ServiceLoader.load(SourceDecorator.class)) {
      source = decorator.decorateSource(source, job, binding, context);
    }
    return source;
  }

  /** Whether the source at {@code address} is a {@link PartitionedSource}. Does not connect. */
  public boolean isPartitioned(ConnectionUri address) {
    return listProviders(address).stream().anyMatch(SourceProvider::isPartitioned);
  }

  private List<SourceProvider> listProviders(ConnectionUri address) {
    return providers.stream().filter(provider -> provider.supportsAddress(address)).toList();
  }

  private SourceProvider findProvider(JobConfig job) {
    return providers.stream()
        .filter(provider -> provider.supportsJob(job))
        .findFirst()
        .orElseThrow();
  }

  /**
   * Returns the {@code log} value that selects the own log of {@code database}, if spoor reads it.
   */
  public Optional<String> findServerLog(ConnectionUri database) {
    return listProviders(database).stream()
        .flatMap(provider -> provider.findServerLog(database, context).stream())
        .findFirst();
  }

  public Optional<String> findDefaultBranch(ConnectionUri database) {
    return listProviders(database).stream()
        .flatMap(provider -> provider.findDefaultBranch(database, context).stream())
        .findFirst();
  }

  /** Returns the queues in the job's source or target, by pairing id. */
  public Map<String, String> listQueues(JobConfig job, ConnectionRole role) {
    Map<String, String> queues = new HashMap<>();
    ConnectionUri database = role == ConnectionRole.SOURCE ? job.source() : job.target();
    for (SourceProvider provider : listProviders(database)) {
      Map<String, String> found = provider.listQueues(database, role, context);
      queues.putAll(found);
      if (role == ConnectionRole.SOURCE) {
        listedPairings.put(provider, found.keySet());
      }
    }
    return queues;
  }

  /** Removes a queue whose target no longer exists. */
  public void removeQueue(JobConfig job, String queue) {
    for (SourceProvider provider : listProviders(job.source())) {
      if (provider.listQueues(job.source(), ConnectionRole.SOURCE, context).containsValue(queue)) {
        provider.removeQueue(job, queue, context);
        return;
      }
    }
    throw new ConfigurationException(
        "the source has no queue \"" + queue + "\"",
        ConfigurationException.suggestName(queue, listQueues(job, ConnectionRole.SOURCE).values()));
  }
}
