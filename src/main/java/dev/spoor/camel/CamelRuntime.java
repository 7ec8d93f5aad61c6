package dev.spoor.camel;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.spoor.config.EndpointConfig;
import dev.spoor.config.JobConfig;
import dev.spoor.context.Clock;
import dev.spoor.context.JobContext;
import dev.spoor.error.ConfigurationException;
import dev.spoor.pipeline.ErrorFormatter;
import dev.spoor.pipeline.JobPlanner;
import dev.spoor.pipeline.RowTransform;
import dev.spoor.runtime.JobRoute;
import dev.spoor.sink.search.SearchSink;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.function.BiPredicate;
import org.apache.camel.CamelContext;
import org.apache.camel.ProducerTemplate;
import org.apache.camel.model.ModelCamelContext;
import org.apache.camel.model.RouteTemplateDefinition;
import org.apache.camel.support.service.ServiceHelper;

/**
 * A running Camel context with spoor's templates. Routes are added and removed under this object's
 * monitor, which a poll must therefore never need.
 */
public final class CamelRuntime implements AutoCloseable {
  public static final List<String> TEMPLATE_IDS =
      List.of(
          "queue",
          "ledger",
          "commits",
          "wal",
          "binlog",
          "kafka",
          "batches",
          CamelBulkTransport.TEMPLATE_ID);

  /** Which of the user's routes run. */
  public enum Mode {
    /** Only those that start at a {@code direct:} endpoint. */
    DIRECT_ONLY,
    ALL
  }

  private record ActiveRoute(JobRoute route, JobConfig job, List<String> templateIds) {}

  private final CamelHost host;
  private final Clock clock;
  private final CompletableFuture<ModelCamelContext> startup;
  private final List<ActiveRoute> activeRoutes = new ArrayList<>();
  private final Map<String, ConfigurationException> templateFailures = new HashMap<>();
  private final Map<CamelContext, ProducerTemplate> producers = new ConcurrentHashMap<>();
  private int jobRouteCount;

  /** Starts camel-main in the background, while the caller connects to its databases. */
  public CamelRuntime(ConfigDirectory configDirectory, JobContext context, Mode mode) {
    this(new StandaloneHost(configDirectory, mode), context);
  }

  /**
   * Starts a private context in the background, for jobs that call the routes of {@code
   * application}.
   */
  public CamelRuntime(CamelContext application, JobContext context) {
    this(new EmbeddedHost(application), context);
  }

  private CamelRuntime(CamelHost host, JobContext context) {
    this.host = host;
    this.clock = context.getClock();
    this.startup = CompletableFuture.supplyAsync(() -> startCamel(host), context.getExecutor());
  }

  private static ModelCamelContext startCamel(CamelHost host) {
    RouteLoader loader = new RouteLoader(host.startContext());
    LogEndpoint.addComponent(loader.context());
    // Most jobs need these two, which load while the jobs connect.
    loader.loadTemplate("queue");
    loader.loadTemplate("batches");
    return loader.context();
  }

