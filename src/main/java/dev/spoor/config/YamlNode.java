package dev.spoor.config;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.spoor.error.ConfigurationException;
import dev.spoor.model.Json;
import dev.spoor.model.ValueFormatter;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;
import org.apache.commons.lang3.StringUtils;
import org.snakeyaml.engine.v2.api.LoadSettings;
import org.snakeyaml.engine.v2.api.lowlevel.Compose;
import org.snakeyaml.engine.v2.exceptions.Mark;
import org.snakeyaml.engine.v2.exceptions.MarkedYamlEngineException;
import org.snakeyaml.engine.v2.exceptions.YamlEngineException;
import org.snakeyaml.engine.v2.nodes.MappingNode;
import org.snakeyaml.engine.v2.nodes.Node;
import org.snakeyaml.engine.v2.nodes.NodeTuple;
import org.snakeyaml.engine.v2.nodes.ScalarNode;
import org.snakeyaml.engine.v2.nodes.SequenceNode;
import org.snakeyaml.engine.v2.nodes.Tag;
import org.snakeyaml.engine.v2.schema.CoreSchema;

/** A node of a job file, with its line number. Each accessor rejects a node of another type. */
final class YamlNode {
  private static final int MAX_KEY_LENGTH = 1024;

  private final String file;
  private final String key;
  private final int line;
  private final Node node;
  private final UnaryOperator<String> placeholders;

  private YamlNode(
      String file, String key, int line, Node node, UnaryOperator<String> placeholders) {
    this.file = file;
    this.key = key;
    this.line = line;
    this.node = node;
    this.placeholders = placeholders;
  }

  static YamlNode parse(String file, String text, UnaryOperator<String> placeholders) {
    YamlLimits.validate(file, text);
    try {
      Node root =
          new Compose(LoadSettings.builder().setSchema(new CoreSchema()).build())
              .composeString(text)
              .orElseThrow(
                  () ->
                      new ConfigurationException(
                          file + ":1: the job is empty", "Give it a source and a target."));
      return new YamlNode(file, "a job", 1, root, placeholders);
    } catch (MarkedYamlEngineException e) {
      // The parser's own message quotes the line, which may hold a password.
      String problem = StringUtils.abbreviate(e.getProblem(), 200);
      throw new ConfigurationException(
          file + ":" + getLineNumber(e.getProblemMark()) + ": broken YAML: " + problem,
          describeSyntaxFix(text));
    } catch (YamlEngineException e) {
      throw new ConfigurationException(
          file + ": broken YAML: " + e.getMessage(), "Save the job as plain UTF-8 text.");
    }
  }

  /** Text that is pasted from a web page often has no-break spaces, which YAML reads as letters. */
  private static String describeSyntaxFix(String text) {
    int index = text.indexOf('\u00a0');
    return index < 0
        ? "Indent with spaces, and put quotes around a value that starts with * or {{ or holds \": \"."
        : "Line %d has a no-break space (U+00A0): replace each by a plain one."
            .formatted(text.substring(0, index + 1).lines().count());
  }

  String getKey() {
    return key;
  }

  String getOrigin() {
    return file + ":" + line;
  }

  ConfigurationException createError(String reason, String hint) {
    return new ConfigurationException(getOrigin() + ": " + reason, hint);
  }

  TableRule.LocatedString getLocatedKey() {
    return new TableRule.LocatedString(key, getOrigin());
  }

  TableRule.LocatedString asLocatedString() {
    return new TableRule.LocatedString(asText(), getOrigin());
  }

  boolean isMap() {
    return node instanceof MappingNode;
  }

  boolean isText() {
    return node instanceof ScalarNode && !isNull();
  }

  String asText() {
    if (!(node instanceof ScalarNode scalar) || isNull() || scalar.getValue().isBlank()) {
      throw createError(key + " takes a string", "Write one, in quotes if it starts with {{.");
    }
    try {
      return placeholders.apply(scalar.getValue()).strip();
    } catch (ConfigurationException e) {
      throw new ConfigurationException(getOrigin(), String.valueOf(e.getMessage()), e);
    }
  }

  /** Returns the entry of {@code choices} that this node equals, ignoring case. */
  String asChoice(List<String> choices) {
    String choice = asText().toLowerCase(Locale.ROOT);
    if (!choices.contains(choice)) {
      throw createError(
          key + " cannot be \"" + ValueFormatter.formatForMessage(choice) + "\"",
          ConfigurationException.suggestName(choice, choices));
    }
    return choice;
  }

  List<YamlNode> asList() {
    if (!(node instanceof SequenceNode sequence)) {
      throw createError(key + " takes a list", "Write it like [a, b].");
    }
    return sequence.getValue().stream()
        .map(
            item -> new YamlNode(file, key, getLineNumber(item.getStartMark()), item, placeholders))
        .toList();
  }

  Map<String, YamlNode> asMap() {
    Map<String, YamlNode> entries = new LinkedHashMap<>();
    if (isNull()) {
      return entries;
    }
    if (!(node instanceof MappingNode mapping)) {
      throw createError(
          key + " takes keys and values",
          "Write them like { key: value }, with a space after the colon.");
    }
    for (NodeTuple entry : mapping.getValue()) {
      int keyLine = getLineNumber(entry.getKeyNode().getStartMark());
      String name = new YamlNode(file, "a key", keyLine, entry.getKeyNode(), placeholders).asText();
      if (name.length() > MAX_KEY_LENGTH) {
        throw new ConfigurationException(
            file + ":" + keyLine + ": a key exceeds the limit of " + MAX_KEY_LENGTH + " characters",
            "Shorten it.");
      }
      YamlNode value = new YamlNode(file, name, keyLine, entry.getValueNode(), placeholders);
      if (entries.put(name, value) != null) {
        throw value.createError("\"" + name + "\" is given twice", "Keep one of them.");
      }
    }
    return entries;
  }

  Map<String, YamlNode> asMap(List<String> allowed) {
    Map<String, YamlNode> entries = asMap();
    entries.forEach(
        (name, value) -> {
          if (!allowed.contains(name)) {
            // With no space after its colon, or with no colon, an address can end up in a key.
            String displayName =
                ValueFormatter.formatForMessage(name.replaceFirst("(?s)[:=].*", ""));
            throw value.createError(
                "unknown key \"" + displayName + "\"",
                ConfigurationException.suggestName(displayName, allowed));
          }
        });
    return entries;
  }

  /** Converts this map, at any depth, to JSON. */
  ObjectNode asJsonObject() {
    ObjectNode object = JsonNodeFactory.instance.objectNode();
    asMap().forEach((name, value) -> object.set(name, value.asJson()));
    return object;
  }

  private JsonNode asJson() {
    JsonNodeFactory factory = JsonNodeFactory.instance;
    if (!(node instanceof ScalarNode scalar)) {
      return node instanceof SequenceNode
          ? factory.arrayNode().addAll(asList().stream().map(YamlNode::asJson).toList())
          : asJsonObject();
    } else if (isNull()) {
      return factory.nullNode();
    }
    String value = scalar.getValue();
    boolean literal =
        !node.getTag().equals(Tag.STR) && value.matches("true|false|-?(0|[1-9]\\d*)(\\.\\d+)?");
    return literal ? Json.parse(value) : factory.textNode(value.contains("{{") ? asText() : value);
  }

  private boolean isNull() {
    return node.getTag().equals(Tag.NULL);
  }

  private static int getLineNumber(Optional<Mark> mark) {
    return mark.map(Mark::getLine).orElse(0) + 1;
  }
}
