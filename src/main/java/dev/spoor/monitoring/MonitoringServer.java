package dev.spoor.monitoring;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import dev.spoor.config.JobConfig;
import dev.spoor.context.JobContext;
import dev.spoor.error.ConfigurationException;
import dev.spoor.model.Json;
import dev.spoor.pipeline.JobPlanner;
import dev.spoor.pipeline.RowTransform;
import dev.spoor.runtime.JobControl;
import dev.spoor.runtime.JobListener;
import io.prometheus.metrics.expositionformats.PrometheusTextFormatWriter;
import io.prometheus.metrics.model.snapshots.MetricSnapshots;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.Stream;
import javax.net.ssl.SSLContext;
import org.apache.commons.lang3.function.FailableConsumer;
import org.slf4j.LoggerFactory;

/** The read-only HTTP server. */
public final class MonitoringServer implements AutoCloseable {
  /** How long a request waits for the databases before it returns the previous sample. */
  private static final long TIMEOUT_MILLIS = 1000;

  private static final String CONTENT_SECURITY_POLICY =
      "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:";

  private final HttpServer server;
  private final String url;
  private final SampleScheduler scheduler;
  private final JobContext context;
  private final Optional<TokenAuthenticator> authenticator;
  private final PrometheusMetrics metrics = new PrometheusMetrics();
  private final List<JobMonitor> monitors = new CopyOnWriteArrayList<>();
  private final List<JobReport> invalidJobs = new CopyOnWriteArrayList<>();
  private volatile int jobCount;

  /** The metrics of thousands of tables take megabytes, so {@code body} streams its bytes. */
  private record HttpResponse(
      int status, String type, FailableConsumer<OutputStream, IOException> body) {
    static HttpResponse ofText(int status, String type, String text) {
      return new HttpResponse(status, type, out -> out.write(text.getBytes(UTF_8)));
    }

    static HttpResponse ofJson(int status, Object value) {
      return ofText(status, "application/json", Json.write(value) + "\n");
    }

    static HttpResponse ofError(int status, String message) {
      return ofJson(status, Map.of("error", message));
    }
  }

  /** Starts the server. It reports ready only after {@code jobCount} jobs have been added. */
  public MonitoringServer(JobContext context, PortSettings settings, int jobCount) {
    this.context = context;
    this.scheduler = new SampleScheduler(context.getExecutor(), monitors::size);
    this.jobCount = jobCount;
    this.authenticator =
        Optional.ofNullable(settings.tokenFile())
            .map(file -> new TokenAuthenticator(context.getClock(), file));
    String host = settings.host();
    try {
      server = createServer(settings);
    } catch (IOException | IllegalArgumentException | GeneralSecurityException e) {
      throw new ConfigurationException(
          "cannot listen on " + host + ", port " + settings.port() + ": " + e.getMessage(),
          "Give a free --port from 1 to 65535, and a --bind address of this machine.",
          e);
    }
    server.createContext("/", this::handleRequest);
    server.setExecutor(context.getExecutor());
    server.start();
    url =
        "%s://%s:%d/"
            .formatted(
                server instanceof HttpsServer ? "https" : "http",
                host.contains(":") ? "[" + host + "]" : host,
                server.getAddress().getPort());
    LoggerFactory.getLogger(MonitoringServer.class).info("status page: {}", url);
  }

  /** Returns the address of the status page. */
  String getUrl() {
    return url;
  }

  private HttpServer createServer(PortSettings settings)
      throws IOException, GeneralSecurityException {
    InetSocketAddress address = new InetSocketAddress(settings.host(), settings.port());
    Path certificateFile = settings.certificateFile();
    if (certificateFile == null) {
      return HttpServer.create(address, 0);
    }
    SSLContext tls =
        ServerKeyManager.createContext(
            context.getClock(),
            certificateFile,
            requireNonNullElse(settings.keyFile(), certificateFile));
    HttpsServer created = HttpsServer.create(address, 0);
    created.setHttpsConfigurator(new HttpsConfigurator(tls));
    return created;
  }

  /**
   * Adds a job.
   *
   * @param name may change once, when a job with no file finds its stored state
   * @param plannerFactory must return a planner that no other thread uses
   */
  public JobListener addJob(
      JobConfig job,
      Supplier<String> name,
      Supplier<JobPlanner> plannerFactory,
      RowTransform transform) {
    StatusSampler sampler =
        new StatusSampler(
            scheduler,
            context.getClock(),
            plannerFactory,
            transform,
            () -> JobControl.findJob(job, name.get(), context).isPaused());
    JobMonitor monitor = new JobMonitor(context.getClock(), job, name, sampler, metrics);
    monitors.add(monitor);
    return monitor;
  }

  /** Sets the number of jobs, after job files were added or removed. */
  public void setJobCount(int jobCount) {
    this.jobCount = jobCount;
  }

