package dev.spoor.search;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spoor.testing.DatabaseType;
import dev.spoor.testing.SearchServer;
import org.junit.jupiter.api.Test;

/** SQLite's JSON columns and aggregate nests in an index. */
class SqliteJsonIT {
  @Test
  void shouldIndexJsonColumnsAsJson() {
    try (SearchFixture fixture =
        new SearchFixture(
            DatabaseType.SQLITE,
            SearchServer.OPENSEARCH,
            """
            create table item(id integer primary key, attrs JSON);
            insert into item values (1, '{"a": [1]}'), (2, jsonb('{"b":2}')), (3, 'plain'), (4, '1.5'), (5, null)""",
            """
            tables: { item: {} }
            documents:
              docs:
                table: item
                where: id = 1
                nest:
                  same: { one: item, on: { id: id }, value: attrs }
                  total: { sum: item, on: { id: id }, value: id }""")) {
      fixture.syncAndVerify();
      fixture.assertDocuments(
          "item",
          """
          {'1': {'id': 1, 'attrs': {'a': [1]}}, '2': {'id': 2, 'attrs': {'b': 2}}, '3': {'id': 3, 'attrs': 'plain'},
           '4': {'id': 4, 'attrs': 1.5}, '5': {'id': 5, 'attrs': null}}""");
      fixture.assertDocuments(
          "docs", "{'1': {'id': 1, 'attrs': {'a': [1]}, 'same': {'a': [1]}, 'total': 1}}");
      assertThat(fixture.indexes.searchDocuments("docs", "{'range': {'total': {'gte': 1}}}"))
          .containsOnlyKeys("1");
    }
  }
}
