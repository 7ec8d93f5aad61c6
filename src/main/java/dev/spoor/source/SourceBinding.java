package dev.spoor.source;

import dev.spoor.model.partition.TopicProgress;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;

/**
 * What a source needs to know about the job's target.
 *
 * @param pairingId the id that both the source's capture and the target's state hold
 * @param consumedCommits returns the commits that the target has recorded for the job
 * @param targetStoresDocuments whether the target stores nested fields, and needs an id for each
 *     row
 * @param topicProgress returns the target's progress in each topic of a partitioned source
 */
public record SourceBinding(
    String pairingId,
    Supplier<Set<String>> consumedCommits,
    boolean targetStoresDocuments,
    Supplier<Map<String, TopicProgress>> topicProgress) {
  public SourceBinding(
      String pairingId, Supplier<Set<String>> consumedCommits, boolean targetStoresDocuments) {
    this(pairingId, consumedCommits, targetStoresDocuments, Map::of);
  }
}
