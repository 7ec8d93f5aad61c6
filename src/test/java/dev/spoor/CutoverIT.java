package dev.spoor;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.spoor.testing.CliFixture;
import dev.spoor.testing.DatabaseType;
import dev.spoor.testing.TestDatabase;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Tests cutover beside other processes, and when it is killed. */
class CutoverIT {
  private static final List<String> STEPS =
      List.of(
          "delivering the pending changes",
          "comparing every row",
          "checking that the source is idle",
          "adding the remaining constraints",
          "copying large objects",
          "setting sequences",
          "removing the job",
          "pairing the opposite job");

  private final TestDatabase source = DatabaseType.POSTGRES.createDatabase();
  private final TestDatabase target = DatabaseType.POSTGRES.createDatabase();
  private final CliFixture cli = new CliFixture();

  @BeforeEach
  void loadTables() {
    source.execute(
        """
        create table store(id serial primary key, manager int not null, logo oid);
        create table staff(id serial primary key, store int not null references store, twice int generated always as (store * 2) stored);
        insert into store(manager, logo) values (1, lo_from_bytea(0, 'logo'));
        insert into staff(store) values (1);
        alter table store add foreign key (manager) references staff""");
    cli.runCommand("run", source.getAddress(), target.getAddress(), "--once", "--schema", "full")
        .assertExitStatus(0);
  }

  @AfterEach
  void closeResources() {
    cli.close();
    source.close();
    target.close();
  }

  @Test
  void shouldCompleteAfterKillAtEachStep() {
    source.execute("insert into staff(store) values (1), (1); delete from staff where id = 3");
    String[] command = {
      "cutover", source.getAddress(), target.getAddress(), "--reverse", "--idle-seconds", "0"
    };
    cli.writeFile("spoor.log", "");
    for (String step : STEPS) {
      // A process can reach the next step before its kill, and a repeat may then skip that step.
      if (!cli.readLog().contains(step)) {
        Process process = cli.startProcess(command);
        await()
            .pollInterval(Duration.ofMillis(1))
            .atMost(Duration.ofSeconds(90))
            .until(() -> !process.isAlive() || cli.readLog().contains(step));
        process.destroyForcibly().onExit().join();
        assertThat(cli.readLog()).contains(step);
      }
    }
    cli.runCommand(command).assertExitStatus(0);

    assertThat(source.listTriggers()).isEmpty();
    assertThat(target.countRows("pg_constraint where contype = 'f' and convalidated")).isEqualTo(2);
    assertThat(target.queryRows("select encode(lo_get(logo), 'escape') from store"))
        .containsExactly("logo");
    assertThat(target.queryRows("insert into staff(store) values (1) returning id, twice"))
        .containsExactly("4|2");
    cli.runCommand("run", target.getAddress(), source.getAddress(), "--once").assertExitStatus(0);
    assertThat(source.queryRows("select id from staff order by id")).containsExactly("1", "2", "4");
  }

  @Test
  void shouldRefuseWritesThatRunningJobDeliversAndKeepNewRowsFromThatJob() {
    cli.startCommand("run", source.getAddress(), target.getAddress());
    source.execute("create index by_store on staff(store)");
    await()
        .atMost(Duration.ofSeconds(60))
        .until(() -> target.countRows("pg_indexes where indexname = 'by_store'") == 1);
    String[] command = {"cutover", source.getAddress(), target.getAddress(), "--idle-seconds", "1"};
    CompletableFuture<CliFixture.Result> cutover =
        CompletableFuture.supplyAsync(
            () -> cli.runCommand(command), task -> new Thread(task).start());
    await()
        .pollInterval(Duration.ofMillis(100))
        .atMost(Duration.ofSeconds(90))
        .until(
            () -> {
              source.execute("insert into staff(store) values (1)");
              return cutover.isDone();
            });
    assertThat(cutover.join().assertExitStatus(1).err()).contains("still being written");

    cli.runCommand(command).assertExitStatus(0);
    target.execute("insert into staff(id, store) values (9999, 1)");
    await()
        .during(Duration.ofSeconds(3))
        .until(
            () ->
                source.listTriggers().isEmpty() && target.countRows("staff where id = 9999") == 1);
  }
}
