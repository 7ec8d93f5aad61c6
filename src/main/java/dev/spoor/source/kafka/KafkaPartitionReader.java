package dev.spoor.source.kafka;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import dev.spoor.context.Futures;
import dev.spoor.context.JobContext;
import dev.spoor.error.SpoorException;
import dev.spoor.model.partition.ChangeRecord;
import dev.spoor.model.partition.PartitionId;
import dev.spoor.source.PartitionReader;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.ToLongFunction;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reads and decodes one batch ahead, while the caller writes the previous one. Whoever holds this
 * object's monitor and has waited for that read may use the consumer.
 */
final class KafkaPartitionReader implements PartitionReader {
  private static final Logger LOG = LoggerFactory.getLogger(KafkaPartitionReader.class);

  private static final int RECORD_OVERHEAD_BYTES = 400;
  private static final Duration POLL_TIMEOUT = Duration.ofMillis(50);
  private static final int MAX_EMPTY_POLLS = 4;
  private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(1);

  private final KafkaClients clients;
  private final JobContext context;
  private final Map<String, RecordDecoder> decoders = new HashMap<>();

  /** The first offset that was not taken yet, for each partition that has been given an offset. */
  private final Map<TopicPartition, Long> nextOffsets = new HashMap<>();

  private final Map<TopicPartition, List<ChangeRecord>> records = new HashMap<>();
  private final Map<TopicPartition, OffsetAndMetadata> unreportedOffsets =
      new ConcurrentHashMap<>();
  private Map<PartitionId, Slice> slices = new HashMap<>();
  private long batchBytes;
  private long maxBatchBytes = 1 << 20;
  private boolean isBehind;
  private Properties properties = new Properties();
  private @Nullable KafkaConsumer<ByteBuffer, ByteBuffer> consumer;
  private @Nullable CompletableFuture<Void> readAhead;
  private Set<String> subscription = Set.of();
  private Map<PartitionId, Long> endOffsets = Map.of();
  private Set<PartitionId> assignment = Set.of();

  KafkaPartitionReader(KafkaClients clients, JobContext context) {
    this.clients = clients;
    this.context = context;
  }

  synchronized void setProperties(Properties newProperties) {
    properties = newProperties;
  }

  @Override
  public synchronized void joinGroup(Set<String> topics) {
    if (topics.isEmpty()) {
      close();
    } else if (!topics.equals(subscription)) {
      awaitReadAhead();
      consumer = consumer == null ? clients.createConsumer(properties) : consumer;
      consumer.subscribe(topics, new RebalanceListener());
      subscription = topics;
    }
  }

  @Override
  public synchronized void assignPartitions(Map<PartitionId, Long> newEndOffsets) {
    if (!newEndOffsets.equals(endOffsets)) {
      close();
      endOffsets = Map.copyOf(newEndOffsets);
      assignment = endOffsets.keySet();
      if (!assignment.isEmpty()) {
        consumer = clients.createConsumer(KafkaClients.removeGroup(properties));
        consumer.assign(assignment.stream().map(KafkaPartitionReader::toTopicPartition).toList());
        suspendPartitions(consumer.assignment());
      }
    }
  }

  @Override
  public synchronized List<PartitionId> awaitRecords() {
    awaitReadAhead();
    if (consumer == null) {
      return List.of();
    } else if (slices.isEmpty() && !needsOffsets()) {
      readBatch();
    }
    assignment =
        consumer.assignment().stream().map(KafkaPartitionReader::toPartitionId).collect(toSet());
    return assignment.stream()
        .filter(id -> slices.containsKey(id) || !nextOffsets.containsKey(toTopicPartition(id)))
        .toList();
  }

  @Override
  public synchronized Set<PartitionId> getAssignment() {
    return assignment;
  }

  @Override
  public synchronized boolean needsOffsets() {
    awaitReadAhead();
    return consumer != null && !nextOffsets.keySet().containsAll(consumer.assignment());
  }

  @Override
  public synchronized void seekPartitions(ToLongFunction<PartitionId> offsets) {
    awaitReadAhead();
    for (TopicPartition partition :
        consumer == null ? Set.<TopicPartition>of() : consumer.assignment()) {
      long offset = offsets.applyAsLong(toPartitionId(partition));
      if (nextOffsets.getOrDefault(partition, -1L) != offset) {
        slices.remove(toPartitionId(partition));
        nextOffsets.put(partition, offset);
        getConsumer().seek(partition, offset);
        if (offset < getEndOffset(partition)) {
          getConsumer().resume(List.of(partition));
        } else {
          getConsumer().pause(List.of(partition));
        }
      }
    }
  }

  @Override
  public synchronized void discardRecords() {
    abandonReadAhead();
    slices = new HashMap<>();
    if (consumer != null) {
      suspendPartitions(consumer.assignment());
    }
  }

  @Override
  public synchronized Map<PartitionId, Slice> takeRecords(long nextBatchBytes) {
    awaitReadAhead();
    maxBatchBytes = nextBatchBytes;
    Map<PartitionId, Slice> taken = slices;
    slices = new HashMap<>();
    taken.forEach((id, slice) -> nextOffsets.put(toTopicPartition(id), slice.endOffset()));
    if (!taken.isEmpty() && isBehind) {
      readAhead = CompletableFuture.runAsync(this::readBatch, context.getExecutor());
    }
    return taken;
  }

  @Override
  public synchronized boolean hasBacklog() {
    return readAhead != null;
  }

