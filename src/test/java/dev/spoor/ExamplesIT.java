package dev.spoor;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.sun.net.httpserver.HttpServer;
import dev.spoor.testing.CliFixture;
import dev.spoor.testing.DatabaseType;
import dev.spoor.testing.TableAssertions;
import dev.spoor.testing.TestDatabase;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.jar.JarEntry;
import java.util.jar.JarOutputStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Runs what is in {@code routes/examples}, and templates that users have broken. */
class ExamplesIT {
  private static final String ITEMS = "create table item(id bigint primary key, name text)";

  private final CliFixture cli = new CliFixture();
  private final TestDatabase source = DatabaseType.POSTGRES.createDatabase();
  private final TestDatabase target = DatabaseType.POSTGRES.createDatabase();

  @AfterEach
  void close() {
    cli.close();
    source.close();
    target.close();
  }

  private void copyExample(String example, String fileName) {
    cli.writeFile(
        "routes/" + fileName + ".yaml",
        CliFixture.readProjectFile("routes/examples/" + example + ".yaml"));
  }

  private static String formatJdbcUrl(TestDatabase db) {
    return "jdbc:postgresql://127.0.0.1:%d/%s?user=owner&password=%s"
        .formatted(db.databaseType.getPort(), db.name, TestDatabase.PASSWORD);
  }

  @Test
  void shouldReplicateLateCommitsAndReinsertsWithStockComponents() throws SQLException {
    target.execute(ITEMS);
    source.execute(ITEMS + ";" + CliFixture.readProjectFile("routes/examples/by-hand.sql"));
    source.execute(
        "insert into item values (1, 'a'), (2, 'b'), (3, 'c'); delete from item where id < 3; insert into item values (1, 'again'); update item set id = 30 where id = 3");
    copyExample("by-hand", "by-hand");
    cli.writeFile(
        "application.properties",
        "shop.url = " + formatJdbcUrl(source) + "\ncopy.url = " + formatJdbcUrl(target));
    try (Connection slow = source.connect()) {
      source.execute(slow, "begin; insert into item values (4, 'late')");
      source.execute("insert into item values (5, 'early')");
      cli.startCommand("run");
      TableAssertions.awaitEqual(source, target);
      source.execute(slow, "commit");
      TableAssertions.awaitEqual(source, target);
    }
    await().until(() -> source.countRows("cdc_event") == 0);
  }

  @Test
  void shouldWriteThroughStockEndpointsInPullTransaction() {
    source.execute(ITEMS + "; insert into item values (1, 'a'), (2, 'b')");
    cli.writeJob(source.getAddress(), target.getAddress(), "");
    copyExample("stock-endpoints", "batches");
    cli.runCommand("run", "--once").assertExitStatus(0);
    source.execute(
        "insert into item values (3, 'c'), (4, 'd'); delete from item where id in (1, 2)");
    target.execute(
        "create table keeper(item bigint references item); insert into keeper values (2)");
    cli.runCommand("run", "--once").assertError("foreign key");
    assertThat(target.queryRows("select id from item order by id")).containsExactly("1", "2");
    target.execute("drop table keeper");
    cli.runCommand("run", "--once").assertExitStatus(0);
    TableAssertions.assertEqual(source, target);
  }

  @Test
  void shouldMaskColumnInLoadsAndChanges() {
    source.execute(
        ITEMS
            + "; create table person(id int primary key, email text); insert into person values (1, 'a@example.org'); insert into item values (1, 'a')");
    cli.writeJob(source.getAddress(), target.getAddress(), "steps: direct:mask");
    copyExample("mask", "mask");
    cli.runCommand("run", "--once").assertExitStatus(0);
    source.execute("insert into person values (2, 'b@example.org')");
    cli.runCommand("run", "--once").assertExitStatus(0);
    assertThat(target.queryRows("select * from person order by id"))
        .containsExactly("1|hidden", "2|hidden");
    TableAssertions.assertEqual(source, target, "item");
    cli.runCommand("verify").assertExitStatus(0);
  }

