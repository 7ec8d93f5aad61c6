package dev.spoor.kafka;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spoor.kafka.TopicFixture.Topic;
import dev.spoor.testing.CliFixture;
import dev.spoor.testing.DatabaseType;
import dev.spoor.testing.TestDatabase;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Records without a key that their producer sends more than once. */
class RepeatedRecordsIT {
  private final TopicFixture kafka = new TopicFixture();
  private final TargetFixture target = new TargetFixture("postgres");
  private final Topic items = kafka.openTopic("item", TopicFixture.ITEM_FIELDS, false);

  @BeforeEach
  void createJob() {
    kafka.broker.createTopic(items.name, 2, Map.of());
    kafka.writeJob(target.getAddress(), "");
  }

  @AfterEach
  void close() {
    kafka.close();
    target.close();
  }

  /** Sends an event with the fields {@code source}, which was processed at {@code micros}. */
  private void sendEvent(
      int partition, String operation, String before, String after, String source, long micros) {
    String fields =
        "'source':{%s},'op':'%s','ts_us':%d}}"
            .formatted(source, operation, 1_700_000_000_000_000L + micros)
            .replace('\'', '"');
    String value = items.createEvent(operation, before, after).value();
    kafka.sendRecord(
        new ProducerRecord<>(
            items.name,
            partition,
            null,
            value.substring(0, value.lastIndexOf("\"source\":")) + fields));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "'lsn':%d",
        "'file':'binlog.000002','pos':%d,'row':0",
        "'change_lsn':'00000027:%d'"
      })
  void shouldApplyLogEventsOnceAndKeepEqualRows(String position) {
    // The second run retries the requests of the first, and the third follows a restart.
    for (long start : new long[] {0, 0, 60_000_000}) {
      int partition = start == 0 ? 0 : 1;
      sendEvent(partition, "c", null, "1,'a'", position.formatted(10), start + 1);
      sendEvent(partition, "c", null, "1,'a'", position.formatted(10), start + 2);
      sendEvent(partition, "c", null, "1,'a'", position.formatted(20), start + 3);
      sendEvent(partition, "c", null, "1,'a'", position.formatted(30), start + 4);
      sendEvent(partition, "u", "1,'a'", "1,'b'", position.formatted(40), start + 5);
      sendEvent(partition, "d", "1,'a'", null, position.formatted(50), start + 6);
      kafka.runOnce().assertExitStatus(0);
      target.assertItems("1|a", "1|a", "1|b");
    }
    target.database.execute("drop table item");
    kafka.runOnce().assertExitStatus(0);
    target.assertItems("1|a", "1|a", "1|b");
    kafka.cli.runCommand("status").assertExitStatus(0);
  }

  @Test
  void shouldReportEqualRowOfConnectorThatWasBlockedWithinLogRecord() {
    sendEvent(0, "c", null, "2,'b'", "'lsn':5", 1);
    sendEvent(0, "c", null, "1,'a'", "'lsn':10", 2);
    sendEvent(0, "c", null, "1,'a'", "'lsn':10", 60_000_000);
    kafka.runOnce();
    assertThat(kafka.cli.runCommand("status").assertExitStatus(1).out())
        .contains("(partition 0, offset 2) is either a repeat or an equal row, and was skipped");
  }

  @Test
  void shouldReportRecordThatCanBeRepeatOrEqualRow() {
    sendEvent(0, "c", null, "1,'a'", "'lsn':10", 1000);
    sendEvent(0, "c", null, "1,'a'", "'lsn':10", 1000);
    kafka.runOnce();
    assertThat(kafka.cli.runCommand("status").assertExitStatus(1).out())
        .contains("(partition 0, offset 1) is either a repeat or an equal row, and was applied");
    kafka.runOnce("--adopt").assertExitStatus(0);
    kafka.cli.runCommand("status").assertExitStatus(0);
  }

  @Test
  void shouldApplyRowsOfRestartedSnapshotOnceAndReportIt() {
    sendEvent(0, "r", null, "1,'a'", "'lsn':10,'snapshot':'first'", 1);
    sendEvent(1, "r", null, "1,'a'", "'lsn':10,'snapshot':'true'", 2);
    kafka.runOnce().assertExitStatus(0);
    kafka.cli.runCommand("status").assertExitStatus(0);
    List<String> rows = List.of("1,'a'", "1,'a'", "1,'a'", "2,'b'");
    for (int i = 0; i < rows.size(); i++) {
      sendEvent(i % 2, "r", null, rows.get(i), "'lsn':20", 60_000_001 + i);
    }
    kafka.runOnce();
    target.assertItems("1|a", "1|a", "1|a", "2|b");
    assertThat(kafka.cli.runCommand("status").assertExitStatus(1).out())
        .contains("has a snapshot beside earlier rows");
  }

  @Test
  void shouldApplySpoorEventsOnceAfterFailedPull() {
    try (CliFixture producer = new CliFixture();
        TestDatabase source = DatabaseType.POSTGRES.createDatabase()) {
      source.execute(
          "create table item(id int, name text); insert into item values (1, 'a'), (1, 'a'), (2, 'b'), (2, 'b'), (3, 'c')");
      producer.writeFile(
          "routes/jobs/publish.yaml",
          "source: \"%s\"\ntarget: { uri: \"%s\", format: debezium }\nstate: \"%s\"\n"
              .formatted(source.getAddress(), kafka.getAddress(), target.getAddress()));
      producer.runCommand("run", "--once").assertExitStatus(0);

      // The pull fails at its commit, after it has sent its events.
      target.database.execute(
          "create function fail() returns trigger language plpgsql as 'begin perform no_such_function(); end'; create trigger fail before insert on spoor_deliveries for each row when (new.name = 'complete') execute function fail()");
      source.execute(
          "insert into item values (1, 'a'), (4, 'd'), (5, 'e'); delete from item where id = 3 or ctid = (select min(ctid) from item where id = 2)");
      assertThat(producer.runCommand("run", "--once").err()).contains("no_such_function");
      target.database.execute("drop trigger fail on spoor_deliveries");
      source.execute("delete from item where id = 5");
      producer.runCommand("run", "--once").assertExitStatus(0);
      List<ConsumerRecord<String, String>> records = kafka.broker.readRecords(items.name);
      assertThat(records)
          .filteredOn(record -> record.value().contains("\"name\":\"d\""))
          .hasSizeGreaterThan(1);

      // A replica that was frozen delivers the load late.
      records.stream()
          .filter(record -> record.value().contains("\"position\":1,"))
          .forEach(
              record ->
                  kafka.sendRecord(
                      new ProducerRecord<>(items.name, record.partition(), null, record.value())));
      producer.runCommand("remove").assertExitStatus(0);
      kafka.runOnce().assertExitStatus(0);
      target.assertItems("1|a", "1|a", "1|a", "2|b", "4|d");
      kafka.cli.runCommand("status").assertExitStatus(0);

      producer.runCommand("run", "--once").assertExitStatus(0);
      kafka.runOnce();
      assertThat(kafka.cli.runCommand("status").assertExitStatus(1).out())
          .contains("has a snapshot beside earlier rows");
    }
  }
}
