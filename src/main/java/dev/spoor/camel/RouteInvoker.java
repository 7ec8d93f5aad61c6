package dev.spoor.camel;

import dev.spoor.config.JobConfig;
import dev.spoor.error.ConfigurationException;
import dev.spoor.error.StalePlanException;
import dev.spoor.model.Secrets;
import dev.spoor.model.ValueFormatter;
import dev.spoor.pipeline.ErrorFormatter;
import dev.spoor.runtime.JobRoute;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import org.apache.camel.CamelContext;
import org.apache.camel.Endpoint;
import org.apache.camel.Exchange;
import org.apache.camel.ExchangePropertyKey;
import org.apache.camel.Processor;
import org.apache.camel.ProducerTemplate;
import org.apache.camel.RuntimeCamelException;
import org.apache.camel.support.CamelContextHelper;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/** Calls an endpoint that a job file names, and fails unless the route runs to its end. */
final class RouteInvoker implements JobRoute.Endpoint {
  private final ProducerTemplate producer;
  private final JobConfig job;
  private final String key;
  private final String uri;
  private final Future<?> invalidation;

  /** {@code key} is the job file's key that has the value {@code uri}. */
  RouteInvoker(
      CamelRuntime runtime, JobConfig job, String key, String uri, Future<?> invalidation) {
    this.producer = runtime.getUserProducer();
    this.job = job;
    this.key = key;
    this.uri = uri;
    this.invalidation = invalidation;
    List<String> directUris = listDirectUris(producer.getCamelContext());
    if (uri.startsWith("direct:") && !directUris.contains(normalizeUri(uri))) {
      throw new ConfigurationException(
          key + " names " + redactUri() + ", and no route in routes/ starts there",
          directUris.isEmpty() ? "Add one." : ConfigurationException.suggestName(uri, directUris));
    }
  }

  /** Lists the {@code direct:} endpoints at which the user's routes start. */
  static List<String> listDirectUris(CamelContext context) {
    return context.getRoutes().stream()
        .filter(route -> !route.getId().matches(CamelJobRoute.ROUTE_ID_PATTERN))
        .map(route -> normalizeUri(route.getEndpoint().getEndpointUri()))
        .filter(routeUri -> routeUri.startsWith("direct:"))
        .toList();
  }

  static String normalizeUri(String uri) {
    return uri.replaceFirst("^direct://", "direct:").replaceFirst("\\?.*", "");
  }

  @Override
  public @Nullable Object call(Object body, Map<String, Object> headers) {
    checkNotReloaded();
    Endpoint endpoint = resolveEndpoint();
    Processor input =
        exchange -> {
          exchange.getMessage().setBody(body);
          exchange.getMessage().setHeader("job", job.name());
          headers.forEach(exchange.getMessage()::setHeader);
        };
    Exchange exchange = SuppressibleErrorLogger.runSuppressed(() -> producer.send(endpoint, input));
    checkNotReloaded();
    if (!hasCompleted(exchange)) {
      Throwable cause = findFailure(exchange);
      throw createError(
          cause == null
              ? "stopped before its end"
              : "failed: " + ErrorFormatter.formatRootCause(cause),
          cause);
    }
    return exchange.getMessage().getBody();
  }

  /** After a reload, the result would come from other routes than the steps version covers. */
  private void checkNotReloaded() {
    if (invalidation.isDone()) {
      throw new StalePlanException.SchemaChanged("the routes were reloaded");
    }
  }

  private Endpoint resolveEndpoint() {
    try {
      return CamelContextHelper.getMandatoryEndpoint(producer.getCamelContext(), uri);
    } catch (RuntimeCamelException e) {
      throw createError("is not a valid endpoint: " + ErrorFormatter.formatRootCause(e), e);
    }
  }

  @Override
  public ConfigurationException createError(String reason, @Nullable Throwable cause) {
    return new ConfigurationException(
        "the " + key + " route " + redactUri() + " " + reason,
        "Fix it; spoor tries again, and nothing is lost.",
        cause);
  }

  /** Keeps the name of an internal endpoint, the host of a URL, and otherwise only the scheme. */
  private String redactUri() {
    if (uri.matches("(?s)(direct|seda|bean|log|file):.*")) {
      return ValueFormatter.formatForMessage(normalizeUri(uri));
    }
    return uri.matches("(?s)[\\w+:-]++//\\S*")
        ? Secrets.redactUrls(uri)
        : ValueFormatter.formatForMessage(
                StringUtils.substringBefore(uri, ':').replaceFirst("(?s)[/?].*", ""))
            + ":***";
  }

  /** False after an error, also one that was handled, and after a stop or a rollback. */
  static boolean hasCompleted(Exchange exchange) {
    return findFailure(exchange) == null
        && !exchange.isRouteStop()
        && !exchange.isRollbackOnly()
        && !exchange.isRollbackOnlyLast()
        && !exchange.getExchangeExtension().isErrorHandlerHandledSet();
  }

  static @Nullable Throwable findFailure(Exchange exchange) {
    return exchange.getException() != null
        ? exchange.getException()
        : exchange.getProperty(ExchangePropertyKey.EXCEPTION_CAUGHT, Throwable.class);
  }
}
