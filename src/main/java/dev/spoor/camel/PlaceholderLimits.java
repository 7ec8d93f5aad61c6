package dev.spoor.camel;

import dev.spoor.error.ConfigurationException;
import java.util.HashMap;
import java.util.Map;
import java.util.Properties;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.lang3.StringUtils;

/** Limits what placeholders expand to, before Camel expands them recursively. */
final class PlaceholderLimits {
  private static final Pattern PLACEHOLDER = Pattern.compile("\\{\\{[?!]?([^{}:?]*+)");
  private static final int MAX_DEPTH = 20;
  private static final int MAX_PLACEHOLDERS = 1000;
  private static final int MAX_CHARACTERS = 1 << 20;

  private final Properties properties;
  private final Map<String, Expansion> expansions = new HashMap<>();

  private record Expansion(int depth, long placeholderCount, long characterCount) {}

  PlaceholderLimits(Properties properties) {
    this.properties = properties;
  }

  /** Refuses a {@code text} that exceeds a limit. The message starts with {@code subject}. */
  synchronized void validate(String subject, String text) {
    measureText(subject, text, 0);
  }

  private Expansion measureText(String subject, String text, int parentDepth) {
    int depth = 0;
    long placeholderCount = 0;
    long characterCount = text.length();
    for (Matcher placeholder = PLACEHOLDER.matcher(text); placeholder.find(); ) {
      Expansion value =
          parentDepth < MAX_DEPTH
              ? measureProperty(subject, placeholder.group(1), parentDepth + 1)
              : new Expansion(0, 0, 0);
      depth = Math.max(depth, value.depth() + 1);
      placeholderCount += value.placeholderCount() + 1;
      characterCount += value.characterCount();
      if (parentDepth + depth > MAX_DEPTH
          || placeholderCount > MAX_PLACEHOLDERS
          || characterCount > MAX_CHARACTERS) {
        throw new ConfigurationException(
            "%s exceeds the limit of %d levels of placeholders, %d placeholders or 1 MiB when it is expanded"
                .formatted(StringUtils.abbreviate(subject, 200), MAX_DEPTH, MAX_PLACEHOLDERS),
            "Use fewer placeholders.");
      }
    }
    return new Expansion(depth, placeholderCount, characterCount);
  }

  private Expansion measureProperty(String subject, String name, int depth) {
    Expansion expansion = expansions.get(name);
    if (expansion == null) {
      // The provisional entry ends a circular reference, which Camel reports.
      expansions.put(name, new Expansion(0, 0, 0));
      try {
        expansion = measureText(subject, properties.getProperty(name, ""), depth);
      } finally {
        expansions.remove(name);
      }
      expansions.put(name, expansion);
    }
    return expansion;
  }
}
