package dev.spoor.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spoor.model.TableName;
import dev.spoor.pipeline.PullOptions;
import dev.spoor.testing.ManualClock;
import java.time.Duration;
import java.util.Properties;
import java.util.Set;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MaintenanceScheduleTest {
  private static final Set<TableName> TABLES = Set.of(new TableName("", "pin"));

  @ParameterizedTest
  @CsvSource({
    "10,   10,    499,     false, false, false, false",
    "10,   10,    500,     true,  false, false, false",
    "10,   10,    2000,    true,  true,  false, false",
    "400,  400,   3999,    false, false, false, false",
    "5000, 5000,  6000,    true,  true,  false, false",
    "10,   10,    300000,  true,  true,  true,  false",
    "10,   10,    600000,  true,  true,  true,  true",
    "10,   10000, 999999,  true,  true,  true,  false",
    "10,   10000, 1000000, true,  true,  true,  true"
  })
  void shouldScheduleEachTaskByItsIntervalAndItsDuration(
      long checkMillis,
      long pullMillis,
      long elapsedMillis,
      boolean checksSource,
      boolean checksTarget,
      boolean retriesRows,
      boolean comparesTables) {
    ManualClock clock = new ManualClock();
    PullOptions firstOptions = new PullOptions(true, true, false, true, TABLES);
    var schedule =
        new MaintenanceSchedule(RuntimeSettings.parse(new Properties()), clock, firstOptions);
    assertThat(schedule.createOptions(() -> TABLES)).isEqualTo(firstOptions);
    schedule.recordPull(firstOptions, checkMillis * 1_000_000, pullMillis * 1_000_000);
    clock.sleep(Duration.ofMillis(elapsedMillis));
    assertThat(schedule.isDue()).isEqualTo(checksTarget);
    assertThat(schedule.createOptions(() -> TABLES))
        .isEqualTo(
            new PullOptions(
                checksSource,
                checksTarget,
                false,
                retriesRows,
                comparesTables ? TABLES : Set.of()));
  }
}
