package dev.spoor.search;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.spoor.testing.CliFixture;
import dev.spoor.testing.DatabaseType;
import dev.spoor.testing.HttpProxy;
import dev.spoor.testing.IndexFixture;
import dev.spoor.testing.SearchServer;
import dev.spoor.testing.ServerProcess;
import dev.spoor.testing.TestDatabase;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import java.util.stream.Stream;
import javax.net.ssl.SSLContext;
import org.apache.http.ssl.SSLContexts;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** TLS, passwords and API keys, on an Elasticsearch with security enabled. */
@Execution(ExecutionMode.SAME_THREAD)
class SecurityIT {
  private static final SearchServer SERVER_TYPE = SearchServer.ELASTICSEARCH;
  private static final String API_KEY = "aWQ6a2V5Pz8+Pj4/Pw==";
  private static final String STORE_PASSWORD = "changeit";

  @Test
  void shouldVerifyCertificatesAndRedactCredentials() throws Exception {
    ServerProcess server = SERVER_TYPE.extractInstallation();
    String configDirectory = SERVER_TYPE.getHomeDirectoryName() + "/config/";
    runKeytool(
        server,
        configDirectory + "http.p12",
        "-genkeypair",
        "-keyalg",
        "RSA",
        "-dname",
        "CN=scratch",
        "-ext",
        "san=ip:127.0.0.1");
    runKeytool(server, configDirectory + "http.p12", "-exportcert", "-rfc", "-file", "ca.pem");
    // Exactly the privileges that the manual lists.
    Files.writeString(
        server.directory().resolve(configDirectory + "roles.yml"),
        "spoor:\n  indices:\n    - { names: [\"mine_*\"], privileges: [manage, read, write] }\n");
    server.runCommand(
        Stream.concat(
                SERVER_TYPE.buildEnvironmentPrefix().stream(),
                Stream.of(
                    "bash",
                    SERVER_TYPE.getHomeDirectoryName() + "/bin/elasticsearch-users",
                    "useradd",
                    "owner",
                    "-p",
                    TestDatabase.PASSWORD,
                    "-r",
                    "spoor"))
            .toArray(String[]::new));
    SSLContext sslContext =
        SSLContexts.custom()
            .loadTrustMaterial(
                server.directory().resolve(configDirectory + "http.p12").toFile(),
                STORE_PASSWORD.toCharArray())
            .build();
    HttpClient http =
        HttpClient.newBuilder().sslContext(sslContext).version(HttpClient.Version.HTTP_1_1).build();
    HttpRequest request =
        HttpRequest.newBuilder(URI.create("https://127.0.0.1:" + server.port() + "/mine_*/_count"))
            .header(
                "Authorization",
                "Basic "
                    + Base64.getEncoder()
                        .encodeToString(("owner:" + TestDatabase.PASSWORD).getBytes(UTF_8)))
            .build();
    Callable<Integer> countDocuments =
        () ->
            IndexFixture.parseJson(http.send(request, HttpResponse.BodyHandlers.ofString()).body())
                .path("count")
                .asInt(-1);
    SERVER_TYPE.startServer(
        server,
        () -> countDocuments.call() == 0,
        List.of(
            "xpack.security.enabled=true",
            "xpack.security.http.ssl.enabled=true",
            "xpack.security.http.ssl.keystore.path=http.p12",
            "xpack.security.http.ssl.keystore.password=" + STORE_PASSWORD));

    try (TestDatabase source = DatabaseType.SQLITE.createDatabase();
        CliFixture cli = new CliFixture()) {
      source.execute("create table leaf(id integer primary key); insert into leaf values (1), (2)");
      Function<String, CliFixture.Result> runOnce =
          target -> {
            CliFixture.Result result =
                cli.runCommand(
                    "run",
                    "--once",
                    "--verbose",
                    source.getAddress(),
                    "https://"
                        + target
                            .replace("PORT", "" + server.port())
                            .replace("CA", server.directory() + "/ca.pem")
                            .replace("KEY", API_KEY));
            assertThat(result.out() + result.err()).doesNotContain(API_KEY);
            return result;
          };
      String login = "owner:" + TestDatabase.PASSWORD + "@";
      assertThat(runOnce.apply(login + "127.0.0.1:PORT/mine_").assertExitStatus(2).err())
          .contains("TLS failed", "?ca=FILE");
      assertThat(runOnce.apply(login + "localhost:PORT/mine_?ca=CA").assertExitStatus(2).err())
          .contains("TLS failed", "localhost");
      assertThat(runOnce.apply(login + "127.0.0.1:PORT/mine_?ca=CA.gone").assertExitStatus(2).err())
          .contains("cannot read the target's ca");
      assertThat(
              runOnce
                  .apply("nobody:" + TestDatabase.PASSWORD + "@127.0.0.1:PORT/mine_?ca=CA")
                  .assertExitStatus(2)
                  .err())
          .contains("Check the user and the password");
      assertThat(runOnce.apply(login + "127.0.0.1:PORT/other_?ca=CA").assertExitStatus(2).err())
          .contains("privileges to manage, read and write other_*");
      assertThat(runOnce.apply("127.0.0.1:PORT/mine_?ca=CA&apikey=KEY").assertExitStatus(2).err())
          .contains("unable to authenticate", "API key");
      runOnce.apply(login + "127.0.0.1:PORT/mine_?ca=CA").assertExitStatus(0);
      assertThat(countDocuments.call()).isEqualTo(2);
      source.execute("alter table leaf add column name text; delete from leaf where id = 1");
      runOnce.apply(login + "127.0.0.1:PORT/mine_?ca=CA").assertExitStatus(0);
      assertThat(countDocuments.call()).isEqualTo(1);
      cli.runCommand(
              "verify",
              source.getAddress(),
              "https://"
                  + login
                  + "127.0.0.1:"
                  + server.port()
                  + "/mine_?ca="
                  + server.directory()
                  + "/ca.pem")
          .assertExitStatus(0);
    }
  }

  /** The minimal distribution cannot issue keys, so this test inspects the request headers. */
  @Test
  void shouldSendApiKeyWithBulkRequests() {
    try (HttpProxy proxy = new HttpProxy(SERVER_TYPE.getPort());
        SearchFixture fixture =
            new SearchFixture(
                DatabaseType.SQLITE,
                SERVER_TYPE,
                "create table leaf(id integer primary key); insert into leaf values (1)",
                "")) {
      List<String> authorizationHeaders = new CopyOnWriteArrayList<>();
      proxy.setBulkHandler(
          call -> {
            authorizationHeaders.addAll(call.headers().get("Authorization"));
            return call.forward();
          });
      fixture.writeJob(fixture.indexes.getAddress(proxy.getPort()) + "?apikey=" + API_KEY, "");
      fixture.syncAndVerify();
      assertThat(authorizationHeaders).containsExactly("ApiKey " + API_KEY);
      assertThat(fixture.cli.runCommand("status").out()).doesNotContain(API_KEY);
    }
  }

  private static void runKeytool(ServerProcess server, String keyStore, String... arguments) {
    server.runCommand(
        Stream.concat(
                Stream.of(
                    System.getProperty("java.home") + "/bin/keytool",
                    "-keystore",
                    keyStore,
                    "-storepass",
                    STORE_PASSWORD,
                    "-alias",
                    "http"),
                Stream.of(arguments))
            .toArray(String[]::new));
  }
}
