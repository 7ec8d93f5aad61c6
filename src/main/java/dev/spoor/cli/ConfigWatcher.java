package dev.spoor.cli;

import dev.spoor.camel.CamelRuntime;
import dev.spoor.camel.ConfigDirectory;
import dev.spoor.camel.FileVersion;
import dev.spoor.camel.RouteReloader;
import dev.spoor.context.Futures;
import dev.spoor.error.ConfigurationException;
import dev.spoor.pipeline.ErrorFormatter;
import dev.spoor.runtime.RuntimeSettings;
import java.nio.file.Path;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Applies edits of the working directory to a running process. It compares contents, since file
 * system events miss the symbolic link swap of a ConfigMap, and secrets can be in any directory.
 */
final class ConfigWatcher {
  private static final Logger LOG = LoggerFactory.getLogger(ConfigWatcher.class);
  private static final Duration POLL_INTERVAL = Duration.ofSeconds(1);

  /** A change counts once a second read confirms it, since an editor may truncate a file first. */
  private static final Duration DEBOUNCE_INTERVAL = Duration.ofMillis(300);

  private record Snapshot(
      ConfigDirectory directory,
      Map<String, FileVersion> routeFiles,
      Map<Path, FileVersion> jobFiles) {}

  private final JobSupervisor supervisor;
  private final CamelRuntime camel;
  private final Predicate<Path> jobFilter;
  private ConfigDirectory directory;
  private @Nullable RouteReloader routeReloader;
  private @Nullable Snapshot lastSnapshot;
  private String lastError = "";

  /** It watches the job files that {@code jobFilter} accepts. */
  ConfigWatcher(
      ConfigDirectory directory,
      CamelRuntime camel,
      JobSupervisor supervisor,
      Predicate<Path> jobFilter) {
    this.directory = directory;
    this.camel = camel;
    this.supervisor = supervisor;
    this.jobFilter = jobFilter;
  }

  /** Blocks until {@code stopRequest} is done. */
  void watchFiles(CompletableFuture<Void> stopRequest) {
    Duration delay = POLL_INTERVAL;
    while (!Futures.awaitCompletion(stopRequest, delay)
        && !Thread.currentThread().isInterrupted()) {
      delay = POLL_INTERVAL;
      try {
        Snapshot snapshot = readSnapshot();
        if (snapshot.equals(lastSnapshot)) {
          applySnapshot(snapshot);
        } else {
          lastSnapshot = snapshot;
          delay = DEBOUNCE_INTERVAL;
        }
      } catch (RuntimeException e) {
        reportError(e, "The previous configuration stays in use.");
      }
    }
  }

  private Snapshot readSnapshot() {
    directory = directory.reloadProperties();
    Map<Path, FileVersion> jobFiles = new LinkedHashMap<>();
    directory.listJobFiles().stream()
        .filter(jobFilter)
        .forEach(file -> jobFiles.put(file, directory.readVersion(file)));
    return new Snapshot(directory, directory.readRouteFiles(), jobFiles);
  }

  private void applySnapshot(Snapshot snapshot) {
    RuntimeSettings settings = directory.parseSettings();
    if (routeReloader == null) {
      try {
        routeReloader = camel.createRouteReloader();
      } catch (ConfigurationException e) {
        // Camel did not start, which each job reports.
        return;
      }
    }
    // An edited job may need a new route, so the routes come first.
    Set<String> requiredUris = supervisor.listRequiredUris(snapshot.jobFiles());
    routeReloader
        .reloadRoutes(directory, snapshot.routeFiles(), requiredUris)
        .ifPresentOrElse(
            failure -> reportError(failure, "The previous routes stay in use."), this::clearError);
    supervisor.updateJobs(directory, settings, snapshot.jobFiles());
  }

  private void reportError(RuntimeException failure, String consequence) {
    String message = ErrorFormatter.formatError(failure) + " " + consequence;
    if (!message.equals(lastError)) {
      lastError = message;
      LOG.warn("{}", message);
      supervisor.setSharedError(ErrorFormatter.formatPublicError(failure) + " " + consequence);
    }
  }

  private void clearError() {
    lastError = "";
    supervisor.setSharedError("");
  }
}
