package dev.spoor.search;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.spoor.context.Clock;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.http.HttpConnection;
import org.apache.http.HttpRequest;
import org.apache.http.HttpResponse;
import org.apache.http.protocol.HttpContext;
import org.apache.http.protocol.HttpCoreContext;
import org.apache.http.util.EntityUtils;
import org.elasticsearch.client.Request;
import org.elasticsearch.client.Response;
import org.elasticsearch.client.ResponseListener;
import org.elasticsearch.client.RestClient;
import org.slf4j.LoggerFactory;

/**
 * Extends the timeout of a request while the server lists it among its tasks, so that the timeout
 * can be short enough to recover from a silent connection.
 */
final class RequestMonitor {
  /** The server repeats this header in the tasks that a request starts. */
  private static final String ID_HEADER = "X-Opaque-Id";

  private static final String TASKS_PATH = "/_tasks?filter_path=nodes.*.tasks.*.headers";
  private static final int PROBES_PER_TIMEOUT = 8;

  private record PendingRequest(String id, long startNanos) {}

  private final Clock clock;
  private final Duration timeout;
  private final Map<HttpContext, PendingRequest> pendingRequests = new ConcurrentHashMap<>();
  private final String idPrefix = "spoor-" + UUID.randomUUID() + "-";
  private final AtomicLong requestCount = new AtomicLong();
  private volatile long lastResponseNanos;

  RequestMonitor(Clock clock, Duration timeout) {
    this.clock = clock;
    this.timeout = timeout;
    this.lastResponseNanos = clock.nanoTime() - timeout.toNanos();
  }

  /** Probes the server periodically, until the thread is interrupted. */
  void runProbes(RestClient client) {
    while (!Thread.currentThread().isInterrupted()) {
      // A request that failed has had no response.
      pendingRequests
          .entrySet()
          .removeIf(
              entry -> isOverdue(entry.getValue()) && findConnection(entry.getKey()).isEmpty());
      if (pendingRequests.values().stream().anyMatch(this::isOverdue)) {
        client.performRequestAsync(new Request("GET", TASKS_PATH), new TaskListListener());
      }
      clock.sleep(timeout.dividedBy(PROBES_PER_TIMEOUT));
    }
  }

  void recordRequest(HttpRequest request, HttpContext context) {
    if (!request.getRequestLine().getUri().contains("/_tasks?")) {
      String id = idPrefix + requestCount.incrementAndGet();
      request.setHeader(ID_HEADER, id);
      pendingRequests.put(context, new PendingRequest(id, clock.nanoTime()));
    }
  }

  void recordResponse(HttpResponse unused, HttpContext context) {
    pendingRequests.remove(context);
    lastResponseNanos = clock.nanoTime();
  }

  /** Whether any request or probe got a response in the second half of a timeout that ends now. */
  boolean isServerReachable() {
    return clock.nanoTime() - lastResponseNanos < timeout.toNanos() / 2;
  }

  private boolean isOverdue(PendingRequest request) {
    return clock.nanoTime() - request.startNanos() > timeout.toNanos() / 4;
  }

  private void extendTimeout(HttpContext context, PendingRequest request) {
    long millis = timeout.plusNanos(clock.nanoTime() - request.startNanos()).toMillis();
    int socketTimeout = (int) Math.min(Integer.MAX_VALUE, millis);
    findConnection(context).ifPresent(connection -> connection.setSocketTimeout(socketTimeout));
  }

  private static Optional<HttpConnection> findConnection(HttpContext context) {
    HttpConnection connection = HttpCoreContext.adapt(context).getConnection();
    return Optional.ofNullable(connection).filter(HttpConnection::isOpen);
  }

  private final class TaskListListener implements ResponseListener {
    @Override
    public void onSuccess(Response response) {
      try {
        String tasksJson = EntityUtils.toString(response.getEntity(), UTF_8);
        for (var entry : pendingRequests.entrySet()) {
          if (tasksJson.contains('"' + entry.getValue().id() + '"')) {
            extendTimeout(entry.getKey(), entry.getValue());
          }
        }
      } catch (IOException | IllegalStateException e) {
        onFailure(e);
      }
    }

    @Override
    public void onFailure(Exception failure) {
      LoggerFactory.getLogger(RequestMonitor.class).debug("cannot list the tasks", failure);
    }
  }
}
