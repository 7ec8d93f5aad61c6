package dev.spoor.endpoint;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.spoor.model.Json;
import dev.spoor.testing.CliFixture;
import dev.spoor.testing.DatabaseType;
import dev.spoor.testing.KafkaBroker;
import dev.spoor.testing.TestDatabase;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.regex.Pattern;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** Runs alone, since one test kills the shared broker. */
@Execution(ExecutionMode.SAME_THREAD)
class KafkaEndpointIT {
  private static final String ITEMS = "create table item(id int primary key, name text)";

  private final KafkaBroker broker = KafkaBroker.getShared();
  private final String prefix = broker.createTopicPrefix();
  private final String target = "kafka:" + prefix + "{table}?brokers=" + broker.getAddress();
  private final CliFixture cli = new CliFixture();
  private final TestDatabase source = DatabaseType.POSTGRES.createDatabase();

  @AfterEach
  void close() {
    broker.startBroker();
    cli.close();
    source.close();
  }

  private List<JsonNode> readEvents(String table) {
    return broker.readRecords(prefix + table).stream()
        .map(ConsumerRecord::value)
        .filter(Objects::nonNull)
        .map(Json::parse)
        .toList();
  }

  @Test
  void shouldKeyRecordsAndFollowDeleteWithTombstone() {
    source.execute(ITEMS + "; insert into item values (1, 'é')");
    cli.writeJob(source.getAddress(), target, "");
    cli.runCommand("run", "--once").assertExitStatus(0);
    source.execute("truncate item");
    cli.runCommand("run", "--once").assertExitStatus(0);
    assertThat(broker.readRecords(prefix + "item"))
        .map(record -> record.key() + " " + record.value())
        .containsExactly(
            "{\"id\":1} {\"table\":\"item\",\"action\":\"i\",\"key\":{\"id\":1},\"row\":{\"id\":1,\"name\":\"é\"},\"position\":1}",
            "{\"id\":1} {\"table\":\"item\",\"action\":\"d\",\"key\":{\"id\":1},\"row\":null,\"position\":2}",
            "{\"id\":1} null");
  }

  @Test
  void shouldRunExampleInDebeziumFormat() {
    source.execute("create table example(id int primary key); insert into example values (1)");
    cli.writeFile(
        "routes/jobs/main.yaml", CliFixture.readProjectFile("routes/examples/jobs/kafka.yaml"));
    cli.writeFile(
        "application.properties",
        "shop.source = " + source.getAddress() + "\nkafka.brokers = " + broker.getAddress());
    cli.runCommand("run", "--once").assertExitStatus(0);
    source.execute("delete from example");
    cli.runCommand("run", "--once").assertExitStatus(0);
    List<ConsumerRecord<String, String>> records = broker.readRecords("shop.example");
    assertThat(records)
        .map(
            record ->
                record.value() == null
                    ? "tombstone"
                    : Json.parse(record.value()).at("/payload/op").asText())
        .containsExactly("r", "d", "tombstone");
    assertThat(records)
        .map(ConsumerRecord::key)
        .containsOnly(
            "{\"schema\":{\"fields\":[{\"field\":\"id\",\"optional\":false,\"type\":\"int32\"}],\"name\":\"main.example.Key\",\"optional\":false,\"type\":\"struct\"},\"payload\":{\"id\":1}}");
  }

  /** The client rejects row 1, the broker row 2, and the other rows exceed the limit together. */
  @Test
  void shouldParkOversizedRecordsOnly() {
    broker.createTopic(prefix + "item", Map.of("max.message.bytes", "5000"));
    source.execute(
        ITEMS
            + "; insert into item select n, repeat('x', case n when 1 then 2000000 when 2 then 6000 else 100 end) from generate_series(1, 200) n");
    cli.writeJob(source.getAddress(), target, "");
    cli.runCommand("run", "--once").assertExitStatus(1);
    Events.assertRebuilds(readEvents("item"), source, "item where id > 2");
    source.execute("update item set name = 'short' where id <= 2");
    cli.runCommand("run", "--once").assertExitStatus(0);
    Events.assertRebuilds(readEvents("item"), source, "item");
  }

  @Test
  void shouldSendKeylessRowsAndFailOnlyTablesWithUnusableTopic() {
    broker.createTopic(prefix + "compacted", Map.of("cleanup.policy", "compact"));
    source.execute(
        "create table note(body text); insert into note select n % 8 from generate_series(1, 16) n; create table compacted as table note");
    cli.writeJob(source.getAddress(), target, "");
    cli.runCommand("run", "--once").assertExitStatus(1);
    assertThat(cli.runCommand("status").out()).contains("compacted refuses records without a key");
    source.execute("drop table compacted; delete from note where body < '4'");
    cli.runCommand("run", "--once").assertExitStatus(0);
    assertThat(broker.readRecords(prefix + "note"))
        .hasSize(24)
        .allMatch(record -> record.key() == null);
    Events.assertRebuilds(readEvents("note"), source, "note");
  }

