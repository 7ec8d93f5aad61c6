package dev.spoor.production;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spoor.testing.DatabaseType;
import dev.spoor.testing.TableAssertions;
import dev.spoor.testing.TestDatabase;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class AdoptExpiryIT {
  @Test
  void shouldNotAdoptSourceThatIsRestoredWhileStandingBy() {
    try (TestDatabase source = DatabaseType.POSTGRES.createDatabase();
        TestDatabase target = DatabaseType.POSTGRES.createDatabase();
        SpoorProcess leader = new SpoorProcess();
        SpoorProcess standby = new SpoorProcess()) {
      source.execute("create table sale(id int primary key); insert into sale values (1)");
      leader
          .writeJob("shop", source.getAddress(), target.getAddress())
          .start()
          .awaitLogLine("following");
      standby
          .writeJob("shop", source.getAddress(), target.getAddress())
          .start("--adopt")
          .awaitLogLine("standing by");
      source.execute("insert into sale values (2)");
      TableAssertions.awaitEqual(source, target);
      SpoorProcess.awaitCondition().until(() -> source.countRows("cdc_event_shop") == 0);
      // The standby plans once more after it has logged that it stands by.
      SpoorProcess.awaitCondition()
          .during(Duration.ofSeconds(3))
          .until(() -> target.countRows("spoor_replicas") == 2);

      source.execute(
          "begin; delete from sale where id = 2; delete from cdc_event_shop; update spoor_queues set pull = 0, mark = '' where queue = 'cdc_event_shop'; commit");
      leader.kill();

      standby.awaitLogLine("restored from a backup");
      assertThat(target.countRows("sale")).isEqualTo(2);
    }
  }
}
