package dev.spoor.source.queue;

import dev.spoor.io.RowSource;
import dev.spoor.io.SpillableRowBuffer;
import dev.spoor.jdbc.spi.HistoryTriggerSupport;
import dev.spoor.model.Row;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.lang3.mutable.MutableLong;

/**
 * The events of one table, in the order in which each row changed. A statement's row triggers fire
 * once it has changed all its rows, so the application's trigger for one row can change another
 * again before that row's first change is logged. See {@link HistoryTriggerSupport#VERSIONS}.
 */
final class OrderedEvents implements RowSource {
  /** Bounds the memory for the versions, and that for the moved events. */
  private static final long MAX_BYTES = 8 << 20;

  private static final int BYTES_PER_VERSION = 150;

  private final SpillableRowBuffer events;

  /** The index of the event that has replaced each row version, oldest first. */
  private final Map<String, Long> successors = new LinkedHashMap<>();

  /** The events that were logged late, by the index of the event that each precedes. */
  private final Map<Long, Deque<Row>> movedEvents = new HashMap<>();

  private long movedBytes;
  private boolean mayBeUnordered;

  OrderedEvents(SpillableRowBuffer events) {
    this.events = events;
  }

  /** Returns {@code text} without the row versions that may precede its change. */
  static String stripVersions(String text) {
    return text.charAt(0) == HistoryTriggerSupport.VERSIONS
        ? text.substring(StringUtils.ordinalIndexOf(text, ";", 2) + 1)
        : text;
  }

  /** Adds the next {@code event}, with the {@code text} that may have its row's versions. */
  void addEvent(Row event, String text) {
    if (text.charAt(0) != HistoryTriggerSupport.VERSIONS) {
      events.accept(event);
      return;
    }
    String[] versions = text.substring(1).split(";", 3);
    Long successor = successors.remove(versions[1]);
    mayBeUnordered |= successor != null && movedBytes > MAX_BYTES;
    long index = successor == null || movedBytes > MAX_BYTES ? events.getRowCount() : successor;
    if (index == events.getRowCount()) {
      events.accept(event);
    } else {
      movedBytes += event.estimateBytes();
      movedEvents.computeIfAbsent(index, unused -> new ArrayDeque<>()).addFirst(event);
    }
    if (!versions[0].isEmpty()) {
      successors.put(versions[0], index);
    }
    if (successors.size() > MAX_BYTES / BYTES_PER_VERSION) {
      successors.remove(successors.keySet().iterator().next());
      mayBeUnordered = true;
    }
  }

  /** Whether there were too many such events to track. */
  boolean mayBeUnordered() {
    return mayBeUnordered;
  }

  @Override
  public void forEachRow(Consumer<Row> consumer) {
    MutableLong index = new MutableLong();
    events.forEachRow(
        event -> {
          if (!movedEvents.isEmpty()) {
            Optional.ofNullable(movedEvents.get(index.getAndIncrement()))
                .ifPresent(moved -> moved.forEach(consumer));
          }
          consumer.accept(event);
        });
  }
}
