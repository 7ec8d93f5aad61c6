package dev.spoor.contract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.spoor.config.CaptureConfig;
import dev.spoor.config.JobOverrides;
import dev.spoor.context.Clock;
import dev.spoor.context.JobContext;
import dev.spoor.error.StalePlanException;
import dev.spoor.io.SpillManager;
import dev.spoor.model.Offset;
import dev.spoor.source.ChangeSet;
import dev.spoor.source.SourcePlan;
import dev.spoor.source.SourceSnapshot;
import dev.spoor.source.queue.QueueSource;
import dev.spoor.testing.CliFixture;
import dev.spoor.testing.DatabaseType;
import dev.spoor.testing.TestDatabase;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Executors;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The pulls of a steady flow share one cleanup. */
class DeferredCleanupIT {

  private static final int FLOW_PULL_COUNT = 23;
  private static final int DEFERRED_PULL_COUNT = 3;

  /** Unlike in a manual clock, the sleep of a background thread does not advance the time. */
  private static final class FrozenClock implements Clock {
    volatile long nanos;

    @Override
    public Instant now() {
      return SYSTEM.now();
    }

    @Override
    public long nanoTime() {
      return nanos;
    }

    @Override
    public void sleep(Duration duration) {
      SYSTEM.sleep(duration);
    }
  }

  /** A queue source with a frozen clock, which has deferred the cleanup of its last pulls. */
  private static final class Flow implements AutoCloseable {
    final FrozenClock clock = new FrozenClock();
    final JobFixture fixture;
    final QueueSource source;
    SourcePlan plan;
    Offset offset = Offset.START;

    Flow(DatabaseType sourceType) {
      fixture = JobFixture.withSqlTarget(sourceType.createDatabase(), DatabaseType.SQLITE);
      var overrides =
          new JobOverrides(
              List.of(), false, new CaptureConfig(CaptureConfig.QUEUE, "", false, "", ""), "");
      source =
          (QueueSource)
              fixture
                  .createPlanner(overrides, new JobContext(clock, Executors.newCachedThreadPool()))
                  .getSource()
                  .getTemplateBean();
      source.installCapture(source.planCapture(offset, false, Set.of()), offset);
      plan = source.planCapture(offset, false, Set.of());
      for (long id = 1; id <= FLOW_PULL_COUNT; id++) {
        fixture.commitToSource(buildInsert(id));
        assertThat(pullKeys()).containsExactly(id);
      }
      assertThat(countEvents()).isEqualTo(DEFERRED_PULL_COUNT);
    }

    String getQueueName() {
      return source.getTemplateParameters().get("queue");
    }

    long countEvents() {
      return fixture.source.countRows(getQueueName());
    }

    List<Object> pullKeys() {
      List<Object> ids = new ArrayList<>();
      try (SpillManager spillManager = new SpillManager();
          SourceSnapshot snapshot = source.openSnapshot(plan)) {
        ChangeSet changes = snapshot.readChanges(offset, false, spillManager);
        assertThat(changes.tablesToReconcile()).isEmpty();
        changes
            .changedKeys()
            .values()
            .forEach(keys -> keys.getAllKeys().forEachRow(key -> ids.add(key.get(0))));
        offset = changes.nextOffset();
        changes.acknowledgement().onTargetCommit();
        changes
            .acknowledgement()
            .acknowledgeChanges(
                "delete from " + getQueueName() + " where id between ? and ?",
                List.of("first", "last"));
      }
      return ids;
    }

    @Override
    public void close() {
      fixture.close();
    }
  }

  private static String buildInsert(long id) {
    return "insert into item values (" + id + ", 'a')";
  }

  @ParameterizedTest
  @CsvSource({"POSTGRES", "MYSQL"})
  void shouldPollDeferredEventsOnlyOnceTheirCleanupIsOverdue(DatabaseType sourceType) {
    try (Flow flow = new Flow(sourceType)) {
      assertThat(flow.source.delivered()).isEqualTo(FLOW_PULL_COUNT);
      Offset offset = flow.offset;

      flow.clock.nanos = Duration.ofMillis(100).toNanos();

      assertThat(flow.source.delivered()).isEqualTo(FLOW_PULL_COUNT - DEFERRED_PULL_COUNT);
      assertThat(flow.pullKeys()).isEmpty();
      assertThat(flow.offset).isEqualTo(offset);
      assertThat(flow.countEvents()).isZero();
    }
  }

  @ParameterizedTest
  @CsvSource({"POSTGRES", "MYSQL"})
  void shouldPollLowerIdThatCommitsLater(DatabaseType sourceType) throws SQLException {
    try (Flow flow = new Flow(sourceType);
        Connection slow = flow.fixture.source.connect()) {
      flow.fixture.source.execute(slow, "begin; " + buildInsert(100));
      flow.fixture.commitToSource(buildInsert(101));
      assertThat(flow.pullKeys()).containsExactly(101L);

      flow.fixture.source.execute(slow, "commit");

      assertThat(flow.source.delivered()).isLessThanOrEqualTo(FLOW_PULL_COUNT);
      assertThat(flow.pullKeys()).containsExactly(100L);
      assertThat(flow.countEvents()).isZero();
    }
  }

  @ParameterizedTest
  @CsvSource({"POSTGRES", "MYSQL"})
  void shouldDetectSourceThatLostDeferredEvent(DatabaseType sourceType) {
    try (Flow flow = new Flow(sourceType)) {
      flow.fixture.commitToSource(
          "delete from " + flow.getQueueName() + " where id = " + (FLOW_PULL_COUNT - 1));

      assertThatThrownBy(flow::pullKeys).isInstanceOf(StalePlanException.SourceBehind.class);
    }
  }

  @ParameterizedTest
  @CsvSource({"POSTGRES", "MYSQL"})
  void shouldCleanUpUnderNewPlan(DatabaseType sourceType) {
    try (Flow flow = new Flow(sourceType)) {
      flow.plan = flow.source.planCapture(flow.offset, true, Set.of("item"));

      assertThat(flow.plan.errors()).isEmpty();
      assertThat(flow.pullKeys()).hasSize(DEFERRED_PULL_COUNT);
      assertThat(flow.countEvents()).isZero();
    }
  }

  @ParameterizedTest
  @CsvSource({
    "POSTGRES, false, tick",
    "POSTGRES, true, tick_history",
    "MYSQL, false, tick",
    "MYSQL, true, tick_history"
  })
  void shouldApplyEachRowImageOnceAcrossRestarts(
      DatabaseType sourceType, boolean history, String targetTable) throws Exception {
    try (TestDatabase source = sourceType.createDatabase();
        TestDatabase target = DatabaseType.POSTGRES.createDatabase();
        CliFixture cli = new CliFixture();
        Connection writer = source.connect()) {
      source.execute("create table tick(n int)");
      cli.writeJob(source.getAddress(), target.getAddress(), "history: " + history);
      cli.runCommand("run", "--once").assertExitStatus(0);
      for (int round = 0; round < 2; round++) {
        Runnable stop = cli.startCommand("run");
        for (int i = 0; i < 50; i++) {
          source.execute(writer, "insert into tick values (1)");
          long expectedCount = 50L * round + i + 1;
          await()
              .pollInterval(Duration.ofMillis(2))
              .atMost(Duration.ofSeconds(60))
              .until(() -> target.countRows(targetTable) >= expectedCount);
        }
        stop.run();
      }
      cli.runCommand("run", "--once").assertExitStatus(0);

      assertThat(target.countRows(targetTable)).isEqualTo(100);
      assertThat(source.countRows("cdc_event_main")).isZero();
    }
  }
}
