package dev.spoor.cli;

import static java.util.Objects.requireNonNull;

import dev.spoor.model.Secrets;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Properties;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.jspecify.annotations.Nullable;
import org.slf4j.ILoggerFactory;
import org.slf4j.Logger;
import org.slf4j.Marker;
import org.slf4j.event.Level;
import org.slf4j.helpers.MessageFormatter;
import org.slf4j.simple.SimpleLogger;
import org.slf4j.simple.SimpleLoggerFactory;

/** Writes log events as text or JSON, without the tokens of the URLs that libraries repeat. */
final class RedactingLogger extends SimpleLogger {
  private static final long serialVersionUID = 1;

  private final boolean json;

  private RedactingLogger(String name, boolean json) {
    super(name);
    this.json = json;
  }

  static ILoggerFactory createFactory(boolean json) {
    return new SimpleLoggerFactory() {
      @Override
      protected Logger createLogger(String loggerName) {
        return new RedactingLogger(loggerName, json);
      }
    };
  }

  /** Has an effect only before the first logger is created. */
  static void selectProvider(Class<?> provider) {
    System.setProperty("slf4j.provider", provider.getName());
    System.setProperty("slf4j.internal.verbosity", "WARN");
    // At the jar's root, the file would also configure the applications that use the component.
    try (InputStream in = requireNonNull(provider.getResourceAsStream("simplelogger.properties"))) {
      Properties defaults = new Properties();
      defaults.load(in);
      defaults.forEach(System.getProperties()::putIfAbsent);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  protected void handleNormalizedLoggingCall(
      Level level, Marker marker, String pattern, Object[] values, @Nullable Throwable failure) {
    String message = String.valueOf(MessageFormatter.basicArrayFormat(pattern, values));
    // Spoor redacts its own messages, and what a user's route logs below WARN is the user's data.
    if (name.startsWith("org.")
        || (!name.startsWith("dev.spoor.") && level.toInt() >= Level.WARN.toInt())) {
      message = Secrets.redactUrls(message);
    }
    String stackTrace =
        failure == null ? null : Secrets.redactUrls(ExceptionUtils.getStackTrace(failure).strip());
    if (json) {
      System.err.println(JsonLoggerProvider.formatEvent(level, name, message, stackTrace));
    } else {
      String text = stackTrace == null ? message : message + "\n" + stackTrace;
      super.handleNormalizedLoggingCall(level, marker, "{}", new Object[] {text}, null);
    }
  }
}
