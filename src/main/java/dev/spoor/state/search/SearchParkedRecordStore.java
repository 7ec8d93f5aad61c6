package dev.spoor.state.search;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.spoor.model.Json;
import dev.spoor.model.Key;
import dev.spoor.model.RowCodec;
import dev.spoor.model.partition.ParkedRecord;
import dev.spoor.search.BulkTransport.BulkItem;
import dev.spoor.search.ScrollCursor;
import dev.spoor.state.ParkedRecordReader;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import org.apache.commons.lang3.ArrayUtils;

/** The parked records of one table, as documents that {@link SearchRejectedRowStore} can list. */
public final class SearchParkedRecordStore implements ParkedRecordReader {
  private final StateIndex stateIndex;
  private final String table;

  SearchParkedRecordStore(StateIndex stateIndex, String table) {
    this.stateIndex = stateIndex;
    this.table = table;
  }

  public String getAlias() {
    return stateIndex.alias;
  }

  public String getDocumentId(long id) {
    return stateIndex.getDocumentId(
        SearchRejectedRowStore.KIND + "-" + RowCodec.hashText(table) + "-" + id);
  }

  @Override
  public List<ParkedRecord> readRecords(Collection<Long> ids) {
    List<ParkedRecord> records = new ArrayList<>();
    ScrollCursor.fetchDocuments(
        stateIndex.client,
        stateIndex.alias,
        ids.stream().map(this::getDocumentId).toList(),
        hit -> records.add(parseRecord(hit)));
    return records;
  }

  /** The field {@code attempt} indexes the ids. */
  @Override
  public List<ParkedRecord> readPage(long afterId, int limit) {
    stateIndex.client.refreshIndex(stateIndex.alias);
    Object range = Map.of("range", Map.of("attempt", Map.of("gt", afterId)));
    return stateIndex.findOldest(buildQuery(range), limit).stream()
        .filter(hit -> hit.path("_source").has("record"))
        .map(SearchParkedRecordStore::parseRecord)
        .toList();
  }

  private static ParkedRecord parseRecord(JsonNode hit) {
    return Json.read(hit.at("/_source/record").asText(), ParkedRecord.class);
  }

  public void updateRecords(
      String topic, List<ParkedRecord> saved, Collection<Long> deletedIds, long version) {
    List<BulkItem> items = new ArrayList<>();
    deletedIds.forEach(id -> items.add(BulkItem.delete(getDocumentId(id))));
    String now =
        stateIndex.client.getContext().getClock().now().truncatedTo(ChronoUnit.SECONDS).toString();
    for (ParkedRecord record : saved) {
      ObjectNode document =
          stateIndex
              .createDocument(SearchRejectedRowStore.KIND, record.id())
              .put("table", table)
              .put("since", now);
      document
          .put("key", new Key(record.key()).encode())
          .put("reason", record.formatReason(topic))
          .put("record", Json.write(record));
      items.add(BulkItem.index(getDocumentId(record.id()), Json.write(document).getBytes(UTF_8)));
    }
    stateIndex.writeItems(items, version);
  }

  public void deleteAllRecords(long version) {
    stateIndex.deleteDocuments(buildQuery(), version);
  }

  private Object buildQuery(Object... filters) {
    return stateIndex.buildQuery(
        SearchRejectedRowStore.KIND,
        ArrayUtils.add(filters, StateIndex.buildTermQuery("table", table)));
  }
}
