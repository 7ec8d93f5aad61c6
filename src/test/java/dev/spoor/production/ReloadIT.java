package dev.spoor.production;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spoor.config.ConfigFiles;
import dev.spoor.testing.CliFixture;
import dev.spoor.testing.DatabaseType;
import dev.spoor.testing.TableAssertions;
import dev.spoor.testing.TestDatabase;
import java.io.IOException;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Edits the files of a running process. */
class ReloadIT {
  private final SpoorProcess spoor = new SpoorProcess();
  private final TestDatabase source = DatabaseType.SQLITE.createDatabase();
  private final TestDatabase target = DatabaseType.POSTGRES.createDatabase();
  private int revision;

  @BeforeEach
  void createTables() {
    source.execute(
        """
        create table pin(id integer primary key); create table tack(id integer primary key);
        create table nail(id integer primary key);
        insert into pin values (1); insert into tack values (1); insert into nail values (1)""");
  }

  @AfterEach
  void close() {
    spoor.close();
    source.close();
    target.close();
  }

  @Test
  void shouldApplyConfigMapUpdatesWithoutDisturbingOtherJobs() throws IOException {
    String steady = "source: \"%s\"\ntarget: steady.db".formatted(source.getAddress());
    updateConfigMap(Map.of("steady", steady, "shop", buildJob("pin: {}")));
    spoor.start("--port", "0").awaitLogLine("shop: following").awaitLogLine("steady: following");

    spoor.cli.writeFile("application.properties", "added.table = nail");
    String added = buildJob("\"{{added.table}}\": {}");
    updateConfigMap(
        Map.of("steady", steady, "shop", buildJob("pin: {}, tack: {}"), "added", added));
    TableAssertions.awaitEqual(source, target);

    updateConfigMap(
        Map.of("steady", steady, "shop", buildJob("pin: {}, tak: {}"), "added", "tabels: {}"));
    spoor.awaitLogLine("Did you mean \"tack\"?").awaitLogLine("unknown key \"tabels\"");
    source.execute("insert into tack values (2); insert into nail values (2)");
    TableAssertions.awaitEqual(source, target);
    HttpResponse<String> health = spoor.sendGet("/observe/health/ready");
    assertThat(health.statusCode()).isEqualTo(200);
    assertThat(health.body()).contains("tabels", "tack", "The previous version");

    updateConfigMap(Map.of("steady", steady, "shop", buildJob("pin: {}, tack: {}")));
    spoor.awaitLogLine("added: the job file was removed").awaitLogLine("triggers remain");
    source.execute("insert into nail values (3); insert into tack values (3)");
    TableAssertions.awaitEqual(source, target, "tack");
    assertThat(target.countRows("nail")).isEqualTo(2);
    assertThat(spoor.sendGet("/observe/status").body())
        .doesNotContain("added", "The previous version");
    assertThat(spoor.countLogLines("steady: following")).isEqualTo(1);
    assertThat(spoor.countLogLines("shop: reloaded")).isEqualTo(1);
    assertThat(spoor.terminate()).isZero();
  }

  @Test
  void shouldUseRotatedSecretAndRollBackTemplateThatDoesNotStart() throws SQLException {
    String role = target.name + "_rotating";
    executeAsAdmin("create role " + role + " login password 'first' in role owner");
    executeAsAdmin("alter role " + role + " set role = owner");
    spoor.cli.writeFile("secret", "first\n");
    String address = target.getAddress().replaceFirst("//.*@", "//" + role + ":{{file:secret}}@");
    spoor.writeJob("shop", source.getAddress(), address).start().awaitLogLine("shop: following");

    executeAsAdmin("alter role " + role + " password 'second'");
    spoor.cli.writeFile("secret", "second\n");
    spoor.awaitLogLine("shop: reloaded");
    spoor.cli.writeFile("routes/jobs/shop.yaml", "sorce: x");
    spoor.awaitLogLine("The previous version of the job stays in use");
    executeAsAdmin("alter role " + role + " password 'third'");
    spoor.cli.writeFile("secret", "third\n");
    SpoorProcess.awaitCondition().until(() -> spoor.countLogLines("shop: reloaded") == 2);
    executeAsAdmin(
        "select pg_terminate_backend(pid) from pg_stat_activity where usename = '" + role + "'");
    String batches = CliFixture.readProjectFile("routes/batches.yaml");
    spoor.cli.writeFile(
        "routes/batches.yaml", batches.replace("bean:{{pull}}?method=insert", "mqtt9:shop"));
    spoor.awaitLogLine("The previous routes stay in use").awaitLogLine("spoor add mqtt9");
    source.execute("insert into pin values (2)");
    TableAssertions.awaitEqual(source, target);
  }

  @Test
  void shouldKeepEndpointTargetAfterBrokenEdits() {
    String route =
        "- from: { uri: 'direct:shop', steps: [ log: '%s ${header.table} ${body[id]}' ] }";
    spoor.cli.writeFile("routes/shop.yaml", route.formatted("first"));
    spoor.writeJob("shop", source.getAddress(), "direct:shop").start().awaitLogLine("first pin 1");
    spoor
        .writeJob("shop", source.getAddress(), "direct:shpo")
        .awaitLogLine("direct:shpo has no route");
    spoor.cli.writeFile("routes/shop.yaml", route.formatted("second"));
    spoor
        .writeJob("shop", source.getAddress(), "log:shop?levle=INFO")
        .awaitLogLine("is not a valid endpoint")
        .awaitLogLine("reloaded the routes");
    source.execute("insert into pin values (2)");
    spoor.awaitLogLine("second pin 2");
    assertThat(spoor.countLogLines("shop: following")).isEqualTo(1);
  }

  private static void executeAsAdmin(String sql) throws SQLException {
    String url =
        "jdbc:postgresql://127.0.0.1:"
            + DatabaseType.POSTGRES.getPort()
            + "/postgres?user=postgres";
    try (Connection connection = DriverManager.getConnection(url);
        Statement statement = connection.createStatement()) {
      statement.execute(sql);
    }
  }

  private String buildJob(String tables) {
    return "source: \"%s\"\ntarget: \"%s\"\ntables: { %s }"
        .formatted(source.getAddress(), target.getAddress(), tables);
  }

  /** Publishes {@code jobs} in the kubelet's order: the data, its link, then the files' links. */
  private void updateConfigMap(Map<String, String> jobs) throws IOException {
    Path directory = spoor.cli.directory.resolve("routes/jobs");
    String dataDirectory = "..revision" + ++revision;
    jobs.forEach(
        (name, text) ->
            spoor.cli.writeFile("routes/jobs/" + dataDirectory + "/" + name + ".yaml", text));
    Path link = Files.createSymbolicLink(directory.resolve("..data_tmp"), Path.of(dataDirectory));
    Files.move(link, directory.resolve("..data"), StandardCopyOption.ATOMIC_MOVE);
    for (Path file : ConfigFiles.listYamlFiles(directory)) {
      if (!Files.exists(file)) {
        Files.delete(file);
      }
    }
    for (String name : jobs.keySet()) {
      if (!Files.exists(directory.resolve(name + ".yaml"))) {
        Files.createSymbolicLink(
            directory.resolve(name + ".yaml"), Path.of("..data", name + ".yaml"));
      }
    }
  }
}
