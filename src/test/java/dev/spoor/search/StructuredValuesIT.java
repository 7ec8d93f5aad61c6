package dev.spoor.search;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spoor.testing.CliFixture;
import dev.spoor.testing.DatabaseType;
import dev.spoor.testing.SearchServer;
import dev.spoor.testing.TestDatabase;
import org.junit.jupiter.api.Test;

/** Maps and lists that steps return arrive as JSON objects and arrays. */
class StructuredValuesIT {
  private static final String SOURCE_SQL =
      """
      create table item(id int primary key, v text, doc jsonb);
      create table part(id int primary key, item int references item);
      insert into item values (1, '["a", "b"]', '{}')""";

  /** Parses {@code v} unless the id is 3, and puts the result in each of the listed columns. */
  private static String createRoute(String... columns) {
    StringBuilder route =
        new StringBuilder(
            """
            - from:
                uri: direct:parse
                steps:
                  - split:
                      simple: "${body}"
                      stopOnException: true
                      steps:
                        - filter:
                            simple: "${body[id]} != 3"
                            steps:
                              - setVariable: { name: row, simple: "${body}" }
                              - setBody: { simple: "${body[v]}" }
                              - unmarshal: { json: {} }
            """);
    for (String column : columns) {
      route.append(
          "- script: { simple: \"${variable.row.put('%s', ${body})}\" }"
              .formatted(column)
              .indent(18));
    }
    return route.toString();
  }

  @Test
  void shouldIndexMapsAndListsInNewAndReplacedFields() {
    try (SearchFixture fixture =
        new SearchFixture(
            DatabaseType.POSTGRES,
            SearchServer.OPENSEARCH,
            SOURCE_SQL + "; insert into item values (3, '[7]', null)",
            "steps: direct:parse\ntables: { item: {} }")) {
      fixture.cli.writeFile("routes/parse.yaml", createRoute("v", "doc", "added"));
      fixture.syncAndVerify();
      assertThat(fixture.indexes.searchDocuments("item", "{'match': {'added': 'b'}}"))
          .containsOnlyKeys("1");
      fixture.source.execute(
          "insert into item values (2, '{\"k\": [1, null]}', null); update item set v = 'null' where id = 3");
      fixture.syncAndVerify();
      fixture.assertDocuments(
          "item",
          """
          {'1': {'id': 1, 'v': ['a', 'b'], 'doc': ['a', 'b'], 'added': ['a', 'b']},
           '2': {'id': 2, 'v': {'k': [1, null]}, 'doc': {'k': [1, null]}, 'added': {'k': [1, null]}},
           '3': {'id': 3, 'v': 'null', 'doc': null, 'added': null}}""");
    }
  }

  @Test
  void shouldIndexListThatReplacesNest() {
    try (SearchFixture fixture =
        new SearchFixture(
            DatabaseType.POSTGRES,
            SearchServer.OPENSEARCH,
            SOURCE_SQL + "; update item set v = '[{\"id\": 9}]'",
            "steps: direct:parse\ndocuments: { items: { table: item, nest: { parts: { many: part } } } }")) {
      fixture.cli.writeFile("routes/parse.yaml", createRoute("parts"));
      fixture.syncAndVerify();
      assertThat(fixture.indexes.searchDocuments("items", "{'term': {'parts.id': 9}}"))
          .containsOnlyKeys("1");
    }
  }

  @Test
  void shouldCreateJsonColumnInSqlTarget() {
    try (TestDatabase source = DatabaseType.POSTGRES.createDatabase();
        TestDatabase target = DatabaseType.POSTGRES.createDatabase();
        CliFixture cli = new CliFixture()) {
      source.execute(SOURCE_SQL);
      cli.writeJob(
          source.getAddress(), target.getAddress(), "steps: direct:parse\ntables: { item: {} }");
      cli.writeFile("routes/parse.yaml", createRoute("doc", "added"));
      cli.runCommand("run", "--once").assertExitStatus(0);
      assertThat(target.queryRows("select pg_typeof(added), added ->> 1, doc ->> 0 from item"))
          .containsExactly("jsonb|b|a");
      cli.runCommand("verify").assertExitStatus(0);
    }
  }
}
