package dev.spoor.model.debezium;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.spoor.model.Operation;
import dev.spoor.model.RowCodec;
import dev.spoor.model.TableName;
import dev.spoor.model.partition.EventIdentity;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;

/** The parts of a change event around its row. */
public final class DebeziumEnvelope {
  static final String SOURCE_SCHEMA_NAME = "dev.spoor.Source";

  // The fields of `source` that identify an event without a key.
  static final String PRODUCER = "producer";
  static final String ROW_HASH = "row_hash";
  static final String OCCURRENCE = "occurrence";
  static final String UNCONFIRMED = "unconfirmed";

  private DebeziumEnvelope() {}

  /** Returns the prefix of the names of a table's schemas, which is a valid Avro namespace. */
  public static String buildNamespace(String jobName, TableName table) {
    return Stream.of(jobName, table.schema(), table.table())
        .filter(part -> !part.isEmpty())
        .map(DebeziumEnvelope::encodeAvroName)
        .collect(joining("."));
  }

  private static String encodeAvroName(String name) {
    return name.matches("[A-Za-z_]\\w*")
        ? name
        : "_" + name.replaceAll("\\W", "_") + "_" + RowCodec.hashText(name).substring(0, 8);
  }

  public static String getOperationCode(Operation operation, boolean isLoad) {
    return operation == Operation.INSERT ? (isLoad ? "r" : "c") : operation.getCode();
  }

  public static ObjectNode buildSchema(String namespace, DebeziumStruct row, boolean hasKey) {
    ObjectNode source =
        buildStruct(
            SOURCE_SCHEMA_NAME,
            List.of(
                buildField("connector", "string", false),
                buildField("name", "string", false),
                buildField("ts_ms", "int64", false),
                buildField("snapshot", "string", true),
                buildField("schema", "string", true),
                buildField("table", "string", false),
                buildField("position", "int64", false)));
    if (!hasKey) {
      source
          .withArrayProperty("fields")
          .add(buildField(PRODUCER, "int64", true))
          .add(buildField(ROW_HASH, "int64", true))
          .add(buildField(OCCURRENCE, "int64", true))
          .add(buildField(UNCONFIRMED, "boolean", true));
    }
    return buildStruct(
        namespace + ".Envelope",
        List.of(
            row.buildSchema().put("optional", true).put("field", "before"),
            row.buildSchema().put("optional", true).put("field", "after"),
            source.put("field", "source"),
            buildField("op", "string", false),
            buildField("ts_ms", "int64", true)));
  }

  /** Returns the value of the field {@code source}. */
  public static ObjectNode buildSource(
      String jobName, TableName table, boolean isSnapshot, long position, Instant time) {
    return JsonNodeFactory.instance
        .objectNode()
        .put("connector", "spoor")
        .put("name", jobName)
        .put("ts_ms", time.toEpochMilli())
        .put("snapshot", String.valueOf(isSnapshot))
        .put("schema", table.schema().isEmpty() ? null : table.schema())
        .put("table", table.table())
        .put("position", position);
  }

  /** Adds {@code identity} to a result of {@link #buildSource}. */
  public static ObjectNode addIdentity(ObjectNode source, EventIdentity.Occurrence identity) {
    return source
        .put(PRODUCER, identity.producerId())
        .put(ROW_HASH, identity.rowHash())
        .put(OCCURRENCE, identity.number())
        .put(UNCONFIRMED, identity.isUnconfirmed());
  }

  static ObjectNode buildStruct(String name, List<ObjectNode> fields) {
    ObjectNode struct = buildType("struct", false).put("name", name);
    struct.putArray("fields").addAll(fields);
    return struct;
  }

  static ObjectNode buildField(String name, String type, boolean optional) {
    return buildType(type, optional).put("field", name);
  }

  static ObjectNode buildType(String type, boolean optional) {
    return JsonNodeFactory.instance.objectNode().put("type", type).put("optional", optional);
  }
}
