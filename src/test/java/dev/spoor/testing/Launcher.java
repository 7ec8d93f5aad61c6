package dev.spoor.testing;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** Runs spoor through its launcher, with environment variables. */
public final class Launcher {
  private Launcher() {}

  /** Starts a process that writes to {@code stdout.log} and {@code stderr.log}. */
  public static Process startProcess(
      CliFixture cli, Map<String, String> variables, String... args) {
    Build.awaitCompletion();
    List<String> command =
        new ArrayList<>(List.of(CliFixture.PROJECT_DIRECTORY.resolve("spoor").toString()));
    command.addAll(List.of(args));
    ProcessBuilder builder =
        new ProcessBuilder(command)
            .directory(cli.directory.toFile())
            .redirectOutput(cli.directory.resolve("stdout.log").toFile())
            .redirectError(cli.directory.resolve("stderr.log").toFile());
    builder.environment().put("HOME", cli.directory.toString());
    builder.environment().putAll(variables);
    try {
      return builder.start();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Runs a command to its end, and asserts that it does not print the password. */
  public static CliFixture.Result runCommand(
      CliFixture cli, Map<String, String> variables, String... args) {
    Process process = startProcess(cli, variables, args);
    try {
      int status = process.onExit().orTimeout(2, TimeUnit.MINUTES).join().exitValue();
      CliFixture.Result result =
          new CliFixture.Result(status, cli.readFile("stdout.log"), cli.readFile("stderr.log"));
      assertThat(result.out() + result.err()).doesNotContain(TestDatabase.PASSWORD);
      return result;
    } finally {
      process.destroyForcibly();
    }
  }

  /** The launcher's first call builds spoor, which needs the real HOME. */
  private static final class Build {
    private static boolean complete;

    static synchronized void awaitCompletion() {
      if (!complete) {
        try (CliFixture cli = new CliFixture()) {
          assertThat(cli.startProcess("--version").onExit().join().exitValue()).isZero();
        }
        complete = true;
      }
    }
  }
}
