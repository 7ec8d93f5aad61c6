package dev.spoor.search;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.spoor.testing.DatabaseType;
import dev.spoor.testing.SearchServer;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** An index or a source table fails, and the job's other indexes go on. */
class FailedIndexIT {
  private static final String SOURCE_SQL =
      """
      create table album(id int primary key); create table track(id int primary key, album_id int references album);
      create table news(id int primary key); insert into album values (1); insert into track values (1, 1)""";
  private static final String SETTINGS =
      """
      tables: { news: {} }
      documents: { albums: { table: album, nest: { tracks: { many: track } } } }""";

  @Test
  void shouldKeepDocumentsOfFailedTableAndBlockedIndex() {
    try (SearchFixture fixture =
        new SearchFixture(
            DatabaseType.POSTGRES, SearchServer.ELASTICSEARCH, SOURCE_SQL, SETTINGS)) {
      fixture.syncAndVerify();
      Map<String, JsonNode> albums = fixture.indexes.readDocuments("albums");
      fixture.source.execute(
          "insert into track values (2, 1); insert into news values (1); alter table track enable row level security, force row level security");
      fixture.runOnce().assertExitStatus(1);
      assertThat(fixture.indexes.readDocuments("albums")).isEqualTo(albums);
      assertThat(fixture.indexes.countDocuments("news")).isOne();

      fixture.source.execute(
          "alter table track disable row level security; insert into news values (2)");
      setWriteBlock(fixture, true);
      fixture.runOnce().assertExitStatus(1);
      assertThat(fixture.indexes.readDocuments("albums").get("1").get("tracks")).hasSize(2);
      assertThat(fixture.cli.runCommand("status").assertExitStatus(1).out())
          .contains("index write");

      setWriteBlock(fixture, false);
      fixture.syncAndVerify();
      assertThat(fixture.indexes.countDocuments("news")).isEqualTo(2);
      fixture.cli.runCommand("status").assertExitStatus(0);
    }
  }

  private static void setWriteBlock(SearchFixture fixture, boolean blocked) {
    fixture.indexes.sendRequest(
        "PUT",
        "/" + fixture.indexes.prefix + "news/_settings",
        "{\"index.blocks.write\": " + blocked + "}");
  }

  @Test
  void shouldFailOnlyIndexOfUnreadableView() {
    String sql =
        "create table news(id int primary key); insert into news values (1); create materialized view latest as select id from news";
    String settings =
        "tables: { news: {} }\ndocuments: { headlines: { table: latest, key: [id] } }";
    try (SearchFixture fixture =
        new SearchFixture(DatabaseType.POSTGRES, SearchServer.ELASTICSEARCH, sql, settings)) {
      fixture.runOnce().assertExitStatus(0);

      fixture.source.execute(
          "insert into news values (2); refresh materialized view latest with no data");
      fixture.runOnce().assertExitStatus(1);
      assertThat(fixture.indexes.countDocuments("news")).isEqualTo(2);
      assertThat(fixture.indexes.countDocuments("headlines")).isOne();

      fixture.source.execute("refresh materialized view latest");
      fixture.syncAndVerify();
      assertThat(fixture.indexes.countDocuments("headlines")).isEqualTo(2);
    }
  }
}
