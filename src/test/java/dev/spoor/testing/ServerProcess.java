package dev.spoor.testing;

import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.stream.Stream;

/** A real server on loopback, with its own directory. It is killed when the JVM exits. */
public record ServerProcess(Path directory, int port) {
  private static final boolean RUNNING_AS_ROOT = System.getProperty("user.name").equals("root");

  public static ServerProcess allocateServer(String name) {
    try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      Path directory = Files.createTempDirectory("spoor-" + name);
      Files.setPosixFilePermissions(directory, PosixFilePermissions.fromString("rwxrwxrwx"));
      return new ServerProcess(directory, socket.getLocalPort());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Finds {@code program} in {@code directories} or on the PATH. */
  public static Optional<Path> findProgram(String program, String... directories) {
    return Stream.concat(Stream.of(directories), Stream.of(System.getenv("PATH").split(":", -1)))
        .map(directory -> Path.of(directory, program))
        .filter(Files::isExecutable)
        .findFirst();
  }

  /** Runs a setup command, and throws unless its exit status is 0. */
  public void runCommand(String... command) {
    if (launchProcess(command).onExit().join().exitValue() != 0) {
      throw new IllegalStateException(command[0] + " failed: see " + directory.resolve("log"));
    }
  }

  /** Starts the server, and waits until {@code readinessCheck} returns true. */
  public void startServer(Callable<Boolean> readinessCheck, String... command) {
    Process process = launchProcess(command);
    Runtime.getRuntime()
        .addShutdownHook(
            new Thread(
                () -> {
                  process.descendants().forEach(ProcessHandle::destroyForcibly);
                  process.destroyForcibly().onExit().join();
                  // A thousand databases take half a minute to delete, so the JVM does not wait for
                  // that.
                  deleteInBackground();
                }));
    await(command[0] + ": see " + directory.resolve("log"))
        .atMost(Duration.ofMinutes(2))
        .ignoreExceptions()
        .failFast(() -> !process.isAlive())
        .until(readinessCheck);
  }

  private void deleteInBackground() {
    try {
      new ProcessBuilder("rm", "-rf", directory.toString()).start();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private Process launchProcess(String... command) {
    List<String> fullCommand =
        new ArrayList<>(
            RUNNING_AS_ROOT
                ? List.of("setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups")
                : List.of());
    fullCommand.addAll(List.of(command));
    try {
      return new ProcessBuilder(fullCommand)
          .directory(directory.toFile())
          .redirectErrorStream(true)
          .redirectOutput(ProcessBuilder.Redirect.appendTo(directory.resolve("log").toFile()))
          .start();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
