package dev.spoor;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.spoor.testing.CliFixture;
import dev.spoor.testing.ClientTools;
import dev.spoor.testing.DatabaseType;
import dev.spoor.testing.ServerProcess;
import dev.spoor.testing.TestDatabase;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Spoor beside PostgreSQL's crash recovery, logical replication and backups. */
@Execution(ExecutionMode.SAME_THREAD)
class PostgresCoexistenceIT {
  /** A dedicated server, since one test crashes it and others need {@code wal_level = logical}. */
  private static final ServerProcess SERVER = ServerProcess.allocateServer("logical");

  @BeforeAll
  static void startServer() {
    SERVER.runCommand(
        DatabaseType.getPostgresBinDirectory() + "/initdb",
        "-D",
        "data",
        "-U",
        "postgres",
        "-E",
        "UTF8",
        "--no-sync");
    SERVER.startServer(
        () -> execute("postgres", "select 1").equals("1"),
        DatabaseType.getPostgresBinDirectory() + "/postgres",
        "-D",
        "data",
        "-h",
        "127.0.0.1",
        "-p",
        "" + SERVER.port(),
        "-k",
        "",
        "-F",
        "--wal_level=logical",
        "--wal_retrieve_retry_interval=100ms");
  }

  @Test
  void shouldCompareAnUnloggedTableAfterACrash() throws Exception {
    execute("postgres", "create database crashed");
    execute(
        "crashed", "create unlogged table item(id int primary key); insert into item values (1)");
    try (CliFixture cli = new CliFixture();
        TestDatabase target = DatabaseType.SQLITE.createDatabase()) {
      cli.writeJob(buildAddress("crashed"), target.getAddress(), "");
      assertThat(cli.runCommand("plan").assertExitStatus(0).out()).contains("item is unlogged");
      cli.runCommand("run", "--once").assertExitStatus(0);
      execute("crashed", "checkpoint");
      String pid =
          execute(
              "crashed", "select pid from pg_stat_activity where backend_type = 'checkpointer'");
      ProcessHandle.of(Long.parseLong(pid)).orElseThrow().destroyForcibly();
      waitUntil(() -> execute("crashed", "select count(*) from item").equals("0"));
      execute("crashed", "insert into item values (2)");
      cli.runCommand("run", "--once").assertExitStatus(0);
      assertThat(target.queryRows("select id from item")).containsExactly("2");
    }
  }

