package dev.spoor.model.partition;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class EventPositionTest {
  private static EventPosition createPosition(
      int partition, long offset, long seconds, long logOffset) {
    return new EventPosition(
        new RecordAddress(partition, offset), 0, seconds * 1_000_000_000, 0, logOffset);
  }

  private static void assertOrder(EventPosition earlier, EventPosition later) {
    assertThat(earlier.precedes(later)).isTrue();
    assertThat(later.precedes(earlier)).isFalse();
  }

  @Test
  void shouldOrderByOffsetThenByLogThenByTime() {
    assertOrder(createPosition(0, 1, 20, 9), createPosition(0, 2, 10, 8));
    assertOrder(createPosition(0, 2, 20, 8), createPosition(1, 1, 10, 9));
    assertOrder(createPosition(0, 2, 10, 0), createPosition(1, 1, 20, 0));
  }

  @Test
  void shouldOrderByTimeAfterLogHasRestarted() {
    assertOrder(createPosition(0, 1, 10, 900), createPosition(1, 1, 1000, 1));
  }
}
