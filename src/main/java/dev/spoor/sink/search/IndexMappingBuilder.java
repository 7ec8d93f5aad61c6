package dev.spoor.sink.search;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.spoor.model.Column;
import dev.spoor.model.Json;
import dev.spoor.model.JsonRowSerializer;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/** Builds index settings and mappings that accept every value of a table's columns. */
final class IndexMappingBuilder {
  private static final String NOT_INDEXED = "{\"type\": \"object\", \"enabled\": false}";
  private static final String TEXT =
      "{\"type\": \"text\", \"fields\": {\"keyword\": {\"type\": \"keyword\", \"ignore_above\": 256}}}";

  /** Lucene limits a term to 32,766 bytes. */
  private static final String KEYWORD = "{\"type\": \"keyword\", \"ignore_above\": 8191}";

  /** A malformed value, such as NaN, stays in {@code _source} and is not indexed. */
  private static final String LONG = "{\"type\": \"long\", \"ignore_malformed\": true}";

  private static final String DOUBLE = "{\"type\": \"double\", \"ignore_malformed\": true}";
  private static final String DATE =
      """
      {"type": "date", "ignore_malformed": true,
       "format": "strict_date_optional_time||uuuu-MM-dd HH:mm:ss[.SSSSSS][.SSS][XXX]"}""";

  private IndexMappingBuilder() {}

  /** Returns the body of a create-index request, with the user's {@code overrides} merged in. */
  static ObjectNode buildDefinition(List<Column> columns, JsonNode overrides) {
    ObjectNode definition = JsonNodeFactory.instance.objectNode();
    ObjectNode mappings = definition.putObject("mappings").put("dynamic", false);
    mappings.set("properties", buildProperties(columns, true));
    ObjectNode settings = definition.putObject("settings");
    // The version of a deleted document keeps a delayed request from recreating it.
    settings.put("index.gc_deletes", "10m");
    settings.put("index.mapping.total_fields.limit", 1000 + 4 * countFields(columns));
    settings.put("index.mapping.depth.limit", 100);
    flattenSettings("", overrides.path("settings"), settings);
    mergeMappings(mappings, overrides.path("mappings"));
    return definition;
  }

  private static int countFields(List<Column> columns) {
    return columns.stream().mapToInt(column -> 1 + countFields(column.nestedColumns())).sum();
  }

  private static ObjectNode buildProperties(List<Column> columns, boolean isRoot) {
    ObjectNode properties = JsonNodeFactory.instance.objectNode();
    List<String> names = new JsonRowSerializer(columns, isRoot).getFieldNames();
    for (int i = 0; i < names.size(); i++) {
      properties.set(names.get(i), buildField(columns.get(i)));
    }
    return properties;
  }

  private static JsonNode buildField(Column column) {
    List<Column> parts = column.nestedColumns();
    if (!parts.isEmpty() && parts.get(0).name().isEmpty()) {
      return buildField(parts.get(0));
    } else if (!parts.isEmpty()) {
      ObjectNode field = JsonNodeFactory.instance.objectNode().put("type", "object");
      return field.set("properties", buildProperties(parts, false));
    }
    String declared = column.type().declared();
    return Json.parse(
        switch (column.getCategory()) {
          case BOOLEAN -> "{\"type\": \"boolean\"}";
          case INTEGER -> LONG;
          case DECIMAL, DOUBLE, FLOAT -> DOUBLE;
          case BINARY, BITS ->
              column.type().dialectName().equals("sqlite") ? NOT_INDEXED : "{\"type\": \"binary\"}";
          case DATE, TIMESTAMP, INSTANT -> DATE;
          case TEXT, ANY -> TEXT;
          case TIME, UUID, ENUM, ARRAY, OTHER -> KEYWORD;
          case JSON ->
              declared.matches("(smallint|integer|bigint)\\[]")
                  ? LONG
                  : declared.matches("(text|uuid|character.*)\\[]") ? TEXT : NOT_INDEXED;
        });
  }

  /** A setting's name can have the prefix {@code index} or not, and be dotted or nested. */
  private static void flattenSettings(String name, JsonNode value, ObjectNode settings) {
    if (value.isObject()) {
      String prefix = name.isEmpty() ? "" : name + ".";
      value.forEachEntry((key, child) -> flattenSettings(prefix + key, child, settings));
    } else if (!name.isEmpty()) {
      settings.set(name.startsWith("index.") ? name : "index." + name, value);
    }
  }

  /** A field whose type is overridden keeps only its properties, if the new type can have any. */
  private static void mergeMappings(ObjectNode generated, JsonNode overrides) {
    JsonNode type = overrides.path("type");
    if (type.isTextual() && (!type.equals(generated.path("type")) || generated.has("enabled"))) {
      generated.retain(type.asText().matches("object|nested") ? List.of("properties") : List.of());
    } else if (overrides.has("properties") && generated.path("enabled").isBoolean()) {
      generated.remove("enabled");
    }
    for (Map.Entry<String, JsonNode> entry : overrides.properties()) {
      if (generated.get(entry.getKey()) instanceof ObjectNode child
          && entry.getValue().isObject()) {
        mergeMappings(child, entry.getValue());
      } else {
        generated.set(entry.getKey(), entry.getValue().deepCopy());
      }
    }
  }
}
