package dev.spoor.production;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.spoor.testing.CliFixture;
import dev.spoor.testing.TestDatabase;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.awaitility.core.ConditionFactory;

/** A real spoor process in a directory of its own. */
final class SpoorProcess implements AutoCloseable {
  private static final HttpClient HTTP = HttpClient.newHttpClient();
  private static final Pattern PORT = Pattern.compile("status page: https?://[^/]*:(\\d+)/");

  final CliFixture cli = new CliFixture();
  private Process process;

  static ConditionFactory awaitCondition() {
    return await().atMost(Duration.ofSeconds(90)).pollInterval(Duration.ofMillis(50));
  }

  SpoorProcess writeJob(String name, String source, String target) {
    cli.writeFile(
        "routes/jobs/" + name + ".yaml",
        "source: \"%s\"\ntarget: \"%s\"\n".formatted(source, target));
    return this;
  }

  SpoorProcess start(String... options) {
    process =
        cli.startProcess(
            Stream.concat(Stream.of("run"), Stream.of(options)).toArray(String[]::new));
    return this;
  }

  /** Waits until the log contains {@code phrase}. */
  SpoorProcess awaitLogLine(String phrase) {
    awaitCondition()
        .failFast(
            () -> assertThat(process.isAlive()).as("running, after:\n%s", cli.readLog()).isTrue())
        .untilAsserted(() -> assertThat(cli.readLog()).contains(phrase));
    return this;
  }

  long countLogLines(String phrase) {
    return cli.readLog().lines().filter(line -> line.contains(phrase)).count();
  }

  void sendSignal(String name) {
    ExternalPrograms.runProgram(cli.directory, "sh", "-c", "kill -" + name + " " + process.pid());
  }

  void kill() {
    process.destroyForcibly().onExit().join();
  }

  /** Sends SIGTERM, and returns the exit status. */
  int terminate() {
    sendSignal("TERM");
    return process.onExit().orTimeout(60, TimeUnit.SECONDS).join().exitValue();
  }

  String getUrl(String path) {
    Matcher port = PORT.matcher(awaitLogLine("status page").cli.readLog());
    assertThat(port.find()).isTrue();
    return "http://127.0.0.1:" + port.group(1) + path;
  }

  HttpResponse<String> sendGet(String path) {
    return sendRequest("GET", getUrl(path));
  }

  /** No reply may ever hold a password. */
  static HttpResponse<String> sendRequest(String method, String url) {
    HttpResponse<String> reply =
        HTTP.sendAsync(
                HttpRequest.newBuilder(URI.create(url))
                    .method(method, HttpRequest.BodyPublishers.noBody())
                    .build(),
                HttpResponse.BodyHandlers.ofString())
            .join();
    assertThat(reply.body()).doesNotContain(TestDatabase.PASSWORD);
    return reply;
  }

  /** The value of the series with this name and these labels, or NaN. */
  double readMetric(String series) {
    return sendGet("/observe/metrics")
        .body()
        .lines()
        .filter(line -> line.startsWith(series + " "))
        .mapToDouble(line -> Double.parseDouble(line.substring(series.length())))
        .findFirst()
        .orElse(Double.NaN);
  }

  @Override
  public void close() {
    String log = process == null ? "" : cli.readLog();
    cli.close();
    assertThat(log).doesNotContain(TestDatabase.PASSWORD, "\tat ");
  }
}
