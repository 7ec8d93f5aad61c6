package dev.spoor;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spoor.testing.CliFixture;
import dev.spoor.testing.DatabaseType;
import dev.spoor.testing.TableAssertions;
import dev.spoor.testing.TestDatabase;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Jobs may form chains and fan-outs, but no loop over a table. */
class ReplicationLoopIT {
  private static final String EMPTY_TABLE = "create table sale(id integer primary key)";
  private static final String FILLED_TABLE = EMPTY_TABLE + "; insert into sale values (1)";

  private final CliFixture cli = new CliFixture();
  private final List<TestDatabase> databases = new ArrayList<>();

  @AfterEach
  void closeResources() {
    cli.close();
    databases.forEach(TestDatabase::close);
  }

  private TestDatabase createDatabase(DatabaseType databaseType, String sql) {
    TestDatabase database = databaseType.createDatabase();
    databases.add(database);
    database.execute(sql);
    return database;
  }

  private CliFixture.Result runOnce(TestDatabase source, TestDatabase target, String... options) {
    return cli.runCommand(
        Stream.concat(
                Stream.of("run", "--once", source.getAddress(), target.getAddress()),
                Stream.of(options))
            .toArray(String[]::new));
  }

  private static void assertLoopRefused(CliFixture.Result result, String expectedText) {
    assertThat(result.assertError("replication loop", expectedText).err())
        .doesNotContain("--adopt");
  }

  @ParameterizedTest
  @CsvSource({"POSTGRES, MYSQL", "MYSQL, SQLITE", "SQLITE, POSTGRES"})
  void shouldRefuseReverseJobUntilFirstIsRemoved(DatabaseType sourceType, DatabaseType targetType)
      throws IOException {
    TestDatabase original = createDatabase(sourceType, FILLED_TABLE);
    TestDatabase copy = createDatabase(targetType, EMPTY_TABLE);
    runOnce(original, copy).assertExitStatus(0);
    original.execute("insert into sale values (2)");
    String alias =
        sourceType == DatabaseType.SQLITE
            ? Files.createSymbolicLink(cli.directory.resolve("link.db"), original.getFile())
                .toString()
            : original.getAddress().replace("127.0.0.1", "localhost");

    assertLoopRefused(runOnce(copy, original), "swapped");
    assertLoopRefused(
        cli.runCommand("run", "--once", "--adopt", copy.getAddress(), alias), "is a copy of sale");
    assertThat(cli.runCommand("plan", copy.getAddress(), alias).assertExitStatus(2).out())
        .contains("swapped")
        .doesNotContain("--adopt");
    assertThat(original.countRows("sale")).isEqualTo(2);
    assertThat(original.listAllTables()).doesNotContain("spoor_jobs");
    assertThat(copy.listTriggers()).isEmpty();

    cli.runCommand("remove", original.getAddress(), copy.getAddress()).assertExitStatus(0);
    runOnce(copy, original, "--adopt").assertExitStatus(0);
    assertThat(original.countRows("sale")).isOne();
  }

  @ParameterizedTest
  @ValueSource(strings = {"log: queue", "log: ledger", "install: none"})
  void shouldRefuseReverseJobWithAndWithoutRecordedLineage(String setting) {
    TestDatabase original = createDatabase(DatabaseType.SQLITE, FILLED_TABLE);
    TestDatabase copy = createDatabase(DatabaseType.SQLITE, "select 1");
    if (setting.contains("none")) {
      original.execute(
          "create table cdc_event(id integer primary key, table_name, pk, action, ts)");
    }
    cli.writeJob(
        original.getAddress(), copy.getAddress(), setting + "\ntables: { sale: { as: archive } }");
    cli.writeFile(
        "routes/jobs/reverse.yaml",
        "source: %s\ntarget: %s\ntables: { archive: { as: sale } }"
            .formatted(copy.getAddress(), original.getAddress()));
    cli.runCommand("run", "--once", "--job", "main").assertExitStatus(0);
    assertLoopRefused(cli.runCommand("run", "--once", "--adopt", "--job", "reverse"), "swapped");

    copy.execute("drop table spoor_lineage");
    assertLoopRefused(cli.runCommand("run", "--once", "--adopt", "--job", "reverse"), "swapped");
    Stream.of("status", "verify", "plan")
        .forEach(command -> cli.runCommand(command, "--job", "main").assertExitStatus(0));
  }

