package dev.spoor.source.kafka;

import static java.util.Objects.requireNonNullElse;

import dev.spoor.config.ConnectionUri;
import dev.spoor.context.JobContext;
import dev.spoor.error.ConfigurationException;
import dev.spoor.error.ConnectionRole;
import dev.spoor.error.DataStoreException;
import dev.spoor.error.ErrorCategory;
import dev.spoor.error.StalePlanException;
import dev.spoor.model.Secrets;
import dev.spoor.model.ValueFormatter;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutionException;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AdminClientConfig;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.errors.AuthenticationException;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.InterruptException;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.apache.kafka.common.serialization.ByteBufferDeserializer;
import org.jspecify.annotations.Nullable;

/** Creates the clients for one cluster, and reports their failures without secrets. */
public final class KafkaClients implements JobContext.Resource {
  private static final int TIMEOUT_MILLIS = 10_000;

  /** The target holds the offsets, and a missing offset must be an error. */
  private static final Map<String, Object> REQUIRED_PROPERTIES =
      Map.of(
          ConsumerConfig.ENABLE_AUTO_COMMIT_CONFIG,
          false,
          ConsumerConfig.AUTO_OFFSET_RESET_CONFIG,
          "none",
          ConsumerConfig.ISOLATION_LEVEL_CONFIG,
          "read_committed",
          ConsumerConfig.ALLOW_AUTO_CREATE_TOPICS_CONFIG,
          false);

  /** For reading single records. */
  private static final Map<String, Object> LOOKUP_PROPERTIES =
      Map.of(
          ConsumerConfig.FETCH_MAX_WAIT_MS_CONFIG,
          10,
          ConsumerConfig.MAX_PARTITION_FETCH_BYTES_CONFIG,
          64 << 10,
          ConsumerConfig.FETCH_MAX_BYTES_CONFIG,
          4 << 20);

  private static final Pattern SECRET_PROPERTY =
      Pattern.compile(".*(password|jaas|secret|\\.key$|user\\.info).*");

  private final ConnectionUri address;
  private final Properties properties;
  private @Nullable Admin admin;

  /** {@code properties} are those of a consumer for the source at {@code address}. */
  public KafkaClients(ConnectionUri address, Properties properties) {
    this.address = address;
    this.properties = properties;
  }

  Optional<String> findGroupId() {
    return Optional.ofNullable(properties.getProperty(ConsumerConfig.GROUP_ID_CONFIG));
  }

  /** Runs {@code request} on the shared admin client, and waits for its result. */
  <T> T callAdmin(Function<Admin, KafkaFuture<T>> request) {
    try {
      return request.apply(getAdmin()).get();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new CancellationException();
    } catch (ExecutionException | KafkaException e) {
      throw translateError(e);
    }
  }

  private synchronized Admin getAdmin() {
    if (admin == null) {
      Properties settings = copyProperties(properties);
      settings.put(AdminClientConfig.REQUEST_TIMEOUT_MS_CONFIG, TIMEOUT_MILLIS);
      admin = createClient(() -> Admin.create(settings));
    }
    return admin;
  }

  KafkaConsumer<ByteBuffer, ByteBuffer> createConsumer(Properties consumerProperties) {
    Properties settings = copyProperties(consumerProperties);
    settings.putAll(REQUIRED_PROPERTIES);
    settings.putIfAbsent(ConsumerConfig.RECEIVE_BUFFER_CONFIG, -1);
    return createClient(
        () ->
            new KafkaConsumer<>(
                settings, new ByteBufferDeserializer(), new ByteBufferDeserializer()));
  }

  /** Creates a consumer that belongs to no group. */
  KafkaConsumer<ByteBuffer, ByteBuffer> createLookupConsumer() {
    Properties settings = copyProperties(properties);
    settings.putAll(LOOKUP_PROPERTIES);
    return createConsumer(removeGroup(settings));
  }

  /** Like {@link #createLookupConsumer}, for reading a whole topic. */
  KafkaConsumer<ByteBuffer, ByteBuffer> createScanConsumer() {
    Properties settings = copyProperties(properties);
    settings.putAll(LOOKUP_PROPERTIES);
    settings.remove(ConsumerConfig.MAX_PARTITION_FETCH_BYTES_CONFIG);
    return createConsumer(removeGroup(settings));
  }

  static Properties removeGroup(Properties original) {
    Properties settings = copyProperties(original);
    settings.remove(ConsumerConfig.GROUP_ID_CONFIG);
    settings.remove(ConsumerConfig.GROUP_INSTANCE_ID_CONFIG);
    return settings;
  }

  static Properties copyProperties(Properties original) {
    Properties copy = new Properties();
    copy.put(ConsumerConfig.DEFAULT_API_TIMEOUT_MS_CONFIG, TIMEOUT_MILLIS);
    copy.put("enable.metrics.push", false);
    copy.putAll(original);
    return copy;
  }

  private <T> T createClient(Supplier<T> factory) {
    try {
      return factory.get();
    } catch (KafkaException | IllegalArgumentException e) {
      // The parser of saslJaasConfig quotes its input, and the exception would be printed by
      // --verbose.
      Throwable root = ExceptionUtils.getRootCause(e);
      boolean isJaasError =
          Stream.of(root.getStackTrace())
              .anyMatch(frame -> frame.getClassName().endsWith(".JaasConfig"));
      throw new ConfigurationException(
          "the source "
              + address
              + " has no client: "
              + (isJaasError ? "saslJaasConfig is not valid" : describeCause(root)),
          "Fix its URI; nothing is lost.");
    }
  }

  RuntimeException translateError(Exception failure) {
    Throwable cause =
        failure instanceof ExecutionException
            ? requireNonNullElse(failure.getCause(), failure)
            : failure;
    if (cause instanceof InterruptException) {
      return new CancellationException();
    } else if (cause instanceof org.apache.kafka.clients.consumer.InvalidOffsetException
        || cause instanceof UnknownTopicOrPartitionException) {
      // Planning tells a deleted topic from deleted records, and names the fix.
      return new StalePlanException.SourceBehind("a topic has changed: " + describeCause(cause));
    } else if (cause instanceof AuthenticationException) {
      return createError(
          ErrorCategory.LOGIN,
          describeCause(cause),
          "Check the TLS and SASL options in the source's URI.");
    } else if (cause instanceof AuthorizationException) {
      return createError(
          ErrorCategory.DENIED,
          describeCause(cause),
          "Allow spoor's principal to describe and read the topics and the consumer group.");
    } else if (cause instanceof RetriableException) {
      return createError(
          ErrorCategory.UNREACHABLE,
          describeCause(cause),
          "Check the options brokers and securityProtocol, and that the brokers are running.");
    }
    return createError(ErrorCategory.OTHER, describeCause(cause), ErrorCategory.OTHER.getHint());
  }

  private DataStoreException createError(ErrorCategory category, String reason, String hint) {
    return new DataStoreException(
        ConnectionRole.SOURCE, address.toString(), category, reason, hint, null);
  }

  private String describeCause(Throwable cause) {
    List<String> secrets =
        properties.stringPropertyNames().stream()
            .filter(SECRET_PROPERTY.asMatchPredicate())
            .map(properties::getProperty)
            .toList();
    String message = requireNonNullElse(cause.getMessage(), cause.getClass().getSimpleName());
    return ValueFormatter.toSingleLine(address.redact(Secrets.redactValues(message, secrets)));
  }

  @Override
  public synchronized void close() {
    if (admin != null) {
      admin.close(Duration.ZERO);
    }
  }
}
