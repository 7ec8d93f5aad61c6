package dev.spoor;

import static org.awaitility.Awaitility.await;

import dev.spoor.testing.CliFixture;
import dev.spoor.testing.DatabaseType;
import dev.spoor.testing.TableAssertions;
import dev.spoor.testing.TestDatabase;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The application writes under {@code LOCK TABLES}, as the restore of a mysqldump file does. */
class LockTablesIT {
  @Test
  void shouldNotFailWritesUnderLockTables() {
    try (TestDatabase source = DatabaseType.MYSQL.createDatabase();
        TestDatabase target = DatabaseType.SQLITE.createDatabase();
        CliFixture cli = new CliFixture()) {
      source.execute(
          """
          create table item(id int primary key, n int); create table other(id int primary key);
          create table item_log(id int auto_increment primary key, item_id int);
          create trigger log_insert after insert on item for each row insert into item_log(item_id) values (new.id);
          create trigger log_update after update on item for each row insert into item_log(item_id) values (new.id)""");
      cli.writeJob(source.getAddress(), target.getAddress(), "");
      int id = 0;
      for (String command : List.of("run --once", "run --once", "status", "verify", "plan")) {
        cli.runCommand(command.split(" ", -1)).assertExitStatus(0);
        writeUnderLock(source, ++id);
      }

      // A backup reads the queue too.
      source.countRows("cdc_event_main");
      cli.runCommand("run", "--once").assertExitStatus(0);
      Runnable stop = cli.startCommand("run");
      for (int i = 0; i < 3; i++) {
        writeUnderLock(source, ++id);
        await()
            .atMost(Duration.ofSeconds(60))
            .pollInterval(Duration.ofMillis(20))
            .until(() -> target.countRows("other") == source.countRows("other"));
      }
      stop.run();
      cli.runCommand("run", "--once").assertExitStatus(0);
      TableAssertions.assertEqual(source, target);
    }
  }

  private static void writeUnderLock(TestDatabase source, int id) {
    source.execute(
        "lock tables item write, other write; insert into item values (%1$s, 0), (-%1$s, 0); update item set n = 1; delete from item where id < 0; insert into other values (%1$s); unlock tables"
            .formatted(id));
  }
}
