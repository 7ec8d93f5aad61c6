package dev.spoor.camel;

import static java.util.Objects.requireNonNull;

import dev.spoor.config.EndpointConfig;
import dev.spoor.config.JobConfig;
import dev.spoor.error.ConfigurationException;
import dev.spoor.model.RowCodec;
import dev.spoor.pipeline.ErrorFormatter;
import dev.spoor.pipeline.JobPlanner;
import dev.spoor.pipeline.RowTransform;
import dev.spoor.runtime.JobPoller;
import dev.spoor.runtime.JobRoute;
import dev.spoor.sink.endpoint.EndpointSink;
import dev.spoor.sink.endpoint.EventTransport;
import dev.spoor.sink.search.SearchSink;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.apache.camel.Endpoint;
import org.apache.camel.RuntimeCamelException;
import org.apache.camel.builder.TemplatedRouteBuilder;
import org.apache.camel.model.ModelCamelContext;
import org.apache.camel.model.RouteDefinition;
import org.apache.camel.model.RouteTemplateDefinition;
import org.jspecify.annotations.Nullable;

/**
 * The instances of a job's templates, with their beans. The routes' ids are {@code spoor-job-NAME},
 * {@code spoor-batches-NAME} and {@code spoor-bulk-NAME}.
 */
final class CamelJobRoute implements JobRoute {
  static final String ROUTE_ID_PATTERN = "spoor-(job|batches|bulk)-.*";

  private final CamelRuntime runtime;
  private final ModelCamelContext context;
  private final JobPlanner planner;
  private final @Nullable SearchSink elasticsearchSink;
  private final String name;

  /** Unique, since Camel caches endpoints and expressions by the bean names in them. */
  private final String beanSuffix;

  private final CompletableFuture<Void> invalidation = new CompletableFuture<>();
  private final Optional<Endpoint> afterCommit;
  private final RowTransform transform;
  private final Deque<AutoCloseable> cleanups = new ArrayDeque<>();
  private volatile @Nullable JobPollScheduler scheduler;

  CamelJobRoute(
      CamelRuntime runtime,
      JobPlanner planner,
      @Nullable SearchSink elasticsearchSink,
      int sequenceNumber) {
    JobConfig job = planner.getJob();
    runtime.validateTarget(job);
    this.runtime = runtime;
    this.context = runtime.getContext();
    this.planner = planner;
    this.elasticsearchSink = elasticsearchSink;
    this.name =
        job.name().matches("[\\w-]+")
            ? job.name()
            : job.name().replaceAll("[^\\w-]", "_")
                + "_"
                + RowCodec.hashText(job.name()).substring(0, 6);
    this.beanSuffix = "-spoor" + sequenceNumber + "x";
    this.afterCommit =
        job.afterCommit().isEmpty()
            ? Optional.empty()
            : Optional.of(
                new RouteInvoker(runtime, job, "afterCommit", job.afterCommit(), invalidation));
    this.transform = runtime.createTransform(job, invalidation);
  }

  @Override
  public void start(JobPoller poller, @Nullable Supplier<Duration> task) {
    synchronized (runtime) {
      if (invalidation.isDone()) {
        return;
      }
      cleanups.push(() -> context.removeEndpoints(".*" + beanSuffix + ".*"));
      if (elasticsearchSink != null) {
        startBulkRoute(elasticsearchSink);
      }
      if (planner.getSink() instanceof EndpointSink sink && sink.needsCamelTransport()) {
        sink.setTransport(createTransport(sink.getEndpoint()));
      }
      JobPollScheduler pollScheduler = new JobPollScheduler("spoor-job-" + name, task);
      scheduler = pollScheduler;
      Map<String, Object> parameters = new HashMap<>();
      PullPolicy policy = new PullPolicy(poller);
      bindBean(parameters, "pull", policy);
      bindBean(parameters, "log", planner.getSource().getTemplateBean());
      bindBean(parameters, "poller", pollScheduler);
      bindBean(parameters, "acknowledger", new AcknowledgingProcessingStrategy(poller));
      if (planner.getJob().source().isKafka()) {
        parameters.put("kafka", addComponent("kafka", KafkaPullComponent.createComponent(planner)));
      } else {
        bindBean(
            parameters, "source", TemplateDataSources.wrapPool(JobPoller.getSourcePool(planner)));
      }
      bindBean(parameters, "target", TemplateDataSources.wrapTransaction(policy::getStream));
      parameters.put("batches", "spoor-batches-" + name);
      String templateId = planner.getSource().getTemplateId();
      if (hasBatchesParameter(runtime.loadTemplate(templateId))) {
        String jobTemplateId = "batches-" + planner.getJob().name();
        boolean hasJobTemplate = context.getRouteTemplateDefinition(jobTemplateId) != null;
        startRoute(hasJobTemplate ? jobTemplateId : "batches", "spoor-batches-" + name, parameters);
      }
      planner
          .getSource()
          .getTemplateParameters()
          .forEach(
              (key, value) -> parameters.put(key, value.replace("{{log}}", "log" + beanSuffix)));
      startRoute(templateId, "spoor-job-" + name, parameters);
      if (!pollScheduler.hasConsumer()) {
        throw new ConfigurationException(
            "the route template does not use its scheduler",
            "Give its consumer scheduler: \"#{{poller}}\".");
      }
    }
  }

