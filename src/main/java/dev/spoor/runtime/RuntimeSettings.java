package dev.spoor.runtime;

import dev.spoor.error.ConfigurationException;
import dev.spoor.pipeline.LoadSettings;
import java.time.Duration;
import java.util.Locale;
import java.util.Properties;
import org.apache.commons.text.similarity.LevenshteinDistance;

/** The {@code spoor.*} keys of {@code application.properties}. */
public record RuntimeSettings(
    Duration watchInterval,
    Duration retryInterval,
    Duration compareInterval,
    double auditPercent,
    Duration auditInterval,
    Duration afterCommitTimeout,
    LoadSettings load) {

  private static final int MAX_MISSPELLED_CHARACTERS = 2;

  public static RuntimeSettings parse(Properties properties) {
    return new RuntimeSettings(
        parseSeconds(properties, "spoor.watch-seconds", 2),
        parseSeconds(properties, "spoor.retry-seconds", 300),
        parseSeconds(properties, "spoor.compare-seconds", 600),
        parseNumber(
            properties, "spoor.audit-percent", 1, "100|\\d{1,2}(\\.\\d{1,3})?", "from 0 to 100"),
        parseSeconds(properties, "spoor.audit-seconds", 60),
        parseSeconds(properties, "spoor.after-commit-seconds", 30),
        new LoadSettings(
            (int)
                parseNumber(
                    properties,
                    "spoor.load-connections",
                    4,
                    "[1-9]|[12]\\d|3[0-2]",
                    "from 1 to 32"),
            (long)
                parseNumber(properties, "spoor.load-rows-per-second", 0, "\\d{1,12}", "of rows")));
  }

  private static Duration parseSeconds(Properties properties, String key, int defaultValue) {
    double seconds = parseNumber(properties, key, defaultValue, "\\d{1,6}(\\.\\d+)?", "of seconds");
    return Duration.ofMillis(Math.round(seconds * 1000));
  }

  private static double parseNumber(
      Properties properties, String key, int defaultValue, String pattern, String description) {
    checkSpelling(properties, key);
    String value = properties.getProperty(key, String.valueOf(defaultValue));
    if (!value.matches(pattern)) {
      throw new ConfigurationException(
          "application.properties: " + key + " is not a number " + description,
          "Write it like " + key + " = " + defaultValue);
    }
    return Double.parseDouble(value);
  }

  /** Other names stay valid, since placeholders may refer to any property. */
  private static void checkSpelling(Properties properties, String key) {
    LevenshteinDistance distance = new LevenshteinDistance(MAX_MISSPELLED_CHARACTERS);
    for (String name : properties.stringPropertyNames()) {
      if (!name.equals(key) && distance.apply(normalizeKey(name), normalizeKey(key)) >= 0) {
        throw new ConfigurationException(
            "application.properties: there is no setting \"" + name + "\"",
            "Did you mean \"" + key + "\"?");
      }
    }
  }

  private static String normalizeKey(String key) {
    return key.toLowerCase(Locale.ROOT).replaceAll("[^a-z0-9]", "");
  }
}
