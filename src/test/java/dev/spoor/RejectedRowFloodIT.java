package dev.spoor;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spoor.testing.CliFixture;
import dev.spoor.testing.DatabaseType;
import dev.spoor.testing.TestDatabase;
import org.junit.jupiter.api.Test;

/**
 * Many rejected rows are parked with their batches, and later pulls find the good ones among them.
 */
class RejectedRowFloodIT {
  /** Each rejection takes 2 ms, so that 700 of them exhaust the budget on any machine. */
  private static final String SLOW_CHECK =
      """
      create table item(id int primary key, n int, written timestamptz default now());
      create table other(id int primary key, written timestamptz default now());
      create function check_item() returns trigger language plpgsql as $$ begin
        if new.n < 0 then perform pg_sleep(0.002); raise check_violation using message = 'negative'; end if;
        return new; end $$;
      create trigger check_item before insert on item for each row execute function check_item()""";

  @Test
  void shouldCommitOtherTablesFirstAndDeliverEveryGoodRow() {
    try (TestDatabase source = DatabaseType.SQLITE.createDatabase();
        TestDatabase target = DatabaseType.POSTGRES.createDatabase();
        CliFixture cli = new CliFixture()) {
      source.execute(
          "create table item(id integer primary key, n int); create table other(id integer primary key)");
      target.execute(SLOW_CHECK);
      cli.writeJob(source.getAddress(), target.getAddress(), "");
      cli.runCommand("run", "--once").assertExitStatus(0);
      source.execute(
          "insert into item select n, case when n % 100 = 0 then 1 else -1 end from "
              + source.buildNumbersQuery(700)
              + "; insert into other values (1)");

      cli.runCommand("run", "--once").assertExitStatus(1);

      assertThat(target.countRows("item, other where item.written > other.written"))
          .as("rows of a later transaction")
          .isPositive();
      assertThat(target.countRows("item")).isEqualTo(7);
      assertThat(target.queryRows("select reason, count(*) from spoor_parked group by reason"))
          .containsExactly("negative|693");
    }
  }

  @Test
  void shouldDeliverEveryGoodDuplicateOfTableWithoutKey() {
    try (TestDatabase source = DatabaseType.POSTGRES.createDatabase();
        TestDatabase target = DatabaseType.POSTGRES.createDatabase();
        CliFixture cli = new CliFixture()) {
      source.execute("create table log(n int); create table other(id int primary key)");
      target.execute(
"""
create function check_value(n int) returns boolean language sql as 'select n > 0 from pg_sleep(case when n < 0 then 0.002 else 0 end)';
create table log(n int check (check_value(n)), written timestamptz default now());
create table other(id int primary key, written timestamptz default now())""");
      cli.writeJob(source.getAddress(), target.getAddress(), "");
      cli.runCommand("run", "--once").assertExitStatus(0);
      source.execute(
          "insert into log select case when n % 100 = 0 then 1 else -n end from generate_series(1, 700) n; insert into other values (1)");

      cli.runCommand("run", "--once").assertExitStatus(1);

      assertThat(target.countRows("log, other where log.written > other.written"))
          .as("rows of a later transaction")
          .isPositive();
      assertThat(target.countRows("log")).isEqualTo(7);
      assertThat(
              target.queryRows("select packed_pk, count(*) from spoor_parked group by packed_pk"))
          .containsExactly("|693");
    }
  }
}
