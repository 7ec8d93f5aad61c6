package dev.spoor.pipeline.partition;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.spoor.model.partition.EventIdentity;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.TreeMap;
import java.util.TreeSet;

/**
 * The events that have arrived for one row of a snapshot, or for one row at one position of a log.
 * Equal rows look like repeats, so each run of the connector is counted, and the largest count is
 * the number of rows. Its JSON is a stored format.
 */
final class DeliveryHistory {
  /** The rows of one log record are processed within this time, which is less than any restart. */
  private static final long MAX_RUN_NANOS = Duration.ofMillis(100).toNanos();

  private static final int MAX_TIME_COUNT = 32;

  /** {@code isCertain} is false if the opposite is possible too. */
  record Verdict(boolean isRepeat, boolean isCertain) {}

  /** The number of events in each run, by its first event's time or its snapshot's position. */
  @JsonProperty("counts")
  Map<Long, Long> countsByRun = new TreeMap<>();

  /** When the connector processed the latest events. */
  @JsonProperty("times")
  List<Long> eventTimes = new ArrayList<>();

  /** When it processed the events at other positions that were read next to those. */
  @JsonProperty("neighborTimes")
  NavigableSet<Long> neighborTimes = new TreeSet<>();

  /** {@code neighborNanos} are this event's additions to {@link #neighborTimes}. */
  Verdict addEvent(EventIdentity identity, long eventNanos, List<Long> neighborNanos) {
    boolean isUnique = identity instanceof EventIdentity.LogEntry entry && entry.isUnique();
    boolean isSameTime = eventTimes.contains(eventNanos);
    // The producer has retried a request, unless the time has only milliseconds.
    if (isSameTime && (isUnique || eventNanos % 1_000_000 != 0)) {
      return new Verdict(true, true);
    }
    eventTimes.add(eventNanos);
    eventTimes.subList(0, Math.max(0, eventTimes.size() - MAX_TIME_COUNT)).clear();
    if (identity instanceof EventIdentity.SnapshotRow row) {
      return new Verdict(countEvent(row.positionHash()), true);
    }
    Optional<Long> run = findRun(eventNanos);
    if (!isUnique && run.isEmpty()) {
      neighborTimes.addAll(neighborNanos);
    }
    // A connector that was only blocked within a log record has processed no other one meanwhile.
    boolean isAmbiguous =
        isSameTime
            || (run.isEmpty()
                && countsByRun.keySet().stream()
                    .anyMatch(
                        start ->
                            neighborTimes
                                .subSet(
                                    Math.min(start, eventNanos),
                                    false,
                                    Math.max(start, eventNanos),
                                    false)
                                .isEmpty()));
    return new Verdict(countEvent(run.orElse(eventNanos)), isUnique || !isAmbiguous);
  }

  private Optional<Long> findRun(long eventNanos) {
    return countsByRun.keySet().stream()
        .filter(start -> Math.abs(eventNanos - start) < MAX_RUN_NANOS)
        .findFirst();
  }

  /** Returns whether another run has had as many events. */
  private boolean countEvent(long run) {
    long maxCount = countsByRun.values().stream().reduce(0L, Math::max);
    return countsByRun.merge(run, 1L, Long::sum) <= maxCount;
  }
}
