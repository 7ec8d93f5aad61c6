package dev.spoor.camel;

import dev.spoor.config.ConfigFiles;
import dev.spoor.config.JobConfig;
import dev.spoor.config.JobFileParser;
import dev.spoor.error.ConfigurationException;
import dev.spoor.model.RowCodec;
import dev.spoor.model.ValueFormatter;
import dev.spoor.runtime.RuntimeSettings;
import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.camel.CamelContext;
import org.apache.camel.impl.DefaultCamelContext;
import org.apache.camel.spi.PropertiesComponent;
import org.apache.camel.spi.PropertiesFunction;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/** Spoor's working directory: {@code application.properties} and {@code routes/}. */
public final class ConfigDirectory {
  static final String RELOAD_PROPERTY = "camel.main.routesReloadEnabled";

  private static final Pattern MISSING = Pattern.compile("Property with key \\[([^]]*)]");
  private static final Pattern PLACEHOLDER_TOKEN = Pattern.compile("\\{\\{|}}|\\n");

  private final Path directory;
  private final String propertiesText;
  private final Properties properties = new Properties();
  private final PlaceholderLimits placeholderLimits = new PlaceholderLimits(properties);
  private @Nullable CamelContext resolver;

  public ConfigDirectory(Path directory) {
    this(directory, readPropertiesFile(directory));
  }

  private ConfigDirectory(Path directory, String propertiesText) {
    this.directory = directory;
    this.propertiesText = propertiesText;
    try {
      properties.load(new StringReader(propertiesText));
      properties.replaceAll((key, value) -> value.toString().strip());
      properties.forEach(
          (key, value) ->
              placeholderLimits.validate("application.properties: " + key, value.toString()));
    } catch (IOException | IllegalArgumentException e) {
      throw new ConfigurationException(
          "application.properties: " + e.getMessage(), "Write each backslash twice.", e);
    }
  }

  private static String readPropertiesFile(Path directory) {
    Path file = directory.resolve("application.properties");
    return Files.exists(file) ? ConfigFiles.readFile(file) : "";
  }

  /** Returns this object, or a new one if {@code application.properties} has changed. */
  public ConfigDirectory reloadProperties() {
    String text = readPropertiesFile(directory);
    return text.equals(propertiesText) ? this : new ConfigDirectory(directory, text);
  }

  /** Whether edits apply to a running process, which they do unless the user turns that off. */
  public boolean isReloadEnabled() {
    return !properties.getProperty(RELOAD_PROPERTY, "").equalsIgnoreCase("false");
  }

  public boolean hasProperty(String property) {
    return properties.containsKey(property);
  }

  public List<Path> listJobFiles() {
    return ConfigFiles.listYamlFiles(directory.resolve("routes/jobs"));
  }

  public List<Path> listRouteFiles() {
    return ConfigFiles.listYamlFiles(directory.resolve("routes"));
  }

  /** Returns each route file by its relative path, in the order of loading. */
  public Map<String, FileVersion> readRouteFiles() {
    Map<String, FileVersion> files = new LinkedHashMap<>();
    listRouteFiles().forEach(file -> files.put("routes/" + file.getFileName(), readVersion(file)));
    return files;
  }

  /** Reads {@code file} and the properties and secret files that it refers to. */
  public FileVersion readVersion(Path file) {
    try {
      return resolveVersion(ConfigFiles.readFile(file));
    } catch (ConfigurationException e) {
      return new FileVersion("", List.of(), String.valueOf(e.getMessage()));
    }
  }

  /** Returns {@code text} with the current values of its properties and secret files. */
  public FileVersion resolveVersion(String text) {
    return new FileVersion(
        text, listPlaceholders(text).stream().map(this::tryResolvePlaceholder).toList(), "");
  }

  /** Lists the outermost placeholders. One that is not closed ends with its line. */
  private static Set<String> listPlaceholders(String text) {
    Set<String> placeholders = new LinkedHashSet<>();
    int depth = 0;
    int start = 0;
    for (Matcher token = PLACEHOLDER_TOKEN.matcher(text); token.find(); ) {
      if (token.group().equals("{{")) {
        start = depth++ == 0 ? token.start() : start;
      } else if (token.group().equals("\n")) {
        depth = 0;
      } else if (depth > 0 && --depth == 0) {
        placeholders.add(text.substring(start, token.end()));
      }
    }
    return placeholders;
  }

