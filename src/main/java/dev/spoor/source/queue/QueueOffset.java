package dev.spoor.source.queue;

import static java.util.stream.Collectors.joining;

import dev.spoor.model.Offset;
import dev.spoor.model.RowCodec;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/**
 * The codec of a queue's offset value: {@code id/hash;acknowledgedPull;first,last,step,count;...}.
 * Only the first field is required, and only it is stored in the source.
 *
 * @param lastEvent the id and hash of the pull's last event
 * @param acknowledgedPull the pull that the source had acknowledged in the pull's snapshot
 * @param ranges the ids that the pull delivered; empty if they are all up to the last event
 */
record QueueOffset(String lastEvent, long acknowledgedPull, List<IdRange> ranges) {
  /** Bounds the size of an offset. The last range then only counts its ids. */
  static final int MAX_RANGES = 200;

  /** A history cannot be reconciled, so its offset is exact for all but extreme pulls. */
  static final int MAX_HISTORY_RANGES = 100_000;

  /** {@code count} of the ids {@code first, first + step, ..., last}. */
  record IdRange(long first, long last, long step, long count) {
    /** Whether the range has each of these ids. */
    boolean isComplete() {
      return count == (last - first) / step + 1;
    }
  }

  /** Returns the range that has {@code id}, or may have it unless it {@link IdRange#isComplete}. */
  Optional<IdRange> findRange(long id) {
    int index =
        Collections.binarySearch(
            ranges, new IdRange(id, id, 1, 1), Comparator.comparingLong(IdRange::last));
    index = index < 0 ? -index - 1 : index;
    return index == ranges.size()
        ? Optional.empty()
        : Optional.of(ranges.get(index))
            .filter(r -> id >= r.first() && (id - r.first()) % r.step() == 0);
  }

  /** Compresses ascending ids into ranges. */
  static final class RangeBuilder {
    private final List<IdRange> completed = new ArrayList<>();
    private long first;
    private long last;
    private long step = 1;
    private long count;
    private final int maxRangeCount;

    RangeBuilder(int maxRangeCount) {
      this.maxRangeCount = maxRangeCount;
    }

    void addId(long id) {
      if (count == 0) {
        first = id;
      } else if (count == 1) {
        step = id - first;
      } else if (id - last != step) {
        if (completed.size() < maxRangeCount - 1) {
          completed.add(new IdRange(first, last, step, count));
          first = id;
          count = 0;
        }
        step = 1;
      }
      last = id;
      count++;
    }

    List<IdRange> buildRanges() {
      List<IdRange> ranges = new ArrayList<>(completed);
      if (count > 0) {
        ranges.add(new IdRange(first, last, step, count));
      }
      return ranges;
    }
  }

  static QueueOffset parse(Offset offset) {
    String[] fields = offset.value().split(";", -1);
    return new QueueOffset(
        fields[0],
        fields.length > 1 ? Long.parseLong(fields[1]) : 0,
        Arrays.stream(fields)
            .skip(2)
            .map(field -> Arrays.stream(field.split(",", -1)).mapToLong(Long::parseLong).toArray())
            .map(numbers -> new IdRange(numbers[0], numbers[1], numbers[2], numbers[3]))
            .toList());
  }

  /** Returns {@code offset} as {@code spoor_queues} stores it. */
  static Offset stripRanges(Offset offset) {
    int end = offset.value().indexOf(';');
    return end < 0 ? offset : new Offset(offset.pullNumber(), offset.value().substring(0, end));
  }

  /** Whether {@code offset} is from before a switch from the ledger: a queue's has no colon. */
  static boolean isLedgerOffset(Offset offset) {
    return offset.value().contains(":");
  }

  static String formatEvent(long id, String content) {
    return id + "/" + RowCodec.hashText(content);
  }

  /** Returns the id of the last event, or 0 if there is none. */
  long getLastEventId() {
    int end = lastEvent.indexOf('/');
    return end < 0 ? 0 : Long.parseLong(lastEvent.substring(0, end));
  }

  String format() {
    return ranges.isEmpty()
        ? lastEvent
        : ranges.stream()
            .map(
                range ->
                    range.first() + "," + range.last() + "," + range.step() + "," + range.count())
            .collect(joining(";", lastEvent + ";" + acknowledgedPull + ";", ""));
  }
}
