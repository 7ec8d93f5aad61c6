package dev.spoor.context;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.spoor.error.ConnectionRole;
import dev.spoor.error.DataStoreException;
import dev.spoor.error.ErrorCategory;
import dev.spoor.testing.ManualClock;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RetryPolicyTest {
  private static final RetryPolicy POLICY =
      new RetryPolicy(Duration.ofMillis(10), Duration.ofMillis(40), Duration.ofMillis(100));

  private final ManualClock clock = new ManualClock();
  private int attemptCount;

  private String failWith(ErrorCategory category) {
    attemptCount++;
    throw new DataStoreException(
        ConnectionRole.TARGET, "shop.db", category, "attempt " + attemptCount, "", null);
  }

  @ParameterizedTest
  @CsvSource({"1, 10", "2, 20", "3, 40", "4, 40", "1000, 40"})
  void shouldDoubleDelayUpToMaximum(int failureCount, long expectedMillis) {
    assertThat(POLICY.getDelay(failureCount)).hasMillis(expectedMillis);
  }

  @ParameterizedTest
  @CsvSource({
    "BUSY, 5",
    "CONNECTION_SILENT, 5",
    "OTHER, 2",
    "CONFLICT, 2",
    "LOGIN, 1",
    "UNREACHABLE, 1"
  })
  void shouldRetryByCategoryAndRethrowLastError(ErrorCategory category, int expectedAttemptCount) {
    assertThatThrownBy(() -> POLICY.runWithRetry(clock, () -> failWith(category)))
        .hasMessageContaining("attempt " + expectedAttemptCount);
  }

  @Test
  void shouldCountTimeoutFromFirstFailure() {
    String result =
        POLICY.runWithRetry(
            clock,
            () -> {
              if (attemptCount == 0) {
                clock.advance(Duration.ofHours(1));
              }
              return attemptCount < 3 ? failWith(ErrorCategory.BUSY) : "done";
            });
    assertThat(result).isEqualTo("done");
    assertThat(clock.sleepMillis).containsExactly(10L, 20L, 40L);
  }
}
