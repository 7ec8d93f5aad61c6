package dev.spoor.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.spoor.kafka.TopicFixture.Topic;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What the records of a topic do to a target. A soak run uses every kind of target. */
class KafkaRecordsIT {
  private static final String UNAVAILABLE = "'__debezium_unavailable_value'";

  private final TopicFixture kafka = new TopicFixture();
  private TargetFixture target;

  @AfterEach
  void close() {
    kafka.close();
    target.close();
  }

  static List<String> listTargets() {
    return Long.getLong("seed") == null
        ? List.of("postgres", "elasticsearch")
        : List.of("postgres", "mysql", "sqlite", "elasticsearch", "opensearch");
  }

  private void createJob(String kind, String settings) {
    target = new TargetFixture(kind);
    kafka.writeJob(target.getAddress(), settings);
  }

  @ParameterizedTest
  @ValueSource(strings = {"mysql", "sqlite", "elasticsearch"})
  void shouldMergeChangesAndWidenTableForInterleavedSchemas(String kind) {
    createJob(kind, "");
    Topic items =
        kafka
            .createItems(3)
            .insertRows("1,'a'", "2,'b'", "3,null")
            .updateRows("1,'c'")
            .deleteRows("2");
    kafka.runOnce().assertExitStatus(0);
    target.assertItems("1|c", "3|null");

    kafka.openTopic("item", "id:int32 name:string size:int16", true).insertRows("4,'d',4");
    kafka.openTopic("item", "id:int32 size:int64", true).insertRows("5,5000000000");
    items
        .insertRows("6,'f'", "2,'again'")
        .sendEvents(Stream.of(new ProducerRecord<>(items.name, items.formatKey("3"), null)));
    kafka.runOnce().assertExitStatus(0);
    assertThat(target.readRows("item", "id", "name", "size"))
        .containsExactlyInAnyOrder(
            "1|c|null", "2|again|null", "4|d|4", "5|null|5000000000", "6|f|null");
    assertThat(kafka.cli.runCommand("status").assertExitStatus(0).out()).contains("following");
  }

  @ParameterizedTest
  @MethodSource("listTargets")
  void shouldKeepUnavailableValuesOfEveryType(String kind) {
    createJob(kind, "");
    byte[] placeholder = "__debezium_unavailable_value".getBytes(UTF_8);
    String unavailable =
        "%1$s,'%2$s',[%1$s],%3$s,%1$s"
            .formatted(
                UNAVAILABLE,
                Base64.getEncoder().encodeToString(placeholder),
                Arrays.toString(placeholder));
    String values = "'text','AP8=',['a','b'],[1,2],'[true]'";
    Topic items =
        kafka.createTopic(
            "item",
            4,
            "id:int32 name:string body:string data:bytes tags:string[] sizes:int32[] doc:json");
    items
        .insertRows("1,'a'," + values, "2,'b'," + values, "3,'c'," + values)
        .updateRows("2,'same batch'," + unavailable);
    kafka.runOnce().assertExitStatus(0);

    items.updateRows("1,'next batch'," + unavailable);
    // The delete is applied a run before its insert, and then a run after it.
    var first = items.createKeyChange("2", "12,'moved'," + unavailable);
    var second = items.createKeyChange("3", "13,'moved'," + unavailable);
    items.sendEvents(Stream.of(first.get(0), second.get(1)));
    kafka.runOnce().assertExitStatus(1);
    items
        .sendEvents(Stream.of(first.get(1), second.get(0)))
        .updateRows("13,'after the move'," + unavailable);
    items
        .sendEvents(items.createKeyChange("12", "22,'moved twice'," + unavailable).stream())
        .insertRows("4,'reference'," + values);
    kafka.runOnce().assertExitStatus(0);

    target.assertItems("1|next batch", "13|after the move", "22|moved twice", "4|reference");
    assertThat(Set.copyOf(target.readRows("item", "body", "data", "tags", "sizes", "doc")))
        .singleElement()
        .asString()
        .startsWith("text|");
  }

