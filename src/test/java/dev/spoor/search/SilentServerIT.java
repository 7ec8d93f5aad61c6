package dev.spoor.search;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spoor.config.ConnectionUri;
import dev.spoor.context.JobContext;
import dev.spoor.testing.CliFixture;
import dev.spoor.testing.DatabaseType;
import dev.spoor.testing.FaultInjectingProxy;
import dev.spoor.testing.IndexFixture;
import dev.spoor.testing.SearchServer;
import java.io.IOException;
import org.elasticsearch.client.Request;
import org.junit.jupiter.api.Test;

/** A search server's slow requests and silent connections. */
class SilentServerIT {
  private static final SearchServer SERVER = SearchServer.OPENSEARCH;

  @Test
  void shouldAwaitARequestThatTheServerIsWorkingOn() throws IOException {
    try (IndexFixture indexes = SERVER.createIndexes()) {
      SearchClient client =
          new SearchClient(
              new JobContext(),
              ConnectionUri.parse(
                  indexes.getAddress() + "?timeout=4", CliFixture.PROJECT_DIRECTORY));
      try {
        // No second node ever joins, so the server answers after 9 s.
        Request request = new Request("GET", "/_cluster/health?wait_for_nodes=2&timeout=9s");
        request.addParameter("ignore", "408");
        assertThat(client.getRestClient().performRequest(request).getStatusLine().getStatusCode())
            .isEqualTo(408);
      } finally {
        client.close();
      }
    }
  }

  @Test
  void shouldRecoverFromSilentConnections() {
    try (FaultInjectingProxy proxy = new FaultInjectingProxy(SERVER.getPort());
        SearchFixture fixture =
            new SearchFixture(
                DatabaseType.SQLITE,
                SERVER,
                "create table note(id integer primary key, body text)",
                "")) {
      fixture.writeJob(fixture.indexes.getAddress(proxy.getPort()) + "?timeout=4", "");
      fixture.syncAndVerify();
      fixture.source.execute(
          "insert into note select n, hex(zeroblob(5000)) from "
              + fixture.source.buildNumbersQuery(30));
      proxy.silenceAfter(100_000);
      fixture.syncAndVerify();
      assertThat(proxy.hasSilencedConnections()).isTrue();
      assertThat(fixture.indexes.countDocuments("note")).isEqualTo(30);
    }
  }
}
