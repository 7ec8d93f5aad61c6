package dev.spoor.search;

import static dev.spoor.error.ErrorCategory.BUSY;
import static dev.spoor.error.ErrorCategory.LOGIN;
import static dev.spoor.error.ErrorCategory.UNREACHABLE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import dev.spoor.config.ConnectionUri;
import dev.spoor.context.JobContext;
import dev.spoor.context.RetryPolicy;
import dev.spoor.error.ConnectionRole;
import dev.spoor.error.DataStoreException;
import dev.spoor.error.ErrorCategory;
import dev.spoor.error.StalePlanException;
import dev.spoor.model.Json;
import dev.spoor.model.ValueConversionException;
import dev.spoor.model.ValueFormatter;
import dev.spoor.search.ResponseStatus.RequestFailedException;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.net.URLEncoder;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Predicate;
import javax.net.ssl.SSLException;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.http.HttpEntity;
import org.apache.http.entity.ContentType;
import org.apache.http.nio.entity.NByteArrayEntity;
import org.apache.http.util.EntityUtils;
import org.elasticsearch.client.Request;
import org.elasticsearch.client.Response;
import org.elasticsearch.client.ResponseException;
import org.elasticsearch.client.RestClient;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** The connections to one search server. Thread-safe. */
public final class SearchClient implements JobContext.Resource {
  private static final RetryPolicy BUSY_RETRY =
      new RetryPolicy(Duration.ofMillis(50), Duration.ofSeconds(10), Duration.ofSeconds(10));

  private final JobContext context;
  private final ConnectionUri uri;
  private final String prefix;
  private final RequestMonitor monitor;
  private final RestClient restClient;
  private final Future<?> probes;

  /** The product header of the first successful response, or "" if it had none. */
  private volatile @Nullable String product;

  private volatile String searchPreference = "";

  /** Returns the client that all jobs of {@code context} share for {@code uri}. */
  public static SearchClient getShared(JobContext context, ConnectionUri uri) {
    return context.getResource(uri, SearchClient.class, () -> new SearchClient(context, uri));
  }

  public SearchClient(JobContext context, ConnectionUri uri) {
    RestClientFactory factory = new RestClientFactory(uri);
    this.context = context;
    this.uri = uri;
    this.prefix = factory.indexPrefix;
    this.monitor = new RequestMonitor(context.getClock(), factory.timeout);
    this.restClient = factory.createClient(monitor);
    this.probes = context.getExecutor().submit(() -> monitor.runProbes(restClient));
  }

  public JobContext getContext() {
    return context;
  }

  public RestClient getRestClient() {
    return restClient;
  }

  /** Whether the server is Elasticsearch, whose typed client rejects any other. Asks only once. */
  public boolean isElasticsearch() {
    if (product == null) {
      // "GET /" would need a cluster privilege.
      sendRequest("GET", "/" + prefix + "*/_alias", null);
    }
    return "Elasticsearch".equals(product);
  }

  /** Returns the prefix of all index names. */
  public String getPrefix() {
    return prefix;
  }

  public static String toPath(String segment) {
    return "/" + URLEncoder.encode(segment, UTF_8);
  }

  String toSearchPath(String index) {
    return toPath(index) + "/_search?allow_partial_search_results=false" + searchPreference;
  }

  /** Restricts searches to primary shards: under segment replication, replicas lag a refresh. */
  public void preferPrimaryShards() {
    searchPreference = "&preference=_primary";
  }

  /** Returns the hits of one search request, as of the last refresh. */
  public List<JsonNode> searchHits(String index, Object body) {
    return sendRequest("POST", toSearchPath(index), body).at("/hits/hits").valueStream().toList();
  }

  public long countDocuments(String index, Object query) {
    refreshIndex(index);
    Object body = Map.of("query", query, "size", 0, "track_total_hits", true);
    return sendRequest("POST", toSearchPath(index), body).at("/hits/total/value").asLong();
  }

  /** Makes all writes to {@code index} visible to searches. */
  public void refreshIndex(String index) {
    if (sendRequest("POST", toPath(index) + "/_refresh", null).at("/_shards/failed").asInt() > 0) {
      throw createError(503, "a shard of " + index + " failed to refresh");
    }
  }

  public JsonNode sendRequest(String method, String path, @Nullable Object body) {
    return sendRequest(method, path, body, status -> false).orElseThrow();
  }

  /** Returns empty if the server responds with an error that {@code isExpected} accepts. */
  public Optional<JsonNode> sendRequest(
      String method, String path, @Nullable Object body, Predicate<ResponseStatus> isExpected) {
    return sendWithRetry(createRequest(method, path, body), isExpected).map(this::parseJson);
  }

  static Request createRequest(String method, String path, @Nullable Object body) {
    Request request = new Request(method, path);
    if (body != null) {
      byte[] json = Json.write(body).getBytes(UTF_8);
      request.setEntity(new NByteArrayEntity(json, ContentType.APPLICATION_JSON));
    }
    return request;
  }

  Optional<Response> sendWithRetry(Request request, Predicate<ResponseStatus> isExpected) {
    for (int failureCount = 1; ; failureCount++) {
      try {
        return Optional.of(sendOnce(request));
      } catch (RequestFailedException e) {
        if (isExpected.test(e.getStatus())) {
          return Optional.empty();
        }
        backOff(failureCount, e.getStatus());
      }
    }
  }