  @ParameterizedTest
  @MethodSource("listTargets")
  void shouldTruncateWhileOtherPartitionsAreAheadAndBehind(String kind) {
    createJob(kind, "");
    Topic items = kafka.createItems(4).insertRows("1,'old'", "2,'old'", "3,'old'");
    var late =
        IntStream.range(10, 20)
            .mapToObj(id -> items.createEvent("c", null, id + ",'before'"))
            .toList();
    var truncate = items.createEvent("t", null, null);
    int truncatePartition = findPartition(items, "1", 4);
    List<Integer> otherKeys =
        IntStream.range(20, 30)
            .filter(id -> findPartition(items, "" + id, 4) != truncatePartition)
            .boxed()
            .toList();
    items.insertRows(otherKeys.stream().map(id -> id + ",'after'").toArray(String[]::new));
    kafka.runOnce().assertExitStatus(0);

    items.sendTo(truncatePartition, truncate);
    kafka.runOnce().assertExitStatus(0);
    items
        .sendEvents(
            late.stream().filter(record -> findPartition(record.key(), 4) != truncatePartition))
        .insertRows("1,'new'");
    kafka.runOnce().assertExitStatus(0);
    target.assertItems(
        Stream.concat(Stream.of("1|new"), otherKeys.stream().map(id -> id + "|after"))
            .toArray(String[]::new));
  }

  private static int findPartition(Topic topic, String key, int partitionCount) {
    return findPartition(topic.formatKey(key), partitionCount);
  }

  private static int findPartition(String key, int partitionCount) {
    return org.apache.kafka.clients.producer.internals.BuiltInPartitioner.partitionForKey(
        key.getBytes(UTF_8), partitionCount);
  }

  @ParameterizedTest
  @MethodSource("listTargets")
  void shouldOrderKeysThatMoveToOtherPartitions(String kind) {
    createJob(kind, "");
    Topic items = kafka.createItems(1).insertRows("0,'first'");
    kafka.runOnce().assertExitStatus(0);
    kafka.broker.callAdmin(
        admin -> admin.createPartitions(Map.of(items.name, NewPartitions.increaseTo(3))).all());
    kafka.broker.awaitPartition(new TopicPartition(items.name, 2));
    List<String> keys =
        IntStream.range(1, 20)
            .mapToObj(String::valueOf)
            .filter(key -> findPartition(items, key, 3) != 0)
            .limit(2)
            .toList();
    var old = keys.stream().map(key -> items.createEvent("c", null, key + ",'old'")).toList();
    items.sendTo(
        findPartition(items, keys.get(0), 3), items.createEvent("u", null, keys.get(0) + ",'new'"));
    items.sendTo(findPartition(items, keys.get(1), 3), items.createEvent("d", keys.get(1), null));
    kafka.runOnce().assertExitStatus(0);

    // The partition that had the keys is behind.
    old.forEach(record -> items.sendTo(0, record));
    kafka.runOnce().assertExitStatus(0);
    target.assertItems("0|first", keys.get(0) + "|new");
  }

  @ParameterizedTest
  @MethodSource("listTargets")
  void shouldParkRecordsUntilTheirKeyIsWrittenAgain(String kind) {
    createJob(kind, "");
    Topic items = kafka.createItems(1).insertRows("1,'a'");
    kafka.sendRecord(new ProducerRecord<>(items.name, items.formatKey("1"), "{\"schema\":"));
    kafka.sendRecord(new ProducerRecord<>(items.name, "no JSON", "no JSON"));
    items.insertRows("2,7", "3,'c'").updateRows("4," + UNAVAILABLE);
    kafka.runOnce().assertExitStatus(1);
    target.assertItems("1|a", "3|c");
    assertThat(kafka.cli.runCommand("status", "--parked").out())
        .contains(
            "topic " + items.name + ", partition 0, offset 1: the value is not valid JSON",
            "offset 2: the key is not valid JSON",
            "offset 3: name: the value does not have the type",
            "offset 5: name: the record lacks this unchanged value");

    items.updateRows("1,'b'", "2,'b'").deleteRows("4");
    kafka.runOnce().assertExitStatus(1);
    target.assertItems("1|b", "2|b", "3|c");
    assertThat(kafka.cli.runCommand("status", "--parked").out()).containsOnlyOnce(", offset ");
    kafka.runOnce("--adopt").assertExitStatus(0);
  }

