package dev.spoor.camel;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.spoor.config.ConnectionUri;
import dev.spoor.config.EndpointConfig;
import dev.spoor.config.JobConfig;
import dev.spoor.error.ConfigurationException;
import dev.spoor.error.ConnectionRole;
import dev.spoor.error.DataStoreException;
import dev.spoor.error.ErrorCategory;
import dev.spoor.error.RouteException;
import dev.spoor.pipeline.ErrorFormatter;
import java.util.Base64;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.apache.camel.CamelContext;
import org.apache.camel.Component;
import org.apache.camel.Endpoint;
import org.apache.camel.NoSuchEndpointException;
import org.apache.camel.support.CamelContextHelper;
import org.apache.camel.util.URISupport;
import org.jspecify.annotations.Nullable;

/** Resolves the endpoints of a job's target, and reports their failures without secrets. */
record EndpointResolver(CamelContext context, JobConfig job) {
  private static final Pattern HTTP_LOGIN = Pattern.compile("^(https?://)([^/?#]*)@");

  /** Resolves {@code destination}, with those of {@code defaultParameters} that it does not set. */
  Endpoint resolveEndpoint(EndpointConfig destination, Map<String, String> defaultParameters) {
    StringBuilder uri = new StringBuilder(removeLogin(destination));
    Map<String, String> parameters = new TreeMap<>(defaultParameters);
    parameters.keySet().removeAll(destination.parseParameters().keySet());
    parameters.forEach(
        (name, value) ->
            uri.append(uri.indexOf("?") < 0 ? '?' : '&').append(name).append('=').append(value));
    try {
      return CamelContextHelper.getMandatoryEndpoint(context, uri.toString());
    } catch (RuntimeException e) {
      throw createInvalidUriError(e);
    }
  }

  /** Reports a missing component or an invalid option before the first event does. */
  void validateEndpoint() {
    EndpointConfig target = job.target().endpoint().orElseThrow();
    String uri = removeLogin(target).replace(EndpointConfig.TABLE_PLACEHOLDER, "table");
    Endpoint endpoint;
    try {
      Component component = context.getComponent(target.getScheme());
      if (component == null) {
        throw new NoSuchEndpointException(target.getScheme() + "://");
      }
      // Unlike the context, the component neither registers nor starts the endpoint.
      endpoint =
          component.createEndpoint(component.useRawUri() ? uri : URISupport.normalizeUri(uri));
    } catch (Exception e) {
      throw createInvalidUriError(e);
    }
    if (target.getScheme().equals("kafka")) {
      KafkaTransport.validateOptions(endpoint, target, this);
    } else if (target.isWebhook()
        && target.findParameter("followRedirects").filter(Boolean::parseBoolean).isPresent()) {
      throw createConfigurationError(
          "has followRedirects, which can turn a POST into a GET without its events");
    }
  }

  private static String removeLogin(EndpointConfig endpoint) {
    return HTTP_LOGIN.matcher(endpoint.uri()).replaceFirst("$1");
  }

  private ConfigurationException createInvalidUriError(Exception failure) {
    return createConfigurationError(
        "is not a valid endpoint: " + ErrorFormatter.formatRootCause(failure));
  }

  /**
   * Returns the header for a webhook's {@code user:password@}, which the HTTP client refuses, or
   * for its bearer token, which the client sends only after a challenge.
   */
  static Optional<String> findAuthorization(EndpointConfig webhook) {
    return HTTP_LOGIN
        .matcher(webhook.uri())
        .results()
        .findFirst()
        .map(login -> ConnectionUri.decode(login.group(2)).getBytes(UTF_8))
        .map(login -> "Basic " + Base64.getEncoder().encodeToString(login))
        .or(() -> webhook.findParameter("authBearerToken").map(token -> "Bearer " + token));
  }

  // Neither exception has a cause, since Camel's exceptions repeat the whole URI.

  ConfigurationException createConfigurationError(String reason) {
    return new ConfigurationException(
        "the target " + job.target() + " " + job.redact(reason), "Fix its URI; nothing is lost.");
  }

  DataStoreException createError(ErrorCategory category, String reason) {
    return createError(category, reason, null);
  }

  /** Creates the error for the {@code failure} of a route, whose message may hold row values. */
  DataStoreException createRouteError(Throwable failure) {
    return createError(
        ErrorCategory.OTHER,
        ErrorFormatter.formatRootCause(failure),
        new RouteException("", failure));
  }

  private DataStoreException createError(
      ErrorCategory category, String reason, @Nullable Throwable cause) {
    return new DataStoreException(
        ConnectionRole.TARGET,
        job.target().toString(),
        category,
        job.redact(reason),
        category.getHint(),
        cause);
  }
}
