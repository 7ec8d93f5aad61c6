package dev.spoor.monitoring;

import dev.spoor.context.Clock;
import dev.spoor.error.ConfigurationException;
import dev.spoor.pipeline.ErrorFormatter;
import java.time.Duration;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A value from files that are rotated while the process runs. It keeps its last valid version. */
final class ReloadingSecret<T> implements Supplier<T> {
  private static final Logger LOG = LoggerFactory.getLogger(ReloadingSecret.class);
  private static final Duration RELOAD_INTERVAL = Duration.ofSeconds(1);

  private final Clock clock;
  private final Supplier<T> loader;
  private T value;
  private long loadedNanos;
  private String lastError = "";

  /** Throws the {@link ConfigurationException} of {@code loader} for the first version only. */
  ReloadingSecret(Clock clock, Supplier<T> loader) {
    this.clock = clock;
    this.loader = loader;
    this.value = loader.get();
    this.loadedNanos = clock.nanoTime();
  }

  @Override
  public synchronized T get() {
    if (clock.nanoTime() - loadedNanos >= RELOAD_INTERVAL.toNanos()) {
      loadedNanos = clock.nanoTime();
      try {
        value = loader.get();
        lastError = "";
      } catch (ConfigurationException e) {
        String error = ErrorFormatter.formatError(e);
        if (!error.equals(lastError)) {
          lastError = error;
          LOG.warn("{} The previous version stays in use.", error);
        }
      }
    }
    return value;
  }
}
