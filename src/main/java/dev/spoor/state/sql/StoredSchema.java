package dev.spoor.state.sql;

import com.fasterxml.jackson.databind.JsonNode;
import dev.spoor.error.CorruptStateException;
import dev.spoor.model.Json;
import dev.spoor.model.ValueConversionException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * The schema that spoor last derived from a source table, stored in {@code spoor_tables.shape}.
 *
 * @param columns the declared type that spoor chose for each written column, in column order
 * @param requiresFullComparison whether steps have generated keys
 */
public record StoredSchema(
    List<String> key,
    Map<String, String> columns,
    boolean requiresFullComparison,
    Provenance provenance) {
  public static final StoredSchema NONE =
      new StoredSchema(List.of(), Map.of(), false, Provenance.UNRECORDED);

  public StoredSchema withColumns(Map<String, String> newColumns) {
    return new StoredSchema(key, newColumns, requiresFullComparison, provenance);
  }

  public StoredSchema withFullComparison() {
    return new StoredSchema(key, columns, true, provenance);
  }

  public StoredSchema withProvenance(Provenance newProvenance) {
    return new StoredSchema(key, columns, requiresFullComparison, newProvenance);
  }

  static StoredSchema parseJson(String json) {
    try {
      return fromJson(Json.parse(json));
    } catch (ValueConversionException | IllegalArgumentException e) {
      throw new CorruptStateException(StoredSchema.class);
    }
  }

  private static StoredSchema fromJson(JsonNode json) {
    Map<String, String> columns = new LinkedHashMap<>();
    json.path("columns")
        .forEach(
            pair -> columns.put(pair.path(0).asText().intern(), pair.path(1).asText().intern()));
    return new StoredSchema(
        json.path("key").valueStream().map(JsonNode::asText).toList(),
        columns,
        json.path("whole").asBoolean(),
        Provenance.fromJson(json.path("provenance")));
  }

  /** The result is compared as text in SQL, so the order of its keys is part of the format. */
  public String toJson() {
    Map<String, Object> json = new TreeMap<>(Map.of("key", key, "whole", requiresFullComparison));
    json.put("columns", columns.keySet().stream().map(c -> List.of(c, columns.get(c))).toList());
    json.put("provenance", provenance.toJson());
    return Json.write(json);
  }
}
