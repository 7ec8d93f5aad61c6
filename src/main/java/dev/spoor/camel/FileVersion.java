package dev.spoor.camel;

import dev.spoor.error.ConfigurationException;
import java.util.List;

/**
 * A job file or a route file at one moment. Equal versions configure the same.
 *
 * @param placeholderValues the values of the placeholders in {@code text}, which may be secrets
 * @param readError why the file cannot be read, or empty
 */
public record FileVersion(String text, List<String> placeholderValues, String readError) {
  /** Returns the text, or throws the error that reading it caused. */
  String requireText() {
    if (!readError.isEmpty()) {
      throw ConfigurationException.of(readError);
    }
    return text;
  }

  @Override
  public String toString() {
    return "a file of " + text.length() + " characters";
  }
}
