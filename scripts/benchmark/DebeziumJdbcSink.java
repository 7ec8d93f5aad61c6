import io.debezium.connector.jdbc.JdbcSinkConnectorTask;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.connect.json.JsonConverter;
import org.apache.kafka.connect.sink.SinkRecord;

/**
 * Debezium's JDBC sink in the loop of a Kafka Connect worker, up to the end of a topic. Arguments: the
 * broker, the topic, the JDBC URL and the batch size.
 */
final class DebeziumJdbcSink {
  private DebeziumJdbcSink() {}

  public static void main(String[] args) {
    String topic = args[1];
    Map<String, String> settings = new HashMap<>();
    settings.put("name", "peer");
    settings.put("connection.url", args[2]);
    settings.put("connection.username", "postgres");
    settings.put("connection.password", "unused");
    settings.put("collection.name.format", "orders");
    settings.put("insert.mode", "upsert");
    settings.put("primary.key.mode", "record_key");
    settings.put("delete.enabled", "true");
    settings.put("schema.evolution", "basic");
    settings.put("batch.size", args[3]);
    settings.put("use.reduction.buffer", "true");
    var task = new JdbcSinkConnectorTask();
    task.start(settings);
    JsonConverter keys = createConverter(true);
    JsonConverter values = createConverter(false);
    Map<String, Object> consumerSettings =
        Map.of("bootstrap.servers", args[0], "max.poll.records", args[3], "max.partition.fetch.bytes", 8 << 20);
    var consumer = new KafkaConsumer<>(consumerSettings, new ByteArrayDeserializer(), new ByteArrayDeserializer());
    List<TopicPartition> partitions =
        consumer.partitionsFor(topic).stream().map(info -> new TopicPartition(topic, info.partition())).toList();
    consumer.assign(partitions);
    consumer.seekToBeginning(partitions);
    Map<TopicPartition, Long> endOffsets = consumer.endOffsets(partitions);
    while (partitions.stream().anyMatch(partition -> consumer.position(partition) < endOffsets.get(partition))) {
      List<SinkRecord> records = new ArrayList<>();
      for (var record : consumer.poll(Duration.ofMillis(100))) {
        var key = keys.toConnectData(topic, record.key());
        var value = values.toConnectData(topic, record.value());
        records.add(
            new SinkRecord(
                topic, record.partition(), key.schema(), key.value(), value.schema(), value.value(), record.offset()));
      }
      task.put(records);
    }
    // The task reports the failure of a batch with the next one.
    task.put(List.of());
    task.stop();
    System.exit(0);
  }

  private static JsonConverter createConverter(boolean isKey) {
    var converter = new JsonConverter();
    converter.configure(Map.of("schemas.enable", "true"), isKey);
    return converter;
  }
}
