package dev.spoor.source.queue;

import dev.spoor.model.Offset;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Lets the small pulls of a steady flow share one cleanup, which otherwise takes a third of their
 * round trips. Until then the queue is in the state that a crash before a cleanup leaves.
 */
final class CleanupScheduler {
  static final Duration MAX_DELAY = Duration.ofMillis(100);

  /** After a shorter burst, a deferred cleanup would mostly need a pull of its own. */
  static final int MIN_PULL_COUNT = 20;

  /** Each pull reads the deferred events again. */
  static final int MAX_EVENT_COUNT = 100;

  /**
   * The delivered events that await their cleanup.
   *
   * @param ids has an event for each of its ids
   * @param offset the offset that the target has committed with them
   * @param acknowledged the offset that the source has stored
   */
  record DeferredEvents(
      IdGapTracker.IdRange ids, Offset offset, Offset acknowledged, long deadlineNanos) {
    boolean isOverdue(long nowNanos) {
      return nowNanos - deadlineNanos >= 0;
    }
  }

  private @Nullable DeferredEvents deferred;
  private long cleanedId;
  private long lastPullNanos;
  private int pullCount;

  /** Returns the deferred events, unless another process has pulled since. */
  Optional<DeferredEvents> findDeferredEvents(Offset since) {
    return Optional.ofNullable(deferred).filter(events -> events.offset().equals(since));
  }

  /**
   * Returns the events to defer, or empty if the pull must clean up. The poll skips deferred ids,
   * so no id among them or directly before them may belong to an open transaction.
   */
  Optional<DeferredEvents> planDeferral(
      ConsumedIdRanges consumedIds, Offset nextOffset, Offset acknowledged, long nowNanos) {
    var ids = new IdGapTracker.IdRange(cleanedId, consumedIds.getLastId());
    var events =
        new DeferredEvents(
            ids,
            nextOffset,
            acknowledged,
            deferred == null ? nowNanos + MAX_DELAY.toNanos() : deferred.deadlineNanos());
    boolean canDefer =
        pullCount >= MIN_PULL_COUNT
            && isFlowing(nowNanos)
            && !events.isOverdue(nowNanos)
            && ids.countIds() <= MAX_EVENT_COUNT
            && consumedIds.equalsRange(ids);
    return canDefer ? Optional.of(events) : Optional.empty();
  }

  /** Records a committed pull that read events. {@code events} is null if it cleans up. */
  void recordPull(@Nullable DeferredEvents events, long lastId, long nowNanos) {
    pullCount = isFlowing(nowNanos) ? Math.min(MIN_PULL_COUNT, pullCount + 1) : 1;
    lastPullNanos = nowNanos;
    deferred = events;
    cleanedId = events == null ? lastId : cleanedId;
  }

  private boolean isFlowing(long nowNanos) {
    return nowNanos - lastPullNanos < MAX_DELAY.toNanos() / 2;
  }
}
