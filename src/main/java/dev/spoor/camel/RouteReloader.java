package dev.spoor.camel;

import dev.spoor.context.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Applies edits of the route files, and restarts the routes of the jobs that they concern. */
public final class RouteReloader {
  private static final Logger LOG = LoggerFactory.getLogger(RouteReloader.class);

  /** A template that fails to start within this time after its edit causes a rollback. */
  private static final Duration ROLLBACK_PERIOD = Duration.ofSeconds(30);

  private record Attempt(Map<String, FileVersion> files, Set<String> requiredUris) {}

  private record Reload(
      UserRoutes.Snapshot previous, Predicate<String> templateIds, Instant time) {}

  private final CamelRuntime runtime;
  private final UserRoutes routes;
  private final Clock clock;
  private @Nullable Reload lastReload;
  private @Nullable Attempt lastAttempt;
  private @Nullable RuntimeException lastFailure;

  RouteReloader(CamelRuntime runtime, UserRoutes routes, Clock clock) {
    this.runtime = runtime;
    this.routes = routes;
    this.clock = clock;
  }

  /**
   * Loads {@code files} unless they are loaded or were rejected already.
   *
   * @param requiredUris the endpoints that jobs call, whose routes an edit must not remove
   * @return why the previous routes stay in use, if they do
   */
  public Optional<RuntimeException> reloadRoutes(
      ConfigDirectory directory, Map<String, FileVersion> files, Set<String> requiredUris) {
    synchronized (runtime) {
      rollBackFailedTemplate();
      Attempt attempt = new Attempt(files, requiredUris);
      UserRoutes.Snapshot previous = routes.getSnapshot();
      if (files.equals(previous.files())) {
        lastFailure = null;
      } else if (!attempt.equals(lastAttempt)) {
        try {
          var templateIds = replaceFiles(new UserRoutes.Snapshot(directory, files), requiredUris);
          lastReload = new Reload(previous, templateIds, clock.now());
          lastFailure = null;
          LOG.info("reloaded the routes");
        } catch (RuntimeException e) {
          lastFailure = e;
        }
      }
      lastAttempt = attempt;
      return Optional.ofNullable(lastFailure);
    }
  }

  /** Camel finds most errors in a template only when a job instantiates it. */
  private void rollBackFailedTemplate() {
    Reload reload = lastReload;
    runtime
        .drainTemplateFailures()
        .forEach(
            (templateId, failure) -> {
              if (reload != null
                  && lastReload != null
                  && reload.templateIds().test(templateId)
                  && clock.now().isBefore(reload.time().plus(ROLLBACK_PERIOD))) {
                lastReload = null;
                lastFailure = failure;
                replaceFiles(reload.previous(), Set.of());
              }
            });
  }

  /** Each invalidated job creates its routes again, once the runtime's monitor is released. */
  private Predicate<String> replaceFiles(UserRoutes.Snapshot next, Set<String> requiredUris) {
    // The steps version covers all route files, and no batch may meet two versions.
    runtime.invalidateJobRoutes((job, templateIds) -> !job.steps().isEmpty());
    Predicate<String> isOutdated = routes.replaceFiles(next, requiredUris);
    runtime.invalidateJobRoutes((job, templateIds) -> templateIds.stream().anyMatch(isOutdated));
    return isOutdated;
  }
}