  @Test
  void shouldRetryAfterCommitWebhook() throws IOException {
    List<String> posted = new CopyOnWriteArrayList<>();
    AtomicInteger responseStatus = new AtomicInteger(503);
    HttpServer server =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext(
        "/",
        exchange -> {
          posted.add(
              responseStatus.get()
                  + " "
                  + new String(exchange.getRequestBody().readAllBytes(), UTF_8));
          exchange.sendResponseHeaders(responseStatus.get(), -1);
          exchange.close();
        });
    server.start();
    try {
      source.execute(ITEMS + "; insert into item values (1, '${body} \"é\"')");
      cli.writeJob(source.getAddress(), target.getAddress(), "afterCommit: direct:webhook");
      cli.writeFile(
          "application.properties",
          "webhook.url = http://127.0.0.1:" + server.getAddress().getPort() + "/");
      copyExample("webhook", "webhook");
      cli.runCommand("run", "--once").assertError("afterCommit", "503");
      TableAssertions.assertEqual(source, target);
      responseStatus.set(204);
      source.execute("delete from item");
      cli.runCommand("run", "--once").assertExitStatus(0);
    } finally {
      server.stop(0);
    }
    assertThat(posted.stream().filter(post -> post.startsWith("204")))
        .containsExactly(
            "204 {\"job\":\"main\",\"position\":0,\"tables\":{\"item\":{\"deleted\":0,\"inserted\":1,\"updated\":0}}}",
            "204 {\"job\":\"main\",\"position\":1,\"tables\":{\"item\":{\"deleted\":1,\"inserted\":0,\"updated\":0}}}");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      - to: "bean:..pull..\\?method=delete"                     | - stop: {}
      - to: "bean:..pull..\\?method=delete"                     | - rollback: { markRollbackOnly: true }
      - to: "bean:..pull..\\?method=delete"                     | - doTry: { steps: [ { to: "direct:gone?block=false" } ], doCatch: [ { exception: [java.lang.Exception], steps: [ { removeHeader: x } ] } ] }
      - to: "bean:..pull..\\?method=delete"                     | - to: "bean:{{pull}}?method=update"
      - simple: "[^"]*'d'"[\\s\\S]*no branch[^"]*"              | ``
      - simple: "[^"]*'d'"                                      | - simple: "\\${header.action} == 'x'"
      noErrorHandler: \\{}([\\s\\S]*)bean:..pull..\\?method=delete | deadLetterChannel: { deadLetterUri: "log:dead?level=OFF" }$1direct:gone?block=false
      noErrorHandler: \\{}(\\s*from:\\s*uri: "direct[\\s\\S]*)bean:..pull..\\?method=delete | deadLetterChannel: { deadLetterUri: "log:dead?level=OFF" }$1direct:gone?block=false
      - to: "direct:..batches.*                                 | - removeHeader: x
      - split:                                                  | - stop: {}~- split:
      delete from ..queue.. where .*                            | delete from {{queue}} where id <= :#last
      - name: mine                                              | - name: mien
      """)
  void shouldNotAcknowledgeWhatEditedTemplateDidNotWrite(String part, String edit) {
    source.execute(ITEMS + "; insert into item values (1, 'a')");
    cli.writeJob(source.getAddress(), target.getAddress(), "");
    cli.runCommand("run", "--once").assertExitStatus(0);
    source.execute("delete from item");
    String template =
        CliFixture.readProjectFile("routes/queue.yaml")
            + CliFixture.readProjectFile("routes/batches.yaml");
    String edited =
        template.replaceFirst("( *)" + part, "$1" + edit.replace("$1", "$2").replace("~", "\n$1"));
    assertThat(edited).isNotEqualTo(template);
    cli.writeFile("routes/queue.yaml", edited);
    assertThat(
            cli.runCommand("run", "--once").assertError("spoor: ").err().contains("does not work"))
        .isEqualTo(edit.contains("mien"));
    assertThat(source.countRows("cdc_event_main")).isOne();
    cli.writeFile("routes/queue.yaml", template);
    cli.runCommand("run", "--once").assertExitStatus(0);
    assertThat(target.countRows("item")).isZero();
  }

  @Test
  void shouldRunReleasedTemplateThatHasItsOwnSplit() {
    source.execute(ITEMS + "; insert into item values (1, 'a'), (2, 'b')");
    cli.writeJob(source.getAddress(), target.getAddress(), "");
    cli.writeFile(
        "routes/queue.yaml", CliFixture.readProjectFile("src/test/resources/released/queue.yaml"));
    cli.runCommand("run", "--once").assertExitStatus(0);
    source.execute("delete from item where id = 1; update item set name = 'c'");
    cli.runCommand("run", "--once").assertExitStatus(0);
    TableAssertions.assertEqual(source, target);
    assertThat(source.countRows("cdc_event_main")).isZero();
  }

  @Test
  void shouldAddJarsInLibToClassPath() throws IOException {
    Files.createDirectories(cli.directory.resolve("lib"));
    try (var jar =
        new JarOutputStream(Files.newOutputStream(cli.directory.resolve("lib/custom.jar")))) {
      jar.putNextEntry(new JarEntry("META-INF/services/org/apache/camel/component/custom"));
      jar.write("class=org.apache.camel.component.log.LogComponent".getBytes(UTF_8));
    }
    source.execute(ITEMS + "; insert into item values (1, 'a')");
    cli.writeJob(source.getAddress(), target.getAddress(), "afterCommit: custom:notified");
    assertThat(cli.startProcess("run", "--once").onExit().join().exitValue())
        .as(cli.readLog())
        .isZero();
    assertThat(cli.readLog()).contains("inserted=1");
  }

  @Test
  void shouldRunDemoFromAnyDirectory() {
    assertThat(cli.startProcess("demo").onExit().join().exitValue()).isZero();
    assertThat(cli.readLog()).contains("copy.db: (1, Ann, 15)  (20, Bo, 20)\n");
  }
}
