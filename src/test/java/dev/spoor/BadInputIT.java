package dev.spoor;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spoor.testing.CliFixture;
import dev.spoor.testing.DatabaseType;
import dev.spoor.testing.FaultInjectingProxy;
import dev.spoor.testing.TestDatabase;
import java.io.IOException;
import java.nio.file.Files;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Each mistake gives exit status 2 and a line or two, and changes nothing. */
class BadInputIT {
  private final CliFixture cli = new CliFixture();

  @AfterEach
  void close() {
    cli.close();
  }

  @Test
  void shouldNotCreateMissingSourceFile() {
    cli.runCommand("run", "nothing.db", "copy.db").assertError("nothing.db does not exist");
    assertThat(cli.directory).isEmptyDirectory();
  }

  @Test
  void shouldRejectFileThatIsNotADatabase() {
    cli.writeFile("notes.txt", "Dear diary, ".repeat(50));
    cli.runCommand("run", "--once", "notes.txt", "copy.db")
        .assertError("notes.txt", "not a database");
    assertThat(cli.directory.resolve("copy.db")).doesNotExist();
    try (TestDatabase source = DatabaseType.SQLITE.createDatabase()) {
      source.execute("create table pin(id int primary key)");
      cli.runCommand("run", source.getAddress(), "notes.txt")
          .assertError("target", "not a database");
      cli.runCommand("run", source.getAddress(), "no/folder/copy.db")
          .assertError("cannot create", "folder");
      assertThat(source.listTriggers()).isEmpty();
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"POSTGRES", "MYSQL"})
  void shouldReportUnusableServer(DatabaseType databaseType) {
    try (TestDatabase db = databaseType.createDatabase();
        FaultInjectingProxy down = new FaultInjectingProxy(databaseType.getPort());
        FaultInjectingProxy up = new FaultInjectingProxy(databaseType.getPort())) {
      down.setDown(true);
      CliFixture.Result invalid =
          cli.runCommand(
                  "run",
                  "--verbose",
                  db.getAddress().replace(TestDatabase.PASSWORD, "n0t@it"),
                  "copy.db")
              .assertExitStatus(2);
      assertThat(invalid.err())
          .contains("Check the user and the password", "\tat ")
          .doesNotContain("n0t@it");
      cli.runCommand("run", db.getAddress(down.getPort()), "copy.db")
          .assertError("source", "Check the host and the port");
      cli.runCommand("status", db.getAddress() + "x", "copy.db").assertError(db.name + "x");
      cli.runCommand("run", db.getAddress(), db.getAddress(up.getPort()))
          .assertError("the same database");
      assertThat(cli.directory).isEmptyDirectory();
      assertThat(db.listAllTables()).isEmpty();
    }
  }

  @Test
  void shouldRejectSameFileAsSourceAndTarget() throws IOException {
    try (TestDatabase source = DatabaseType.SQLITE.createDatabase()) {
      Files.createSymbolicLink(cli.directory.resolve("link.db"), source.getFile());
      cli.runCommand("run", source.getAddress(), "link.db").assertError("the same database");
    }
  }

  @Test
  void shouldRejectInvalidAddressesAndArguments() {
    String secret = "u:" + TestDatabase.PASSWORD + "@127.0.0.1:1/db";
    cli.runCommand("run", "postgress://" + secret, "copy.db")
        .assertError("Did you mean \"postgres\"?");
    cli.runCommand("run", secret, "copy.db").assertError("neither a URL nor a path");
    cli.runCommand(
            "run",
            "--verbose",
            "jdbc:postgresql://127.0.0.1:port/db?password=" + TestDatabase.PASSWORD,
            "copy.db")
        .assertExitStatus(2);
    cli.runCommand("run", "a.db", "b.db", "mysql://" + secret).assertError("more than two");
    cli.runCommand("run", "a.db").assertError("no TARGET");
    cli.runCommand("run").assertError("spoor init");
    cli.runCommand("rnu").assertError("--help");
  }

  @Test
  void shouldNotModifyStateOfNewerRelease() {
    try (TestDatabase source = DatabaseType.SQLITE.createDatabase();
        TestDatabase target = DatabaseType.SQLITE.createDatabase()) {
      source.execute("create table pin(id int primary key)");
      cli.runCommand("run", "--once", source.getAddress(), target.getAddress()).assertExitStatus(0);
      target.execute("update spoor_jobs set format = 99");
      cli.runCommand("run", "--once", source.getAddress(), target.getAddress())
          .assertError("format 99", "Upgrade");
      source.execute("update spoor_queues set format = 98");
      cli.runCommand("run", "--once", source.getAddress(), target.getAddress())
          .assertError("format 98", "Upgrade");
    }
  }
}
