package dev.spoor.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.awaitility.Awaitility.await;

import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.assertj.core.util.Files;

/** A private MariaDB server, or the MySQL of SPOOR_TEST_MYSQLD, with a row-based binary log. */
public final class MysqlInstance implements AutoCloseable {
  private static final String MYSQLD = System.getenv("SPOOR_TEST_MYSQLD");

  private final ServerProcess server = ServerProcess.allocateServer("mysql-instance");
  private final List<String> command =
      initializeServer(server, "--skip-slave-start", "--skip-replica-start");

  /** Starts a server. {@code options} override the others. */
  public MysqlInstance(int serverId, String... options) {
    command.addAll(
        List.of(
            "--pid-file=server.pid",
            "--server-id=" + serverId,
            "--log-bin=binlog",
            "--binlog-format=ROW",
            "--log-bin-trust-function-creators=1"));
    command.addAll(List.of(options));
    startServer();
  }

  public static boolean isMariadb() {
    return MYSQLD == null;
  }

  public int getPort() {
    return server.port();
  }

  /** Opens a connection as root, which runs several statements at once. */
  public Connection connect(String database) throws SQLException {
    return DatabaseType.MYSQL.connectAsAdmin(server.port(), database);
  }

  /**
   * Creates the data directory of {@code process}, and returns a modifiable command that starts the
   * server with {@code mariadbOption} or {@code mysqlOption}, whichever applies.
   */
  static List<String> initializeServer(
      ServerProcess process, String mariadbOption, String mysqlOption) {
    String dataOption = "--datadir=" + process.directory().resolve("data");
    // A starting server deletes the temporary tables of any other that shares this directory.
    String tmpdirOption = "--tmpdir=" + process.directory();
    List<String> arguments = new ArrayList<>();
    if (MYSQLD == null) {
      process.runCommand(
          "mariadb-install-db",
          "--no-defaults",
          dataOption,
          tmpdirOption,
          "--auth-root-authentication-method=normal",
          "--skip-test-db");
      String mariadbd = ServerProcess.findProgram("mariadbd", "/usr/sbin").orElseThrow().toString();
      arguments.addAll(List.of(mariadbd, "--no-defaults", "--skip-name-resolve", mariadbOption));
    } else {
      process.runCommand(MYSQLD, "--no-defaults", dataOption, "--initialize-insecure");
      arguments.addAll(
          List.of(
              MYSQLD,
              "--no-defaults",
              "--mysqlx=OFF",
              "--log-bin-trust-function-creators=1",
              mysqlOption));
    }
    arguments.addAll(
        List.of(
            dataOption,
            tmpdirOption,
            "--bind-address=127.0.0.1",
            "--port=" + process.port(),
            "--socket=socket"));
    return arguments;
  }

  /** Returns the address of {@code database} for the account {@code owner}. */
  public String getAddress(String database) {
    return "mysql://owner:%s@127.0.0.1:%d/%s"
        .formatted(TestDatabase.PASSWORD, server.port(), database);
  }

  /** Runs statements as root, on a new connection. */
  public void execute(String sql) throws SQLException {
    try (Connection connection = connect("");
        Statement statement = connection.createStatement()) {
      statement.execute(sql);
    }
  }

  public long countRows(String table) throws SQLException {
    try (Connection connection = connect("");
        Statement statement = connection.createStatement();
        ResultSet result = statement.executeQuery("select count(*) from " + table)) {
      result.next();
      return result.getLong(1);
    }
  }

  /** Configures replication from the start of {@code primary}'s log, and does not start it. */
  public void configureReplication(MysqlInstance primary) throws SQLException {
    execute(
        (MYSQLD == null
                ? "change master to master_host = '127.0.0.1', master_port = %d, master_user = 'root', master_use_gtid = no"
                : "change replication source to source_host = '127.0.0.1', source_port = %d, source_user = 'root'")
            .formatted(primary.server.port()));
  }

  /** Restarts the server. {@code options} override the earlier ones. */
  public void restart(String... options) throws SQLException {
    close();
    command.addAll(List.of(options));
    startServer();
  }

  public void killAndRestart() {
    ProcessHandle process = findProcess();
    process.destroyForcibly();
    awaitExit(process);
    startServer();
  }

  private void startServer() {
    server.startServer(
        () -> {
          execute("select 1");
          return true;
        },
        command.toArray(String[]::new));
  }

  private ProcessHandle findProcess() {
    String processId =
        Files.contentOf(server.directory().resolve("data/server.pid").toFile(), UTF_8);
    return ProcessHandle.of(Long.parseLong(processId.strip())).orElseThrow();
  }

  private static void awaitExit(ProcessHandle process) {
    await().atMost(Duration.ofMinutes(2)).until(() -> !process.isAlive());
  }

  @Override
  public void close() throws SQLException {
    ProcessHandle process = findProcess();
    execute("shutdown");
    awaitExit(process);
  }
}