  @Test
  void shouldRetryRejectedRowWithValueOfItsParkedRecord() {
    createJob("postgres", "");
    target.database.execute(
        "create table item(id int primary key, name text constraint short check (length(name) < 5), body text)");
    Topic items =
        kafka.createTopic("item", 2, "id:int32 name:string body:string").insertRows("1,'a','old'");
    kafka.runOnce().assertExitStatus(0);
    items.updateRows("1,'too long','new'");
    kafka.runOnce().assertExitStatus(1);
    items.updateRows("1,'longer still'," + UNAVAILABLE);
    kafka.runOnce().assertExitStatus(1);

    target.database.execute("alter table item drop constraint short");
    kafka.cli.runCommand("retry").assertExitStatus(0);
    assertThat(target.readRows("item", "*")).containsExactly("1|longer still|new");
  }

  @Test
  void shouldTryEveryRecordThatWasParkedWithItsBatch() {
    createJob("postgres", "");
    // Each failure is slow, so that the first pull exhausts its budget on any machine.
    target.database.execute(
        "create table item(id int primary key, name text); create sequence failures; create function check_row() returns trigger language plpgsql as $$begin if new.name = 'bad' then perform pg_sleep(1.1) where nextval('failures') = 3; raise check_violation; end if; return new; end$$; create trigger check_row before insert on item for each row execute function check_row()");
    Topic items = kafka.createItems(1).insertRows("0,'good'");
    kafka.runOnce().assertExitStatus(0);
    target.database.execute(
        "create sequence untried; create function count_row() returns trigger language plpgsql as $$begin perform nextval('untried'); return new; end$$; create trigger count_row before insert on spoor_parked for each row when (new.reason like '%not yet tried%') execute function count_row()");
    items.insertRows(
        IntStream.range(0, 1000)
            .mapToObj(id -> id + (id % 10 == 0 ? ",'good'" : ",'bad'"))
            .toArray(String[]::new));
    kafka.runOnce().assertExitStatus(1);
    assertThat(target.database.queryRows("select is_called from untried")).containsExactly("t");
    assertThat(target.database.countRows("item")).isEqualTo(100);
    assertThat(target.database.queryRows("select reason from spoor_parked"))
        .hasSize(900)
        .noneMatch(reason -> reason.contains("not yet tried"));
  }

  @Test
  void shouldApplyRowsWithoutKeyInAnyOrder() {
    createJob("postgres", "");
    kafka.broker.createTopic(kafka.prefix + "item", 2, Map.of());
    Topic items = kafka.openTopic("item", TopicFixture.ITEM_FIELDS, false);
    Stream.of("1,'a'", "1,'a'", "1,'a'", "2,null")
        .forEach(row -> items.sendTo(0, items.createEvent("c", null, row)));
    items.sendTo(1, items.createEvent("d", "3,'late'", null));
    kafka.runOnce().assertExitStatus(1);

    items.sendTo(1, items.createEvent("d", "1,'a'", null));
    items.sendTo(1, items.createEvent("u", "2,null", "2,'b'"));
    items.sendTo(0, items.createEvent("c", null, "3,'late'"));
    kafka.runOnce().assertExitStatus(0);
    target.assertItems("1|a", "1|a", "2|b");
    target.database.execute("truncate item");
    kafka.runOnce().assertExitStatus(0);
    target.assertItems("1|a", "1|a", "2|b");
  }

