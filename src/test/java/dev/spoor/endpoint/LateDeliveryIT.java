package dev.spoor.endpoint;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import dev.spoor.testing.CliFixture;
import dev.spoor.testing.DatabaseType;
import dev.spoor.testing.SourceType;
import dev.spoor.testing.TestDatabase;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A batch of a failed pull arrives after those of the next pull. */
class LateDeliveryIT {
  private final List<String> requests = new CopyOnWriteArrayList<>();
  private final CompletableFuture<Void> staleRequest = new CompletableFuture<>();
  private final CompletableFuture<Integer> statusOfStale = new CompletableFuture<>();
  private final ExecutorService executor = Executors.newCachedThreadPool();
  private final HttpServer server;
  private final CliFixture cli = new CliFixture();

  /** The webhook holds the first request with a stale row until it has {@code statusOfStale}. */
  LateDeliveryIT() throws IOException {
    server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.setExecutor(executor);
    server.createContext(
        "/",
        exchange -> {
          String body = new String(exchange.getRequestBody().readAllBytes(), UTF_8);
          int status =
              body.contains("stale") && staleRequest.complete(null) ? statusOfStale.join() : 204;
          requests.add(body);
          exchange.sendResponseHeaders(status, -1);
          exchange.close();
        });
    server.start();
  }

  @AfterEach
  void stopServer() {
    statusOfStale.complete(204);
    server.stop(0);
    executor.shutdownNow();
    cli.close();
  }

  @Test
  void shouldSendRowsAgainWhenEvictedReplicaRecovers() throws Exception {
    try (TestDatabase source = DatabaseType.POSTGRES.createDatabase();
        TestDatabase state = DatabaseType.POSTGRES.createDatabase()) {
      startJob(source, state, "queue", "primary key");
      source.execute("update item set name = 'stale' where id < 3");
      Future<?> evictedRun = executor.submit(() -> cli.runCommand("run", "--once"));
      staleRequest.get(60, TimeUnit.SECONDS);
      state.queryRows(
          "select pg_terminate_backend(pid) from pg_stat_activity where datname = current_database() and state = 'idle in transaction'");
      source.execute("update item set name = 'new' where id = 1; delete from item where id = 2");
      runOnce();

      statusOfStale.complete(204);
      evictedRun.get(60, TimeUnit.SECONDS);

      assertThat(requests.get(requests.size() - 1)).contains("stale");
      assertThat(runOnce()).doesNotContain("\"id\":3");
      assertThat(requests).hasSize(2);
      assertThat(requests.get(0)).contains("{\"id\":1,\"name\":\"new\"}");
      assertThat(requests.get(1)).contains("\"action\":\"d\",\"key\":{\"id\":2}");
      assertThat(state.countRows("spoor_deliveries")).isOne();
      assertThat(runOnce()).isEmpty();
    }
  }

  /** A gateway answers 504, and its server may apply the request at any later time. */
  @ParameterizedTest
  @CsvSource({
    "POSTGRES, SQLITE, primary key",
    "WAL, MYSQL, primary key",
    "POSTGRES, POSTGRES, not null"
  })
  void shouldSendChangedRowsAgainAtGrowingIntervals(
      SourceType sourceType, DatabaseType stateType, String constraint) {
    try (TestDatabase source = sourceType.createDatabase();
        TestDatabase state = stateType.createDatabase()) {
      startJob(source, state, sourceType.getLog(), constraint);
      source.execute("insert into item values (4, 'stale'), (5, 'stale'), (6, 'stale')");
      statusOfStale.complete(504);
      cli.runCommand("run", "--once").assertExitStatus(2);
      source.execute("update item set name = 'new' where id = 4; delete from item where id = 5");
      assertThat(runOnce()).contains("new");
      assertThat(runOnce()).isEmpty();

      for (int minutes : new int[] {1, 4, 25, 8 * 24 * 60}) {
        ageEvents(state, minutes * 65_000L);
        assertThat(runOnce())
            .contains("\"id\":4", "\"id\":5", "\"action\":\"d\"")
            .doesNotContain("\"id\":6", "\"id\":1");
        ageEvents(state, 30_000);
        assertThat(runOnce()).isEmpty();
      }
      assertThat(state.countRows("spoor_unconfirmed")).isZero();
      cli.runCommand("verify").assertExitStatus(0);
      cli.runCommand("remove").assertExitStatus(0);
    }
  }

  @Test
  void shouldSendRowsOfStoredLateEntryAgain() {
    try (TestDatabase database = DatabaseType.POSTGRES.createDatabase()) {
      startJob(database, database, "queue", "primary key");
      // The entry of the key 2, with a negative position and without hashes.
      database.execute(
          "insert into spoor_deliveries select job, -7, name, decode('0001' || '69' || '0000000000000002' || '0000', 'hex') from spoor_tables");

      assertThat(runOnce()).contains("{\"id\":2,\"name\":\"b\"}").doesNotContain("\"id\":1");
      assertThat(runOnce()).isEmpty();
    }
  }

  @Test
  void shouldRunAndRemoveJobWhoseStoreLacksUnconfirmedEvents() {
    try (TestDatabase database = DatabaseType.POSTGRES.createDatabase()) {
      startJob(database, database, "queue", "primary key");
      database.execute("drop table spoor_unconfirmed; insert into item values (4, 'd')");

      assertThat(runOnce()).contains("\"id\":4").doesNotContain("\"id\":1");
      database.execute("drop table spoor_unconfirmed");
      cli.runCommand("remove").assertExitStatus(0);
      assertThat(runOnce()).contains("\"id\":1");
    }
  }

  @Test
  void shouldNotReplicateStateStoreInSourceDatabase() {
    try (TestDatabase database = DatabaseType.POSTGRES.createDatabase()) {
      startJob(database, database, "queue", "primary key");
      assertThat(String.join("", requests)).contains("item").doesNotContain("spoor_");
      database.execute("delete from item where id = 1");

      assertThat(runOnce()).contains("item").doesNotContain("spoor_");
      assertThat(runOnce()).isEmpty();
    }
  }

  private static void ageEvents(TestDatabase state, long millis) {
    state.execute(
        "update spoor_unconfirmed set failed_ms = failed_ms - %d, due_ms = due_ms - %d"
            .formatted(millis, millis));
  }

  private void startJob(TestDatabase source, TestDatabase state, String log, String constraint) {
    source.execute(
        "create table item(id int %s, name text); insert into item values (1, 'a'), (2, 'b'), (3, 'c')"
            .formatted(constraint));
    cli.writeFile(
        "routes/jobs/main.yaml",
        "{ source: '%s', state: '%s', log: %s, target: { uri: 'http://127.0.0.1:%d/hook' } }"
            .formatted(
                source.getAddress(), state.getAddress(), log, server.getAddress().getPort()));
    runOnce();
  }

  /** Returns the bodies of the requests that the run sends. */
  private String runOnce() {
    requests.clear();
    cli.runCommand("run", "--once").assertExitStatus(0);
    return String.join("", requests);
  }
}
