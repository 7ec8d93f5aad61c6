package dev.spoor;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.spoor.testing.CliFixture;
import dev.spoor.testing.DatabaseType;
import dev.spoor.testing.SourceType;
import dev.spoor.testing.TableAssertions;
import dev.spoor.testing.TestDatabase;
import dev.spoor.testing.TransferWorkload;
import java.time.Duration;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Kills a real process at each step of a pull, where an edited template blocks it. */
class CrashIT {
  static final String ALWAYS = "${routeId} != null";

  /** The step of the template before which the process waits to be killed. */
  enum CrashPoint {
    BEFORE_THE_LOCK("- policy:"),
    AFTER_THE_SNAPSHOT("- split:"),
    BETWEEN_TWO_TABLES("- to: \"bean:{{pull}}?method=insert\""),
    BEFORE_THE_DELETES("- to: \"bean:{{pull}}?method=delete\""),
    AFTER_THE_LAST_WRITE("- to: \"bean:{{pull}}?method=delete\""),
    BETWEEN_COMMIT_AND_CLEANUP("- to: \"bean:{{pull}}?method=tell\"");

    final String step;

    CrashPoint(String step) {
      this.step = step;
    }
  }

  /**
   * Returns {@code template} and {@code batches}, edited to block at {@code step} if {@code
   * condition} is true.
   */
  static String createBlockingTemplate(
      String template, String step, boolean after, String condition) {
    Matcher line =
        Pattern.compile("(?m)^( *)" + Pattern.quote(step) + "\\n")
            .matcher(
                CliFixture.readProjectFile("routes/" + template + ".yaml")
                    + CliFixture.readProjectFile("routes/batches.yaml"));
    assertThat(line.find()).isTrue();
    String blockingStep =
        line.group(1)
            + "- filter: { simple: \""
            + condition
            + "\", steps: [ { log: { message: holding, logName: test } }, { delay: { constant: 600000, asyncDelayed: false } } ] }\n";
    return line.replaceFirst(
        Matcher.quoteReplacement(
            after ? line.group() + blockingStep : blockingStep + line.group()));
  }

  private static long readLastAccount(TestDatabase database) {
    return Long.parseLong(database.queryRows("select max(id) from savings").get(0));
  }

  static void killWhenBlocked(CliFixture cli, String template, String edited) {
    String file = "routes/" + template + ".yaml";
    cli.writeFile(file, edited);
    cli.writeFile("spoor.log", "");
    Process process = cli.startProcess("run", "--once");
    await()
        .atMost(Duration.ofSeconds(90))
        .failFast(() -> assertThat(process.isAlive()).as(cli.readLog()).isTrue())
        .until(() -> cli.readLog().contains("holding"));
    process.destroyForcibly().onExit().join();
    cli.writeFile(file, CliFixture.readProjectFile(file));
  }

  @ParameterizedTest
  @CsvSource({
    "SQLITE, POSTGRES",
    "POSTGRES, MYSQL",
    "MYSQL, SQLITE",
    "WAL, MYSQL",
    "BINLOG, POSTGRES"
  })
  void shouldStayConsistentAfterKillAtAnyStep(SourceType sourceType, DatabaseType targetType) {
    try (TestDatabase source = sourceType.createDatabase();
        TestDatabase target = targetType.createDatabase();
        CliFixture cli = new CliFixture()) {
      TransferWorkload.createTables(source);
      cli.writeJob(source.getAddress(), target.getAddress(), source.getLogSetting());
      cli.runCommand("run", "--once").assertExitStatus(0);
      try (TransferWorkload workload = new TransferWorkload(source, target, 1)) {
        for (CrashPoint crashPoint : CrashPoint.values()) {
          await().until(() -> readLastAccount(source) > readLastAccount(target) + 12);
          killWhenBlocked(
              cli,
              sourceType.getLog(),
              createBlockingTemplate(
                  sourceType.getLog(),
                  crashPoint.step,
                  crashPoint == CrashPoint.AFTER_THE_LAST_WRITE,
                  ALWAYS));
        }
        cli.runCommand("run", "--once").assertExitStatus(0);
        cli.runCommand("verify").assertExitStatus(0);
      }
      cli.runCommand("run", "--once").assertExitStatus(0);
      TableAssertions.assertEqual(source, target);
    }
  }

  @ParameterizedTest
  @CsvSource({"SQLITE, POSTGRES", "POSTGRES, MYSQL", "MYSQL, SQLITE", "WAL, SQLITE"})
  void shouldResumeKilledLoadAtItsCheckpoint(SourceType sourceType, DatabaseType targetType) {
    try (TestDatabase source = sourceType.createDatabase();
        TestDatabase target = targetType.createDatabase();
        CliFixture cli = new CliFixture()) {
      source.execute(
          "create table grain(id int primary key, n int); insert into grain select n, 0 from "
              + source.buildNumbersQuery(230_000));
      cli.writeJob(source.getAddress(), target.getAddress(), source.getLogSetting());
      killWhenBlocked(
          cli,
          sourceType.getLog(),
          createBlockingTemplate(
              sourceType.getLog(), "- choice:", false, "${body[0][id]} > 100000"));
      long loaded = target.countRows("grain");
      assertThat(loaded).isBetween(1000L, 229_999L);
      assertThat(cli.runCommand("status").assertExitStatus(0).out())
          .contains("loading, " + loaded + " of about");

      source.execute(
          "update grain set n = 1 where id in (1, 229999); delete from grain where id = 2; insert into grain values (0, 0)");
      assertThat(cli.startProcess("run", "--once").onExit().join().exitValue()).isZero();
      // A load reads the current rows, so up to three changed rows are written twice.
      Matcher summary = Pattern.compile("(\\d+) rows written, 1 deleted").matcher(cli.readLog());
      assertThat(summary.find()).as(cli.readLog()).isTrue();
      assertThat(Long.parseLong(summary.group(1)) + loaded).isBetween(230_002L, 230_005L);
      TableAssertions.assertEqual(source, target);
    }
  }

  @Test
  void shouldNotifyOfPullThatCommittedBeforeCrash() {
    try (TestDatabase source = DatabaseType.SQLITE.createDatabase();
        TestDatabase target = DatabaseType.SQLITE.createDatabase();
        CliFixture cli = new CliFixture()) {
      source.execute("create table pin(id integer primary key); insert into pin values (1)");
      cli.writeJob(source.getAddress(), target.getAddress(), "afterCommit: direct:notified");
      cli.writeFile(
          "routes/notified.yaml",
          "- from: { uri: 'direct:notified', steps: [ { marshal: { json: {} } }, { to: 'file:%s?fileName=notified&fileExist=Append' } ] }"
              .formatted(cli.directory));
      killWhenBlocked(
          cli,
          "queue",
          createBlockingTemplate(
              "queue", CrashPoint.BETWEEN_COMMIT_AND_CLEANUP.step, false, ALWAYS));
      assertThat(cli.directory.resolve("notified")).doesNotExist();
      cli.runCommand("run", "--once").assertExitStatus(0);
      cli.runCommand("run", "--once").assertExitStatus(0);
      assertThat(cli.readFile("notified"))
          .isEqualTo(
              "{\"job\":\"main\",\"position\":0,\"tables\":{\"pin\":{\"deleted\":0,\"inserted\":1,\"updated\":0}}}");
    }
  }
}
