package dev.spoor;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.spoor.testing.CliFixture;
import dev.spoor.testing.DatabaseType;
import dev.spoor.testing.TableAssertions;
import dev.spoor.testing.TestDatabase;
import dev.spoor.testing.TransferWorkload;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** What spoor does must not fail or block the application. */
@Execution(ExecutionMode.SAME_THREAD)
class ApplicationSafetyIT {
  @Test
  void shouldReleaseNonWalSourceBeforeWritingTarget() {
    try (TestDatabase source = DatabaseType.SQLITE.createDatabase();
        TestDatabase target = DatabaseType.SQLITE.createDatabase();
        CliFixture cli = new CliFixture()) {
      source.execute(
          "create table grain(id integer primary key); insert into grain select n from "
              + source.buildNumbersQuery(100_000));
      cli.writeJob(source.getAddress(), target.getAddress(), "");
      cli.writeFile(
          "routes/queue.yaml",
          CrashIT.createBlockingTemplate("queue", "- choice:", false, CrashIT.ALWAYS));
      cli.startProcess("run");
      await().atMost(Duration.ofSeconds(90)).until(() -> cli.readLog().contains("holding"));
      source.execute("pragma busy_timeout = 0; insert into grain values (0)");
      assertThat(source.countRows("cdc_event_main")).isOne();
    }
  }

  @Test
  void shouldDeferSqliteCleanupUntilFileIsIdle() throws IOException {
    try (TestDatabase source = DatabaseType.SQLITE.createDatabase();
        TestDatabase target = DatabaseType.SQLITE.createDatabase();
        CliFixture cli = new CliFixture()) {
      source.execute("pragma journal_mode = wal; create table pin(id integer primary key)");
      cli.writeJob(source.getAddress(), target.getAddress(), "");
      cli.writeFile("application.properties", "spoor.watch-seconds = 0.1");
      // The install writes to the file, so it must end before the first transaction begins.
      cli.runCommand("run", "--once").assertExitStatus(0);
      cli.startCommand("run");
      for (int id = 1; id <= 5; id++) {
        source.execute("insert into pin values (" + id + "); begin; select count(*) from pin");
        await()
            .pollInterval(Duration.ofMillis(5))
            .until(() -> target.countRows("pin"), count -> count == source.countRows("pin"));
        // This fails if spoor has written to the file since the transaction's read.
        source.execute("insert into pin values (-" + id + "); commit");
      }
      await().atMost(Duration.ofSeconds(30)).until(() -> source.countRows("cdc_event_main") == 0);
      TableAssertions.assertEqual(source, target);
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"POSTGRES", "MYSQL"})
  void shouldInstallAfterLongTransactionAndCaptureItsChanges(DatabaseType databaseType)
      throws SQLException {
    try (TestDatabase source = databaseType.createDatabase();
        TestDatabase target = DatabaseType.SQLITE.createDatabase();
        CliFixture cli = new CliFixture();
        Connection slow = source.connect()) {
      source.execute("create table pin(id int primary key)");
      source.execute(slow, "begin; insert into pin values (1)");
      cli.writeJob(source.getAddress(), target.getAddress(), "");
      cli.startCommand("run");
      await()
          .atMost(Duration.ofSeconds(30))
          .until(() -> source.listAllTables().contains("cdc_event_main"));
      // These would wait for ever behind a CREATE TRIGGER that never gave up.
      IntStream.rangeClosed(2, 4)
          .forEach(id -> source.execute("insert into pin values (" + id + ")"));
      source.execute(slow, "commit");
      TableAssertions.awaitEqual(source, target);
    }
  }

  @ParameterizedTest
  @CsvSource({"SQLITE, POSTGRES", "POSTGRES, MYSQL", "MYSQL, SQLITE"})
  void shouldVerifyWithoutFalsePositivesDuringWrites(DatabaseType from, DatabaseType to) {
    try (TestDatabase source = from.createDatabase();
        TestDatabase target = to.createDatabase();
        CliFixture cli = new CliFixture()) {
      TransferWorkload.createTables(source);
      cli.writeJob(source.getAddress(), target.getAddress(), "");
      cli.runCommand("run", "--once").assertExitStatus(0);
      cli.startCommand("run");
      try (TransferWorkload workload = new TransferWorkload(source, target, 2)) {
        for (int i = 0; i < 8; i++) {
          cli.runCommand("verify").assertExitStatus(0);
          cli.runCommand("run", "--once").assertExitStatus(0);
        }
      }
      TableAssertions.awaitEqual(source, target);
    }
  }
}
