package capture;

import io.debezium.engine.DebeziumEngine;
import io.debezium.engine.format.Json;
import java.io.FileReader;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.Properties;
import java.util.StringJoiner;

/**
 * Runs the connector of connector.properties, and writes each event to events.tsv: its topic, key and
 * value, and then the name and the value of each header.
 */
final class Capture {
  public static void main(String[] args) throws Exception {
    Properties properties = new Properties();
    properties.load(new FileReader("connector.properties"));
    PrintStream out = new PrintStream("events.tsv", StandardCharsets.UTF_8);
    DebeziumEngine.create(Json.class, Json.class, Json.class)
        .using(properties)
        .using((success, message, error) -> { if (error != null) error.printStackTrace(); })
        .notifying(
            event -> {
              StringJoiner line = new StringJoiner("\t").add(event.destination()).add(event.key()).add(event.value());
              event.<String>headers().stream()
                  .filter(header -> header.getKey().endsWith("key"))
                  .forEach(header -> line.add(header.getKey()).add(header.getValue()));
              out.println(line);
            })
        .build()
        .run();
  }
}