  @Test
  void shouldRefuseLoopThroughNestedTableOfDocument() {
    TestDatabase original =
        createDatabase(
            DatabaseType.SQLITE,
            FILLED_TABLE
                + "; create table line(id integer primary key, sale integer references sale(id))");
    TestDatabase copy = createDatabase(DatabaseType.SQLITE, "select 1");
    cli.writeJob(
        original.getAddress(),
        copy.getAddress(),
        "documents: { sales: { table: sale, nest: { lines: { many: line } } } }");
    cli.runCommand("run", "--once").assertExitStatus(0);
    cli.writeFile(
        "routes/jobs/reverse.yaml",
        "source: %s\ntarget: %s\ntables: { sales: { as: line } }"
            .formatted(copy.getAddress(), original.getAddress()));
    assertLoopRefused(
        cli.runCommand("run", "--once", "--adopt", "--job", "reverse"), "copy of line");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void shouldRefuseLoopOfThreeJobsInAnySetupOrder(boolean upstreamFirst) {
    TestDatabase first = createDatabase(DatabaseType.POSTGRES, FILLED_TABLE);
    TestDatabase second = createDatabase(DatabaseType.MYSQL, EMPTY_TABLE);
    TestDatabase third = createDatabase(DatabaseType.SQLITE, EMPTY_TABLE);
    if (upstreamFirst) {
      runOnce(first, second).assertExitStatus(0);
    }
    runOnce(second, third).assertExitStatus(0);
    runOnce(first, second).assertExitStatus(0);
    assertLoopRefused(runOnce(third, first, "--adopt"), "spoor remove");

    runOnce(second, third).assertExitStatus(0);
    TableAssertions.assertEqual(first, third);
    assertLoopRefused(runOnce(third, first, "--adopt"), "is a copy of sale");
    cli.runCommand("remove", first.getAddress(), second.getAddress()).assertExitStatus(0);
    runOnce(third, first, "--adopt").assertExitStatus(0);
  }

  @Test
  void shouldAllowOppositeJobsOverDifferentTables() {
    TestDatabase first =
        createDatabase(
            DatabaseType.POSTGRES,
            FILLED_TABLE + "; create table rate(id int primary key); insert into rate values (7)");
    TestDatabase second =
        createDatabase(
            DatabaseType.POSTGRES,
            "create table rate(id int primary key); insert into rate values (8)");
    runOnce(first, second, "--tables", "sale").assertExitStatus(0);
    runOnce(second, first, "--tables", "rate", "--adopt").assertExitStatus(0);
    runOnce(first, second).assertExitStatus(0);
    TableAssertions.assertEqual(first, second);
  }

  @Test
  void shouldAllowCloneOfOriginalAsTarget() throws IOException {
    TestDatabase original = createDatabase(DatabaseType.SQLITE, FILLED_TABLE);
    TestDatabase copy = createDatabase(DatabaseType.POSTGRES, EMPTY_TABLE);
    runOnce(original, copy).assertExitStatus(0);
    Files.copy(
        original.getFile(), cli.directory.resolve("clone.db"), StandardCopyOption.REPLACE_EXISTING);
    cli.runCommand("run", "--once", "--adopt", copy.getAddress(), "clone.db").assertExitStatus(0);
    cli.runCommand("verify", copy.getAddress(), "clone.db").assertExitStatus(0);
  }

  @Test
  void shouldRunWithoutPrivilegeOnLineageTable() {
    TestDatabase first = createDatabase(DatabaseType.SQLITE, FILLED_TABLE);
    TestDatabase second = createDatabase(DatabaseType.POSTGRES, EMPTY_TABLE);
    TestDatabase third = createDatabase(DatabaseType.SQLITE, EMPTY_TABLE);
    runOnce(first, second).assertExitStatus(0);
    second.execute("revoke all on spoor_lineage from owner");
    runOnce(first, second).assertExitStatus(0);
    runOnce(second, third).assertExitStatus(0);
    TableAssertions.assertEqual(first, third);
    assertLoopRefused(runOnce(second, first, "--adopt"), "swapped");
  }

  @Test
  void shouldRunAtMostOneOfTwoConcurrentOppositeJobs() {
    TestDatabase first = createDatabase(DatabaseType.POSTGRES, FILLED_TABLE);
    TestDatabase second = createDatabase(DatabaseType.POSTGRES, FILLED_TABLE);
    CompletableFuture<CliFixture.Result> reverse =
        CompletableFuture.supplyAsync(
            () -> runOnce(second, first, "--adopt"), task -> new Thread(task).start());
    assertThat(List.of(runOnce(first, second, "--adopt"), reverse.join()))
        .anySatisfy(result -> assertLoopRefused(result, "swapped"));
    assertThat(List.of(first, second))
        .anySatisfy(database -> assertThat(database.listTriggers()).isEmpty());
  }

  @Test
  void shouldStopExistingLoopWithoutRecordedLineage() {
    TestDatabase first = createDatabase(DatabaseType.SQLITE, FILLED_TABLE);
    TestDatabase second = createDatabase(DatabaseType.SQLITE, EMPTY_TABLE);
    runOnce(first, second).assertExitStatus(0);
    second.execute("create table saved_jobs as select * from spoor_jobs; delete from spoor_jobs");
    runOnce(second, first, "--adopt", "--tables", "sale").assertExitStatus(0);
    second.execute("insert into spoor_jobs select * from saved_jobs; drop table saved_jobs");
    List.of(first, second).forEach(database -> database.execute("drop table spoor_lineage"));

    assertLoopRefused(runOnce(first, second), "spoor remove");
    assertLoopRefused(runOnce(second, first), "spoor remove");
    cli.runCommand("remove", second.getAddress(), first.getAddress()).assertExitStatus(0);
    runOnce(first, second).assertExitStatus(0);
  }
}
