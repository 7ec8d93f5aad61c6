package dev.spoor.search;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.spoor.testing.DatabaseType;
import dev.spoor.testing.FaultInjectingProxy;
import dev.spoor.testing.HttpProxy;
import dev.spoor.testing.HttpProxy.Request;
import dev.spoor.testing.HttpProxy.Response;
import dev.spoor.testing.SearchServer;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BiConsumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A proxy rejects, drops and delays requests. */
class FaultIT {
  private static final String SOURCE_SQL =
      "create table leaf(id integer primary key, name text); insert into leaf values (1, 'oak'), (2, 'ash')";
  private static final String INITIAL_DOCUMENTS =
      "{'1': {'id': 1, 'name': 'oak'}, '2': {'id': 2, 'name': 'ash'}}";

  private static void runWithProxy(SearchServer server, BiConsumer<SearchFixture, HttpProxy> test) {
    try (HttpProxy proxy = new HttpProxy(server.getPort());
        SearchFixture fixture = new SearchFixture(DatabaseType.SQLITE, server, SOURCE_SQL, "")) {
      fixture.writeJob(fixture.indexes.getAddress(proxy.getPort()) + "?timeout=3", "");
      test.accept(fixture, proxy);
    }
  }

  @ParameterizedTest
  @EnumSource
  void shouldRetryBusyRequestsWithoutRejectingRows(SearchServer server) {
    runWithProxy(
        server,
        (fixture, proxy) -> {
          List<Request> calls = new CopyOnWriteArrayList<>();
          proxy.setBulkHandler(
              call -> {
                calls.add(call);
                if (calls.size() < 3) {
                  return Response.createError(
                      calls.size() == 1 ? 429 : 503, "es_rejected_execution_exception");
                } else if (calls.size() > 3) {
                  return call.forward();
                }
                // The first item is written, and the second is rejected.
                Response firstItemReply =
                    call.withBody(call.body().lines().limit(2).collect(joining("\n", "", "\n")))
                        .forward();
                return new Response(
                    200,
                    firstItemReply
                        .body()
                        .replace(
                            "}}]",
                            "}},{\"index\":{\"_index\":\"x\",\"status\":429,\"error\":{\"type\":\"es_rejected_execution_exception\"}}}]"),
                    firstItemReply.product());
              });
          fixture.runOnce().assertExitStatus(0);
          fixture.assertDocuments("leaf", INITIAL_DOCUMENTS);
          assertThat(calls).hasSize(4);
          assertThat(calls.get(3).body()).contains("ash").doesNotContain("oak");
          assertThat(calls.get(0).headers().get("User-Agent").get(0).contains("elastic-java"))
              .as("whether the typed client of camel-elasticsearch sent it")
              .isEqualTo(server == SearchServer.ELASTICSEARCH);
          assertThat(calls.get(0).path()).contains("filter_path=");
        });
  }

  @ParameterizedTest
  @EnumSource
  void shouldIgnoreStaleBulkRequestAfterTimeout(SearchServer server) {
    runWithProxy(
        server,
        (fixture, proxy) -> {
          fixture.syncAndVerify();
          fixture.source.execute("update leaf set name = 'stale'");
          AtomicReference<Request> delayedCall = new AtomicReference<>();
          proxy.setBulkHandler(
              call -> {
                if (delayedCall.compareAndSet(null, call)) {
                  fixture.source.execute(
                      "update leaf set name = 'fresh' where id = 1; delete from leaf where id = 2");
                  LockSupport.parkNanos(TimeUnit.SECONDS.toNanos(30));
                  return Response.createError(504, "too_late");
                }
                return call.forward();
              });
          fixture.runOnce().assertExitStatus(0);
          assertThat(delayedCall.get().forward().body()).contains("version_conflict");
          fixture.assertDocuments("leaf", "{'1': {'id': 1, 'name': 'fresh'}}");
        });
  }