  /** A template without the parameter has a split of its own. */
  private static boolean hasBatchesParameter(RouteTemplateDefinition template) {
    return Optional.ofNullable(template.getTemplateParameters()).orElse(List.of()).stream()
        .anyMatch(parameter -> parameter.getName().equals("batches"));
  }

  private EventTransport createTransport(EndpointConfig endpoint) {
    var resolver = new EndpointResolver(context, planner.getJob());

    if (!endpoint.getScheme().equals("kafka")) {
      return new ExchangeTransport(runtime.getProducer(), resolver, invalidation);
    }
    var transport = new KafkaTransport(resolver, planner.getContext().getExecutor());
    cleanups.push(transport);
    return transport;
  }

  private void startBulkRoute(SearchSink sink) {
    String componentName =
        addComponent("elasticsearch", new SharedClientComponent(sink.getClient().getRestClient()));
    String routeId = "spoor-bulk-" + name;
    startRoute(
        CamelBulkTransport.TEMPLATE_ID,
        routeId,
        Map.of("bulk", routeId, "elasticsearch", componentName));
    sink.setTransport(
        new CamelBulkTransport(runtime.getProducer(), "direct:" + routeId, sink.getClient()));
  }

  /** Returns the name under which the job's own {@code component} is added. */
  private String addComponent(String scheme, org.apache.camel.Component component) {
    String componentName = scheme + beanSuffix;
    context.addComponent(componentName, component);
    cleanups.push(() -> context.removeComponent(componentName));
    return componentName;
  }

  private void bindBean(Map<String, Object> parameters, String parameterName, Object bean) {
    String beanName = parameterName + beanSuffix;
    context.getRegistry().bind(beanName, bean);
    cleanups.push(() -> context.getRegistry().unbind(beanName));
    parameters.put(parameterName, beanName);
  }

  private void startRoute(String templateId, String routeId, Map<String, Object> parameters) {
    runtime.loadTemplate(templateId);
    cleanups.push(() -> removeRoute(routeId));
    try {
      TemplatedRouteBuilder.builder(context, templateId)
          .routeId(routeId)
          .parameters(parameters)
          .add();
      context.getRouteController().startRoute(routeId);
    } catch (Exception e) {
      // Without the suffix, each retry has the same message, which is then logged only once.
      String reason = ErrorFormatter.formatRootCause(e).replace(beanSuffix, "");
      throw runtime.recordTemplateFailure(
          templateId,
          new ConfigurationException(
              "the route template " + templateId + " does not work: " + reason,
              "Fix it, or delete it from routes/ to use the built-in one.",
              e));
    }
  }

  private void removeRoute(String routeId) throws Exception {
    RouteDefinition definition = context.getRouteDefinition(routeId);
    if (definition != null) {
      context.removeRouteDefinition(definition);
    }
  }

  @Override
  public RowTransform getTransform() {
    return transform;
  }

  @Override
  public Optional<Endpoint> getAfterCommitEndpoint() {
    return afterCommit;
  }

  @Override
  public Optional<Throwable> pollConsumer() {
    return requireNonNull(scheduler).pollConsumer();
  }

  @Override
  public Duration getDelay() {
    return requireNonNull(scheduler).getDelay();
  }

  @Override
  public void allowWakeUp(Duration minDelay) {
    requireNonNull(scheduler).allowWakeUp(minDelay);
  }

  @Override
  public boolean isPaused() {
    JobPollScheduler current = scheduler;
    return current != null && current.isPaused() && !invalidation.isDone();
  }

  @Override
  public CompletableFuture<Void> getInvalidation() {
    return invalidation;
  }

  @Override
  public void close() {
    invalidation.complete(null);
    synchronized (runtime) {
      try {
        while (!cleanups.isEmpty()) {
          cleanups.pop().close();
        }
      } catch (Exception e) {
        throw RuntimeCamelException.wrapRuntimeException(e);
      }
    }
  }
}
