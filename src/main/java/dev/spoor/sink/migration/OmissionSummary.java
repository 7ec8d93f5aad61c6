package dev.spoor.sink.migration;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;

/** Keeps a report short when many objects of one kind are left out for the same reason. */
final class OmissionSummary {
  private static final int MAX_SEPARATE_LINES = 10;
  private static final String SEPARATOR = ": ";

  private OmissionSummary() {}

  /**
   * Each of {@code omissions} has the form "table: object: reason". A merged line names every
   * object.
   */
  static List<String> mergeOmissions(List<String> omissions) {
    return omissions.stream()
        .collect(
            groupingBy(
                line -> List.of(parseKind(line), parseReason(line)),
                LinkedHashMap::new,
                Collectors.toList()))
        .values()
        .stream()
        .flatMap(
            lines ->
                lines.size() > MAX_SEPARATE_LINES ? Stream.of(mergeLines(lines)) : lines.stream())
        .toList();
  }

  private static String mergeLines(List<String> lines) {
    String objects =
        lines.stream()
            .map(line -> StringUtils.substringBeforeLast(line, SEPARATOR))
            .collect(joining("; "));
    return "%s, for %d objects: %s".formatted(parseReason(lines.get(0)), lines.size(), objects);
  }

  private static String parseKind(String line) {
    return StringUtils.substringAfter(line, SEPARATOR).split("[ :]", 2)[0];
  }

  private static String parseReason(String line) {
    return StringUtils.substringAfterLast(line, SEPARATOR);
  }
}
