package dev.spoor.model.partition;

import org.jspecify.annotations.Nullable;

/**
 * Stands for a value that an update left unchanged, and that the source's log therefore lacks.
 *
 * @param keyChangeId the key change whose deleted row has the value; 0 if the row itself has it
 */
public record UnavailableValue(long keyChangeId) {
  public static final UnavailableValue UNCHANGED = new UnavailableValue(0);

  public static boolean occursIn(@Nullable Object[] values) {
    for (Object value : values) {
      if (value instanceof UnavailableValue) {
        return true;
      }
    }
    return false;
  }
}
