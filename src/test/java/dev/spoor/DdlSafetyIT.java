package dev.spoor;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.spoor.config.ConnectionUri;
import dev.spoor.context.Clock;
import dev.spoor.context.JobContext;
import dev.spoor.context.RetryPolicy;
import dev.spoor.error.ConnectionRole;
import dev.spoor.jdbc.ConnectionPool;
import dev.spoor.testing.CliFixture;
import dev.spoor.testing.DatabaseType;
import dev.spoor.testing.TableAssertions;
import dev.spoor.testing.TestDatabase;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Spoor's DDL must neither fail nor block the application's transactions. */
class DdlSafetyIT {
  private static final String CREATE_ITEM =
      "create table item(id int primary key, n int); insert into item values (1, 0), (2, 0)";

  /** Repeats a transaction while {@code work} runs, and fails if any repetition does. */
  private static void runBesideTransactions(TestDatabase db, String transaction, Runnable work)
      throws SQLException {
    AtomicBoolean finished = new AtomicBoolean();
    try (Connection application = db.connect()) {
      CompletableFuture<Void> load =
          CompletableFuture.runAsync(
              () -> {
                while (!finished.get()) {
                  db.execute(application, transaction);
                }
              },
              task -> new Thread(task).start());
      try {
        work.run();
      } finally {
        finished.set(true);
        assertThat(load).succeedsWithin(Duration.ofSeconds(60));
      }
    }
  }

  /** MySQL cannot refuse to wait for a lock, so spoor has to see its holders. */
  private static void grantLockVisibility(TestDatabase db) {
    if (!db.queryRows("select version()").get(0).contains("MariaDB")) {
      db.execute("grant select on performance_schema.* to owner@'127.0.0.1'");
    }
  }

  @Test
  void shouldMakeNoDeadlockVictimOnMysql() throws SQLException {
    try (TestDatabase source = DatabaseType.MYSQL.createDatabase();
        TestDatabase target = DatabaseType.SQLITE.createDatabase();
        CliFixture cli = new CliFixture()) {
      source.execute(CREATE_ITEM);
      grantLockVisibility(source);
      cli.writeJob(source.getAddress(), target.getAddress(), "");
      runBesideTransactions(
          source,
          "begin; select n from item; do sleep(0.05); update item set n = n + 1; commit; do sleep(0.03)",
          () -> {
            cli.runCommand("run", "--once").assertExitStatus(0);
            assertThat(source.listTriggers()).isNotEmpty();
            cli.runCommand("remove").assertExitStatus(0);
          });
      assertThat(source.listTriggers()).isEmpty();
    }
  }

  @Test
  void shouldRebuildAMysqlTableThatIsReadThroughout() throws SQLException {
    try (TestDatabase db = DatabaseType.MYSQL.createDatabase();
        ConnectionPool database =
            new ConnectionPool(
                new JobContext(),
                ConnectionUri.parse(db.getAddress(), CliFixture.PROJECT_DIRECTORY),
                ConnectionRole.TARGET)) {
      db.execute(
          "create table item(id int primary key, n int); insert into item select n, n from "
              + db.buildNumbersQuery(100_000));
      grantLockVisibility(db);
      runBesideTransactions(
          db,
          "begin; select n from item limit 1; do sleep(0.2); update item set n = 0 where id = 1; commit; do sleep(0.02)",
          () ->
              RetryPolicy.DEFAULT.runWithRetry(
                  Clock.SYSTEM,
                  () -> {
                    database.executeDdl(List.of(List.of("alter table item modify n bigint")));
                    return true;
                  }));
      assertThat(db.queryRows("show create table item").get(0)).contains("bigint");
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"SQLITE", "POSTGRES", "MYSQL"})
  void shouldNameTheBlockedTableInTheLogAndInStatus(DatabaseType databaseType) throws SQLException {
    try (TestDatabase source = databaseType.createDatabase();
        TestDatabase target = DatabaseType.SQLITE.createDatabase();
        CliFixture cli = new CliFixture();
        Connection longTransaction = source.connect()) {
      source.execute("create table first(id int primary key)");
      cli.writeJob(source.getAddress(), target.getAddress(), "");
      cli.runCommand("run", "--once").assertExitStatus(0);
      source.execute(CREATE_ITEM);
      source.execute(longTransaction, "begin; update item set n = 1 where id = 1");
      cli.startProcess("run");
      await()
          .atMost(Duration.ofMinutes(2))
          .untilAsserted(
              () -> assertThat(cli.readLog()).containsPattern("cannot lock table \\S*item"));
      await()
          .atMost(Duration.ofSeconds(60))
          .untilAsserted(
              () ->
                  assertThat(cli.runCommand("status").out())
                      .containsPattern("cannot lock table \\S*item"));
      source.execute(longTransaction, "commit");
      TableAssertions.awaitEqual(source, target);
    }
  }

