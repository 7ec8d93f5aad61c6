package dev.spoor.model;

import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonProperty;

/**
 * How far a target has read a log.
 *
 * @param pullNumber counts the pulls that consumed something
 * @param value the last consumed position, in a format that the source defines
 */
public record Offset(@JsonProperty("pull") long pullNumber, @JsonProperty("mark") String value) {
  public static final Offset START = new Offset(0, "");

  /** Starts the value of each offset in a server's own log. */
  public static final String SERVER_LOG_PREFIX = "log:";

  @JsonIgnore
  public boolean isOfServerLog() {
    return value.startsWith(SERVER_LOG_PREFIX);
  }
}
