package dev.spoor.camel;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.spoor.config.EndpointConfig;
import dev.spoor.config.JobConfig;
import dev.spoor.context.IsolationBudget;
import dev.spoor.error.DataStoreException;
import dev.spoor.error.ErrorCategory;
import dev.spoor.error.StalePlanException;
import dev.spoor.pipeline.ErrorFormatter;
import dev.spoor.sink.endpoint.EventBatch;
import dev.spoor.sink.endpoint.EventTransport;
import java.io.ByteArrayOutputStream;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Future;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.camel.Endpoint;
import org.apache.camel.Exchange;
import org.apache.camel.InvalidPayloadException;
import org.apache.camel.Message;
import org.apache.camel.Processor;
import org.apache.camel.ProducerTemplate;
import org.apache.camel.ResolveEndpointFailedException;
import org.apache.camel.TypeConversionException;
import org.apache.camel.ValidationException;
import org.apache.camel.component.direct.DirectConsumerNotAvailableException;
import org.apache.camel.http.base.HttpOperationFailedException;
import org.jspecify.annotations.Nullable;

/** Sends events as Camel exchanges: to {@code direct:}, to a webhook, or to any other component. */
final class ExchangeTransport implements EventTransport {
  private static final String HTTP_TIMEOUT_MILLIS = "30000";

  /** The statuses that blame a request's body. Any other may be an outage or a misconfiguration. */
  private static final Set<Integer> REJECTING_STATUSES = Set.of(400, 413, 422);

  /** The statuses that blame a request's path, and so one table if the URI names it. */
  private static final Set<Integer> PATH_STATUSES = Set.of(403, 404, 410);

  private static final List<Class<? extends Throwable>> REJECTING_EXCEPTIONS =
      List.of(
          ValidationException.class,
          InvalidPayloadException.class,
          TypeConversionException.class,
          IllegalArgumentException.class);

  private final ProducerTemplate producer;
  private final JobConfig job;
  private final EndpointConfig config;
  private final EndpointResolver resolver;
  private final Future<?> invalidation;

  ExchangeTransport(ProducerTemplate producer, EndpointResolver resolver, Future<?> invalidation) {
    this.producer = producer;
    this.job = resolver.job();
    this.config = job.target().endpoint().orElseThrow();
    this.resolver = resolver;
    this.invalidation = invalidation;
  }

  @Override
  public Map<Integer, String> sendEvents(EventBatch batch) {
    Endpoint endpoint = resolver.resolveEndpoint(batch.getDestination(), getDefaultParameters());
    Map<Integer, String> reasons = new HashMap<>();
    for (int start = 0, end; start < batch.getSize(); start = end) {
      // An exchange has one action, and a history's batch can have several.
      end =
          config.isWebhook()
              ? batch.getSize()
              : config.batch() ? batch.findRunEnd(start) : start + 1;
      if (!reasons.isEmpty() && batch.getBudget().isExhausted()) {
        markUntried(batch, start, end, reasons);
      } else {
        sendRange(endpoint, batch, start, end, reasons);
      }
    }
    return reasons;
  }

  private Map<String, String> getDefaultParameters() {
    return switch (config.getScheme()) {
      case "direct" -> Map.of("block", "false");
      // A queue in memory does not have an event durably.
      case "seda" -> Map.of("waitForTaskToComplete", "Always");
      case "http", "https" ->
          Map.of("connectTimeout", HTTP_TIMEOUT_MILLIS, "responseTimeout", HTTP_TIMEOUT_MILLIS);
      default -> Map.of();
    };
  }

  /** Sends one exchange, and bisects a rejected one to find the rows that cause that. */
  private void sendRange(
      Endpoint endpoint, EventBatch batch, int start, int end, Map<Integer, String> reasons) {
    IsolationBudget budget = batch.getBudget();
    long startNanos = budget.startAttempt();
    Processor input = exchange -> fillMessage(exchange.getMessage(), batch, start, end);
    Exchange exchange = SuppressibleErrorLogger.runSuppressed(() -> producer.send(endpoint, input));
    int status =
        config.isWebhook()
            ? exchange.getMessage().getHeader(Exchange.HTTP_RESPONSE_CODE, 200, Integer.class)
            : 200;
    if (RouteInvoker.hasCompleted(exchange) && status / 100 == 2) {
      return;
    } else if (invalidation.isDone()) {
      throw new StalePlanException.SchemaChanged("the routes were reloaded");
    }
    String reason = requireRejection(RouteInvoker.findFailure(exchange), status, batch);
    budget.recordFailure(startNanos, reason);
    if (end - start == 1) {
      reasons.put(start, reason);
    } else if (budget.isExhausted()) {
      markUntried(batch, start, end, reasons);
    } else {
      int middle = (start + end) >>> 1;
      sendRange(endpoint, batch, start, middle, reasons);
      sendRange(endpoint, batch, middle, end, reasons);
    }
  }

