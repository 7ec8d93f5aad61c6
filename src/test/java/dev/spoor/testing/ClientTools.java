package dev.spoor.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.stream.Stream;

/** Runs the engines' own backup and restore programs against a test database. */
public final class ClientTools {
  private ClientTools() {}

  /** Returns a SQL dump that drops each table before it creates it. */
  public static String dumpDatabase(TestDatabase database, String... options) {
    Stream<String> command =
        database.databaseType == DatabaseType.POSTGRES
            ? buildPostgresCommand(database, "pg_dump", "--clean")
            : buildMysqlCommand(
                database, "mariadb-dump", "--single-transaction", "--no-tablespaces");
    return runCommand(Stream.concat(command, Stream.of(options)).toList(), "");
  }

  /** Runs a script, and fails at its first error. */
  public static void runScript(TestDatabase database, String script) {
    runCommand(
        (database.databaseType == DatabaseType.POSTGRES
                ? buildPostgresCommand(database, "psql", "-X", "-v", "ON_ERROR_STOP=1")
                : buildMysqlCommand(database, "mariadb"))
            .toList(),
        script);
  }

  private static Stream<String> buildPostgresCommand(
      TestDatabase database, String program, String... options) {
    return Stream.concat(
        Stream.of(
            DatabaseType.getPostgresBinDirectory().resolve(program).toString(),
            "-d",
            database.getAddress()),
        Stream.of(options));
  }

  private static Stream<String> buildMysqlCommand(
      TestDatabase database, String program, String... options) {
    return Stream.concat(
        Stream.of(
            program,
            "--no-defaults",
            "-h127.0.0.1",
            "-P" + database.databaseType.getPort(),
            "-uroot",
            database.name),
        Stream.of(options));
  }

  private static String runCommand(List<String> command, String input) {
    try {
      Process process = new ProcessBuilder(command).start();
      try (OutputStream stdin = process.getOutputStream()) {
        stdin.write(input.getBytes(UTF_8));
      }
      String output = new String(process.getInputStream().readAllBytes(), UTF_8);
      String errors = new String(process.getErrorStream().readAllBytes(), UTF_8);
      assertThat(process.onExit().join().exitValue()).as("%s: %s", command.get(0), errors).isZero();
      return output;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
