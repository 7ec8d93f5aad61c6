package dev.spoor.state.search;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.spoor.context.Clock;
import dev.spoor.context.RetryPolicy;
import dev.spoor.model.Json;
import dev.spoor.model.RowCodec;
import dev.spoor.model.partition.PartitionProgress;
import dev.spoor.model.partition.TopicProgress;
import dev.spoor.search.BulkTransport.BulkItem;
import dev.spoor.search.ScrollCursor;
import dev.spoor.search.SearchClient;
import dev.spoor.state.JobLock;
import dev.spoor.state.PartitionStore;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/** A job's progress in its topics, as documents of the state index. */
public final class SearchPartitionStore implements PartitionStore {
  /** For this long, another replica waits for an attempt instead of making its commit fail. */
  public static final Duration CLAIM_DURATION = Duration.ofSeconds(5);

  private static final String KEY_KIND = "key";
  private static final RetryPolicy CLAIM_RETRY =
      new RetryPolicy(Duration.ofMillis(20), Duration.ofMillis(200), CLAIM_DURATION);

  private final StateIndex stateIndex;
  private final Clock clock;

  public SearchPartitionStore(SearchClient client, String jobName) {
    this.stateIndex = new StateIndex(client, jobName);
    this.clock = client.getContext().getClock();
  }

  @Override
  public Map<String, TopicProgress> loadProgress() {
    Map<String, TopicProgress> topics = new HashMap<>();
    if (stateIndex.exists()) {
      ScrollCursor.scanAll(
          stateIndex.client,
          stateIndex.alias,
          stateIndex.buildQuery(TopicDocument.KIND),
          hit -> {
            TopicDocument document = TopicDocument.parseJson(hit.path("_source"));
            // An unfinished attempt may have deleted the row of a probe.
            document.progress.partitions.replaceAll(
                (index, stored) ->
                    document.getClaim(index).holder().isEmpty()
                        ? stored
                        : PartitionProgress.startAt(stored.offset()));
            topics.put(document.topic, document.progress);
          });
    }
    return topics;
  }

  public TopicDocument readDocument(String topic) {
    return toDocument(topic, stateIndex.readDocument(getKind(topic)));
  }

  /**
   * Applies {@code update} to the latest version of the topic's document, and returns the result.
   */
  public TopicDocument updateDocument(String topic, Consumer<TopicDocument> update) {
    while (true) {
      Optional<StateIndex.VersionedDocument> stored = stateIndex.readDocument(getKind(topic));
      TopicDocument document = toDocument(topic, stored);
      update.accept(document);
      if (stateIndex.compareAndSet(getKind(topic), stored.orElse(null), document).isPresent()) {
        return document;
      }
    }
  }

  private TopicDocument toDocument(String topic, Optional<StateIndex.VersionedDocument> stored) {
    TopicDocument document =
        stored
            .map(versioned -> TopicDocument.parseJson(versioned.source()))
            .orElseGet(TopicDocument::new);
    document.jobName = stateIndex.jobName;
    document.topic = topic;
    return document;
  }

  private static String getKind(String topic) {
    return TopicDocument.KIND + "-" + RowCodec.hashText(topic);
  }

  /** An attempt that is still running afterwards cannot commit, since its version is replaced. */
  @Override
  public void updateTopic(String topic, Consumer<TopicProgress> update) {
    Set<Map.Entry<Integer, TopicDocument.Claim>> running =
        new HashSet<>(readDocument(topic).claims.entrySet());
    running.removeIf(claim -> !isRunning(claim.getValue()));
    CLAIM_RETRY.pollUntil(
        clock,
        () ->
            running.isEmpty()
                || Collections.disjoint(running, readDocument(topic).claims.entrySet()));
    updateDocument(
        topic,
        document -> {
          update.accept(document.progress);
          document.claims.replaceAll(
              (index, claim) -> new TopicDocument.Claim(claim.version() + 1, claim.holder()));
        });
  }

  /** Whether {@code claim} is another replica's, and recent enough to wait for. */
  public boolean isRunning(TopicDocument.Claim claim) {
    return !claim.holder().isEmpty()
        && !claim.holder().equals(stateIndex.client.getContext().getInstanceId())
        && Math.abs(clock.now().toEpochMilli() - claim.version()) < CLAIM_DURATION.toMillis();
  }

  @Override
  public JobLock lockSchema() {
    return new SearchSchemaLock(stateIndex);
  }

  @Override
  public void saveCaughtUp(Optional<Instant> time) {
    updateJobDocument(
        document -> {
          document.error = "";
          time.ifPresent(
              instant -> document.caughtUpAt = instant.truncatedTo(ChronoUnit.SECONDS).toString());
        });
  }

  /** Applies {@code update} without the job's lock, again after each conflict. */
  public void updateJobDocument(Consumer<JobStateDocument> update) {
    stateIndex.updateJobDocument(stateIndex.requireJobDocument(), update);
  }

  public SearchParkedRecordStore getParkedRecords(String table) {
    return new SearchParkedRecordStore(stateIndex, table);
  }

  public Map<Long, String> readKeyEntries(String topic, Collection<Long> ids) {
    Map<Long, String> entries = new HashMap<>();
    ScrollCursor.fetchDocuments(
        stateIndex.client,
        stateIndex.alias,
        ids.stream().map(id -> getEntryId(topic, id)).toList(),
        hit -> entries.put(hit.at("/_source/id").asLong(), hit.at("/_source/entry").asText()));
    return entries;
  }

  public void saveKeyEntries(String topic, Map<Long, String> entries, long version) {
    List<BulkItem> items = new ArrayList<>();
    entries.forEach(
        (id, entry) -> {
          ObjectNode document =
              stateIndex
                  .createDocument(KEY_KIND, version)
                  .put("table", topic)
                  .put("id", id)
                  .put("entry", entry);
          items.add(
              entry.isEmpty()
                  ? BulkItem.delete(getEntryId(topic, id))
                  : BulkItem.index(getEntryId(topic, id), Json.write(document).getBytes(UTF_8)));
        });
    stateIndex.writeItems(items, version);
  }

  private String getEntryId(String topic, long id) {
    return stateIndex.getDocumentId(KEY_KIND + "-" + topic + "-" + id);
  }

  @Override
  public boolean hasKeyEntries(long millis) {
    return stateIndex.client.countDocuments(
            stateIndex.alias, stateIndex.buildQuery(KEY_KIND, buildAgeFilter(millis)))
        > 0;
  }

  @Override
  public void deleteKeyEntries(String topic, long millis) {
    stateIndex.deleteDocuments(
        stateIndex.buildQuery(
            KEY_KIND, StateIndex.buildTermQuery("table", topic), buildAgeFilter(millis)),
        millis);
  }

  private static Object buildAgeFilter(long millis) {
    return Map.of("range", Map.of("attempt", Map.of("lt", millis)));
  }

  @Override
  public void deleteState() {
    if (stateIndex.exists()) {
      loadProgress()
          .keySet()
          .forEach(topic -> stateIndex.deleteDocument(stateIndex.getDocumentId(getKind(topic))));
      stateIndex.deleteDocument(stateIndex.getDocumentId(SearchSchemaLock.KIND));
      stateIndex.deleteDocuments(stateIndex.buildQuery(KEY_KIND), clock.now().toEpochMilli());
    }
  }
}
