package dev.spoor;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.spoor.testing.CliFixture;
import dev.spoor.testing.DatabaseType;
import dev.spoor.testing.TableAssertions;
import dev.spoor.testing.TestDatabase;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Matcher;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Loads that proceed in ranges, beside writes and DDL. */
class LoadIT {
  private static final Duration TIMEOUT = Duration.ofSeconds(90);
  private static final String KEY_COUNT_QUERY =
      "select count(*) from pg_index where indrelid = 'big'::regclass and indisprimary";

  @ParameterizedTest
  @CsvSource({"POSTGRES, MYSQL", "MYSQL, SQLITE", "SQLITE, POSTGRES"})
  void shouldFollowOtherTablesWhileAddedTableLoads(
      DatabaseType sourceType, DatabaseType targetType) {
    try (TestDatabase source = sourceType.createDatabase();
        TestDatabase target = targetType.createDatabase();
        CliFixture cli = new CliFixture()) {
      source.execute("create table tiny(id int primary key)");
      cli.writeJob(source.getAddress(), target.getAddress(), "");
      cli.runCommand("run", "--once").assertExitStatus(0);
      createBigTable(source, 30_000);
      cli.writeFile("application.properties", "spoor.load-rows-per-second = 100");
      Runnable stop = cli.startCommand("run");
      await().atMost(TIMEOUT).ignoreExceptions().until(() -> target.countRows("big") > 100);
      source.execute(
          "insert into tiny values (1); update big set n = 1 where id in (5, 29000); delete from big where id in (6, 29001)");
      TableAssertions.awaitEqual(source, target, "tiny");
      assertThat(target.queryRows("select id, n from big where id in (5, 6, 29000)"))
          .containsExactly("5|1");
      assertThat(cli.runCommand("status").out()).contains("loading");
      stop.run();
      cli.writeFile("application.properties", "");
      cli.runCommand("run", "--once").assertExitStatus(0);
      TableAssertions.assertEqual(source, target);
    }
  }

  @ParameterizedTest
  @CsvSource({"SQLITE, 'log: ledger'", "DOLT, ''"})
  void shouldRecordCommitOnlyAfterLoad(DatabaseType sourceType, String jobSettings) {
    try (TestDatabase source = sourceType.createDatabase();
        TestDatabase target = DatabaseType.POSTGRES.createDatabase();
        CliFixture cli = new CliFixture()) {
      boolean isDolt = sourceType == DatabaseType.DOLT;
      String commit = isDolt ? "; call dolt_commit('-Am', 'next')" : "";
      source.execute("create table tiny(id int primary key); insert into tiny values (1)" + commit);
      cli.writeJob(
          source.getAddress(), target.getAddress(), "afterCommit: direct:notified\n" + jobSettings);
      cli.writeFile(
          "routes/notified.yaml",
          "- from: { uri: 'direct:notified', steps: [ { marshal: { json: {} } }, { to: 'file:%s?fileName=notified' } ] }"
              .formatted(cli.directory));
      cli.runCommand("run", "--once").assertExitStatus(0);
      String pullsQuery = "select commit_hash from pulls";
      List<String> firstCommits = target.queryRows(pullsQuery);
      createBigTable(source, 4000);
      source.execute("insert into tiny values (2)" + commit);
      cli.writeFile("application.properties", "spoor.load-rows-per-second = 100");
      Runnable stop = cli.startCommand("run");
      await().atMost(TIMEOUT).ignoreExceptions().until(() -> target.countRows("big") > 0);
      source.execute("insert into tiny values (3)" + commit);
      TableAssertions.awaitEqual(source, target, "tiny");
      assertThat(cli.runCommand("verify").assertExitStatus(1).out())
          .contains("its load has not finished");
      stop.run();
      assertThat(target.queryRows(pullsQuery)).isEqualTo(firstCommits);

      cli.writeFile("application.properties", "");
      cli.runCommand("run", "--once").assertExitStatus(0);
      TableAssertions.assertEqual(source, target);
      List<String> expected =
          source.queryRows(
              isDolt
                  ? "select commit_hash from dolt_log where message = 'next'"
                  : "select max(seq) from _dqe_changes");
      assertThat(target.queryRows(pullsQuery)).containsExactlyInAnyOrderElementsOf(expected);
      assertThat(cli.readFile("notified"))
          .contains(isDolt ? expected.subList(0, 2) : List.of("big"));
    }
  }

