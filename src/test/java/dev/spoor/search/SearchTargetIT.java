package dev.spoor.search;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.spoor.testing.CliFixture;
import dev.spoor.testing.DatabaseType;
import dev.spoor.testing.IndexFixture;
import dev.spoor.testing.SearchServer;
import dev.spoor.testing.TestDatabase;
import java.net.URLEncoder;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A job's guarantees with a search server as its target. */
class SearchTargetIT {
  private static final String SOURCE_SQL =
      "create table leaf(id integer primary key, name text); insert into leaf values (1, 'oak'), (2, 'ash'), (3, '7')";

  @ParameterizedTest
  @EnumSource
  void shouldReplicateAndIndexEveryType(SearchServer server) {
    String sql =
        """
        create table "Odd Things"(id uuid primary key, big bigint, exact numeric, f float8, ok boolean, raw bytea,
          day date, at timestamptz, doc json, tags text[], long text, _id int, a int, "a.b" int, "x.y" int, " " int);
        insert into "Odd Things" values
          ('00000000-0000-0000-0000-000000000001', 9007199254740993, 0.12345678901234567890123, 0.1, true, '\\x00ff', '2024-02-29',
           '2024-03-31 02:30:00.5+02', E'{"len":\\n 3, "": 1.10}', '{red,"a b"}', E'"\\\\\\n🌱', 1, 2, 3, 4, 5),
          ('00000000-0000-0000-0000-000000000002', null, 'NaN', '-Infinity', null, '', 'infinity', null, '"text"', '{}',
           repeat('z', 100000), null, null, null, null, null)""";
    try (SearchFixture fixture = new SearchFixture(DatabaseType.POSTGRES, server, sql, "")) {
      fixture.syncAndVerify();
      Map<String, JsonNode> documents = fixture.indexes.readDocuments("odd_things");
      assertThat(documents.get("00000000-0000-0000-0000-000000000001"))
          .isEqualTo(
              IndexFixture.parseJson(
                  """
              {'id': '00000000-0000-0000-0000-000000000001', 'big': 9007199254740993, 'exact': 0.12345678901234567890123,
               'f': 0.1, 'ok': true, 'raw': 'AP8=', 'day': '2024-02-29', 'at': '2024-03-31T00:30:00.5+00:00',
               'doc': {'len': 3, '': 1.10}, 'tags': ['red', 'a b'], 'long': '"\\\\\\n🌱',
               '_id_': 1, 'a': 2, 'a_b': 3, 'x.y': 4, ' _': 5}"""));
      JsonNode extreme = documents.get("00000000-0000-0000-0000-000000000002");
      assertThat(
              Stream.of("exact", "f", "day", "doc", "long")
                  .map(field -> extreme.path(field).asText()))
          .containsExactly("NaN", "-Infinity", "infinity", "text", "z".repeat(100_000));
      for (String query :
          List.of(
              "{'term': {'big': 9007199254740993}}",
              "{'match': {'tags': 'red'}}",
              "{'range': {'at': {'gte': '2024-03-31'}}}",
              "{'term': {'x.y': 4}}")) {
        assertThat(fixture.indexes.searchDocuments("odd_things", query)).as(query).hasSize(1);
      }
    }
  }

  @ParameterizedTest
  @EnumSource
  void shouldEncodeReadableIdsWithoutCollisions(SearchServer server) {
    String sql =
        """
        create table pair(a text, b text, primary key(a, b)); insert into pair values ('x|y', 'z'), ('x', 'y|z');
        create table loose(k primary key, v) without rowid;
        insert into loose values (1, 'number'), ('1', 'text'), ('AA==', 'text'), (x'00', 'bytes'), ('', 'empty'),
          ('a/b c"é', 'plain'), (hex(zeroblob(300)), 'long'), (hex(zeroblob(301)), 'longer')""";
    try (SearchFixture fixture = new SearchFixture(DatabaseType.SQLITE, server, sql, "")) {
      fixture.syncAndVerify();
      assertThat(fixture.indexes.readDocuments("pair"))
          .containsOnlyKeys("[\"x|y\",\"z\"]", "[\"x\",\"y|z\"]");
      assertThat(fixture.indexes.readDocuments("loose"))
          .hasSize(8)
          .containsKeys("1", "AA==", "a/b c\"é");
      fixture.source.execute(
          "delete from loose where v in ('text', 'long', 'empty'); update pair set a = 'w' where a = 'x'");
      fixture.syncAndVerify();
      assertThat(fixture.indexes.readDocuments("loose").values())
          .map(row -> row.path("v").asText())
          .containsExactlyInAnyOrder("number", "bytes", "plain", "longer");
      assertThat(fixture.indexes.readDocuments("pair"))
          .containsOnlyKeys("[\"x|y\",\"z\"]", "[\"w\",\"y|z\"]");
    }
  }

