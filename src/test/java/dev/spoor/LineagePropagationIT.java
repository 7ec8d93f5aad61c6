package dev.spoor;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.spoor.testing.CliFixture;
import dev.spoor.testing.DatabaseType;
import dev.spoor.testing.TableAssertions;
import dev.spoor.testing.TestDatabase;
import java.time.Duration;
import org.junit.jupiter.api.Test;

/** A running job learns of jobs that are set up upstream of it. */
class LineagePropagationIT {
  @Test
  void shouldPropagateLineageWithoutRestart() {
    try (TestDatabase first = DatabaseType.SQLITE.createDatabase();
        TestDatabase second = DatabaseType.POSTGRES.createDatabase();
        TestDatabase third = DatabaseType.POSTGRES.createDatabase();
        CliFixture cli = new CliFixture()) {
      first.execute("create table sale(id integer primary key); insert into sale values (1)");
      // The second set-up of the upstream job then changes no schema, which would also be noticed.
      cli.runCommand("run", "--once", first.getAddress(), second.getAddress()).assertExitStatus(0);
      cli.runCommand("remove", first.getAddress(), second.getAddress()).assertExitStatus(0);
      cli.startCommand("run", second.getAddress(), third.getAddress());
      TableAssertions.awaitEqual(second, third);

      cli.runCommand("run", "--once", first.getAddress(), second.getAddress()).assertExitStatus(0);
      await()
          .atMost(Duration.ofSeconds(60))
          .untilAsserted(
              () ->
                  assertThat(cli.runCommand("plan", third.getAddress(), first.getAddress()).out())
                      .contains("sale in the source is a copy of sale in the target"));
    }
  }
}
