package dev.spoor.camel;

import static java.util.Objects.requireNonNullElse;

import dev.spoor.config.EndpointConfig;
import dev.spoor.error.StalePlanException;
import dev.spoor.model.Operation;
import dev.spoor.pipeline.ErrorFormatter;
import dev.spoor.sink.endpoint.EventBatch;
import dev.spoor.sink.endpoint.EventTransport;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.apache.camel.Endpoint;
import org.apache.camel.component.kafka.KafkaConfiguration;
import org.apache.camel.component.kafka.KafkaEndpoint;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AdminClientConfig;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.producer.Callback;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.RecordTooLargeException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.jspecify.annotations.Nullable;

/**
 * Sends events with a producer that camel-kafka configures. It bypasses Camel's exchanges, which
 * report one failure for a whole batch, and cannot tell which record the broker rejected.
 */
final class KafkaTransport implements EventTransport, AutoCloseable {
  /** The timeouts are shorter than Kafka's, since a pull holds a source snapshot while it waits. */
  private static final Map<String, String> DEFAULT_PARAMETERS =
      Map.of(
          "lingerMs", "20",
          "producerBatchSize", "131072",
          "maxBlockMs", "10000",
          "requestTimeoutMs", "15000",
          "deliveryTimeoutMs", "30000");

  private static final List<String> UNSUPPORTED_PARAMETERS =
      List.of(
          "key",
          "partitionKey",
          "topic",
          "keySerializer",
          "valueSerializer",
          "transacted",
          "transactionalId");
  private static final long SPLIT_CHECK_MILLIS = 200;

  private final EndpointResolver resolver;
  private final Executor executor;
  private volatile @Nullable Producer<byte[], byte[]> producer;
  private volatile boolean closed;
  private int batchBytes = Integer.MAX_VALUE;

  KafkaTransport(EndpointResolver resolver, Executor executor) {
    this.resolver = resolver;
    this.executor = executor;
  }

  /**
   * Throws if {@code endpoint}, which has the URI of {@code target}, could lose or alter records.
   */
  static void validateOptions(Endpoint endpoint, EndpointConfig target, EndpointResolver resolver) {
    KafkaConfiguration configuration = ((KafkaEndpoint) endpoint).getConfiguration();
    Properties properties = configuration.createProducerProperties();
    if (configuration.getBrokers() == null) {
      throw resolver.createConfigurationError("lacks the option brokers=HOST:PORT");
    }
    for (String name : UNSUPPORTED_PARAMETERS) {
      if (target.parseParameters().containsKey(name)) {
        throw resolver.createConfigurationError(
            "cannot have the option " + name + ", since spoor builds and commits the records");
      }
    }
    if (String.valueOf(properties.get(ProducerConfig.ACKS_CONFIG)).equals("0")) {
      throw resolver.createConfigurationError(
          "has requestRequiredAcks=0, with which records can be lost");
    }
  }

  @Override
  public Map<Integer, String> sendEvents(EventBatch batch) {
    while (true) {
      Producer<byte[], byte[]> current = getProducer(batch.getDestination());
      Map<Integer, String> reasons = new ConcurrentHashMap<>();
      Throwable failure = sendRecords(current, batch, reasons);
      if (failure == null) {
        return reasons;
      }
      boolean isBatchTooLarge = hasSplitBatches(current) && batchBytes > 0;
      // Records that are still buffered must not arrive after those of a retry.
      closeProducer();
      if (!isBatchTooLarge) {
        throw KafkaErrors.createError(failure, batch, resolver);
      }
      batchBytes /= 8;
    }
  }

  @Override
  public boolean hasEarlierEvents(EventBatch batch) {
    var endpoint =
        (KafkaEndpoint) resolver.resolveEndpoint(batch.getDestination(), DEFAULT_PARAMETERS);
    Properties properties = buildProperties(endpoint);
    properties.put(
        AdminClientConfig.DEFAULT_API_TIMEOUT_MS_CONFIG,
        properties.get(ProducerConfig.REQUEST_TIMEOUT_MS_CONFIG));
    String topic = batch.getDestination().getPath();
    try (Admin admin = Admin.create(properties)) {
      Map<TopicPartition, OffsetSpec> offsets = new HashMap<>();
      admin.describeTopics(List.of(topic)).allTopicNames().get().values().stream()
          .flatMap(description -> description.partitions().stream())
          .forEach(
              info ->
                  offsets.put(new TopicPartition(topic, info.partition()), OffsetSpec.latest()));
      return admin.listOffsets(offsets).all().get().values().stream()
          .anyMatch(end -> end.offset() > 0);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw KafkaErrors.createError(e, batch, resolver);
    } catch (ExecutionException | KafkaException e) {
      if (e.getCause() instanceof UnknownTopicOrPartitionException) {
        return false;
      }
      throw KafkaErrors.createError(requireNonNullElse(e.getCause(), e), batch, resolver);
    }
  }

