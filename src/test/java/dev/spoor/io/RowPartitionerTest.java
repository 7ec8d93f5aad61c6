package dev.spoor.io;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spoor.model.Key;
import java.util.ArrayList;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Random;
import org.junit.jupiter.api.Test;

class RowPartitionerTest {
  private static final String PADDING = "x".repeat(1000);
  private static final long FREQUENT_VALUE = 7777;

  @Test
  void shouldOrderPartitionsAndKeepEqualValuesTogetherInOrder() {
    try (SpillManager spillManager = new SpillManager()) {
      SpillableRowBuffer buffer = spillManager.createBuffer();
      Random random = new Random(1);
      for (long index = 0; index < 16_000; index++) {
        buffer.accept(
            new Key(index % 2 == 0 ? FREQUENT_VALUE : random.nextLong(20_000), index, PADDING));
      }
      List<LongSummaryStatistics> partitions = new ArrayList<>();
      List<Long> frequentIndexes = new ArrayList<>();
      RowPartitioner.forEachPartition(
          List.of(buffer),
          partition -> {
            LongSummaryStatistics values = new LongSummaryStatistics();
            partition.forEachRow(
                row -> {
                  values.accept((Long) row.get(0));
                  if (row.get(0).equals(FREQUENT_VALUE)) {
                    frequentIndexes.add((Long) row.get(1));
                  }
                });
            partitions.add(values);
          });
      partitions.removeIf(values -> values.getCount() == 0);
      assertThat(partitions.stream().mapToLong(LongSummaryStatistics::getCount).sum())
          .isEqualTo(16_000);
      assertThat(frequentIndexes).isSorted();
      for (int i = 1; i < partitions.size(); i++) {
        assertThat(partitions.get(i).getMin()).isGreaterThan(partitions.get(i - 1).getMax());
      }
      assertThat(partitions)
          .filteredOn(values -> values.getCount() > 6000)
          .singleElement()
          .satisfies(values -> assertThat(values.getMin()).isEqualTo(values.getMax()));
    }
  }
}
