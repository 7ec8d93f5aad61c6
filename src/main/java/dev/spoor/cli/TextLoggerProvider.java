package dev.spoor.cli;

import org.slf4j.ILoggerFactory;
import org.slf4j.simple.SimpleServiceProvider;

/** Writes each log event as redacted text. SLF4J creates it by name. */
public final class TextLoggerProvider extends SimpleServiceProvider {
  private final ILoggerFactory loggers = RedactingLogger.createFactory(false);

  static void installProvider() {
    RedactingLogger.selectProvider(TextLoggerProvider.class);
  }

  @Override
  public ILoggerFactory getLoggerFactory() {
    return loggers;
  }
}
