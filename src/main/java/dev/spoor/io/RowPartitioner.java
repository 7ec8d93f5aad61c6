package dev.spoor.io;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Splits rows into partitions that each fit in memory. A row's first value is a Long. */
public final class RowPartitioner {
  private static final long MAX_PARTITION_BYTES = 6 << 20;
  private static final int BITS_PER_LEVEL = 5;

  private RowPartitioner() {}

  /**
   * Passes on partitions in the unsigned order of their rows' first values. Rows with equal first
   * values share a partition, whatever its size, and keep their order.
   */
  public static void forEachPartition(
      List<SpillableRowBuffer> buffers, Consumer<RowSource> consumer) {
    splitRows(buffers, 0, consumer);
  }

  private static void splitRows(
      List<SpillableRowBuffer> buffers, int usedBits, Consumer<RowSource> consumer) {
    RowSource rows = each -> buffers.forEach(buffer -> buffer.forEachRow(each));
    if (usedBits >= Long.SIZE
        || buffers.stream().mapToLong(SpillableRowBuffer::getByteCount).sum()
            <= MAX_PARTITION_BYTES) {
      consumer.accept(rows);
      return;
    }
    try (SpillManager spillManager = new SpillManager()) {
      List<SpillableRowBuffer> partitions =
          Stream.generate(spillManager::createBuffer).limit(1 << BITS_PER_LEVEL).toList();
      // The bits in which any two first values differ.
      long[] orAndMasks = {0, -1};
      rows.forEachRow(
          row -> {
            long value = (Long) requireNonNull(row.get(0));
            orAndMasks[0] |= value;
            orAndMasks[1] &= value;
            partitions
                .get((int) ((value << usedBits) >>> (Long.SIZE - BITS_PER_LEVEL)))
                .accept(row);
          });
      int nextBits =
          Math.max(
              usedBits + BITS_PER_LEVEL, Long.numberOfLeadingZeros(orAndMasks[0] ^ orAndMasks[1]));
      for (SpillableRowBuffer partition : partitions) {
        splitRows(List.of(partition), nextBits, consumer);
        partition.close();
      }
    }
  }
}
