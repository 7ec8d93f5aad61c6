package dev.spoor;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spoor.testing.CliFixture;
import dev.spoor.testing.DatabaseType;
import dev.spoor.testing.TestDatabase;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The ledger with no job, for people's own scripts. */
class LedgerIT {
  @Test
  void shouldServeDocumentedQueriesAndRemoveCompletely() {
    try (TestDatabase file = DatabaseType.SQLITE.createDatabase();
        CliFixture cli = new CliFixture()) {
      file.execute(
          "create table memo(line text); insert into memo values ('a'), ('b'); create table duo(a primary key) without rowid");
      assertThat(cli.runCommand("ledger", file.getAddress()).assertExitStatus(0).out())
          .contains("memo is in the ledger", "duo is left out");
      String[] last =
          file.queryRows("select max(updated_ms), max(seq) from _dqe_changes")
              .get(0)
              .split("\\|", -1);
      cli.runCommand("ledger", file.getAddress()).assertExitStatus(0);
      file.execute("delete from memo where line = 'a'; insert into memo values ('c')");

      List<String> queries = DocsIT.readCodeBlocks("ledger", "sql");
      assertThat(file.queryRows(queries.get(0).replace(":last_ms", last[0])))
          .map(row -> row.replaceFirst("\\|\\d+$", ""))
          .contains("memo|1|1", "memo|3|null");
      assertThat(file.queryRows(queries.get(1).replace(":last_seq", last[1])))
          .map(row -> row.replaceFirst("\\|\\d+$", ""))
          .containsExactly("memo|1|1", "memo|3|null");

      cli.runCommand("ledger", file.getAddress(), "--remove").assertExitStatus(0);
      assertThat(file.queryRows("select name from sqlite_master order by name"))
          .containsExactly("duo", "memo");
      cli.runCommand("ledger", "missing.db").assertError("does not exist");
    }
  }
}
