package dev.spoor;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spoor.testing.CliFixture;
import dev.spoor.testing.DatabaseType;
import dev.spoor.testing.FaultInjectingProxy;
import dev.spoor.testing.TableAssertions;
import dev.spoor.testing.TestDatabase;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Loads in ranges on several connections, under random writes and disconnects. */
class LoadUnderWritesIT {
  private static final long SEED = 17;

  /**
   * From 100,000 rows on, the key is deferred. PostgreSQL is then read in physical order, as for a
   * float key.
   */
  @ParameterizedTest
  @CsvSource({
    "POSTGRES, POSTGRES, '', integer, 105000",
    "POSTGRES, POSTGRES, '', real, 15000",
    "MYSQL, POSTGRES, '', varchar(12), 15000",
    "SQLITE, MYSQL, 'log: ledger', integer, 15000",
    "DOLT, POSTGRES, '', integer, 9000"
  })
  void shouldConvergeWithoutReconcile(
      DatabaseType sourceType,
      DatabaseType targetType,
      String jobSettings,
      String keyType,
      int rowCount) {
    try (TestDatabase source = sourceType.createDatabase();
        TestDatabase target = targetType.createDatabase();
        FaultInjectingProxy proxy = new FaultInjectingProxy(targetType.getPort());
        CliFixture cli = new CliFixture()) {
      createTable(source, keyType, rowCount);
      cli.writeJob(source.getAddress(), target.getAddress(proxy.getPort()), jobSettings);
      Random random = new Random(SEED);
      try (RandomWriter writer = new RandomWriter(source, rowCount, SEED)) {
        for (int attempt = 1; attempt <= 3; attempt++) {
          proxy.disconnectAfter(100_000 + random.nextInt(8 * rowCount));
          cli.runCommand("run", "--once");
          markFirstRow(target);
        }
        proxy.disconnectAfter(Long.MAX_VALUE);
        cli.runCommand("run", "--once").assertExitStatus(0);
      }
      cli.runCommand("run", "--once").assertExitStatus(0);
      assertEqualWithoutReconcile(source, target);
    }
  }

  static void createTable(TestDatabase source, String keyType, int rowCount) {
    source.execute(
        "create table big(id %s not null primary key, n int); insert into big select n, 0 from %s"
            .formatted(keyType, source.buildNumbersQuery(rowCount)));
    if (source.databaseType == DatabaseType.DOLT) {
      source.execute("call dolt_commit('-Am', 'create')");
    }
  }

  /** A reconcile, which would hide a lost change, would also revert this edit. */
  static void markFirstRow(TestDatabase target) {
    if (target.listUserTables().contains("big")) {
      target.execute("update big set n = -1 where id = '1'");
    }
  }

  static void assertEqualWithoutReconcile(TestDatabase source, TestDatabase target) {
    assertThat(target.queryRows("select n from big where id = '1'")).containsExactly("-1");
    target.execute("update big set n = 0 where id = '1'");
    TableAssertions.assertEqual(source, target);
  }

  /** Changes every row but the first, until it is closed. */
  static final class RandomWriter implements AutoCloseable {
    private final TestDatabase source;
    private final int rowCount;
    private final Random random;
    private final CompletableFuture<Void> completion;
    private volatile boolean closed;

    RandomWriter(TestDatabase source, int rowCount, long seed) {
      this.source = source;
      this.rowCount = rowCount;
      this.random = new Random(seed);
      this.completion =
          CompletableFuture.runAsync(this::writeChanges, task -> new Thread(task).start());
    }

    private void writeChanges() {
      try (Connection connection = source.connect()) {
        for (int step = 1; !closed; step++) {
          source.execute(connection, buildStatement(step));
          if (step % 50 == 0 && source.databaseType == DatabaseType.POSTGRES) {
            // Later updates then move rows to pages that were already read.
            source.execute(connection, "vacuum big");
          } else if (step % 5 == 0 && source.databaseType == DatabaseType.DOLT) {
            source.execute(connection, "call dolt_commit('--allow-empty', '-am', 'step')");
          }
          LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(2));
        }
      } catch (SQLException e) {
        throw new IllegalStateException(e);
      }
    }

    private String buildStatement(int step) {
      int id = 2 + random.nextInt(rowCount + rowCount / 10);
      int otherId = 2 + random.nextInt(rowCount + rowCount / 10);
      return switch (random.nextInt(4)) {
        case 0 -> "update big set n = %s where id in ('%s', '%s')".formatted(step, id, otherId);
        case 1 -> "delete from big where id = '%s'".formatted(id);
        case 2 ->
            "delete from big where id = '%1$s'; insert into big values ('%1$s', %2$s)"
                .formatted(id, step);
        default ->
            "delete from big where id = '%1$s'; update big set id = '%1$s' where id = '%2$s'"
                .formatted(id, otherId);
      };
    }

    @Override
    public void close() {
      closed = true;
      completion.join();
    }
  }
}
