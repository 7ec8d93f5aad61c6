package dev.spoor;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spoor.testing.CliFixture;
import dev.spoor.testing.DatabaseType;
import dev.spoor.testing.TableAssertions;
import dev.spoor.testing.TestDatabase;
import org.junit.jupiter.api.Test;

/** A job with {@code log: wal} whose slot passes from one replica to another. */
class WalReplicasIT {
  @Test
  void shouldDeliverEachStateAcrossChangeOfLeader() {
    try (TestDatabase source = DatabaseType.POSTGRES.createLogDatabase();
        TestDatabase target = DatabaseType.POSTGRES.createDatabase();
        CliFixture cli = new CliFixture()) {
      source.execute(
          "create table item(id int primary key, n int); create table visit(n int); insert into item values (1, 0)");
      cli.writeJob(source.getAddress(), target.getAddress(), source.getLogSetting());
      cli.runCommand("run", "--once").assertExitStatus(0);
      Runnable stopLeader = cli.startCommand("run");
      changeAndAwait(source, target);
      cli.startCommand("run");
      // This takes the slot from the leader's stream.
      cli.runCommand("run", "--once").assertExitStatus(0);
      changeAndAwait(source, target);

      stopLeader.run();

      changeAndAwait(source, target);
      assertThat(target.countRows("visit")).isEqualTo(3);
    }
  }

  private static void changeAndAwait(TestDatabase source, TestDatabase target) {
    source.execute("update item set n = n + 1; insert into visit values (1)");
    TableAssertions.awaitEqual(source, target);
  }
}
