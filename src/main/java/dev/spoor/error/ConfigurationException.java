package dev.spoor.error;

import java.text.Normalizer;
import java.util.Collection;
import java.util.Comparator;
import java.util.Locale;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.text.similarity.LevenshteinDistance;
import org.jspecify.annotations.Nullable;

/** The job cannot run as configured. The message gives the reason, then a hint for the fix. */
public final class ConfigurationException extends SpoorException {
  private static final long serialVersionUID = 1;

  /** The edit distance takes quadratic time, so only this many characters of a name count. */
  private static final int MAX_COMPARED_LENGTH = 128;

  public ConfigurationException(String reason, String hint) {
    this(reason, hint, null);
  }

  public ConfigurationException(String reason, String hint, @Nullable Throwable cause) {
    super(StringUtils.stripEnd(reason, ". \t\r\n") + ". " + hint, cause, true);
  }

  private ConfigurationException(String message) {
    super(message, null, true);
  }

  /** Creates the exception from a {@code message} that already has a reason and a hint. */
  public static ConfigurationException of(String message) {
    return new ConfigurationException(message);
  }

  /** Returns a hint with the entry of {@code validNames} that is nearest to {@code name}. */
  public static String suggestName(String name, Collection<String> validNames) {
    var distance = LevenshteinDistance.getDefaultInstance();
    String folded = normalizeName(name).toLowerCase(Locale.ROOT);
    Comparator<String> byDistance =
        Comparator.comparing(
            valid -> distance.apply(folded, normalizeName(valid).toLowerCase(Locale.ROOT)));
    String nearest = validNames.stream().sorted().min(byDistance).orElse(null);
    if (nearest == null) {
      return "There is none to choose from.";
    }
    String hint = "Did you mean \"" + nearest + "\"?";
    return !nearest.equals(name) && normalizeName(nearest).equals(normalizeName(name))
        ? hint + " Its accents are encoded in another way: copy the name from here."
        : hint;
  }

  private static String normalizeName(String name) {
    return Normalizer.normalize(StringUtils.left(name, MAX_COMPARED_LENGTH), Normalizer.Form.NFC);
  }
}
