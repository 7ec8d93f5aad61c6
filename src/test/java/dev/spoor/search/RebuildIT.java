package dev.spoor.search;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spoor.testing.DatabaseType;
import dev.spoor.testing.HttpProxy;
import dev.spoor.testing.SearchServer;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A changed definition builds a new index behind the alias. */
class RebuildIT {
  private static final String SOURCE_SQL =
      "create table leaf(id integer primary key, name text); insert into leaf values (1, 'Oak Tree'), (2, 'Ash')";
  private static final String DEFAULT_JOB = "documents: { leaves: { table: leaf } }";
  private static final String CUSTOM_ANALYZER_JOB =
      """
      documents:
        leaves:
          table: leaf
          index:
            settings: { analysis: { analyzer: { first: { type: standard, max_token_length: 2 } } }, index: { number_of_shards: 2 } }
            mappings: { properties: { name: { analyzer: first } } }""";

  @ParameterizedTest
  @EnumSource
  void shouldServeOldIndexUntilNewIndexHasCaughtUp(SearchServer server) {
    try (SearchFixture fixture =
            new SearchFixture(DatabaseType.POSTGRES, server, SOURCE_SQL, DEFAULT_JOB);
        HttpProxy proxy = new HttpProxy(server.getPort())) {
      fixture.syncAndVerify();
      List<String> oldIndexes = fixture.indexes.listIndexNames("leaves");
      List<Set<String>> searchResults = new CopyOnWriteArrayList<>();
      proxy.setBulkHandler(
          call -> {
            if (searchResults.isEmpty()) {
              fixture.source.execute("insert into leaf values (3, 'Oak Apple')");
            }
            HttpProxy.Response reply = call.forward();
            searchResults.add(
                fixture.indexes.searchDocuments("leaves", "{'term': {'name': 'oak'}}").keySet());
            return reply;
          });
      fixture.writeJob(fixture.indexes.getAddress(proxy.getPort()), CUSTOM_ANALYZER_JOB);
      fixture.syncAndVerify();
      assertThat(searchResults)
          .as("during the load, and while it caught up")
          .containsExactly(Set.of("1"), Set.of("1"));
      assertThat(fixture.indexes.searchDocuments("leaves", "{'term': {'name': 'oa'}}"))
          .containsOnlyKeys("1", "3");
      assertThat(
              fixture
                  .indexes
                  .sendRequest("GET", "/~leaves/_settings", "")
                  .findValuesAsText("refresh_interval"))
          .as("periodic refresh is enabled again")
          .isEmpty();
      assertThat(fixture.indexes.listIndexNames("leaves"))
          .hasSize(1)
          .doesNotContainAnyElementsOf(oldIndexes);
    }
  }

  @Test
  void shouldServeOldIndexAfterKillDuringRebuild() {
    SearchServer server = SearchServer.OPENSEARCH;
    try (SearchFixture fixture =
            new SearchFixture(
                DatabaseType.POSTGRES,
                server,
                SOURCE_SQL
                    + "; insert into leaf select n, repeat('leaf ', 40) from generate_series(3, 12000) n",
                DEFAULT_JOB);
        HttpProxy proxy = new HttpProxy(server.getPort())) {
      fixture.runOnce().assertExitStatus(0);
      fixture.writeJob(
          fixture.indexes.getAddress(proxy.getPort()),
          "documents: { leaves: { table: leaf, rename: { name: title } } }");
      CompletableFuture<Process> process = new CompletableFuture<>();
      proxy.setBulkHandler(
          call -> {
            process.join().destroyForcibly();
            return call.forward();
          });
      process.complete(fixture.cli.startProcess("run", "--once"));
      assertThat(process.join().onExit().join().exitValue())
          .as(fixture.cli.readLog())
          .isEqualTo(137);
      assertThat(fixture.indexes.listIndexNames("leaves")).hasSize(2);
      assertThat(fixture.indexes.countDocuments("leaves")).isEqualTo(12_000);
      assertThat(fixture.indexes.searchDocuments("leaves", "{'match': {'name': 'ash'}}"))
          .containsOnlyKeys("2");

      fixture.source.execute("delete from leaf where id = 1");
      fixture.writeJob(CUSTOM_ANALYZER_JOB);
      fixture.syncAndVerify();
      assertThat(fixture.indexes.listIndexNames("leaves"))
          .as("the abandoned build is deleted too")
          .hasSize(1);
      assertThat(fixture.indexes.countDocuments("leaves")).isEqualTo(11_999);
    }
  }

  @Test
  void shouldNotPublishIndexThatRejectsMostDocuments() {
    try (SearchFixture fixture =
        new SearchFixture(
            DatabaseType.SQLITE, SearchServer.ELASTICSEARCH, SOURCE_SQL, DEFAULT_JOB)) {
      fixture.syncAndVerify();
      fixture.writeJob(
          "documents: { leaves: { table: leaf, index: { mappings: { properties: { name: { type: long } } } } } }");
      fixture.runOnce().assertExitStatus(1);
      assertThat(fixture.indexes.countDocuments("leaves")).isEqualTo(2);
      fixture.source.execute("update leaf set name = 'Elm' where id = 1");
      fixture.runOnce().assertExitStatus(1);
      fixture.writeJob(DEFAULT_JOB);
      fixture.syncAndVerify();
      fixture.assertDocuments(
          "leaves", "{'1': {'id': 1, 'name': 'Elm'}, '2': {'id': 2, 'name': 'Ash'}}");
      assertThat(fixture.indexes.listIndexNames("leaves")).hasSize(1);
    }
  }

  @ParameterizedTest
  @EnumSource
  void shouldNeverDeleteUnmanagedIndex(SearchServer server) {
    try (SearchFixture fixture =
        new SearchFixture(DatabaseType.SQLITE, server, SOURCE_SQL, DEFAULT_JOB)) {
      fixture.indexes.sendRequest("PUT", "/~leaves/_doc/9", "{'mine': true}");
      fixture
          .cli
          .runCommand("run", "--once", "--adopt")
          .assertError("an index named", "did not create");
      fixture.assertDocuments("leaves", "{'9': {'mine': true}}");
      fixture.indexes.sendRequest("DELETE", "/~leaves", "");

      fixture.indexes.sendRequest("PUT", "/~leaves-1", "{'aliases': {'~leaves': {}}}");
      fixture.indexes.sendRequest("PUT", "/~leaves/_doc/9", "{'mine': true}");
      fixture.runOnce().assertError("points at", "--adopt");
      fixture.cli.runCommand("run", "--once", "--adopt").assertExitStatus(0);
      assertThat(fixture.indexes.readDocuments("leaves")).containsOnlyKeys("1", "2");
      fixture.writeJob(CUSTOM_ANALYZER_JOB);
      fixture.syncAndVerify();
      fixture.assertDocuments("leaves-1", "{'9': {'mine': true}}");
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "mappings: { _source: { excludes: [name] } }",
        "mappings: { _routing: { required: true } }",
        "settings: { derived_source: { enabled: true } }",
        "settings: { index.mapping.source.mode: synthetic }"
      })
  void shouldRejectSourceAndRoutingOverrides(String index) {
    try (SearchFixture fixture =
        new SearchFixture(
            DatabaseType.SQLITE,
            SearchServer.OPENSEARCH,
            SOURCE_SQL,
            "documents: { leaves: { table: leaf, index: { " + index + " } } }")) {
      fixture.runOnce().assertError("_source", "Remove that setting");
      assertThat(fixture.indexes.listIndexNames("leaves")).isEmpty();
    }
  }
}
