package dev.spoor.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.spoor.cli.SpoorCli;
import dev.spoor.pipeline.PullResult;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.springframework.util.FileSystemUtils;

/** A temporary working directory in which tests run spoor commands. */
public final class CliFixture implements AutoCloseable {
  /** The project's root directory. */
  public static final Path PROJECT_DIRECTORY = Path.of("").toAbsolutePath();

  /** The exit status and output of a command. */
  public record Result(int status, String out, String err) {
    public Result assertExitStatus(int expected) {
      assertThat(status).as("the exit status, after:\n" + out + err).isEqualTo(expected);
      return this;
    }

    /** Asserts exit status 2, and an error of one or two lines that contains {@code substrings}. */
    public Result assertError(String... substrings) {
      assertExitStatus(2);
      assertThat(err.lines()).hasSizeBetween(1, 2);
      assertThat(err).contains(substrings);
      return this;
    }
  }

  private static boolean launcherBuilt;

  public final Path directory;
  private final List<Runnable> stopActions = new ArrayList<>();

  public CliFixture() {
    try {
      directory = Files.createTempDirectory("spoor-cli");
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Runs a command in this JVM, and asserts that it does not print the password. */
  public Result runCommand(String... args) {
    return runCommand(pull -> {}, args);
  }

  /** Like {@link #runCommand}, and passes each committed pull to {@code listener}. */
  Result runCommand(Consumer<PullResult> listener, String... args) {
    StringWriter out = new StringWriter();
    StringWriter err = new StringWriter();
    SpoorCli spoor = new SpoorCli(directory, new PrintWriter(out), new PrintWriter(err));
    spoor.addPullListener(listener);
    int status = spoor.execute(args);
    assertThat(out + "" + err).doesNotContain(TestDatabase.PASSWORD);
    return new Result(status, out.toString(), err.toString());
  }

  /**
   * Starts a command in this JVM. The returned action stops the command, as {@link #close} does.
   */
  public Runnable startCommand(String... args) {
    SpoorCli spoor =
        new SpoorCli(
            directory,
            new PrintWriter(System.out, true, UTF_8),
            new PrintWriter(System.err, true, UTF_8));
    CompletableFuture<Integer> status =
        CompletableFuture.supplyAsync(() -> spoor.execute(args), task -> new Thread(task).start());
    Runnable stop =
        () -> {
          spoor.stop();
          assertThat(status.orTimeout(60, TimeUnit.SECONDS).join())
              .as("the exit status of the background command")
              .isZero();
        };
    stopActions.add(stop);
    return stop;
  }

  /** Starts a real process through the launcher. Its output is appended to {@link #readLog}. */
  public Process startProcess(String... args) {
    synchronized (CliFixture.class) {
      // The launcher's first call builds spoor, which two tests must not do at once.
      if (!launcherBuilt) {
        try (CliFixture builder = new CliFixture()) {
          launcherBuilt = builder.launchProcess("--version").onExit().join().exitValue() == 0;
        }
      }
    }
    return launchProcess(args);
  }

  private Process launchProcess(String... args) {
    List<String> command = new ArrayList<>(List.of(PROJECT_DIRECTORY.resolve("spoor").toString()));
    command.addAll(List.of(args));
    try {
      Process process =
          new ProcessBuilder(command)
              .directory(directory.toFile())
              .redirectErrorStream(true)
              .redirectOutput(
                  ProcessBuilder.Redirect.appendTo(directory.resolve("spoor.log").toFile()))
              .start();
      stopActions.add(() -> process.destroyForcibly().onExit().join());
      return process;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public String readLog() {
    return readFile("spoor.log");
  }

  public String readFile(String path) {
    try {
      return Files.readString(directory.resolve(path));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public void writeFile(String path, String text) {
    try {
      Files.createDirectories(directory.resolve(path).getParent());
      Files.writeString(directory.resolve(path), text);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Writes {@code routes/jobs/main.yaml}; its settings start on line 3. */
  public void writeJob(String source, String target, String settings) {
    writeFile(
        "routes/jobs/main.yaml",
        "source: \"" + source + "\"\ntarget: \"" + target + "\"\n" + settings);
  }

  /** Reads {@code path}, relative to {@link #PROJECT_DIRECTORY}. */
  public static String readProjectFile(String path) {
    try {
      return Files.readString(PROJECT_DIRECTORY.resolve(path));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public void close() {
    stopActions.forEach(Runnable::run);
    FileSystemUtils.deleteRecursively(directory.toFile());
  }
}
