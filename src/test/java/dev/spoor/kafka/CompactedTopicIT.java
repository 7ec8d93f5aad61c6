package dev.spoor.kafka;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spoor.kafka.TopicFixture.Topic;
import dev.spoor.testing.TestDatabase;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.common.acl.AclOperation;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Tombstones that the broker removes before the job has read them. */
class CompactedTopicIT {
  private static final String FIELDS = "id:int32 name:string body:string";
  private static final int FILLER_ID = 9;

  private final TopicFixture kafka = new TopicFixture();
  private TargetFixture target;

  @AfterEach
  void close() {
    kafka.close();
    target.close();
  }

  private Topic createTopic(String kind, String settings, String policy) {
    target = new TargetFixture(kind);
    kafka.writeJob(target.getAddress(), settings);
    kafka.broker.createTopic(
        kafka.prefix + "item",
        Map.of(
            "cleanup.policy",
            policy,
            "segment.ms",
            "1",
            "min.cleanable.dirty.ratio",
            "0",
            "delete.retention.ms",
            "1"));
    return kafka.openTopic("item", FIELDS, true).insertRows("1,'a','large'", "2,'b','large'");
  }

  /** Deletes the row 2, and waits until the topic has no record of it. */
  private void expireTombstone(Topic items) {
    items.deleteRows("2");
    TopicFixture.awaitAssertion(
        () ->
            assertThat(kafka.broker.readRecords(items.updateRows(FILLER_ID + ",'filler',''").name))
                .noneMatch(record -> record.key().equals(items.formatKey("2"))));
  }

  private void logInWithoutDescribeConfigs(Topic topic) {
    kafka.broker.denyOperation(topic.name, AclOperation.DESCRIBE_CONFIGS);
    kafka.cli.writeJob(
        "kafka:" + kafka.prefix + "{table}?" + kafka.broker.getLoginOptions(TestDatabase.PASSWORD),
        target.getAddress(),
        "");
  }

  @ParameterizedTest
  @MethodSource("dev.spoor.kafka.KafkaRecordsIT#listTargets")
  void shouldDeleteRowAndKeepValueThatOnlyTargetHas(String kind) {
    Topic items = createTopic(kind, "", "compact");
    kafka.runOnce().assertExitStatus(0);
    expireTombstone(items.updateRows("1,'c','__debezium_unavailable_value'"));
    kafka.runOnce().assertExitStatus(0);
    assertThat(target.readRows("item", "id", "name", "body"))
        .containsExactlyInAnyOrder("1|c|large", "9|filler|");
    kafka.cli.runCommand("status").assertExitStatus(0);
  }

  @Test
  void shouldMarkRowAfterPauseOfRunningJob() {
    Topic items =
        createTopic("postgres", "tables: { item: { deletes: { mark: deleted_at } } }", "compact");
    kafka.cli.startCommand("run");
    TopicFixture.awaitAssertion(() -> target.assertItems("1|a", "2|b"));
    kafka.cli.runCommand("pause").assertExitStatus(0);
    expireTombstone(items);
    kafka.cli.runCommand("resume").assertExitStatus(0);
    TopicFixture.awaitAssertion(
        () ->
            assertThat(target.readRows("item", "id", "deleted_at is null"))
                .containsExactlyInAnyOrder("1|t", "2|f", "9|t"));
  }

  @Test
  void shouldDeleteRowWithoutDescribeConfigs() {
    Topic items = createTopic("sqlite", "", "compact");
    logInWithoutDescribeConfigs(items);
    kafka.runOnce().assertExitStatus(0);
    expireTombstone(items);
    // Spoor assumes that every topic keeps a tombstone for a few seconds.
    long createdMillis = kafka.broker.readRecords(items.name).get(0).timestamp();
    TopicFixture.awaitAssertion(
        () -> assertThat(System.currentTimeMillis()).isGreaterThan(createdMillis + 5000));
    kafka.runOnce().assertExitStatus(0);
    target.assertItems("1|a", "9|filler");
  }

  @Test
  void shouldOnlyReportRowsOfTableThatWasNotEmptyUntilResync() {
    Topic items = createTopic("sqlite", "", "compact");
    kafka.runOnce().assertExitStatus(0);
    kafka.cli.runCommand("remove").assertExitStatus(0);
    target.database.execute("insert into item values (7, 'own', '')");
    kafka.runOnce().assertExitStatus(0);
    expireTombstone(items);
    kafka.runOnce();
    target.assertItems("1|a", "2|b", "7|own", "9|filler");
    assertThat(kafka.cli.runCommand("status").assertExitStatus(1).out())
        .contains("item has 2 rows for whose key", "`spoor resync` deletes");
    kafka.cli.runCommand("resync", "--tables", "item").assertExitStatus(0);
    target.assertItems("1|a", "9|filler");
    kafka.cli.runCommand("status").assertExitStatus(0);
  }

  @Test
  void shouldNotRepairNewOrIdleJob() {
    expireTombstone(createTopic("sqlite", "", "compact"));
    kafka.runOnce().assertExitStatus(0);
    target.assertItems("1|a", "9|filler");
    // Applying the topic again would undo this.
    target.database.execute("update item set name = 'edited' where id = 1");
    kafka.runOnce().assertExitStatus(0);
    target.assertItems("1|edited", "9|filler");
    kafka.cli.runCommand("status").assertExitStatus(0);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void shouldKeepRowsWhoseRecordsRetentionHasDeleted(boolean mayDescribeConfigs) {
    Topic items = createTopic("sqlite", "", "delete");
    if (!mayDescribeConfigs) {
      logInWithoutDescribeConfigs(items);
    }
    kafka.runOnce().assertExitStatus(0);
    try (KafkaProducer<String, String> producer =
        kafka.createProducer(Map.of("transactional.id", kafka.prefix))) {
      producer.initTransactions();
      for (String row : List.of("3,'c',''", "4,'d',''")) {
        producer.beginTransaction();
        var unused = producer.send(items.createEvent("c", null, row));
        producer.commitTransaction();
      }
    }
    items.deleteRecordsBefore(2);
    TopicFixture.awaitAssertion(
        () -> {
          kafka.runOnce().assertExitStatus(0);
          target.assertItems("1|a", "2|b", "3|c", "4|d");
        });
    kafka.cli.runCommand("status").assertExitStatus(0);
  }
}
