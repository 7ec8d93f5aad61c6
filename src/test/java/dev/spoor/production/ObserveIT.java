package dev.spoor.production;

import static dev.spoor.production.SpoorProcess.awaitCondition;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import dev.spoor.model.Json;
import dev.spoor.testing.CliFixture;
import dev.spoor.testing.DatabaseType;
import dev.spoor.testing.FaultInjectingProxy;
import dev.spoor.testing.TableAssertions;
import dev.spoor.testing.TestDatabase;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** What {@code --port} serves and what the log says, from real processes. */
@Execution(ExecutionMode.SAME_THREAD)
class ObserveIT {
  private static final String READY = "/observe/health/ready";
  private static final String LIVE = "/observe/health/live";
  private static final String LAG = "spoor_lag_seconds{spoor_job=\"shop\"}";
  private static final String MONITORING = "k8s/overlays/monitoring/";

  private final SpoorProcess spoor = new SpoorProcess();
  private final TestDatabase source = DatabaseType.POSTGRES.createDatabase();
  private final TestDatabase target = DatabaseType.POSTGRES.createDatabase();

  ObserveIT() {
    source.execute(
        "create table item(id int primary key, note text); insert into item values (1, 'a'), (2, 'b')");
  }

  @AfterEach
  void close() {
    spoor.close();
    source.close();
    target.close();
  }

  private void isReady() {
    awaitCondition().until(() -> spoor.sendGet(READY).statusCode() == 200);
  }

  @Test
  void shouldFailOnlyReadinessAndLogOutage() {
    try (FaultInjectingProxy proxy = new FaultInjectingProxy(DatabaseType.POSTGRES.getPort())) {
      proxy.setDown(true);
      spoor
          .writeJob("shop", source.getAddress(), target.getAddress(proxy.getPort()))
          .start("--port=0", "--log-json");
      spoor.awaitLogLine("keeps trying");
      assertThat(spoor.sendGet(LIVE).statusCode()).isEqualTo(200);
      proxy.setDown(false);
      isReady();
      awaitCondition().until(() -> spoor.readMetric(LAG) == 0);

      proxy.setDown(true);
      source.execute("update item set note = 'c'");
      awaitCondition().until(() -> spoor.readMetric(LAG) > 3);
      assertThat(spoor.sendGet(READY).statusCode()).isEqualTo(503);
      assertThat(spoor.sendGet(LIVE).statusCode()).isEqualTo(200);
      JsonNode job = Json.parse(spoor.sendGet(READY).body()).at("/jobs/0");
      assertThat(job.get("job").asText()).isEqualTo("shop");
      assertThat(job.get("why").asText())
          .startsWith("target postgres://127.0.0.1:" + proxy.getPort());
      assertThat(spoor.readMetric("spoor_job_state{spoor_job=\"shop\",state=\"stuck\"}")).isOne();
      assertThat(spoor.readMetric("spoor_errors_total{spoor_job=\"shop\"}")).isPositive();
      awaitCondition()
          .until(
              () ->
                  spoor.readMetric("spoor_pending_changes{spoor_job=\"shop\",table=\"item\"}")
                      == 2);

      proxy.setDown(false);
      isReady();
      TableAssertions.assertEqual(source, target);
      awaitCondition().until(() -> spoor.readMetric(LAG) == 0);
      assertThat(spoor.terminate()).isZero();
    }
    assertThat(
            spoor
                .cli
                .readLog()
                .lines()
                .map(Json::parse)
                .map(line -> line.get("level").asText() + " " + line.get("message").asText()))
        .satisfiesExactly(
            line -> assertThat(line).startsWith("INFO status page: http://127.0.0.1:"),
            line -> assertThat(line).startsWith("WARN shop: target"),
            line -> assertThat(line).startsWith("INFO shop: item is up to date"),
            line -> assertThat(line).startsWith("INFO shop: following"),
            line -> assertThat(line).startsWith("INFO shop: running again"),
            line -> assertThat(line).startsWith("WARN shop: target"),
            line -> assertThat(line).startsWith("INFO shop: running again"));
  }

  @Test
  void shouldExposeMetricsThatDashboardAndAlertsUse() {
    target.execute("create table item(id int primary key, note text check (note <> 'bad'))");
    spoor
        .writeJob("shop", source.getAddress(), target.getAddress())
        .start("--port=0")
        .awaitLogLine("following");
    source.execute("update item set note = 'bad' where id = 1; delete from item where id = 2");
    awaitCondition()
        .until(() -> spoor.readMetric("spoor_parked_rows{spoor_job=\"shop\",table=\"item\"}") == 1);
    String rows = "spoor_rows_total{action=\"%s\",spoor_job=\"shop\",table=\"item\"}";
    awaitCondition()
        .untilAsserted(
            () ->
                assertThat(
                        Stream.of("insert", "update", "delete")
                            .map(action -> spoor.readMetric(rows.formatted(action))))
                    .containsExactly(2.0, 1.0, 1.0));
    assertThat(spoor.readMetric("spoor_pull_duration_seconds_count{spoor_job=\"shop\"}"))
        .isGreaterThanOrEqualTo(2);
    assertThat(spoor.readMetric("spoor_caught_up_timestamp_seconds{spoor_job=\"shop\"}"))
        .isBetween(Instant.now().getEpochSecond() - 60.0, Instant.now().getEpochSecond() + 1.0);
    assertThat(spoor.sendGet(READY).statusCode()).as("a parked row stops nothing").isEqualTo(200);
    assertThat(SpoorProcess.sendRequest("POST", spoor.getUrl("/")).statusCode()).isEqualTo(405);
    assertThat(spoor.sendGet("/Observatory.class").statusCode()).isEqualTo(404);

    String metrics = spoor.sendGet("/observe/metrics").body();
    assertThat(
            Pattern.compile("spoor_(?!job\\b)\\w+")
                .matcher(
                    CliFixture.readProjectFile(MONITORING + "alerts.yaml")
                        + CliFixture.readProjectFile(MONITORING + "dashboard.json"))
                .results()
                .map(MatchResult::group)
                // Only a job with log: wal has this one.
                .filter(name -> !name.equals("spoor_retained_wal_bytes")))
        .isNotEmpty()
        .allSatisfy(name -> assertThat(metrics).contains("\n" + name + "{"));
    spoor.cli.writeFile("metrics", metrics);
    ExternalPrograms.runProgram(
        spoor.cli.directory,
        "sh",
        "-c",
        ExternalPrograms.requireProgram("promtool") + " check metrics <metrics");
  }

