package dev.spoor.search;

import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.spoor.testing.DatabaseType;
import dev.spoor.testing.IndexFixture;
import dev.spoor.testing.SearchServer;
import dev.spoor.testing.TestDatabase;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.ShrinkingMode;

/** After random changes to its rows, a document equals one that plain queries build. */
class RandomDocumentsIT {
  private static final String SCHEMA =
      """
      create table person(id int primary key, name varchar(9));
      create table genre(id int primary key, name varchar(9));
      create table album(id int primary key, artist int, shown int not null,
        foreign key(artist) references person(id) on delete set null on update cascade);
      create table track(id int primary key, album int, genre int, seat int,
        foreign key(album) references album(id) on delete cascade on update cascade,
        foreign key(genre) references genre(id) on delete set null on update cascade);
      create table credit(track int not null, person int not null, primary key(track, person),
        foreign key(track) references track(id) on delete cascade on update cascade,
        foreign key(person) references person(id) on delete cascade on update cascade);
      insert into person values (1, 'a'), (2, 'b'), (3, 'c');
      insert into genre values (1, 'a'), (2, 'b');
      insert into album values (1, 1, 1), (2, 2, 1), (3, null, 1);
      insert into track values (1, 1, 1, 1), (2, 1, 2, 2), (3, 2, 1, 3), (4, 3, null, 2);
      insert into credit values (1, 1), (1, 2), (3, 3)""";

  private static final String JOB =
      """
      documents:
        albums:
          table: album
          columns: [id]
          where: shown > 0
          nest:
            artist: { one: person, columns: [name] }
            tracks:
              many: track
              columns: [id]
              where: seat < 5
              orderBy: [seat desc]
              nest:
                genre: { one: genre, value: name }
                players: { many: person, through: credit, value: name, orderBy: [name] }
      """;

  @Provide
  Arbitrary<List<List<String>>> generateHistories() {
    Arbitrary<Integer> ids =
        Arbitraries.integers()
            .between(1, 5)
            .withDistribution(net.jqwik.api.RandomDistribution.uniform());
    return Combinators.combine(
            Arbitraries.of(
                "insert into person values (%1$d, '%3$s')",
                "insert into genre values (%1$d, '%3$s')",
                "insert into album values (%1$d, %2$d, 1)",
                "insert into track values (%1$d, %2$d, null, %2$d)",
                "insert into track select id + %1$d * 10, id, null, %2$d from album",
                "insert into credit values (%1$d, %2$d)",
                "insert into credit select id, %2$d from track where album = %1$d",
                "update person set name = '%3$s' where id = %1$d",
                "update person set id = %2$d where id = %1$d",
                "update genre set name = '%3$s' where id = %1$d",
                "update genre set id = %2$d where id = %1$d",
                "update album set artist = %2$d where id = %1$d",
                "update album set id = %2$d where id = %1$d",
                "update album set shown = %2$d - 1 where id = %1$d",
                "update track set album = %2$d where id = %1$d",
                "update track set album = null where id = %1$d",
                "update track set genre = %2$d where album = %1$d",
                "update track set seat = %2$d where id = %1$d",
                "update track set id = %2$d where id = %1$d",
                "update credit set track = %2$d where track = %1$d",
                "update credit set person = %2$d where person = %1$d",
                "delete from person where id = %1$d",
                "delete from genre where id = %1$d",
                "delete from album where id = %1$d",
                "delete from track where id = %1$d",
                "delete from credit where person = %1$d"),
            ids,
            ids,
            Arbitraries.of("a", "b", "c", "d", "e"))
        .as((sql, firstId, secondId, text) -> sql.formatted(firstId, secondId, text))
        .list()
        .ofMinSize(1)
        .ofMaxSize(4)
        .list()
        .ofSize(40);
  }

