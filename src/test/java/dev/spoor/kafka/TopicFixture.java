package dev.spoor.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.spoor.testing.CliFixture;
import dev.spoor.testing.IndexFixture;
import dev.spoor.testing.KafkaBroker;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.lang3.ArrayUtils;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringSerializer;
import org.awaitility.core.ThrowingRunnable;

/** Topics under one prefix with events in Debezium's format, and a job that applies them. */
final class TopicFixture implements AutoCloseable {
  /**
   * A field is {@code name:type}, where an array's type ends with {@code []}. The key is the first.
   */
  static final String ITEM_FIELDS = "id:int32 name:string";

  final KafkaBroker broker = KafkaBroker.getSecured();
  final String prefix = broker.createTopicPrefix();
  final CliFixture cli = new CliFixture();
  private final KafkaProducer<String, String> producer = createProducer(Map.of());
  private final AtomicLong lsn = new AtomicLong();

  KafkaProducer<String, String> createProducer(Map<String, Object> settings) {
    Map<String, Object> all = new HashMap<>(settings);
    all.put("bootstrap.servers", broker.getAddress());
    all.put("metadata.max.age.ms", 100);
    return new KafkaProducer<>(all, new StringSerializer(), new StringSerializer());
  }

  String getAddress() {
    return "kafka:" + prefix + "{table}?brokers=" + broker.getAddress();
  }

  void writeJob(String target, String settings) {
    cli.writeJob(getAddress(), target, settings + "\n");
  }

  CliFixture.Result runOnce(String... options) {
    return cli.runCommand(ArrayUtils.addAll(new String[] {"run", "--once"}, options));
  }

  Topic createTopic(String table, int partitionCount, String fields) {
    broker.createTopic(prefix + table, partitionCount, Map.of());
    return new Topic(prefix + table, fields, true);
  }

  Topic createItems(int partitionCount) {
    return createTopic("item", partitionCount, ITEM_FIELDS);
  }

  /** Returns a writer for the topic of {@code table}, which must exist. */
  Topic openTopic(String table, String fields, boolean hasKey) {
    return new Topic(prefix + table, fields, hasKey);
  }

  void sendRecord(ProducerRecord<String, String> record) {
    var unused = producer.send(record);
    producer.flush();
  }

  static void awaitAssertion(ThrowingRunnable assertion) {
    await()
        .atMost(Duration.ofSeconds(90))
        .pollInterval(Duration.ofMillis(50))
        .pollInSameThread()
        .ignoreException(IllegalStateException.class)
        .untilAsserted(assertion);
  }

  @Override
  public void close() {
    cli.close();
    producer.close();
  }

  /**
   * Writes the events of one table. A row is its JSON values in field order, with single quotes.
   */
  final class Topic {
    final String name;
    private final List<String> fields;
    private final boolean hasKey;

    private Topic(String name, String fields, boolean hasKey) {
      this.name = name;
      this.fields = List.of(fields.split(" "));
      this.hasKey = hasKey;
    }

    Topic insertRows(String... rows) {
      return sendEvents(Stream.of(rows).map(row -> createEvent("c", null, row)));
    }

    Topic updateRows(String... rows) {
      return sendEvents(Stream.of(rows).map(row -> createEvent("u", null, row)));
    }

    /** Sends a delete and a tombstone for each of {@code rows}, which can be only a key. */
    Topic deleteRows(String... rows) {
      return sendEvents(
          Stream.of(rows)
              .flatMap(
                  row ->
                      Stream.of(
                          createEvent("d", row, null),
                          new ProducerRecord<>(name, formatKey(row), null))));
    }

    Topic sendEvents(Stream<ProducerRecord<String, String>> records) {
      records.forEach(
          record -> {
            var unused = producer.send(record);
          });
      producer.flush();
      return this;
    }

    /** Each event is later in the database's log than those that were created before it. */
    ProducerRecord<String, String> createEvent(String operation, String before, String after) {
      return createEvent(operation, before, after, lsn.incrementAndGet());
    }

    private ProducerRecord<String, String> createEvent(
        String operation, String before, String after, long position) {
      String row =
          "{'type':'struct','optional':true,'fields':["
              + fields.stream().map(Topic::formatField).collect(joining(","))
              + "],'field':'%s'}";
      String value =
          ("{'schema':{'type':'struct','fields':[%s,%s,{'type':'struct','name':'io.debezium.connector.postgresql.Source','field':'source'},{'type':'string','field':'op'}]},"
                  + "'payload':{'before':%s,'after':%s,'source':{'lsn':%d},'op':'%s','ts_ms':1700000000000}}")
              .formatted(
                  row.formatted("before"),
                  row.formatted("after"),
                  formatRow(before),
                  formatRow(after),
                  position,
                  operation);
      return new ProducerRecord<>(
          name, formatKey(after == null ? before : after), value.replace('\'', '"'));
    }

    /**
     * Returns the delete of {@code oldKey} and the insert of {@code row}, with Debezium's headers.
     */
    List<ProducerRecord<String, String>> createKeyChange(String oldKey, String row) {
      long position = lsn.incrementAndGet();
      var delete = createEvent("d", oldKey, null, position);
      var insert = createEvent("c", null, row, position);
      delete.headers().add("__debezium.newkey", formatKey(row).getBytes(UTF_8));
      insert.headers().add("__debezium.oldkey", formatKey(oldKey).getBytes(UTF_8));
      return List.of(delete, insert);
    }

    void sendTo(int partition, ProducerRecord<String, String> record) {
      sendRecord(
          new ProducerRecord<>(name, partition, record.key(), record.value(), record.headers()));
    }

    String formatKey(String row) {
      return !hasKey || row == null
          ? null
          : "{'schema':{'type':'struct','fields':[%s]},'payload':%s}"
              .formatted(formatField(fields.get(0)), formatRow(row.split(",", -1)[0]))
              .replace('\'', '"');
    }

    private String formatRow(String row) {
      if (row == null) {
        return "null";
      }
      JsonNode values = IndexFixture.parseJson("[" + row + "]");
      return IntStream.range(0, values.size())
          .mapToObj(i -> "'" + fields.get(i).split(":", -1)[0] + "':" + values.get(i))
          .collect(joining(",", "{", "}"));
    }

    /** Every field has a default, which must never replace a null. */
    private static String formatField(String field) {
      String[] parts = field.split(":", -1);
      String type =
          parts[1].endsWith("[]")
              ? "'array','items':{'type':'" + parts[1].replace("[]", "") + "'}"
              : parts[1].equals("json")
                  ? "'string','name':'io.debezium.data.Json'"
                  : "'" + parts[1] + "'";
      return "{'type':" + type + ",'optional':true,'default':'0','field':'" + parts[0] + "'}";
    }

    /** Deletes the records before {@code offset} in partition 0, as retention would. */
    void deleteRecordsBefore(long offset) {
      broker.callAdmin(
          admin ->
              admin
                  .deleteRecords(
                      Map.of(new TopicPartition(name, 0), RecordsToDelete.beforeOffset(offset)))
                  .all());
    }
  }
}
