package dev.spoor.kafka;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spoor.context.Clock;
import dev.spoor.kafka.TopicFixture.Topic;
import dev.spoor.testing.CliFixture;
import dev.spoor.testing.HttpProxy;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Replicas of one job that are killed, frozen and replaced while records arrive. */
class KafkaReplicasIT {
  private static final Long SEED = Long.getLong("seed");
  private static final int PARTITION_COUNT = 4;

  private final TopicFixture kafka = new TopicFixture();
  private final String address =
      kafka.getAddress() + "&sessionTimeoutMs=2000&heartbeatIntervalMs=200&groupId=" + kafka.prefix;
  private final Map<Integer, String> expectedRows = new ConcurrentHashMap<>();
  private TargetFixture target;

  @AfterEach
  void close() {
    kafka.close();
    target.close();
  }

  static List<String> listTargets() {
    return SEED == null
        ? List.of("postgres")
        : List.of("postgres", "mysql", "elasticsearch", "opensearch");
  }

  @ParameterizedTest
  @MethodSource("listTargets")
  void shouldEndEqualAfterKillsAndFreezes(String kind) {
    target = new TargetFixture(kind);
    kafka.cli.writeJob(address, target.getAddress(), "");
    kafka.createItems(PARTITION_COUNT);
    AtomicBoolean stopped = new AtomicBoolean();
    CompletableFuture<Void> writer =
        CompletableFuture.runAsync(() -> writeUntil(stopped), task -> new Thread(task).start());
    try {
      // This replica and the first process meet the new table, and then each new column, together.
      kafka.cli.startCommand("run");
      for (int round = 0; round < (SEED == null ? 1 : 8); round++) {
        Process replica = kafka.cli.startProcess("run");
        awaitMembers(2);
        sendSignal("STOP", replica);
        awaitMembers(1);
        sendSignal("CONT", replica);
        awaitMembers(2);
        replica.destroyForcibly().onExit().join();
        awaitMembers(1);
      }
    } finally {
      stopped.set(true);
      writer.join();
    }
    TopicFixture.awaitAssertion(
        () -> target.assertItems(expectedRows.values().toArray(String[]::new)));
  }

  @ParameterizedTest
  @ValueSource(strings = {"postgres", "mysql", "sqlite", "elasticsearch"})
  void shouldMeetNewTableAndColumnTogether(String kind) {
    target = new TargetFixture(kind);
    kafka.cli.writeJob(address, target.getAddress(), "");
    kafka.createItems(PARTITION_COUNT);
    for (String fields : List.of("id:int32 size:int16", "id:int32 size:int64 name:string")) {
      kafka
          .openTopic("item", fields, true)
          .updateRows(fields.contains("name") ? "2,5000000000,'b'" : "1,1");
      Stream.generate(
              () -> CompletableFuture.supplyAsync(kafka::runOnce, task -> new Thread(task).start()))
          .limit(3)
          .toList()
          .forEach(run -> run.join().assertExitStatus(0));
    }
    assertThat(target.readRows("item", "id", "size", "name"))
        .containsExactlyInAnyOrder("1|1|null", "2|5000000000|b");
  }

  private void writeUntil(AtomicBoolean stopped) {
    Random random = new Random(SEED == null ? 1 : SEED);
    for (int step = 0; !stopped.get(); step++) {
      Topic items =
          kafka.openTopic(
              "item",
              TopicFixture.ITEM_FIELDS + " extra" + Math.min(step / 100, 20) + ":int32",
              true);
      if (step % 150 == 149) {
        items.sendTo(random.nextInt(PARTITION_COUNT), items.createEvent("t", null, null));
        expectedRows.clear();
      }
      int id = random.nextInt(200);
      if (random.nextInt(4) == 0) {
        items.deleteRows(String.valueOf(id));
        expectedRows.remove(id);
      } else {
        items.updateRows(id + ",'v" + step + "',1");
        expectedRows.put(id, id + "|v" + step);
      }
      Clock.SYSTEM.sleep(Duration.ofMillis(15));
    }
  }

  /** Waits until the group has {@code count} members, each with its share of the partitions. */
  private void awaitMembers(int count) {
    TopicFixture.awaitAssertion(
        () ->
            assertThat(
                    kafka
                        .broker
                        .callAdmin(
                            admin ->
                                admin
                                    .describeConsumerGroups(List.of(kafka.prefix))
                                    .describedGroups()
                                    .get(kafka.prefix))
                        .members())
                .map(member -> member.assignment().topicPartitions().size())
                .isEqualTo(Collections.nCopies(count, PARTITION_COUNT / count)));
  }

  private static void sendSignal(String name, Process process) {
    try {
      assertThat(
              new ProcessBuilder("sh", "-c", "kill -" + name + " " + process.pid())
                  .start()
                  .onExit()
                  .join()
                  .exitValue())
          .isZero();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /**
   * The frozen replica has locked its offsets, and has written rows that are stale by the time it
   * thaws.
   */
  @Test
  void shouldTakeOverFromReplicaThatIsFrozenInItsTransaction() throws SQLException {
    target = new TargetFixture("postgres");
    kafka.cli.writeJob(address, target.getAddress(), "");
    Topic items = kafka.createItems(PARTITION_COUNT).insertRows("1,'a'");
    Process replica = kafka.cli.startProcess("run");
    TopicFixture.awaitAssertion(() -> target.assertItems("1|a"));
    try (Connection blocker = target.database.connect()) {
      target.database.execute(blocker, "begin; select from item for update");
      items.updateRows("1,'stale'");
      TopicFixture.awaitAssertion(
          () ->
              assertThat(
                      target.database.countRows(
                          "pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'"))
                  .isPositive());
      sendSignal("STOP", replica);
    }
    items.deleteRows("1").insertRows("2,'b'");
    Runnable stopSuccessor = kafka.cli.startCommand("run");
    TopicFixture.awaitAssertion(() -> target.assertItems("2|b"));
    stopSuccessor.run();
    sendSignal("CONT", replica);
    items.insertRows("3,'c'");
    TopicFixture.awaitAssertion(() -> target.assertItems("2|b", "3|c"));
  }

  @Test
  void shouldRetractDelayedWriteOfDocumentWhoseDeleteIsForgotten() {
    target = new TargetFixture("elasticsearch");
    kafka.cli.writeJob(address, target.getAddress(), "");
    Topic items = kafka.createItems(1).insertRows("1,'a'", "2,'a'");
    kafka.runOnce().assertExitStatus(0);
    target.indexes.sendRequest("PUT", "/~item/_settings", "{'index.gc_deletes': '0s'}");
    items.updateRows("1,'stale'", "2,'stale'");
    try (HttpProxy proxy = new HttpProxy(target.indexes.port);
        CliFixture stale = new CliFixture()) {
      AtomicBoolean isFirst = new AtomicBoolean(true);
      AtomicReference<String> firstResponse = new AtomicReference<>();
      proxy.setBulkHandler(
          request -> {
            if (!isFirst.getAndSet(false)) {
              return request.forward();
            }
            items.deleteRows("1").updateRows("2,'new'");
            kafka.runOnce().assertExitStatus(0);
            // The server's clock advances in steps of 200 ms.
            Clock.SYSTEM.sleep(Duration.ofMillis(500));
            HttpProxy.Response response = request.forward();
            firstResponse.set(response.body());
            return response;
          });
      stale.writeJob(address, target.indexes.getAddress(proxy.getPort()), "");
      stale.runCommand("run", "--once").assertExitStatus(0);
      assertThat(firstResponse.get()).contains("version_conflict");
    }
    target.assertItems("2|new");
  }
}
