package dev.spoor.source.queue;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spoor.io.SpillableRowBuffer;
import dev.spoor.model.Key;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.StringJoiner;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ConsumedIdRangesTest {
  @ParameterizedTest
  @CsvSource({"7, 7-7", "1 2 3, 1-2 3-3", "1 2 4 6 7 8, 1-1 2-2 4-4 6-7 8-8", "0 1, 0-0 1-1"})
  void shouldCoverOnlyConsumedIdsAndIsolateTheLastOfEachRange(String ids, String expected) {
    assertThat(formatRanges(Arrays.stream(ids.split(" ")).mapToLong(Long::parseLong)))
        .isEqualTo(expected);
  }

  @Test
  void shouldCoverEvenlySpacedIdsWithOneRangeAndASmallOffset() {
    try (SpillableRowBuffer buffer = new SpillableRowBuffer()) {
      ConsumedIdRanges ranges = new ConsumedIdRanges(buffer, true, QueueOffset.MAX_RANGES);
      LongStream.range(0, 40_000).forEach(index -> ranges.addId(1 + 10 * index));
      ranges.endRange();
      List<Key> rows = new ArrayList<>();
      ranges.getRanges().forEachRow(range -> rows.add(Key.of(range)));
      assertThat(rows).containsExactly(new Key(1L, 399_981L, 10L), new Key(399_991L, 399_991L, 1L));
      assertThat(ranges.compressIds())
          .containsExactly(new QueueOffset.IdRange(1, 399_991, 10, 40_000));
    }
  }

  @Test
  void shouldHaveNoRangeWithoutIds() {
    assertThat(formatRanges(LongStream.empty())).isEmpty();
  }

  @Test
  void shouldSplitARangeAtTheTransactionLimit() {
    assertThat(formatRanges(LongStream.rangeClosed(1, 50_002)))
        .isEqualTo("1-49999 50000-50000 50001-50001 50002-50002");
  }

  @ParameterizedTest
  @CsvSource({"3, 1, 3", "50000, 1, 50000", "50001, 50001, 1"})
  void shouldCheckOnlyTheLastEventOfALargeBacklog(
      long lastId, long expectedFirstId, long expectedCount) {
    try (SpillableRowBuffer buffer = new SpillableRowBuffer()) {
      ConsumedIdRanges ranges = new ConsumedIdRanges(buffer);
      LongStream.rangeClosed(1, lastId).forEach(ranges::addId);
      assertThat(ranges.buildPresenceCondition("queue").values())
          .containsExactly(expectedFirstId, lastId, expectedCount);
    }
  }

  private static String formatRanges(LongStream ids) {
    try (SpillableRowBuffer buffer = new SpillableRowBuffer()) {
      ConsumedIdRanges ranges = new ConsumedIdRanges(buffer);
      ids.forEach(ranges::addId);
      ranges.endRange();
      StringJoiner text = new StringJoiner(" ");
      ranges.getRanges().forEachRow(range -> text.add(range.get(0) + "-" + range.get(1)));
      return text.toString();
    }
  }
}