  @Test
  void shouldStopWhenStateOfLedgerJobIsMissingAndTopicHasRecords() {
    try (TestDatabase ledger = DatabaseType.SQLITE.createDatabase()) {
      ledger.execute(ITEMS + "; insert into item values (1, 'a')");
      cli.writeJob(ledger.getAddress(), target, "log: ledger");
      cli.runCommand("run", "--once").assertExitStatus(0);
      cli.writeJob(ledger.getAddress(), target, "log: ledger\nstate: empty.db");
      cli.runCommand("run", "--once").assertError("state is missing", "--adopt");
    }
  }

  @Test
  void shouldGiveEachTableItsOwnTopic() {
    List<String> names = List.of("a b", "a_b", "a?brokers=x", "${a}", "é");
    names.forEach(
        name ->
            source.execute(
                "create table \"%s\"(id int primary key); insert into \"%1$s\" values (1)"
                    .formatted(name)));
    cli.writeJob(source.getAddress(), target, "");
    List<String> topics =
        Pattern.compile("to kafka:" + Pattern.quote(prefix) + "(\\S+),")
            .matcher(cli.runCommand("plan").out())
            .results()
            .map(match -> match.group(1))
            .toList();
    cli.runCommand("run", "--once").assertExitStatus(0);
    assertThat(topics)
        .flatMap(this::readEvents)
        .map(event -> event.get("table").asText())
        .containsExactlyInAnyOrderElementsOf(names);
    source.execute("create schema a; create table a.b(id int primary key)");
    cli.writeJob(source.getAddress(), target, "tables: { a_b: , a.b: { as: a.b } }");
    assertThat(cli.runCommand("plan").assertExitStatus(2).out()).contains("collide");
  }

  @Test
  void shouldRebuildTableAfterKillsOfSpoorAndBroker() {
    source.execute(ITEMS + "; insert into item select n, 'first' from generate_series(1, 20000) n");
    cli.writeJob(source.getAddress(), target, "");
    AtomicBoolean stopped = new AtomicBoolean();
    CompletableFuture<Void> writer =
        CompletableFuture.runAsync(() -> writeUntil(stopped), task -> new Thread(task).start());
    try {
      Process spoor = cli.startProcess("run");
      awaitMoreRecords();
      spoor.destroyForcibly().onExit().join();
      cli.writeFile("spoor.log", "");
      cli.writeJob(
          source.getAddress(),
          target + "&maxBlockMs=3000&requestTimeoutMs=2000&deliveryTimeoutMs=3000",
          "");
      spoor = cli.startProcess("run");
      await().atMost(Duration.ofSeconds(60)).until(() -> cli.readLog().contains("following"));
      broker.killBroker();
      await().atMost(Duration.ofSeconds(60)).until(() -> cli.readLog().contains("target kafka:"));
      broker.startBroker();
      awaitMoreRecords();
      spoor.destroyForcibly().onExit().join();
    } finally {
      stopped.set(true);
      writer.join();
    }
    // No event names the keys that this removes, so only the state store knows them.
    source.execute(
        "create table kept as select * from item where id % 2 = 0; truncate item; insert into item select * from kept; drop table kept");
    cli.writeJob(source.getAddress(), target, "");
    cli.runCommand("run", "--once").assertExitStatus(0);
    Events.assertRebuilds(readEvents("item"), source, "item");
    cli.runCommand("verify").assertExitStatus(0);
  }

  private void writeUntil(AtomicBoolean stopped) {
    Random random = new Random(1);
    try (Connection connection = source.connect()) {
      for (int step = 0; !stopped.get(); step++) {
        source.execute(
            connection,
            "insert into item values (%d, 'v%d') on conflict (id) do update set name = excluded.name; delete from item where id = %d; select pg_sleep(0.005)"
                .formatted(random.nextInt(40_000), step, random.nextInt(40_000)));
      }
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
  }

  private void awaitMoreRecords() {
    int recordCount = broker.readRecords(prefix + "item").size();
    await()
        .atMost(Duration.ofSeconds(60))
        .untilAsserted(
            () ->
                assertThat(broker.readRecords(prefix + "item").size())
                    .as(cli.readLog())
                    .isGreaterThan(recordCount));
  }

  @Test
  void shouldHandJobToOtherReplica() {
    try (TestDatabase state = DatabaseType.POSTGRES.createDatabase()) {
      source.execute(ITEMS + "; insert into item values (1, 'a'), (2, 'b')");
      cli.writeJob(source.getAddress(), target, "state: \"" + state.getAddress() + "\"");
      Runnable stopFirst = cli.startCommand("run");
      await().atMost(Duration.ofSeconds(60)).until(() -> readEvents("item").size() == 2);
      Runnable stopSecond = cli.startCommand("run");
      await().atMost(Duration.ofSeconds(60)).until(() -> state.countRows("spoor_replicas") == 2);
      stopFirst.run();
      source.execute("truncate item; insert into item values (2, 'b'), (3, 'c')");
      await()
          .atMost(Duration.ofSeconds(60))
          .untilAsserted(() -> Events.assertRebuilds(readEvents("item"), source, "item"));
      stopSecond.run();
    }
  }
}
