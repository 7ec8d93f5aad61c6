package dev.spoor.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.stream.Stream;

/**
 * The search servers that tests run on, from their vendors' Maven archives. Each starts when it is
 * first needed. SPOOR_TEST_ELASTICSEARCH_PORT and SPOOR_TEST_OPENSEARCH_PORT name disposable
 * servers on loopback to use instead, such as those of other major versions.
 */
@SuppressWarnings("ImmutableEnumChecker")
public enum SearchServer {
  ELASTICSEARCH("8.19.21", "ES"),
  OPENSEARCH("2.19.6", "OPENSEARCH");

  static final HttpClient HTTP =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

  private final String version;
  private final String variablePrefix;
  private int port;

  SearchServer(String version, String variablePrefix) {
    this.version = version;
    this.variablePrefix = variablePrefix;
  }

  /** Returns a fixture with a unique index prefix. */
  public IndexFixture createIndexes() {
    return new IndexFixture(getPort());
  }

  public synchronized int getPort() {
    if (port == 0) {
      String configuredPort = System.getenv("SPOOR_TEST_" + name() + "_PORT");
      port = configuredPort != null ? Integer.parseInt(configuredPort) : startUnsecuredServer();
    }
    return port;
  }

  private int startUnsecuredServer() {
    ServerProcess server = extractInstallation();
    HttpRequest health =
        HttpRequest.newBuilder(
                URI.create(
                    "http://127.0.0.1:"
                        + server.port()
                        + "/_cluster/health?wait_for_status=yellow"))
            .build();
    startServer(
        server,
        () -> HTTP.send(health, HttpResponse.BodyHandlers.discarding()).statusCode() == 200,
        this == ELASTICSEARCH ? List.of("xpack.security.enabled=false") : List.of());
    return server.port();
  }

  /** Extracts a new installation into {@link #getHomeDirectoryName}. */
  public ServerProcess extractInstallation() {
    ServerProcess server = ServerProcess.allocateServer(toString());
    Path zip = server.directory().resolve(getHomeDirectoryName() + ".zip");
    try {
      Process maven =
          new ProcessBuilder(
                  "mvn",
                  "-B",
                  "-q",
                  "dependency:copy",
                  "-DoutputDirectory=" + server.directory(),
                  "-Dartifact=org.%1$s.distribution.integ-test-zip:%1$s:%2$s:zip"
                      .formatted(this, version))
              .redirectErrorStream(true)
              .start();
      String output = new String(maven.getInputStream().readAllBytes(), UTF_8);
      assertThat(zip).as("the zip of " + this + ", after:\n" + output).exists();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    server.runCommand("unzip", "-q", zip.toString());
    server.runCommand(
        "rm",
        "-rf",
        getHomeDirectoryName() + "/modules/ingest-geoip",
        getHomeDirectoryName() + "/modules/transport-grpc");
    return server;
  }

  public String getHomeDirectoryName() {
    return this + "-" + version;
  }

  /** Returns the {@code env} command prefix that the server's programs need. */
  public List<String> buildEnvironmentPrefix() {
    return List.of(
        "env",
        variablePrefix + "_JAVA_HOME=" + System.getProperty("java.home"),
        variablePrefix + "_JAVA_OPTS=-Xms512m -Xmx512m -XX:TieredStopAtLevel=1");
  }

  public void startServer(
      ServerProcess server, Callable<Boolean> readinessCheck, List<String> settings) {
    Stream<String> allSettings =
        Stream.concat(
            Stream.of(
                "network.host=127.0.0.1",
                "http.port=" + server.port(),
                "transport.port=0",
                "discovery.type=single-node",
                "cluster.routing.allocation.disk.threshold_enabled=false"),
            settings.stream());
    server.startServer(
        readinessCheck,
        Stream.of(
                buildEnvironmentPrefix().stream(),
                Stream.of("bash", getHomeDirectoryName() + "/bin/" + this),
                allSettings.map(setting -> "-E" + setting))
            .flatMap(part -> part)
            .toArray(String[]::new));
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
