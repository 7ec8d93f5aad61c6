package dev.spoor.endpoint;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.spoor.model.Json;
import dev.spoor.testing.CliFixture;
import dev.spoor.testing.DatabaseType;
import dev.spoor.testing.TestDatabase;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.camel.Exchange;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The targets that get Camel exchanges: {@code direct:}, webhooks and any other component. */
class ExchangeEndpointIT {
  private static final String TOKEN = "T0ken-in-the-path-123";

  private final CliFixture cli = new CliFixture();
  private final TestDatabase source = DatabaseType.SQLITE.createDatabase();
  private final List<JsonNode> postedEvents = new CopyOnWriteArrayList<>();
  private final Set<String> requestHeads = ConcurrentHashMap.newKeySet();
  private final AtomicInteger responseStatus = new AtomicInteger(204);
  private HttpServer server;

  @BeforeEach
  void createSourceAndServer() throws IOException {
    source.execute(
        "create table item(id integer primary key, name text); insert into item values (1, 'a'), (2, '${body}'), (3, 'c')");
    server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext("/", this::handleRequest);
    server.start();
  }

  @AfterEach
  void close() {
    cli.close();
    source.close();
    server.stop(0);
  }

  private void handleRequest(HttpExchange exchange) throws IOException {
    String body = new String(exchange.getRequestBody().readAllBytes(), UTF_8);
    String path = exchange.getRequestURI().getPath();
    int status =
        body.contains("oversized")
            ? 413
            : body.contains("outage")
                ? 500
                : Map.of("/absent", 404, "/moved", 200).getOrDefault(path, responseStatus.get());
    exchange.getResponseHeaders().add("Location", "/moved");
    requestHeads.add(
        String.join(
            " ",
            exchange.getRequestMethod(),
            exchange.getRequestURI().toString(),
            exchange.getRequestHeaders().getFirst("Content-Type"),
            exchange.getRequestHeaders().getFirst("Authorization")));
    if (status == 204) {
      Json.parse(body).forEach(postedEvents::add);
    }
    exchange.sendResponseHeaders(status, -1);
    exchange.close();
  }

  private void writeWebhookJob(String url) {
    cli.writeFile(
        "routes/jobs/main.yaml", CliFixture.readProjectFile("routes/examples/jobs/webhook.yaml"));
    cli.writeFile(
        "application.properties",
        "shop.source = "
            + source.getAddress()
            + "\nwebhook.url = "
            + url.replace("HOST", "127.0.0.1:" + server.getAddress().getPort()));
  }

  /**
   * Writes a route that runs {@code step}, and then appends {@code line} to the file {@code out}.
   */
  private void writeRoute(String uri, String step, String line) {
    cli.writeFile(
        "routes/consumer.yaml",
        """
        - from:
            uri: "%s"
            steps:
              - %s
              - setBody: { simple: "%s\\\\n" }
              - to: "file:%s?fileName=out&fileExist=Append"
        """
            .formatted(uri, step, line, cli.directory));
  }

  private CliFixture.Result runOnce() {
    return cli.runCommand("run", "--once");
  }

  @Test
  void shouldSendOneExchangePerRowToExample() {
    cli.writeJob(source.getAddress(), "direct:on-change", "");
    cli.writeFile(
        "routes/on-change.yaml", CliFixture.readProjectFile("routes/examples/on-change.yaml"));
    cli.writeFile("application.properties", "changes.directory = " + cli.directory);
    runOnce().assertExitStatus(0);
    source.execute("delete from item where id = 2; update item set name = 'x' where id = 3");
    runOnce().assertExitStatus(0);
    assertThat(cli.readFile("changes.log").lines())
        .containsExactly("i item 1", "i item 2", "i item 3", "u item 3", "d item 2");
  }

  @Test
  void shouldSendOneExchangePerBatch() {
    cli.writeJob(source.getAddress(), "direct:rows", "batch: true");
    writeRoute(
        "direct:rows", "marshal: { json: {} }", "${header.job} ${header.action} ${bodyAs(String)}");
    runOnce().assertExitStatus(0);
    source.execute("delete from item where id = 2");
    runOnce().assertExitStatus(0);
    assertThat(cli.readFile("out").lines())
        .containsExactly(
            "main i [{\"id\":1,\"name\":\"a\"},{\"id\":2,\"name\":\"${body}\"},{\"id\":3,\"name\":\"c\"}]",
            "main d [{\"id\":2}]");
  }

