package dev.spoor;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spoor.testing.CliFixture;
import dev.spoor.testing.DatabaseType;
import dev.spoor.testing.TestDatabase;
import org.junit.jupiter.api.Test;

/** The manual's {@code steps} example never parses a value as part of an expression. */
class ExactStepValuesIT {
  @Test
  void shouldPreserveEveryValueInManualExample() {
    try (TestDatabase source = DatabaseType.POSTGRES.createDatabase();
        TestDatabase target = DatabaseType.SQLITE.createDatabase();
        CliFixture cli = new CliFixture()) {
      source.execute(
          """
          create table person(id serial primary key, email text, test boolean default false);
          insert into person(email) values ('Null'), ('''A'''), ('"B"'), ('O''Neil, Pat'), ('${X}'),
            ('${body}'), ('  C  '), (''), (null), ('a)b'), ('a\\nb'), ('{{x}}'), ('007')""");
      cli.writeJob(source.getAddress(), target.getAddress(), "steps: direct:tidy");
      cli.writeFile("routes/tidy.yaml", DocsIT.readCodeBlocks("routes", "yaml").get(0));
      cli.runCommand("run", "--once").assertExitStatus(0);
      String query = "select coalesce('<' || %s || '>', 'SQL NULL') from person order by id";
      assertThat(target.queryRows(query.formatted("email")))
          .isEqualTo(source.queryRows(query.formatted("lower(email)")));
      cli.runCommand("verify").assertExitStatus(0);
    }
  }
}
