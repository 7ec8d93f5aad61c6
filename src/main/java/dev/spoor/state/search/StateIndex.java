package dev.spoor.state.search;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.spoor.error.ConfigurationException;
import dev.spoor.error.StalePlanException;
import dev.spoor.io.SpillableRowBuffer;
import dev.spoor.model.Json;
import dev.spoor.model.Key;
import dev.spoor.model.Row;
import dev.spoor.search.BulkIndexer;
import dev.spoor.search.BulkTransport.BulkItem;
import dev.spoor.search.IndexMetadata;
import dev.spoor.search.ResponseStatus;
import dev.spoor.search.RestBulkTransport;
import dev.spoor.search.ScrollCursor;
import dev.spoor.search.SearchClient;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.commons.codec.digest.DigestUtils;
import org.apache.commons.lang3.ArrayUtils;
import org.jspecify.annotations.Nullable;

/** One job's documents in {@code PREFIXspoor_state}. The field "kind" gives a document's type. */
final class StateIndex {
  static final String JOB_KIND = "job";

  private static final String DEFINITION =
      """
      {"settings": {"hidden": true, "number_of_shards": 1, "auto_expand_replicas": "0-1"},
       "aliases": {"%s": {"is_hidden": true}},
       "mappings": {"dynamic": false, "properties": {"kind": {"type": "keyword"},
         "job": {"type": "keyword"}, "table": {"type": "keyword"}, "attempt": {"type": "long"}}}}""";

  /** A document, and the URL parameters that replace it only if it is unchanged. */
  record VersionedDocument(JsonNode source, String condition) {
    JobStateDocument toJobDocument() {
      return JobStateDocument.parseJson(source);
    }
  }

  final SearchClient client;
  final String jobName;
  final String alias;
  private final String name;
  private final String documentPath;
  private final String jobHash;

  StateIndex(SearchClient client, String jobName) {
    this.client = client;
    this.jobName = jobName;
    this.name = SearchStateStore.getIndexName(client);
    this.alias = IndexMetadata.getWriteAlias(name);
    this.documentPath = SearchClient.toPath(alias) + "/_doc";
    this.jobHash = DigestUtils.sha256Hex(jobName);
  }

  boolean exists() {
    String path = SearchClient.toPath(name) + "/_alias?ignore_unavailable=true";
    JsonNode index = client.sendRequest("GET", path, null).get(name);
    if (index != null && !index.path("aliases").has(alias)) {
      throw new ConfigurationException(
          "the target has an index named " + name + " that spoor did not create",
          "Use another prefix.");
    }
    return index != null;
  }

  void createIfAbsent() {
    if (!exists()) {
      client.sendRequest(
          "PUT",
          SearchClient.toPath(name),
          Json.parse(DEFINITION.formatted(alias)),
          status -> status.type().equals("resource_already_exists_exception"));
    }
  }

  /** Returns the id of the job's only document of {@code kind}. */
  String getDocumentId(String kind) {
    return kind + "-" + jobHash;
  }

  Optional<VersionedDocument> readDocument(String kind) {
    String path = documentPath + "/" + getDocumentId(kind);
    return client
        .sendRequest("GET", path, null, ResponseStatus::isNotFound)
        .map(response -> new VersionedDocument(response.path("_source"), toCondition(response)));
  }

  VersionedDocument requireJobDocument() {
    return readDocument(JOB_KIND)
        .orElseThrow(() -> new StalePlanException.LockLost("the job's state was deleted"));
  }

  /** Replaces {@code expected}, or inserts if it is null. Returns empty on a version conflict. */
  Optional<VersionedDocument> compareAndSet(
      String kind, @Nullable VersionedDocument expected, Object document) {
    String condition = expected == null ? "op_type=create" : expected.condition();
    String path = documentPath + "/" + getDocumentId(kind) + "?require_alias=true&" + condition;
    return client
        .sendRequest("PUT", path, document, status -> status.status() == 409)
        .map(body -> new VersionedDocument(Json.parse(Json.write(document)), toCondition(body)));
  }

  /** Applies {@code update} to {@code cached}, and to the latest version after each conflict. */
  VersionedDocument updateJobDocument(VersionedDocument cached, Consumer<JobStateDocument> update) {
    for (VersionedDocument expected = cached; ; expected = requireJobDocument()) {
      JobStateDocument document = expected.toJobDocument();
      update.accept(document);
      Optional<VersionedDocument> written = compareAndSet(JOB_KIND, expected, document);
      if (written.isPresent()) {
        return written.get();
      }
    }
  }

  /** Inserts {@code document} under a generated id. */
  void addDocument(Object document) {
    client.sendRequest("POST", documentPath + "?require_alias=true&refresh=true", document);
  }

  void deleteDocument(String id) {
    String path = documentPath + SearchClient.toPath(id) + "?refresh=true";
    client.sendRequest("DELETE", path, null, ResponseStatus::isNotFound);
  }

  /** Deletes the documents that match {@code query}, with {@code attempt} as the version. */
  void deleteDocuments(Object query, long attempt) {
    try (SpillableRowBuffer ids = new SpillableRowBuffer()) {
      ScrollCursor.scanAll(
          client, alias, query, hit -> ids.accept(new Key(hit.path("_id").asText())));
      Function<Row, BulkItem> toDelete = id -> BulkItem.delete(String.valueOf(id.get(0)));
      ids.forEachBatch(batch -> writeItems(batch.stream().map(toDelete).toList(), attempt));
    }
  }

  void writeItems(List<BulkItem> items, long attempt) {
    BulkIndexer indexer = new BulkIndexer(client, new RestBulkTransport(client), attempt);
    items.forEach(item -> indexer.addItem(alias, item, this::checkWritten));
    indexer.flush();
  }

  private void checkWritten(String error) {
    if (!error.isEmpty()) {
      throw client.createError(500, "cannot write to " + name + ": " + error);
    }
  }

  private static String toCondition(JsonNode response) {
    String sequenceCondition = "if_seq_no=" + response.path("_seq_no").asLong();
    return sequenceCondition + "&if_primary_term=" + response.path("_primary_term").asLong();
  }

  /** Builds a query for the job's documents of {@code kind} that match all {@code filters}. */
  Object buildQuery(String kind, Object... filters) {
    Object[] terms = {buildTermQuery("kind", kind), buildTermQuery("job", jobName)};
    return Map.of("bool", Map.of("filter", ArrayUtils.addAll(terms, filters)));
  }

  static Object buildTermQuery(String field, String value) {
    return Map.of("term", Map.of(field, value));
  }

  /** Creates a document with the fields that {@link #buildQuery} and {@link #findOldest} use. */
  ObjectNode createDocument(String kind, long attempt) {
    return createDocument(kind).put("job", jobName).put("attempt", attempt);
  }

  static ObjectNode createDocument(String kind) {
    ObjectNode document = JsonNodeFactory.instance.objectNode();
    return document.put("format", IndexMetadata.FORMAT_VERSION).put("kind", kind);
  }

  /** Returns up to {@code limit} hits, oldest first, as of the last refresh. */
  List<JsonNode> findOldest(Object query, int limit) {
    return client.searchHits(
        alias, Map.of("query", query, "size", limit, "sort", List.of("attempt")));
  }
}
