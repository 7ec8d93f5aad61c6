package dev.spoor.config;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/** A pattern in which {@code *} matches any text. It matches in one pass, without backtracking. */
final class NamePattern implements Predicate<String> {
  private static final Pattern WILDCARDS = Pattern.compile("\\*+");

  private final boolean ignoreCase;
  private final List<String> literals;

  NamePattern(String pattern, boolean ignoreCase) {
    this.ignoreCase = ignoreCase;
    this.literals = List.of(WILDCARDS.split(ignoreCase ? foldCase(pattern) : pattern, -1));
  }

  @Override
  public boolean test(String name) {
    return matchWildcards(name).isPresent();
  }

  /** Returns the text that each wildcard matches in {@code name}, or empty if it does not match. */
  Optional<List<String>> matchWildcards(String name) {
    String text = ignoreCase ? foldCase(name) : name;
    String prefix = literals.get(0);
    if (literals.size() == 1 ? !text.equals(prefix) : !text.startsWith(prefix)) {
      return Optional.empty();
    }
    List<String> matches = new ArrayList<>();
    int start = prefix.length();
    for (int i = 1; i < literals.size(); i++) {
      String literal = literals.get(i);
      // The leftmost occurrence leaves the most text for the following literals.
      int end =
          i < literals.size() - 1 ? text.indexOf(literal, start) : text.length() - literal.length();
      if (end < start || !text.startsWith(literal, end)) {
        return Optional.empty();
      }
      matches.add(name.substring(start, end));
      start = end + literal.length();
    }
    return Optional.of(matches);
  }

  private static String foldCase(String text) {
    int[] folded =
        text.codePoints().map(c -> Character.toLowerCase(Character.toUpperCase(c))).toArray();
    return new String(folded, 0, folded.length);
  }
}
