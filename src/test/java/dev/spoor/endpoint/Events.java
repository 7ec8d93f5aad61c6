package dev.spoor.endpoint;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import dev.spoor.model.Json;
import dev.spoor.testing.CliFixture;
import dev.spoor.testing.TestDatabase;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Consumes events of the format {@code json}. */
final class Events {
  private Events() {}

  static List<JsonNode> readEvents(CliFixture cli, String file) {
    return cli.readFile(file).lines().map(Json::parse).toList();
  }

  /** Returns the rows that {@code events} leave, and asserts that each key's positions rise. */
  static List<String> rebuildRows(List<JsonNode> events) {
    Map<JsonNode, String> rows = new HashMap<>();
    Map<JsonNode, Long> positions = new HashMap<>();
    for (JsonNode event : events) {
      JsonNode key =
          event.has("occurrence")
              ? JsonNodeFactory.instance
                  .arrayNode()
                  .add(event.get("row"))
                  .add(event.get("occurrence"))
              : event.get("key");
      long position = event.get("position").asLong();
      assertThat(position).isGreaterThanOrEqualTo(positions.getOrDefault(key, 0L));
      positions.put(key, position);
      if (event.get("action").asText().equals("d")) {
        rows.remove(key);
      } else {
        rows.put(key, event.get("row").valueStream().map(JsonNode::asText).collect(joining("|")));
      }
    }
    return List.copyOf(rows.values());
  }

  static void assertRebuilds(List<JsonNode> events, TestDatabase source, String table) {
    assertThat(rebuildRows(events).stream().sorted().toList())
        .isEqualTo(source.queryRows("select * from " + table).stream().sorted().toList());
  }

  /** Returns each event as its action and its key. */
  static List<String> summarizeEvents(List<JsonNode> events) {
    return events.stream()
        .map(event -> event.get("action").asText() + " " + event.get("key"))
        .toList();
  }
}