  @Property(tries = 2, seed = "20270105", shrinking = ShrinkingMode.OFF)
  @SuppressWarnings("EnumOrdinal") // Only to vary the seed and the server.
  void shouldMatchDocumentsBuiltFromQueries(
      @ForAll("generateHistories") List<List<String>> history) {
    for (DatabaseType sourceType : DatabaseType.SOURCE_AND_TARGET_TYPES) {
      try (SearchFixture fixture =
              new SearchFixture(
                  sourceType, SearchServer.values()[sourceType.ordinal() % 2], SCHEMA, JOB);
          TestDatabase sqlTarget =
              DatabaseType.SOURCE_AND_TARGET_TYPES
                  .get((sourceType.ordinal() + 1) % 3)
                  .createDatabase()) {
        fixture.cli.writeFile(
            "routes/jobs/table.yaml",
            "source: \"%s\"\ntarget: \"%s\"\n%s"
                .formatted(fixture.source.getAddress(), sqlTarget.getAddress(), JOB));
        if (sourceType == DatabaseType.SQLITE) {
          fixture.source.execute("pragma foreign_keys = on; pragma journal_mode = wal");
        }
        // Runs continuously: a restart may reconcile all rows, and hide a missed change.
        Runnable stop = fixture.cli.startCommand("run");
        SearchFixture.awaitAssertion(
            () -> assertThat(sqlTarget.listUserTables()).contains("albums"));
        for (List<String> statements : history) {
          Map<String, JsonNode> expected = buildExpectedDocuments(fixture.source);
          SearchFixture.awaitAssertion(
              () -> {
                assertThat(fixture.indexes.readDocuments("albums"))
                    .as(sourceType + " before " + statements)
                    .isEqualTo(expected);
                assertThat(readStoredDocuments(sqlTarget))
                    .as(sourceType + " before " + statements)
                    .isEqualTo(expected);
              });
          statements.forEach(sql -> executeIgnoringViolations(fixture.source, sql));
        }
        stop.run();
        fixture.syncAndVerify();
        assertThat(fixture.indexes.readDocuments("albums"))
            .isEqualTo(readStoredDocuments(sqlTarget))
            .isEqualTo(buildExpectedDocuments(fixture.source));
      }
    }
  }

  private static void executeIgnoringViolations(TestDatabase source, String sql) {
    try {
      source.execute(sql);
    } catch (IllegalStateException e) {
      assertThat(e.getMessage())
          .containsPattern("(?i)constraint|duplicate")
          .doesNotContain("cdc_event");
    }
  }

  private static Map<String, JsonNode> readStoredDocuments(TestDatabase sqlTarget) {
    return sqlTarget.queryRows("select id, document from albums").stream()
        .map(row -> row.split("\\|", 2))
        .collect(toMap(row -> row[0], row -> IndexFixture.parseJson(row[1])));
  }

  private static Map<String, JsonNode> buildExpectedDocuments(TestDatabase source) {
    Map<String, JsonNode> albums = new HashMap<>();
    for (String id : source.queryRows("select id from album where shown > 0")) {
      ObjectNode album =
          JsonNodeFactory.instance.objectNode().put("id", Integer.parseInt(id)).putNull("artist");
      source
          .queryRows(
              "select name from person join album on artist = person.id where album.id = " + id)
          .forEach(name -> album.putObject("artist").put("name", name));
      ArrayNode tracks = album.putArray("tracks");
      for (String trackId :
          source.queryRows(
              "select id from track where seat < 5 and album = "
                  + id
                  + " order by seat desc, id")) {
        ObjectNode track = tracks.addObject().put("id", Integer.parseInt(trackId)).putNull("genre");
        source
            .queryRows(
                "select name from genre join track on track.genre = genre.id where track.id = "
                    + trackId)
            .forEach(name -> track.put("genre", name));
        source
            .queryRows(
                "select name from person join credit on credit.person = id where track = "
                    + trackId
                    + " order by name")
            .forEach(track.putArray("players")::add);
      }
      albums.put(id, album);
    }
    return albums;
  }
}
