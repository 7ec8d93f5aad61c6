package dev.spoor.testing;

import static java.util.stream.Collectors.joining;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.springframework.util.FileSystemUtils;

/** A temporary database, with a connection for the test. */
public final class TestDatabase implements AutoCloseable {
  /** The password of the accounts {@code owner} and {@code guest}; the latter has no privileges. */
  public static final String PASSWORD = "s3cr3t-Pw";

  private static final AtomicInteger DATABASE_COUNTER = new AtomicInteger();

  public final DatabaseType databaseType;
  public final String name = "db" + DATABASE_COUNTER.incrementAndGet();
  private final boolean hasServerLog;
  private final Path directory;
  private final Connection connection;

  TestDatabase(DatabaseType databaseType, boolean hasServerLog) {
    this.databaseType = databaseType;
    this.hasServerLog = hasServerLog;
    try {
      this.directory =
          databaseType == DatabaseType.SQLITE ? Files.createTempDirectory("spoor-db") : null;
      switch (databaseType) {
        case POSTGRES -> executeAsAdmin("create database " + name + " owner owner");
        case MYSQL ->
            executeAsAdmin(
                "create database %1$s; grant all on %1$s.* to owner@'127.0.0.1'".formatted(name));
        case DOLT ->
            executeAsAdmin(
                "prepare creation from 'create database %1$s'; use test_support; call create_database(); grant select on %1$s.* to owner@'127.0.0.1'"
                    .formatted(name));
        case SQLITE -> {}
      }
      this.connection = connect();
    } catch (IOException | SQLException e) {
      throw new IllegalStateException(e);
    }
  }

  public int getPort() {
    return hasServerLog ? databaseType.getLogPort() : databaseType.getPort();
  }

  /** Returns the line of a job file that selects the server's own log, if this database has one. */
  public String getLogSetting() {
    return hasServerLog ? "log: " + databaseType.getServerLog() + "\n" : "";
  }

  public Path getFile() {
    return directory.resolve("data.db");
  }

  /** Returns the address that spoor's commands accept. */
  public String getAddress() {
    return databaseType == DatabaseType.SQLITE ? getFile().toString() : getAddress(getPort());
  }

  /** Returns the address with another {@code port}, such as a {@link FaultInjectingProxy}'s. */
  public String getAddress(int port) {
    return "%s://owner:%s@127.0.0.1:%d/%s"
        .formatted(
            databaseType == DatabaseType.POSTGRES ? "postgres" : "mysql", PASSWORD, port, name);
  }

  /**
   * Opens a new connection. On PostgreSQL its role is the owner; {@code reset role} makes it a
   * superuser.
   */
  public Connection connect() throws SQLException {
    Connection newConnection =
        databaseType == DatabaseType.SQLITE
            ? DriverManager.getConnection("jdbc:sqlite:" + getFile())
            : databaseType.connectAsAdmin(getPort(), name);
    execute(
        newConnection,
        switch (databaseType) {
          case SQLITE -> "pragma busy_timeout = 30000; pragma synchronous = off";
          case POSTGRES -> "set role owner; set timezone = 'UTC'";
          case MYSQL, DOLT -> "set time_zone = '+00:00'";
        });
    return newConnection;
  }

  /** Runs statements that are separated by semicolons. */
  public void execute(String sql) {
    execute(connection, sql);
  }

  public void execute(Connection targetConnection, String sql) {
    try (Statement statement = targetConnection.createStatement()) {
      statement.setEscapeProcessing(false);
      if (databaseType == DatabaseType.SQLITE) {
        statement.executeUpdate(sql);
      } else {
        statement.execute(sql);
      }
    } catch (SQLException e) {
      throw new IllegalStateException(databaseType + ": " + e.getMessage() + " in: " + sql, e);
    }
  }

  /** Returns each row of the result as its values, separated by {@code |}. */
  public List<String> queryRows(String sql) {
    return queryRows(sql, (row, i) -> String.valueOf(row.getString(i)));
  }

  public long countRows(String fromClause) {
    return Long.parseLong(queryRows("select count(*) from " + fromClause).get(0));
  }

