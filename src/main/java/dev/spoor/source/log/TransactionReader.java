package dev.spoor.source.log;

import static java.util.Objects.requireNonNull;

import dev.spoor.error.StalePlanException;
import dev.spoor.jdbc.log.LogPlan;
import dev.spoor.jdbc.log.LogPosition;
import dev.spoor.jdbc.log.LogSnapshot.Visibility;
import dev.spoor.jdbc.log.LogTransaction;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Chooses the transactions of one pull, passes their changes to a collector, and gives the offset.
 */
final class TransactionReader {
  /**
   * Bounds an offset. More transactions follow an invisible one only while its commit is stalled.
   */
  private static final int MAX_DELIVERED_COUNT = 5000;

  private final LogCursor cursor;
  private final LogOffset since;
  private final Set<Long> deliveredBefore;
  private final ChangeCollector collector;
  private final Consumer<LogTransaction> deliveryListener;

  /** The delivered transactions after the first one that is left to the next pull. */
  private final List<Long> deliveredAhead = new ArrayList<>();

  private boolean hasDeferred;
  private long minSequence;
  private @Nullable LogTransaction lastTransaction;

  /** {@code deliveryListener} gets each transaction whose changes are collected. */
  TransactionReader(
      LogCursor cursor,
      LogOffset since,
      ChangeCollector collector,
      Consumer<LogTransaction> deliveryListener) {
    this.cursor = cursor;
    this.since = since;
    this.deliveredBefore = Set.copyOf(since.delivered());
    this.collector = collector;
    this.deliveryListener = deliveryListener;
    this.minSequence = since.minSequence();
    this.lastTransaction = since.lastTransaction();
    collector.requestComparisons(since.staleTables());
  }

  /**
   * Reads what the cursor has, up to the first commit after {@code maxBytes}, but at least to the
   * offset's minimum.
   */
  void readAvailable(long maxBytes, Supplier<LogPosition> end) {
    while (cursor.getPosition().sequence() < since.minSequence()) {
      readOrReopen(null, end, LogPlan.ReadMode.COMPLETE);
    }
    boolean hasMore = true;
    while (hasMore && collector.getByteCount() < maxBytes) {
      hasMore = readTransaction(null, false);
    }
  }

  /** Reads up to {@code end}, and takes the transactions that {@code snapshot} sees. */
  void readToSnapshot(TableSnapshot snapshot, LogPosition end, LogPlan.ReadMode mode) {
    while (cursor.getPosition().sequence() < end.sequence()) {
      readOrReopen(snapshot, () -> end, mode);
    }
  }

  private void readOrReopen(
      @Nullable TableSnapshot snapshot, Supplier<LogPosition> end, LogPlan.ReadMode mode) {
    if (!readTransaction(snapshot, true)) {
      cursor.openRange(end.get(), mode);
      if (!readTransaction(snapshot, true)) {
        throw new StalePlanException.SourceBehind(
            "the source's log ends before the expected position");
      }
    }
  }

  /** Reads up to the next position. Returns false if the cursor has no more events. */
  private boolean readTransaction(@Nullable TableSnapshot snapshot, boolean awaitsStream) {
    LogEvent event = cursor.readEvent(awaitsStream);
    if (!(event instanceof LogEvent.Begin begin)) {
      return event != null;
    }
    event = requireNonNull(cursor.readEvent(true));
    if (event instanceof LogEvent.Advance) {
      return true;
    }
    LogTransaction transaction = begin.transaction();
    boolean isRepeat =
        !deliveredBefore.isEmpty() && deliveredBefore.contains(transaction.sequence());
    Visibility visibility =
        snapshot == null || isRepeat ? Visibility.VISIBLE : snapshot.getVisibility(transaction);
    if (visibility != Visibility.VISIBLE && !hasDeferred) {
      hasDeferred = true;
      cursor.markTransaction(begin, event);
    }
    for (; !(event instanceof LogEvent.Advance); event = requireNonNull(cursor.readEvent(true))) {
      if (visibility == Visibility.UNKNOWN) {
        collector.addUncertainChange(event);
      } else if (visibility == Visibility.VISIBLE && !isRepeat) {
        collector.addChange(event, transaction);
      }
    }
    if (visibility != Visibility.INVISIBLE) {
      minSequence = Math.max(minSequence, cursor.getPosition().sequence());
    }
    if (visibility == Visibility.VISIBLE) {
      recordDelivery(transaction);
    }
    return true;
  }

  private void recordDelivery(LogTransaction transaction) {
    deliveryListener.accept(transaction);
    if (lastTransaction == null || lastTransaction.sequence() < transaction.sequence()) {
      lastTransaction = transaction;
    }
    if (hasDeferred) {
      deliveredAhead.add(transaction.sequence());
      if (deliveredAhead.size() > MAX_DELIVERED_COUNT) {
        throw new StalePlanException.SourceBehind(
            "a commit is in the source's log and not yet visible, as while it waits for a synchronous standby");
      }
    }
  }

  /** Leaves the cursor at the position of the result. */
  LogOffset finishReading() {
    if (hasDeferred) {
      cursor.rewindToMark();
    }
    return new LogOffset(
        cursor.getPosition(),
        minSequence,
        deliveredAhead,
        lastTransaction,
        collector.listStaleTables());
  }
}
