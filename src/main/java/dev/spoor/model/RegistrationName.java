package dev.spoor.model;

import java.util.LinkedHashMap;
import java.util.Map;

/**
 * The name of a row of {@code spoor_tables}, such as {@code sale} or {@code sale {"shop":"north"}}.
 * Jobs that share a table each register their own part of it. The text is a stored format.
 */
public record RegistrationName(String table, Map<String, String> discriminator) {
  /** The length of {@code spoor_tables.name}. */
  public static final int MAX_LENGTH = 200;

  public static RegistrationName parseName(String name) {
    int end = name.indexOf(" {\"");
    if (end < 0 || !name.endsWith("\"}")) {
      return new RegistrationName(name, Map.of());
    }
    Map<String, String> discriminator = new LinkedHashMap<>();
    Json.parse(name.substring(end + 1))
        .forEachEntry((column, value) -> discriminator.put(column, value.asText()));
    return new RegistrationName(name.substring(0, end), discriminator);
  }

  public String formatName() {
    return discriminator.isEmpty() ? table : table + " " + Json.write(discriminator);
  }
}
