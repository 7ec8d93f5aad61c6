package dev.spoor.production;

import static dev.spoor.production.SpoorProcess.awaitCondition;
import static org.assertj.core.api.Assertions.assertThat;

import dev.spoor.camel.ConfigDirectory;
import dev.spoor.config.JobOverrides;
import dev.spoor.context.JobContext;
import dev.spoor.io.SpillManager;
import dev.spoor.pipeline.JobPlanner;
import dev.spoor.pipeline.RowTransform;
import dev.spoor.source.Acknowledgement;
import dev.spoor.source.SourceSnapshot;
import dev.spoor.testing.CliFixture;
import dev.spoor.testing.DatabaseType;
import dev.spoor.testing.FaultInjectingProxy;
import dev.spoor.testing.TableAssertions;
import dev.spoor.testing.TestDatabase;
import java.net.URI;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Several real processes with the same jobs. */
@Execution(ExecutionMode.SAME_THREAD)
class FailoverIT {
  private final SpoorProcess first = new SpoorProcess();
  private final SpoorProcess second = new SpoorProcess();
  private TestDatabase source;
  private TestDatabase target;

  private void create(DatabaseType databaseType) {
    source = databaseType.createDatabase();
    target = databaseType.createDatabase();
    source.execute(
        "create table item(id int primary key, n int); insert into item values (1, 0), (2, 0)");
  }

  /** The first replica is the leader, and the second stands by. */
  private void startReplicas(String from, String to) {
    first.writeJob("shop", from, to).start().awaitLogLine("shop: following");
    second.writeJob("shop", from, to).start().awaitLogLine("shop: standing by");
  }

  private void updateAndAwaitValue(int value) {
    source.execute("update item set n = " + value);
    TableAssertions.awaitEqual(source, target);
  }

  /** Freezes the first replica in the middle of a pull of the value -1, with the job's lock. */
  private void freezeDuringPull() throws SQLException {
    try (Connection blocker = target.connect()) {
      target.execute(blocker, "begin; select * from item for update");
      source.execute("update item set n = -1");
      awaitCondition().until(this::isWriting);
      first.sendSignal("STOP");
      target.execute(blocker, "rollback");
    }
  }

  private boolean isWriting() {
    return target.countRows(
            target.databaseType == DatabaseType.POSTGRES
                ? "pg_stat_activity where datname = current_database() and wait_event_type in ('Lock', 'Timeout') and query like '%item%'"
                : "information_schema.processlist where db = database() and id <> connection_id() and time >= 1 and info like '%`item`%'")
        > 0;
  }

  @AfterEach
  void close() {
    first.close();
    second.close();
    source.close();
    target.close();
  }

  @Test
  void shouldDistributeJobsAndSurviveReplicaLoss() {
    create(DatabaseType.POSTGRES);
    try (TestDatabase other = DatabaseType.MYSQL.createDatabase()) {
      for (SpoorProcess replica : List.of(first, second)) {
        replica
            .writeJob("a", source.getAddress(), target.getAddress())
            .writeJob("b", source.getAddress(), other.getAddress())
            .start();
      }
      String holder = "select process from spoor_replicas where holds = 1";
      awaitCondition()
          .ignoreExceptions()
          .untilAsserted(
              () -> {
                assertThat(target.countRows("spoor_replicas") + other.countRows("spoor_replicas"))
                    .isEqualTo(4);
                assertThat(target.queryRows(holder)).hasSize(1);
                assertThat(other.queryRows(holder))
                    .hasSize(1)
                    .isNotEqualTo(target.queryRows(holder));
              });
      updateAndAwaitValue(1);
      first.kill();
      updateAndAwaitValue(2);
      TableAssertions.awaitEqual(source, other);
      assertThat(source.countRows("spoor_queues where queue not like '%/%'")).isEqualTo(2);

      assertThat(second.terminate()).isZero();
      assertThat(target.countRows("spoor_replicas")).as("only the killed one is left").isOne();
    }
  }

  @ParameterizedTest
  @CsvSource({"POSTGRES, false", "POSTGRES, true", "MYSQL, false"})
  void shouldFenceFrozenReplica(DatabaseType databaseType, boolean pooled) throws Exception {
    create(databaseType);
    startReplicas(
        pooled ? ExternalPrograms.startPgBouncer(source) : source.getAddress(),
        pooled ? ExternalPrograms.startPgBouncer(target) : target.getAddress());
    // Enough pulls for a driver to start preparing its statements on the server.
    IntStream.rangeClosed(1, 8).forEach(this::updateAndAwaitValue);
    assertThat(first.countLogLines("WARN")).as(first.cli.readLog()).isZero();
    target.execute(
        "create table spoor_audit(n int);"
            + (databaseType == DatabaseType.POSTGRES
                ? "create function audit() returns trigger language plpgsql as 'begin insert into spoor_audit values (new.n); return new; end';"
                    + "create trigger audit after update on item for each row execute function audit()"
                : "create trigger audit after update on item for each row insert into spoor_audit values (new.n)"));
    updateAndAwaitValue(9);

    freezeDuringPull();
    long frozen = System.nanoTime();
    updateAndAwaitValue(10);
    System.out.printf(
        "takeover from a frozen replica, %s%s: %.1f s%n",
        databaseType, pooled ? " behind PgBouncer" : "", (System.nanoTime() - frozen) / 1e9);
    // It would wait for as long as the frozen replica had its snapshot.
    source.execute(
        (databaseType == DatabaseType.POSTGRES
                ? "set lock_timeout = '20s';"
                : "set lock_wait_timeout = 20;")
            + "alter table item add note int");

    first.sendSignal("CONT");
    assertThat(second.terminate()).isZero();
    updateAndAwaitValue(11);
    assertThat(target.queryRows("select distinct n from spoor_audit order by n"))
        .containsExactly("9", "10", "11");
  }

