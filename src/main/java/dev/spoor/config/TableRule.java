package dev.spoor.config;

import dev.spoor.error.ConfigurationException;
import dev.spoor.model.DeletePolicy;
import java.util.List;
import java.util.Map;

/**
 * One entry under {@code tables}.
 *
 * @param pattern a name, in which {@code *} matches any text
 * @param origin the file and line, for messages
 * @param as the name in the target, or empty
 * @param columns the only columns to read, or empty
 * @param key the columns that identify a row of a view or a keyless table, or empty
 * @param compute an expression in the source's SQL for each added or replaced column
 * @param types the target type of a column, in a table that spoor creates
 */
public record TableRule(
    String pattern,
    String origin,
    boolean skip,
    String as,
    List<LocatedString> columns,
    List<LocatedString> exclude,
    Map<LocatedString, String> rename,
    LocatedString where,
    DeletePolicy deletePolicy,
    List<LocatedString> key,
    Map<LocatedString, String> compute,
    Map<LocatedString, String> types) {

  /** A string from a job file, with its file and line. */
  public record LocatedString(String text, String origin) {}

  static TableRule of(String pattern, String origin) {
    return of(pattern.strip(), origin, false);
  }

  TableRule withColumns(List<LocatedString> newColumns) {
    return new TableRule(
        pattern,
        origin,
        skip,
        as,
        newColumns,
        exclude,
        rename,
        where,
        deletePolicy,
        key,
        compute,
        types);
  }

  /** Creates an error that starts with this rule's file and line. */
  ConfigurationException createError(String reason, String hint) {
    return new ConfigurationException(origin + ": " + reason, hint);
  }

  static TableRule of(String pattern, String origin, boolean skip) {
    LocatedString where = new LocatedString("", origin);
    DeletePolicy deletes = new DeletePolicy.Apply();
    return new TableRule(
        pattern, origin, skip, "", List.of(), List.of(), Map.of(), where, deletes, List.of(),
        Map.of(), Map.of());
  }

  boolean isPattern() {
    return pattern.contains("*");
  }
}