  /** A template's parameter, or a placeholder in a comment, need not resolve. */
  private String tryResolvePlaceholder(String placeholder) {
    try {
      return resolvePlaceholders(placeholder);
    } catch (RuntimeException e) {
      return placeholder;
    }
  }

  public JobConfig readJob(Path file) {
    return JobFileParser.parseJob(file, directory, this::resolvePlaceholders);
  }

  /** Parses {@code text}, an earlier version of {@code file}. */
  public JobConfig parseJob(Path file, String text) {
    return JobFileParser.parseJob(file, text, directory, this::resolvePlaceholders);
  }

  /**
   * Returns a hash of all route files and the properties in them, or "" for a job without steps.
   */
  public String computeStepsVersion(JobConfig job) {
    return job.steps().isEmpty() ? "" : computeStepsVersion(job, readRouteFiles());
  }

  String computeStepsVersion(JobConfig job, Map<String, FileVersion> routeFiles) {
    String routes =
        routeFiles.values().stream()
            .map(FileVersion::requireText)
            .collect(Collectors.joining())
            .replace("\r", "");
    return RowCodec.hashText(
        job.steps()
            + routes
            + properties.stringPropertyNames().stream()
                .sorted()
                .filter(key -> routes.contains(key))
                .map(properties::getProperty)
                .toList());
  }

  public RuntimeSettings parseSettings() {
    return RuntimeSettings.parse(properties);
  }

  /**
   * Returns the options that camel-main would set on {@code component}, from the file and then the
   * environment.
   */
  Map<String, String> getComponentOptions(String component) {
    Map<String, String> options = new LinkedHashMap<>();
    Pattern option =
        Pattern.compile(
            "(?i)camel[._]component[._]" + component + "[._](?:configuration[._])?(.+)");
    for (Map<?, ?> settings : List.of(new TreeMap<>(properties), System.getenv())) {
      settings.forEach(
          (key, value) ->
              option
                  .matcher(key.toString())
                  .results()
                  .filter(match -> match.start() == 0)
                  .forEach(
                      match -> options.put(match.group(1), resolvePlaceholders(value.toString()))));
    }
    return options;
  }

  /** Returns the properties for Camel, whose own reload would recreate the jobs' routes. */
  Properties getCamelProperties() {
    Properties copy = new Properties();
    copy.putAll(properties);
    copy.remove(RELOAD_PROPERTY);
    return copy;
  }

  /** Adds {@code {{file:PATH}}}, which returns a mounted secret without its last line break. */
  void addFunctions(PropertiesComponent component) {
    component.addPropertiesFunction(
        new PropertiesFunction() {
          @Override
          public String getName() {
            return "file";
          }

          @Override
          public String apply(String path) {
            return StringUtils.stripEnd(ConfigFiles.readFile(directory.resolve(path)), "\r\n");
          }
        });
  }

  private synchronized String resolvePlaceholders(String text) {
    if (!text.contains("{{")) {
      return text;
    }
    placeholderLimits.validate("The value", text);
    if (resolver == null) {
      resolver = new DefaultCamelContext();
      resolver.getPropertiesComponent().setInitialProperties(properties);
      addFunctions(resolver.getPropertiesComponent());
    }
    return resolvePlaceholders(resolver, text, properties.stringPropertyNames());
  }

  /** Resolves {@code text} in {@code context}. An error suggests one of {@code propertyNames}. */
  public static String resolvePlaceholders(
      CamelContext context, String text, Set<String> propertyNames) {
    try {
      return context.getPropertiesComponent().parseUri(text);
    } catch (IllegalArgumentException e) {
      // Camel's message repeats the whole text, which may hold a password.
      Matcher missing = MISSING.matcher(String.valueOf(e.getMessage()));
      if (!missing.find()) {
        throw new ConfigurationException(
            "A placeholder is not closed, or refers to itself",
            "Write it like {{name}}. In an address's password, write braces as %7B and %7D.");
      }
      throw new ConfigurationException(
          "The property \"" + ValueFormatter.formatForMessage(missing.group(1)) + "\" is not set",
          "Set it in application.properties or the environment."
              + (propertyNames.isEmpty()
                  ? ""
                  : " " + ConfigurationException.suggestName(missing.group(1), propertyNames)));
    }
  }
}
