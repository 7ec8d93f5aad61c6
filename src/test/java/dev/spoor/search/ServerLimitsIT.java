package dev.spoor.search;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.spoor.testing.DatabaseType;
import dev.spoor.testing.HttpProxy;
import dev.spoor.testing.SearchServer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** Server limits and settings that affect the documents that spoor reads back. */
@Execution(ExecutionMode.SAME_THREAD)
class ServerLimitsIT {
  @Test
  void shouldCloseScrollsOfSmallTablesDuringVerify() {
    String tables =
        IntStream.range(0, 6)
            .mapToObj(
                n ->
                    "create table t%1$d(id integer primary key); insert into t%1$d values (1)"
                        .formatted(n))
            .collect(joining(";"));
    try (SearchFixture fixture =
        new SearchFixture(DatabaseType.SQLITE, SearchServer.OPENSEARCH, tables, "")) {
      fixture.runOnce().assertExitStatus(0);
      String limit = "{'persistent': {'search.max_open_scroll_context': %s}}";
      fixture.indexes.sendRequest("PUT", "/_cluster/settings", limit.formatted(5));
      try {
        fixture.cli.runCommand("verify").assertExitStatus(0);
      } finally {
        fixture.indexes.sendRequest("PUT", "/_cluster/settings", limit.formatted("null"));
      }
    }
  }

  @Test
  void shouldVerifyTablesOfSeveralPages() {
    try (SearchFixture fixture =
        new SearchFixture(
            DatabaseType.POSTGRES,
            SearchServer.OPENSEARCH,
            "create table a(id int primary key); insert into a select generate_series(1, 3500);"
                + "create table b(id int primary key); insert into b select generate_series(1, 1500)",
            "")) {
      fixture.syncAndVerify();
      fixture.indexes.sendRequest("DELETE", "/~a/_doc/3400", "");
      assertThat(fixture.cli.runCommand("verify").assertExitStatus(1).out()).contains("3400");
    }
  }

  @Test
  void shouldKeepVectorsInSource() {
    try (SearchFixture fixture =
        new SearchFixture(
            DatabaseType.POSTGRES,
            SearchServer.ELASTICSEARCH,
            "create table leaf(id int primary key, shape jsonb); insert into leaf values (1, '[0.1234567890123, 2]')",
            "documents: { leaves: { table: leaf, index: { mappings: { properties: { shape: { type: dense_vector, dims: 2 } } } } } }")) {
      fixture.syncAndVerify();
      fixture.assertDocuments("leaves", "{'1': {'id': 1, 'shape': [0.1234567890123, 2]}}");
    }
  }

  @Test
  void shouldSearchOnlyPrimariesUnderSegmentReplication() {
    SearchServer server = SearchServer.OPENSEARCH;
    try (HttpProxy proxy = new HttpProxy(server.getPort());
        SearchFixture fixture =
            new SearchFixture(
                DatabaseType.SQLITE,
                server,
                "create table leaf(id integer primary key); insert into leaf values (1)",
                "")) {
      fixture.writeJob(
          fixture.indexes.getAddress(proxy.getPort()),
          "documents: { leaves: { table: leaf, index: { settings: { replication.type: SEGMENT } } } }");
      fixture.syncAndVerify();
      assertThat(proxy.getRequestPaths())
          .filteredOn(path -> path.contains("leaves-") && path.contains("/_search"))
          .isNotEmpty()
          .allMatch(path -> path.contains("preference=_primary"));
    }
  }
}