  @Test
  void shouldFireAlertsOnlyForStuckJob() throws IOException {
    String promtool = ExternalPrograms.requireProgram("promtool");
    spoor.cli.writeFile(
        "rules.yaml",
        new YAMLMapper()
            .readTree(CliFixture.readProjectFile(MONITORING + "alerts.yaml"))
            .get("spec")
            .toString());
    spoor.cli.writeFile(
        "test.yaml", CliFixture.readProjectFile("src/test/resources/production/alerts-test.yaml"));
    assertThat(
            ExternalPrograms.runProgram(
                spoor.cli.directory, promtool, "test", "rules", "test.yaml"))
        .contains("SUCCESS");

    List<Map<String, String>> queries =
        Json.parse(CliFixture.readProjectFile(MONITORING + "dashboard.json"))
            .findValuesAsText("expr")
            .stream()
            .distinct()
            .map(
                query ->
                    Map.of(
                        "record",
                        "panel" + Math.abs((long) query.hashCode()),
                        "expr",
                        query.replace("$__rate_interval", "1m")))
            .toList();
    spoor.cli.writeFile(
        "panels.yaml",
        Json.write(Map.of("groups", List.of(Map.of("name", "panels", "rules", queries)))));
    assertThat(
            ExternalPrograms.runProgram(
                spoor.cli.directory, promtool, "check", "rules", "panels.yaml"))
        .contains("SUCCESS: 9 rules");
  }

  @Test
  void shouldReportPausedJobAsReadyWhileSourceIsDown() {
    try (FaultInjectingProxy proxy = new FaultInjectingProxy(DatabaseType.POSTGRES.getPort())) {
      spoor
          .writeJob("shop", source.getAddress(proxy.getPort()), target.getAddress())
          .start("--port=0")
          .awaitLogLine("following");
      spoor.cli.runCommand("pause").assertExitStatus(0);
      source.execute("update item set note = 'c'");
      spoor.awaitLogLine("shop: paused");
      awaitCondition()
          .until(
              () ->
                  spoor.readMetric("spoor_pending_changes{spoor_job=\"shop\",table=\"item\"}")
                      == 2);
      proxy.setDown(true);

      assertThat(spoor.readMetric("spoor_job_state{spoor_job=\"shop\",state=\"paused\"}")).isOne();
      assertThat(spoor.sendGet(READY).body()).contains("\"UP\"", "\"paused\"");
      assertThat(spoor.cli.runCommand("resume").assertExitStatus(0).out()).contains("resumed");
      proxy.setDown(false);
      TableAssertions.awaitEqual(source, target);
      awaitCondition().until(() -> spoor.sendGet(READY).body().contains("\"following\""));
    }
  }

  @Test
  void shouldReportLoadProgress() {
    source.execute(
        "insert into item select n, 'x' from "
            + source.buildNumbersQuery(60_000)
            + " where n > 2; analyze item");
    target.execute(
        """
        create table item(id int primary key, note text);
        create function nap() returns trigger language plpgsql as 'begin perform pg_sleep(600); return new; end';
        create trigger nap before insert on item for each row when (new.id = 50000) execute function nap()""");
    spoor.writeJob("shop", source.getAddress(), target.getAddress()).start("--port=0");
    isReady();
    awaitCondition()
        .untilAsserted(
            () ->
                assertThat(
                        spoor.readMetric(
                            "spoor_load_progress_ratio{spoor_job=\"shop\",table=\"item\"}"))
                    .isBetween(0.5, 0.9));
    assertThat(spoor.readMetric("spoor_job_state{spoor_job=\"shop\",state=\"loading\"}")).isOne();
    assertThat(spoor.readMetric(LAG)).isPositive();
  }

  @Test
  void shouldRejectUnusablePort() throws IOException {
    CliFixture cli = spoor.writeJob("shop", source.getAddress(), target.getAddress()).cli;
    try (ServerSocket occupied = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      cli.runCommand("run", "--port=" + occupied.getLocalPort())
          .assertError("cannot listen", "free --port");
    }
    cli.runCommand("run", "--port=70000").assertError("65535");
    cli.runCommand("run", "--port=0", "--once").assertError("--once");
    cli.runCommand("run", "--bind=127.0.0.1").assertError("--bind needs a --port");
    cli.runCommand("run", "--token-file=token").assertError("--token-file needs a --port");
    cli.runCommand("run", "--port=0", "--tls-key=key").assertError("--tls-key needs a --tls-cert");
    assertThat(target.listAllTables()).isEmpty();
  }
}
