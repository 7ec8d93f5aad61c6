package dev.spoor.source.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import dev.spoor.model.Json;
import dev.spoor.model.RowCodec;
import dev.spoor.model.TableName;
import dev.spoor.model.ValueConversionException;
import dev.spoor.model.debezium.EnvelopeDecoder;
import dev.spoor.model.partition.ChangeRecord;
import dev.spoor.model.partition.RecordSchema;
import dev.spoor.model.partition.TopicLog;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** What a few records say about a topic's table. */
final class TopicSample {
  private static final int TAIL_RECORD_COUNT = 8;
  private static final int MAX_UNREADABLE_RECORDS = 2000;

  /** The topic as it was when the sample was taken. */
  final TopicLog log;

  TableName table;

  /** Null until a record with a row is found. */
  @Nullable RecordSchema schema;

  /** Whether the topic has heartbeats or the like, and no table. */
  boolean isMetadata;

  /** Why the first unreadable record is so, or empty. */
  String error = "";

  private final String nameInTopic;
  private final RecordDecoder decoder = new RecordDecoder();
  private int unreadableCount;

  TopicSample(TopicLog log, TopicPattern pattern) {
    this.log = log;
    this.table = pattern.toTableName(log.name());
    this.nameInTopic = pattern.extractName(log.name());
  }

  /**
   * Reads each partition's last records, which have the current columns, and else its first row.
   */
  static void readSamples(List<TopicSample> samples, RecordFetcher fetcher) {
    Map<String, TopicSample> byTopic =
        samples.stream().collect(toMap(sample -> sample.log.name(), sample -> sample));
    fetcher.scanRanges(
        listRanges(samples, Long.MAX_VALUE),
        record -> {
          TopicSample sample = requireNonNull(byTopic.get(record.topic()));
          return !sample.addRecord(record)
              && !sample.isMetadata
              && sample.unreadableCount < MAX_UNREADABLE_RECORDS;
        });
    fetcher.scanRanges(
        listRanges(samples, TAIL_RECORD_COUNT),
        record -> {
          requireNonNull(byTopic.get(record.topic())).addRecord(record);
          return true;
        });
  }

  private static Map<TopicPartition, RecordFetcher.OffsetRange> listRanges(
      List<TopicSample> samples, long maxLength) {
    Map<TopicPartition, RecordFetcher.OffsetRange> ranges = new HashMap<>();
    for (TopicSample sample : samples) {
      for (int i = 0; i < sample.log.getPartitionCount(); i++) {
        long end = sample.log.endOffsets().get(i);
        ranges.put(
            new TopicPartition(sample.log.name(), i),
            new RecordFetcher.OffsetRange(
                Math.max(sample.log.startOffsets().get(i), end - maxLength), end));
      }
    }
    return ranges;
  }

  /** Returns whether {@code record} has a row. */
  private boolean addRecord(ConsumerRecord<ByteBuffer, ByteBuffer> record) {
    List<ChangeRecord> changes = new ArrayList<>();
    decoder.decodeRecord(record, changes);
    ChangeRecord change = changes.isEmpty() ? null : changes.get(0);
    if (change != null && change.kind() == ChangeRecord.Kind.UNREADABLE && unreadableCount++ == 0) {
      error = change.getAddress() + ": " + change.error();
      isMetadata = EnvelopeDecoder.isMetadataSchema(parseValue(record).path("schema"));
    }
    RecordSchema found = change == null ? null : change.findSchema();
    if (found == null) {
      return false;
    } else if (schema == null) {
      findExactName(parseValue(record).at("/payload/source"));
    }
    // One stray record without a key must not make the table keyless.
    schema =
        schema == null || (schema.key().isEmpty() && !found.key().isEmpty())
            ? found
            : schema.hasSameKey(found) ? schema.mergeWith(found) : schema;
    return true;
  }

  /** Spoor replaces a name that a topic cannot have by one that ends with its hash. */
  private void findExactName(JsonNode source) {
    TableName name = new TableName(source.path("schema").asText(""), source.path("table").asText());
    if (source.path("connector").asText().equals("spoor")
        && (nameInTopic.equals(name.toString())
            || nameInTopic.endsWith("-" + RowCodec.hashText(name.toString()).substring(0, 8)))) {
      table = name;
    }
  }

  private static JsonNode parseValue(ConsumerRecord<ByteBuffer, ByteBuffer> record) {
    try {
      return record.value() == null
          ? MissingNode.getInstance()
          : Json.parse(UTF_8.decode(record.value().duplicate()).toString());
    } catch (ValueConversionException e) {
      return MissingNode.getInstance();
    }
  }
}
