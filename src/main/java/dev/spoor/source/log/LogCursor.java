package dev.spoor.source.log;

import dev.spoor.context.JobContext;
import dev.spoor.jdbc.log.LogPlan;
import dev.spoor.jdbc.log.LogPosition;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Reads a log's events one at a time, across pulls and across the readers that supply them. One
 * thread reads at a time, and any thread may call {@link #hasChanges} and {@link #close}.
 */
final class LogCursor implements AutoCloseable {
  /** Longer than a stream takes to detect a silent connection. */
  private static final Duration STREAM_TIMEOUT = Duration.ofSeconds(60);

  private static final long MAX_MARKED_BYTES = 4 << 20;

  private final LogPlan plan;
  private final JobContext context;
  private volatile @Nullable LogBuffer buffer;
  private List<LogEvent> events = List.of();
  private int eventIndex;
  private LogPosition position;
  private boolean inTransaction;
  private long rangeEndSequence;
  private long rangeEventCount;

  /** The events since {@link #markTransaction}, or null if there are too many or no mark. */
  private @Nullable List<LogEvent> markedEvents;

  private LogPosition markedPosition;
  private long markedBytes;

  LogCursor(LogPlan plan, JobContext context, LogPosition start) {
    this.plan = plan;
    this.context = context;
    this.position = start;
    this.markedPosition = start;
  }

  /** Returns the position after the last transaction that was read completely. */
  LogPosition getPosition() {
    return position;
  }

  /** Whether the latest reader is a stream, which may have ended. */
  boolean hasStream() {
    LogBuffer current = buffer;
    return current != null && current.isStream();
  }

  /**
   * Whether a pull can continue here: in a stream that has not ended, or in an unfinished range.
   */
  boolean isReadable() {
    LogBuffer current = buffer;
    return current != null
        && (current.isStream()
            ? eventIndex < events.size() || !current.isExhausted()
            : isBehindRange()
                && current.findFailure().isEmpty()
                && (eventIndex < events.size() || !current.isExhausted()));
  }

  boolean hasChanges() {
    LogBuffer current = buffer;
    return eventIndex < events.size() || current == null || current.hasChanges();
  }

  /** Whether the end of the latest range is still ahead. */
  boolean isBehindRange() {
    return position.sequence() < rangeEndSequence;
  }

  long getRangeEventCount() {
    return rangeEventCount;
  }

  /** Continues with the transactions up to {@code end}. The cursor must be exhausted. */
  void openRange(LogPosition end, LogPlan.ReadMode mode) {
    close();
    rangeEndSequence = end.sequence();
    rangeEventCount = 0;
    buffer =
        position.sequence() < end.sequence()
            ? new LogBuffer(plan.openRange(position, end, mode), false, context, () -> {})
            : null;
  }

  /** Continues with a stream, once the rest of the current range has been read. */
  void openStream(Runnable changeListener) {
    LogPosition start = position;
    for (LogEvent event : events.subList(eventIndex, events.size())) {
      start = event instanceof LogEvent.Advance advance ? advance.position() : start;
    }
    dropUnfinishedEvents();
    close();
    buffer = new LogBuffer(plan.openStream(start), true, context, changeListener);
  }

  private void dropUnfinishedEvents() {
    int end = events.size();
    while (end > eventIndex && !(events.get(end - 1) instanceof LogEvent.Advance)) {
      end--;
    }
    events = events.subList(0, end);
  }

  void acknowledgeOnStream(LogPosition committed) {
    LogBuffer current = buffer;
    if (current != null) {
      current.acknowledgePosition(committed);
    }
  }

  /**
   * Returns the next event, or null between two transactions if the reader has no more.
   *
   * @param awaitsStream whether to wait for a stream; a range is always awaited
   */
  @Nullable LogEvent readEvent(boolean awaitsStream) {
    if (eventIndex == events.size() && !takeEvents(awaitsStream)) {
      return null;
    }
    LogEvent event = events.get(eventIndex++);
    rangeEventCount++;
    if (event instanceof LogEvent.Advance advance) {
      inTransaction = false;
      position =
          advance.position().sequence() < position.sequence() ? position : advance.position();
    } else {
      inTransaction = true;
    }
    if (markedEvents != null) {
      markedEvents.add(event);
      markedBytes += event.estimateBytes();
      markedEvents = markedBytes > MAX_MARKED_BYTES ? null : markedEvents;
    }
    return event;
  }

  private boolean takeEvents(boolean awaitsStream) {
    LogBuffer current = buffer;
    if (current == null) {
      return false;
    }
    eventIndex = 0;
    do {
      events =
          current.takeEvents(awaitsStream || !current.isStream() ? STREAM_TIMEOUT : Duration.ZERO);
    } while (events.isEmpty() && !current.isStream() && !current.isExhausted());
    if (events.isEmpty() && current.isStream()) {
      if (awaitsStream) {
        // The caller continues with a range, which reports the cause if that persists.
        current.close();
      }
    } else if (events.isEmpty() && (inTransaction || current.findFailure().isPresent())) {
      throw current
          .findFailure()
          .orElseGet(
              () -> new IllegalStateException("the log's reader ended inside a transaction"));
    }
    return !events.isEmpty();
  }

  /** Lets {@link #rewindToMark} return to the transaction whose first change was just read. */
  void markTransaction(LogEvent begin, LogEvent firstChange) {
    markedEvents = new ArrayList<>(List.of(begin, firstChange));
    markedPosition = position;
    markedBytes = firstChange.estimateBytes();
  }

  /** Returns to the mark, and keeps the reader if the events since then are still in memory. */
  void rewindToMark() {
    List<LogEvent> repeated = markedEvents;
    if (repeated == null) {
      close();
      buffer = null;
      events = List.of();
    } else {
      repeated.addAll(events.subList(eventIndex, events.size()));
      events = repeated;
    }
    eventIndex = 0;
    markedEvents = null;
    position = markedPosition;
    rangeEndSequence = 0;
  }

  @Override
  public void close() {
    LogBuffer current = buffer;
    if (current != null) {
      current.close();
    }
  }
}