  /** A row that moves to a later page is read twice, and the target has no key to reject it. */
  @Test
  void shouldBuildKeyAfterRowsThatMovedDuringLoad() throws SQLException {
    try (TestDatabase source = DatabaseType.POSTGRES.createDatabase();
        TestDatabase target = DatabaseType.POSTGRES.createDatabase();
        CliFixture cli = new CliFixture();
        Connection blocker = target.connect()) {
      createBigTable(source, 110_000);
      target.execute(blocker, "select pg_advisory_lock(1)");
      blockBatchesAfter(cli, 40_000);
      cli.writeFile("application.properties", "spoor.load-connections = 2");
      cli.writeJob(source.getAddress(), target.getAddress(), "");
      cli.startCommand("run");
      LoadLocksIT.awaitAdvisoryWait(target);
      await().atMost(TIMEOUT).until(() -> target.countRows("big where id = 2000") == 1);
      assertThat(target.queryRows(KEY_COUNT_QUERY)).containsExactly("0");
      source.execute("update big set n = 1 where id in (5, 2000); delete from big where id = 2001");
      assertThat(cli.runCommand("status").assertExitStatus(0).out()).contains("loading");
      assertThat(target.queryRows("select caught_up_ms from spoor_jobs")).containsExactly("0");
      target.execute("reset role; create publication everything for all tables");
      target.execute(blocker, "select pg_advisory_unlock(1)");
      await().atMost(TIMEOUT).until(() -> target.queryRows(KEY_COUNT_QUERY).equals(List.of("1")));
      TableAssertions.awaitEqual(source, target);
    }
  }

  /** The worker has read its range, and writes it after another process has delivered deletes. */
  @Test
  void shouldRejectLateCommitOfFormerLeader() throws SQLException {
    try (TestDatabase source = DatabaseType.POSTGRES.createDatabase();
        TestDatabase target = DatabaseType.POSTGRES.createDatabase();
        CliFixture formerLeader = new CliFixture();
        CliFixture newLeader = new CliFixture();
        Connection blocker = target.connect()) {
      createBigTable(source, 1500);
      target.execute(blocker, "select pg_advisory_lock(1)");
      blockBatchesAfter(formerLeader, 1000);
      formerLeader.writeJob(source.getAddress(), target.getAddress(), "");
      newLeader.writeJob(source.getAddress(), target.getAddress(), "");
      CompletableFuture<?> formerRun =
          CompletableFuture.runAsync(
              () -> formerLeader.runCommand("run", "--once"), task -> new Thread(task).start());
      LoadLocksIT.awaitAdvisoryWait(target);
      target.queryRows(
          "select pg_terminate_backend(pid, 10000) from pg_stat_activity where datname = current_database() and state = 'idle in transaction'");
      source.execute("delete from big where id > 1000");
      newLeader.runCommand("run", "--once").assertExitStatus(0);
      target.execute(blocker, "select pg_advisory_unlock(1)");
      formerRun.join();
      TableAssertions.assertEqual(source, target);
    }
  }

  /** Makes each batch that starts after {@code id} wait for the target's advisory lock 1. */
  private static void blockBatchesAfter(CliFixture cli, int id) {
    String blockingStep =
        """
          - filter:
              simple: "${body[0][id]} > %s"
              steps:
                - to: "sql:select set_config('lock_timeout', '0', true), pg_advisory_xact_lock_shared(1)?dataSource=#{{target}}&outputHeader=unused"
          - choice:
          """
            .formatted(id);
    cli.writeFile(
        "routes/batches.yaml",
        CliFixture.readProjectFile("routes/batches.yaml")
            .replaceFirst(" {16}- choice:\n", Matcher.quoteReplacement(blockingStep.indent(16))));
  }

  private static void createBigTable(TestDatabase database, int rowCount) {
    database.execute(
        "create table big(id int primary key, n int); insert into big select n, 0 from "
            + database.buildNumbersQuery(rowCount));
  }
}
