package dev.spoor.source.queue;

import static java.util.Objects.requireNonNull;

import dev.spoor.io.RowSource;
import dev.spoor.io.SpillableRowBuffer;
import dev.spoor.jdbc.ConnectionPool;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.SqlFragment;
import dev.spoor.model.Key;
import dev.spoor.model.Row;
import dev.spoor.source.Acknowledgement;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Predicate;

/**
 * The ids that a pull read, as ranges: all that {@code onConsume} may delete. An id between two
 * ranges can belong to a transaction that commits later.
 */
final class ConsumedIdRanges {
  /** Limits how long a cleanup transaction can block the application. */
  private static final int IDS_PER_TRANSACTION = 50_000;

  /** A shorter range with a step above 1 takes fewer statements as single ids. */
  private static final int MIN_STEPPED_IDS = 8;

  private final SpillableRowBuffer ranges;
  private final boolean allowsSteps;
  private final QueueOffset.RangeBuilder compressor;
  private long rangeStart = 1;
  private long step = 1;
  private long lastId;
  private long lowestId;
  private long idCount;

  ConsumedIdRanges(SpillableRowBuffer ranges) {
    this(ranges, false, QueueOffset.MAX_RANGES);
  }

  /** With {@code allowsSteps}, ids at equal distances form a range too. */
  ConsumedIdRanges(SpillableRowBuffer ranges, boolean allowsSteps, int maxOffsetRanges) {
    this.compressor = new QueueOffset.RangeBuilder(maxOffsetRanges);
    this.ranges = ranges;
    this.allowsSteps = allowsSteps;
  }

  /** Adds {@code id}, which must be greater than all earlier ids. */
  void addId(long id) {
    if (allowsSteps && !isEmpty() && rangeStart == lastId) {
      step = id - lastId;
    }
    if (isEmpty() || id != lastId + step || (id - rangeStart) / step >= IDS_PER_TRANSACTION) {
      endRange();
      rangeStart = id;
    }
    if (idCount++ == 0) {
      lowestId = id;
    }
    lastId = id;
    compressor.addId(id);
  }

  /** Returns the ids in the form of bounded size that an offset stores. */
  List<QueueOffset.IdRange> compressIds() {
    return compressor.buildRanges();
  }

  boolean isEmpty() {
    return idCount == 0;
  }

  /** Whether these are exactly the ids of {@code range}, and at least one. */
  boolean equalsRange(IdGapTracker.IdRange range) {
    return lowestId == range.after() + 1 && lastId == range.last() && idCount == range.countIds();
  }

  long getLastId() {
    return lastId;
  }

  /** Returns rows of a first id, a last id and a step. Complete only after {@link #endRange}. */
  RowSource getRanges() {
    return ranges;
  }

  /**
   * Returns a SQL condition that is false if {@code queue} has lost these events. For a large
   * backlog it checks only the last event, to keep the cleanup transaction short.
   */
  SqlFragment buildPresenceCondition(String queue) {
    boolean large = idCount > IDS_PER_TRANSACTION;
    return SqlFragment.of(
        "(select count(*) from " + queue + " where id between ? and ?) >= ?",
        large ? lastId : lowestId,
        lastId,
        large ? 1 : idCount);
  }

  /**
   * Runs {@code sql} for each range, with the parameters {@code first} and {@code last}.
   *
   * @param acknowledge runs at the start of the first transaction
   * @return false if {@code acknowledge} returned false, in which case nothing is deleted
   */
  boolean deleteEvents(
      ConnectionPool pool,
      String queue,
      String sql,
      List<String> parameters,
      Predicate<JdbcSession> acknowledge) {
    Acknowledgement.checkParameters(parameters, "first", "last");
    endRange();
    AtomicReference<Predicate<JdbcSession>> precondition = new AtomicReference<>(acknowledge);
    AtomicBoolean accepted = new AtomicBoolean(true);
    List<QueueOffset.IdRange> batch = new ArrayList<>();
    Runnable flush =
        () -> {
          accepted.set(
              accepted.get()
                  && new EventDeleter(queue, sql, parameters)
                      .deleteBatch(pool, batch, precondition.getAndSet(session -> true)));
          batch.clear();
        };
    AtomicLong batchIdCount = new AtomicLong();
    ranges.forEachRow(
        range -> {
          if (batchIdCount.get() >= IDS_PER_TRANSACTION) {
            flush.run();
            batchIdCount.set(0);
          }
          QueueOffset.IdRange ids = toIdRange(range);
          batch.add(ids);
          batchIdCount.addAndGet(ids.count());
        });
    if (!batch.isEmpty()) {
      flush.run();
    }
    return accepted.get();
  }

  /**
   * The last id gets its own range: InnoDB locks the row after a range, which may be uncommitted.
   */
  void endRange() {
    if (step > 1 && (lastId - rangeStart) / step < MIN_STEPPED_IDS) {
      for (long id = rangeStart; id < lastId; id += step) {
        ranges.accept(new Key(id, id, 1L));
      }
    } else if (rangeStart < lastId) {
      ranges.accept(new Key(rangeStart, lastId - step, step));
    }
    if (rangeStart <= lastId) {
      ranges.accept(new Key(lastId, lastId, 1L));
    }
  }

  private static QueueOffset.IdRange toIdRange(Row range) {
    long[] numbers =
        Arrays.stream(range.values()).mapToLong(value -> (Long) requireNonNull(value)).toArray();
    return new QueueOffset.IdRange(
        numbers[0], numbers[1], numbers[2], (numbers[1] - numbers[0]) / numbers[2] + 1);
  }
}