  /** Returns the text of a built-in file, such as {@code queue.yaml}. */
  public static String readBuiltInFile(String fileName) {
    try (InputStream in =
        requireNonNull(CamelRuntime.class.getResourceAsStream("/dev/spoor/routes/" + fileName))) {
      return new String(in.readAllBytes(), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Waits until Camel has started. */
  public ModelCamelContext getContext() {
    try {
      return startup.join();
    } catch (CompletionException e) {
      throw e.getCause() instanceof ConfigurationException cause
          ? cause
          : new ConfigurationException(
              "Camel did not start: " + ErrorFormatter.formatRootCause(e),
              "Check the camel.* lines of application.properties.",
              e);
    }
  }

  /** Returns the routes of {@code planner}'s job, which are not started yet. */
  public JobRoute createJobRoute(JobPlanner planner) {
    // This may ask the server, so it must not hold the monitor.
    SearchSink elasticsearchSink =
        planner.getSink() instanceof SearchSink sink && sink.getClient().isElasticsearch()
            ? sink
            : null;
    synchronized (this) {
      JobRoute route = new CamelJobRoute(this, planner, elasticsearchSink, ++jobRouteCount);
      JobConfig job = planner.getJob();
      List<String> templateIds =
          new ArrayList<>(List.of(planner.getSource().getTemplateId(), "batches-" + job.name()));
      if (getContext().getRouteTemplateDefinition("batches-" + job.name()) == null) {
        templateIds.add("batches");
      }
      if (elasticsearchSink != null) {
        templateIds.add(CamelBulkTransport.TEMPLATE_ID);
      }
      activeRoutes.removeIf(active -> active.route().getInvalidation().isDone());
      activeRoutes.add(new ActiveRoute(route, job, templateIds));
      return route;
    }
  }

  /** Returns the {@code steps} of {@code job}, which fail once {@code invalidation} is done. */
  public RowTransform createTransform(JobConfig job, Future<?> invalidation) {
    if (job.steps().isEmpty()) {
      return RowTransform.NONE;
    }
    RouteInvoker invoker = new RouteInvoker(this, job, "steps", job.steps(), invalidation);
    return new RouteRowTransform(invoker, computeStepsVersion(job));
  }

  /** Returns the version of the loaded {@code steps} of {@code job}, or "" if it has none. */
  public String computeStepsVersion(JobConfig job) {
    if (job.steps().isEmpty()) {
      return "";
    }
    getContext();
    return host.computeStepsVersion(job);
  }

  /** Throws if the endpoint that is {@code job}'s target cannot be used. It sends nothing. */
  void validateTarget(JobConfig job) {
    EndpointConfig target = job.target().endpoint().orElse(null);
    if (target == null || target.getScheme().equals("file")) {
      return;
    }
    EndpointResolver resolver = new EndpointResolver(getContext(), job);
    resolver.validateEndpoint();
    // The target of an application's job is a RouteBridge, which is no route.
    if (target.getScheme().equals("direct")
        && host instanceof StandaloneHost
        && !target.uri().contains(EndpointConfig.TABLE_PLACEHOLDER)
        && !RouteInvoker.listDirectUris(getContext())
            .contains(RouteInvoker.normalizeUri(target.uri()))) {
      throw resolver.createConfigurationError("has no route in routes/");
    }
  }

  /**
   * Returns the error in the URI of {@code job}'s target. A {@code direct:} route is not checked,
   * since it may be in the user's own application.
   */
  public static Optional<String> findTargetError(
      ConfigDirectory directory, JobContext context, JobConfig job) {
    if (job.target()
        .endpoint()
        .filter(target -> !target.getScheme().matches("file|direct"))
        .isEmpty()) {
      return Optional.empty();
    }
    try (CamelRuntime runtime = new CamelRuntime(directory, context, Mode.DIRECT_ONLY)) {
      runtime.validateTarget(job);
      return Optional.empty();
    } catch (ConfigurationException e) {
      return Optional.of(ErrorFormatter.formatError(e));
    }
  }

  /** Waits until Camel has started. Only a runtime with a {@link ConfigDirectory} can reload. */
  public RouteReloader createRouteReloader() {
    getContext();
    return new RouteReloader(this, ((StandaloneHost) host).getUserRoutes(), clock);
  }

  /** Returns a producer for the context of the templates. */
  ProducerTemplate getProducer() {
    return producers.computeIfAbsent(getContext(), CamelContext::createProducerTemplate);
  }

  /** Returns a producer for the context of the user's routes. */
  ProducerTemplate getUserProducer() {
    getContext();
    return producers.computeIfAbsent(host.getUserContext(), CamelContext::createProducerTemplate);
  }

  RouteTemplateDefinition loadTemplate(String id) {
    return new RouteLoader(getContext()).loadTemplate(id);
  }

  /**
   * Records that a job could not instantiate the template {@code id}, and returns {@code failure}.
   */
  synchronized ConfigurationException recordTemplateFailure(
      String id, ConfigurationException failure) {
    templateFailures.put(id, failure);
    return failure;
  }

  /** Returns the failures since the last call, by template id. */
  synchronized Map<String, ConfigurationException> drainTemplateFailures() {
    Map<String, ConfigurationException> failures = Map.copyOf(templateFailures);
    templateFailures.clear();
    return failures;
  }

  /** {@code condition} is tested with each job and the ids of the templates that apply to it. */
  synchronized void invalidateJobRoutes(BiPredicate<JobConfig, List<String>> condition) {
    activeRoutes.stream()
        .filter(active -> condition.test(active.job(), active.templateIds()))
        .forEach(active -> active.route().getInvalidation().complete(null));
  }

  @Override
  public synchronized void close() {
    startup.handle((context, failure) -> true).join();
    ServiceHelper.stopService(producers.values());
    host.stopContext();
  }
}
