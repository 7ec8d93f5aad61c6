package dev.spoor;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spoor.testing.CliFixture;
import dev.spoor.testing.DatabaseType;
import dev.spoor.testing.FaultInjectingProxy;
import dev.spoor.testing.TestDatabase;
import java.time.Duration;
import org.junit.jupiter.api.Test;

/** Batches for a high-latency target are coalesced. */
class HighLatencyTargetIT {
  @Test
  void shouldCoalesceBatchesAndParkOnlyRejectedRow() {
    try (TestDatabase source = DatabaseType.POSTGRES.createDatabase();
        TestDatabase target = DatabaseType.POSTGRES.createDatabase();
        FaultInjectingProxy proxy = new FaultInjectingProxy(DatabaseType.POSTGRES.getPort());
        CliFixture cli = new CliFixture()) {
      proxy.setLatency(Duration.ofMillis(1));
      source.execute("create table pin(id int primary key, n int)");
      target.execute(
          """
          create table pin(id int primary key, n int check (n > 0));
          create table statements(n int);
          create function tally() returns trigger language plpgsql as 'begin insert into statements values (1); return null; end';
          create trigger tally after insert on pin execute function tally()""");
      cli.writeJob(source.getAddress(), target.getAddress(proxy.getPort()), "");
      cli.runCommand("run", "--once").assertExitStatus(0);
      source.execute("insert into pin select n, n from generate_series(1, 65000) n");
      cli.runCommand("run", "--once").assertExitStatus(0);
      assertThat(target.queryRows("select count(*) from statements"))
          .as("for seven batches")
          .containsExactly("2");

      source.execute(
          "update pin set n = -1 where id = 15000; update pin set n = n * 2 where id < 35000; delete from pin where id > 50000");
      cli.runCommand("run", "--once").assertExitStatus(1);
      assertThat(target.queryRows("select count(*), count(*) filter (where n = id * 2) from pin"))
          .containsExactly("50000|34998");
      source.execute("update pin set n = 1 where id = 15000");
      cli.runCommand("run", "--once").assertExitStatus(0);
      cli.runCommand("verify").assertExitStatus(0);
    }
  }
}
