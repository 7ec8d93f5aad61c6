package dev.spoor.source.kafka;

import static java.util.stream.Collectors.joining;

import dev.spoor.config.EndpointConfig;
import dev.spoor.error.ConfigurationException;
import dev.spoor.model.TableName;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The topics that a source's URI names, and the table of each. */
final class TopicPattern {
  /** The tables of these schemas land in the target's default schema. */
  static final List<String> DEFAULT_SCHEMAS = List.of("public", "dbo");

  private final String path;
  private final Pattern pattern;

  TopicPattern(EndpointConfig source) {
    this.path = source.getPath();
    String[] parts = path.split(Pattern.quote(EndpointConfig.TABLE_PLACEHOLDER), -1);
    if (parts.length > 2 || !String.join("t", parts).matches("[\\w.-]{1,249}")) {
      throw new ConfigurationException(
          "the source does not name its topics",
          "Write it like kafka:shop.{table}?brokers=host:9092, with at most one {table} and the characters A-Z a-z 0-9 . _ -");
    }
    this.pattern = Pattern.compile(Stream.of(parts).map(Pattern::quote).collect(joining("(.+)")));
  }

  boolean matches(String topic) {
    return pattern.matcher(topic).matches();
  }

  /**
   * Returns what {@code {table}} matches in {@code topic}; without one, the topic's last segment.
   */
  String extractName(String topic) {
    Matcher matcher = pattern.matcher(topic);
    return matcher.matches() && matcher.groupCount() > 0
        ? matcher.group(1)
        : topic.substring(topic.lastIndexOf('.') + 1);
  }

  TableName toTableName(String topic) {
    String name = extractName(topic);
    int period = name.lastIndexOf('.');
    if (period <= 0 || period == name.length() - 1) {
      return TableName.of(name);
    }
    String schema = name.substring(0, period);
    return new TableName(
        DEFAULT_SCHEMAS.contains(schema) ? "" : schema.replace('.', '_'),
        name.substring(period + 1));
  }

  @Override
  public String toString() {
    return path;
  }
}
