package dev.spoor.state.search;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.spoor.context.IsolationBudget;
import dev.spoor.model.InvalidValue;
import dev.spoor.model.Json;
import dev.spoor.model.Key;
import dev.spoor.model.RowCodec;
import dev.spoor.search.BulkTransport.BulkItem;
import dev.spoor.search.ScrollCursor;
import dev.spoor.state.RejectedRow;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.commons.codec.digest.DigestUtils;

/** A job's rejected rows, as one document each in the state index. */
public final class SearchRejectedRowStore {
  static final String KIND = "parked";

  /** A second value of the field "kind", since the field "reason" is not indexed. */
  private static final String UNTRIED_KIND = "untried";

  private final StateIndex stateIndex;

  SearchRejectedRowStore(StateIndex stateIndex) {
    this.stateIndex = stateIndex;
  }

  public void readKeys(String table, Consumer<Key> consumer) {
    Consumer<JsonNode> hitConsumer =
        hit ->
            consumer.accept(
                hit.at("/_source/row").isTextual()
                    ? Key.decode(hit.at("/_source/row").asText())
                    : decodeKey(hit));
    ScrollCursor.scanAll(stateIndex.client, stateIndex.alias, buildQuery(table), hitConsumer);
  }

  List<RejectedRow> listRows(String table, int limit) {
    return stateIndex.findOldest(buildQuery(table), limit).stream()
        .map(SearchRejectedRowStore::decodeRow)
        .toList();
  }

  void readRows(String table, Consumer<RejectedRow> consumer) {
    Consumer<JsonNode> hitConsumer = hit -> consumer.accept(decodeRow(hit));
    ScrollCursor.scanAll(stateIndex.client, stateIndex.alias, buildQuery(table), hitConsumer);
  }

  private static RejectedRow decodeRow(JsonNode hit) {
    Instant since = Instant.parse(hit.at("/_source/since").asText());
    return new RejectedRow(decodeKey(hit).toString(), hit.at("/_source/reason").asText(), since);
  }

  public long countRows(String table) {
    return stateIndex.client.countDocuments(stateIndex.alias, buildQuery(table));
  }

  /**
   * Creates the item that stores a row's {@code error}, or deletes it if {@code error} is empty.
   * {@link #readKeys} returns {@code retryKey}.
   */
  public BulkItem createItem(
      String table, String documentId, Key key, Key retryKey, String error, long attempt) {
    Object[] idParts = {stateIndex.jobName, table, documentId};
    String id = DigestUtils.sha256Hex(RowCodec.encodeValues(idParts));
    if (error.isEmpty()) {
      return BulkItem.delete(id);
    }
    Instant now = stateIndex.client.getContext().getClock().now().truncatedTo(ChronoUnit.SECONDS);
    ObjectNode document = stateIndex.createDocument(KIND, attempt).put("table", table);
    document.put("key", key.encode()).put("reason", error).put("since", now.toString());
    if (!retryKey.equals(key)) {
      document.put("row", retryKey.encode());
    }
    if (error.startsWith(InvalidValue.UNTRIED_PREFIX)) {
      document.putArray("kind").add(KIND).add(UNTRIED_KIND);
    }
    return BulkItem.index(id, Json.write(document).getBytes(UTF_8));
  }

  /** Returns the keys of some untried rows of {@code table}, and stores them as tried. */
  public List<Key> takeUntriedKeys(String table, long attempt) {
    stateIndex.client.refreshIndex(stateIndex.alias);
    Object query = stateIndex.buildQuery(UNTRIED_KIND, StateIndex.buildTermQuery("table", table));
    List<JsonNode> hits = stateIndex.findOldest(query, IsolationBudget.UNTRIED_ROWS_PER_PULL);
    List<BulkItem> items = new ArrayList<>();
    for (JsonNode hit : hits) {
      ObjectNode document = hit.withObjectProperty("_source").put("kind", KIND);
      document.put(
          "reason",
          document.path("reason").asText().substring(InvalidValue.UNTRIED_PREFIX.length()));
      items.add(BulkItem.index(hit.path("_id").asText(), Json.write(document).getBytes(UTF_8)));
    }
    writeItems(items, attempt);
    return hits.stream().map(SearchRejectedRowStore::decodeKey).toList();
  }

  public void writeItems(List<BulkItem> items, long attempt) {
    stateIndex.writeItems(items, attempt);
  }

  /** Deletes the rows of {@code table} that were rejected before {@code attempt}. */
  public void deleteRowsBefore(String table, long attempt) {
    Object range = Map.of("range", Map.of("attempt", Map.of("lt", attempt)));
    Object query = stateIndex.buildQuery(KIND, StateIndex.buildTermQuery("table", table), range);
    stateIndex.deleteDocuments(query, attempt);
  }

  private Object buildQuery(String table) {
    return stateIndex.buildQuery(KIND, StateIndex.buildTermQuery("table", table));
  }

  private static Key decodeKey(JsonNode hit) {
    return Key.decode(hit.at("/_source/key").asText());
  }
}
