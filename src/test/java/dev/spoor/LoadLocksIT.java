package dev.spoor;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.spoor.testing.CliFixture;
import dev.spoor.testing.DatabaseType;
import dev.spoor.testing.TableAssertions;
import dev.spoor.testing.TestDatabase;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The locks that a load or a large pull holds, in the source and in the target. */
class LoadLocksIT {
  /** The rows are wide, so that one segment has more batches than spoor reads ahead. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          POSTGRES | id int primary key, parent int                      | set lock_timeout = '20s'
          POSTGRES | id int, parent int                                  | set lock_timeout = '20s'
          POSTGRES | id int primary key, parent int references big(id)   | set lock_timeout = '20s'
          MYSQL    | id int primary key, parent int references big(id)   | set lock_wait_timeout = 20
          MYSQL    | id int, parent int                                  | set lock_wait_timeout = 20
          """)
  void shouldHoldNoSourceLockWhileTargetStalls(
      DatabaseType sourceType, String columns, String timeoutSql) throws SQLException {
    try (TestDatabase source = sourceType.createDatabase();
        TestDatabase target = DatabaseType.POSTGRES.createDatabase();
        CliFixture cli = new CliFixture();
        Connection blocker = target.connect()) {
      source.execute(
          "create table tiny(id int primary key); create table big(%s, note text); insert into big select n, null, repeat('x', 1000) from %s"
              .formatted(columns, source.buildNumbersQuery(11_000)));
      target.execute(
          """
          create table big(%s, note text);
          create function stall() returns trigger language plpgsql set lock_timeout = 0
            as 'begin perform pg_advisory_xact_lock(1); return new; end';
          create trigger stall after insert on big for each row when (new.id = 1001) execute function stall()"""
              .formatted(columns));
      target.execute(blocker, "select pg_advisory_lock(1)");
      cli.writeJob(source.getAddress(), target.getAddress(), "");
      cli.startCommand("run");
      awaitAdvisoryWait(target);
      source.execute(timeoutSql + "; alter table tiny add c int; alter table big add c int");
      target.execute(blocker, "select pg_advisory_unlock(1)");
      TableAssertions.awaitEqual(source, target);
    }
  }

  /** The test's MariaDB has a binary log, with which it releases no lock at a savepoint. */
  @Test
  void shouldHoldNoSourceLockWhileReconcileStalls() throws SQLException {
    try (TestDatabase source = DatabaseType.MYSQL.createDatabase();
        TestDatabase target = DatabaseType.POSTGRES.createDatabase();
        CliFixture cli = new CliFixture();
        Connection blocker = target.connect()) {

      source.execute(
          "create table big(id int primary key, note text); insert into big select n, repeat('x', 1000) from "
              + source.buildNumbersQuery(11_000));
      cli.writeJob(source.getAddress(), target.getAddress(), "");
      cli.runCommand("run", "--once").assertExitStatus(0);
      target.execute(
          """
          delete from big where id > 1;
          create function stall() returns trigger language plpgsql set lock_timeout = 0
            as 'begin perform pg_advisory_xact_lock(1); return new; end';
          create trigger stall after insert on big for each row execute function stall()""");
      target.execute(blocker, "select pg_advisory_lock(1)");
      source.execute("alter table big add c int");
      cli.startCommand("run");
      awaitAdvisoryWait(target);

      source.execute("set lock_wait_timeout = 20; alter table big add d int");

      target.execute(blocker, "select pg_advisory_unlock(1)");
      TableAssertions.awaitEqual(source, target);
    }
  }

  /** An update locks each index of its table, and the server has room for 6,400 locks. */
  @Test
  void shouldCommitInPartsIfTargetLockTableIsFull() {
    String forEachTable = "do $$ begin for i in 1..80 loop %s end loop; end $$";
    String createTable = "execute format('create table t%s(id int primary key, n int unique)', i);";
    try (TestDatabase source = DatabaseType.POSTGRES.createDatabase();
        TestDatabase target = DatabaseType.POSTGRES.createDatabase();
        CliFixture cli = new CliFixture()) {
      source.execute(
          forEachTable.formatted(
              createTable + "execute format('insert into t%s values (1, 1), (2, 2)', i);"));
      target.execute(
          forEachTable.formatted(
              createTable
                  + "for j in 1..90 loop execute format('create index t%s_%s on t%1$s(n)', i, j); end loop; commit;"));
      cli.writeJob(source.getAddress(), target.getAddress(), "");
      cli.runCommand("run", "--once").assertExitStatus(0);
      // In t1, the update must wait for a delete that follows the first commit.
      source.execute(
          "delete from t1 where id = 2; update t1 set n = 2;"
              + forEachTable.formatted("execute format('update t%s set n = 3 where id = 2', i);"));
      cli.runCommand("run", "--once").assertExitStatus(0);

      TableAssertions.assertEqual(source, target);
      assertThat(target.countRows("spoor_tables where fingerprint = ''")).isZero();
      cli.runCommand("remove").assertExitStatus(0);
      assertThat(source.listTriggers()).isEmpty();
    }
  }

  static void awaitAdvisoryWait(TestDatabase database) {
    String waitingLocks =
        "pg_locks where locktype = 'advisory' and not granted and database = (select oid from pg_database where datname = current_database())";
    await().atMost(Duration.ofSeconds(90)).until(() -> database.countRows(waitingLocks) > 0);
  }
}
