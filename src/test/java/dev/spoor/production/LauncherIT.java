package dev.spoor.production;

import static dev.spoor.production.SpoorProcess.awaitCondition;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.spoor.model.Json;
import dev.spoor.testing.CliFixture;
import dev.spoor.testing.DatabaseType;
import dev.spoor.testing.Launcher;
import dev.spoor.testing.TableAssertions;
import dev.spoor.testing.TestDatabase;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The launcher with other JVM flags and versions, and what a process leaves behind. */
class LauncherIT {
  private final CliFixture cli = new CliFixture();
  private final TestDatabase source = DatabaseType.SQLITE.createDatabase();
  private final TestDatabase target = DatabaseType.SQLITE.createDatabase();

  @BeforeEach
  void createJob() {
    source.execute("create table pin(id int primary key); insert into pin values (1)");
    cli.writeJob(source.getAddress(), target.getAddress(), "");
  }

  @AfterEach
  void closeFixtures() {
    cli.close();
    source.close();
    target.close();
  }

  @ParameterizedTest
  @CsvSource({
    "JAVA_OPTS, -Xmx64m",
    "JAVA_OPTS, -XX:+UseG1GC",
    "JAVA_OPTS, -XX:MaxRAM=128m",
    "JAVA_TOOL_OPTIONS, -XX:+UseParallelGC -Xmx64m",
    "JDK_JAVA_OPTIONS, -XX:+UseZGC -Xmx256m"
  })
  void shouldRunWithTheUsersJvmFlags(String variable, String flags) {
    Launcher.runCommand(cli, Map.of(variable, flags), "run", "--once").assertExitStatus(0);
    TableAssertions.assertEqual(source, target);
  }

  @ParameterizedTest
  @CsvSource({"JAVA_OPTS, -Xmx1k", "JAVA_TOOL_OPTIONS, -XX:+Absent", "JDK_JAVA_OPTIONS, --absent"})
  void shouldExitWith2IfTheJvmDoesNotStart(String variable, String flags) {
    assertThat(
            Launcher.runCommand(cli, Map.of(variable, flags), "verify").assertExitStatus(2).err())
        .contains("cannot start", variable);
  }

  @Test
  void shouldExitWith2IfTheInstallationIsIncomplete() throws IOException {
    ProcessBuilder launcher =
        new ProcessBuilder(
            "sh",
            "-c",
            "\"$0\" verify; echo $?",
            CliFixture.PROJECT_DIRECTORY + "/src/dist/bin/spoor");
    launcher.environment().put("SPOOR_HOME", cli.directory.toString());
    assertThat(ExternalPrograms.runProgram(launcher)).contains("cannot start").endsWith("\n2\n");
    Files.copy(
        CliFixture.PROJECT_DIRECTORY.resolve("target/spoor.jar"),
        cli.directory.resolve("spoor.jar"));
    assertThat(ExternalPrograms.runProgram(launcher))
        .contains("NoClassDefFoundError")
        .endsWith("\n2\n");
  }

  @Test
  void shouldNotExitWith1WhenOutOfMemory() {

    assertThat(Launcher.runCommand(cli, Map.of("JAVA_OPTS", "-Xmx6m"), "run", "--once").status())
        .isEqualTo(3);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void shouldLeaveNoTemporaryFileAfterSigterm(boolean once) throws IOException {
    Path temporaryDirectory = Files.createDirectory(cli.directory.resolve("tmp"));
    if (once) {
      cli.writeJob(source.getAddress(), target.getAddress(), "steps: direct:slow");
      cli.writeFile(
          "routes/slow.yaml",
          "- from: { uri: 'direct:slow', steps: [ { delay: { constant: 600000 } } ] }");
    }
    Process process =
        Launcher.startProcess(
            cli, Map.of("TMPDIR", temporaryDirectory.toString()), "run", "--once=" + once);
    try {
      awaitCondition().until(() -> !source.listTriggers().isEmpty());
      assertThat(temporaryDirectory).isNotEmptyDirectory();
      process.destroy();
      assertThat(process.onExit().join().exitValue()).isEqualTo(once ? 143 : 0);
      assertThat(temporaryDirectory).isEmptyDirectory();
    } finally {
      process.destroyForcibly();
    }
  }

  @Test
  void shouldLogOnlyJsonOnJava25() throws IOException {
    Path jvmDirectory = Path.of("/usr/lib/jvm");
    assumeTrue(Files.isDirectory(jvmDirectory), "needs JDK 25 in " + jvmDirectory);
    Optional<Path> javaHome;
    try (Stream<Path> javaHomes = Files.list(jvmDirectory)) {
      javaHome =
          javaHomes
              .filter(home -> Files.isDirectory(home) && home.toString().contains("-25-"))
              .findFirst();
    }
    assumeTrue(javaHome.isPresent(), "needs JDK 25 in " + jvmDirectory);
    CliFixture.Result result =
        Launcher.runCommand(
                cli, Map.of("JAVA_HOME", javaHome.get().toString()), "run", "--once", "--log-json")
            .assertExitStatus(0);
    List<String> lines = (result.out() + result.err()).lines().toList();
    assertThat(lines).isNotEmpty().allMatch(line -> Json.parse(line).has("level"));
  }
}
