package dev.spoor.config;

import dev.spoor.model.DeletePolicy;
import java.nio.file.Path;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;

/** Parses {@code routes/jobs/NAME.yaml} strictly. */
public final class JobFileParser {
  static final List<String> JOB_KEYS =
      List.of(
          "source",
          "target",
          "state",
          "batch",
          "log",
          "install",
          "branch",
          "history",
          "since",
          "pulls",
          "schema",
          "schemaChanges",
          "targetSchema",
          "discriminator",
          "tables",
          "documents",
          "steps",
          "afterCommit");
  static final List<String> TABLE_KEYS =
      List.of("as", "columns", "exclude", "rename", "where", "deletes", "key", "compute", "types");

  private JobFileParser() {}

  /** Paths are relative to {@code directory}; {@code placeholders} expands each string. */
  public static JobConfig parseJob(Path file, Path directory, UnaryOperator<String> placeholders) {
    return parseJob(file, ConfigFiles.readFile(file), directory, placeholders);
  }

  /** Parses {@code text} as the content of {@code file}. */
  public static JobConfig parseJob(
      Path file, String text, Path directory, UnaryOperator<String> placeholders) {
    YamlNode root = YamlNode.parse(directory.relativize(file).toString(), text, placeholders);
    return parseJob(ConfigFiles.getBaseName(file), root, root.asMap(JOB_KEYS), directory);
  }

  /**
   * Parses the top-level {@code keys} of the job {@code name}. Errors are located at {@code root}.
   */
  static JobConfig parseJob(
      String name, YamlNode root, Map<String, YamlNode> keys, Path directory) {
    if (name.length() > 100) {
      throw root.createError(
          "the job's name has more than 100 characters", "Shorten the file's name.");
    }
    CaptureConfig capture =
        new CaptureConfig(
            parseChoice(keys, "log", "", CaptureConfig.KINDS.toArray(String[]::new)),
            parseText(keys, "branch"),
            parseChoice(keys, "history", "false", "true", "false").equals("true"),
            parseText(keys, "since"),
            parseText(keys, "pulls"));
    String install = parseChoice(keys, "install", "auto", "auto", "manual", "none");
    return new JobConfig(
        name,
        false,
        parseAddress(root, keys, "source", directory),
        TargetParser.parseTarget(root, keys, directory),
        capture,
        JobConfig.InstallMode.valueOf(install.toUpperCase(Locale.ROOT)),
        parseTargetOptions(keys),
        getEntries(keys, "tables").stream().map(JobFileParser::parseRule).toList(),
        getEntries(keys, "documents").stream().map(DocumentRuleParser::parseDocument).toList(),
        parseEndpoint(keys, "steps"),
        parseEndpoint(keys, "afterCommit"));
  }

  private static TargetOptions parseTargetOptions(Map<String, YamlNode> keys) {
    Map<String, String> discriminator = new LinkedHashMap<>();
    getEntries(keys, "discriminator")
        .forEach(entry -> discriminator.put(entry.getKey(), entry.asText()));
    return new TargetOptions(
        parseChoice(keys, "schema", "keys", "keys", "full").equals(TargetOptions.FULL_SCHEMA),
        parseChoice(keys, "schemaChanges", "add", "add", "mirror").equals("mirror"),
        parseText(keys, "targetSchema"),
        discriminator);
  }

  private static ConnectionUri parseAddress(
      YamlNode root, Map<String, YamlNode> keys, String role, Path directory) {
    YamlNode address = keys.get(role);
    if (address == null) {
      throw root.createError("the job has no " + role, "Add a line like " + role + ": shop.db");
    }
    return TargetParser.parseValue(address, text -> ConnectionUri.parse(text, directory));
  }

