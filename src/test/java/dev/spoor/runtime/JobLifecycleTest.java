package dev.spoor.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spoor.context.RetryPolicy;
import dev.spoor.error.ConnectionRole;
import dev.spoor.error.DataStoreException;
import dev.spoor.error.ErrorCategory;
import dev.spoor.runtime.JobLifecycle.FailureAction;
import dev.spoor.runtime.JobLifecycle.State;
import dev.spoor.testing.ManualClock;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class JobLifecycleTest {
  private final ManualClock clock = new ManualClock();
  private final JobLifecycle lifecycle = new JobLifecycle(RetryPolicy.DEFAULT, clock);

  private FailureAction fail(ErrorCategory category) {
    return lifecycle.onFailure(
        new DataStoreException(ConnectionRole.TARGET, "db", category, "reason", "hint", null),
        failure -> true);
  }

  @ParameterizedTest
  @CsvSource({
    "false, BUSY,  1, RETRY,            STARTING, 20,   true",
    "false, BUSY,  7, RETRY,            STARTING, 1280, true",
    "false, BUSY,  8, REPORT_AND_RETRY, STARTING, 2560, true",
    "false, OTHER, 1, RETRY,            STARTING, 20,   true",
    "false, OTHER, 2, GIVE_UP,          FAILED,   40,   true",
    "true,  OTHER, 1, RETRY,            RETRYING, 20,   true",
    "true,  OTHER, 2, REPORT_AND_RETRY, RETRYING, 40,   false",
    "true,  BUSY,  99, REPORT_AND_RETRY, RETRYING, 5000, true"
  })
  void shouldClassifyConsecutiveFailures(
      boolean started,
      ErrorCategory category,
      int failureCount,
      FailureAction expectedAction,
      State expectedState,
      long expectedDelayMillis,
      boolean expectedHealthy) {
    if (started) {
      lifecycle.onPullCommitted(true);
    }
    for (int i = 1; i < failureCount; i++) {
      fail(category);
    }
    assertThat(fail(category)).isEqualTo(expectedAction);
    assertThat(lifecycle.getState()).isEqualTo(expectedState);
    assertThat(lifecycle.getRetryDelay()).hasMillis(expectedDelayMillis);
    clock.sleep(Duration.ofSeconds(4));
    assertThat(lifecycle.isHealthy()).isEqualTo(expectedHealthy);
  }

  @Test
  void shouldStayUnhealthyOnStandbyUntilRecovered() {
    lifecycle.onFailure(new IllegalStateException(), failure -> false);
    clock.sleep(Duration.ofSeconds(3));
    assertThat(lifecycle.isHealthy()).isTrue();
    clock.sleep(Duration.ofMillis(1));
    lifecycle.onStandby();
    lifecycle.onPollSucceeded();
    assertThat(lifecycle.isHealthy()).isFalse();
    lifecycle.onRecovered();
    assertThat(lifecycle.isHealthy()).isTrue();
    assertThat(fail(ErrorCategory.OTHER)).isEqualTo(FailureAction.RETRY);
  }

  @ParameterizedTest
  @CsvSource({"2, 2999, 2", "2, 3000, 200", "500, 0, 500", "500, 3000, 500"})
  void shouldPollLessOftenWhenIdle(long routeDelayMillis, long idleMillis, long expectedMillis) {
    clock.sleep(Duration.ofHours(1));
    lifecycle.onPullCommitted(true);
    clock.sleep(Duration.ofMillis(idleMillis));
    lifecycle.onPullCommitted(false);
    assertThat(lifecycle.getPollDelay(Duration.ofMillis(routeDelayMillis), false))
        .hasMillis(expectedMillis);
  }

  @ParameterizedTest
  @CsvSource({"1, 1, 2", "0, 5000, 2", "5000, 0, 2", "40, 80, 20", "5000, 5000, 100"})
  void shouldPacePollsBySustainedChanges(long firstCount, long secondCount, long expectedMillis) {
    lifecycle.recordChangeCount(firstCount);
    lifecycle.recordChangeCount(secondCount);
    assertThat(lifecycle.getPollDelay(Duration.ofMillis(2), false)).hasMillis(expectedMillis);
  }

  @ParameterizedTest
  @CsvSource({"0, 0", "199, 199", "200, 2", "5000, 2"})
  void shouldShortenLongDelayAfterUnfinishedPull(long routeDelayMillis, long expectedMillis) {
    assertThat(lifecycle.getPollDelay(Duration.ofMillis(routeDelayMillis), true))
        .hasMillis(expectedMillis);
  }
}
