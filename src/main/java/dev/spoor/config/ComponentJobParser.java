package dev.spoor.config;

import dev.spoor.error.ConfigurationException;
import dev.spoor.model.Json;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.UnaryOperator;

/** Parses the job of a {@code spoor:} endpoint: its optional file, overridden by its options. */
public final class ComponentJobParser {
  private final Map<String, YamlNode> keys = new LinkedHashMap<>();

  /** Adds the keys of the job file {@code fileName}. {@code placeholders} expands each string. */
  public void addFile(String fileName, String text, UnaryOperator<String> placeholders) {
    keys.putAll(YamlNode.parse(fileName, text, placeholders).asMap(JobFileParser.JOB_KEYS));
  }

  /**
   * Returns the job {@code name}, with paths relative to {@code directory}.
   *
   * @param options job keys with their values, in which Camel has resolved the placeholders
   */
  public JobConfig parseJob(String name, Map<String, Object> options, Path directory) {
    YamlNode root = YamlNode.parse("spoor:" + name, Json.write(options), UnaryOperator.identity());
    keys.putAll(root.asMap(JobFileParser.JOB_KEYS));
    if (!keys.containsKey("source")) {
      throw new ConfigurationException(
          "spoor:" + name + " has no source",
          "Add ?source=ADDRESS or ?source=#BEAN, or write routes/jobs/" + name + ".yaml.");
    }
    return JobFileParser.parseJob(name, root, keys, directory);
  }
}
