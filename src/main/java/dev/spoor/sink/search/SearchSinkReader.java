package dev.spoor.sink.search;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import dev.spoor.model.Key;
import dev.spoor.model.Row;
import dev.spoor.search.ScrollCursor;
import dev.spoor.search.SearchClient;
import dev.spoor.sink.SinkReader;
import dev.spoor.sink.TargetTable;
import dev.spoor.state.JobState;
import dev.spoor.state.TableState;
import dev.spoor.state.search.JobStateDocument;
import dev.spoor.state.search.SearchRejectedRowStore;
import dev.spoor.state.search.SearchStateStore;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Reads the current contents of a job's indexes, which are stable only under the job's lock. */
class SearchSinkReader implements SinkReader {
  static final Object MATCH_ALL = Map.of("match_all", Map.of());

  final SearchClient client;
  final SearchRejectedRowStore rejectedRows;
  final JobStateDocument jobDocument;
  final SearchSinkPlan plan;

  SearchSinkReader(SearchStateStore stateStore, JobStateDocument jobDocument, SearchSinkPlan plan) {
    this.client = stateStore.getClient();
    this.rejectedRows = stateStore.getRejectedRows();
    this.jobDocument = jobDocument;
    this.plan = plan;
  }

  /** Returns the name under which the state store keeps {@code table}. */
  static String getStateKey(TargetTable table) {
    return table.getSourceName().toString();
  }

  @Override
  public JobState getJobState() {
    return jobDocument.toJobState();
  }

  @Override
  public TableState getTableState(TargetTable table) {
    return jobDocument.getEntry(getStateKey(table)).state();
  }

  @Override
  public boolean matchesPlan() {
    return plan.matchesServer(client);
  }

  @Override
  public void scanRows(TargetTable targetTable, Consumer<Row> consumer) {
    SearchTargetTable table = plan.getTable(targetTable.getSourceName());
    ScrollCursor.scanAll(
        client,
        table.getIndexName(),
        MATCH_ALL,
        table.createHitReader(),
        hit -> consumer.accept(table.parseRow(hit)));
  }

  @Override
  public Optional<Key> findKey(TargetTable targetTable, int limit, Predicate<Key> filter) {
    SearchTargetTable table = plan.getTable(targetTable.getSourceName());
    List<Key> matches = new ArrayList<>();
    Consumer<JsonNode> consumer =
        hit -> Optional.of(table.parseKey(hit)).filter(filter).ifPresent(matches::add);
    int pageSize = Math.min(limit, ScrollCursor.PAGE_SIZE);
    try (var cursor =
        new ScrollCursor(
            client, table.getIndexName(), MATCH_ALL, pageSize, table.createHitReader(), consumer)) {
      while (matches.isEmpty() && !cursor.isDone()) {
        cursor.readNextPage();
      }
    }
    return matches.stream().findFirst();
  }

  /**
   * Pages by descending sequence number, which needs no search context on the server. Shards number
   * independently, so a range leaves the documents with its last number to the next range.
   */
  @Override
  public Optional<Key> readKeyRange(
      TargetTable targetTable, @Nullable Key cursor, int limit, Consumer<Key> consumer) {
    SearchTargetTable table = plan.getTable(targetTable.getSourceName());
    long highest = cursor == null ? Long.MAX_VALUE : (Long) requireNonNull(cursor.get(0));
    Object body =
        Map.of(
            "size", limit,
            "_source", table.listKeyFields(),
            "track_total_hits", false,
            "sort", List.of(Map.of("_seq_no", "desc")),
            "query", Map.of("range", Map.of("_seq_no", Map.of("lte", highest))));
    List<JsonNode> hits = client.searchHits(table.getIndexName(), body);
    long lowest = hits.size() < limit ? -1 : hits.get(limit - 1).at("/sort/0").asLong();
    long next = Math.min(lowest, highest - 1);
    hits.stream()
        .filter(hit -> hit.at("/sort/0").asLong() > next)
        .map(table::parseKey)
        .forEach(consumer);
    return next < 0 ? Optional.empty() : Optional.of(new Key(next));
  }

  /** A multi-get sees writes that no refresh has made visible yet. */
  @Override
  public void lookUpRows(TargetTable targetTable, List<Key> keys, Consumer<Row> consumer) {
    SearchTargetTable table = plan.getTable(targetTable.getSourceName());
    if (!keys.isEmpty()) {
      List<String> ids = keys.stream().map(table::encodeId).toList();
      ScrollCursor.fetchDocuments(
          client,
          table.getIndexName(),
          ids,
          table.createHitReader(),
          hit -> consumer.accept(table.parseRow(hit)));
    }
  }

  /** {@link SearchTargetTable#parseKey} returns an incomplete key for an irreversible id. */
  @Override
  public boolean hasReversibleKey(TargetTable table) {
    return true;
  }

  @Override
  public void readRejectedKeys(TargetTable table, Consumer<Key> consumer) {
    if (getTableState(table).rejectedRowCount() > 0) {
      rejectedRows.readKeys(getStateKey(table), consumer);
    }
  }

  @Override
  public void close() {}
}
