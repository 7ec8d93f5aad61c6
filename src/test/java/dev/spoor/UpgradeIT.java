package dev.spoor;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spoor.testing.CliFixture;
import dev.spoor.testing.DatabaseType;
import dev.spoor.testing.IndexFixture;
import dev.spoor.testing.ReleasedVersion;
import dev.spoor.testing.SearchServer;
import dev.spoor.testing.TableAssertions;
import dev.spoor.testing.TestDatabase;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Opens queues, ledgers, state tables and indexes that the released version wrote. */
class UpgradeIT {
  private static final String SCHEMA =
      """
      create table album(id integer primary key, title varchar(40), price decimal(8,2));
      create table track(id integer primary key, album_id integer, seconds integer,
        foreign key (album_id) references album(id));
      insert into album values (1, 'Blue', 9.50), (2, 'Court', 12.00), (3, 'Hejira', 7.25);
      insert into track values (10, 1, 200), (11, 1, 100)""";
  private static final String DOCUMENTS =
      """
      documents:
        albums:
          table: album
          nest: { tracks: { many: track, value: id, orderBy: [seconds desc] } }
      """;
  private static final String FINGERPRINTS =
      "select name, fingerprint from spoor_tables order by name";

  /** A reconcile would overwrite the edited row, so its survival proves the incremental path. */
  @ParameterizedTest
  @CsvSource({
    "SQLITE, POSTGRES, queue",
    "SQLITE, SQLITE, ledger",
    "POSTGRES, MYSQL, queue",
    "POSTGRES, SQLITE, queue"
  })
  void shouldDeliverPendingChangesWithoutReconcile(
      DatabaseType sourceType, DatabaseType targetType, String log) {
    try (TestDatabase source = sourceType.createDatabase();
        TestDatabase target = targetType.createDatabase();
        CliFixture cli = new CliFixture()) {
      source.execute(SCHEMA);
      ReleasedVersion.runCommand(
          cli,
          0,
          "run",
          "--once",
          "--log",
          log,
          "--tables",
          "album",
          source.getAddress(),
          target.getAddress());
      List<String> fingerprints = target.queryRows(FINGERPRINTS);
      target.execute("update album set title = 'edited' where id = 2");
      source.execute("delete from album where id = 3; insert into album values (4, 'Mingus', 1)");

      assertThat(
              cli.runCommand("status", source.getAddress(), target.getAddress())
                  .assertExitStatus(0)
                  .out())
          .contains("following");
      cli.runCommand("pause", source.getAddress(), target.getAddress()).assertExitStatus(0);
      cli.runCommand("run", "--once", source.getAddress(), target.getAddress()).assertExitStatus(1);
      cli.runCommand("resume", source.getAddress(), target.getAddress()).assertExitStatus(0);
      cli.runCommand("run", "--once", source.getAddress(), target.getAddress()).assertExitStatus(0);

      assertThat(target.listUserTables()).containsExactly("album");
      assertThat(target.queryRows("select id, title from album order by id"))
          .containsExactly("1|Blue", "2|edited", "4|Mingus");
      assertThat(target.queryRows(FINGERPRINTS)).isEqualTo(fingerprints);
    }
  }

  @ParameterizedTest
  @CsvSource({"SQLITE, POSTGRES", "POSTGRES, MYSQL", "MYSQL, SQLITE"})
  void shouldKeepParkedAndRetainedRows(DatabaseType sourceType, DatabaseType targetType) {
    try (TestDatabase source = sourceType.createDatabase();
        TestDatabase target = targetType.createDatabase();
        CliFixture cli = new CliFixture()) {
      source.execute(SCHEMA);
      target.execute(
          "create table track(id integer primary key, album_id integer, seconds integer check (seconds > 150))");
      cli.writeJob(
          source.getAddress(),
          target.getAddress(),
          "tables: { track: {}, album: { deletes: { mark: deleted_at }, rename: { title: name } } }\n");
      ReleasedVersion.runCommand(cli, 1, "run", "--once");
      source.execute("delete from album where id = 3");
      ReleasedVersion.runCommand(cli, 1, "run", "--once");

      assertThat(cli.runCommand("status").assertExitStatus(1).out()).contains("parked 11");
      source.execute("update track set seconds = 300 where id = 11");
      cli.runCommand("run", "--once").assertExitStatus(0);

      TableAssertions.assertEqual(source, target, "track");
      assertThat(target.queryRows("select name from album where deleted_at is not null"))
          .containsExactly("Hejira");
      cli.runCommand("verify").assertExitStatus(0);
      cli.runCommand("remove").assertExitStatus(0);
      assertThat(source.listTriggers()).isEmpty();
    }
  }

  @Test
  void shouldKeepSearchIndexAndStateDocument() {
    try (TestDatabase source = DatabaseType.POSTGRES.createDatabase();
        IndexFixture indexes = SearchServer.ELASTICSEARCH.createIndexes();
        CliFixture cli = new CliFixture()) {
      source.execute(SCHEMA);
      cli.writeJob(source.getAddress(), indexes.getAddress(), DOCUMENTS);
      ReleasedVersion.runCommand(cli, 0, "run", "--once");
      List<String> indexNames = indexes.listIndexNames("albums");
      source.execute("insert into track values (12, 1, 150)");

      assertThat(cli.runCommand("status").assertExitStatus(0).out()).contains("following");
      cli.runCommand("run", "--once").assertExitStatus(0);

      assertThat(indexes.listIndexNames("albums")).isEqualTo(indexNames);
      assertThat(indexes.readDocuments("albums").get("1").get("tracks"))
          .isEqualTo(IndexFixture.parseJson("[10, 12, 11]"));
      cli.runCommand("verify").assertExitStatus(0);
    }
  }

  @Test
  void shouldContinueDoltMirrorWithoutReconcile() {
    try (TestDatabase source = DatabaseType.DOLT.createDatabase();
        TestDatabase target = DatabaseType.SQLITE.createDatabase();
        CliFixture cli = new CliFixture()) {
      source.execute(SCHEMA + "; call dolt_commit('-Am', 'first')");
      cli.writeJob(source.getAddress(), target.getAddress(), DOCUMENTS + "tables: { album: {} }\n");
      ReleasedVersion.runCommand(cli, 0, "run", "--once");
      List<String> fingerprints = target.queryRows(FINGERPRINTS);
      source.execute(
          "update album set title = 'Clouds' where id = 1; call dolt_commit('-am', 'second')");

      cli.runCommand("run", "--once").assertExitStatus(0);

      TableAssertions.assertEqual(source, target, "album");
      assertThat(target.queryRows(FINGERPRINTS)).isEqualTo(fingerprints);
    }
  }
}
