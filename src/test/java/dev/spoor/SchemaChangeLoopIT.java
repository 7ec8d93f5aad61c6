package dev.spoor;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spoor.testing.CliFixture;
import dev.spoor.testing.DatabaseType;
import dev.spoor.testing.TestDatabase;
import org.junit.jupiter.api.Test;

/** A pull that requires a schema change is repeated a bounded number of times. */
class SchemaChangeLoopIT {
  @Test
  void shouldFailIfAnAddedColumnKeepsDisappearing() {
    try (TestDatabase source = DatabaseType.SQLITE.createDatabase();
        TestDatabase target = DatabaseType.POSTGRES.createDatabase();
        CliFixture cli = new CliFixture()) {
      source.execute("create table item(id integer primary key); insert into item values (1)");
      target.execute(
          """
          reset role;
          create function drop_label() returns event_trigger language plpgsql as $$
          begin
            if exists (select from pg_attribute where attrelid = to_regclass('public.item') and attname = 'label') then
              alter table public.item drop column label;
            end if;
          end $$;
          create event trigger drop_label on ddl_command_end execute function drop_label()""");
      cli.writeJob(source.getAddress(), target.getAddress(), "steps: direct:label");
      cli.writeFile(
          "routes/label.yaml",
          """
          - from:
              uri: direct:label
              steps:
                - split:
                    simple: "${body}"
                    steps:
                      - script: { simple: "${body.put('label', 'new')}" }
          """);
      cli.runCommand("run", "--once").assertError("item", "label", "still cannot hold the rows");

      target.execute("drop event trigger drop_label");
      cli.runCommand("run", "--once").assertExitStatus(0);
      assertThat(target.queryRows("select id, label from item")).containsExactly("1|new");
    }
  }
}
