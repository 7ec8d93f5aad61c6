package dev.spoor.camel.component;

import dev.spoor.camel.ConfigDirectory;
import dev.spoor.config.ComponentJobParser;
import dev.spoor.config.ConfigFiles;
import dev.spoor.config.JobConfig;
import dev.spoor.context.JobContext;
import dev.spoor.error.ConfigurationException;
import dev.spoor.jdbc.ConnectionPool;
import dev.spoor.model.Secrets;
import dev.spoor.runtime.RuntimeSettings;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Properties;
import java.util.Set;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.apache.camel.CamelContext;
import org.apache.camel.spi.Resource;
import org.apache.camel.support.CamelContextHelper;
import org.apache.camel.support.ResourceHelper;
import org.jspecify.annotations.Nullable;

/**
 * Builds the job of an endpoint from its options, its job file and the application's properties.
 */
final class EndpointJobReader {
  private final CamelContext camel;
  private final String name;
  private final SpoorConfiguration configuration;
  private final Path directory = Path.of("").toAbsolutePath();

  EndpointJobReader(SpoorEndpoint endpoint) {
    this.camel = endpoint.getCamelContext();
    this.name = endpoint.getName();
    this.configuration = endpoint.getConfiguration();
  }

  /**
   * Returns the job, which sends to {@code targetUri}. A DataSource is registered in {@code
   * context}.
   */
  JobConfig readJob(String targetUri, JobContext context) throws IOException {
    Map<String, @Nullable Object> options = new HashMap<>();
    options.put("source", resolveSource(context));
    options.put("target", targetUri);
    options.put("tables", parseTables());
    options.put("log", configuration.getLog());
    options.put("history", configuration.getHistory());
    options.put("state", configuration.getState());
    options.put("batch", configuration.getBatch());
    options.put("install", configuration.getInstall());
    options.put("branch", configuration.getBranch());
    options.put("since", configuration.getSince());
    options.put("pulls", configuration.getPulls());
    options.put("steps", configuration.getSteps());
    options.put("afterCommit", configuration.getAfterCommit());
    options.values().removeIf(Objects::isNull);
    ComponentJobParser parser = new ComponentJobParser();
    Resource file = findJobFile();
    if (file != null) {
      try (InputStream in = file.getInputStream()) {
        parser.addFile(
            file.getLocation(),
            ConfigFiles.readText(file.getLocation(), in),
            text ->
                text.contains("{{")
                    ? ConfigDirectory.resolvePlaceholders(camel, text, Set.of())
                    : text);
      }
    }
    return parser.parseJob(name, options, directory);
  }

  /** Reads the {@code spoor.*} properties from wherever the application has its properties. */
  RuntimeSettings readSettings() {
    return RuntimeSettings.parse(
        new Properties() {
          @Override
          public String getProperty(String key, String defaultValue) {
            return camel.getPropertiesComponent().resolveProperty(key).orElse(defaultValue).strip();
          }
        });
  }

  private @Nullable String resolveSource(JobContext context) {
    Object source = configuration.getSource();
    if (source instanceof String text && text.startsWith("#")) {
      source = CamelContextHelper.mandatoryLookup(camel, text.substring(1));
    }
    if (source instanceof DataSource dataSource) {
      return ConnectionPool.registerSource(context, dataSource, directory);
    } else if (source == null || source instanceof String) {
      return (String) source;
    }
    throw new ConfigurationException(
        "the source of spoor:" + name + " is a " + source.getClass().getName(),
        "Give an address, or #NAME of a DataSource.");
  }

  private @Nullable Map<String, Object> parseTables() {
    String tables = configuration.getTables();
    if (tables == null) {
      return null;
    }
    Map<String, Object> rules = new LinkedHashMap<>();
    Stream.of(tables.split(",", -1)).forEach(table -> rules.put(table.strip(), Map.of()));
    return rules;
  }

  private @Nullable Resource findJobFile() {
    String location = configuration.getJobFile();
    List<String> candidates =
        location == null
            ? List.of("routes/jobs/" + name + ".yaml", "routes/jobs/" + name + ".yml")
            : List.of(location);
    Optional<Resource> file =
        candidates.stream()
            .flatMap(
                path ->
                    ResourceHelper.hasScheme(path)
                        ? Stream.of(path)
                        : Stream.of("file:" + path, "classpath:" + path))
            .map(path -> ResourceHelper.resolveResource(camel, path))
            .filter(Resource::exists)
            .findFirst();
    if (file.isEmpty() && location != null) {
      throw new ConfigurationException(
          "the jobFile of spoor:" + name + ", " + Secrets.redactUrls(location) + ", does not exist",
          "Check the path.");
    }
    return file.orElse(null);
  }
}
