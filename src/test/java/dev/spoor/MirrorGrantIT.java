package dev.spoor;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spoor.testing.CliFixture;
import dev.spoor.testing.DatabaseType;
import dev.spoor.testing.TestDatabase;
import org.junit.jupiter.api.Test;

/** With {@code schemaChanges: mirror}, what a lost grant hides is not taken for dropped. */
class MirrorGrantIT {
  @Test
  void shouldKeepTableAndColumnThatLostGrantHides() {
    try (TestDatabase source = DatabaseType.MYSQL.createDatabase();
        TestDatabase target = DatabaseType.SQLITE.createDatabase();
        CliFixture cli = new CliFixture()) {
      source.execute(
          """
          create table client(id int primary key, phone text); insert into client values (1, '555');
          create table bill(id int primary key); insert into bill values (2); create table note(id int primary key)""");
      cli.writeJob(source.getAddress(), target.getAddress(), "schemaChanges: mirror\n");
      cli.runCommand("run", "--once").assertExitStatus(0);
      String account = "owner@'127.0.0.1'";
      source.execute("revoke all on %s.* from %s".formatted(source.name, account));
      source.listAllTables().stream()
          .filter(table -> !table.equals("bill"))
          .forEach(table -> source.execute("grant all on %s to %s".formatted(table, account)));
      source.execute("insert into note values (3)");

      cli.runCommand("run", "--once");
      source.execute(
          "revoke all on client from %1$s; grant select (id) on client to %1$s".formatted(account));
      source.execute("insert into note values (4); delete from note where id = 3");
      cli.runCommand("run", "--once").assertExitStatus(1);
      assertThat(cli.runCommand("status").out()).contains("lacks SELECT").doesNotContain("restore");

      source.execute("grant trigger on client to " + account);
      cli.runCommand("run", "--once");

      assertThat(target.queryRows("select phone, bill.id, note.id from client, bill, note"))
          .containsExactly("555|2|4");

      source.execute(
          "grant all on client to %1$s; grant all on bill to %1$s; insert into client values (2, '556')"
              .formatted(account));
      cli.runCommand("run", "--once").assertExitStatus(0);
      assertThat(target.queryRows("select phone from client order by id"))
          .containsExactly("555", "556");
    }
  }
}
