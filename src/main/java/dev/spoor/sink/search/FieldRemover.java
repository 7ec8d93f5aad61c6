package dev.spoor.sink.search;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.BinaryNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.spoor.search.BulkIndexer;
import dev.spoor.search.BulkTransport.BulkItem;
import dev.spoor.search.IndexMetadata;
import dev.spoor.search.RestBulkTransport;
import dev.spoor.search.ScrollCursor;
import dev.spoor.search.SearchClient;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Removes the {@code fields} from the documents of an index that cannot be rebuilt. */
record FieldRemover(SearchClient client, List<String> fields) {
  private static final JsonFactory JSON_FACTORY = new JsonFactory();

  /** Writes each document that has one of the fields again, with the external {@code version}. */
  void rewriteDocuments(String index, long version) {
    var indexer = new BulkIndexer(client, new RestBulkTransport(client), version);
    ScrollCursor.scanAll(
        client,
        index,
        Map.of("match_all", Map.of()),
        this::readHit,
        hit -> {
          if (hit.get("_source") instanceof BinaryNode source) {
            indexer.addItem(
                IndexMetadata.getWriteAlias(index),
                BulkItem.index(hit.path("_id").asText(), source.binaryValue()),
                error -> checkWritten(index, error));
          }
        });
    indexer.flush();
    client.refreshIndex(index);
  }

  private void checkWritten(String index, String error) {
    if (!error.isEmpty()) {
      throw client.createError(400, "cannot remove " + fields + " from " + index + ": " + error);
    }
  }

  /** Returns the hit's {@code _id}, and its new {@code _source} as bytes if that differs. */
  private JsonNode readHit(JsonParser json) throws IOException {
    ObjectNode hit = JsonNodeFactory.instance.objectNode();
    for (String name = json.nextFieldName(); name != null; name = json.nextFieldName()) {
      json.nextToken();
      if (name.equals("_source")) {
        copyOtherFields(json).ifPresent(source -> hit.put("_source", source));
      } else {
        hit.set(name, json.readValueAsTree());
      }
    }
    return hit;
  }

  /** Returns empty if the object has none of the fields. A tree would not keep a number's text. */
  private Optional<byte[]> copyOtherFields(JsonParser json) throws IOException {
    var bytes = new ByteArrayOutputStream();
    boolean hasField = false;
    try (JsonGenerator copy = JSON_FACTORY.createGenerator(bytes)) {
      copy.writeStartObject();
      for (int depth = 1; depth > 0; ) {
        JsonToken token = json.nextToken();
        if (depth == 1 && token == JsonToken.FIELD_NAME && fields.contains(json.currentName())) {
          json.nextToken();
          json.skipChildren();
          hasField = true;
        } else if (token.isNumeric()) {
          copy.writeNumber(json.getText());
        } else {
          copy.copyCurrentEvent(json);
          depth += token.isStructStart() ? 1 : token.isStructEnd() ? -1 : 0;
        }
      }
    }
    return hasField ? Optional.of(bytes.toByteArray()) : Optional.empty();
  }
}
