package dev.spoor.production;

import static dev.spoor.production.SpoorProcess.awaitCondition;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.spoor.model.Json;
import dev.spoor.model.LoadProgress;
import dev.spoor.model.ScanRange;
import dev.spoor.testing.CliFixture;
import dev.spoor.testing.DatabaseType;
import dev.spoor.testing.IndexFixture;
import dev.spoor.testing.SearchServer;
import dev.spoor.testing.TableAssertions;
import dev.spoor.testing.TestDatabase;
import java.nio.file.Files;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.LongSupplier;
import java.util.stream.IntStream;
import org.apache.camel.builder.RouteBuilder;
import org.apache.camel.health.HealthCheck;
import org.apache.camel.health.HealthCheckAware;
import org.apache.camel.impl.DefaultCamelContext;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The control commands beside running jobs, for each kind of target. */
class ControlIT {
  private final CliFixture cli = new CliFixture();
  private final Deque<AutoCloseable> resources = new ArrayDeque<>();
  private final TestDatabase source = openResource(DatabaseType.SQLITE.createDatabase());

  ControlIT() {
    source.execute(
        "create table item(id integer primary key, n integer); insert into item values (1, 1)");
  }

  @AfterEach
  void close() throws Exception {
    cli.close();
    while (!resources.isEmpty()) {
      resources.pop().close();
    }
  }

  private <T extends AutoCloseable> T openResource(T resource) {
    resources.push(resource);
    return resource;
  }

  /** A job's target, and how to count the rows that it has received. */
  private record Target(String address, LongSupplier rowCounter) {
    long countRows() {
      return rowCounter.getAsLong();
    }

    void awaitRows(long minimumCount) {
      awaitCondition()
          .pollInSameThread()
          .ignoreExceptions()
          .until(() -> countRows() >= minimumCount);
    }
  }

  private Target createTarget(String kind) {
    if (kind.equals("file")) {
      return new Target("file:events", () -> cli.readFile("events/item.jsonl").lines().count());
    } else if (kind.equals("search")) {
      IndexFixture indexes = openResource(SearchServer.ELASTICSEARCH.createIndexes());
      // A new index gets its alias only after its load.
      return new Target(indexes.getAddress(), () -> indexes.countDocuments("item*"));
    }
    TestDatabase database = openResource(DatabaseType.forName(kind).createDatabase());
    return new Target(database.getAddress(), () -> database.countRows("item"));
  }

  private void insertRows(int count) {
    source.execute("insert into item select n + 1, n from " + source.buildNumbersQuery(count));
  }

  @ParameterizedTest
  @ValueSource(strings = {"postgres", "search", "file"})
  void shouldPauseDuringLoadAndStayPausedAfterRestart(String kind) {
    Target target = createTarget(kind);
    insertRows(9_999);
    cli.writeJob(source.getAddress(), target.address(), "");
    cli.writeFile("application.properties", "spoor.load-rows-per-second = 1000");
    Runnable stop = cli.startCommand("run");
    target.awaitRows(1001);

    cli.runCommand("pause").assertExitStatus(0);
    long pausedCount = target.countRows();
    stop.run();
    cli.writeFile("application.properties", "");
    cli.startCommand("run");
    cli.runCommand("run", "--once").assertExitStatus(1);
    assertThat(target.countRows()).isEqualTo(pausedCount);

    cli.runCommand("resume").assertExitStatus(0);
    target.awaitRows(10_000);
    awaitCondition().until(() -> cli.runCommand("verify").status() == 0);
    assertThat(target.countRows()).isEqualTo(10_000);
  }

  @Test
  void shouldResyncBesideRunningReplicas() {
    TestDatabase target = openResource(DatabaseType.POSTGRES.createDatabase());
    cli.writeJob(source.getAddress(), target.getAddress(), "");
    cli.writeFile("application.properties", "spoor.watch-seconds = 0.1");
    cli.startCommand("run");
    cli.startCommand("run");
    TableAssertions.awaitEqual(source, target);
    target.execute("update item set n = 2");

    // This directory has no job file.
    CliFixture otherMachine = openResource(new CliFixture());
    assertThat(
            otherMachine
                .runCommand(
                    "resync", source.getAddress(), target.getAddress(), "--tables", " Item ")
                .assertExitStatus(0)
                .out())
        .isEqualTo("main: the job's next pull reconciles item\n");
    TableAssertions.awaitEqual(source, target);
    otherMachine
        .runCommand("pause", "--job=mian", source.getAddress(), target.getAddress())
        .assertError("Did you mean \"main\"?");
  }