  /** Sleeps before a retry, with jitter. Throws if {@code status} is not busy, or on timeout. */
  void backOff(int failureCount, ResponseStatus status) {
    // Delays double, so the next one is about the sum of all earlier ones.
    long nanos = BUSY_RETRY.getDelay(failureCount).toNanos();
    if (!status.isBusy() || nanos >= BUSY_RETRY.timeout().toNanos()) {
      throw toException(status);
    }
    long jitteredNanos = nanos / 2 + ThreadLocalRandom.current().nextLong(nanos);
    context.getClock().sleep(Duration.ofNanos(jitteredNanos));
  }

  /** Throws {@link RequestFailedException} if the response has an error status. */
  Response sendOnce(Request request) {
    try {
      Response response = restClient.performRequest(request);
      if (product == null) {
        product = requireNonNullElse(response.getHeader("X-Elastic-Product"), "");
      }
      return response;
    } catch (IOException | RuntimeException e) {
      // RestClient throws unchecked exceptions for some connection failures, and once it is closed.
      throw toException(e instanceof IOException failure ? failure : new IOException(e));
    }
  }

  private JsonNode parseJson(Response response) {
    try {
      HttpEntity entity = response.getEntity();
      return Json.parse(entity == null ? "" : EntityUtils.toString(entity, UTF_8));
    } catch (IOException e) {
      throw toException(e);
    } catch (ValueConversionException e) {
      throw createNotJsonError();
    }
  }

  DataStoreException createNotJsonError() {
    String hint = "Check that the address is that of Elasticsearch or OpenSearch.";
    return createError(ErrorCategory.NO_DATABASE, "the response is not JSON", hint);
  }

  RuntimeException toException(ResponseStatus status) {
    String reason = status.toString();
    if (status.status() == 409
        || status.type().matches("(index_not_found|search_context_missing)_exception")) {
      return new StalePlanException.SchemaChanged("the target changed during the pull: " + reason);
    } else if (status.type().equals("snapshot_in_progress_exception")) {
      return createError(
          BUSY, reason, "The old index is replaced once that snapshot has ended; nothing is lost.");
    }
    return switch (status.status()) {
      case 401 -> createError(LOGIN, reason, "Check the user and the password, or the API key.");
      case 403 -> createError(ErrorCategory.DENIED, reason, formatPrivilegeHint());
      case 429, 503 ->
          createError(
              BUSY,
              reason,
              "The server is overloaded, starting or short of disk space; nothing is lost.");
      case 502, 504 -> createError(UNREACHABLE, reason, "Check the server behind the proxy.");
      default ->
          createError(ErrorCategory.OTHER, reason, "Check the server's log; nothing is lost.");
    };
  }

  private String formatPrivilegeHint() {
    String cluster =
        "Elasticsearch".equals(product) ? "" : ", and the cluster permissions for bulk and scroll";
    return "Grant spoor's user the privileges to manage, read and write %s*%s, and remove any block."
        .formatted(prefix, cluster);
  }

  /** Classifies an I/O error. An error response becomes a {@link RequestFailedException}. */
  public RuntimeException toException(IOException failure) {
    Throwable root = ExceptionUtils.getRootCause(failure);
    String message = requireNonNullElse(root.getMessage(), root.getClass().getSimpleName());
    String reason = ValueFormatter.toSingleLine(message);
    if (failure instanceof ResponseException e) {
      int code = e.getResponse().getStatusLine().getStatusCode();
      try {
        JsonNode error = parseJson(e.getResponse()).path("error");
        return new RequestFailedException(ResponseStatus.parseError(code, error));
      } catch (DataStoreException notJson) {
        return new RequestFailedException(new ResponseStatus(code, "", ""));
      }
    } else if (ExceptionUtils.indexOfType(failure, SSLException.class) >= 0) {
      String hint =
          "Add ?ca=FILE with the CA's certificate, and use a host name that the server's certificate has.";
      return createError(LOGIN, "TLS failed: " + reason, hint);
    } else if (root instanceof SocketTimeoutException) {
      String hint = "Nothing is lost. If the server is slow, add ?timeout=SECONDS to its address.";
      return createError(monitor.isServerReachable() ? BUSY : UNREACHABLE, "request timeout", hint);
    }
    String hint = "Check the host, the port, http or https, and that the server is running.";
    return createError(UNREACHABLE, reason, hint);
  }

  /** Creates the error for a failure that the server reported without an error status. */
  public RuntimeException createError(int httpStatus, String reason) {
    return toException(new ResponseStatus(httpStatus, "", reason));
  }

  public DataStoreException createError(ErrorCategory category, String reason, String hint) {
    return new DataStoreException(
        ConnectionRole.TARGET, uri.toString(), category, uri.redact(reason), hint, null);
  }

  @Override
  public void close() {
    probes.cancel(true);
    try {
      restClient.close();
    } catch (IOException e) {
      LoggerFactory.getLogger(SearchClient.class).debug("cannot close the connections", e);
    }
  }
}
