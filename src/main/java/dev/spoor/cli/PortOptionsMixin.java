package dev.spoor.cli;

import static java.util.Objects.requireNonNullElse;

import dev.spoor.error.ConfigurationException;
import dev.spoor.monitoring.PortSettings;
import java.nio.file.Path;
import java.util.Optional;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The command-line options of the monitoring server. */
final class PortOptionsMixin {
  @Option(
      names = "--port",
      paramLabel = "N",
      description = "Serve a status page, health and metrics, and outlast an outage at the start.")
  private @Nullable Integer port;

  @Option(
      names = "--bind",
      paramLabel = "ADDRESS",
      description = "Where --port listens. By default 127.0.0.1; 0.0.0.0 is everywhere.")
  private @Nullable String bind;

  @Option(
      names = "--token-file",
      paramLabel = "FILE",
      description = "Require the token in this file on --port. Health probes need none.")
  private @Nullable Path tokenFile;

  @Option(
      names = "--tls-cert",
      paramLabel = "FILE",
      description = "Serve --port over TLS, with this PEM certificate chain.")
  private @Nullable Path certificateFile;

  @Option(
      names = "--tls-key",
      paramLabel = "FILE",
      description = "The PEM private key, if the file of --tls-cert lacks it.")
  private @Nullable Path keyFile;

  /** Returns empty without {@code --port}. Paths are relative to {@code directory}. */
  Optional<PortSettings> toSettings(Path directory) {
    requireOption("--tls-key", keyFile, "--tls-cert FILE", certificateFile);
    requireOption("--tls-cert", certificateFile, "--port 8080", port);
    requireOption("--token-file", tokenFile, "--port 8080", port);
    requireOption("--bind", bind, "--port 8080", port);
    return Optional.ofNullable(port)
        .map(
            number ->
                new PortSettings(
                    requireNonNullElse(bind, "127.0.0.1"),
                    number,
                    resolveFile(directory, tokenFile),
                    resolveFile(directory, certificateFile),
                    resolveFile(directory, keyFile)));
  }

  private static void requireOption(
      String name, @Nullable Object value, String example, @Nullable Object requiredValue) {
    if (value != null && requiredValue == null) {
      throw new ConfigurationException(
          name + " needs a " + StringUtils.substringBefore(example, ' '), "Add " + example + ".");
    }
  }

  private static @Nullable Path resolveFile(Path directory, @Nullable Path file) {
    return file == null ? null : directory.resolve(file);
  }
}
