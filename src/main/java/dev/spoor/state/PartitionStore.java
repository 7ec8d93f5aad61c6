package dev.spoor.state;

import dev.spoor.model.partition.TopicProgress;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;

/** Stores a job's progress in its topics. All replicas of the job use it at once. */
public interface PartitionStore {
  /** Returns the progress in each topic that the job has read, by name. Creates nothing. */
  Map<String, TopicProgress> loadProgress();

  /**
   * Applies {@code update} to the progress in {@code topic}, atomically and once the transactions
   * that have its partitions have ended. {@code update} may run more than once.
   */
  void updateTopic(String topic, Consumer<TopicProgress> update);

  /** Keeps other replicas from changing the job's tables, so that none acts on an outdated plan. */
  JobLock lockSchema();

  /** Stores the time at which the job had applied everything, and clears its error. */
  void saveCaughtUp(Optional<Instant> time);

  /** Whether the job has key entries that were written before {@code millis}. */
  boolean hasKeyEntries(long millis);

  /** Deletes the key entries of {@code topic} that were written before {@code millis}. */
  void deleteKeyEntries(String topic, long millis);

  /** Records whether this replica is in the consumer group, for {@link #evictReplicas}. */
  default void saveMembership(boolean isMember) {}

  /**
   * Rolls back the transactions of the recorded replicas that have left the group, since a frozen
   * one keeps its locks.
   *
   * @param readMembers returns a test for whether an instance id is in the group
   */
  default void evictReplicas(Supplier<Predicate<String>> readMembers) {}

  /** Deletes everything that this store has for the job. */
  void deleteState();
}