  /** Removes the job for which {@link #addJob} returned {@code listener}. */
  public void removeJob(JobListener listener) {
    monitors.remove(listener);
  }

  public void removeInvalidJob(String job) {
    invalidJobs.removeIf(report -> report.job().equals(job));
  }

  /** Adds a job whose file cannot be read. */
  public void addInvalidJob(String job, String reason) {
    invalidJobs.add(JobReport.ofInvalidJob(job, reason));
  }

  private void handleRequest(HttpExchange exchange) throws IOException {
    try (exchange) {
      String method = exchange.getRequestMethod();
      String authorization = exchange.getRequestHeaders().getFirst("Authorization");
      boolean authorized =
          authenticator.map(token -> token.isAuthorized(authorization)).orElse(true);
      HttpResponse response =
          method.equals("GET") || method.equals("HEAD")
              ? buildResponse(String.valueOf(exchange.getRequestURI().getPath()), authorized)
              : HttpResponse.ofError(405, "This server is read-only.");
      Map.of(
              "Content-Type", response.type(),
              "Content-Security-Policy", CONTENT_SECURITY_POLICY,
              "X-Content-Type-Options", "nosniff",
              "Cache-Control", "no-store",
              "Allow", "GET, HEAD")
          .forEach(exchange.getResponseHeaders()::set);
      if (response.status() == 401) {
        exchange.getResponseHeaders().set("WWW-Authenticate", "Basic realm=\"Spoor\"");
      }
      boolean head = method.equals("HEAD");
      exchange.sendResponseHeaders(response.status(), head ? -1 : 0);
      if (!head) {
        response.body().accept(exchange.getResponseBody());
      }
    }
  }

  private HttpResponse buildResponse(String path, boolean authorized) throws IOException {
    // A probe of Kubernetes cannot read a secret, so it gets the status without the jobs.
    if (!authorized && !path.startsWith("/observe/health/")) {
      return HttpResponse.ofError(
          401, "Send the token as a bearer token, or as the password of any user.");
    }
    return switch (path) {
      case "/" -> readResource("index.html", "text/html");
      case "/page.js" -> readResource("page.js", "text/javascript");
      case "/page.css" -> readResource("page.css", "text/css");
      case "/observe/status" -> HttpResponse.ofJson(200, refreshReports());
      case "/observe/metrics" -> {
        MetricSnapshots snapshots = metrics.collectMetrics(refreshReports());
        yield new HttpResponse(
            200,
            PrometheusTextFormatWriter.CONTENT_TYPE,
            out -> PrometheusTextFormatWriter.create().write(out, snapshots));
      }
      case "/observe/health/live" ->
          buildHealthResponse(true, authorized ? listReports() : List.of());
      case "/observe/health/ready" -> {
        List<JobReport> reports = refreshReports();
        yield buildHealthResponse(
            reports.size() == jobCount && reports.stream().allMatch(JobReport::isReady),
            authorized ? reports : List.of());
      }
      default ->
          HttpResponse.ofError(
              404, "Try /, /observe/metrics, /observe/health/live or /observe/health/ready.");
    };
  }

  private static HttpResponse buildHealthResponse(boolean up, List<JobReport> reports) {
    record Check(
        @JsonProperty("job") String job,
        @JsonProperty("state") JobReport.State state,
        @JsonProperty("why") String reason,
        @JsonProperty("failedTables") @JsonInclude(JsonInclude.Include.NON_EMPTY)
            Map<String, String> failedTables) {}
    record Health(@JsonProperty("status") String status, @JsonProperty("jobs") List<Check> jobs) {}
    List<Check> checks =
        reports.stream()
            .map(job -> new Check(job.job(), job.state(), job.reason(), job.getFailedTables()))
            .toList();
    return HttpResponse.ofJson(up ? 200 : 503, new Health(up ? "UP" : "DOWN", checks));
  }

  private List<JobReport> refreshReports() {
    CompletableFuture.allOf(
            monitors.stream()
                .map(monitor -> monitor.getSampler().refreshStatus())
                .toArray(CompletableFuture<?>[]::new))
        .completeOnTimeout(null, TIMEOUT_MILLIS, TimeUnit.MILLISECONDS)
        .join();
    return listReports();
  }

  private List<JobReport> listReports() {
    return Stream.concat(monitors.stream().map(JobMonitor::buildReport), invalidJobs.stream())
        .sorted(Comparator.comparing(JobReport::job))
        .toList();
  }

  private static HttpResponse readResource(String name, String type) throws IOException {
    try (InputStream stream = requireNonNull(MonitoringServer.class.getResourceAsStream(name))) {
      return HttpResponse.ofText(
          200, type + "; charset=utf-8", new String(stream.readAllBytes(), UTF_8));
    }
  }

  @Override
  public void close() {
    server.stop(0);
  }
}
