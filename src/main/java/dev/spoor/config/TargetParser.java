package dev.spoor.config;

import dev.spoor.error.ConfigurationException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/** Parses a job's {@code target}, with the keys {@code state} and {@code batch} of an endpoint. */
final class TargetParser {
  private static final List<String> LONG_FORM_KEYS = List.of("uri", "format");

  private TargetParser() {}

  static ConnectionUri parseTarget(YamlNode root, Map<String, YamlNode> keys, Path directory) {
    YamlNode target = keys.get("target");
    if (target == null) {
      throw root.createError("the job has no target", "Add a line like target: shop.db");
    }
    YamlNode state = keys.get("state");
    YamlNode batch = keys.get("batch");
    ConnectionUri address =
        target.isMap()
            ? parseLongForm(target, directory).toTarget()
            : parseValue(target, text -> ConnectionUri.parseTarget(text, directory));
    EndpointConfig endpoint = address.endpoint().orElse(null);
    if (batch != null && (endpoint == null || !endpoint.getScheme().equals("direct"))) {
      throw batch.createError("batch is only for a direct: target", "Remove it.");
    } else if (endpoint == null) {
      if (state != null) {
        throw state.createError(
            "state is only for an endpoint target",
            "Remove it: a database or a search server holds the job's state itself. Write a webhook like target: { uri: \"https://host/path\" }.");
      }
      return address;
    }
    return new EndpointConfig(
            endpoint.uri(),
            endpoint.format(),
            batch != null && batch.asChoice(List.of("true", "false")).equals("true"),
            Optional.ofNullable(state)
                .map(node -> parseValue(node, text -> ConnectionUri.parse(text, directory))),
            directory)
        .toTarget();
  }

  private static EndpointConfig parseLongForm(YamlNode target, Path directory) {
    Map<String, YamlNode> keys = target.asMap(LONG_FORM_KEYS);
    YamlNode uri = keys.get("uri");
    if (uri == null) {
      throw target.createError(
          "the target has no uri", "Write it like { uri: \"https://host/path\", format: json }.");
    }
    EndpointConfig endpoint = parseValue(uri, text -> EndpointConfig.of(text, directory));
    YamlNode format = keys.get("format");
    if (format == null || format.asChoice(List.of("json", "debezium")).equals("json")) {
      return endpoint;
    } else if (endpoint.getScheme().equals("direct")) {
      throw format.createError("a direct: target gets rows as maps, not as text", "Remove format.");
    }
    return new EndpointConfig(
        endpoint.uri(), EndpointConfig.Format.DEBEZIUM, false, Optional.empty(), directory);
  }

  /** Adds the file and line of {@code node} to an error of {@code parser}. */
  static <T> T parseValue(YamlNode node, Function<String, T> parser) {
    String text = node.asText();
    try {
      return parser.apply(text);
    } catch (ConfigurationException e) {
      throw new ConfigurationException(node.getOrigin(), String.valueOf(e.getMessage()), e);
    }
  }
}
