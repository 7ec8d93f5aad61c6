package dev.spoor.cli;

import dev.spoor.context.Clock;
import dev.spoor.model.Json;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.slf4j.ILoggerFactory;
import org.slf4j.event.Level;
import org.slf4j.simple.SimpleServiceProvider;

/** Writes each log event as one JSON object on a line. SLF4J creates it by name. */
public final class JsonLoggerProvider extends SimpleServiceProvider {
  private final ILoggerFactory loggers = RedactingLogger.createFactory(true);

  static void installProvider() {
    RedactingLogger.selectProvider(JsonLoggerProvider.class);
  }

  static String formatEvent(
      Level level, String logger, String message, @Nullable String stackTrace) {
    Map<String, String> event = new LinkedHashMap<>();
    event.put("time", Clock.SYSTEM.now().toString());
    event.put("level", level.toString());
    event.put("logger", logger);
    event.put("message", message);
    if (stackTrace != null) {
      event.put("exception", stackTrace);
    }
    return Json.write(event);
  }

  @Override
  public ILoggerFactory getLoggerFactory() {
    return loggers;
  }
}
