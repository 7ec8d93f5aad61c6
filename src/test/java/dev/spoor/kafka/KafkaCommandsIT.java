package dev.spoor.kafka;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.spoor.kafka.TopicFixture.Topic;
import dev.spoor.model.Json;
import dev.spoor.testing.CliFixture;
import dev.spoor.testing.TestDatabase;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.acl.AclOperation;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The commands of a job whose source is Kafka, and what stops one. */
class KafkaCommandsIT {
  private final TopicFixture kafka = new TopicFixture();
  private final CliFixture cli = kafka.cli;
  private final TargetFixture target = new TargetFixture("postgres");

  @BeforeEach
  void writeJob() {
    kafka.writeJob(target.getAddress(), "");
  }

  @AfterEach
  void close() {
    kafka.close();
    target.close();
  }

  @Test
  void shouldPlanReportLagResyncAndRemove() {
    Topic items =
        kafka.createTopic("public.item", 2, TopicFixture.ITEM_FIELDS).insertRows("1,'a'", "2,'b'");
    assertThat(cli.runCommand("plan").assertExitStatus(0).out())
        .contains("item -> item, key (id)", "create table");
    assertThat(target.database.listAllTables()).isEmpty();
    kafka.runOnce().assertExitStatus(0);
    items.insertRows("3,'c'");
    JsonNode status = Json.parse(cli.runCommand("status", "--json").out()).get(0);
    assertThat(status.at("/tables/0/pending").asInt()).isEqualTo(1);
    assertThat(status.at("/gauges/0").toString())
        .contains("spoor_topic_lag_records", items.name, "\"value\":1");
    cli.runCommand("verify").assertError("needs the original source");

    target.database.execute(
        "update item set name = 'edited'; insert into item values (9, 'extra')");
    cli.runCommand("resync", "--tables", "item").assertExitStatus(0);
    target.assertItems("1|a", "2|b", "3|c");
    cli.runCommand("remove").assertExitStatus(0);
    assertThat(target.database.countRows("spoor_offsets")).isZero();
    items.deleteRows("1");
    kafka.runOnce().assertExitStatus(0);
    target.assertItems("2|b", "3|c");
  }

  @Test
  void shouldRefuseSettingsThatNeedSql() {
    Map.of(
            "tables: { item: { where: id > 1 } }", "where needs",
            "tables: { item: { compute: { a: id } } }", "compute needs",
            "tables: { item: { key: [id] } }", "key needs",
            "documents: { items: { table: item } }", "documents needs",
            "schema: full", "schema: full needs",
            "log: wal", "log needs",
            "history: true", "history needs")
        .forEach(
            (settings, error) -> {
              kafka.writeJob(target.getAddress(), settings);
              kafka.runOnce().assertError(error + " the source's SQL");
            });
    Map.of(
            "&seekTo=END",
            "option seekTo",
            "&brokerz=x",
            "option brokerz",
            "&securityProtocol=x",
            "security.protocol")
        .forEach(
            (option, error) -> {
              cli.writeJob(kafka.getAddress() + option, target.getAddress(), "");
              kafka.runOnce().assertError(error);
            });
    assertThat(target.database.listAllTables()).isEmpty();
  }

  @Test
  void shouldStopAtDeletedOffsetsUntilAdopted() {
    Topic items = kafka.createItems(1).insertRows("1,'a'");
    kafka.runOnce().assertExitStatus(0);
    items.insertRows("2,'deleted'", "3,'c'").deleteRecordsBefore(2);
    kafka
        .runOnce()
        .assertError(
            "has deleted offsets 1 to 1 of the topic " + items.name + ", partition 0", "--adopt");
    kafka.runOnce("--adopt").assertExitStatus(0);
    target.assertItems("1|a", "3|c");

    kafka.writeJob(target.getAddress(), "tables: { item: { rename: { name: title } } }");
    kafka.runOnce().assertError("has new settings");
    target.assertItems("1|a", "3|c");
    kafka.writeJob(target.getAddress(), "");
    items.insertRows("4,'d'");
    kafka.runOnce().assertExitStatus(0);
    target.database.execute("truncate item");
    kafka.runOnce().assertError("has deleted offsets 0 to 1");
  }

  @Test
  void shouldStopAtRecreatedTopicUntilAdopted() {
    Topic items = kafka.createItems(2).insertRows("1,'a'");
    kafka.runOnce().assertExitStatus(0);
    kafka.broker.callAdmin(admin -> admin.deleteTopics(List.of(items.name)).all());
    kafka.createTopic("item", 1, "name:string id:int32");
    TopicFixture.awaitAssertion(() -> assertThat(kafka.broker.readRecords(items.name)).isEmpty());
    try (var producer = kafka.createProducer(Map.of())) {
      Topic recreated = kafka.openTopic("item", "name:string id:int32", true);
      Stream.of("'b',2", "'c',2")
          .forEach(
              row -> {
                var unused = producer.send(recreated.createEvent("r", null, row));
              });
    }
    kafka.runOnce().assertError("was created again", "--adopt");
    kafka.runOnce("--adopt").assertExitStatus(0);
    target.assertItems("2|b", "2|c");
    assertThat(cli.runCommand("plan").out()).doesNotContain("On the target");
  }

