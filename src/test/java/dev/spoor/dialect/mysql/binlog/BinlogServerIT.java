package dev.spoor.dialect.mysql.binlog;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.spoor.testing.CliFixture;
import dev.spoor.testing.DatabaseType;
import dev.spoor.testing.FaultInjectingProxy;
import dev.spoor.testing.MysqlInstance;
import dev.spoor.testing.TestDatabase;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.apache.commons.lang3.ArrayUtils;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;

/** A job with {@code log: binlog}, and what can happen to its server and its log. */
class BinlogServerIT extends AbstractBinlogIT {
  private static final Duration TIMEOUT = Duration.ofMinutes(2);
  private static final String RESET_SQL =
      MysqlInstance.isMariadb() ? "reset master" : "reset binary logs and gtids";

  private final TestDatabase target = DatabaseType.SQLITE.createDatabase();
  private final CliFixture cli = new CliFixture();

  @BeforeEach
  void writeJob() throws SQLException {
    log.execute("create table pin(id int primary key); insert into pin values (1)");
    writeJob(SERVER.getAddress(log.database));
  }

  @AfterEach
  void closeJob() {
    cli.close();
    target.close();
  }

  private void writeJob(String source) {
    cli.writeJob(source, target.getAddress(), "log: binlog");
  }

  /** Runs the job once, and returns the ids in the target. */
  private List<String> syncIds(String... options) {
    cli.runCommand(ArrayUtils.addAll(new String[] {"run", "--once"}, options)).assertExitStatus(0);
    return target.queryRows("select id from pin order by id");
  }

  private void awaitRowCount(int expected) {
    await().atMost(TIMEOUT).ignoreExceptions().until(() -> target.countRows("pin") == expected);
  }

  /** Only a reconcile finds this row. */
  private void insertUnloggedRow(int id) throws SQLException {
    log.execute("set sql_log_bin = 0; insert into pin values (" + id + "); set sql_log_bin = 1");
  }

  @Test
  void shouldNameEachMissingSettingAndPrivilege() throws SQLException {
    SERVER.execute(
        "create user reader@'127.0.0.1' identified by '%s'; grant select on %s.* to reader@'127.0.0.1'"
            .formatted(TestDatabase.PASSWORD, log.database));
    setGlobal("binlog_format", "MIXED");
    String address = SERVER.getAddress(log.database).replace("owner", "reader");
    cli.writeJob(address, target.getAddress(), "");
    CliFixture.Result triggerPlan = cli.runCommand("plan");
    assertThat(triggerPlan.out() + triggerPlan.err()).contains("lacks TRIGGER", "log: binlog");

    cli.writeJob(address, target.getAddress(), "log: binlog\nhistory: true");
    CliFixture.Result logPlan = cli.runCommand("plan").assertExitStatus(2);
    String grant = "GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO `reader`@`127.0.0.1`";
    assertThat(logPlan.out() + logPlan.err())
        .contains(grant, "binlog_format = 'ROW'", "binlog_row_metadata = 'FULL'");

    SERVER.execute(grant);
    setGlobal("binlog_format", "ROW");
    writeJob(address);
    assertThat(syncIds()).containsExactly("1");
  }

  @Test
  void shouldNotMapBacklogToColumnsThatHaveMovedSince() throws SQLException {
    log.execute(
        "create table box(id int primary key, width int, height int); create table lid(width int, height int)");
    syncIds();
    String insertSql =
        "insert into box(id, width, height) values (%d, 10, 20); insert into lid(width, height) values (10, 20);";
    String moveSql =
        "alter table box modify %1$s int first; alter table lid modify %1$s int first;";

    log.execute(insertSql.formatted(1) + moveSql.formatted("height") + insertSql.formatted(2));
    syncIds();
    log.execute(
        moveSql.formatted("width")
            + insertSql.formatted(3)
            + moveSql.formatted("height")
            + insertSql.formatted(4));
    syncIds();

    assertThat(target.queryRows("select id, width, height from box order by id"))
        .containsExactly("1|10|20", "2|10|20", "3|10|20", "4|10|20");
    assertThat(target.queryRows("select width, height from lid")).containsOnly("10|20").hasSize(4);
  }

  @Test
  void shouldReconcileOnlyIfPositionIsPurged() throws SQLException {
    syncIds();
    insertUnloggedRow(2);
    log.execute("flush binary logs; flush binary logs");
    assertThat(syncIds()).containsExactly("1");
    purgeLog();
    assertThat(syncIds()).containsExactly("1");

    log.execute("insert into pin values (3); flush binary logs");
    purgeLog();
    assertThat(syncIds()).containsExactly("1", "2", "3");
  }

  /** The server keeps a file until its commits are durable and its last reader has gone. */
  private void purgeLog() {
    await()
        .atMost(TIMEOUT)
        .until(
            () -> {
              List<String> files = log.queryStrings("show binary logs");
              log.execute(
                  "flush engine logs; purge binary logs to '" + files.get(files.size() - 1) + "'");
              return log.queryStrings("show binary logs").size() == 1;
            });
  }

