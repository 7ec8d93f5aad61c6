package dev.spoor.monitoring;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.List;

/**
 * Something that an operator should know or fix. It holds no row value, key or password.
 *
 * @param table the source table, or empty for the whole job
 */
record Problem(
    @JsonProperty("severity") Severity severity,
    @JsonProperty("table") String table,
    @JsonProperty("cause") String cause,
    @JsonProperty("actions") List<Action> actions) {
  /** From the most to the least severe. */
  enum Severity {
    @JsonProperty("error")
    ERROR,
    @JsonProperty("warning")
    WARNING,
    @JsonProperty("info")
    INFO
  }

  /** A shell command, and what it is for. */
  record Action(@JsonProperty("purpose") String purpose, @JsonProperty("command") String command) {}
}
