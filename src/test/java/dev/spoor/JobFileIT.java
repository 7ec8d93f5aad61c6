package dev.spoor;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spoor.testing.CliFixture;
import dev.spoor.testing.DatabaseType;
import dev.spoor.testing.TableAssertions;
import dev.spoor.testing.TestDatabase;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Job files as people write and save them, and the commands that use them. */
class JobFileIT {
  private final CliFixture cli = new CliFixture();
  private final TestDatabase source = DatabaseType.SQLITE.createDatabase();

  @BeforeEach
  void populateSource() {
    source.execute(
        "create table café(id integer primary key, prénom text, mail text); insert into café values (1, 'é', 'm')");
  }

  @AfterEach
  void close() {
    cli.close();
    source.close();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      tabels: {}                                  | main.yaml:3: unknown key "tabels". Did you mean "tables"?
      tables:~  café: { exlude: [mail] }          | main.yaml:4: unknown key "exlude". Did you mean "exclude"?
      tables:~  café: { exclude: mail }           | main.yaml:4: exclude takes a list
      tables: [café]                              | main.yaml:3: tables takes keys and values
      tables:~  café: skp                         | Did you mean "skip"?
      tables:~  cafe: {}                          | main.yaml:4: the source has no table "cafe". Did you mean "café"?
      tables:~  café: { deletes: mark }           | { mark: deleted_at }
      tables:~  café: { columns: [] }             | empty list
      tables:~  café: {}~  café: skip             | main.yaml:5: "café" is given twice
      tables:~  café: { where: "id = 1) or (" }   | main.yaml:4: the where of café is not valid
      tables:~  *: {}                             | main.yaml:4: broken YAML
      tables:~  café: { as: cafe. }               | as names no table in "cafe."
      tables:~  cafe\u0301: {}                    | accents are encoded in another way
      install: manuel                             | Did you mean "manual"?
      steps: mask                                 | Did you mean "direct:mask"?
      steps: "{{shop.stpes}}"                     | main.yaml:3. The property "shop.stpes" is not set
      steps: "{{file:secret}}"                    | secret does not exist
      """)
  void shouldReportLineOfErrorAndWriteNothing(String settings, String message) {
    cli.writeJob(source.getAddress(), "copy.db", settings.replace('~', '\n'));
    cli.runCommand("run", "--once").assertError(message);
    assertThat(cli.directory.resolve("copy.db")).doesNotExist();
    assertThat(source.listTriggers()).isEmpty();
  }

  @Test
  void shouldNotPrintPasswordOfInvalidYaml() {
    cli.writeFile(
        "routes/jobs/main.yaml",
        "source: postgres://u:" + TestDatabase.PASSWORD + "@h/db: [\ntarget: x");
    cli.runCommand("run", "--verbose").assertExitStatus(2);
    cli.writeFile(
        "routes/jobs/main.yaml", "{ source:postgres://u:" + TestDatabase.PASSWORD + "@h/db }");
    cli.runCommand("run").assertError("unknown key");
  }

  @Test
  void shouldReadFilesWithBomAndCrlf() {
    cli.writeFile(
        "application.properties", "\uFEFFcopy = réplique.db  \r\nsecret = {{file:the secret}}\r\n");
    cli.writeFile("the secret", source.getAddress() + "\r\n");
    cli.writeFile(
        "routes/jobs/Café & thé.YML",
        "\uFEFFsource: \"{{secret}}\" \r\ntarget: '{{copy}}'\r\ninstall: Auto\r\ntables:\r\n  CAFÉ:\r\n    exclude: [ Mail ]\r\n");
    cli.writeFile(
        "routes/unused.yaml",
        "\uFEFF- from:\r\n    uri: direct:é\r\n    steps: [ { stop: {} } ]\r\n");
    cli.runCommand("run", "--once").assertExitStatus(0);
    assertThat(cli.runCommand("verify").assertExitStatus(0).out()).contains("café: 1 rows, equal");
    assertThat(cli.directory.resolve("réplique.db")).exists();
  }

  @Test
  void shouldResolvePlaceholdersFromEnvironment() throws Exception {
    cli.writeJob("{{shop.source}}", "{{env:COPY}}", "");
    ProcessBuilder spoor =
        new ProcessBuilder(
                CliFixture.PROJECT_DIRECTORY.resolve("spoor").toString(), "run", "--once")
            .directory(cli.directory.toFile())
            .inheritIO();
    spoor.environment().putAll(Map.of("SHOP_SOURCE", source.getAddress(), "COPY", "copy.db"));
    assertThat(spoor.start().waitFor()).isZero();
    assertThat(cli.directory.resolve("copy.db")).exists();
  }

  @Test
  void shouldInitRunnableJobWithoutOverwriting() throws IOException {
    try (TestDatabase target = DatabaseType.POSTGRES.createDatabase()) {
      cli.runCommand("init", source.getAddress(), target.getAddress()).assertExitStatus(0);
      assertThat(cli.readFile("routes/jobs/main.yaml"))
          .contains("café")
          .doesNotContain(TestDatabase.PASSWORD);
      assertThat(
              PosixFilePermissions.toString(
                  Files.getPosixFilePermissions(cli.directory.resolve("application.properties"))))
          .isEqualTo("rw-------");
      assertThat(cli.runCommand("plan").assertExitStatus(0).out())
          .containsPattern("prénom text +-> prénom text");
      assertThat(source.listTriggers()).isEmpty();
      cli.writeFile(
          "routes/jobs/main.yaml",
          cli.readFile("routes/jobs/main.yaml").replaceAll("(?m)^#(tables|  )", "$1"));
      cli.runCommand("run", "--once").assertExitStatus(0);
      TableAssertions.assertEqual(source, target);

      String properties = cli.readFile("application.properties");
      cli.runCommand("init", source.getAddress(), "other.db").assertError("already");
      cli.runCommand("init", source.getAddress(), "other.db", "--routes").assertExitStatus(0);
      assertThat(cli.readFile("routes/queue.yaml"))
          .isEqualTo(CliFixture.readProjectFile("routes/queue.yaml"));
      cli.writeFile("routes/queue.yaml", cli.readFile("routes/queue.yaml") + "# mine\n");
      cli.runCommand("init", source.getAddress(), "other.db", "--routes", "--job", "second")
          .assertExitStatus(0);
      assertThat(cli.readFile("routes/queue.yaml")).endsWith("# mine\n");
      assertThat(cli.readFile("application.properties"))
          .startsWith(properties)
          .contains("second.target = other.db");
      cli.runCommand("run", "--once").assertExitStatus(0);
    }
  }

  /** Spoor's own account may only read the table, and the engine's own client runs the script. */
  @ParameterizedTest
  @EnumSource(names = {"SQLITE", "POSTGRES", "MYSQL"})
  void shouldRunAfterDbaInstallsPlanScript(DatabaseType databaseType) throws Exception {
    try (TestDatabase db = databaseType.createDatabase();
        TestDatabase target = DatabaseType.SQLITE.createDatabase()) {
      db.execute("create table pin(id int primary key); insert into pin values (1)");
      if (databaseType != DatabaseType.SQLITE) {
        db.execute(
            "grant select"
                + (databaseType == DatabaseType.MYSQL
                    ? " on pin to guest@'127.0.0.1'"
                    : " on pin to guest"));
      }
      cli.writeJob(
          db.getAddress().replace("//owner", "//guest"), target.getAddress(), "install: manual");
      cli.runCommand("run", "--once").assertError("install: manual", "plan --sql");
      assertThat(db.listAllTables()).containsExactly("pin");
      cli.writeFile("install.sql", cli.runCommand("plan", "--sql").assertExitStatus(0).out());
      List<String> client =
          switch (databaseType) {
            case POSTGRES ->
                List.of(
                    "psql",
                    "-v",
                    "ON_ERROR_STOP=1",
                    "-q",
                    "-h",
                    "127.0.0.1",
                    "-p",
                    "" + databaseType.getPort(),
                    "-U",
                    "postgres",
                    db.name);
            case MYSQL ->
                List.of(
                    "mariadb",
                    "--no-defaults",
                    "-h",
                    "127.0.0.1",
                    "-P",
                    "" + databaseType.getPort(),
                    "-u",
                    "root");
            default -> List.of("sqlite3", "-bail", db.getAddress());
          };
      assertThat(
              new ProcessBuilder(client)
                  .inheritIO()
                  .redirectInput(cli.directory.resolve("install.sql").toFile())
                  .start()
                  .waitFor())
          .isZero();
      cli.runCommand("run", "--once").assertExitStatus(0);
      db.execute("insert into pin values (2)");
      cli.runCommand("run", "--once").assertExitStatus(0);
      TableAssertions.assertEqual(db, target);
      cli.runCommand("remove").assertError("install: manual", "drop table cdc_event_main");
    }
  }

  @Test
  void shouldTrimAddressPropertyAndRejectQuotes() {
    cli.writeJob("{{shop}}", "copy.db", "");
    cli.writeFile("application.properties", "shop = \"" + source.getAddress() + "\"");
    cli.runCommand("plan").assertError("an address has quotes around it");
    cli.writeFile("application.properties", "shop =\u00a0" + source.getAddress() + " ");
    cli.runCommand("plan").assertExitStatus(0);
  }
}