  @Test
  void shouldStopAfterResetEvenIfLogHasGrownPastPosition() throws SQLException {
    log.execute(RESET_SQL);
    long resetSecond = System.currentTimeMillis() / 1000;
    syncIds();
    await().until(() -> System.currentTimeMillis() / 1000 > resetSecond);
    log.execute(RESET_SQL + "; delete from pin; insert into pin values (2), (3)");

    cli.runCommand("run", "--once").assertError("--adopt");
    assertThat(target.queryRows("select id from pin")).containsExactly("1");
    assertThat(syncIds("--adopt")).containsExactly("2", "3");

    log.execute(RESET_SQL);
    cli.runCommand("run", "--once").assertError("--adopt");
    syncIds("--adopt");
    log.execute("insert into pin values (4)");
    assertThat(syncIds()).containsExactly("2", "3", "4");
  }

  @Test
  void shouldStreamToSeveralJobsAcrossFilesAndCutConnections() throws SQLException {
    try (FaultInjectingProxy proxy = new FaultInjectingProxy(SERVER.getPort());
        TestDatabase otherTarget = DatabaseType.SQLITE.createDatabase();
        CliFixture otherCli = new CliFixture()) {
      writeJob(getAddress(proxy));
      otherCli.writeJob(SERVER.getAddress(log.database), otherTarget.getAddress(), "log: binlog");
      Runnable stopJob = cli.startCommand("run");
      otherCli.startCommand("run");
      awaitRowCount(1);
      log.execute("flush binary logs; insert into pin values (2)");
      awaitRowCount(2);
      proxy.closeConnections();
      log.execute("insert into pin values (3)");
      awaitRowCount(3);
      await().atMost(TIMEOUT).ignoreExceptions().until(() -> otherTarget.countRows("pin") == 3);
      stopJob.run();
    }
  }

  /** It waits for the timeout of 15 seconds, so only a soak run has it. */
  @TestFactory
  Stream<DynamicTest> shouldReplaceSilentStream() {
    return Stream.ofNullable(Long.getLong("seed"))
        .map(unused -> DynamicTest.dynamicTest("silence", this::silenceStream));
  }

  private void silenceStream() throws SQLException {
    try (FaultInjectingProxy proxy = new FaultInjectingProxy(SERVER.getPort())) {
      writeJob(getAddress(proxy));
      Runnable stopJob = cli.startCommand("run");
      awaitRowCount(1);
      log.execute("insert into pin values (2)");
      awaitRowCount(2);
      proxy.silenceConnections();
      log.execute("insert into pin values (3)");
      awaitRowCount(3);
      stopJob.run();
    }
  }

  private String getAddress(FaultInjectingProxy proxy) {
    return SERVER.getAddress(log.database).replace(":" + SERVER.getPort(), ":" + proxy.getPort());
  }

  @Test
  void shouldReconcileAfterCrashButNotAfterRestart() throws SQLException {
    syncIds();
    insertUnloggedRow(2);
    SERVER.restart();
    SERVER.execute("insert into %s.pin values (3); flush engine logs".formatted(log.database));
    assertThat(syncIds()).containsExactly("1", "3");

    SERVER.killAndRestart();
    assertThat(syncIds()).containsExactly("1", "2", "3");
  }

  @Test
  void shouldFollowReplicaOnlyIfItHasEveryDeliveredTransaction() throws SQLException {
    log.execute(RESET_SQL);
    try (MysqlInstance replica =
        new MysqlInstance(
            2, ArrayUtils.addAll(BinlogFixture.FAST_OPTIONS, "--log-slave-updates=1"))) {
      replica.execute(
          BinlogFixture.buildSetupSql(log.database)
              + "; use %s; create table pin(id int primary key); insert into pin values (1)"
                  .formatted(log.database));
      replica.configureReplication(SERVER);
      syncIds();
      log.execute("insert into pin values (2)");
      syncIds();
      writeJob(replica.getAddress(log.database));
      cli.runCommand("run", "--once").assertError("--adopt");

      replica.execute("start replica");
      await().atMost(TIMEOUT).until(() -> replica.countRows(log.database + ".pin") == 2);
      // MySQL has no GTIDs by default, so it cannot show that it has the transaction.
      assertThat(MysqlInstance.isMariadb() ? syncIds() : syncIds("--adopt"))
          .containsExactly("1", "2");
      assertThat(cli.runCommand("plan").out()).doesNotContain("compared");
      log.execute("insert into pin values (3)");
      await().atMost(TIMEOUT).until(() -> replica.countRows(log.database + ".pin") == 3);
      assertThat(syncIds()).containsExactly("1", "2", "3");

      replica.restart("--log-slave-updates=0");
      assertThat(cli.runCommand("plan").out()).contains("does not log replicated writes");
      replica.restart("--binlog-ignore-db=" + log.database);
      assertThat(cli.runCommand("plan").toString())
          .contains("keeps " + log.database + " out of the binary log");
      replica.restart("--skip-log-bin");
      assertThat(cli.runCommand("plan").assertExitStatus(2).toString())
          .contains("the binary log is off");
    }
  }
}
