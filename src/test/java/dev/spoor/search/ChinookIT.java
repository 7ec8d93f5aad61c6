package dev.spoor.search;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.spoor.testing.DatabaseType;
import dev.spoor.testing.SearchServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * The Chinook sample database, which is not part of the project: SPOOR_TEST_CHINOOK names its
 * SQLite file.
 */
class ChinookIT {
  @ParameterizedTest
  @EnumSource
  void shouldIndexAlbumsAndReplicateUpdates(SearchServer server) throws IOException {
    String chinookPath = System.getenv("SPOOR_TEST_CHINOOK");
    assumeTrue(chinookPath != null, "SPOOR_TEST_CHINOOK does not name Chinook's SQLite file");
    Path chinook = Path.of(chinookPath);
    String job =
        """
        documents:
          albums:
            table: Album
            columns: [AlbumId, Title]
            nest:
              artist: { one: Artist, value: Name }
              tracks: { many: Track, columns: [Name, UnitPrice], orderBy: [TrackId], nest: { genre: { one: Genre, value: Name } } }""";
    try (SearchFixture fixture =
        new SearchFixture(DatabaseType.SQLITE, server, "select 1 where 0", job)) {
      Files.write(fixture.source.getFile(), Files.readAllBytes(chinook));
      fixture.syncAndVerify();
      assertThat(fixture.indexes.countDocuments("albums"))
          .isEqualTo(fixture.source.countRows("Album"))
          .isEqualTo(347);
      assertThat(
              fixture.indexes.searchDocuments(
                  "albums", "{'match_phrase': {'artist': 'led zeppelin'}}"))
          .hasSize(14);
      List<String> jazzAlbumIds =
          fixture.source.queryRows(
              "select distinct AlbumId from Track join Genre using (GenreId) where Genre.Name = 'Jazz'");
      assertThat(fixture.indexes.searchDocuments("albums", "{'match': {'tracks.genre': 'jazz'}}"))
          .containsOnlyKeys(jazzAlbumIds);

      fixture.cli.startCommand("run");
      fixture.source.execute(
          "update Genre set Name = 'Swing' where Name = 'Jazz'; update Track set AlbumId = 2, Name = 'Spoorloos' where TrackId = 1");
      SearchFixture.awaitAssertion(
          () -> {
            assertThat(
                    fixture.indexes.searchDocuments(
                        "albums", "{'match': {'tracks.genre': 'swing'}}"))
                .containsOnlyKeys(jazzAlbumIds);
            assertThat(
                    fixture.indexes.searchDocuments(
                        "albums", "{'match': {'tracks.Name': 'spoorloos'}}"))
                .containsOnlyKeys("2");
            assertThat(
                    fixture.indexes.searchDocuments(
                        "albums", "{'match_phrase': {'tracks.Name': 'we salute you'}}"))
                .isEmpty();
          });
      fixture.cli.runCommand("verify").assertExitStatus(0);
    }
  }
}
