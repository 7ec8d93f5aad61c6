package dev.spoor.model.partition;

import java.util.List;
import java.util.OptionalInt;
import java.util.stream.IntStream;

/**
 * A topic as its brokers describe it. Both lists have one entry for each partition.
 *
 * @param id changes if the topic is deleted and created again
 * @param startOffsets the first offsets that retention has left
 * @param endOffsets the offsets after the last records that no open transaction precedes
 */
public record TopicLog(String name, String id, List<Long> startOffsets, List<Long> endOffsets) {
  public int getPartitionCount() {
    return endOffsets.size();
  }

  /** Whether retention has deleted no record. */
  public boolean isComplete() {
    return startOffsets.stream().allMatch(offset -> offset == 0);
  }

  /**
   * Whether {@code progress} was made in another topic of this name, or in records that the brokers
   * lost.
   */
  public boolean isReplaced(TopicProgress progress) {
    return !progress.topicId.isEmpty()
        && (!progress.topicId.equals(id)
            || progress.partitions.entrySet().stream()
                .anyMatch(
                    entry ->
                        entry.getKey() >= getPartitionCount()
                            || entry.getValue().offset() > endOffsets.get(entry.getKey())));
  }

  /** Returns the first partition whose next record under {@code progress} is deleted. */
  public OptionalInt findGap(TopicProgress progress) {
    return IntStream.range(0, getPartitionCount())
        .filter(i -> progress.getOffset(i) < startOffsets.get(i))
        .findFirst();
  }
}
