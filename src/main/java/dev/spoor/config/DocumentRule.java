package dev.spoor.config;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * One entry under {@code documents}.
 *
 * @param root the root table, with its columns and row filter
 * @param index settings and mappings for a search index, as a JSON object
 */
public record DocumentRule(String name, TableRule root, List<Nested> nests, JsonNode index) {
  /**
   * A table, and how it joins its parent.
   *
   * @param via a column of the foreign key to follow, or empty
   * @param on maps each join column to the parent's column; empty to follow a foreign key
   */
  public record Join(
      TableRule table, String via, Map<TableRule.LocatedString, TableRule.LocatedString> on) {}

  /**
   * One nested field.
   *
   * @param valueOnly whether each row is the value of its one column, and not an object
   */
  public record Nested(
      String field,
      boolean many,
      Optional<Aggregate> aggregate,
      Join join,
      Optional<Join> through,
      boolean valueOnly,
      List<TableRule.LocatedString> orderBy,
      List<Nested> nests) {
    Stream<TableRule> streamTableRules() {
      return Stream.concat(
          Stream.concat(Stream.of(join), through.stream()).map(Join::table),
          nests.stream().flatMap(Nested::streamTableRules));
    }
  }

  Stream<TableRule> streamTableRules() {
    return Stream.concat(Stream.of(root), nests.stream().flatMap(Nested::streamTableRules));
  }
}
