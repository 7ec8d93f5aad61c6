package dev.spoor;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import dev.spoor.testing.CliFixture;
import dev.spoor.testing.DatabaseType;
import dev.spoor.testing.Launcher;
import dev.spoor.testing.TestDatabase;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Secrets come from the usual sources, and appear in no output. Each command asserts the latter.
 */
class SecretsIT {
  private final CliFixture cli = new CliFixture();
  private final TestDatabase source = DatabaseType.SQLITE.createDatabase();
  private final List<URI> requests = new CopyOnWriteArrayList<>();
  private HttpServer webhook;

  @BeforeEach
  void createFixtures() throws IOException {
    source.execute("create table pin(id int primary key); insert into pin values (1)");
    webhook = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    webhook.createContext(
        "/",
        exchange -> {
          requests.add(exchange.getRequestURI());
          exchange.sendResponseHeaders(503, -1);
          exchange.close();
        });
    webhook.start();
  }

  @AfterEach
  void closeFixtures() {
    webhook.stop(0);
    cli.close();
    source.close();
  }

  private String expandTemplate(String template) {
    return template
        .replace("SECRET", TestDatabase.PASSWORD)
        .replace("HOST", "127.0.0.1:" + webhook.getAddress().getPort());
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "postgres//u:SECRET@HOST/db",
        "postgres:/u:SECRET@HOST/db",
        "postgres:///u:SECRET@HOST/db",
        "//u:SECRET@HOST/db",
        "u/SECRET@HOST",
        "u:SECRET",
        "mysql://u:SECRET/db",
        "mysql://HOST@u:SECRET/db",
        "postgres://u:SECRET?user=x@HOST/db",
        "postgres://HOST/db;password=SECRET",
        "postgres://HOST/db password=SECRET",
        "mysql://HOST/db?user=u;password=SECRET",
        "jdbc:postgresql:u:SECRET@HOST/db",
        "jdbc:oracle:thin:u/SECRET@HOST",
        "jdbc:sqlserver://HOST;password=SECRET",
        "redis://:a@b/?# SECRET@HOST/0",
        "sqlite://u:SECRET@HOST/db",
        "host=HOST password = SECRET",
        "Server=HOST;Pwd=SECRET"
      })
  void shouldNotPrintThePasswordOfAMalformedAddress(String template) {
    String address = expandTemplate(template);
    cli.runCommand("run", "--once", "--verbose", address, "copy.db").assertExitStatus(2);
    cli.runCommand("init", "--verbose", source.getAddress(), address).assertExitStatus(2);
    cli.runCommand("init", "a", "b", "'" + address).assertExitStatus(2);
    assertThat(cli.directory).isEmptyDirectory();
    cli.writeJob(source.getAddress(), address, "");
    cli.runCommand("run", "--once", "--verbose").assertExitStatus(2);
  }

  @Test
  void shouldNotLetTheDriverLogAnInvalidUrl() {
    String address = expandTemplate("postgres://HOST/a/b?password=SECRET");
    Launcher.runCommand(cli, Map.of(), "run", "--log-json", address, "copy.db")
        .assertError("not a valid address");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "http://HOST/services/T0/B0/SECRET",
        "http://HOST/hook?code=SECRET",
        "http://HOST/hook?to=a@b&code=SECRET&connectTimeout=x",
        "http://SECRET@HOST/hook",
        "http://u:SECRET@HOST/hook",
        "http:HOST/SECRET",
        "htp://HOST/SECRET",
        "HOST/SECRET",
        "localhost/SECRET",
        "direct:absent?code=SECRET"
      })
  void shouldNotPrintOrStoreAWebhookToken(String template) {
    for (String key : List.of("afterCommit", "steps")) {
      try (TestDatabase target = DatabaseType.SQLITE.createDatabase()) {
        cli.writeJob(
            source.getAddress(), target.getAddress(), key + ": " + expandTemplate(template));
        assertThat(cli.runCommand("run", "--once", "--verbose").assertExitStatus(2).err())
            .contains(key);
        cli.runCommand("status", "--json");
        for (String table : target.listAllTables()) {
          assertThat(target.queryRows("select * from " + table).toString())
              .doesNotContain(TestDatabase.PASSWORD);
        }
        cli.runCommand("remove");
      }
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"/services/SECRET", "/hook?code=SECRET"})
  void shouldCallTheExampleWebhookWithoutLoggingItsToken(String template) {
    String path = expandTemplate(template);
    cli.writeJob(source.getAddress(), "copy.db", "afterCommit: direct:webhook");
    // With this handler, Camel logs the failure itself.
    cli.writeFile(
        "routes/webhook.yaml",
        CliFixture.readProjectFile("routes/examples/webhook.yaml")
            .replace(
                "- route:",
                "- route:\n    errorHandler: { defaultErrorHandler: { useOriginalMessage: false } }"));
    cli.writeFile("application.properties", expandTemplate("webhook.url = http://HOST") + path);
    for (String option : List.of("--verbose", "--log-json")) {
      assertThat(
              Launcher.runCommand(cli, Map.of(), "run", "--once", option).assertExitStatus(2).err())
          .contains("Failed delivery", "503", expandTemplate("http://HOST/***"));
    }
    assertThat(requests).containsOnly(URI.create(path));
  }

  @Test
  void shouldReadThePostgresLoginFromVariablesAndFiles() {
    try (TestDatabase database = DatabaseType.POSTGRES.createDatabase()) {
      String address = database.getAddress().replace("owner:" + TestDatabase.PASSWORD + "@", "");
      runPlan(address, Map.of("PGUSER", "owner", "PGPASSWORD", TestDatabase.PASSWORD))
          .assertExitStatus(0);
      runPlan(database.getAddress(), Map.of("PGUSER", "absent", "PGPASSWORD", "wrong"))
          .assertExitStatus(0);
      cli.writeFile("passwords", "*:*:*:owner:" + TestDatabase.PASSWORD);
      runPlan(address, Map.of("PGUSER", "owner", "PGPASSFILE", cli.directory + "/passwords"))
          .assertExitStatus(0);
      cli.writeFile(".pgpass", "*:*:*:guest:wrong\n127.0.0.1:*:*:owner:" + TestDatabase.PASSWORD);
      runPlan(address.replace("//", "//owner@"), Map.of()).assertExitStatus(0);
    }
  }

  @Test
  void shouldReadTheMysqlLoginFromVariablesAndFiles() {
    try (TestDatabase database = DatabaseType.MYSQL.createDatabase()) {
      String address = database.getAddress().replace(":" + TestDatabase.PASSWORD, "");
      runPlan(address, Map.of("MYSQL_PWD", TestDatabase.PASSWORD)).assertExitStatus(0);
      runPlan(address + "-" + TestDatabase.PASSWORD, Map.of("MYSQL_PWD", TestDatabase.PASSWORD))
          .assertError("***");
      cli.writeFile(
          ".my.cnf",
          "[client]\r\nuser=owner\r\npassword = \"%s\" # comment\r\n[mysqldump]\r\npassword=wrong"
              .formatted(TestDatabase.PASSWORD));
      runPlan(address.replace("owner@", ""), Map.of("MYSQL_PWD", "wrong")).assertExitStatus(0);
      runPlan(address.replace("owner@", "owner:wrong@"), Map.of()).assertError("Access denied");
    }
  }

  private CliFixture.Result runPlan(String address, Map<String, String> variables) {
    return Launcher.runCommand(cli, variables, "plan", address, "copy.db");
  }
}
