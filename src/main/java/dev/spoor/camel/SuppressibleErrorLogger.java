package dev.spoor.camel;

import dev.spoor.model.Secrets;
import java.util.function.Supplier;
import org.apache.camel.LoggingLevel;
import org.apache.camel.spi.CamelLogger;

/**
 * Camel's logger for failed exchanges. It is suppressed for the routes that a job calls, since the
 * job reports their failure itself: once, and not at every retry.
 */
final class SuppressibleErrorLogger extends CamelLogger {
  private static final ThreadLocal<Boolean> SUPPRESSED = ThreadLocal.withInitial(() -> false);

  SuppressibleErrorLogger() {
    super(SuppressibleErrorLogger.class.getName(), LoggingLevel.ERROR);
  }

  static <T> T runSuppressed(Supplier<T> call) {
    SUPPRESSED.set(true);
    try {
      return call.get();
    } finally {
      SUPPRESSED.remove();
    }
  }

  @Override
  public void log(String message) {
    if (!SUPPRESSED.get()) {
      super.log(Secrets.redactUrls(message));
    }
  }
}
