package dev.spoor.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.spoor.context.Clock;
import java.io.File;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.UnaryOperator;

/**
 * Sets up the process and ends it. The JVM exits with 1 after an uncaught throwable, and 1 means
 * that rows differ, so none may escape. This class loads without any library for that reason.
 */
public final class Main {
  private final CompletableFuture<Integer> exitStatusFuture = new CompletableFuture<>();
  private final SpoorCli spoor =
      new SpoorCli(
          Path.of("").toAbsolutePath(),
          new PrintWriter(System.out, true, UTF_8),
          new PrintWriter(System.err, true, UTF_8));

  /** Where the SQLite driver extracts its native library. */
  private final File libraryDirectory =
      new File(
          System.getProperty("org.sqlite.tmpdir", System.getProperty("java.io.tmpdir")),
          "spoor-native-" + Clock.SYSTEM.nanoTime());

  private Main() {}

  public static void main(String[] args) {
    int exitStatus = SpoorCli.EXIT_ERROR;
    try {
      exitStatus = new Main().runCommand(args);
    } catch (Throwable failure) {
      System.err.println("spoor: " + failure + ". Check that the installation is complete.");
    } finally {
      System.exit(exitStatus);
    }
  }

  private int runCommand(String[] args) {
    try {
      Runtime.getRuntime().addShutdownHook(new Thread(this::shutDown));
      Thread.setDefaultUncaughtExceptionHandler((thread, failure) -> handleUncaught(failure));
      TextLoggerProvider.installProvider();
      createLibraryDirectory();
      // A monitoring client that stalls must not keep its thread. The values are seconds.
      System.setProperty("sun.net.httpserver.maxReqTime", "10");
      System.setProperty("sun.net.httpserver.maxRspTime", "30");
      // Database clients find ~/.pgpass and ~/.my.cnf through HOME; Java reads /etc/passwd.
      String home = System.getenv().getOrDefault("HOME", "");
      if (!home.isEmpty()) {
        System.setProperty("user.home", home);
      }
      exitStatusFuture.complete(spoor.execute(args));
    } catch (VirtualMachineError | AssertionError failure) {
      spoor.reportError("", failure, UnaryOperator.identity());
    } finally {
      exitStatusFuture.complete(SpoorCli.EXIT_ERROR);
    }
    return exitStatusFuture.join();
  }

  /** After an {@link Error}, the process would keep running without one of its threads. */
  private void handleUncaught(Throwable failure) {
    try {
      spoor.reportError("", failure, UnaryOperator.identity());
    } finally {
      if (failure instanceof Error) {
        deleteLibraryDirectory();
        Runtime.getRuntime().halt(SpoorCli.EXIT_ERROR);
      }
    }
  }

  private void shutDown() {
    boolean stopsRunningJobs = spoor.runsContinuously && !exitStatusFuture.isDone();
    if (stopsRunningJobs) {
      // A pull that takes longer is rolled back as its connections close.
      spoor.stop();
      exitStatusFuture.completeOnTimeout(SpoorCli.EXIT_OK, 5, TimeUnit.SECONDS).join();
    }
    deleteLibraryDirectory();
    if (stopsRunningJobs) {
      // Only halt replaces the signal's exit status. It skips File.deleteOnExit.
      Runtime.getRuntime().halt(exitStatusFuture.join());
    }
  }

  private void createLibraryDirectory() {
    try {
      Files.createDirectory(
          libraryDirectory.toPath(),
          PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
      System.setProperty("org.sqlite.tmpdir", libraryDirectory.getPath());
    } catch (IOException | UnsupportedOperationException e) {
      // Only a job on SQLite needs the directory, and its driver reports the cause.
    }
  }

  private void deleteLibraryDirectory() {
    // The driver may be creating its two files at this moment.
    for (int attempt = 0; attempt < 3 && !libraryDirectory.delete(); attempt++) {
      File[] files = libraryDirectory.listFiles();
      for (File file : files == null ? new File[0] : files) {
        file.delete();
      }
    }
  }
}