  @Test
  void shouldApplyTopicAgainAfterTargetOrSettingsChange() {
    Topic items = kafka.createItems(2).insertRows("1,'a'", "2,'b'");
    kafka.runOnce().assertExitStatus(0);
    target.database.execute(
        "create table rows_backup as table item; create table offsets_backup as table spoor_offsets");
    items.deleteRows("1").insertRows("3,'c'");
    for (String sql :
        List.of(
            "select",
            "truncate item, spoor_offsets; insert into item table rows_backup; insert into spoor_offsets table offsets_backup",
            "truncate item",
            "drop table item")) {
      target.database.execute(sql);
      kafka.runOnce().assertExitStatus(0);
      target.assertItems("2|b", "3|c");
    }
    kafka.writeJob(target.getAddress(), "tables: { item: { rename: { name: title } } }");
    kafka.runOnce().assertExitStatus(0);
    assertThat(target.readRows("item", "id", "title")).containsExactlyInAnyOrder("2|b", "3|c");
  }

  @Test
  void shouldFollowLaterTopicsAndHoldPause() {
    cli.startCommand("run");
    kafka.broker.createTopic(kafka.prefix + "foreign", 1, Map.of());
    Topic items = kafka.createItems(2).insertRows("1,'a'");
    TopicFixture.awaitAssertion(() -> target.assertItems("1|a"));
    cli.runCommand("pause").assertExitStatus(0);
    items.insertRows("2,'b'");
    kafka.sendRecord(new ProducerRecord<>(kafka.prefix + "foreign", "{\"id\":1}"));
    assertThat(kafka.runOnce().assertExitStatus(1).err()).contains("paused");
    assertThat(cli.runCommand("status").out())
        .contains("foreign has no change event with a schema");
    target.assertItems("1|a");
    cli.runCommand("resume").assertExitStatus(0);
    TopicFixture.awaitAssertion(() -> target.assertItems("1|a", "2|b"));
  }

  @Test
  void shouldLogInOverTlsAndPrintNoSecret() {
    Topic items = kafka.createItems(1).insertRows("1,'a'");
    String uri = "kafka:" + kafka.prefix + "{table}?";
    cli.writeJob(
        uri + kafka.broker.getLoginOptions(TestDatabase.PASSWORD), target.getAddress(), "");
    kafka.runOnce().assertExitStatus(0);
    target.assertItems("1|a");
    cli.runCommand("status", "--json").assertExitStatus(0);
    kafka.broker.denyOperation(items.name, AclOperation.READ);
    items.insertRows("2,'b'");
    kafka.runOnce().assertError("Not authorized", items.name);

    cli.writeJob(uri + kafka.broker.getLoginOptions("wrong-secret"), target.getAddress(), "");
    assertThat(kafka.runOnce().assertError("Authentication failed").err())
        .doesNotContain("wrong-secret");
    cli.writeJob(uri + kafka.broker.getLoginOptions("wrong' secret '"), target.getAddress(), "");
    assertThat(kafka.runOnce().assertError("saslJaasConfig is not valid").err())
        .doesNotContain("secret");
  }

  /** Here Kafka is the target. */
  @Test
  void shouldFailOnlyTablesWithMissingOrForbiddenTopic() {
    Stream.of("item", "forbidden")
        .forEach(table -> kafka.broker.createTopic(kafka.prefix + table, Map.of()));
    kafka.broker.denyOperation(kafka.prefix + "forbidden", AclOperation.WRITE);
    target.database.execute(
        "create table item(id int primary key); insert into item values (1); create table missing (like item including all); create table forbidden (like item including all); insert into missing table item; insert into forbidden table item");
    cli.writeJob(
        target.getAddress(),
        "kafka:"
            + kafka.prefix
            + "{table}?maxBlockMs=1500&"
            + kafka.broker.getLoginOptions(TestDatabase.PASSWORD),
        "");
    TopicFixture.awaitAssertion(() -> kafka.runOnce().assertExitStatus(1));
    assertThat(cli.runCommand("status").out())
        .contains("missing does not exist. Create it", "forbidden is forbidden");
    assertThat(kafka.broker.readRecords(kafka.prefix + "item")).isNotEmpty();
  }

  @Test
  void shouldKeepRecordsOfFailedTableUntilItRecovers() {
    Topic items = kafka.createItems(1).insertRows("1,'a'");
    Topic others = kafka.createTopic("other", 1, TopicFixture.ITEM_FIELDS).insertRows("1,'a'");
    kafka.runOnce().assertExitStatus(0);
    target.database.execute(
        "create function fail() returns trigger language plpgsql as 'begin perform no_such_function(); end'; create trigger fail before insert on item execute function fail()");
    Stream.of(items, others).forEach(topic -> topic.insertRows("2,'b'"));
    kafka.runOnce().assertExitStatus(1);
    assertThat(target.database.countRows("other")).isEqualTo(2);
    assertThat(cli.runCommand("status").assertExitStatus(1).out()).contains("no_such_function");

    target.database.execute("drop trigger fail on item");
    kafka.runOnce().assertExitStatus(0);
    target.assertItems("1|a", "2|b");
    cli.runCommand("status").assertExitStatus(0);
  }
}
