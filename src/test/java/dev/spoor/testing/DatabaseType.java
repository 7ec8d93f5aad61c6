package dev.spoor.testing;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.IntStream;

/** The engines that tests run on. A server starts when it is first needed. */
@SuppressWarnings("ImmutableEnumChecker") // Each constant starts its server lazily.
public enum DatabaseType {
  SQLITE,
  /** Debian's, or the one whose {@code postgres} the variable SPOOR_TEST_POSTGRES names. */
  POSTGRES,
  /** MariaDB, or the MySQL whose {@code mysqld} the variable SPOOR_TEST_MYSQLD names. */
  MYSQL,
  DOLT;

  /** The engines that can be both source and target. */
  public static final List<DatabaseType> SOURCE_AND_TARGET_TYPES = List.of(SQLITE, POSTGRES, MYSQL);

  /**
   * Dolt finishes a new database in the background. If CREATE DATABASE has ended by then, as on a
   * busy machine, every hard reset there fails with "context canceled". So this procedure sleeps
   * after the statement.
   */
  private static final String DOLT_CREATE_DATABASE_PROCEDURE =
      "create database test_support; use test_support; create procedure create_database() begin execute creation; select sleep(0.2); end";

  private ServerProcess server;
  private ServerProcess logServer;

  public static DatabaseType forName(String name) {
    return valueOf(name.toUpperCase(Locale.ROOT));
  }

  /** Creates an empty database. Spoor's account has an owner's privileges, or SELECT on Dolt. */
  public TestDatabase createDatabase() {
    return new TestDatabase(this, false);
  }

  /** Creates an empty database whose server's own log spoor's account may read. */
  public TestDatabase createLogDatabase() {
    return new TestDatabase(this, true);
  }

  /** Returns the value of {@code log} that selects this engine's own log. */
  public String getServerLog() {
    return this == POSTGRES ? "wal" : "binlog";
  }

  /**
   * PostgreSQL has a second server for this, since a new slot waits for every write transaction on
   * its server, and other tests keep some open.
   */
  synchronized int getLogPort() {
    if (this == POSTGRES && logServer == null) {
      logServer = startPostgres(true);
    }
    return this == POSTGRES ? logServer.port() : getPort();
  }

  public synchronized int getPort() {
    if (server == null) {
      server =
          switch (this) {
            case POSTGRES -> startPostgres(false);
            case MYSQL -> startMysql();
            case DOLT -> startDolt();
            case SQLITE -> throw new IllegalStateException("SQLite has no server");
          };
    }
    return server.port();
  }

  Connection connectAsAdmin(int port, String database) throws SQLException {
    return DriverManager.getConnection(
        this == POSTGRES
            ? "jdbc:postgresql://127.0.0.1:"
                + port
                + "/"
                + database
                + "?user=postgres&prepareThreshold=0"
            : "jdbc:mariadb://127.0.0.1:"
                + port
                + "/"
                + database
                + "?user=root&allowMultiQueries=true&allowPublicKeyRetrieval=true");
  }

  private boolean executeSetupSql(ServerProcess process, String database, String sql)
      throws SQLException {
    try (Connection connection = connectAsAdmin(process.port(), database);
        Statement statement = connection.createStatement()) {
      statement.execute(sql);
      return true;
    }
  }

  /** Returns the directory of PostgreSQL's programs. */
  public static Path getPostgresBinDirectory() {
    String configuredProgram = System.getenv("SPOOR_TEST_POSTGRES");
    if (configuredProgram != null) {
      return Path.of(configuredProgram).getParent();
    }
    String[] debianDirectories =
        IntStream.iterate(20, version -> version >= 13, version -> version - 1)
            .mapToObj(version -> "/usr/lib/postgresql/" + version + "/bin")
            .toArray(String[]::new);
    return ServerProcess.findProgram("initdb", debianDirectories)
        .orElseThrow(
            () -> new IllegalStateException("PostgreSQL is not installed: run scripts/test"))
        .getParent();
  }

  private ServerProcess startPostgres(boolean isLogical) {
    ServerProcess process = ServerProcess.allocateServer("postgres");
    process.runCommand(
        getPostgresBinDirectory() + "/initdb",
        "-D",
        "data",
        "-U",
        "postgres",
        "-E",
        "UTF8",
        "--locale=C.UTF-8",
        "--no-sync");
    try {
      Files.writeString(
          process.directory().resolve("data/pg_hba.conf"),
          "host all postgres 127.0.0.1/32 trust\nhost all all 127.0.0.1/32 md5\n");
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    process.startServer(
        () ->
            executeSetupSql(
                process,
                "postgres",
                "set password_encryption = md5; create role owner login %2$s password '%1$s'; create role guest login password '%1$s'"
                    .formatted(TestDatabase.PASSWORD, isLogical ? "replication" : "")),
        getPostgresBinDirectory() + "/postgres",
        "-D",
        "data",
        "-h",
        "127.0.0.1",
        "-p",
        "" + process.port(),
        "-k",
        "",
        "-F",
        // Autovacuum would visit each of a thousand unused databases every minute.
        "-c",
        "autovacuum_naptime=1d",
        "-c",
        "wal_level=" + (isLogical ? "logical" : "replica"),
        "-c",
        "max_replication_slots=50",
        "-c",
        "max_wal_senders=30",
        "-c",
        "timezone=America/St_Johns");
    return process;
  }

  private ServerProcess startMysql() {
    ServerProcess process = ServerProcess.allocateServer("mysql");
    List<String> command =
        MysqlInstance.initializeServer(process, "--debug-no-sync", "--sync-binlog=0");
    command.addAll(
        List.of(
            "--character-set-server=utf8mb4",
            "--log-bin=binlog",
            "--server-id=1",
            "--binlog-format=ROW",
            "--binlog-row-metadata=FULL",
            "--log-bin-trust-function-creators=1",
            "--innodb-flush-log-at-trx-commit=0",
            "--default-time-zone=+05:45"));
    process.startServer(
        () ->
            executeSetupSql(
                process,
                "mysql",
                buildCreateUsersSql()
                    + "; grant replication slave, replication client on *.* to owner@'127.0.0.1'"),
        command.toArray(String[]::new));
    return process;
  }

  private ServerProcess startDolt() {
    Optional<Path> dolt = ServerProcess.findProgram("dolt");
    assumeTrue(dolt.isPresent(), "dolt is not on the PATH");
    ServerProcess process = ServerProcess.allocateServer("dolt");
    String rootPathVariable = "DOLT_ROOT_PATH=" + process.directory();
    process.runCommand(
        "env",
        rootPathVariable,
        "HOME=" + process.directory(),
        dolt.get().toString(),
        "config",
        "--global",
        "--add",
        "metrics.disabled",
        "true");

    process.startServer(
        () ->
            executeSetupSql(
                process, "", buildCreateUsersSql() + "; " + DOLT_CREATE_DATABASE_PROCEDURE),
        "env",
        rootPathVariable,
        "HOME=" + process.directory(),
        "DOLT_DISABLE_EVENT_FLUSH=1",
        dolt.get().toString(),
        "sql-server",
        "--host",
        "127.0.0.1",
        "--port",
        "" + process.port());
    return process;
  }

  private static String buildCreateUsersSql() {
    return "create user owner@'127.0.0.1' identified by '%1$s'; create user guest@'127.0.0.1' identified by '%1$s'"
        .formatted(TestDatabase.PASSWORD);
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
