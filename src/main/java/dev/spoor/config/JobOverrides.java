package dev.spoor.config;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import dev.spoor.model.Json;
import java.util.List;

/** The options of a job without a job file, which the target stores for later commands. */
public record JobOverrides(
    @JsonProperty("tables") List<String> tables,
    @JsonProperty("noInstall") boolean noInstall,
    @JsonProperty("log") CaptureConfig capture,
    @JsonProperty("schema")
        @JsonInclude(JsonInclude.Include.NON_EMPTY)
        @JsonSetter(nulls = Nulls.AS_EMPTY)
        String schemaMode) {
  public static final JobOverrides NONE =
      new JobOverrides(List.of(), false, CaptureConfig.NONE, "");

  /** Returns these options, with those of {@code storedJson} for the ones that are unset. */
  public JobOverrides withDefaults(String storedJson) {
    if (storedJson.isEmpty()) {
      return this;
    }
    JobOverrides defaults = Json.read(storedJson, JobOverrides.class);
    return new JobOverrides(
        tables.isEmpty() ? defaults.tables : tables,
        noInstall || defaults.noInstall,
        capture.withDefaults(defaults.capture),
        schemaMode.isEmpty() ? defaults.schemaMode : schemaMode);
  }

  /** Returns these options with {@code kind} as the log; an empty one is unset. */
  public JobOverrides withLog(String kind) {
    return new JobOverrides(
        tables,
        noInstall,
        new CaptureConfig(
            kind, capture.branch(), capture.history(), capture.since(), capture.pulls()),
        schemaMode);
  }

  public String toJson() {
    return equals(NONE) ? "" : Json.write(this);
  }
}
