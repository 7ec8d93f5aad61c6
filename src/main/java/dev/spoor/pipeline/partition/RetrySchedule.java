package dev.spoor.pipeline.partition;

import dev.spoor.context.Clock;
import dev.spoor.model.partition.ParkedRecord;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;

/**
 * Decides when a replica tries its parked records again, a page in each pull. Many wait for a
 * record in another partition, such as their parent's, so any progress of the job is a reason to
 * try.
 */
final class RetrySchedule {
  /** A sink finds each rejected row among this many within one transaction. */
  static final int PAGE_SIZE = 250;

  /** The minimum interval between two passes, in multiples of the duration of one. */
  private static final int INTERVAL_FACTOR = 10;

  private final Clock clock;
  private final Deque<String> remainingTopics = new ArrayDeque<>();
  private long afterId;
  private long offsetSum = -1;
  private long passStartNanos;
  private long nextPassNanos;
  private boolean isRequested;

  RetrySchedule(Clock clock) {
    this.clock = clock;
    this.nextPassNanos = clock.nanoTime();
  }

  /** Makes the next call of {@link #startPassIfDue} start a pass. */
  void requestPass() {
    isRequested = true;
  }

  /**
   * Starts a pass over {@code topics} if one is requested, or if the job has made progress.
   *
   * @param isLastChance whether the process is about to exit
   */
  void startPassIfDue(Supplier<List<String>> topics, long newOffsetSum, boolean isLastChance) {
    boolean isDue =
        newOffsetSum != offsetSum && (isLastChance || clock.nanoTime() - nextPassNanos >= 0);
    if (remainingTopics.isEmpty() && (isRequested || isDue)) {
      isRequested = false;
      offsetSum = newOffsetSum;
      passStartNanos = clock.nanoTime();
      afterId = Long.MIN_VALUE;
      remainingTopics.addAll(topics.get());
    }
  }

  /** Returns the topic of the next page, if a pass is running. */
  Optional<String> findTopic() {
    return Optional.ofNullable(remainingTopics.peek());
  }

  long getAfterId() {
    return afterId;
  }

  /** Moves past {@code page}, which was read for {@link #findTopic}. */
  void recordPage(List<ParkedRecord> page) {
    if (page.size() < PAGE_SIZE) {
      remainingTopics.remove();
      afterId = Long.MIN_VALUE;
      nextPassNanos = clock.nanoTime() + INTERVAL_FACTOR * (clock.nanoTime() - passStartNanos);
    } else {
      afterId = page.get(page.size() - 1).id();
    }
  }

  /** Whether a pass has ever been started. */
  boolean hasRun() {
    return offsetSum >= 0;
  }
}
