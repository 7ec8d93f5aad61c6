package dev.spoor;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spoor.testing.CliFixture;
import dev.spoor.testing.DatabaseType;
import dev.spoor.testing.TableAssertions;
import dev.spoor.testing.TestDatabase;
import java.util.regex.Matcher;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A first load that has dropped its table's primary key ends before it is complete. */
class InterruptedLoadIT {
  private static final String CREATE_SQL =
      """
      create table other(id int primary key); insert into other values (1);
      create table big(id serial primary key, n int not null unique, other int references other);
      insert into big(n, other) select n, 1 from generate_series(1, 2500) n; create index on big(other);
      reset role; update pg_class set reltuples = 200000 where relname = 'big'; set role owner""";

  /** Fails each range of a load, unlike its first 1,000 rows. */
  private static final String FAILING_STEP =
      """
      - filter:
          simple: "${body[0][id]} > 1000"
          steps:
            - throwException: { exceptionType: java.lang.IllegalStateException, message: interrupted }
      - choice:
      """;

  private final TestDatabase source = DatabaseType.POSTGRES.createDatabase();
  private final TestDatabase target = DatabaseType.POSTGRES.createDatabase();
  private final CliFixture cli = new CliFixture();

  @BeforeEach
  void interruptLoad() {
    source.execute(CREATE_SQL);
    cli.writeJob(source.getAddress(), target.getAddress(), "schema: full");
    String template = CliFixture.readProjectFile("routes/batches.yaml");
    cli.writeFile(
        "routes/batches.yaml",
        template.replaceFirst(
            " {16}- choice:\n", Matcher.quoteReplacement(FAILING_STEP.indent(16))));
    cli.runCommand("run", "--once").assertExitStatus(2);
    cli.writeFile("routes/batches.yaml", template);
    assertThat(countPrimaryKeys()).isZero();
  }

  @AfterEach
  void close() {
    cli.close();
    source.close();
    target.close();
  }

  private long countPrimaryKeys() {
    return target.countRows("pg_index where indrelid = 'big'::regclass and indisprimary");
  }

  @Test
  void shouldBuildKeyWhenJobIsRemoved() {
    cli.runCommand("remove").assertExitStatus(0);

    assertThat(countPrimaryKeys()).isOne();
  }

  @Test
  void shouldBuildKeyWhenTableLeavesJob() {
    cli.writeJob(source.getAddress(), target.getAddress(), "tables: { other: {} }");
    cli.runCommand("run", "--once").assertExitStatus(0);

    assertThat(countPrimaryKeys()).isOne();
  }

  @Test
  void shouldResumeLoadAndBuildFullSchema() {
    source.execute("delete from big where id in (5, 2005); update big set n = 5 where id = 2006");
    cli.runCommand("run", "--once").assertExitStatus(0);

    TableAssertions.assertEqual(source, target);
    String constraintsQuery =
        "select conname, pg_get_constraintdef(oid) from pg_constraint where conrelid = 'big'::regclass union all select indexname, indexdef from pg_indexes where tablename = 'big' order by 1, 2";
    assertThat(target.queryRows(constraintsQuery)).isEqualTo(source.queryRows(constraintsQuery));
  }
}