  @ParameterizedTest
  @EnumSource
  void shouldCreateAliasForAnyTableName(SearchServer server) {
    String sql =
        "create schema sales; create table sales.\"Bäume*+%\"(id int primary key); insert into sales.\"Bäume*+%\" values (1)";
    try (SearchFixture fixture =
        new SearchFixture(DatabaseType.POSTGRES, server, sql, "tables: { sales.*: {} }")) {
      fixture.syncAndVerify();
      fixture.source.execute("alter table sales.\"Bäume*+%\" add column n int");
      fixture.syncAndVerify();
      fixture.assertDocuments(
          URLEncoder.encode("sales.bäume_+%", UTF_8), "{'1': {'id': 1, 'n': null}}");
      assertThat(fixture.indexes.listIndexNames("sales")).hasSize(1);
    }
  }

  @Test
  void shouldIndexJsonColumnWithMappingOverride() {
    String job =
        "documents: { leaves: { table: leaf, index: { mappings: { properties: { more: { type: object, dynamic: true } } } } } }";
    try (SearchFixture fixture =
        new SearchFixture(
            DatabaseType.POSTGRES,
            SearchServer.ELASTICSEARCH,
            "create table leaf as select 1 as id, jsonb_build_object('edge', 'lobed') as more; alter table leaf add primary key(id)",
            job)) {
      fixture.syncAndVerify();
      assertThat(fixture.indexes.searchDocuments("leaves", "{'match': {'more.edge': 'lobed'}}"))
          .containsOnlyKeys("1");
    }
  }

  @Test
  void shouldIndexTableWithOverThousandColumns() {
    String columns =
        IntStream.range(0, 1200)
            .mapToObj(i -> "c" + i + " text default 'v" + i + "'")
            .collect(joining(", "));
    try (SearchFixture fixture =
        new SearchFixture(
            DatabaseType.SQLITE,
            SearchServer.ELASTICSEARCH,
            "create table wide(id integer primary key, "
                + columns
                + "); insert into wide(id) values (1)",
            "")) {
      fixture.syncAndVerify();
      assertThat(fixture.indexes.searchDocuments("wide", "{'match': {'c1199': 'v1199'}}"))
          .containsOnlyKeys("1");
    }
  }

  @ParameterizedTest
  @EnumSource
  void shouldKeepRowRejectedUntilItIsFixed(SearchServer server) {
    try (SearchFixture fixture =
        new SearchFixture(
            DatabaseType.SQLITE,
            server,
            SOURCE_SQL,
            "documents: { leaves: { table: leaf, index: { mappings: { properties: { name: { type: integer } } } } } }")) {
      fixture.runOnce().assertExitStatus(1);
      fixture.assertDocuments("leaves", "{'3': {'id': 3, 'name': '7'}}");
      assertThat(fixture.cli.runCommand("status").assertExitStatus(1).out())
          .contains("parked 1: ", "parked 2: ", "failed to parse field [name]")
          .doesNotContain("oak");
      fixture.cli.runCommand("retry").assertExitStatus(1);
      fixture.source.execute("update leaf set name = '1' where id = 1");
      fixture.runOnce().assertExitStatus(1);
      assertThat(fixture.cli.runCommand("status").out())
          .contains("parked 2: ")
          .doesNotContain("parked 1: ");
      // Also deletes the queued event, so that only a retry detects the change.
      fixture.source.execute("delete from leaf where id = 2; delete from cdc_event_main");
      fixture.runOnce().assertExitStatus(1);
      fixture.cli.runCommand("retry").assertExitStatus(0);
      fixture.assertDocuments(
          "leaves", "{'1': {'id': 1, 'name': '1'}, '3': {'id': 3, 'name': '7'}}");
    }
  }

  @ParameterizedTest
  @EnumSource
  void shouldDetectAndRepairExternalIndexChanges(SearchServer server) {
    try (SearchFixture fixture = new SearchFixture(DatabaseType.SQLITE, server, SOURCE_SQL, "")) {
      fixture.syncAndVerify();
      fixture.indexes.sendRequest("DELETE", "/~leaf/_doc/1", "");
      fixture.indexes.sendRequest("PUT", "/~leaf/_doc/2", "{'id': 2, 'name': 'elm'}");
      fixture.indexes.sendRequest("PUT", "/~leaf/_doc/3", "{'id': 3, 'name': '7', 'more': 1}");
      fixture.indexes.sendRequest("PUT", "/~leaf/_doc/twin", "{'id': 2, 'name': 'ash'}");
      assertThat(fixture.cli.runCommand("verify").assertExitStatus(1).out())
          .contains("1 missing, 1 extra, 2 different", "different 2: name", "extra (id twin)");
      fixture.cli.runCommand("verify", "--repair").assertExitStatus(0);
      fixture.assertDocuments(
          "leaf",
          "{'1': {'id': 1, 'name': 'oak'}, '2': {'id': 2, 'name': 'ash'}, '3': {'id': 3, 'name': '7'}}");
    }
  }

