package dev.spoor.source;

import dev.spoor.model.partition.ChangeRecord;
import dev.spoor.model.partition.PartitionId;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.ToLongFunction;

/**
 * Reads the partitions that are assigned to one replica. It reads a partition only once it has been
 * given the target's offset, and one thread at a time may use it.
 */
public interface PartitionReader {
  /** The offset at which a partition stays assigned, and is not read. */
  long SUSPENDED = Long.MAX_VALUE;

  /**
   * The changes from {@code startOffset} up to {@code endOffset}, between which offsets can be
   * unused.
   */
  record Slice(long startOffset, long endOffset, List<ChangeRecord> records) {}

  /** Joins the job's consumer group for {@code topics}. Does nothing if it has already. */
  void joinGroup(Set<String> topics);

  /**
   * Takes the partitions in {@code endOffsets} without a group, and reads each up to that offset.
   */
  void assignPartitions(Map<PartitionId, Long> endOffsets);

  /** Waits briefly for records, and returns the partitions that have some or need an offset. */
  List<PartitionId> awaitRecords();

  /** Returns the assigned partitions as of the last call of {@link #awaitRecords}. */
  Set<PartitionId> getAssignment();

  /** Whether an assigned partition waits for {@link #seekPartitions}. */
  boolean needsOffsets();

  /** Moves each assigned partition to its result of {@code offsets}, unless it is there. */
  void seekPartitions(ToLongFunction<PartitionId> offsets);

  /** Discards what was read and not written. Every partition then waits for an offset. */
  void discardRecords();

  /**
   * Removes and returns the records that {@link #awaitRecords} found, and begins to read the next,
   * of about {@code nextBatchBytes} in memory.
   */
  Map<PartitionId, Slice> takeRecords(long nextBatchBytes);

  /** Whether more records were waiting behind those that were last taken. */
  boolean hasBacklog();

  /** Whether every record up to the offsets of {@link #assignPartitions} was taken. */
  boolean hasReachedEnd();

  /**
   * Reports committed {@code offsets} to the group, for monitoring tools. They are never read back.
   */
  void reportOffsets(Map<PartitionId, Long> offsets);

  /** Leaves the group and disconnects. A later call may connect again. */
  void close();
}