  /** Each command waits for most of a minute, so all run at once. */
  @Test
  void shouldEndCommandsBesideLongTransaction() throws Exception {
    List<Callable<Boolean>> checks = new ArrayList<>();
    for (DatabaseType databaseType : List.of(DatabaseType.POSTGRES, DatabaseType.MYSQL)) {
      for (String command : List.of("run --once", "remove")) {
        checks.add(
            () -> {
              assertCommandEnds(databaseType, command);
              return true;
            });
      }
    }
    ExecutorService executor = Executors.newCachedThreadPool();
    try {
      for (Future<Boolean> check : executor.invokeAll(checks)) {
        assertThat(check.get()).isTrue();
      }
    } finally {
      executor.shutdown();
    }
  }

  private void assertCommandEnds(DatabaseType databaseType, String command) throws SQLException {
    try (TestDatabase source = databaseType.createDatabase();
        TestDatabase target = DatabaseType.SQLITE.createDatabase();
        CliFixture cli = new CliFixture();
        Connection longTransaction = source.connect()) {
      source.execute(CREATE_ITEM);
      cli.writeJob(source.getAddress(), target.getAddress(), "");
      if (command.equals("remove")) {
        cli.runCommand("run", "--once").assertExitStatus(0);
      }
      source.execute(longTransaction, "begin; update item set n = 1 where id = 1");
      cli.runCommand(command.split(" ")).assertError("cannot lock table", "item");
      source.execute(longTransaction, "commit");
      cli.runCommand(command.split(" ")).assertExitStatus(0);
    }
  }

  @Test
  void shouldNameAPostgresBlockerAndNeverQueueBehindIt() throws SQLException {
    try (TestDatabase db = DatabaseType.POSTGRES.createDatabase();
        ConnectionPool database =
            new ConnectionPool(
                new JobContext(),
                ConnectionUri.parse(db.getAddress(), CliFixture.PROJECT_DIRECTORY),
                ConnectionRole.SOURCE)) {
      db.execute(CREATE_ITEM);
      String pid = db.queryRows("select pg_backend_pid()").get(0);
      db.execute("begin; select * from item");
      runBesideTransactions(
          db,
          "set lock_timeout = 1; update item set n = n + 1 where id = 2",
          () ->
              assertThatThrownBy(
                      () -> database.executeDdl(List.of(List.of("alter table item add note int"))))
                  .hasMessageContainingAll("table item", "pid " + pid));
    }
  }

  @Test
  void shouldNotShutOutSqliteReadersBesideALongRead() throws SQLException {
    try (TestDatabase db = DatabaseType.SQLITE.createDatabase();
        ConnectionPool database =
            new ConnectionPool(
                new JobContext(),
                ConnectionUri.parse(db.getAddress(), CliFixture.PROJECT_DIRECTORY),
                ConnectionRole.SOURCE)) {
      db.execute(CREATE_ITEM + "; begin; select * from item");
      runBesideTransactions(
          db,
          "pragma busy_timeout = 2000; select * from item",
          () ->
              assertThatThrownBy(
                      () -> database.executeDdl(List.of(List.of("alter table item add note int"))))
                  .hasMessageContaining("table item"));
    }
  }
}
