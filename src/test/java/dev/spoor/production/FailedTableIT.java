package dev.spoor.production;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spoor.model.Json;
import dev.spoor.testing.CliFixture;
import dev.spoor.testing.DatabaseType;
import dev.spoor.testing.TableAssertions;
import dev.spoor.testing.TestDatabase;
import java.net.http.HttpResponse;
import java.sql.Connection;
import java.sql.SQLException;
import org.junit.jupiter.api.Test;

/** A running job reports a failed table on its port, and stays ready. */
class FailedTableIT {
  private static final String FAILED = "spoor_table_failed{spoor_job=\"shop\",table=\"secret\"}";

  @Test
  void shouldReportLockedTargetTableUntilItRecovers() throws SQLException {
    try (TestDatabase source = DatabaseType.POSTGRES.createDatabase();
        TestDatabase target = DatabaseType.POSTGRES.createDatabase();
        Connection lockHolder = target.connect();
        SpoorProcess spoor = new SpoorProcess()) {
      source.execute(
          "create table sale(id int primary key); create table secret(id int primary key)");
      spoor
          .writeJob("shop", source.getAddress(), target.getAddress())
          .start("--port=0")
          .awaitLogLine("following");
      target.execute(lockHolder, "begin; lock table secret");
      source.execute("insert into secret values (1); insert into sale values (1)");

      TableAssertions.awaitEqual(source, target, "sale");
      SpoorProcess.awaitCondition().until(() -> spoor.readMetric(FAILED) == 1);
      HttpResponse<String> health = spoor.sendGet("/observe/health/ready");
      assertThat(health.statusCode()).isEqualTo(200);
      assertThat(Json.parse(health.body()).at("/jobs/0/failedTables/secret").asText())
          .contains("lock timeout");

      // Another process reconciles the table, while this one still leaves it out.
      target.execute(lockHolder, "commit");
      spoor.cli.runCommand("run", "--once").assertExitStatus(0);
      source.execute("insert into secret values (2)");
      TableAssertions.awaitEqual(source, target);
      SpoorProcess.awaitCondition().until(() -> spoor.readMetric(FAILED) == 0);
      assertThat(spoor.countLogLines("secret has failed")).isOne();
    }
  }

  @Test
  void shouldTellMysqlTableWithoutPrivilegesFromDroppedTable() {
    try (TestDatabase source = DatabaseType.MYSQL.createDatabase();
        TestDatabase target = DatabaseType.SQLITE.createDatabase();
        CliFixture cli = new CliFixture()) {
      source.execute(
          "create table sale(id int primary key); create table secret(id int primary key); create table temp(id int primary key)");
      cli.writeJob(source.getAddress(), target.getAddress(), "");
      cli.runCommand("run", "--once").assertExitStatus(0);
      for (String table : source.listAllTables()) {
        source.execute(
            "grant select, insert, update, delete, trigger on %s to guest@'127.0.0.1'"
                .formatted(table));
      }
      source.execute(
          "revoke all on secret from guest@'127.0.0.1'; drop table temp; insert into sale values (1); insert into secret values (1)");
      cli.writeJob(source.getAddress().replace("//owner", "//guest"), target.getAddress(), "");

      cli.runCommand("run", "--once").assertExitStatus(1);

      TableAssertions.awaitEqual(source, target, "sale");
      assertThat(cli.runCommand("status").assertExitStatus(1).out())
          .contains("secret cannot be read")
          .doesNotContain("temp cannot");
      source.execute("grant select, trigger on secret to guest@'127.0.0.1'");
      cli.runCommand("run", "--once").assertExitStatus(0);
      TableAssertions.awaitEqual(source, target, "secret");
    }
  }
}