  /** Returns the first failure other than a rejection, or null once every record has its answer. */
  private @Nullable Throwable sendRecords(
      Producer<byte[], byte[]> current, EventBatch batch, Map<Integer, String> reasons) {
    String topic = batch.getDestination().getPath();
    CompletableFuture<Void> completion = new CompletableFuture<>();
    IntPredicate hasTombstone = i -> batch.hasKey() && batch.getOperation(i) == Operation.DELETE;
    // A flush proves nothing: it returns before the parts of a batch that was split are sent.
    AtomicInteger pendingCount =
        new AtomicInteger(
            batch.getSize()
                + (int) IntStream.range(0, batch.getSize()).filter(hasTombstone).count());
    try {
      int partitionCount = batch.hasKey() ? 0 : current.partitionsFor(topic).size();
      for (int i = 0; i < batch.getSize() && !completion.isDone(); i++) {
        int index = i;
        Callback callback =
            (metadata, error) -> {
              if (error instanceof RecordTooLargeException) {
                reasons.put(index, String.valueOf(error.getMessage()));
              } else if (error != null) {
                completion.completeExceptionally(error);
              }
              if (pendingCount.decrementAndGet() == 0) {
                completion.complete(null);
              }
            };
        byte[] key = batch.hasKey() ? batch.serializeKey(i) : null;
        // Without a key, a row's delete must still follow its insert.
        Integer partition = batch.hasKey() ? null : Math.floorMod(batch.hashRow(i), partitionCount);
        var unused =
            current.send(
                new ProducerRecord<>(topic, partition, key, batch.serializeEvent(i)), callback);
        if (hasTombstone.test(i) && !completion.isDone()) {
          unused = current.send(new ProducerRecord<>(topic, key, null), callback);
        }
      }
      if (!completion.isDone()) {
        executor.execute(() -> flushRecords(current, completion));
      }
      return awaitCompletion(current, completion);
    } catch (KafkaException | IllegalStateException e) {
      return e;
    }
  }

  /** Sends the last records without waiting for {@code linger.ms}. */
  private static void flushRecords(Producer<?, ?> current, CompletableFuture<Void> completion) {
    try {
      current.flush();
    } catch (RuntimeException e) {
      completion.completeExceptionally(e);
    }
  }

  private @Nullable Throwable awaitCompletion(Producer<?, ?> current, Future<Void> completion) {
    while (true) {
      try {
        completion.get(SPLIT_CHECK_MILLIS, TimeUnit.MILLISECONDS);
        return null;
      } catch (ExecutionException e) {
        return requireNonNullElse(e.getCause(), e);
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        return e;
      } catch (TimeoutException e) {
        if (hasSplitBatches(current) && batchBytes > 0) {
          return e;
        }
      }
    }
  }

  /**
   * The producer splits a batch that exceeds the topic's {@code max.message.bytes} into batches of
   * {@code batch.size}. If that is larger too, it repeats this until the delivery timeout.
   */
  private static boolean hasSplitBatches(Producer<?, ?> current) {
    return current.metrics().entrySet().stream()
        .filter(metric -> metric.getKey().name().equals("batch-split-total"))
        .anyMatch(metric -> ((Number) metric.getValue().metricValue()).doubleValue() > 0);
  }

  @SuppressWarnings("unchecked")
  private synchronized Producer<byte[], byte[]> getProducer(EndpointConfig destination) {
    if (closed) {
      throw new StalePlanException.SchemaChanged("the job's routes were stopped");
    }
    Producer<byte[], byte[]> current = producer;
    if (current == null) {
      KafkaEndpoint endpoint =
          (KafkaEndpoint) resolver.resolveEndpoint(destination, DEFAULT_PARAMETERS);
      try {
        current = endpoint.getKafkaClientFactory().getProducer(buildProperties(endpoint));
      } catch (KafkaException | IllegalArgumentException e) {
        throw resolver.createConfigurationError(
            "has no producer: " + ErrorFormatter.formatRootCause(e));
      }
      producer = current;
    }
    return current;
  }

  private Properties buildProperties(KafkaEndpoint endpoint) {
    Properties properties = endpoint.getConfiguration().createProducerProperties();
    endpoint.updateClassProperties(properties);
    properties.put(
        ProducerConfig.BOOTSTRAP_SERVERS_CONFIG,
        endpoint.getKafkaClientFactory().getBrokers(endpoint.getConfiguration()));
    if (String.valueOf(properties.get(ProducerConfig.ENABLE_IDEMPOTENCE_CONFIG)).equals("false")) {
      // Otherwise a retry can overtake a later record with the same key.
      properties.put(ProducerConfig.MAX_IN_FLIGHT_REQUESTS_PER_CONNECTION, "1");
    }
    batchBytes =
        Math.min(
            batchBytes,
            Integer.parseInt(String.valueOf(properties.get(ProducerConfig.BATCH_SIZE_CONFIG))));
    properties.put(ProducerConfig.BATCH_SIZE_CONFIG, batchBytes);
    properties.put(ProducerConfig.KEY_SERIALIZER_CLASS_CONFIG, ByteArraySerializer.class);
    properties.put(ProducerConfig.VALUE_SERIALIZER_CLASS_CONFIG, ByteArraySerializer.class);
    return properties;
  }

  private synchronized void closeProducer() {
    Producer<byte[], byte[]> current = producer;
    producer = null;
    if (current != null) {
      current.close(Duration.ZERO);
    }
  }

  @Override
  public void close() {
    closed = true;
    closeProducer();
  }
}
