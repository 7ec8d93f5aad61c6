package dev.spoor.source.kafka;

import static java.util.Objects.requireNonNull;

import dev.spoor.context.Clock;
import dev.spoor.model.partition.ChangeRecord;
import dev.spoor.model.partition.RecordAddress;
import dev.spoor.model.partition.TopicLog;
import dev.spoor.model.partition.TopicProgress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** Reads records at given offsets, outside the consumer group. It connects on first use. */
final class RecordFetcher implements AutoCloseable {
  private static final Duration POLL_TIMEOUT = Duration.ofMillis(20);
  private static final Duration PROGRESS_TIMEOUT = Duration.ofSeconds(20);

  /** Reading on to a record that is this close is quicker than a new fetch. */
  private static final int MAX_SKIPPED_RECORDS = 50;

  /** The offsets from {@code start} up to {@code end}. */
  record OffsetRange(long start, long end) {}

  private final KafkaClients clients;
  private final Supplier<KafkaConsumer<ByteBuffer, ByteBuffer>> consumerFactory;
  private final Clock clock;
  private @Nullable KafkaConsumer<ByteBuffer, ByteBuffer> consumer;

  RecordFetcher(
      KafkaClients clients,
      Supplier<KafkaConsumer<ByteBuffer, ByteBuffer>> consumerFactory,
      Clock clock) {
    this.consumerFactory = consumerFactory;
    this.clients = clients;
    this.clock = clock;
  }

  /**
   * Passes the records of each range to {@code visitor}, until that returns false for the
   * partition.
   */
  void scanRanges(
      Map<TopicPartition, OffsetRange> ranges,
      Predicate<ConsumerRecord<ByteBuffer, ByteBuffer>> visitor) {
    Map<TopicPartition, OffsetRange> remaining = new HashMap<>(ranges);
    remaining.values().removeIf(range -> range.start() >= range.end());
    if (remaining.isEmpty()) {
      return;
    }
    var current = consumer == null ? consumerFactory.get() : consumer;
    consumer = current;
    try {
      current.assign(remaining.keySet());
      remaining.forEach((partition, range) -> current.seek(partition, range.start()));
      current.resume(remaining.keySet());
      for (long progressNanos = clock.nanoTime(); !remaining.isEmpty(); ) {
        if (pollRanges(current, remaining, visitor)) {
          progressNanos = clock.nanoTime();
        } else if (clock.nanoTime() - progressNanos > PROGRESS_TIMEOUT.toNanos()) {
          throw new org.apache.kafka.common.errors.TimeoutException(
              "no record arrived from " + remaining.keySet());
        }
      }
    } catch (KafkaException e) {
      throw clients.translateError(e);
    }
  }

  /** Removes the finished ranges from {@code remaining}, and returns whether a record arrived. */
  private static boolean pollRanges(
      KafkaConsumer<ByteBuffer, ByteBuffer> current,
      Map<TopicPartition, OffsetRange> remaining,
      Predicate<ConsumerRecord<ByteBuffer, ByteBuffer>> visitor) {
    try {
      var records = current.poll(POLL_TIMEOUT);
      remaining
          .entrySet()
          .removeIf(
              entry -> {
                long end = entry.getValue().end();
                boolean isFinished =
                    !records.records(entry.getKey()).stream()
                            .allMatch(record -> record.offset() < end && visitor.test(record))
                        || current.position(entry.getKey()) >= end;
                if (isFinished) {
                  current.pause(List.of(entry.getKey()));
                }
                return isFinished;
              });
      return !records.isEmpty();
    } catch (OffsetOutOfRangeException e) {
      // Retention has deleted the start of a range, or the range lies beyond the end.
      for (TopicPartition partition : e.partitions()) {
        long start = requireNonNull(current.beginningOffsets(List.of(partition)).get(partition));
        current.seek(partition, start);
        OffsetRange range = remaining.get(partition);
        if (range == null || start <= range.start() || start >= range.end()) {
          remaining.remove(partition);
          current.pause(List.of(partition));
        }
      }
      return true;
    }
  }

  /** Returns the changes at those of {@code addresses} that still exist. */
  List<ChangeRecord> readRecords(String topic, Collection<RecordAddress> addresses) {
    Map<Integer, TreeSet<Long>> offsets = new TreeMap<>();
    addresses.forEach(
        address ->
            offsets
                .computeIfAbsent(address.partition(), index -> new TreeSet<>())
                .add(address.offset()));
    RecordDecoder decoder = new RecordDecoder();
    List<ChangeRecord> changes = new ArrayList<>();
    while (!offsets.isEmpty()) {
      Map<TopicPartition, OffsetRange> ranges = new HashMap<>();
      offsets.forEach(
          (index, pending) ->
              ranges.put(new TopicPartition(topic, index), findFirstRange(pending)));
      scanRanges(
          ranges,
          record -> {
            if (requireNonNull(offsets.get(record.partition())).contains(record.offset())) {
              decoder.decodeRecord(record, changes);
            }
            return true;
          });
      ranges.forEach(
          (partition, range) ->
              requireNonNull(offsets.get(partition.partition())).headSet(range.end()).clear());
      offsets.values().removeIf(Set::isEmpty);
    }
    return changes;
  }

  /** Passes the changes before {@code endOffsets} to {@code visitor}. */
  void scanRecords(String topic, Map<Integer, Long> endOffsets, Consumer<ChangeRecord> visitor) {
    Map<TopicPartition, OffsetRange> ranges = new HashMap<>();
    endOffsets.forEach(
        (index, end) -> ranges.put(new TopicPartition(topic, index), new OffsetRange(0, end)));
    RecordDecoder decoder = new RecordDecoder();
    scanRanges(
        ranges,
        record -> {
          List<ChangeRecord> changes = new ArrayList<>(1);
          decoder.decodeRecord(record, changes);
          changes.forEach(visitor);
          return true;
        });
  }

  private static OffsetRange findFirstRange(SortedSet<Long> offsets) {
    long last = offsets.first();
    for (long offset : offsets) {
      if (offset - last > MAX_SKIPPED_RECORDS) {
        break;
      }
      last = offset;
    }
    return new OffsetRange(offsets.first(), last + 1);
  }

  /** Returns the timestamp of the oldest pending record of each topic that has one. */
  Map<String, Long> findOldestPendingMillis(
      Collection<TopicLog> topics, Function<String, TopicProgress> progress) {
    Map<TopicPartition, OffsetRange> ranges = new HashMap<>();
    for (TopicLog topic : topics) {
      TopicProgress stored = progress.apply(topic.name());
      for (int i = 0; i < topic.getPartitionCount(); i++) {
        long start = Math.max(stored.getOffset(i), topic.startOffsets().get(i));
        ranges.put(
            new TopicPartition(topic.name(), i), new OffsetRange(start, topic.endOffsets().get(i)));
      }
    }
    Map<String, Long> oldestMillis = new HashMap<>();
    scanRanges(
        ranges,
        record -> {
          oldestMillis.merge(record.topic(), record.timestamp(), Math::min);
          return false;
        });
    return oldestMillis;
  }

  @Override
  public void close() {
    if (consumer != null) {
      consumer.close(Duration.ZERO);
    }
  }
}
