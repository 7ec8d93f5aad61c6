package dev.spoor.cli;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.JsonSerializable;
import com.fasterxml.jackson.databind.SerializerProvider;
import com.fasterxml.jackson.databind.jsontype.TypeSerializer;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.spoor.model.Json;
import dev.spoor.pipeline.JobStatus;
import dev.spoor.state.JobStateStore;
import java.io.IOException;
import org.apache.commons.lang3.function.Failable;

/** Streams a table's parked rows into JSON, since there may be more than the heap holds. */
final class ParkedRowsJson extends JsonSerializable.Base {
  private final JobStateStore stateStore;
  private final String table;

  private ParkedRowsJson(JobStateStore stateStore, String table) {
    this.stateStore = stateStore;
    this.table = table;
  }

  /** Returns {@code status} as a tree whose serialization reads every parked row. */
  static JsonNode addAllRows(JobStatus status, JobStateStore stateStore) {
    JsonNode tree = Json.parse(Json.write(status));
    for (JsonNode table : tree.path("tables")) {
      if (table.path("parked").asLong() > table.path("parkedRows").size()) {
        ((ObjectNode) table)
            .putPOJO("parkedRows", new ParkedRowsJson(stateStore, table.path("table").asText()));
      }
    }
    return tree;
  }

  @Override
  public void serialize(JsonGenerator generator, SerializerProvider provider) throws IOException {
    generator.writeStartArray();
    stateStore.readRejectedRows(
        table,
        Failable.asConsumer(
            row -> provider.defaultSerializeValue(JobStatus.RejectedRowStatus.of(row), generator)));
    generator.writeEndArray();
  }

  @Override
  public void serializeWithType(
      JsonGenerator generator, SerializerProvider provider, TypeSerializer types)
      throws IOException {
    serialize(generator, provider);
  }
}
