package dev.spoor.state.search;

import static dev.spoor.state.search.StateIndex.JOB_KIND;
import static java.util.stream.Collectors.toMap;

import com.fasterxml.jackson.databind.JsonNode;
import dev.spoor.error.StalePlanException;
import dev.spoor.search.ScrollCursor;
import dev.spoor.search.SearchClient;
import dev.spoor.state.AlertStore;
import dev.spoor.state.JobState;
import dev.spoor.state.JobStateStore;
import dev.spoor.state.MembershipStore;
import dev.spoor.state.RejectedRow;
import dev.spoor.state.TableState;
import dev.spoor.state.search.JobStateDocument.TableEntry;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.slf4j.LoggerFactory;

/** A job's state in the index {@code PREFIXspoor_state} of a search server. */
public final class SearchStateStore implements JobStateStore {
  private static final String NOTIFICATION_KIND = "notice";

  private final StateIndex stateIndex;

  public SearchStateStore(SearchClient client, String jobName) {
    this.stateIndex = new StateIndex(client, jobName);
  }

  public SearchClient getClient() {
    return stateIndex.client;
  }

  public static String getIndexName(SearchClient client) {
    return client.getPrefix() + "spoor_state";
  }

  /** Lists the state of all jobs that share the index prefix of {@code client}. */
  public static List<JobState> listJobs(SearchClient client) {
    StateIndex stateIndex = new StateIndex(client, "");
    List<JsonNode> sources = new ArrayList<>();
    if (stateIndex.exists()) {
      Object query = StateIndex.buildTermQuery("kind", JOB_KIND);
      ScrollCursor.scanAll(
          client, stateIndex.alias, query, hit -> sources.add(hit.path("_source")));
    }
    return sources.stream().map(source -> JobStateDocument.parseJson(source).toJobState()).toList();
  }

  @Override
  public Optional<JobState> loadState() {
    return stateIndex.readDocument(JOB_KIND).map(stored -> stored.toJobDocument().toJobState());
  }

  /** Throws {@link StalePlanException} if the job has no state. */
  public JobStateDocument loadJobDocument() {
    return stateIndex.requireJobDocument().toJobDocument();
  }

  public Map<String, TableEntry> loadTableEntries() {
    var document = stateIndex.readDocument(JOB_KIND);
    return document.isPresent() ? document.get().toJobDocument().tables : Map.of();
  }

  @Override
  public Map<String, TableState> loadTableStates() {
    return loadTableEntries().entrySet().stream()
        .collect(toMap(Map.Entry::getKey, entry -> entry.getValue().state()));
  }

  @Override
  public void registerJob(String pairingId, String options, boolean invalidateFingerprints) {
    stateIndex.createIfAbsent();
    JobStateDocument initialDocument = new JobStateDocument();
    initialDocument.jobName = stateIndex.jobName;
    initialDocument.pairingId = pairingId;
    stateIndex.compareAndSet(JOB_KIND, null, initialDocument);
    updateJobDocument(
        document -> {
          document.options = options;
          if (invalidateFingerprints) {
            document.tables.replaceAll((table, entry) -> entry.withoutFingerprint());
          }
        });
  }

  @Override
  public void invalidateTables(Set<String> tables) {
    updateJobDocument(
        document -> {
          tables.forEach(table -> document.updateEntry(table, TableEntry::withoutFingerprint));
          document.renewStateVersion();
        });
  }

  @Override
  public void markPaired() {
    updateJobDocument(document -> document.paired = true);
  }

  @Override
  public void setPaused(boolean paused) {
    updateJobDocument(
        document -> {
          document.paused = paused;
          document.error = "";
        });
  }

  /** Applies {@code update} under the job's lock. */
  public void updateJobDocument(Consumer<JobStateDocument> update) {
    try (SearchJobLock lock = acquireLock()) {
      lock.updateDocument(update);
    }
  }

  @Override
  public SearchJobLock acquireLock() {
    return new SearchJobLock(stateIndex, false);
  }

  /** Acquires the lock for a pull, which counts as unfinished until it commits. */
  public SearchJobLock acquireWriteLock() {
    return new SearchJobLock(stateIndex, true);
  }

  public SearchRejectedRowStore getRejectedRows() {
    return new SearchRejectedRowStore(stateIndex);
  }

  @Override
  public List<RejectedRow> listRejectedRows(String table, int limit) {
    return getRejectedRows().listRows(table, limit);
  }

  @Override
  public void readRejectedRows(String table, Consumer<RejectedRow> consumer) {
    getRejectedRows().readRows(table, consumer);
  }

  public void addNotification(long attempt, String text) {
    stateIndex.addDocument(stateIndex.createDocument(NOTIFICATION_KIND, attempt).put("text", text));
  }

  @Override
  public void deliverNotifications(Consumer<String> listener) {
    List<JsonNode> hits;
    do {
      hits = stateIndex.findOldest(stateIndex.buildQuery(NOTIFICATION_KIND), 100);
      for (JsonNode hit : hits) {
        listener.accept(hit.at("/_source/text").asText());
        stateIndex.deleteDocument(hit.path("_id").asText());
      }
    } while (!hits.isEmpty());
  }

  @Override
  public long countNotifications() {
    Object query = stateIndex.buildQuery(NOTIFICATION_KIND);
    return loadState().isEmpty() ? 0 : stateIndex.client.countDocuments(stateIndex.alias, query);
  }

  @Override
  public AlertStore getAlertStore() {
    return new SearchAlertStore(stateIndex);
  }

  @Override
  public Optional<MembershipStore> getMembership() {
    return Optional.of(new SearchMembershipStore(stateIndex));
  }

  @Override
  public void saveError(String error) {
    try {
      stateIndex.updateJobDocument(
          stateIndex.requireJobDocument(),
          document -> document.error = document.paused ? "" : error);
    } catch (StalePlanException e) {
      LoggerFactory.getLogger(SearchStateStore.class).debug("no job to record an error for", e);
    }
  }

  @Override
  public boolean removeIfUnused(String pairingId, Runnable removeCapture) {
    if (loadState().isEmpty()) {
      return false;
    }
    try (SearchJobLock lock = acquireLock()) {
      JobStateDocument document = lock.getInitialDocument();
      // Undoing the delayed requests of an unfinished pull needs the queue.
      if (!document.pairingId.equals(pairingId)
          || !document.caughtUpAt.isEmpty()
          || document.paused
          || document.hasUnfinishedAttempt
          || !document.tables.values().stream()
              .allMatch(entry -> entry.state().equals(TableState.NEW))) {
        return false;
      }
      removeCapture.run();
      deleteJob(lock, SearchRejectedRowStore.KIND);
      return true;
    }
  }

  @Override
  public void deleteState() {
    getAlertStore().deleteAlerts(alert -> true);
    if (loadState().isPresent()) {
      try (SearchJobLock lock = acquireLock()) {
        deleteJob(lock, SearchRejectedRowStore.KIND, NOTIFICATION_KIND);
      }
    }
  }

  private void deleteJob(SearchJobLock lock, String... dependentKinds) {
    for (String kind : dependentKinds) {
      stateIndex.deleteDocuments(stateIndex.buildQuery(kind), lock.getAttempt());
    }
    stateIndex.deleteDocument(stateIndex.getDocumentId(JOB_KIND));
  }
}
