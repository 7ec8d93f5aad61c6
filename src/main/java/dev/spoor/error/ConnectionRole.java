package dev.spoor.error;

import java.util.Locale;

/** The part that a database plays in a job. */
public enum ConnectionRole {
  SOURCE,
  TARGET;

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
