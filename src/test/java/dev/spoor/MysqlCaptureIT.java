package dev.spoor;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.spoor.testing.CliFixture;
import dev.spoor.testing.DatabaseType;
import dev.spoor.testing.MysqlInstance;
import dev.spoor.testing.TableAssertions;
import dev.spoor.testing.TestDatabase;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Capture on a MySQL or MariaDB replica, and in a dump that is restored under another name. */
class MysqlCaptureIT {
  private static final Duration TIMEOUT = Duration.ofMinutes(2);
  private static final String REPLICA_NOTE = "pin is on a server that is or was a replica";

  @Test
  void shouldCompareTablesOfReplica() throws SQLException {
    try (MysqlInstance primary = new MysqlInstance(1);
        MysqlInstance replica = new MysqlInstance(2);
        TestDatabase target = DatabaseType.SQLITE.createDatabase();
        CliFixture cli = new CliFixture()) {
      for (MysqlInstance server : List.of(primary, replica)) {
        server.execute(
            """
            set sql_log_bin = 0; create database shop; create table shop.pin(id int primary key); insert into shop.pin values (1);
            create user owner@'127.0.0.1' identified by '%s'; grant all on shop.* to owner@'127.0.0.1'"""
                .formatted(TestDatabase.PASSWORD));
      }
      cli.writeJob(replica.getAddress("shop"), target.getAddress(), "");
      assertThat(cli.runCommand("plan").assertExitStatus(0).out()).doesNotContain(REPLICA_NOTE);
      cli.runCommand("run", "--once").assertExitStatus(0);

      // Replication starts under a running job.
      Runnable stopJob = cli.startCommand("run");
      replica.execute("insert into shop.pin values (2)");
      await().atMost(TIMEOUT).until(() -> target.countRows("pin") == 2);
      primary.execute("insert into shop.pin values (3)");
      replica.configureReplication(primary);
      replica.execute("start replica");
      awaitRowCount(replica, 3);
      stopJob.run();
      cli.runCommand("run", "--once").assertExitStatus(0);
      assertThat(target.countRows("pin")).isEqualTo(3);

      // A restart resets the statement counters, and leaves replication configured but stopped.
      replica.restart();
      assertThat(cli.runCommand("plan").assertExitStatus(0).out()).contains(REPLICA_NOTE);
      primary.execute("insert into shop.pin values (4)");
      replica.execute("start replica");
      awaitRowCount(replica, 4);

      // The first run after a promotion delivers the last replicated row.
      replica.execute("stop replica; reset replica all");
      replica.restart();
      assertThat(cli.runCommand("plan").assertExitStatus(0).out()).doesNotContain(REPLICA_NOTE);
      cli.runCommand("run", "--once").assertExitStatus(0);
      assertThat(target.countRows("pin")).isEqualTo(4);
    }
  }

  @Test
  void shouldLogNothingInDumpRestoredUnderAnotherName() {
    try (TestDatabase source = DatabaseType.MYSQL.createDatabase();
        TestDatabase other = DatabaseType.MYSQL.createDatabase();
        TestDatabase sourceCopy = DatabaseType.MYSQL.createDatabase();
        TestDatabase otherCopy = DatabaseType.MYSQL.createDatabase();
        TestDatabase target = DatabaseType.SQLITE.createDatabase();
        CliFixture cli = new CliFixture()) {
      other.execute("create table note(id int primary key)");
      source.execute(
          """
          create table pin(id int primary key);
          create table tag(id int primary key, pin int, foreign key(pin) references pin(id) on delete cascade);
          insert into pin values (1), (2); insert into tag values (1, 1), (2, 2)""");
      cli.writeJob(
          source.getAddress(),
          target.getAddress(),
          "tables: { pin: {}, tag: {}, " + other.name + ".note: {} }");
      cli.runCommand("run", "--once").assertExitStatus(0);
      copyDatabase(source, sourceCopy);
      copyDatabase(other, otherCopy);

      sourceCopy.execute(
          "insert into pin values (3); update tag set id = 9 where id = 2; delete from pin where id = 1");
      otherCopy.execute("insert into note values (1)");
      assertThat(sourceCopy.queryRows("select * from tag")).containsExactly("9|2");
      assertThat(source.countRows("cdc_event_main")).isZero();
      assertThat(sourceCopy.countRows("cdc_event_main")).isZero();

      // The writer's default database is irrelevant.
      sourceCopy.execute(
          "insert into %1$s.pin values (4); delete from %1$s.pin where id = 2; insert into %2$s.note values (5)"
              .formatted(source.name, other.name));
      assertThat(source.queryRows("select pk from cdc_event_main order by id"))
          .containsExactly("4", "2", "2", "5");
      cli.runCommand("run", "--once").assertExitStatus(0);
      TableAssertions.assertEqual(source, target, "pin", "tag");

      // As on a server that has only the other schema.
      otherCopy.execute("drop database " + source.name + "; insert into note values (2)");
      other.execute("insert into note values (6)");
      assertThat(otherCopy.countRows("note")).isEqualTo(2);
    }
  }

  private static void awaitRowCount(MysqlInstance server, int expected) {
    await().atMost(TIMEOUT).until(() -> server.countRows("shop.pin") == expected);
  }

  /** Runs the statements of a dump: tables, rows, and then triggers with their definers. */
  private static void copyDatabase(TestDatabase from, TestDatabase to) {
    to.execute("set foreign_key_checks = 0");
    for (String table : from.listAllTables()) {
      to.execute(from.queryRows("show create table " + table).get(0).split("\\|", -1)[1]);
      to.execute("insert into %1$s select * from %2$s.%1$s".formatted(table, from.name));
    }
    to.execute("set foreign_key_checks = 1");
    from.queryRows(
            """
            select concat('create definer = owner@\\'127.0.0.1\\' trigger ', trigger_name, ' ', action_timing, ' ', event_manipulation,
              ' on ', event_object_table, ' for each row ', action_statement)
            from information_schema.triggers where trigger_schema = database()""")
        .forEach(to::execute);
    assertThat(to.listTriggers()).isNotEmpty();
  }
}