  @Test
  void shouldNumberEqualRowsInBatch() {
    try (TestDatabase visits = DatabaseType.POSTGRES.createDatabase()) {
      visits.execute("create table visit(page text); insert into visit values ('/'), ('/')");
      cli.writeJob(visits.getAddress(), "direct:rows", "batch: true");
      writeRoute(
          "direct:rows",
          "marshal: { json: {} }",
          "${header.occurrences[0]} ${header.occurrences[1]}");
      runOnce().assertExitStatus(0);
      assertThat(cli.readFile("out").lines()).containsExactly("1 2");
    }
  }

  @Test
  void shouldParkRowThatRouteFindsInvalid() {
    cli.writeJob(source.getAddress(), "direct:rows", "");
    writeRoute("direct:rows", "validate: { simple: \"${body[name]} != 'a'\" }", "${header.key}");
    runOnce().assertExitStatus(1);
    assertThat(cli.readFile("out").lines()).containsExactly("{id=2}", "{id=3}");
    source.execute("update item set name = 'b' where id = 1");
    runOnce().assertExitStatus(0);
    assertThat(cli.readFile("out").lines()).containsExactly("{id=2}", "{id=3}", "{id=1}");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "throwException: { exceptionType: java.io.IOException, message: down }",
        "stop: {}"
      })
  void shouldNeitherParkNorAcknowledgeWhenRouteFails(String step) {
    cli.writeJob(source.getAddress(), "direct:rows", "");
    writeRoute("direct:rows", "removeHeader: x", "${header.action} ${header.key}");
    runOnce().assertExitStatus(0);
    source.execute("delete from item where id = 1");
    writeRoute("direct:rows", step, "unreachable");
    runOnce().assertError("direct:rows");
    assertThat(source.countRows("cdc_event_main")).isOne();
    writeRoute("direct:rows", "removeHeader: x", "${header.action} ${header.key}");
    runOnce().assertExitStatus(0);
    assertThat(cli.readFile("out").lines()).hasSize(4).last().isEqualTo("d {id=1}");
  }

  /** Keeps the messages that {@code bean:} gives it. */
  public static final class Recorder {
    static final List<String> MESSAGES = new CopyOnWriteArrayList<>();

    public void recordMessage(Exchange exchange) {
      MESSAGES.add(exchange.getMessage().getHeader("key") + " " + exchange.getMessage().getBody());
    }
  }

  @Test
  void shouldSendJsonTextToOtherComponent() {
    cli.writeJob(source.getAddress(), "class:" + Recorder.class.getName(), "");
    runOnce().assertExitStatus(0);
    assertThat(Recorder.MESSAGES)
        .hasSize(3)
        .first()
        .isEqualTo(
            "{\"id\":1} {\"table\":\"item\",\"action\":\"i\",\"key\":{\"id\":1},\"row\":{\"id\":1,\"name\":\"a\"},\"position\":1}");
  }

  @Test
  void shouldPostBatchesAndParkOnlyRejectedRow() {
    writeWebhookJob("http://ann:p%40ss@HOST/hook/{table}?tenant=7");
    source.execute("insert into item values (4, 'oversized')");
    runOnce().assertExitStatus(1);
    assertThat(cli.runCommand("status").out()).contains("413");
    assertThat(Events.rebuildRows(postedEvents))
        .containsExactlyInAnyOrder("1|a", "2|${body}", "3|c");
    source.execute("update item set name = 'é' where id = 4; delete from item where id = 1");
    runOnce().assertExitStatus(0);
    Events.assertRebuilds(postedEvents, source, "item");
    assertThat(requestHeads)
        .containsExactly("POST /hook/item?tenant=7 application/json Basic YW5uOnBAc3M=");
  }

  @ParameterizedTest
  @CsvSource({"500, ''", "401, ''", "404, &throwExceptionOnFailure=false", "302, ''"})
  void shouldParkNothingAndShowNoSecretWhenWebhookFails(int status, String options) {
    writeWebhookJob(
        "http://ann:"
            + TestDatabase.PASSWORD
            + "@HOST/"
            + TOKEN
            + "?sig="
            + TestDatabase.PASSWORD
            + options);
    runOnce().assertExitStatus(0);
    source.execute("delete from item where id = 1");
    responseStatus.set(status);
    cli.runCommand("run", "--once").assertError("HTTP status " + status);
    for (String command : List.of("run --once --verbose", "status", "status --json", "plan")) {
      assertThat(cli.runCommand(command.split(" ", -1)).toString()).doesNotContain(TOKEN);
    }
    responseStatus.set(204);
    runOnce().assertExitStatus(0);
    Events.assertRebuilds(postedEvents, source, "item");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "kafka:{table}?brokers=HOST&saslJasConfig=RAW(x required password=\"SECRET\";)",
        "kafka:{table}?brokers=HOST&lingerMs=SECRET&sslKeyPassword=SECRET",
        "http://HOST/SECRET?token=SECRET&connectTimeout=SECRET",
        "missing:bots/SECRET?authorization=SECRET",
        "missing://ann:SECRET@HOST/queue"
      })
  void shouldShowNoSecretOfInvalidUri(String uri) {
    writeWebhookJob(uri.replace("SECRET", TestDatabase.PASSWORD));
    assertThat(cli.runCommand("run", "--once", "--verbose").assertExitStatus(2).err())
        .contains("not a valid endpoint");
    assertThat(cli.runCommand("plan").assertExitStatus(2).out())
        .contains("item -> item", "not a valid endpoint");
  }

  @ParameterizedTest
  @CsvSource({
    "kafka:{table}, lacks the option brokers",
    "kafka:{table}?brokers=HOST&requestRequiredAcks=0, can be lost",
    "http://HOST/?followRedirects=true, into a GET",
    "jms:queue:shop, spoor add jms"
  })
  void shouldRefuseUnusableUriBeforeInstalling(String uri, String expectedError) {
    writeWebhookJob(uri);
    assertThat(cli.runCommand("plan").assertExitStatus(2).out()).contains(expectedError);
    runOnce().assertError(expectedError);
    assertThat(source.listTriggers()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({"kafka:orders, brokers", "direct:x, has no route"})
  void shouldRefuseUnusableTargetOfEmptySource(String target, String expectedError) {
    source.execute("delete from item");
    cli.runCommand("run", "--once", source.getAddress(), target).assertError(expectedError);
    assertThat(source.listTriggers()).isEmpty();
  }

  @Test
  void shouldResumeInterruptedLoadWithChangesToSentRows() {
    writeWebhookJob("http://HOST/hook");
    source.execute(
        "with recursive n(i) as (select 4 union all select i + 1 from n where i < 12000) insert into item select i, iif(i = 9000, 'outage', 'x') from n");
    runOnce().assertError("HTTP status 500");
    int sentCount = postedEvents.size();
    // The run tries the last range twice.
    assertThat(postedEvents.stream().map(event -> event.path("key")).distinct().count())
        .isBetween(1000L, 8999L);
    source.execute(
        "delete from item where id % 100 = 1; update item set name = 'y' where id % 100 = 0");
    runOnce().assertExitStatus(0);
    Events.assertRebuilds(postedEvents, source, "item");
    assertThat(postedEvents.size()).isLessThan(12000 + sentCount);
    cli.runCommand("verify").assertExitStatus(0);
  }

  @Test
  void shouldSendBearerToken() {
    writeWebhookJob("http://HOST/hook?authBearerToken=" + TestDatabase.PASSWORD);
    cli.runCommand("run", "--once", "--verbose").assertExitStatus(0);
    assertThat(requestHeads)
        .containsExactly("POST /hook application/json Bearer " + TestDatabase.PASSWORD);
  }

  @Test
  void shouldFailOnlyTableWhosePathIsMissing() {
    writeWebhookJob("http://HOST/{table}");
    source.execute("create table absent(id integer primary key); insert into absent values (9)");
    runOnce().assertExitStatus(1);
    assertThat(cli.runCommand("status").out()).contains("absent", "HTTP status 404");
    Events.assertRebuilds(postedEvents, source, "item");
  }
}
