package dev.spoor.production;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spoor.testing.DatabaseType;
import dev.spoor.testing.TableAssertions;
import dev.spoor.testing.TestDatabase;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** An {@code afterCommit} route that fails or hangs, and the content and order of its notices. */
class AfterCommitIT {
  private static final String LOGGING_ROUTE =
      "- from: { uri: 'direct:notify', steps: [ { log: { logName: shop, message: 'notice ${body[position]} ${body[tables]}' } } ] }";
  private static final String FAILING_ROUTE =
      "- from: { uri: 'direct:notify', steps: [ { throwException: { exceptionType: java.lang.IllegalStateException, message: boom } } ] }";
  private static final String HANGING_ROUTE =
      "- from: { uri: 'direct:notify', steps: [ { delay: { constant: 600000, asyncDelayed: false } } ] }";

  private final TestDatabase source = DatabaseType.SQLITE.createDatabase();
  private final TestDatabase target = DatabaseType.POSTGRES.createDatabase();
  private final SpoorProcess spoor = new SpoorProcess();

  @BeforeEach
  void writeJob() {
    source.execute("create table item(id integer primary key); insert into item values (1)");
    spoor.cli.writeJob(source.getAddress(), target.getAddress(), "afterCommit: direct:notify\n");
  }

  @AfterEach
  void close() {
    spoor.close();
    source.close();
    target.close();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void shouldReportFailingRouteAndKeepReplicating(boolean hangs) {
    spoor.cli.writeFile("application.properties", "spoor.after-commit-seconds = 2");
    spoor.cli.writeFile("routes/notify.yaml", hangs ? HANGING_ROUTE : FAILING_ROUTE);
    spoor.start("--port=0").awaitLogLine("following");
    source.execute("insert into item values (2)");
    TableAssertions.awaitEqual(source, target);

    SpoorProcess.awaitCondition()
        .until(() -> spoor.readMetric("spoor_after_commit_failing{spoor_job=\"main\"}") == 1);
    SpoorProcess.awaitCondition()
        .until(() -> spoor.readMetric("spoor_pending_notifications{spoor_job=\"main\"}") == 2);
    assertThat(spoor.cli.runCommand("status").assertExitStatus(1).out())
        .contains(
            "afterCommit: 2 pending", hangs ? "did not return within" : "IllegalStateException");
    assertThat(spoor.terminate()).isZero();
    spoor
        .cli
        .runCommand("run", "--once")
        .assertError("afterCommit", hangs ? "did not return within 2 s" : "boom");

    spoor.cli.writeFile("routes/notify.yaml", LOGGING_ROUTE);
    spoor.cli.runCommand("run", "--once").assertExitStatus(0);
    assertThat(spoor.cli.runCommand("status").assertExitStatus(0).out())
        .doesNotContain("afterCommit");
  }

  @Test
  void shouldDeliverInCommitOrderAfterClockStepsBack() {
    spoor.cli.writeFile("routes/notify.yaml", FAILING_ROUTE);
    spoor.cli.runCommand("run", "--once").assertExitStatus(2);
    target.execute("update spoor_notices set at_ms = at_ms + 3600000");
    source.execute("insert into item values (2)");
    spoor.cli.writeFile("routes/notify.yaml", LOGGING_ROUTE);

    spoor.start().awaitLogLine("notice 1");

    assertThat(spoor.cli.readLog()).containsSubsequence("notice 0", "notice 1");
  }

  @Test
  void shouldNotCountParkedRowsAsWritten() {
    source.execute("insert into item values (2), (3)");
    target.execute("create table item(id int primary key check (id < 3))");
    spoor.cli.writeFile("routes/notify.yaml", LOGGING_ROUTE);

    spoor.start().awaitLogLine("notice 0").awaitLogLine("1 row is parked");

    assertThat(spoor.cli.readLog()).contains("2 rows written", "inserted=2");
  }
}
