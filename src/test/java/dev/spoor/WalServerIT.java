package dev.spoor;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.spoor.testing.CliFixture;
import dev.spoor.testing.DatabaseType;
import dev.spoor.testing.ServerProcess;
import dev.spoor.testing.TestDatabase;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.util.FileSystemUtils;

/** What {@code log: wal} does when its server stalls, restarts, fails over or is restored. */
class WalServerIT {
  private final ServerProcess server = ServerProcess.allocateServer("postgres-wal");
  private final TestDatabase target = DatabaseType.SQLITE.createDatabase();
  private final CliFixture cli = new CliFixture();
  private boolean isRunning;

  @BeforeEach
  void installJob() throws SQLException {
    server.runCommand(
        DatabaseType.getPostgresBinDirectory() + "/initdb",
        "-D",
        "data",
        "-U",
        "postgres",
        "-E",
        "UTF8",
        "--locale=C.UTF-8",
        "--no-sync",
        "--wal-segsize=1");
    startServer();
    execute(
        "create table item(id int primary key, n int); create table visit(n int); insert into item values (1, 1), (2, 1)");
    writeJob("");
    cli.runCommand("run", "--once").assertExitStatus(0);
  }

  @AfterEach
  void closeResources() {
    cli.close();
    target.close();
    if (isRunning) {
      stopServer();
    }
    FileSystemUtils.deleteRecursively(server.directory().toFile());
  }

  private void writeJob(String settings) {
    cli.writeJob(
        "postgres://postgres@127.0.0.1:" + server.port() + "/postgres",
        target.getAddress(),
        "log: wal\n" + settings);
  }

  private void startServer() {
    server.runCommand(
        DatabaseType.getPostgresBinDirectory() + "/pg_ctl",
        "start",
        "-D",
        "data",
        "-o",
        "-h 127.0.0.1 -k '' -F -c wal_level=logical -c shared_buffers=8MB -c synchronous_commit=local -c synchronous_standby_names=absent -p "
            + server.port());
    isRunning = true;
  }

  /** A fast shutdown waits for each stream to confirm the end of the WAL. */
  private void stopServer() {
    server.runCommand(
        DatabaseType.getPostgresBinDirectory() + "/pg_ctl", "stop", "-D", "data", "-m", "fast");
    isRunning = false;
  }

  private Connection connect() throws SQLException {
    return DriverManager.getConnection(
        "jdbc:postgresql://127.0.0.1:" + server.port() + "/postgres?user=postgres");
  }

  /** Returns whether {@code sql} has a result with a row. */
  private boolean execute(String sql) throws SQLException {
    try (Connection connection = connect();
        Statement statement = connection.createStatement()) {
      return statement.execute(sql) && statement.getResultSet().next();
    }
  }

  private List<String> readItems() {
    return target.queryRows("select id, n from item order by id");
  }

  @Test
  void shouldFollowRestartAndStopAtRestoredCopy() throws SQLException {
    Runnable stopJob = cli.startCommand("run");
    await().atMost(Duration.ofSeconds(90)).until(() -> execute("select from pg_stat_replication"));
    stopServer();
    server.runCommand("cp", "-a", "data", "backup");
    startServer();
    execute("update item set n = 2");
    await().atMost(Duration.ofSeconds(90)).until(() -> readItems().equals(List.of("1|2", "2|2")));
    stopJob.run();

    stopServer();
    server.runCommand("sh", "-c", "rm -r data && mv backup data");
    startServer();
    // The restored server's WAL grows past the target's position.
    execute("insert into visit select generate_series(1, 5000); delete from visit");

    cli.runCommand("run", "--once").assertError("restored", "--adopt");
    assertThat(readItems()).containsExactly("1|2", "2|2");
    cli.runCommand("run", "--once", "--adopt").assertExitStatus(0);
    assertThat(readItems()).containsExactly("1|1", "2|1");
  }

  @Test
  void shouldReconcileAfterFailoverThatLostOnlyTheSlot() throws SQLException {
    execute("delete from item where id = 1");
    stopServer();
    server.runCommand("sh", "-c", "rm -r data/pg_replslot/* && touch data/standby.signal");
    startServer();
    execute("select pg_promote()");

    cli.runCommand("run", "--once").assertExitStatus(0);

    assertThat(readItems()).containsExactly("2|1");
  }

  /** A commit that waits for a synchronous standby is in the WAL, and no snapshot sees it. */
  @Test
  void shouldLeaveInvisibleCommitToLaterPull() throws Exception {
    writeJob("tables: { item: { where: n > 0 }, visit: {} }");
    cli.runCommand("run", "--once").assertExitStatus(0);
    FutureTask<Boolean> stalled =
        new FutureTask<>(
            () ->
                execute(
                    "set synchronous_commit = on; update item set n = 2 where id = 1; insert into visit values (1)"));
    new Thread(stalled).start();
    await()
        .atMost(Duration.ofSeconds(90))
        .until(() -> execute("select from pg_stat_activity where wait_event = 'SyncRep'"));
    execute("update item set n = 3 where id = 2; insert into visit values (2)");

    cli.runCommand("resync", "--tables", "item").assertExitStatus(0);
    assertThat(readItems()).containsExactly("1|1", "2|3");
    assertThat(target.queryRows("select n from visit")).containsExactly("2");

    execute("select pg_cancel_backend(pid) from pg_stat_activity where wait_event = 'SyncRep'");
    stalled.get();
    cli.runCommand("run", "--once").assertExitStatus(0);
    assertThat(readItems()).containsExactly("1|2", "2|3");
    assertThat(target.queryRows("select n from visit order by n")).containsExactly("1", "2");
  }
}
