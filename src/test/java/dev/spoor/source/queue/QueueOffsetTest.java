package dev.spoor.source.queue;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spoor.model.Offset;
import java.util.Arrays;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class QueueOffsetTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      ''                       | ''    | 0
      42/ab                    | 42/ab | 42
      42/ab;6;1,9,2,5;42,42,1,1 | 42/ab | 42
      """)
  void shouldRoundTripStoredText(String text, String expectedLastEvent, long expectedId) {
    Offset offset = new Offset(7, text);
    assertThat(QueueOffset.parse(offset).format()).isEqualTo(text);
    assertThat(QueueOffset.parse(offset).getLastEventId()).isEqualTo(expectedId);
    assertThat(QueueOffset.stripRanges(offset)).isEqualTo(new Offset(7, expectedLastEvent));
    assertThat(QueueOffset.isLedgerOffset(offset)).isFalse();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      5           | 9/ab;3;5,5,1,1
      1 2 3       | 9/ab;3;1,3,1,3
      1 3 5 8 9   | 9/ab;3;1,5,2,3;8,9,1,2
      """)
  void shouldCompressIdsWithAConstantStep(String ids, String expected) {
    QueueOffset.RangeBuilder builder = new QueueOffset.RangeBuilder(QueueOffset.MAX_RANGES);
    Arrays.stream(ids.split(" ")).mapToLong(Long::parseLong).forEach(builder::addId);
    assertThat(new QueueOffset("9/ab", 3, builder.buildRanges()).format()).isEqualTo(expected);
  }

  @Test
  void shouldBoundTheRangeCountAndStillCountEveryId() {
    QueueOffset.RangeBuilder builder = new QueueOffset.RangeBuilder(QueueOffset.MAX_RANGES);
    LongStream.rangeClosed(1, 1000).forEach(i -> builder.addId(i * i));
    assertThat(builder.buildRanges()).hasSize(200);
    assertThat(builder.buildRanges().stream().mapToLong(QueueOffset.IdRange::count).sum())
        .isEqualTo(1000);
  }

  @Test
  void shouldFindNoEventInALedgerOffset() {
    Offset offset = new Offset(1, "12:3:45:1700000000000:9");
    assertThat(QueueOffset.isLedgerOffset(offset)).isTrue();
    assertThat(QueueOffset.parse(offset).getLastEventId()).isZero();
  }
}