  @ParameterizedTest
  @EnumSource
  void shouldHandleTruncateNewColumnAndDeletedIndex(SearchServer server) {
    try (SearchFixture fixture = new SearchFixture(DatabaseType.MYSQL, server, SOURCE_SQL, "")) {
      fixture.cli.writeFile("application.properties", "spoor.watch-seconds = 0.2");
      fixture.cli.startCommand("run");
      SearchFixture.awaitAssertion(
          () -> assertThat(fixture.indexes.countDocuments("leaf")).isEqualTo(3));
      fixture.source.execute("truncate leaf; insert into leaf values (4, 'yew')");
      SearchFixture.awaitAssertion(
          () -> fixture.assertDocuments("leaf", "{'4': {'id': 4, 'name': 'yew'}}"));
      fixture.source.execute("alter table leaf add column age int default 9");
      SearchFixture.awaitAssertion(
          () -> fixture.assertDocuments("leaf", "{'4': {'id': 4, 'name': 'yew', 'age': 9}}"));
      assertThat(fixture.indexes.listIndexNames("leaf")).hasSize(1);
      fixture.indexes.sendRequest(
          "DELETE", "/~" + fixture.indexes.listIndexNames("leaf").get(0), "");
      fixture.source.execute("update leaf set age = 10");
      SearchFixture.awaitAssertion(
          () -> fixture.assertDocuments("leaf", "{'4': {'id': 4, 'name': 'yew', 'age': 10}}"));
      fixture.cli.runCommand("verify").assertExitStatus(0);
    }
  }

  @Test
  void shouldApplyStepsAndNotifyAfterCommit() {
    try (SearchFixture fixture =
        new SearchFixture(
            DatabaseType.SQLITE,
            SearchServer.OPENSEARCH,
            SOURCE_SQL,
            "steps: direct:tag\nafterCommit: direct:notify")) {
      fixture.cli.writeFile(
          "routes/steps.yaml",
          """
          - from:
              uri: direct:tag
              steps:
                - split:
                    simple: "${body}"
                    steps:
                      - setBody: { simple: "${body.put('kind', 'tree')}" }
          - from:
              uri: direct:notify
              steps:
                - marshal: { json: {} }
                - to: "file:%s?fileName=notifications&fileExist=Append"
          """
              .formatted(fixture.cli.directory));
      fixture.syncAndVerify();
      assertThat(fixture.indexes.searchDocuments("leaf", "{'match': {'kind': 'tree'}}")).hasSize(3);
      assertThat(
              IndexFixture.parseJson(fixture.cli.readFile("notifications"))
                  .at("/tables/leaf/inserted")
                  .asInt())
          .isEqualTo(3);
    }
  }

  @Test
  void shouldStoreAndRemoveJobWithoutFile() {
    try (TestDatabase source = DatabaseType.SQLITE.createDatabase();
        IndexFixture indexes = SearchServer.ELASTICSEARCH.createIndexes();
        CliFixture cli = new CliFixture()) {
      source.execute(SOURCE_SQL + "; create table other(id integer primary key)");
      assertThat(
              cli.runCommand("plan", source.getAddress(), indexes.getAddress())
                  .assertExitStatus(0)
                  .out())
          .contains("PUT /" + indexes.prefix + "leaf-VERSION");
      assertThat(indexes.listIndexNames("")).isEmpty();
      cli.runCommand("run", "--once", "--tables", "leaf", source.getAddress(), indexes.getAddress())
          .assertExitStatus(0);
      assertThat(
              cli.runCommand("verify", source.getAddress(), indexes.getAddress())
                  .assertExitStatus(0)
                  .out())
          .contains("leaf: 3 rows, equal")
          .doesNotContain("other");
      cli.runCommand("remove", source.getAddress(), indexes.getAddress()).assertExitStatus(0);
      assertThat(source.listTriggers()).isEmpty();
      assertThat(indexes.countDocuments("leaf")).isEqualTo(3);
    }
  }

  @Test
  void shouldRejectUnsupportedConfigurationWithHint() {
    try (SearchFixture fixture =
        new SearchFixture(
            DatabaseType.POSTGRES,
            SearchServer.ELASTICSEARCH,
            SOURCE_SQL + "; create table heap(n int)",
            "")) {
      fixture.writeJob("discriminator: { shop: north }");
      fixture.runOnce().assertError("discriminator needs a SQL target");
      fixture.writeJob("tables: { heap: {} }");
      fixture.runOnce().assertError("heap has no key", "primary key");
      fixture.writeJob("tables: { leaf: { deletes: ignore } }");
      fixture.runOnce().assertError("cannot keep the deleted rows");
      fixture.writeJob("tables: { leaf: { as: spoor_state } }");
      fixture.runOnce().assertError("would both land on");
      fixture.writeJob(
          "documents: { leaves: { table: leaf, index: { mappings: { properties: { name: { type: txet } } } } } }");
      fixture.runOnce().assertError("rejects the index", "txet", "Fix the job's index");
      String login = "http://me:" + TestDatabase.PASSWORD + "@127.0.0.1:" + fixture.indexes.port;
      Map.of(
              "/a*b",
              "cannot start the name",
              "/x?apikey=abc",
              "combined with a user",
              "/x?" + TestDatabase.PASSWORD,
              "unknown parameter",
              "/x?timeout=soon",
              "number of seconds",
              "/x?ca=ca.pem",
              "no TLS")
          .forEach(
              (suffix, message) -> {
                fixture.writeJob(login + suffix, "");
                fixture.runOnce().assertError(message);
              });
    }
  }
}
