import io.debezium.engine.DebeziumEngine;
import io.debezium.engine.format.Json;
import java.io.FileReader;
import java.util.Map;
import java.util.Properties;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;

/** Embedded Debezium with a batching producer. Arguments: its properties, and the broker. */
final class DebeziumKafka {
  private DebeziumKafka() {}

  public static void main(String[] args) throws Exception {
    Properties properties = new Properties();
    properties.load(new FileReader(args[0]));
    Map<String, Object> settings = Map.of("bootstrap.servers", args[1], "linger.ms", 20, "batch.size", 131072);
    var producer = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer());
    DebeziumEngine.create(Json.class)
        .using(properties)
        .notifying(
            (events, committer) -> {
              for (var event : events) {
                producer.send(new ProducerRecord<>(event.destination(), event.key(), event.value()));
              }
              producer.flush();
              for (var event : events) {
                committer.markProcessed(event);
              }
              committer.markBatchFinished();
            })
        .build()
        .run();
  }
}
