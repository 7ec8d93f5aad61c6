package dev.spoor;

import static dev.spoor.testing.ClientTools.dumpDatabase;
import static dev.spoor.testing.ClientTools.runScript;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.spoor.camel.ConfigDirectory;
import dev.spoor.config.JobOverrides;
import dev.spoor.context.JobContext;
import dev.spoor.error.StalePlanException;
import dev.spoor.io.SpillManager;
import dev.spoor.model.Offset;
import dev.spoor.pipeline.JobPlanner;
import dev.spoor.pipeline.RowTransform;
import dev.spoor.source.Acknowledgement;
import dev.spoor.source.SourcePlan;
import dev.spoor.source.SourceSnapshot;
import dev.spoor.testing.CliFixture;
import dev.spoor.testing.DatabaseType;
import dev.spoor.testing.TableAssertions;
import dev.spoor.testing.TestDatabase;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.sql.Connection;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A source that is restored, completely or in part, must not delete or revert rows of the copy. */
class RestoreIT {
  private final CliFixture cli = new CliFixture();
  private final TestDatabase target = DatabaseType.SQLITE.createDatabase();
  private TestDatabase source;

  @AfterEach
  void closeResources() {
    cli.close();
    source.close();
    target.close();
  }

  @ParameterizedTest
  @EnumSource(names = {"POSTGRES", "MYSQL"})
  void shouldStopWhenTheBackupLacksALowerEventId(DatabaseType databaseType) throws Exception {
    startJob(databaseType);
    String dump;
    try (Connection late = source.connect()) {
      if (databaseType == DatabaseType.MYSQL) {
        source.execute("set auto_increment_increment = 3");
        source.execute(late, "set auto_increment_increment = 3");
      }
      source.execute("insert into account values (2, 0)");
      source.execute(late, "begin; insert into account values (3, 0)");
      source.execute("insert into account values (4, 0)");
      dump = dumpDatabase(source);
      source.execute(late, "commit");
    }
    runOnce();
    runScript(source, dump);
    assertStopsUntilAdopted();
  }

  @ParameterizedTest
  @EnumSource(names = {"POSTGRES", "MYSQL"})
  void shouldContinueWhenALateCommitFillsAGapBeforeTheCleanup(DatabaseType databaseType)
      throws Exception {
    startJob(databaseType);
    String dump;
    try (Connection late = source.connect()) {
      source.execute("insert into account values (2, 0)");
      source.execute(late, "begin; insert into account values (3, 0)");
      // More irregular gaps than a mark has ranges for.
      for (int id = 10; id < 460; id++) {
        source.execute("insert into account values (" + id + ", 0)");
        source.execute(
            id % 2 == 0 ? "begin; insert into account values (4, 0); rollback" : "select 1");
      }
      dump = dumpDatabase(source);
      source.execute(late, "rollback");
    }
    runOnce();
    // The state after a crash between the target's commit and the clean-up.
    runScript(source, dump);
    source.execute("insert into account values (3, 0)");
    source.execute(
        "insert into cdc_event_main (id, table_name, pk, action, ts) "
            + (databaseType == DatabaseType.POSTGRES ? "overriding system value " : "")
            + "values (2, 'account', '3', 'i', now())");
    runOnce();
    TableAssertions.assertEqual(source, target);
  }

  @ParameterizedTest
  @CsvSource({
    "MYSQL, account",
    "MYSQL, account --skip-triggers",
    "POSTGRES, -t account",
    "POSTGRES, -t account --section=pre-data --section=data"
  })
  void shouldStopWhenOneTableIsRestored(DatabaseType databaseType, String options) {
    startJob(databaseType);
    String dump = dumpDatabase(source, options.split(" ", -1));
    replicateNewerRows();
    runScript(source, dump);
    assertThat(cli.runCommand("plan").out()).contains("account was dropped and created again");
    assertStopsUntilAdopted();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {"MYSQL | LOCK TABLES `account`", "POSTGRES | COPY public.account"})
  void shouldNotInterfereWithARestoreInProgress(DatabaseType databaseType, String pauseBefore) {
    startJob(databaseType);
    String dump = dumpDatabase(source);
    Process runningJob = startRunningJob();
    int index = dump.indexOf(pauseBefore);
    // psql's guard and the client's session variables do not span two scripts.
    String sessionStatements = "(?m)^(\\\\(un)?restrict .*|/\\*!\\d+ SET \\w+=@OLD_.*)$";
    runScript(source, dump.substring(0, index).replaceAll(sessionStatements, ""));
    awaitRestoreError();
    runningJob.destroyForcibly().onExit().join();
    cli.runCommand("run", "--once").assertError("--adopt");
    runScript(source, dump.substring(index).replaceAll(sessionStatements, ""));
    assertThat(target.queryRows("select * from account order by id")).containsExactly("1|1", "2|0");
    assertStopsUntilAdopted();
  }

  @ParameterizedTest
  @ValueSource(strings = {"restore", "rename", "overwrite"})
  void shouldStopWhenASqliteFileIsReplaced(String method) throws Exception {
    startJob(DatabaseType.SQLITE);
    Path backup = source.getFile().resolveSibling("backup.db");
    source.execute("backup to " + backup);
    startRunningJob();
    // An overwrite takes no lock, so a concurrent cleanup would corrupt the file.
    await().atMost(Duration.ofMinutes(1)).until(() -> source.countRows("cdc_event_main") == 0);
    switch (method) {
      case "restore" -> source.execute("restore from " + backup);
      case "rename" -> Files.move(backup, source.getFile(), StandardCopyOption.ATOMIC_MOVE);
      default -> Files.write(source.getFile(), Files.readAllBytes(backup));
    }
    awaitRestoreError();
    assertThat(target.queryRows("select * from account order by id")).containsExactly("1|1", "2|0");
  }