  @ParameterizedTest
  @CsvSource({"source, auto", "source, manual", "target, auto"})
  void shouldRefuseToHaltASubscriberAndNameAWorkingFix(String side, String install)
      throws Exception {
    String publisher = side + "_" + install;
    String subscriber = publisher + "_subscriber";
    for (String database : new String[] {publisher, subscriber}) {
      execute("postgres", "create database " + database);
      execute(database, "create table item(id int primary key)");
    }
    boolean hasSchemaPublications =
        Integer.parseInt(execute(publisher, "show server_version_num")) >= 150_000;
    execute(
        publisher,
        "create publication everything for "
            + (hasSchemaPublications && install.equals("manual")
                ? "tables in schema public"
                : "all tables"));
    execute(
        publisher, "select pg_create_logical_replication_slot('" + publisher + "', 'pgoutput')");
    try (CliFixture cli = new CliFixture();
        TestDatabase file = DatabaseType.SQLITE.createDatabase()) {
      file.execute("create table item(id int primary key)");
      boolean isSource = side.equals("source");
      cli.writeJob(
          isSource ? buildAddress(publisher) : file.getAddress(),
          isSource ? file.getAddress() : buildAddress(publisher),
          "install: " + install + "\n");
      // The slot has no subscription yet.
      cli.runCommand("run", "--once")
          .assertError("publication \"everything\"", "each subscriber first");
      assertThat(execute(publisher, "select count(*) from pg_tables where schemaname = 'public'"))
          .isEqualTo("1");
      execute(
          subscriber,
          "create subscription s connection '%s' publication everything with (create_slot = false, slot_name = %s)"
              .formatted(buildAddress(publisher), publisher));

      String createTables =
          Pattern.compile("(?s)create table [^;]*;")
              .matcher(
                  cli.runCommand("plan")
                      .assertExitStatus(2)
                      .out()
                      .replaceFirst(isSource ? "(?s)On the target.*" : "(?s).*On the target", ""))
              .results()
              .map(MatchResult::group)
              .collect(Collectors.joining());
      execute(subscriber, createTables);
      if (install.equals("manual")) {
        CliFixture.Result script = cli.runCommand("plan", "--sql").assertExitStatus(0);
        assertThat(script.err()).contains("publication \"everything\"");
        execute(publisher, script.out());
      } else {
        execute(publisher, createTables);
      }
      cli.runCommand("run", "--once").assertExitStatus(0);
      if (isSource) {
        execute(publisher, "insert into item values (1)");
      } else {
        file.execute("insert into item values (1)");
      }
      cli.runCommand("run", "--once").assertExitStatus(0);
      execute(publisher, "insert into item values (2)");
      waitUntil(() -> execute(subscriber, "select count(*) from item").equals("2"));
      execute(subscriber, "drop subscription s");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"auto", "manual"})
  void shouldLetTheOwnerDumpBothSides(String install) {
    try (CliFixture cli = new CliFixture();
        TestDatabase source = DatabaseType.POSTGRES.createDatabase();
        TestDatabase target = DatabaseType.POSTGRES.createDatabase()) {
      String role = "spoor_" + source.name;
      source.execute(
          "reset role; set password_encryption = md5; create role %s login password '%s' in role owner; set role owner"
              .formatted(role, TestDatabase.PASSWORD));
      source.execute(
          "create schema sales; create table sales.item(id int primary key); insert into sales.item values (1)");
      String sourceAddress = source.getAddress().replace("owner:", role + ":");
      String targetAddress = target.getAddress().replace("owner:", role + ":");
      cli.writeJob(sourceAddress, targetAddress, "tables: { sales.item: {} }\n");
      cli.runCommand("run", "--once").assertExitStatus(0);
      assertThat(ClientTools.dumpDatabase(source))
          .contains("COPY public.cdc_event_main")
          .doesNotContain("TO PUBLIC");
      assertThat(ClientTools.dumpDatabase(target)).contains("COPY sales.item");

      // An installation without the grants. The edit to the copy survives unless it is reconciled.
      source.execute(
          "reset role; revoke all on cdc_event_main, cdc_event_main_id_seq, spoor_queues from owner; set role owner");
      target.execute("reset role; revoke all on sales.item, spoor_jobs from owner");
      target.execute("revoke all on schema sales from owner");
      target.execute("reset role; insert into sales.item values (2); set role owner");
      cli.writeJob(
          sourceAddress, targetAddress, "tables: { sales.item: {} }\ninstall: " + install + "\n");
      cli.runCommand("run", "--once").assertExitStatus(0);
      if (install.equals("manual")) {
        source.execute(
            "reset role;"
                + cli.runCommand("plan", "--sql").assertExitStatus(0).out()
                + "set role owner");
      }
      assertThat(ClientTools.dumpDatabase(source)).contains("COPY public.cdc_event_main");
      assertThat(ClientTools.dumpDatabase(target)).contains("COPY sales.item");
      assertThat(target.countRows("sales.item")).isEqualTo(2);
    }
  }

  private static void waitUntil(Callable<Boolean> condition) {
    await().atMost(Duration.ofMinutes(1)).ignoreExceptions().until(condition);
  }

  private static String buildAddress(String database) {
    return "postgres://postgres@127.0.0.1:" + SERVER.port() + "/" + database;
  }

  /** Returns the first value of the result, or an empty string if there is no result. */
  private static String execute(String database, String sql) throws SQLException {
    try (Connection connection =
            DriverManager.getConnection(
                "jdbc:postgresql://127.0.0.1:"
                    + SERVER.port()
                    + "/"
                    + database
                    + "?user=postgres");
        Statement statement = connection.createStatement()) {
      if (!statement.execute(sql)) {
        return "";
      }
      try (ResultSet rows = statement.getResultSet()) {
        return rows.next() ? rows.getString(1) : "";
      }
    }
  }
}
