package dev.spoor;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.spoor.testing.CliFixture;
import dev.spoor.testing.DatabaseType;
import dev.spoor.testing.FaultInjectingProxy;
import dev.spoor.testing.SourceType;
import dev.spoor.testing.TableAssertions;
import dev.spoor.testing.TestDatabase;
import dev.spoor.testing.TransferWorkload;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Writes, DDL, kills and cut connections at random. {@code -Dfaults=N} sets how many for each pair.
 */
@Execution(ExecutionMode.SAME_THREAD)
class SoakIT {
  private static final int FAULTS = Integer.getInteger("faults", 12);

  @ParameterizedTest
  @CsvSource({
    "SQLITE, POSTGRES",
    "POSTGRES, MYSQL",
    "MYSQL, SQLITE",
    "WAL, POSTGRES",
    "BINLOG, SQLITE"
  })
  void shouldConvergeUnderRandomFaults(SourceType from, DatabaseType to)
      throws InterruptedException {
    Random random = new Random(Long.getLong("seed", 7));
    try (TestDatabase source = from.createDatabase();
        TestDatabase target = to.createDatabase();
        CliFixture cli = new CliFixture();
        FaultInjectingProxy toSource =
            new FaultInjectingProxy(from == SourceType.SQLITE ? 0 : source.getPort());
        FaultInjectingProxy toTarget =
            new FaultInjectingProxy(to == DatabaseType.SQLITE ? 0 : to.getPort())) {
      TransferWorkload.createTables(source);
      source.execute(
          "create table churn(id int primary key, c0 int); insert into churn select n, n from "
              + source.buildNumbersQuery(2000));
      cli.writeJob(
          from == SourceType.SQLITE ? source.getAddress() : source.getAddress(toSource.getPort()),
          to == DatabaseType.SQLITE ? target.getAddress() : target.getAddress(toTarget.getPort()),
          source.getLogSetting());
      cli.writeFile("application.properties", "spoor.watch-seconds = 0.2");
      cli.runCommand("run", "--once").assertExitStatus(0);
      List<FaultInjectingProxy> proxies =
          from == SourceType.SQLITE
              ? List.of(toTarget)
              : to == DatabaseType.SQLITE ? List.of(toSource) : List.of(toSource, toTarget);
      Process process = cli.startProcess("run");
      int column = 0;
      try (TransferWorkload workload = new TransferWorkload(source, target, random.nextLong())) {
        for (int fault = 1; fault <= FAULTS; fault++) {
          // Faults must hit an active job, not one that is still starting or backing off.
          String before = target.queryRows("select max(id) from savings").get(0);
          for (Instant limit = Instant.now().plusSeconds(90);
              target.queryRows("select max(id) from savings").get(0).equals(before);
              Thread.sleep(10)) {
            assertThat(Instant.now()).as(cli.readLog()).isBefore(limit);
            process = process.isAlive() ? process : cli.startProcess("run");
          }
          source.execute(
              "update churn set c%d = %d where id %% 7 = %d".formatted(column, fault, fault % 7));
          switch (random.nextInt(10)) {
            case 0 ->
                source.execute(
                    "alter table churn add column c%d int default 1; alter table churn drop column c%d"
                        .formatted(column + 1, column++));
            case 1 ->
                source.execute(
                    "alter table churn rename column c%d to c%d".formatted(column++, column));
            case 2 ->
                source.execute(
                    (from == SourceType.SQLITE ? "delete from" : "truncate")
                        + " churn; insert into churn select n, n from "
                        + source.buildNumbersQuery(1000 + random.nextInt(1000)));
            case 3 -> target.execute("drop table if exists churn");
            default -> {}
          }
          Thread.sleep(random.nextInt(60));
          FaultInjectingProxy proxy = proxies.get(random.nextInt(proxies.size()));
          switch (random.nextInt(8)) {
            case 0 -> process.destroyForcibly().onExit().join();
            case 1 -> proxy.closeConnections();
            case 2 -> {
              proxy.setDown(true);
              Thread.sleep(100);
              proxy.setDown(false);
            }
            default -> {
              proxy.disconnectAfter(random.nextInt(6000));
              await()
                  .pollInterval(Duration.ofMillis(5))
                  .atMost(Duration.ofSeconds(60))
                  .until(proxy::hasDisconnected);
            }
          }
        }
      }
      process.destroyForcibly().onExit().join();
      cli.runCommand("run", "--once").assertExitStatus(0);
      TableAssertions.assertEqual(source, target);
      cli.runCommand("verify").assertExitStatus(0);
      assertThat(cli.readLog()).doesNotContain("parked", TestDatabase.PASSWORD, "\tat ");
    }
  }
}