  @Override
  public synchronized boolean hasReachedEnd() {
    awaitReadAhead();
    return endOffsets.entrySet().stream()
        .allMatch(
            end -> nextOffsets.getOrDefault(toTopicPartition(end.getKey()), -1L) >= end.getValue());
  }

  @Override
  public void reportOffsets(Map<PartitionId, Long> offsets) {
    offsets.forEach(
        (id, offset) -> unreportedOffsets.put(toTopicPartition(id), new OffsetAndMetadata(offset)));
  }

  @Override
  public synchronized void close() {
    abandonReadAhead();
    try {
      if (consumer != null) {
        consumer.close(subscription.isEmpty() ? Duration.ZERO : CLOSE_TIMEOUT);
      }
    } catch (KafkaException e) {
      LOG.debug("cannot leave the consumer group; the session expires", e);
    }
    consumer = null;
    nextOffsets.clear();
    slices = new HashMap<>();
    subscription = Set.of();
    endOffsets = Map.of();
    assignment = Set.of();
  }

  /** Fills {@link #slices} until the batch is full, or the consumer has caught up. */
  private void readBatch() {
    batchBytes = 0;
    try {
      commitOffsets();
      int emptyPollCount = 0;
      do {
        ConsumerRecords<ByteBuffer, ByteBuffer> polled = getConsumer().poll(POLL_TIMEOUT);
        polled
            .partitions()
            .forEach(partition -> decodeRecords(partition, polled.records(partition)));
        emptyPollCount += polled.isEmpty() ? 1 : 0;
        isBehind = nextOffsets.keySet().stream().anyMatch(this::isLagging);
      } while (isBehind && batchBytes < maxBatchBytes && emptyPollCount < MAX_EMPTY_POLLS);
      Map<PartitionId, Slice> batch = new HashMap<>();
      nextOffsets.forEach(
          (partition, start) -> {
            // Transaction markers and compaction leave offsets without records.
            long end = Math.min(getConsumer().position(partition), getEndOffset(partition));
            if (end > start) {
              batch.put(
                  toPartitionId(partition),
                  new Slice(start, end, records.getOrDefault(partition, List.of())));
            }
          });
      slices = batch;
    } catch (KafkaException e) {
      // The consumer's position is past records that are in no slice.
      suspendPartitions(getConsumer().assignment());
      throw clients.translateError(e);
    } finally {
      records.clear();
    }
  }

  private void decodeRecords(
      TopicPartition partition, List<ConsumerRecord<ByteBuffer, ByteBuffer>> polled) {
    RecordDecoder decoder =
        decoders.computeIfAbsent(partition.topic(), topic -> new RecordDecoder());
    List<ChangeRecord> changes = records.computeIfAbsent(partition, unused -> new ArrayList<>());

    long endOffset = getEndOffset(partition);
    for (ConsumerRecord<ByteBuffer, ByteBuffer> record : polled) {
      if (record.offset() < endOffset) {
        decoder.decodeRecord(record, changes);
      }
    }
    batchBytes += decoder.takeDecodedBytes() + (long) RECORD_OVERHEAD_BYTES * polled.size();
    if (getConsumer().position(partition) >= endOffset) {
      getConsumer().pause(List.of(partition));
    }
  }

  private boolean isLagging(TopicPartition partition) {
    return getConsumer().position(partition) < getEndOffset(partition)
        && getConsumer().currentLag(partition).orElse(0) > 0;
  }

  private void commitOffsets() {
    Map<TopicPartition, OffsetAndMetadata> offsets = new HashMap<>(unreportedOffsets);
    offsets.forEach(unreportedOffsets::remove);
    offsets.keySet().retainAll(nextOffsets.keySet());
    if (!offsets.isEmpty() && !subscription.isEmpty()) {
      getConsumer().commitAsync(offsets, (committed, error) -> {});
    }
  }

  /** Without a position, the consumer would ask the group for one. */
  private void suspendPartitions(Collection<TopicPartition> partitions) {
    getConsumer().pause(partitions);
    for (TopicPartition partition : partitions) {
      getConsumer().seek(partition, 0);
      nextOffsets.remove(partition);
    }
  }

  private void awaitReadAhead() {
    CompletableFuture<Void> running = readAhead;
    readAhead = null;
    if (running != null) {
      Futures.join(running);
    }
  }

  private void abandonReadAhead() {
    try {
      awaitReadAhead();
    } catch (SpoorException | CancellationException e) {
      LOG.debug("a discarded read has failed", e);
    }
  }

  private KafkaConsumer<ByteBuffer, ByteBuffer> getConsumer() {
    return requireNonNull(consumer);
  }

  private long getEndOffset(TopicPartition partition) {
    return endOffsets.getOrDefault(toPartitionId(partition), Long.MAX_VALUE);
  }

  private static TopicPartition toTopicPartition(PartitionId id) {
    return new TopicPartition(id.topic(), id.index());
  }

  private static PartitionId toPartitionId(TopicPartition partition) {
    return new PartitionId(partition.topic(), partition.partition());
  }

  /** Runs within a poll. */
  private final class RebalanceListener implements ConsumerRebalanceListener {
    @Override
    public void onPartitionsRevoked(Collection<TopicPartition> partitions) {
      partitions.forEach(nextOffsets::remove);
      partitions.forEach(records::remove);
    }

    @Override
    public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
      suspendPartitions(partitions);
    }
  }
}
