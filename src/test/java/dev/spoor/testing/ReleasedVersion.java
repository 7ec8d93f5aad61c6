package dev.spoor.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** The release with format version 1, built from this repository's history. */
public final class ReleasedVersion {
  private static final String COMMIT = "da6d033";
  private static final Path DIRECTORY =
      CliFixture.PROJECT_DIRECTORY.resolve("target/release-" + COMMIT);

  private ReleasedVersion() {}

  /**
   * Runs a command of that release in the directory of {@code cli}, and asserts its exit status.
   */
  public static void runCommand(CliFixture cli, int expectedStatus, String... arguments) {
    List<String> command = new ArrayList<>(List.of(buildLauncher().toString()));
    command.addAll(List.of(arguments));
    CliFixture.Result result = runProcess(cli.directory, command);
    result.assertExitStatus(expectedStatus);
  }

  private static synchronized Path buildLauncher() {
    Path launcher = DIRECTORY.resolve("spoor");
    if (!Files.exists(DIRECTORY.resolve("target/spoor.jsa"))) {
      assumeTrue(
          runProcess(CliFixture.PROJECT_DIRECTORY, List.of("git", "cat-file", "-e", COMMIT))
                  .status()
              == 0,
          "the git history lacks the released commit " + COMMIT);
      runProcess(
              CliFixture.PROJECT_DIRECTORY,
              List.of(
                  "sh",
                  "-c",
                  "mkdir -p \"$1\" && git archive $2 | tar -x -C \"$1\" && \"$1/spoor\" --version",
                  "sh",
                  DIRECTORY.toString(),
                  COMMIT))
          .assertExitStatus(0);
    }
    return launcher;
  }

  private static CliFixture.Result runProcess(Path directory, List<String> command) {
    try {
      Process process =
          new ProcessBuilder(command)
              .directory(directory.toFile())
              .redirectErrorStream(true)
              .start();
      String output = new String(process.getInputStream().readAllBytes(), UTF_8);
      return new CliFixture.Result(process.onExit().join().exitValue(), output, "");
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
