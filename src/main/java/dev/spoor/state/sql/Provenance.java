package dev.spoor.state.sql;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;

/**
 * Where the values of a target table came from. It is stored in {@code spoor_tables.shape}.
 *
 * @param sourceColumns every column of the source table, in order; empty if it was not recorded
 * @param origins the source column of each target column, also of those that are no longer written
 * @param softDeleteColumn the last column that {@code deletes: mark} named, or empty
 * @param whereHash the hash of the table's {@code where}, or empty if it has none
 */
public record Provenance(
    List<String> sourceColumns,
    Map<String, String> origins,
    String softDeleteColumn,
    String whereHash,
    Retention retention) {
  static final Provenance UNRECORDED =
      new Provenance(List.of(), Map.of(), "", "", Retention.UNKNOWN);

  /** Whether the table can hold rows that the source has deleted. The names are stored. */
  public enum Retention {
    NONE,
    /** The job keeps deleted rows. */
    RETAINED,
    /** The job applies deletes now, and the table has not been compared since that edit. */
    UNCHECKED,
    /** The job applies deletes now, and the earlier delete policy was not recorded. */
    UNKNOWN;

    public boolean needsCheck() {
      return this == UNCHECKED || this == UNKNOWN;
    }
  }

  static Provenance fromJson(JsonNode json) {
    if (json.isMissingNode()) {
      return UNRECORDED;
    }
    Map<String, String> origins = new TreeMap<>();
    json.path("origins")
        .forEachEntry((column, origin) -> origins.put(column, origin.asText().intern()));
    return new Provenance(
        json.path("sourceColumns").valueStream().map(name -> name.asText().intern()).toList(),
        origins,
        json.path("markColumn").asText(),
        json.path("whereHash").asText(),
        Retention.valueOf(json.path("retention").asText().toUpperCase(Locale.ROOT)));
  }

  Map<String, Object> toJson() {
    return new TreeMap<>(
        Map.of(
            "sourceColumns", sourceColumns,
            "origins", new TreeMap<>(origins),
            "markColumn", softDeleteColumn,
            "whereHash", whereHash,
            "retention", retention.name().toLowerCase(Locale.ROOT)));
  }

  public boolean isRecorded() {
    return !sourceColumns.isEmpty();
  }

  public Provenance withRetention(Retention newRetention) {
    return new Provenance(sourceColumns, origins, softDeleteColumn, whereHash, newRetention);
  }

  public Provenance withOrigins(Map<String, String> newOrigins) {
    return new Provenance(sourceColumns, newOrigins, softDeleteColumn, whereHash, retention);
  }
}
