package dev.spoor;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.spoor.testing.CliFixture;
import dev.spoor.testing.DatabaseType;
import dev.spoor.testing.ScenarioRunner;
import dev.spoor.testing.TableAssertions;
import dev.spoor.testing.TestDatabase;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What depends on the settings or the version of a PostgreSQL server. */
@Execution(ExecutionMode.SAME_THREAD)
class PostgresServerIT {
  @Test
  void shouldApplyLibpqParameters() {
    try (TestDatabase source = DatabaseType.POSTGRES.createDatabase();
        CliFixture cli = new CliFixture()) {
      source.execute("create table pin(id int primary key)");
      String address = source.getAddress() + "?";
      cli.runCommand("plan", address + "channel_binding=require", "copy.db").assertError("inding");
      cli.runCommand("plan", address + "target_session_attrs=standby", "copy.db")
          .assertError("secondary");
      cli.runCommand(
              "plan",
              address + "channel_binding=prefer&target_session_attrs=read-write&connect_timeout=5",
              "copy.db")
          .assertExitStatus(0);
    }
  }

  /** A connection keeps the setting that it started with, as it would keep a former primary. */
  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void shouldReplaceConnectionsToAReadOnlyNode(boolean onSource) {
    try (TestDatabase source = DatabaseType.POSTGRES.createDatabase();
        TestDatabase target = DatabaseType.POSTGRES.createDatabase();
        CliFixture cli = new CliFixture()) {
      source.execute("create table pin(id int primary key)");
      cli.writeJob(source.getAddress(), target.getAddress(), "");
      cli.startProcess("run");
      await().atMost(Duration.ofMinutes(2)).until(() -> cli.readLog().contains("following"));

      TestDatabase node = onSource ? source : target;
      String spoorSessions =
          "pg_stat_activity where datname = current_database() and usename = 'owner'";
      node.execute("alter database " + node.name + " set default_transaction_read_only = on");
      node.queryRows("select pg_terminate_backend(pid, 10000) from " + spoorSessions);
      source.execute("insert into pin values (1)");
      await()
          .atMost(Duration.ofSeconds(60))
          .until(() -> cli.readLog().contains("read-only transaction"));
      node.execute("alter database " + node.name + " reset default_transaction_read_only");

      source.execute("insert into pin values (2)");
      TableAssertions.awaitEqual(source, target);
      await().atMost(Duration.ofSeconds(60)).until(() -> source.countRows("cdc_event_main") == 0);
    }
  }

  @Test
  void shouldIgnoreTransactionTimeout() throws Exception {
    runScenario(
        17,
        """
        source create table pin(id int primary key); insert into pin values (1);
          alter database @SOURCE_DB set transaction_timeout = '1s'
        target alter database @TARGET_DB set transaction_timeout = '1s'
        write-job tables: { pin: { where: "pg_sleep(1.5 * id) is not null" } }
        exit0 run --once
        assert-equal
        """);
  }

  @Test
  void shouldRejectJoinOnVirtualColumn() throws Exception {
    runScenario(
        18,
        """
        source create table shelf(id int primary key, place int generated always as (id * 100) virtual);
          create table book(id int primary key, shelf int generated always as (id / 100) virtual);
          insert into shelf values (1), (2); insert into book values (100)
        write-job documents: { shelves: { table: shelf, nest: { books: { many: book, on: { shelf: id }, value: id } } } }
        assert-error run --once
        assert-output book.shelf is a virtual column
        write-job documents: { shelves: { table: shelf, nest: { first: { one: book, on: { id: place }, value: shelf } } } }
        exit0 run --once
        source insert into book values (200)
        exit0 run --once
        assert-target-rows select document->>'first' from shelves order by id => 1, 2
        """);
  }

  @Test
  void shouldNotUseColumnWithInvalidNotNullAsKey() throws Exception {
    runScenario(
        18,
        """
        source create table pin(code int unique, n int); insert into pin values (null, 1), (null, 2), (1, 3);
          alter table pin add constraint required not null code not valid
        sync
        start-run
        source update pin set code = n + 1 where code is null
        await-equal
        stop-run
        source alter table pin validate constraint required
        expect-reconcile pin
        sync
        assert-target-rows select count(*) from pg_index where indrelid = 'pin'::regclass and indisprimary => 1
        """);
  }

  @Test
  void shouldRequirePlainTargetKeyForKeyWithoutOverlaps() throws Exception {
    runScenario(
        18,
        """
        both create table stay(room int4range, days daterange, n int, primary key (room, days without overlaps))
        source insert into stay values ('[1,2)', '[2020-01-01,2020-02-01)', 1)
        assert-error run --once
        assert-output UNIQUE
        target create unique index on stay (room, days)
        sync
        source update stay set n = 2
        sync
        source update stay set days = '[2020-01-15,2020-03-01)'
        sync
        """);
  }

  private static void runScenario(int version, String script) throws Exception {
    try (TestDatabase db = DatabaseType.POSTGRES.createDatabase()) {
      assumeTrue(
          Integer.parseInt(db.queryRows("show server_version_num").get(0)) >= version * 10_000,
          "needs PostgreSQL " + version);
    }
    try (ScenarioRunner scenario =
        new ScenarioRunner(DatabaseType.POSTGRES, DatabaseType.POSTGRES)) {
      scenario.runSteps(script);
    }
  }
}