  @Test
  void shouldIgnoreStaleBulkRequestAfterDelete() {
    runWithProxy(
        SearchServer.OPENSEARCH,
        (fixture, proxy) -> {
          AtomicReference<Request> delayedCall = new AtomicReference<>();
          proxy.setBulkHandler(
              call ->
                  delayedCall.compareAndSet(null, call)
                      ? Response.createError(502, "bad_gateway")
                      : call.forward());
          fixture.runOnce().assertError("bad_gateway");
          fixture.source.execute("delete from leaf where id = 2");
          fixture.runOnce().assertExitStatus(0);
          delayedCall.get().forward();
          fixture.assertDocuments("leaf", "{'1': {'id': 1, 'name': 'oak'}}");

          fixture.source.execute("alter table leaf add column age int");
          fixture.syncAndVerify();
          assertThat(delayedCall.get().forward().body()).contains("index_not_found");
          assertThat(fixture.indexes.listIndexNames("leaf"))
              .as("a replaced index stays deleted")
              .hasSize(1);
        });
  }

  @Test
  void shouldResumeLoadBeforeFirstFailedRequest() {
    runWithProxy(
        SearchServer.OPENSEARCH,
        (fixture, proxy) -> {
          fixture.source.execute(
              "insert into leaf select n + 2, hex(zeroblob(5000)) from "
                  + fixture.source.buildNumbersQuery(3500));
          proxy.setBulkHandler(
              call -> {
                if (call.body().contains("\"_id\":\"2500\"")) {
                  LockSupport.parkNanos(TimeUnit.SECONDS.toNanos(2));
                  return Response.createError(502, "bad_gateway");
                }
                return call.forward();
              });
          fixture.runOnce().assertError("bad_gateway");
          AtomicInteger firstRowRequests = new AtomicInteger();
          proxy.setBulkHandler(
              call -> {
                firstRowRequests.addAndGet(call.body().contains("oak") ? 1 : 0);
                return call.forward();
              });
          fixture.runOnce().assertExitStatus(0);
          assertThat(fixture.indexes.countDocuments("leaf")).isEqualTo(3502);
          assertThat(firstRowRequests).as("requests with the first row").hasValue(0);
        });
  }

  @Test
  void shouldMakeLargeBacklogSearchable() {
    runWithProxy(
        SearchServer.OPENSEARCH,
        (fixture, proxy) -> {
          fixture.runOnce().assertExitStatus(0);
          fixture.indexes.sendRequest("PUT", "/~leaf/_settings", "{'refresh_interval': '-1'}");
          fixture.source.execute(
              "insert into leaf select n + 2, 'elm' from "
                  + fixture.source.buildNumbersQuery(25_000));
          proxy.getRequestPaths().clear();
          fixture.runOnce().assertExitStatus(0);
          assertThat(proxy.getRequestPaths())
              .filteredOn(path -> path.matches(".*leaf.*/_refresh.*"))
              .hasSize(1);
          assertThat(fixture.indexes.sendRequest("GET", "/~leaf/_count", "").path("count").asLong())
              .isEqualTo(25_002);
        });
  }

  @Test
  void shouldRecoverFromNonJsonBulkResponse() {
    runWithProxy(
        SearchServer.OPENSEARCH,
        (fixture, proxy) -> {
          proxy.setBulkHandler(call -> new Response(200, "<html>", Optional.empty()));
          fixture.runOnce().assertError("not JSON");
          proxy.setBulkHandler(Request::forward);
          fixture.syncAndVerify();
          fixture.assertDocuments("leaf", INITIAL_DOCUMENTS);
        });
  }

  @ParameterizedTest
  @EnumSource
  void shouldBoundRequestsAndBisectOversizedOnes(SearchServer server) {
    runWithProxy(
        server,
        (fixture, proxy) -> {
          fixture.source.execute(
              "insert into leaf select n + 2, hex(zeroblob(20000)) from "
                  + fixture.source.buildNumbersQuery(100)
                  + "; update leaf set name = hex(zeroblob(200000)) where id = 1");
          AtomicInteger maxRequestLength = new AtomicInteger();
          proxy.setBulkHandler(
              call -> {
                maxRequestLength.accumulateAndGet(call.body().length(), Math::max);
                return call.body().length() > 300_000
                    ? new Response(413, "too large", Optional.empty())
                    : call.forward();
              });
          fixture.runOnce().assertExitStatus(1);
          assertThat(maxRequestLength.get()).isBetween(300_000, 2_600_000);
          assertThat(fixture.indexes.countDocuments("leaf")).isEqualTo(101);
          assertThat(fixture.cli.runCommand("status").out())
              .contains("parked 1: ", "larger than a request may be");
          proxy.setBulkHandler(Request::forward);
          fixture.cli.runCommand("retry").assertExitStatus(0);
          assertThat(fixture.indexes.countDocuments("leaf")).isEqualTo(102);
        });
  }

