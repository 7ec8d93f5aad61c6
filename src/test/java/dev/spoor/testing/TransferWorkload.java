package dev.spoor.testing;

import static org.assertj.core.api.Assertions.assertThat;

import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Continuously transfers balances between two tables. Their total is constant in every consistent
 * snapshot.
 */
public final class TransferWorkload implements AutoCloseable {
  private static final int ACCOUNT_COUNT = 20;
  private static final String TOTAL_QUERY =
      "select (select sum(balance) from checking) + (select sum(balance) from savings)";

  private final AtomicBoolean running = new AtomicBoolean(true);
  private final List<CompletableFuture<Void>> workers = new ArrayList<>();
  private final Set<Long> observedTotals = ConcurrentHashMap.newKeySet();

  public static void createTables(TestDatabase source) {
    for (String table : List.of("checking", "savings")) {
      source.execute(
          "create table %1$s(id int primary key, balance int); insert into %1$s select n, 1000 from %2$s"
              .formatted(table, source.buildNumbersQuery(ACCOUNT_COUNT)));
    }
  }

  /**
   * Starts the transfers, and a reader of the total in {@code target}, which must be loaded
   * already.
   */
  public TransferWorkload(TestDatabase source, TestDatabase target, long seed) {
    Random random = new Random(seed);
    AtomicInteger lastAccountId = new AtomicInteger(ACCOUNT_COUNT);
    startWorker(
        source,
        connection -> {
          int amount = random.nextInt(50) + 1;
          int account = lastAccountId.incrementAndGet();
          source.execute(
              connection,
              """
          %s; update checking set balance = balance - %d where id = %d; insert into savings values (%d, %2$d);
          update savings set balance = balance + coalesce((select b from (select balance as b from savings where id = %d) closing), 0) where id = 1;
          delete from savings where id = %5$d; commit"""
                  .formatted(
                      source.databaseType == DatabaseType.SQLITE ? "begin immediate" : "begin",
                      amount,
                      random.nextInt(ACCOUNT_COUNT) + 1,
                      account,
                      account - 5));
        });
    startWorker(
        target,
        connection -> {
          try (Statement statement = connection.createStatement();
              ResultSet total = statement.executeQuery(TOTAL_QUERY)) {
            total.next();
            observedTotals.add(total.getLong(1));
          }
        });
  }

  private interface SqlTask {
    void run(Connection connection) throws SQLException;
  }

  private void startWorker(TestDatabase database, SqlTask task) {
    workers.add(
        CompletableFuture.runAsync(
            () -> {
              try (Connection connection = database.connect()) {
                while (running.get()) {
                  task.run(connection);
                  Thread.sleep(5);
                }
              } catch (SQLException | InterruptedException e) {
                throw new IllegalStateException(e);
              }
            },
            runnable -> new Thread(runnable).start()));
  }

  /** Fails if a transfer failed, or the target ever showed another total. */
  @Override
  public void close() {
    running.set(false);
    workers.forEach(CompletableFuture::join);
    assertThat(observedTotals)
        .as("the totals that the target showed")
        .containsExactly(2000L * ACCOUNT_COUNT);
  }
}
