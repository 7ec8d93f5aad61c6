package dev.spoor.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.spoor.error.ConfigurationException;
import dev.spoor.model.Json;
import dev.spoor.model.Secrets;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.camel.impl.DefaultCamelContext;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;
import org.springframework.util.FileSystemUtils;

/** Downloads jars with the user's {@code mvn}, so that its mirrors, proxies and logins apply. */
final class MavenResolver implements AutoCloseable {
  private static final String GOAL =
      "org.apache.maven.plugins:maven-dependency-plugin:3.11.0:copy-dependencies";
  private static final Pattern NAME = Pattern.compile("[\\w+-]{1,100}");
  private static final Pattern COORDINATES = Pattern.compile("([\\w.-]{1,200}:){2}[\\w.+-]{1,100}");
  private static final String POM =
      """
      <project>
        <modelVersion>4.0.0</modelVersion>
        <groupId>dev.spoor</groupId><artifactId>lib</artifactId><version>1</version>
        <dependencies>%s</dependencies>
      </project>
      """;
  private static final String DEPENDENCY =
      "<dependency><groupId>%s</groupId><artifactId>%s</artifactId><version>%s</version></dependency>";

  private final @Nullable Path settings;
  private final Path workDirectory = Files.createTempDirectory("spoor-add");
  private final String camelVersion = new DefaultCamelContext(false).getVersion();

  /** With null {@code settings}, Maven uses its default file. */
  MavenResolver(@Nullable Path settings) throws IOException {
    this.settings = settings;
  }

  /**
   * Returns the jars of {@code names} and of their dependencies, which last until {@link #close}.
   */
  List<Path> resolveComponents(List<String> names) throws IOException {
    List<String> stripped =
        names.stream().map(name -> StringUtils.stripEnd(name.strip(), ":")).toList();
    List<String> coordinates = stripped.stream().map(this::toCoordinates).toList();
    try {
      return resolveJars(coordinates);
    } catch (ConfigurationException e) {
      if (stripped.stream().noneMatch(NAME.asMatchPredicate())) {
        throw e;
      }
      // Some schemes are not their artifact's name: smtp is in camel-mail.
      Path catalog;
      try {
        catalog =
            resolveJars(List.of(toCoordinates("catalog"))).stream()
                .filter(jar -> jar.endsWith("camel-catalog-" + camelVersion + ".jar"))
                .findFirst()
                .orElseThrow();
      } catch (ConfigurationException unavailable) {
        throw e;
      }
      try (JarFile jar = new JarFile(catalog.toFile())) {
        List<String> artifacts = new ArrayList<>();
        for (String name : stripped) {
          artifacts.add(toCoordinates(name.contains(":") ? name : findArtifact(jar, name)));
        }
        return resolveJars(artifacts);
      }
    }
  }

  private String toCoordinates(String name) {
    if (COORDINATES.matcher(name).matches()) {
      return name;
    } else if (!NAME.matcher(name).matches()) {
      // The text may be an endpoint's URI, with a password.
      throw new ConfigurationException(
          "an argument is neither a component's name nor GROUP:ARTIFACT:VERSION",
          "Try: spoor add paho-mqtt5");
    }
    return "org.apache.camel:camel-" + normalizeName(name) + ":" + camelVersion;
  }

  private static String normalizeName(String name) {
    return name.toLowerCase(Locale.ROOT).replaceFirst("^camel-", "");
  }

  private static String findArtifact(JarFile catalog, String name) throws IOException {
    Map<String, JarEntry> entries = new HashMap<>();
    Pattern model =
        Pattern.compile(
            "org/apache/camel/catalog/(?:components|dataformats|languages|others)/(.+)\\.json");
    for (JarEntry entry : catalog.stream().toList()) {
      Matcher matcher = model.matcher(entry.getName());
      if (matcher.matches()) {
        entries.putIfAbsent(normalizeName(matcher.group(1)), entry);
      }
    }
    JarEntry entry = entries.get(normalizeName(name));
    if (entry == null) {
      throw new ConfigurationException(
          "Camel has no component \"" + name + "\"",
          ConfigurationException.suggestName(name, entries.keySet()));
    }
    return Json.parse(new String(catalog.getInputStream(entry).readAllBytes(), UTF_8))
        .findPath("artifactId")
        .asText();
  }

  private List<Path> resolveJars(List<String> coordinates) throws IOException {
    Path project = Files.createTempDirectory(workDirectory, "project");
    String dependencies =
        coordinates.stream()
            .distinct()
            .map(each -> DEPENDENCY.formatted((Object[]) each.split(":", -1)))
            .collect(joining());
    Files.writeString(project.resolve("pom.xml"), POM.formatted(dependencies));
    List<String> command =
        new ArrayList<>(
            List.of(
                "mvn",
                "-B",
                "-q",
                GOAL,
                "-DincludeScope=runtime",
                "-DoutputDirectory=" + project.resolve("lib")));
    if (settings != null) {
      command.addAll(List.of("--settings", settings.toString()));
    }
    Path log = project.resolve("maven.log");
    Process process;
    try {
      process =
          new ProcessBuilder(command)
              .directory(project.toFile())
              .redirectErrorStream(true)
              .redirectOutput(log.toFile())
              .start();
    } catch (IOException e) {
      throw new ConfigurationException(
          "cannot run mvn", "Install Apache Maven, and put it on the PATH.", e);
    }
    if (process.onExit().join().exitValue() != 0) {
      throw new ConfigurationException(
          "Maven could not download " + String.join(", ", coordinates) + ": " + readFirstError(log),
          "Check the name, and the mirrors and proxies in Maven's settings.");
    }
    return listJars(project.resolve("lib"));
  }

  private static String readFirstError(Path log) throws IOException {
    String output = new String(Files.readAllBytes(log), UTF_8).replaceAll("\\e\\[[\\d;]*m", "");
    String error = StringUtils.substringAfter(output, "[ERROR]");
    String line = (error.isBlank() ? output : error).strip().lines().findFirst().orElse("");
    return StringUtils.abbreviate(Secrets.redactUrls(line.replace(" -> [Help 1]", "")), 1000);
  }

  /** Lists the jars in {@code directory}, which need not exist. */
  static List<Path> listJars(Path directory) throws IOException {
    if (!Files.isDirectory(directory)) {
      return List.of();
    }
    try (Stream<Path> files = Files.list(directory)) {
      return files.filter(file -> file.toString().endsWith(".jar")).sorted().toList();
    }
  }

  @Override
  public void close() throws IOException {
    FileSystemUtils.deleteRecursively(workDirectory);
  }
}