  @Test
  void shouldFollowAKeyChangeWhoseTriggersADbaReplaces() {
    startJob(DatabaseType.MYSQL);
    cli.writeJob(source.getAddress(), target.getAddress(), "install: manual\n");
    source.execute("alter table account drop primary key, add primary key (id, balance)");
    cli.runCommand("run", "--once").assertError("install: manual");
    runScript(source, cli.runCommand("plan", "--sql").assertExitStatus(0).out());
    runOnce();
    TableAssertions.assertEqual(source, target);
  }

  private JobPlanner createPlanner(JobContext context) {
    ConfigDirectory configDirectory = new ConfigDirectory(cli.directory);
    return new JobPlanner(
        configDirectory.readJob(configDirectory.listJobFiles().get(0)), JobOverrides.NONE, context);
  }

  @ParameterizedTest
  @EnumSource(names = {"SQLITE", "POSTGRES", "MYSQL"})
  void shouldNotAcknowledgeEventsThatWereLostBeforeTheCleanup(DatabaseType databaseType) {
    startJob(databaseType);
    source.execute("insert into account values (2, 0); insert into account values (3, 0)");
    try (JobContext context = new JobContext();
        SpillManager spillManager = new SpillManager()) {
      JobPlanner planner = createPlanner(context);
      Offset offset = planner.getStateStore().loadState().orElseThrow().offset();
      Acknowledgement acknowledgement;
      try (SourceSnapshot snapshot =
          planner
              .getSource()
              .openSnapshot(planner.planJob(RowTransform.NONE, false).getSourcePlan())) {
        acknowledgement = snapshot.readChanges(offset, true, spillManager).acknowledgement();
      }
      source.execute("delete from cdc_event_main where pk = '2'");
      acknowledgement.acknowledgeChanges(
          "delete from cdc_event_main where id between ? and ?", List.of("first", "last"));
    }
    assertThat(source.queryRows("select max(pull) from spoor_queues")).containsExactly("0");
    assertThat(source.queryRows("select pk from cdc_event_main")).containsExactly("3");
  }

  /** A busy job checks the schema only in some pulls, so this drives one pull without a check. */
  @ParameterizedTest
  @EnumSource(names = {"POSTGRES", "MYSQL"})
  void shouldNotReadAPendingKeyFromARestoredTable(DatabaseType databaseType) {
    startJob(databaseType);
    String dump =
        databaseType == DatabaseType.POSTGRES
            ? dumpDatabase(source, "-t", "account")
            : dumpDatabase(source, "account");
    source.execute("update account set balance = 1");
    try (JobContext context = new JobContext();
        SpillManager spillManager = new SpillManager()) {
      JobPlanner planner = createPlanner(context);
      SourcePlan sourcePlan = planner.planJob(RowTransform.NONE, false).getSourcePlan();
      Offset offset = planner.getStateStore().loadState().orElseThrow().offset();
      try (SourceSnapshot snapshot = planner.getSource().openSnapshot(sourcePlan)) {
        assertThat(snapshot.readChanges(offset, true, spillManager).changedKeys()).hasSize(1);
      }
      runScript(source, dump);
      try (SourceSnapshot snapshot = planner.getSource().openSnapshot(sourcePlan)) {
        assertThatThrownBy(() -> snapshot.readChanges(offset, true, spillManager))
            .isInstanceOf(StalePlanException.class);
      }
    }
  }

  private void startJob(DatabaseType databaseType) {
    source = databaseType.createDatabase();
    source.execute("create table account(id int primary key, balance int not null)");
    source.execute("insert into account values (1, 0)");
    cli.writeJob(source.getAddress(), target.getAddress(), "");
    runOnce();
    if (databaseType == DatabaseType.MYSQL) {
      // A table's create_time has a resolution of one second.
      source.execute("do sleep(1)");
    }
  }

  private Process startRunningJob() {
    Process runningJob = cli.startProcess("run");
    source.execute("update account set balance = 1; insert into account values (2, 0)");
    TableAssertions.awaitEqual(source, target);
    return runningJob;
  }

  private void replicateNewerRows() {
    source.execute("update account set balance = 1; insert into account values (2, 0)");
    runOnce();
  }

  private void runOnce() {
    cli.runCommand("run", "--once").assertExitStatus(0);
  }

  private void awaitRestoreError() {
    await().atMost(Duration.ofMinutes(1)).until(() -> cli.readLog().contains("--adopt"));
  }

  private void assertStopsUntilAdopted() {
    List<String> rows = target.queryRows("select * from account order by id");
    cli.runCommand("run", "--once").assertError("--adopt");
    assertThat(target.queryRows("select * from account order by id")).isEqualTo(rows);
    cli.runCommand("run", "--once", "--adopt").assertExitStatus(0);
    source.execute("insert into account values (9, 0)");
    runOnce();
    TableAssertions.assertEqual(source, target);
  }
}