  private static void markUntried(
      EventBatch batch, int start, int end, Map<Integer, String> reasons) {
    String reason = batch.getBudget().getUntriedReason();
    IntStream.range(start, end).forEach(index -> reasons.put(index, reason));
  }

  private void fillMessage(Message message, EventBatch batch, int start, int end) {
    if (config.isWebhook()) {
      message.setHeader(Exchange.HTTP_METHOD, "POST");
      message.setHeader(Exchange.CONTENT_TYPE, "application/json");
      EndpointResolver.findAuthorization(config)
          .ifPresent(value -> message.setHeader("Authorization", value));
      message.setBody(serializeArray(batch, start, end));
      return;
    }
    message.setHeader("job", job.name());
    message.setHeader("table", batch.getTableName());
    message.setHeader("action", batch.getOperation(start).getCode());
    if (batch.hasBefore() && config.getScheme().equals("direct")) {
      message.setHeader(
          "before",
          config.batch()
              ? IntStream.range(start, end).mapToObj(batch::createBeforeMap).toList()
              : batch.createBeforeMap(start));
    }
    if (!config.batch() && !batch.hasKey()) {
      message.setHeader("occurrence", batch.getOccurrence(start));
    } else if (!batch.hasKey()) {
      message.setHeader(
          "occurrences", IntStream.range(start, end).mapToObj(batch::getOccurrence).toList());
    }
    if (config.batch()) {
      message.setBody(
          IntStream.range(start, end)
              .mapToObj(batch::createRowMap)
              .collect(Collectors.toCollection(ArrayList::new)));
    } else if (config.getScheme().equals("direct")) {
      message.setHeader("key", batch.createKeyMap(start));
      message.setBody(batch.createRowMap(start));
    } else {
      message.setHeader("key", new String(batch.serializeKey(start), UTF_8));
      message.setBody(new String(batch.serializeEvent(start), UTF_8));
    }
  }

  private static byte[] serializeArray(EventBatch batch, int start, int end) {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    for (int i = start; i < end; i++) {
      out.write(i == start ? '[' : ',');
      out.writeBytes(batch.serializeEvent(i));
    }
    out.write(']');
    return out.toByteArray();
  }

  /** Returns the reason if the failure blames the events for good, and otherwise throws it. */
  private String requireRejection(
      @Nullable Throwable failure, int responseStatus, EventBatch batch) {
    int status =
        Optional.ofNullable(failure)
            .flatMap(cause -> ErrorFormatter.findCause(cause, HttpOperationFailedException.class))
            .map(HttpOperationFailedException::getStatusCode)
            .orElse(responseStatus);
    if (status / 100 != 2) {
      String reason = "the server answered with the HTTP status " + status;
      if (REJECTING_STATUSES.contains(status)) {
        return reason;
      }
      DataStoreException error = resolver.createError(categorizeStatus(status), reason);
      boolean isTableUri = config.uri().contains(EndpointConfig.TABLE_PLACEHOLDER);
      throw isTableUri && PATH_STATUSES.contains(status)
          ? error.attributeTo(batch.getSourceTableName())
          : error;
    } else if (failure == null) {
      throw resolver.createError(ErrorCategory.OTHER, "the route stopped before its end");
    } else if (failure instanceof DirectConsumerNotAvailableException) {
      throw resolver.createError(
          ErrorCategory.OTHER,
          "the route is missing or stopped: " + ErrorFormatter.formatRootCause(failure));
    }
    String reason = ErrorFormatter.formatRootCause(failure);
    if (ErrorFormatter.isOutage(failure)) {
      throw resolver.createError(ErrorCategory.UNREACHABLE, reason);
    } else if (config.isWebhook() || !isRejection(failure)) {
      throw resolver.createRouteError(failure);
    }
    return reason;
  }

  private static ErrorCategory categorizeStatus(int status) {
    return switch (status) {
      case 429 -> ErrorCategory.BUSY;
      case 502, 503, 504 -> ErrorCategory.UNREACHABLE;
      default -> ErrorCategory.OTHER;
    };
  }

  private static boolean isRejection(Throwable failure) {
    // The SQLSTATE classes 22 and 23 are data exceptions and constraint violations.
    return ErrorFormatter.findCause(failure, SQLException.class)
        .map(error -> String.valueOf(error.getSQLState()).matches("2[23].*"))
        .orElseGet(
            () ->
                ErrorFormatter.findCause(failure, ResolveEndpointFailedException.class).isEmpty()
                    && REJECTING_EXCEPTIONS.stream()
                        .anyMatch(type -> ErrorFormatter.findCause(failure, type).isPresent()));
  }
}
