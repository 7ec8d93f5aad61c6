package dev.spoor;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spoor.config.ConnectionUri;
import dev.spoor.config.JobConfig;
import dev.spoor.config.JobOverrides;
import dev.spoor.context.JobContext;
import dev.spoor.pipeline.JobPlanner;
import dev.spoor.pipeline.RowTransform;
import dev.spoor.testing.CliFixture;
import dev.spoor.testing.DatabaseType;
import dev.spoor.testing.IndexFixture;
import dev.spoor.testing.SearchServer;
import dev.spoor.testing.TestDatabase;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A job that never delivers a row leaves nothing in its source. */
class FirstInstallIT {
  private final CliFixture cli = new CliFixture();
  private final JobContext context = new JobContext();
  private final TestDatabase source = DatabaseType.POSTGRES.createDatabase();

  @BeforeEach
  void createSourceTable() {
    source.execute("create table sale(id int primary key); insert into sale values (1)");
  }

  @AfterEach
  void closeResources() {
    cli.close();
    context.close();
    source.close();
  }

  private JobPlanner prepareJob(String target) {
    JobConfig job =
        JobConfig.forAddresses(
            ConnectionUri.parse(source.getAddress(), cli.directory),
            ConnectionUri.parse(target, cli.directory));
    JobPlanner planner = new JobPlanner(job, JobOverrides.NONE, context);
    planner.prepareJob(RowTransform.NONE, false);
    return planner;
  }

  private void assertNoCapture() {
    assertThat(source.listTriggers()).isEmpty();
    assertThat(source.listAllTables()).containsExactly("sale");
  }

  private void assertRollbackOnlyBeforeFirstPull(String target) {
    JobPlanner installer = prepareJob(target);
    prepareJob(target).rollBackFirstInstall();
    assertThat(source.listTriggers()).isNotEmpty();
    installer.rollBackFirstInstall();
    assertNoCapture();
    assertThat(installer.getStateStore().loadState()).isEmpty();

    installer = prepareJob(target);
    cli.runCommand("run", "--once", source.getAddress(), target).assertExitStatus(0);
    installer.rollBackFirstInstall();
    assertThat(source.listTriggers()).isNotEmpty();
    cli.runCommand("verify", source.getAddress(), target).assertExitStatus(0);
  }

  @ParameterizedTest
  @EnumSource(names = {"SQLITE", "POSTGRES", "MYSQL"})
  void shouldRollBackOnlyOwnUnusedInstallation(DatabaseType databaseType) {
    try (TestDatabase target = databaseType.createDatabase()) {
      assertRollbackOnlyBeforeFirstPull(target.getAddress());
    }
  }

  @Test
  void shouldInstallNothingIfTargetTableCannotBeCreated() {
    try (TestDatabase target = DatabaseType.POSTGRES.createDatabase()) {
      target.execute("create type sale as enum ('conflict')");
      cli.runCommand("run", "--once", source.getAddress(), target.getAddress())
          .assertError("already exists");
      assertNoCapture();
      target.execute("drop type sale");
      cli.runCommand("run", "--once", source.getAddress(), target.getAddress()).assertExitStatus(0);
      assertThat(target.countRows("sale")).isOne();
    }
  }

  @Test
  void shouldLeaveNothingIfSearchTargetFails() {
    try (IndexFixture indexes = SearchServer.OPENSEARCH.createIndexes()) {
      cli.writeJob(
          source.getAddress(),
          indexes.getAddress(),
          "documents: { sales: { table: sale, index: { settings: { unknown_setting: 1 } } } }");
      cli.runCommand("run", "--once").assertError("unknown_setting");
      assertNoCapture();
      assertRollbackOnlyBeforeFirstPull(indexes.getAddress());
    }
  }
}