  /** Returns a derived table of the numbers 1 to {@code count}, as the column {@code n}. */
  public String buildNumbersQuery(int count) {
    if (databaseType == DatabaseType.POSTGRES) {
      return "(select generate_series(1, " + count + ") as n) numbers";
    }
    String digitsQuery =
        IntStream.range(0, 10)
            .mapToObj(digit -> "select " + digit + " as d")
            .collect(joining(" union all ", "(", ")"));
    int digitCount = String.valueOf(count - 1).length();
    return "(select n from (select 1%s as n from %s) candidates where n <= %d) numbers"
        .formatted(
            IntStream.range(0, digitCount)
                .mapToObj(exponent -> " + d" + exponent + ".d * 1" + "0".repeat(exponent))
                .collect(joining()),
            IntStream.range(0, digitCount)
                .mapToObj(exponent -> digitsQuery + " d" + exponent)
                .collect(joining(", ")),
            count);
  }

  interface ValueFormatter {
    String formatValue(ResultSet row, int columnIndex) throws SQLException;
  }

  synchronized List<String> queryRows(String sql, ValueFormatter formatter) {
    try (Statement statement = connection.createStatement();
        ResultSet row = statement.executeQuery(sql)) {
      List<String> rows = new ArrayList<>();
      while (row.next()) {
        StringJoiner values = new StringJoiner("|");
        for (int i = 1; i <= row.getMetaData().getColumnCount(); i++) {
          values.add(formatter.formatValue(row, i));
        }
        rows.add(values.toString());
      }
      return rows;
    } catch (SQLException e) {
      throw new IllegalStateException(databaseType + ": " + e.getMessage() + " in: " + sql, e);
    }
  }

  /** Lists all tables, including spoor's. */
  public List<String> listAllTables() {
    return queryRows(
            switch (databaseType) {
              case SQLITE ->
                  "select name from pragma_table_list where schema = 'main' and type = 'table' and name not like 'sqlite%'";
              case POSTGRES ->
                  "select relname from pg_class where relkind in ('r', 'p') and not relispartition and relnamespace = 'public'::regnamespace";
              case MYSQL ->
                  "select table_name from information_schema.tables where table_schema = database() and table_type = 'BASE TABLE'";
              case DOLT -> "show tables as of 'HEAD'";
            })
        .stream()
        .sorted()
        .toList();
  }

  public List<String> listUserTables() {
    return listAllTables().stream()
        .filter(table -> !table.matches("(cdc_event|spoor_|_dqe_).*|pulls"))
        .toList();
  }

  public List<String> listTriggers() {
    return queryRows(
        switch (databaseType) {
          case SQLITE -> "select name from sqlite_master where type = 'trigger'";
          case POSTGRES ->
              "select tgname from pg_trigger where not tgisinternal union all select proname from pg_proc where proname like 'spoor%'";
          case MYSQL, DOLT ->
              "select trigger_name from information_schema.triggers where trigger_schema = database()";
        });
  }

  public List<String> listColumns(String table) {
    try (Statement statement = connection.createStatement();
        ResultSet row =
            statement.executeQuery("select * from " + quoteCommittedTable(table) + " limit 0")) {
      List<String> names = new ArrayList<>();
      for (int i = 1; i <= row.getMetaData().getColumnCount(); i++) {
        names.add(row.getMetaData().getColumnLabel(i));
      }
      return names;
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
  }

  String quoteCommittedTable(String table) {
    return quote(table) + (databaseType == DatabaseType.DOLT ? " as of 'HEAD'" : "");
  }

  public String quote(String identifier) {
    String quoteCharacter = databaseType == DatabaseType.POSTGRES ? "\"" : "`";
    return quoteCharacter
        + identifier.replace(quoteCharacter, quoteCharacter + quoteCharacter)
        + quoteCharacter;
  }

  private void executeAsAdmin(String sql) throws SQLException {
    try (Connection adminConnection =
        databaseType.connectAsAdmin(
            getPort(), databaseType == DatabaseType.POSTGRES ? "postgres" : "")) {
      execute(adminConnection, sql);
    }
  }

  private boolean dropSlots() throws SQLException {
    executeAsAdmin(
        "select pg_terminate_backend(active_pid) from pg_replication_slots where database = '%1$s'; select pg_drop_replication_slot(slot_name) from pg_replication_slots where database = '%1$s'"
            .formatted(name));
    return true;
  }

  /** Does not drop a server's database, which costs a checkpoint; it is deleted with the server. */
  @Override
  public void close() {
    try {
      connection.close();
      if (hasServerLog && databaseType == DatabaseType.POSTGRES) {
        // The server has a limited number of slots.
        await().ignoreExceptions().pollDelay(Duration.ZERO).until(this::dropSlots);
      }
      if (directory != null) {
        FileSystemUtils.deleteRecursively(directory);
      }
    } catch (IOException | SQLException e) {
      throw new IllegalStateException(e);
    }
  }
}