  private static String parseEndpoint(Map<String, YamlNode> keys, String key) {
    YamlNode node = keys.get(key);
    String uri = parseText(keys, key);
    if (node != null && !uri.contains(":")) {
      // Only a plain name is quoted: other text may be a webhook's URL, with a token.
      throw node.createError(
          key + " takes a Camel endpoint",
          uri.matches("[\\p{L}\\d_.-]{1,100}")
              ? "Did you mean \"direct:" + uri + "\"?"
              : "Start it with a scheme, such as direct: or https://.");
    }
    return uri;
  }

  private static TableRule parseRule(YamlNode table) {
    if (table.isText()) {
      table.asChoice(List.of("skip"));
      return TableRule.of(table.getKey(), table.getOrigin(), true);
    }
    return parseRule(table.getKey(), table, table.asMap(TABLE_KEYS));
  }

  /** Parses the {@code keys} that select the columns and rows of the table {@code name}. */
  static TableRule parseRule(String name, YamlNode table, Map<String, YamlNode> keys) {
    List<TableRule.LocatedString> columns = parseStrings(keys, "columns");
    if (keys.containsKey("columns") && (columns.isEmpty() || keys.containsKey("exclude"))) {
      String reason = columns.isEmpty() ? "an empty list of columns" : "both columns and exclude";
      throw table.createError(
          table.getKey() + " has " + reason,
          "List either the columns to replicate or those to exclude.");
    }

    return new TableRule(
        name,
        table.getOrigin(),
        false,
        parseText(keys, "as"),
        columns,
        parseStrings(keys, "exclude"),
        parsePairs(keys, "rename"),
        findNode(keys, "where")
            .map(YamlNode::asLocatedString)
            .orElse(new TableRule.LocatedString("", table.getOrigin())),
        findNode(keys, "deletes")
            .map(JobFileParser::parseDeletePolicy)
            .orElse(new DeletePolicy.Apply()),
        parseStrings(keys, "key"),
        parsePairs(keys, "compute"),
        parsePairs(keys, "types"));
  }

  private static Map<TableRule.LocatedString, String> parsePairs(
      Map<String, YamlNode> keys, String key) {
    Map<TableRule.LocatedString, String> pairs = new LinkedHashMap<>();
    getEntries(keys, key).forEach(entry -> pairs.put(entry.getLocatedKey(), entry.asText()));
    return pairs;
  }

  private static DeletePolicy parseDeletePolicy(YamlNode deletes) {
    YamlNode markColumn = deletes.isText() ? null : deletes.asMap(List.of("mark")).get("mark");
    if (markColumn != null) {
      return new DeletePolicy.SoftDelete(markColumn.asText());
    } else if (!deletes.isText() || deletes.asText().equalsIgnoreCase("mark")) {
      throw deletes.createError(
          "deletes names no column to mark", "Write it like { mark: deleted_at }.");
    }
    return deletes.asChoice(List.of("apply", "ignore")).equals("apply")
        ? new DeletePolicy.Apply()
        : new DeletePolicy.Ignore();
  }

  static List<TableRule.LocatedString> parseStrings(Map<String, YamlNode> keys, String key) {
    return findNode(keys, key).map(YamlNode::asList).orElse(List.of()).stream()
        .map(YamlNode::asLocatedString)
        .toList();
  }

  static String parseText(Map<String, YamlNode> keys, String key) {
    return findNode(keys, key).map(YamlNode::asText).orElse("");
  }

  private static String parseChoice(
      Map<String, YamlNode> keys, String key, String defaultValue, String... choices) {
    return findNode(keys, key).map(node -> node.asChoice(List.of(choices))).orElse(defaultValue);
  }

  /** Returns the entries of the map under {@code key}, or none if {@code key} is absent. */
  static Collection<YamlNode> getEntries(Map<String, YamlNode> keys, String key) {
    return findNode(keys, key).map(YamlNode::asMap).orElse(Map.of()).values();
  }

  private static Optional<YamlNode> findNode(Map<String, YamlNode> keys, String key) {
    return Optional.ofNullable(keys.get(key));
  }
}