  @Test
  void shouldKeepLeaseDuringLongPullUntilSigterm() {
    create(DatabaseType.POSTGRES);
    target.execute(
        """
        create table item(id int primary key, n int);
        create function nap() returns trigger language plpgsql as 'begin perform pg_sleep(600); return new; end';
        create trigger nap before update on item for each row when (new.n = -1) execute function nap()""");
    startReplicas(source.getAddress(), target.getAddress());
    source.execute("update item set n = -1");
    String sleeping =
        "pg_stat_activity where datname = current_database() and wait_event = 'PgSleep' and now() - xact_start > '7 s'";
    awaitCondition().until(() -> target.countRows(sleeping) == 1);
    assertThat(second.countLogLines("taking over")).isZero();

    source.execute("update item set n = 1");
    assertThat(first.terminate()).isZero();
    TableAssertions.awaitEqual(source, target);
  }

  @Test
  void shouldRunOnceBesideFrozenReplica() throws SQLException {
    create(DatabaseType.POSTGRES);
    first
        .writeJob("shop", source.getAddress(), target.getAddress())
        .start()
        .awaitLogLine("shop: following");
    source.execute("update item set n = 1");
    first.cli.runCommand("run", "--once").assertExitStatus(0);
    TableAssertions.assertEqual(source, target);

    freezeDuringPull();
    source.execute("update item set n = 2");
    first.cli.runCommand("run", "--once").assertExitStatus(0);
    TableAssertions.assertEqual(source, target);
  }

  @Test
  void shouldFailOverWhenSourceIsUnreachable() {
    create(DatabaseType.POSTGRES);
    try (FaultInjectingProxy proxy = new FaultInjectingProxy(DatabaseType.POSTGRES.getPort())) {
      first
          .writeJob("shop", source.getAddress(proxy.getPort()), target.getAddress())
          .start()
          .awaitLogLine("shop: following");
      second
          .writeJob("shop", source.getAddress(), target.getAddress())
          .start()
          .awaitLogLine("shop: standing by");
      proxy.setDown(true);
      updateAndAwaitValue(1);
      second.awaitLogLine("shop: taking over");
      proxy.setDown(false);
      first.awaitLogLine("shop: running again");
      updateAndAwaitValue(2);
    }
  }

  /** With the default timeouts. */
  @Test
  void shouldRecoverFromSilenceBehindPgBouncerAndLeaveASlowStatementRunning() throws Exception {
    create(DatabaseType.POSTGRES);
    target.execute(
        """
        create table item(id int primary key, n int);
        create sequence attempts;
        create function delay() returns trigger language plpgsql
          as 'begin perform nextval(''attempts''), pg_sleep(22); return new; end';
        create trigger delay before update on item for each row when (new.id = 1) execute function delay()""");
    try (TestDatabase otherSource = DatabaseType.POSTGRES.createDatabase();
        TestDatabase otherTarget = DatabaseType.POSTGRES.createDatabase();
        FaultInjectingProxy proxy =
            new FaultInjectingProxy(
                URI.create(ExternalPrograms.startPgBouncer(otherSource)).getPort())) {
      otherSource.execute("create table note(id int primary key, body text)");
      first
          .writeJob("slow", source.getAddress(), ExternalPrograms.startPgBouncer(target))
          .writeJob("silent", otherSource.getAddress(proxy.getPort()), otherTarget.getAddress())
          .start()
          .awaitLogLine("slow: following")
          .awaitLogLine("silent: following");
      proxy.silenceAfter(500_000);
      source.execute("update item set n = 1");
      otherSource.execute("insert into note values (1, repeat('x', 1000000))");
      TableAssertions.awaitEqual(otherSource, otherTarget);
      first.awaitLogLine("went silent");
      // This would wait for the abandoned snapshot, which PgBouncer keeps open.
      otherSource.execute("set lock_timeout = '20s'; alter table note add extra int");
      TableAssertions.awaitEqual(source, target);
      assertThat(target.queryRows("select last_value from attempts")).containsExactly("1");
    }
  }

  @Test
  void shouldNotTreatLateCleanupAsRestore() {
    create(DatabaseType.POSTGRES);
    CliFixture cli = first.writeJob("shop", source.getAddress(), target.getAddress()).cli;
    cli.runCommand("run", "--once").assertExitStatus(0);
    source.execute("update item set n = 1");
    ConfigDirectory configDirectory = new ConfigDirectory(cli.directory);
    try (JobContext context = new JobContext();
        SpillManager spillManager = new SpillManager()) {
      JobPlanner frozen =
          new JobPlanner(
              configDirectory.readJob(configDirectory.listJobFiles().get(0)),
              JobOverrides.NONE,
              context);
      Acknowledgement late;
      try (SourceSnapshot snapshot =
          frozen
              .getSource()
              .openSnapshot(frozen.planJob(RowTransform.NONE, false).getSourcePlan())) {
        late =
            snapshot
                .readChanges(
                    frozen.getStateStore().loadState().orElseThrow().offset(), true, spillManager)
                .acknowledgement();
      }
      cli.runCommand("run", "--once").assertExitStatus(0);
      source.execute("update item set n = 2");
      cli.runCommand("run", "--once").assertExitStatus(0);
      late.acknowledgeChanges(
          "delete from cdc_event_shop where id between ? and ?", List.of("first", "last"));
    }
    source.execute("update item set n = 3");
    cli.runCommand("run", "--once").assertExitStatus(0);
    TableAssertions.assertEqual(source, target);
  }
}
