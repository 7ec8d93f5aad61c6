package dev.spoor.config;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.commons.lang3.EnumUtils;

/** Parses the {@code documents} of a job file. */
final class DocumentRuleParser {
  static final List<String> DOCUMENT_KEYS =
      List.of("table", "columns", "exclude", "rename", "where", "key", "compute", "nest", "index");
  static final List<String> NEST_KEYS =
      List.of(
          "one", "many", "count", "sum", "min", "max", "through", "via", "on", "columns", "exclude",
          "rename", "value", "where", "compute", "orderBy", "nest");
  static final List<String> THROUGH_KEYS = List.of("table", "via", "on", "where");

  private static final List<String> NEST_TYPES =
      List.of("one", "many", "count", "sum", "min", "max");

  private DocumentRuleParser() {}

  static DocumentRule parseDocument(YamlNode document) {
    Map<String, YamlNode> keys = document.asMap(DOCUMENT_KEYS);
    ObjectNode index = JsonNodeFactory.instance.objectNode();
    YamlNode indexNode = keys.get("index");
    if (indexNode != null) {
      indexNode
          .asMap(List.of("settings", "mappings"))
          .forEach((key, value) -> index.set(key, value.asJsonObject()));
    }
    return new DocumentRule(
        document.getKey(), parseTable(document, keys), parseNestedFields(keys), index);
  }

  private static TableRule parseTable(YamlNode entry, Map<String, YamlNode> keys) {
    YamlNode table = keys.get("table");
    if (table == null) {
      throw entry.createError(entry.getKey() + " names no table", "Add a line like table: album");
    }
    return JobFileParser.parseRule(table.asText(), entry, keys);
  }

  private static List<DocumentRule.Nested> parseNestedFields(Map<String, YamlNode> keys) {
    return JobFileParser.getEntries(keys, "nest").stream()
        .map(DocumentRuleParser::parseNestedField)
        .toList();
  }

  private static DocumentRule.Nested parseNestedField(YamlNode nest) {
    Map<String, YamlNode> keys = nest.asMap(NEST_KEYS);
    List<String> types = NEST_TYPES.stream().filter(keys::containsKey).toList();
    if (types.size() != 1) {
      throw nest.createError(
          nest.getKey() + " needs either one or many, or else count, sum, min or max",
          "Write it like { one: artist } for an object, or { many: track } for an array.");
    }
    String type = types.get(0);
    TableRule rule = JobFileParser.parseRule(requireNonNull(keys.get(type)).asText(), nest, keys);
    Optional<Aggregate> aggregate =
        Optional.ofNullable(EnumUtils.getEnumIgnoreCase(Aggregate.class, type));
    if (aggregate.isPresent()) {
      validateAggregate(nest, type, keys);
    }
    YamlNode value = keys.get("value");
    if (value != null) {
      for (String key : List.of("columns", "exclude", "rename", "nest")) {
        if (keys.containsKey(key)) {
          throw nest.createError(
              nest.getKey() + " has both value and " + key,
              "A value is one column, not an object: keep one of them.");
        }
      }
      rule = rule.withColumns(List.of(value.asLocatedString()));
    }
    return new DocumentRule.Nested(
        nest.getKey(),
        keys.containsKey("many"),
        aggregate,
        parseJoin(rule, nest, keys),
        Optional.ofNullable(keys.get("through")).map(DocumentRuleParser::parseLink),
        value != null,
        JobFileParser.parseStrings(keys, "orderBy"),
        parseNestedFields(keys));
  }

  private static void validateAggregate(YamlNode nest, String type, Map<String, YamlNode> keys) {
    for (String key : List.of("columns", "exclude", "rename", "orderBy", "nest")) {
      if (keys.containsKey(key)) {
        throw nest.createError(
            nest.getKey() + " has both " + type + " and " + key,
            "Remove " + key + ": the field is a single value.");
      }
    }
    if (!type.equals("count") && !keys.containsKey("value")) {
      throw nest.createError(
          nest.getKey() + " names no column for " + type,
          "Write it like { " + type + ": track, value: seconds }.");
    }
  }

  private static DocumentRule.Join parseLink(YamlNode link) {
    Map<String, YamlNode> keys = link.isText() ? Map.of("table", link) : link.asMap(THROUGH_KEYS);
    return parseJoin(parseTable(link, keys), link, keys);
  }

  private static DocumentRule.Join parseJoin(
      TableRule table, YamlNode entry, Map<String, YamlNode> keys) {
    if (keys.containsKey("via") && keys.containsKey("on")) {
      throw entry.createError(
          entry.getKey() + " has both via and on",
          "Keep via to choose a foreign key, or on to list the join columns.");
    }
    Map<TableRule.LocatedString, TableRule.LocatedString> on = new LinkedHashMap<>();
    JobFileParser.getEntries(keys, "on")
        .forEach(pair -> on.put(pair.getLocatedKey(), pair.asLocatedString()));
    return new DocumentRule.Join(table, JobFileParser.parseText(keys, "via"), on);
  }
}
