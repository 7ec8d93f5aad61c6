package dev.spoor.config;

import dev.spoor.model.SchemaSnapshot;
import dev.spoor.model.TableName;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Applies a rule's {@code as} to the name of a source table. */
final class TargetNameResolver {
  private static final Pattern WILDCARDS = Pattern.compile("\\*+");

  private TargetNameResolver() {}

  /** If the rule is a pattern, each {@code *} in {@code as} is the text that its own matched. */
  static TableName resolveTargetName(TableName table, TableRule rule, SchemaSnapshot schema) {
    if (rule.as().isEmpty()) {
      return table;
    }
    String[] parts = rule.as().split("\\.", 2);
    String targetSchema = "";
    if (rule.isPattern() && rule.as().contains("*")) {
      NamePattern pattern = new NamePattern(rule.pattern(), true);
      Optional<List<String>> unqualifiedMatches = pattern.matchWildcards(table.table());
      targetSchema = unqualifiedMatches.isPresent() ? table.schema() : "";
      Iterator<String> matches =
          unqualifiedMatches
              .or(() -> pattern.matchWildcards(table.toString()))
              .or(
                  () ->
                      pattern.matchWildcards(schema.resolveSchemaName(table) + "." + table.table()))
              .orElseThrow()
              .iterator();
      for (int i = 0; i < parts.length; i++) {
        parts[i] = WILDCARDS.matcher(parts[i]).replaceAll(unused -> takeMatch(matches, rule));
      }
    }
    if (Stream.of(parts).anyMatch(String::isBlank)) {
      throw rule.createError(
          "as names no table in \"" + rule.as() + "\" for " + table,
          "Write it like orders, sales.orders or old_*.");
    }
    return parts.length == 2
        ? new TableName(parts[0], parts[1])
        : new TableName(targetSchema, parts[0]);
  }

  private static String takeMatch(Iterator<String> matches, TableRule rule) {
    if (!matches.hasNext()) {
      throw rule.createError(
          "as has more * in \"%s\" than the pattern \"%s\"".formatted(rule.as(), rule.pattern()),
          "Write at most one * for each * of the pattern.");
    }
    return Matcher.quoteReplacement(matches.next());
  }
}
