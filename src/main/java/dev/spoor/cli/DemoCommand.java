package dev.spoor.cli;

import dev.spoor.context.Clock;
import dev.spoor.context.JobContext;
import dev.spoor.error.ConfigurationException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import org.springframework.util.FileSystemUtils;
import picocli.CommandLine.Command;
import picocli.CommandLine.ParentCommand;

@Command(
    name = "demo",
    description = "Replicate between two temporary SQLite files, with nothing to set up.")
@SuppressWarnings("NullAway.Init")
final class DemoCommand implements Callable<Integer> {
  private static final List<String> STATEMENTS =
      List.of(
          "insert into seat values (3, 'Cy', 30)",
          "update seat set fee = fee + 5 where holder = 'Ann'",
          "update seat set id = 20 where id = 2",
          "delete from seat where id = 3");

  @ParentCommand private SpoorCli spoor;

  @Override
  public Integer call() throws IOException, SQLException {
    Path directory = Files.createTempDirectory("spoor-demo");
    SpoorCli cli = new SpoorCli(directory, spoor.out, spoor.err);
    try (JobContext context = new JobContext();
        Connection source = openDatabase(directory.resolve("shop.db"));
        Connection target = openDatabase(directory.resolve("copy.db"));
        Statement statement = source.createStatement()) {
      statement.execute("pragma journal_mode = wal");
      statement.execute("create table seat(id integer primary key, holder text, fee integer)");
      statement.execute("insert into seat values (1, 'Ann', 10), (2, 'Bo', 20)");
      spoor.out.println("$ spoor run shop.db copy.db");
      CompletableFuture<Integer> exitStatus =
          CompletableFuture.supplyAsync(
              () -> cli.execute("run", "shop.db", "copy.db"), context.getExecutor());
      try {
        printTarget(context.getClock(), source, target, exitStatus);
        for (String sql : STATEMENTS) {
          spoor.out.println("\nshop.db> " + sql);
          statement.execute(sql);
          printTarget(context.getClock(), source, target, exitStatus);
        }
      } finally {
        cli.stop();
        exitStatus.join();
      }
    } finally {
      FileSystemUtils.deleteRecursively(directory);
    }
    spoor.out.println("\nTry your own: spoor run SOURCE TARGET");
    return SpoorCli.EXIT_OK;
  }

  private static Connection openDatabase(Path file) throws SQLException {
    return DriverManager.getConnection("jdbc:sqlite:" + file);
  }

  /** Waits until {@code target} equals {@code source}, and prints its rows. */
  private void printTarget(
      Clock clock, Connection source, Connection target, CompletableFuture<Integer> exitStatus)
      throws SQLException {
    Instant deadline = clock.now().plusSeconds(60);
    while (!readRows(target).equals(readRows(source))) {
      if (exitStatus.isDone() || clock.now().isAfter(deadline)) {
        throw new ConfigurationException(
            "copy.db did not catch up with shop.db", "See the lines above.");
      }
      clock.sleep(Duration.ofMillis(20));
    }
    spoor.out.println("copy.db: " + String.join("  ", readRows(target)));
  }

  private static List<String> readRows(Connection connection) throws SQLException {
    List<String> rows = new ArrayList<>();
    try (ResultSet tables = connection.getMetaData().getTables(null, null, "seat", null)) {
      if (!tables.next()) {
        return rows;
      }
    }
    try (Statement statement = connection.createStatement();
        ResultSet resultSet =
            statement.executeQuery(
                "select printf('(%d, %s, %d)', id, holder, fee) from seat order by id")) {
      while (resultSet.next()) {
        rows.add(resultSet.getString(1));
      }
    }
    return rows;
  }
}