  @Test
  void shouldKeepKeyOfLoadThatResyncInterrupts() {
    TestDatabase target = openResource(DatabaseType.POSTGRES.createDatabase());
    insertRows(9);
    cli.writeJob(source.getAddress(), target.getAddress(), "");
    cli.runCommand("run", "--once").assertExitStatus(0);
    // The state of a large first load that was killed, with a row that two ranges have written.
    String progress =
        new LoadProgress("f00d", LoadProgress.KeyState.DROPPED, 100, List.of(ScanRange.ALL))
            .encode();
    target.execute(
        """
        alter table item drop constraint item_pkey; insert into item values (1, 1); delete from item where id > 5;
        update spoor_tables set fingerprint = '', resume = '%s'"""
            .formatted(progress));

    cli.runCommand("resync", "--tables=item").assertExitStatus(0);

    TableAssertions.assertEqual(source, target);
    assertThat(target.countRows("pg_index where indrelid = 'item'::regclass and indisprimary"))
        .isOne();
  }

  @ParameterizedTest
  @ValueSource(strings = {"postgres", "search"})
  void shouldListEveryParkedKey(String kind) {
    Target target = createTarget(kind);
    insertRows(30);
    cli.writeJob(source.getAddress(), target.address(), "");
    cli.runCommand("run", "--once").assertExitStatus(0);
    source.execute("update item set n = cast(x'ff' as text) where id > 1");
    cli.runCommand("run", "--once").assertExitStatus(1);

    assertThat(cli.runCommand("status", "--parked").assertExitStatus(1).out().lines())
        .filteredOn(line -> line.matches(" +parked .*UTF-8.*"))
        .hasSize(30)
        .doesNotHaveDuplicates();
    JsonNode table =
        Json.parse(cli.runCommand("status", "--parked", "--json").out()).at("/0/tables/0");
    assertThat(Set.copyOf(table.get("parkedRows").findValuesAsText("key"))).hasSize(30);
    assertThat(table.at("/parkedCauses/0").asText()).endsWith("encoding (column n)");
  }

  @Test
  void shouldPauseComponentThroughItsStateAddress() throws Exception {
    List<Object> events = new CopyOnWriteArrayList<>();
    String state = cli.directory.resolve("state.db").toString();
    DefaultCamelContext camel = openResource(new DefaultCamelContext());
    camel.getPropertiesComponent().addInitialProperty("spoor.watch-seconds", "0.1");
    RouteBuilder.addRoutes(
        camel,
        builder ->
            builder
                .from("spoor:shop?source=" + source.getAddress() + "&state=" + state)
                .routeId("shop")
                .process(exchange -> events.add(exchange.getMessage().getBody())));
    camel.start();
    HealthCheck health = ((HealthCheckAware) camel.getRoute("shop").getConsumer()).getHealthCheck();
    awaitCondition().until(() -> "following".equals(health.call().getDetails().get("spoor.state")));

    cli.runCommand("pause", source.getAddress(), state).assertExitStatus(0);
    insertRows(1);
    awaitCondition().until(() -> "paused".equals(health.call().getDetails().get("spoor.state")));
    assertThat(health.call().getState()).isEqualTo(HealthCheck.State.UP);
    assertThat(events).hasSize(1);

    cli.runCommand("resume", "--job=shop", source.getAddress(), state).assertExitStatus(0);
    awaitCondition().until(() -> events.size() == 2);
  }

  /** The pull has 40 batches of one table each, and its steps take a second for each. */
  @Test
  void shouldRollBackLongPullOnPause() {
    TestDatabase target = openResource(DatabaseType.SQLITE.createDatabase());
    List<String> tables = IntStream.range(0, 40).mapToObj(index -> "part" + index).toList();
    tables.forEach(table -> source.execute("create table " + table + "(id integer primary key)"));
    cli.writeJob(
        source.getAddress(), target.getAddress(), "tables: { part*: {} }\nsteps: direct:slow");
    cli.writeFile(
        "routes/slow.yaml",
        """
        - from:
            uri: direct:slow
            steps:
              - enrich: { constant: "direct:mark", aggregationStrategy: "#class:org.apache.camel.processor.aggregate.UseOriginalAggregationStrategy" }
              - delay: { constant: 1000, asyncDelayed: false }
        - from:
            uri: direct:mark
            steps:
              - setBody: { constant: "" }
              - to: "file:%s?fileName=started"
        """
            .formatted(cli.directory));
    cli.runCommand("run", "--once").assertExitStatus(0);
    tables.forEach(table -> source.execute("insert into " + table + " values (1)"));
    var run =
        CompletableFuture.supplyAsync(
            () -> cli.runCommand("run", "--once"), task -> new Thread(task).start());
    awaitCondition().until(() -> Files.exists(cli.directory.resolve("started")));

    cli.runCommand("pause").assertExitStatus(0);

    assertThat(run.join().assertExitStatus(1).err()).contains("the job is paused");
    assertThat(tables).allMatch(table -> target.countRows(table) == 0);
  }
}
