package dev.spoor.sink.search;

import dev.spoor.model.InvalidValue;

/**
 * Counts the consecutive documents of one table that the server has rejected. A rejection costs the
 * server more than a write.
 */
final class RejectionStreak {
  /** During a flood, only this many rows of a batch are sent, unless one of them is accepted. */
  static final int SAMPLE_SIZE = 20;

  private static final int FLOOD_LENGTH = 2000;

  private int length;
  private String lastError = "";

  /** {@code error} is empty for an accepted document. */
  void recordResult(String error) {
    length = error.isEmpty() ? 0 : length + 1;
    lastError = error;
  }

  boolean isFlood() {
    return length >= FLOOD_LENGTH;
  }

  /** Returns the reason with which to park rows, so that later pulls try them. */
  String getUntriedReason() {
    return InvalidValue.UNTRIED_PREFIX + lastError;
  }
}
