package dev.spoor;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.spoor.testing.CliFixture;
import dev.spoor.testing.DatabaseType;
import dev.spoor.testing.TestDatabase;
import java.time.Duration;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * The other tables keep following while a table without a key, or one that refers to itself, loads.
 */
class InterleavedLoadIT {
  /** Until {@code tiny} has a row, every tenth row takes 10 ms: the load would take 11 s. */
  private static final String DELAY_FUNCTION =
      """
      create function delay(id int) returns boolean language sql
      as 'select true from pg_sleep(case when id % 10 = 0 and id > 1000 and not exists (select from tiny) then 0.01 else 0 end)'""";

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      POSTGRES | id int, parent int
      MYSQL    | id int, parent int
      POSTGRES | id int primary key, parent int references big(id)
      """)
  void shouldFollowOtherTableDuringLoad(DatabaseType sourceType, String columns) {
    try (TestDatabase source = sourceType.createDatabase();
        TestDatabase target = DatabaseType.POSTGRES.createDatabase();
        CliFixture cli = new CliFixture()) {
      // The rows are wide, so that a batch has few of them.
      source.execute(
          "create table tiny(id int primary key); create table big(%s, note text); insert into big select n, nullif(n - 1, 0), repeat('x', 1500) from %s order by n"
              .formatted(columns, source.buildNumbersQuery(12_000)));
      source.execute(sourceType == DatabaseType.MYSQL ? "analyze table big" : "analyze big");
      target.execute(
          "create table tiny(id int primary key, written timestamptz default now()); %s; create table big(%s, note text, written timestamptz default now(), check (delay(id)))"
              .formatted(DELAY_FUNCTION, columns));
      cli.writeJob(source.getAddress(), target.getAddress(), "");
      Runnable stop = cli.startCommand("run");
      await()
          .atMost(Duration.ofSeconds(90))
          .ignoreExceptions()
          .until(() -> target.countRows("spoor_tables where name = 'big' and resume <> ''") > 0);

      source.execute("insert into tiny values (1); insert into big values (30000, 1, 'new')");

      await().atMost(Duration.ofSeconds(90)).until(() -> target.countRows("big") == 12_001);
      stop.run();
      assertThat(target.countRows("big, tiny where big.written > tiny.written")).isPositive();
      cli.runCommand("run", "--once").assertExitStatus(0);
      cli.runCommand("verify").assertExitStatus(0);
    }
  }
}
