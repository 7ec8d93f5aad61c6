package dev.spoor.source;

import dev.spoor.config.ConnectionUri;
import dev.spoor.config.JobConfig;
import dev.spoor.context.JobContext;
import dev.spoor.error.ConnectionRole;
import java.util.Map;
import java.util.Optional;

/** Creates one kind of source. Implementations are found by {@code ServiceLoader}. */
public interface SourceProvider {
  /** Whether {@code address} is of a kind that this provider reads. It is asked about no other. */
  default boolean supportsAddress(ConnectionUri address) {
    return address.endpoint().isEmpty();
  }

  /** Whether {@link #createSource} returns a {@link PartitionedSource}. */
  default boolean isPartitioned() {
    return false;
  }

  /** Whether this provider captures {@code job}, whose capture settings are resolved. */
  boolean supportsJob(JobConfig job);

  /**
   * Creates the source of a job that this provider supports, without writing to the database.
   *
   * @throws ConfigurationException if the database does not support this kind of capture
   */
  ChangeSource createSource(JobConfig job, SourceBinding binding, JobContext context);

  /**
   * Returns {@code source}, or a wrapper that takes the job over from the log that it read before.
   *
   * @param source the result of any provider's {@link #createSource}
   */
  default ChangeSource wrapForSwitch(
      ChangeSource source, JobConfig job, FormerCapture former, JobContext context) {
    return source;
  }

  /** Returns the default branch if this provider follows the commits of {@code database}. */
  default Optional<String> findDefaultBranch(ConnectionUri database, JobContext context) {
    return Optional.empty();
  }

  /**
   * Returns the {@code log} value with which this provider reads the own log of {@code database}.
   */
  default Optional<String> findServerLog(ConnectionUri database, JobContext context) {
    return Optional.empty();
  }

  /** Returns the names of the queues that this provider has in {@code database}, by pairing id. */
  default Map<String, String> listQueues(
      ConnectionUri database, ConnectionRole role, JobContext context) {
    return Map.of();
  }

  /**
   * Removes {@code queue}, which {@link #listQueues} returned, and its triggers from the job's
   * source.
   */
  default void removeQueue(JobConfig job, String queue, JobContext context) {}
}
