package dev.spoor.production;

import static dev.spoor.production.SpoorProcess.awaitCondition;
import static org.assertj.core.api.Assertions.assertThat;

import dev.spoor.testing.DatabaseType;
import dev.spoor.testing.HttpProxy;
import dev.spoor.testing.IndexFixture;
import dev.spoor.testing.SearchServer;
import dev.spoor.testing.TestDatabase;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

/** Two real processes with one search target. */
class SearchFailoverIT {
  @Test
  void shouldIgnoreStaleRequestOfFrozenReplica() {
    try (TestDatabase source = DatabaseType.POSTGRES.createDatabase();
        IndexFixture target = SearchServer.ELASTICSEARCH.createIndexes();
        HttpProxy proxy = new HttpProxy(target.port);
        SpoorProcess first = new SpoorProcess();
        SpoorProcess second = new SpoorProcess()) {
      source.execute(
          "create table item(id int primary key, n int); insert into item values (1, 0)");
      first
          .writeJob("shop", source.getAddress(), target.getAddress(proxy.getPort()))
          .start()
          .awaitLogLine("shop: following");
      second
          .writeJob("shop", source.getAddress(), target.getAddress())
          .start("--port=0")
          .awaitLogLine("shop: standing by");
      Supplier<Integer> value = () -> target.readDocuments("item").get("1").get("n").asInt();

      CompletableFuture<Void> sent = new CompletableFuture<>();
      CompletableFuture<Void> released = new CompletableFuture<>();
      CompletableFuture<HttpProxy.Response> responded = new CompletableFuture<>();
      proxy.setBulkHandler(
          call -> {
            sent.complete(null);
            released.join();
            HttpProxy.Response reply = call.forward();
            responded.complete(reply);
            return reply;
          });
      source.execute("update item set n = -1");
      awaitCondition().until(sent::isDone);
      first.sendSignal("STOP");
      long frozen = System.nanoTime();
      source.execute("update item set n = 1");
      awaitCondition().until(() -> value.get() == 1);
      System.out.printf(
          "takeover from a frozen replica, search: %.1f s%n", (System.nanoTime() - frozen) / 1e9);

      released.complete(null);
      first.sendSignal("CONT");
      assertThat(responded.join().body()).contains("version_conflict");
      assertThat(value.get()).isOne();
      awaitCondition()
          .until(
              () ->
                  second.readMetric("spoor_pending_changes{spoor_job=\"shop\",table=\"item\"}")
                      == 0);

      assertThat(second.terminate()).isZero();
      source.execute("update item set n = 2");
      awaitCondition().until(() -> value.get() == 2);
    }
  }
}
