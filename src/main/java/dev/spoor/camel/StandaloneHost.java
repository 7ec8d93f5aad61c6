package dev.spoor.camel;

import static java.util.Objects.requireNonNull;

import dev.spoor.config.JobConfig;
import dev.spoor.error.RouteException;
import java.util.regex.Pattern;
import org.apache.camel.CamelContext;
import org.apache.camel.Exchange;
import org.apache.camel.builder.DefaultErrorHandlerBuilder;
import org.apache.camel.main.BaseMainSupport;
import org.apache.camel.main.Main;
import org.apache.camel.main.MainListenerSupport;
import org.apache.camel.model.ModelCamelContext;
import org.apache.camel.support.RouteWatcherReloadStrategy;
import org.jspecify.annotations.Nullable;

/** The command line's camel-main, with the route files of a {@link ConfigDirectory}. */
final class StandaloneHost implements CamelHost {
  private final ConfigDirectory configDirectory;
  private final CamelRuntime.Mode mode;
  private final Main main = new Main();
  private volatile @Nullable UserRoutes userRoutes;

  StandaloneHost(ConfigDirectory configDirectory, CamelRuntime.Mode mode) {
    this.configDirectory = configDirectory;
    this.mode = mode;
  }

  @Override
  public ModelCamelContext startContext() {
    main.setDefaultPropertyPlaceholderLocation("false");
    main.setInitialProperties(configDirectory.getCamelProperties());
    main.configure()
        .withName("spoor")
        .withRoutesCollectorEnabled(false)
        .withAutoStartup(mode != CamelRuntime.Mode.DIRECT_ONLY)
        .withShutdownTimeout(5)
        .withAutoConfigurationLogSummary(false)
        .withBasePackageScanEnabled(false);
    // Spoor serves its own health checks, and Camel's would slow the start.
    main.configure().health().withEnabled(false);
    main.addMainListener(
        new MainListenerSupport() {
          @Override
          public void beforeInitialize(BaseMainSupport support) {
            configureContext(support.getCamelContext());
          }

          @Override
          public void afterConfigure(BaseMainSupport support) {
            // The environment can still enable Camel's own reload.
            var watcher = support.getCamelContext().hasService(RouteWatcherReloadStrategy.class);
            if (watcher != null) {
              watcher.setResourceReload((name, resource) -> {});
            }
          }
        });
    main.start();
    ModelCamelContext context = (ModelCamelContext) main.getCamelContext();
    userRoutes = new UserRoutes(context, configDirectory);
    if (mode == CamelRuntime.Mode.DIRECT_ONLY) {
      new RouteLoader(context).startDirectRoutes();
    }
    return context;
  }

  private void configureContext(CamelContext context) {
    context.getRegistry().bind("simple", new ExactSimpleLanguage());
    configDirectory.addFunctions(context.getPropertiesComponent());
    context.setSourceLocationEnabled(true);
    DefaultErrorHandlerBuilder errorHandler = new DefaultErrorHandlerBuilder();
    errorHandler
        .onExceptionOccurred(StandaloneHost::markFailingStep)
        .logStackTrace(false)
        .logExhaustedMessageHistory(false)
        .logger(new SuppressibleErrorLogger());
    context.getCamelContextExtension().setErrorHandlerFactory(errorHandler);
  }

  /** Records the file and the line of the step that has failed first, for the status page. */
  private static void markFailingStep(Exchange exchange) {
    Throwable failure = RouteInvoker.findFailure(exchange);
    String step = exchange.getExchangeExtension().getHistoryNodeSource();
    if (failure != null && step != null && RouteException.findStep(failure).isEmpty()) {
      failure.addSuppressed(new RouteException(formatLocation(step), null));
    }
  }

  /** RouteLoader replaces the dots in a file's name, and Camel counts its lines from 0. */
  private static String formatLocation(String source) {
    return Pattern.compile("(?i)_(ya?ml):(\\d+)$")
        .matcher(source)
        .replaceFirst(match -> ".$1:" + (Integer.parseInt(match.group(2)) + 1));
  }

  UserRoutes getUserRoutes() {
    return requireNonNull(userRoutes);
  }

  @Override
  public CamelContext getUserContext() {
    return main.getCamelContext();
  }

  @Override
  public String computeStepsVersion(JobConfig job) {
    return getUserRoutes().computeStepsVersion(job);
  }

  @Override
  public void stopContext() {
    main.stop();
  }
}
