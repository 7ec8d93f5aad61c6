package dev.spoor.config;

import dev.spoor.error.ConfigurationException;
import java.text.Normalizer;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * The {@code --tables} of a command that works on some tables of existing jobs. It records what
 * each pattern has matched, since a pattern needs a match in only one of the jobs.
 */
public final class TableFilter {
  private final Set<String> patterns = new LinkedHashSet<>();
  private final Set<String> matchedPatterns = new HashSet<>();
  private final Set<String> knownNames = new HashSet<>();

  /** In {@code arguments}, {@code *} matches any text. Blank ones are ignored. */
  public TableFilter(List<String> arguments) {
    arguments.stream().filter(pattern -> !pattern.isBlank()).forEach(patterns::add);
    if (patterns.isEmpty()) {
      throw new ConfigurationException(
          "--tables names no table", "Try: --tables A,B, or --tables '*' for all of them.");
    }
  }

  /**
   * Returns the source names of one job's tables that match a pattern.
   *
   * @param aliasesByTable the other names of each source table, such as that in the target
   */
  public SortedSet<String> selectTables(Map<String, List<String>> aliasesByTable) {
    knownNames.addAll(aliasesByTable.keySet());
    SortedSet<String> selected = new TreeSet<>();
    for (String pattern : patterns) {
      List<String> matches = findMatches(pattern, aliasesByTable);
      if (matches.size() > 1 && !pattern.contains("*")) {
        throw new ConfigurationException(
            "--tables %s matches %s".formatted(pattern.strip(), String.join(" and ", matches)),
            "Give the table's exact name in the source.");
      }
      if (!matches.isEmpty()) {
        matchedPatterns.add(pattern);
      }
      selected.addAll(matches);
    }
    return selected;
  }

  /** An exact source name takes precedence over another letter case, and that over an alias. */
  private static List<String> findMatches(
      String pattern, Map<String, List<String>> aliasesByTable) {
    Predicate<String> wildcard = new NamePattern(normalizeName(pattern), true);
    Predicate<String> isSimilar = name -> wildcard.test(normalizeName(name));
    return Stream.<Predicate<String>>of(
            pattern::equals,
            pattern.strip()::equals,
            isSimilar,
            table -> aliasesByTable.getOrDefault(table, List.of()).stream().anyMatch(isSimilar))
        .map(test -> aliasesByTable.keySet().stream().filter(test).sorted().toList())
        .filter(matches -> !matches.isEmpty())
        .findFirst()
        .orElse(List.of());
  }

  private static String normalizeName(String name) {
    // NFKC also turns a no-break space into a space.
    return Normalizer.normalize(name, Normalizer.Form.NFKC).strip();
  }

  /** Throws if a pattern has matched no table in any call of {@link #selectTables}. */
  public void checkAllMatched() {
    for (String pattern : patterns) {
      if (!matchedPatterns.contains(pattern)) {
        throw new ConfigurationException(
            "--tables names \"" + pattern.strip() + "\", which is no replicated table",
            ConfigurationException.suggestName(pattern.strip(), knownNames));
      }
    }
  }
}