  @ParameterizedTest
  @EnumSource
  void shouldCatchUpAfterOutageWithoutRejectingRows(SearchServer server) {
    try (FaultInjectingProxy proxy = new FaultInjectingProxy(server.getPort());
        SearchFixture fixture = new SearchFixture(DatabaseType.POSTGRES, server, SOURCE_SQL, "")) {
      fixture.writeJob(fixture.indexes.getAddress(proxy.getPort()), "");
      fixture.cli.startCommand("run");
      SearchFixture.awaitAssertion(() -> fixture.assertDocuments("leaf", INITIAL_DOCUMENTS));
      proxy.setDown(true);
      fixture.source.execute("delete from leaf where id = 1");
      fixture.cli.runCommand("status").assertError("that the server is running");
      proxy.setDown(false);
      SearchFixture.awaitAssertion(
          () -> fixture.assertDocuments("leaf", "{'2': {'id': 2, 'name': 'ash'}}"));
      fixture.cli.runCommand("status").assertExitStatus(0);
    }
  }

  @ParameterizedTest
  @EnumSource
  void shouldNotCreateIndexForStaleDelete(SearchServer server) {
    runWithProxy(
        server,
        (fixture, proxy) -> {
          fixture.syncAndVerify();
          fixture.source.execute("delete from leaf where id = 2");
          AtomicReference<Request> delayedCall = new AtomicReference<>();
          proxy.setBulkHandler(
              call -> {
                delayedCall.compareAndSet(null, call);
                return call.forward();
              });
          fixture.syncAndVerify();
          fixture.assertDocuments("leaf", "{'1': {'id': 1, 'name': 'oak'}}");
          fixture.source.execute("alter table leaf add column age int");
          fixture.syncAndVerify();
          assertThat(delayedCall.get().forward().body()).contains("index_not_found");
          assertThat(fixture.indexes.listIndexNames("leaf")).hasSize(1);
        });
  }

  @ParameterizedTest
  @EnumSource
  void shouldRejectDocumentLargerThanIndexingMemory(SearchServer server) {
    try (SearchFixture fixture =
        new SearchFixture(
            DatabaseType.SQLITE,
            server,
            SOURCE_SQL + "; insert into leaf values (3, hex(zeroblob(28000000)))",
            "")) {
      fixture.runOnce().assertExitStatus(1);
      fixture.assertDocuments("leaf", INITIAL_DOCUMENTS);
      assertThat(fixture.cli.runCommand("status").out())
          .contains("parked 3: ", "larger than a request may be");
    }
  }

  @Test
  void shouldVerifyWithTwoReplicasDuringWrites() {
    try (SearchFixture fixture =
        new SearchFixture(DatabaseType.POSTGRES, SearchServer.ELASTICSEARCH, SOURCE_SQL, "")) {
      fixture.syncAndVerify();
      fixture.cli.startCommand("run");
      fixture.cli.startCommand("run");
      CompletableFuture<Void> writer =
          CompletableFuture.runAsync(
              () -> {
                for (int i = 0; i < 300; i++) {
                  fixture.source.execute(
                      "update leaf set name = '" + i + "'; select pg_sleep(0.01)");
                }
              });
      do {
        fixture.cli.runCommand("verify").assertExitStatus(0);
      } while (!writer.isDone());
      writer.join();
      SearchFixture.awaitAssertion(
          () ->
              fixture.assertDocuments(
                  "leaf", "{'1': {'id': 1, 'name': '299'}, '2': {'id': 2, 'name': '299'}}"));
    }
  }
}
