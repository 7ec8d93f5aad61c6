package dev.spoor;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.spoor.model.Json;
import dev.spoor.testing.CliFixture;
import dev.spoor.testing.DatabaseType;
import dev.spoor.testing.IndexFixture;
import dev.spoor.testing.SearchServer;
import dev.spoor.testing.TestDatabase;
import java.time.Duration;
import java.util.List;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** The background audit of a running job, on SQL and search targets. */
class AuditIT {
  private static final String FREQUENT_AUDIT =
      "spoor.audit-percent = 50\nspoor.audit-seconds = 0.5\n";

  private final CliFixture cli = new CliFixture();

  private static ConditionFactory awaitCondition() {
    return await()
        .atMost(Duration.ofSeconds(90))
        .pollInterval(Duration.ofMillis(200))
        .pollInSameThread();
  }

  private void startJob(String source, String target, String settings) {
    cli.writeFile("application.properties", FREQUENT_AUDIT);
    cli.writeJob(source, target, settings + "\n");
    cli.runCommand("run", "--once");
    cli.startCommand("run");
  }

  /** Returns the tables with differing rows in the form {@code table=count}. */
  private List<String> listDifferences() {
    return Json.parse(cli.runCommand("status", "--json").out())
        .at("/0/tables")
        .valueStream()
        .filter(table -> table.path("differingRows").asLong() > 0)
        .map(table -> table.path("table").asText() + "=" + table.path("differingRows"))
        .toList();
  }

  private void awaitDifferences(String... expected) {
    awaitCondition().untilAsserted(() -> assertThat(listDifferences()).containsExactly(expected));
  }

  @ParameterizedTest
  @CsvSource({"SQLITE, POSTGRES", "POSTGRES, MYSQL", "MYSQL, SQLITE"})
  void shouldReportEditedRowsWithoutOverwritingThem(
      DatabaseType sourceType, DatabaseType targetType) {
    try (TestDatabase source = sourceType.createDatabase();
        TestDatabase target = targetType.createDatabase();
        cli) {
      source.execute(
          """
          create table price(shop varchar(9) not null, id int not null, cents int, primary key (shop, id));
          create table note(body varchar(9));
          create table untouched(id int primary key);
          insert into note values ('a'), ('a'); insert into untouched values (1);
          insert into price select case when n > 700 then 'a' else 'B' end, n, n from \
          """
              + source.buildNumbersQuery(2500));
      startJob(source.getAddress(), target.getAddress(), "");

      target.execute(
          """
          update price set cents = 0 where id in (1, 2500); delete from price where id = 1200;
          insert into price values ('zz', 1, 1); update note set body = 'b'""");
      awaitDifferences(sourceType == DatabaseType.SQLITE ? "note=2" : "note=4", "price=4");

      assertThat(cli.runCommand("status").assertExitStatus(1).out())
          .contains("price differs from its source in 4 rows");
      assertThat(target.countRows("price where cents = 0")).isEqualTo(2);
      target.execute("update note set body = 'a'");
      awaitDifferences("price=4");
      cli.runCommand("verify", "--repair").assertExitStatus(0);
      awaitDifferences();
      cli.runCommand("status").assertExitStatus(0);
    }
  }

  /**
   * The audit passes over the table many times while it changes; only the edited table may be
   * reported.
   */
  @ParameterizedTest
  @CsvSource({"SQLITE, POSTGRES", "POSTGRES, POSTGRES"})
  void shouldIgnorePendingParkedAndRetainedRows(DatabaseType sourceType, DatabaseType targetType) {
    try (TestDatabase source = sourceType.createDatabase();
        TestDatabase target = targetType.createDatabase();
        cli) {
      source.execute(
          """
          create table busy(id int primary key, n int); create table kept(id int primary key);
          create table marked(id int primary key); create table probe(id int primary key);
          create table dated(at timestamp primary key);
          insert into busy values (0, -1), (1, 0); insert into kept values (1); insert into marked values (1);
          insert into dated values ('2024-01-01T10:00:00')""");
      target.execute("create table busy(id int primary key, n int check (n >= 0))");
      startJob(
          source.getAddress(),
          target.getAddress(),
          "tables: { busy: {}, dated: {}, probe: {}, kept: { deletes: ignore }, marked: { deletes: { mark: gone } } }");
      source.execute("delete from kept; delete from marked");

      for (int round = 1; round <= 3; round++) {
        target.execute("insert into probe values (" + round + ")");
        String expected = "probe=" + round;
        awaitCondition()
            .until(
                () -> {
                  for (int i = 0; i < 40; i++) {
                    source.execute(
                        "update busy set n = n + 1 where id > 0; insert into busy select max(id) + 1, 0 from busy");
                    source.execute("delete from busy where id > 3");
                  }
                  List<String> differences = listDifferences();
                  assertThat(differences).allMatch(difference -> difference.startsWith("probe="));
                  return differences.contains(expected);
                });
      }
    }
  }

  @ParameterizedTest
  @EnumSource(SearchServer.class)
  void shouldReportEditedDocuments(SearchServer server) {
    try (TestDatabase source = DatabaseType.SQLITE.createDatabase();
        IndexFixture indexes = server.createIndexes();
        cli) {
      source.execute(
          "create table album(id integer primary key, title text); create table track(id integer primary key, album_id int references album(id));"
              + "insert into track values (1, 1); insert into album select n, 'x' from "
              + source.buildNumbersQuery(1500));
      startJob(
          source.getAddress(),
          indexes.getAddress(),
          "documents: { albums: { table: album, nest: { tracks: { many: track } }, index: { settings: { number_of_shards: 3 } } } }");

      indexes.sendRequest("PUT", "/~albums/_doc/9000?refresh=true", "{'id': 9000}");
      indexes.sendRequest("PUT", "/~albums/_doc/1", "{'id': 1, 'title': 'x', 'tracks': []}");
      indexes.sendRequest("DELETE", "/~albums/_doc/700", "");

      awaitDifferences("albums=3");
      cli.runCommand("status").assertExitStatus(1);
    }
  }

  @Test
  void shouldReportEditedCopyOfDoltBranch() {
    try (TestDatabase source = DatabaseType.DOLT.createDatabase();
        TestDatabase target = DatabaseType.SQLITE.createDatabase();
        cli) {
      source.execute(
          "create table rate(id int primary key, v int); insert into rate values (1, 1); call dolt_commit('-Am', 'one')");
      startJob(source.getAddress(), target.getAddress(), "");
      target.execute("update rate set v = 2");
      awaitDifferences("rate=1");
    }
  }

  @Test
  void shouldRejectInvalidAuditPercent() {
    try (TestDatabase source = DatabaseType.SQLITE.createDatabase();
        cli) {
      source.execute("create table pin(id integer primary key)");
      cli.writeFile("application.properties", "spoor.audit-percent = 5%");
      cli.runCommand("run", source.getAddress(), "copy.db")
          .assertError("spoor.audit-percent is not a number from 0 to 100");
    }
  }
}
