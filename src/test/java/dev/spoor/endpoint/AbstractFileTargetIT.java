package dev.spoor.endpoint;

import dev.spoor.testing.CliFixture;
import dev.spoor.testing.DatabaseType;
import dev.spoor.testing.TestDatabase;
import org.junit.jupiter.api.AfterEach;

/** A source, and a job that sends its changes to a {@code file:} target. */
abstract class AbstractFileTargetIT {
  final CliFixture cli = new CliFixture();
  TestDatabase source;

  @AfterEach
  void close() {
    cli.close();
    source.close();
  }

  void createJob(DatabaseType sourceType, String sql, String target, String settings) {
    source = sourceType.createDatabase();
    changeSource(sql);
    cli.writeJob(source.getAddress(), target, settings);
  }

  void changeSource(String sql) {
    source.execute(
        source.databaseType == DatabaseType.DOLT ? sql + "; call dolt_commit('-Am', 'test')" : sql);
  }

  void runOnce() {
    cli.runCommand("run", "--once").assertExitStatus(0);
  }

  /**
   * Replicates, and asserts that the events in the directory {@code changes} rebuild {@code table}.
   */
  void syncAndCompare(String table) {
    runOnce();
    Events.assertRebuilds(Events.readEvents(cli, "changes/" + table + ".jsonl"), source, table);
    cli.runCommand("verify").assertExitStatus(0);
  }
}