  @Test
  void shouldSkipAbortedTransactionsAndOffsetGaps() {
    createJob("sqlite", "");
    kafka.broker.createTopic(
        kafka.prefix + "item",
        1,
        Map.of("cleanup.policy", "compact", "segment.ms", "1", "min.cleanable.dirty.ratio", "0"));
    Topic items =
        kafka
            .openTopic("item", TopicFixture.ITEM_FIELDS, true)
            .insertRows("1,'old'", "2,'b'")
            .updateRows("1,'a'");
    TopicFixture.awaitAssertion(
        () ->
            assertThat(kafka.broker.readRecords(items.updateRows("2,'b'").name).get(0).offset())
                .isPositive());
    try (KafkaProducer<String, String> producer =
        kafka.createProducer(Map.of("transactional.id", kafka.prefix))) {
      producer.initTransactions();
      for (String row : List.of("3,'committed'", "4,'aborted'", "5,'open'")) {
        producer.beginTransaction();
        var unused = producer.send(items.createEvent("c", null, row));
        producer.flush();
        if (row.contains("committed")) {
          producer.commitTransaction();
        } else if (row.contains("aborted")) {
          producer.abortTransaction();
        }
      }
      kafka.runOnce().assertExitStatus(0);
      target.assertItems("1|a", "2|b", "3|committed");
      assertThat(kafka.cli.runCommand("status", "--json").out()).contains("\"pending\":0");
    }
  }

  @Test
  void shouldApplyTableSettingsAndSteps() {
    createJob(
        "postgres",
        """
        steps: direct:mask
        tables:
          item: { as: thing, exclude: [secret], rename: { name: title }, deletes: { mark: deleted_at } }
          kept: { deletes: ignore }
          later: {}""");
    kafka.cli.writeFile(
        "routes/mask.yaml",
        """
        - from:
            uri: direct:mask
            steps:
              - split:
                  simple: "${body}"
                  steps:
                    - script: { simple: "${body.put('email', 'masked')}" }
        """);
    Topic items =
        kafka
            .createTopic("item", 1, "id:int32 name:string secret:string email:string")
            .insertRows("1,'a','s','e'", "2,'b','s','e'")
            .deleteRows("2");
    Topic kept =
        kafka.createTopic("kept", 1, TopicFixture.ITEM_FIELDS).insertRows("1,'a'").deleteRows("1");
    kafka.createTopic("other", 1, TopicFixture.ITEM_FIELDS).insertRows("1,'a'");
    kafka.runOnce().assertExitStatus(0);
    items.updateRows("1," + UNAVAILABLE + "," + UNAVAILABLE + ",'f'");
    kafka.runOnce().assertExitStatus(0);
    assertThat(target.database.listUserTables()).containsExactly("kept", "thing");
    assertThat(target.database.listColumns("thing"))
        .containsExactlyInAnyOrder("id", "title", "email", "deleted_at");
    assertThat(target.readRows("thing", "id", "title", "email", "deleted_at is null"))
        .containsExactlyInAnyOrder("1|a|masked|t", "2|b|masked|f");

    Stream.of(items, kept).forEach(topic -> topic.sendTo(0, topic.createEvent("t", null, null)));
    items.insertRows("3,'c','s','e'").updateRows("4,'d','s','e'");
    kafka.runOnce().assertExitStatus(0);
    assertThat(target.readRows("thing where deleted_at is null", "id"))
        .containsExactlyInAnyOrder("3", "4");
    assertThat(target.readRows("kept", "id", "name")).containsExactly("1|a");
    items.updateRows("3,'c','s'," + UNAVAILABLE);
    kafka.runOnce().assertExitStatus(1);
    assertThat(kafka.cli.runCommand("status").out()).contains("the job's steps change it");
  }

  @Test
  void shouldAddFieldInPlaceAndRebuildIndexForNewType() {
    createJob("elasticsearch", "");
    kafka.createTopic("item", 2, "id:int32 size:int32").insertRows("1,1");
    kafka.runOnce().assertExitStatus(0);
    List<String> first = target.indexes.listIndexNames("item");
    kafka.openTopic("item", "id:int32 size:int32 name:string", true).insertRows("2,2,'oak'");
    kafka.runOnce().assertExitStatus(0);
    assertThat(target.indexes.listIndexNames("item")).isEqualTo(first);
    assertThat(target.indexes.searchDocuments("item", "{'match': {'name': 'oak'}}"))
        .containsOnlyKeys("2");

    kafka.openTopic("item", "id:int32 size:string", true).insertRows("3,'large'");
    kafka.runOnce().assertExitStatus(0);
    assertThat(target.indexes.listIndexNames("item")).hasSize(1).isNotEqualTo(first);
    assertThat(target.readRows("item", "id", "size"))
        .containsExactlyInAnyOrder("1|1", "2|2", "3|large");
  }
}
