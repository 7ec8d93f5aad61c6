package dev.spoor.production;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spoor.testing.CliFixture;
import dev.spoor.testing.DatabaseType;
import dev.spoor.testing.Launcher;
import dev.spoor.testing.TestDatabase;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Runs {@code spoor add} with the real Maven. */
class AddCommandIT {
  private final CliFixture cli = new CliFixture();

  @BeforeAll
  static void requireMaven() {
    ExternalPrograms.requireProgram("mvn");
  }

  @AfterEach
  void close() {
    cli.close();
  }

  @Test
  void shouldAddMissingComponentWithoutJarsThatSpoorHas() {
    cli.writeFile(
        "routes/mail.yaml",
        """
        - route:
            autoStartup: false
            from: { uri: "direct:mail", steps: [ to: "smtp://127.0.0.1" ] }
        """);
    try (TestDatabase source = DatabaseType.SQLITE.createDatabase()) {
      source.execute("create table pin(id integer primary key)");
      cli.writeJob(source.getAddress(), "copy.db", "");
      cli.runCommand("run", "--once").assertError("spoor add smtp");
      assertThat(cli.runCommand("add", "smtp").assertExitStatus(0).out())
          .contains("lib/camel-mail-", "mail-api")
          .doesNotContain("camel-support", "camel-api", "camel-attachments", "slf4j");
      Launcher.runCommand(cli, Map.of(), "run", "--once").assertExitStatus(0);
    }
    assertThat(cli.runCommand("add", "camel-mail").assertExitStatus(0).out())
        .startsWith("Nothing to add");
  }

  @Test
  void shouldUseGivenSettingsAndAddNothingAfterFailure() {
    cli.writeFile(
        "settings.xml",
        "<settings><offline>true</offline><localRepository>%s/empty</localRepository></settings>"
            .formatted(cli.directory));
    cli.runCommand("add", "--settings", "settings.xml", "org.example:driver:1")
        .assertError("org.example:driver:1", "offline");
    cli.runCommand("add", "smtp://me:" + TestDatabase.PASSWORD + "@host")
        .assertError("GROUP:ARTIFACT:VERSION");
    assertThat(cli.directory.resolve("lib")).doesNotExist();
  }
}
