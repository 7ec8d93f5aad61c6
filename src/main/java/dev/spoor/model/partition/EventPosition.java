package dev.spoor.model.partition;

import com.fasterxml.jackson.annotation.JsonProperty;

/**
 * What orders the events of one topic across its partitions.
 *
 * @param recordMillis the record's timestamp in Kafka
 * @param eventNanos when the connector processed the event; 0 if unknown
 * @param logFile the number of the file of the source database's log; 0 if it has one file
 * @param logOffset the event's position in that file; 0 if unknown
 */
public record EventPosition(
    @JsonProperty("address") RecordAddress address,
    @JsonProperty("recordMillis") long recordMillis,
    @JsonProperty("eventNanos") long eventNanos,
    @JsonProperty("logFile") long logFile,
    @JsonProperty("logOffset") long logOffset) {
  /** How far the clocks that set the times of one topic's records may differ. */
  public static final long MAX_CLOCK_SKEW_MILLIS = 60_000;

  /**
   * Whether this event happened before {@code other}. The database's log decides only between
   * events that are close in time, since it restarts after a failover or an upgrade.
   */
  public boolean precedes(EventPosition other) {
    if (address.partition() == other.address.partition()) {
      return address.offset() < other.address.offset();
    }
    long elapsedNanos =
        eventNanos == 0 || other.eventNanos == 0 ? 0 : other.eventNanos - eventNanos;
    if (Math.abs(elapsedNanos) / 1_000_000 <= MAX_CLOCK_SKEW_MILLIS
        && logOffset != 0
        && other.logOffset != 0
        && !hasSameLogPosition(other)) {
      return logFile == other.logFile ? logOffset < other.logOffset : logFile < other.logFile;
    }
    return elapsedNanos == 0 ? recordMillis < other.recordMillis : elapsedNanos > 0;
  }

  public boolean hasSameLogPosition(EventPosition other) {
    return logFile == other.logFile && logOffset == other.logOffset;
  }
}
