package dev.spoor.search;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spoor.model.Json;
import dev.spoor.testing.CliFixture;
import dev.spoor.testing.DatabaseType;
import dev.spoor.testing.Launcher;
import dev.spoor.testing.SearchServer;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Documents just below the size limit, in a process whose heap makes that limit 6 MB. */
class LargeDocumentIT {
  @Test
  void shouldVerifySeveralDocumentsNearSizeLimit() {
    String sql =
        """
        create table item(id int primary key, t text, b bytea, j jsonb);
        insert into item(id, t) select n, repeat('x', 6000000) from generate_series(1, 3) n;
        insert into item(id, b) values (4, repeat('x', 6000000)::bytea);
        insert into item(id, j) select 5, jsonb_build_object('n', jsonb_agg(10000000 + n)) from generate_series(1, 600000) n""";
    String settings =
        "documents: { items: { table: item, index: { mappings: { properties: { t: { type: text, index: false } } } } } }";
    try (SearchFixture fixture =
        new SearchFixture(DatabaseType.POSTGRES, SearchServer.ELASTICSEARCH, sql, settings)) {
      fixture.runOnce().assertExitStatus(0);
      fixture.indexes.sendRequest(
          "PUT", "/~items/_doc/2", "{'id': 2, 't': 'edited', 'b': null, 'j': null}");

      CliFixture.Result result =
          Launcher.runCommand(fixture.cli, Map.of("JAVA_OPTS", "-Xmx112m"), "verify", "--json")
              .assertExitStatus(1);

      assertThat(Json.parse(result.out()).findValue("different").asInt()).isOne();
    }
  }
}
