package dev.spoor.sink.search;

import static java.util.Objects.requireNonNull;

import dev.spoor.context.JobContext;
import dev.spoor.error.StalePlanException;
import dev.spoor.model.partition.TopicProgress;
import dev.spoor.state.search.SearchPartitionStore;
import dev.spoor.state.search.TopicDocument;
import dev.spoor.state.search.TopicDocument.Claim;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/**
 * The fence of one attempt to write some partitions. Each attempt has a higher external version
 * than all earlier ones for its partitions, and begins at their committed offsets. So it writes
 * every document again that an unfinished attempt may still be writing, and wins.
 */
final class PartitionClaims {
  /** Leaves room for {@link #getRetractionVersion}. */
  private static final long VERSION_STEP = 2;

  private final SearchPartitionStore store;
  private final Map<String, Set<Integer>> partitions;
  private final Map<String, TopicProgress> progress = new HashMap<>();

  /** The topics whose commit was sent, and so may have taken effect whatever the response. */
  private final Set<String> committedTopics = new HashSet<>();

  private final Claim claim;
  private boolean followsUnfinishedAttempt;

  PartitionClaims(
      SearchPartitionStore store,
      JobContext context,
      Map<String, Set<Integer>> partitions,
      boolean exclusive) {
    this.store = store;
    this.partitions = partitions;
    long version = context.getClock().now().toEpochMilli();
    List<String> topics = new ArrayList<>();
    for (Map.Entry<String, Set<Integer>> entry : new TreeMap<>(partitions).entrySet()) {
      TopicDocument document = store.readDocument(entry.getKey());
      progress.put(entry.getKey(), document.progress);
      // A claim would make the replica fail that is clearing the index.
      if (exclusive || !document.progress.needsClear) {
        topics.add(entry.getKey());
        for (int index : entry.getValue()) {
          version = Math.max(version, document.getClaim(index).version() + VERSION_STEP);
        }
      }
    }
    this.claim = new Claim(version, context.getInstanceId());
    topics.forEach(
        topic ->
            progress.put(
                topic,
                store.updateDocument(topic, document -> claimPartitions(topic, document))
                    .progress));
  }

  private void claimPartitions(String topic, TopicDocument document) {
    for (int index : getIndexes(topic)) {
      Claim previous = document.getClaim(index);
      if (store.isRunning(previous) || previous.version() + VERSION_STEP > claim.version()) {
        throw new StalePlanException.LockLost("another replica is writing a partition of " + topic);
      }
      followsUnfinishedAttempt |= !previous.holder().isEmpty();
      document.claims.put(index, claim);
    }
  }

  long getVersion() {
    return claim.version();
  }

  /** Returns a version that overrides this attempt's writes, and no later attempt's. */
  long getRetractionVersion() {
    return claim.version() + 1;
  }

  boolean followsUnfinishedAttempt() {
    return followsUnfinishedAttempt;
  }

  TopicProgress getProgress(String topic) {
    return progress.getOrDefault(topic, new TopicProgress());
  }

  /** Stores the progress of each topic, or throws if a partition has been claimed since. */
  void commitProgress(Set<String> clearedTopics) {
    for (String topic : partitions.keySet()) {
      store.updateDocument(
          topic,
          document -> {
            for (int index : getIndexes(topic)) {
              if (!document.getClaim(index).equals(claim)) {
                throw new StalePlanException.LockLost(
                    "another replica has taken a partition of " + topic);
              }
              document.claims.put(index, new Claim(claim.version(), ""));
              document.progress.partitions.put(
                  index, requireNonNull(getProgress(topic).partitions.get(index)));
            }
            document.progress.needsClear &= !clearedTopics.contains(topic);
            committedTopics.add(topic);
          });
    }
  }

  /** Lets another replica claim the partitions at once, after an attempt that wrote nothing. */
  void releasePartitions() {
    for (String topic : partitions.keySet()) {
      Claim released = new Claim(claim.version(), followsUnfinishedAttempt ? claim.holder() : "");
      store.updateDocument(
          topic,
          document ->
              document.claims.replaceAll(
                  (index, stored) -> stored.equals(claim) ? released : stored));
    }
  }

  /**
   * Whether later attempts have made all of this one's writes for {@code topic} obsolete: they have
   * committed its records, or cleared the index.
   */
  boolean isSuperseded(String topic, boolean advancesOffsets) {
    if (committedTopics.contains(topic)) {
      return false;
    }
    TopicDocument document = store.readDocument(topic);
    TopicProgress own = getProgress(topic);
    return document.progress.clearCount != own.clearCount
        || (advancesOffsets
            && getIndexes(topic).stream()
                .allMatch(
                    index ->
                        document.getClaim(index).version() >= claim.version() + VERSION_STEP
                            && document.progress.getOffset(index) >= own.getOffset(index)));
  }

  private Set<Integer> getIndexes(String topic) {
    return requireNonNull(partitions.get(topic));
  }

  Set<String> listTopics() {
    return partitions.keySet();
  }
}
