package dev.spoor.state;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.spoor.model.Key;
import java.util.Optional;

/**
 * The replication state of one target table.
 *
 * @param fingerprint the fingerprint at the last reconcile; empty if the table needs one
 * @param resumePoint the progress of an unfinished load, or what a history has appended; or empty
 * @param loadedRowCount the number of rows that the unfinished load has committed
 */
public record TableState(
    @JsonProperty("fingerprint") String fingerprint,
    @JsonProperty("resume") String resumePoint,
    @JsonProperty("loaded") long loadedRowCount,
    @JsonProperty("parked") long rejectedRowCount) {
  public static final TableState NEW = new TableState("", "", 0, 0);

  /** Starts the resume point of a history. */
  public static final String HISTORY_PREFIX = "history ";

  public boolean hasHistory() {
    return resumePoint.startsWith(HISTORY_PREFIX);
  }

  public boolean hasUnfinishedLoad() {
    return !resumePoint.isEmpty() && !hasHistory();
  }

  /** Returns a state that makes the next pull compare the table. A history keeps its position. */
  public TableState withoutFingerprint() {
    return new TableState("", hasHistory() ? resumePoint : "", 0, rejectedRowCount);
  }

  public TableState withRejectedRowCount(long count) {
    return new TableState(fingerprint, resumePoint, loadedRowCount, count);
  }

  public static String encodeResumePoint(String fingerprint, Key lastKey) {
    return fingerprint + " " + lastKey.encode();
  }

  /** Returns the last key of an unfinished load that began under {@code currentFingerprint}. */
  public Optional<Key> findResumeKey(String currentFingerprint) {
    return resumePoint.startsWith(currentFingerprint + " ")
        ? Optional.of(Key.decode(resumePoint.substring(currentFingerprint.length() + 1)))
        : Optional.empty();
  }
}
