package dev.spoor.pipeline;

import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;

/**
 * Describes why a row is parked, without its values. A stored reason may quote them anywhere, so
 * the result has only fixed text, and the names of a column and a constraint.
 */
final class RejectionClassifier {
  private record Rule(Pattern pattern, String cause) {
    Rule(String regex, String cause) {
      this(Pattern.compile(regex, Pattern.CASE_INSENSITIVE), cause);
    }
  }

  /** The first match applies. */
  private static final List<Rule> RULES =
      List.of(
          new Rule("the steps failed on the row", "the job's steps throw an exception"),
          new Rule(
              "the source cannot compute", "the source cannot evaluate an expression or a view"),
          new Rule(
              "the key \\(.*\\) is .* in the source",
              "the key is null or not unique in the source"),
          new Rule(
              "a trigger or rule of the target",
              "a trigger or rule of the target changes or skips the write"),
          new Rule(
              "^the server answered with the HTTP status (\\d{3})$",
              "the server answers with the HTTP status $1"),
          new Rule("exceeds the limit of|too ?large|larger than", "the row exceeds a size limit"),
          new Rule(
              "parsing_exception|failed to parse|mapping|mapper",
              "the index's mapping rejects a value"),
          new Rule(
              "foreign key|still refer to it|refers to a row that",
              "a foreign key of the target is violated"),
          new Rule("unique|duplicate|still conflict", "a unique key of the target is violated"),
          new Rule(
              "not.null|cannot be null|have a default value",
              "a NOT NULL column of the target gets no value"),
          new Rule(
              "check constraint|constraint `.*` failed",
              "a check constraint of the target is violated"),
          new Rule(
              "unicode|utf-?8|character NUL|incorrect string value",
              "a text is invalid in the source's or the target's encoding"),
          new Rule("\\bjson\\b", "a value is not valid JSON"),
          new Rule(
              "does not fit|too long|out of range|overflow|truncated|incorrect .* value|invalid input",
              "a value does not fit its type in the target"));

  /** Each is anchored, so that no quoted value can match it. */
  private static final List<Pattern> CONSTRAINT_NAMES =
      Stream.of(
              "^(?:duplicate key value|(?:new row for relation|\\w+ or \\w+ on table) \"[^\"]*\") violates [a-z ]+ constraint \"([^\"]+)\"",
              "^(?:Check constraint '|CONSTRAINT `)([^'`]+)",
              "^Duplicate entry '.*' for key '([^']+)'$")
          .map(Pattern::compile)
          .toList();

  private static final int MAX_INSPECTED_LENGTH = 2000;

  private RejectionClassifier() {}

  /** {@code columns} are those of the row's table in the target. */
  static String describeCause(String storedReason, List<String> columns) {
    String reason = StringUtils.left(storedReason, MAX_INSPECTED_LENGTH);
    Optional<String> constraint =
        CONSTRAINT_NAMES.stream()
            .flatMap(pattern -> pattern.matcher(storedReason).results())
            .map(match -> "constraint " + match.group(1))
            .findFirst();
    Optional<String> column =
        columns.stream()
            .filter(name -> namesColumn(reason, name))
            .map(name -> "column " + name)
            .findFirst();
    return classifyReason(reason)
        + constraint.or(() -> column).map(name -> " (" + name + ")").orElse("");
  }

  private static String classifyReason(String reason) {
    for (Rule rule : RULES) {
      Matcher matcher = rule.pattern().matcher(reason);
      if (matcher.find()) {
        return matcher.groupCount() == 0 ? rule.cause() : matcher.replaceFirst(rule.cause());
      }
    }
    return "the target or its route rejects the row";
  }

  private static boolean namesColumn(String reason, String column) {
    return reason.startsWith(column + ": ")
        || reason.endsWith("." + column + ")")
        || Stream.of("olumn \"%s\"", "olumn '%s'", "field [%s]")
            .anyMatch(format -> reason.contains(format.formatted(column)));
  }
}
