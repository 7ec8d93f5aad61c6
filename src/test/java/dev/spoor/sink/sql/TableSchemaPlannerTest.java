package dev.spoor.sink.sql;

import static dev.spoor.sink.sql.SqliteSinkFixture.executeScript;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TableSchemaPlannerTest {
  private static final String CREATE_TABLE = "create table t (id integer primary key, name text)";

  private SqliteSinkFixture fixture;

  @BeforeEach
  void createSourceTable(@TempDir Path directory) {
    fixture = new SqliteSinkFixture(directory);
    executeScript(fixture.source, CREATE_TABLE);
  }

  @AfterEach
  void closeFixture() {
    fixture.close();
  }

  @Test
  void shouldCreateMissingTableOnce() {
    SqlSinkPlan plan = fixture.planSchema(false);
    assertThat(plan.listDdl()).singleElement().asString().containsIgnoringCase("create table");
    assertThat(plan.listTables().get(0).exists()).isFalse();

    fixture.sink.applySchema(plan);

    assertThat(fixture.planSchema(false).isApplied()).isTrue();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      id integer primary key, name text, age integer | add column `age` | false
      id integer primary key, name integer           | `name` integer   | false
      id integer, name text primary key              | create table     | true
      """)
  void shouldAlterManagedTable(String newColumns, String expectedSql, boolean provisional) {
    fixture.sink.applySchema(fixture.planSchema(false));
    executeScript(fixture.source, "drop table t; create table t (" + newColumns + ")");

    SqlSinkPlan plan = fixture.planSchema(false);

    assertThat(plan.errors()).isEmpty();
    assertThat(String.join("\n", plan.listDdl())).containsIgnoringCase(expectedSql);
    assertThat(plan.listTables().get(0).isProvisional()).isEqualTo(provisional);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      id integer, name text                              | has no key on (id)
      id integer primary key, name text, x text not null | t.x in the target is required
      """)
  void shouldReportIncompatibleUnmanagedTable(String targetColumns, String expectedError) {
    executeScript(fixture.target, "create table t (" + targetColumns + ")");

    SqlSinkPlan plan = fixture.planSchema(false);

    assertThat(plan.tableErrors().values()).singleElement().asString().contains(expectedError);
    assertThat(plan.listDdl()).isEmpty();
  }

  @Test
  void shouldRequireAdoptForExistingRows() {
    executeScript(fixture.target, CREATE_TABLE + "; insert into t values (1, 'a')");

    assertThat(fixture.planSchema(false).errors()).singleElement().asString().contains("--adopt");
    assertThat(fixture.planSchema(true).errors()).isEmpty();
  }
}
