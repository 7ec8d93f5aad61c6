package dev.spoor;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.spoor.testing.CliFixture;
import dev.spoor.testing.DatabaseType;
import dev.spoor.testing.Launcher;
import dev.spoor.testing.SourceType;
import dev.spoor.testing.TestDatabase;
import java.time.Duration;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Values over the size limit, in a process whose heap makes that limit 6 MB. */
class OversizedValueIT {
  private static final Map<String, String> SMALL_HEAP = Map.of("JAVA_OPTS", "-Xmx112m");
  private static final String JOB =
      """
      tables: { item: {} }
      documents:
        shops: { table: shop, nest: { items: { many: item, on: { id: id } } } }
      """;

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          sqlite   | text     | blob     | json     | hex(zeroblob(%d / 2))
          postgres | text     | bytea    | jsonb    | repeat('0', %d)
          mysql    | longtext | longblob | json     | repeat('0', %d)
          dolt     | longtext | longblob | json     | repeat('0', %d)
          """)
  void shouldParkOnlyOversizedRows(
      String engine, String textType, String binaryType, String jsonType, String textFormat) {
    try (TestDatabase source = DatabaseType.forName(engine).createDatabase();
        TestDatabase target = DatabaseType.SQLITE.createDatabase();
        CliFixture cli = new CliFixture()) {
      boolean isPostgres = engine.equals("postgres");
      String commit = engine.equals("dolt") ? "; call dolt_commit('-Am', 'change')" : "";
      String large = textFormat.formatted(8_000_000);
      String largeBytes = isPostgres ? large + "::bytea" : large;
      String largeJson = isPostgres ? "to_jsonb(" + large + ")" : "json_quote(" + large + ")";
      source.execute(
          """
          create table shop(id int primary key); insert into shop values (1), (2);
          create table item(id int primary key, t %s, b %s, j %s);
          insert into item values (1, 'a', null, '[1]'), (2, %s, null, null), (3, null, %s, null), (4, null, null, %s),
            (5, %7$s, null, null), (6, 'z', null, null)"""
                  .formatted(
                      textType,
                      binaryType,
                      jsonType,
                      large,
                      largeBytes,
                      largeJson,
                      textFormat.formatted(5_000_000))
              + commit);
      cli.writeJob(source.getAddress(), target.getAddress(), JOB);
      Launcher.runCommand(cli, SMALL_HEAP, "run", "--once").assertExitStatus(1);
      assertThat(target.queryRows("select id from item order by id"))
          .containsExactly("1", "5", "6");
      assertThat(target.queryRows("select id from shops")).containsExactly("1");
      assertThat(cli.runCommand("status").out()).contains("limit of 6 MB", "-Xmx");

      source.execute(
          "update item set t = 'b' where id = 2; update item set t = "
              + large
              + " where id = 6"
              + commit);
      Launcher.runCommand(cli, SMALL_HEAP, "run", "--once").assertExitStatus(1);
      assertThat(target.queryRows("select t from item where id in (2, 6) order by id"))
          .containsExactly("b", "z");

      // This process has a larger heap.
      cli.runCommand("retry").assertExitStatus(0);
      cli.runCommand("verify").assertExitStatus(0);
    }
  }

  @ParameterizedTest
  @CsvSource({"postgres, text", "mysql, longtext"})
  void shouldParkRowOfManyValuesThatAreEachBelowLimit(String engine, String textType) {
    try (TestDatabase source = DatabaseType.forName(engine).createDatabase();
        TestDatabase target = DatabaseType.SQLITE.createDatabase();
        CliFixture cli = new CliFixture()) {
      int columnCount = 12;
      String columns =
          IntStream.range(0, columnCount)
              .mapToObj(i -> ", c" + i + " " + textType)
              .collect(joining());
      source.execute(
          "create table item(id int primary key%s); insert into item values (1%s), (2%s)"
              .formatted(
                  columns,
                  ", repeat('0', 6000000)".repeat(columnCount),
                  ", repeat('0', 400000)".repeat(columnCount)));
      cli.writeJob(source.getAddress(), target.getAddress(), "");

      Launcher.runCommand(cli, SMALL_HEAP, "run", "--once").assertExitStatus(1);

      assertThat(target.queryRows("select id, length(c11) from item")).containsExactly("2|400000");
      assertThat(target.queryRows("select pk from spoor_parked")).containsExactly("1");
    }
  }

  @Test
  void shouldKeepFollowingWhenWalStreamHasChangeLargerThanHeap() {
    try (TestDatabase source = SourceType.WAL.createDatabase();
        TestDatabase target = DatabaseType.SQLITE.createDatabase();
        CliFixture cli = new CliFixture()) {
      source.execute("create table item(id int primary key, t text)");
      cli.writeJob(source.getAddress(), target.getAddress(), source.getLogSetting());
      Process process = Launcher.startProcess(cli, SMALL_HEAP, "run");
      try {
        String streamQuery =
            "select 1 from pg_stat_activity where backend_type = 'walsender' and datname = current_database() and query like 'START%'";
        await()
            .atMost(Duration.ofSeconds(60))
            .until(() -> !source.queryRows(streamQuery).isEmpty());

        source.execute(
            "insert into item values (1, repeat(repeat('0', 1000), 120000)), (2, 'small')");

        await()
            .atMost(Duration.ofSeconds(60))
            .until(() -> !process.isAlive() || !target.queryRows("select id from item").isEmpty());
        assertThat(process.isAlive()).as(cli.readFile("stderr.log")).isTrue();
        assertThat(target.queryRows("select id from item")).containsExactly("2");
        assertThat(target.queryRows("select pk from spoor_parked")).containsExactly("1");
      } finally {
        process.destroyForcibly();
      }
    }
  }
}
