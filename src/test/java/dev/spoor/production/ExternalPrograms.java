package dev.spoor.production;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.spoor.testing.DatabaseType;
import dev.spoor.testing.ServerProcess;
import dev.spoor.testing.TestDatabase;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.DriverManager;
import java.util.Optional;

/** External programs. A test that lacks one is skipped, and says which. */
final class ExternalPrograms {
  private static ServerProcess pgBouncer;

  private ExternalPrograms() {}

  static String requireProgram(String program) {
    Optional<Path> match = ServerProcess.findProgram(program, "/usr/sbin");
    assumeTrue(match.isPresent(), program + " is not installed");
    return match.get().toString();
  }

  static String runProgram(Path directory, String... command) {
    return runProgram(new ProcessBuilder(command).directory(directory.toFile()));
  }

  /** Returns what it printed. It must exit 0. */
  static String runProgram(ProcessBuilder command) {
    try {
      Process process = command.redirectErrorStream(true).start();
      process.getOutputStream().close();
      String output = new String(process.getInputStream().readAllBytes(), UTF_8);
      assertThat(process.onExit().join().exitValue())
          .as("%s said:\n%s", command.command(), output)
          .isZero();
      return output;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /**
   * The database's address by way of PgBouncer, which hands each transaction another connection.
   */
  static synchronized String startPgBouncer(TestDatabase db) throws IOException {
    if (pgBouncer == null) {
      String program = requireProgram("pgbouncer");
      ServerProcess starting = ServerProcess.allocateServer("pgbouncer");
      Files.writeString(
          starting.directory().resolve("users"), "\"owner\" \"" + TestDatabase.PASSWORD + "\"\n");
      Files.writeString(
          starting.directory().resolve("pgbouncer.ini"),
          """
          [databases]
          * = host=127.0.0.1 port=%d
          [pgbouncer]
          listen_addr = 127.0.0.1
          listen_port = %d
          unix_socket_dir =
          auth_type = md5
          auth_file = users
          pool_mode = transaction
          default_pool_size = 6
          server_round_robin = 1
          """
              .formatted(DatabaseType.POSTGRES.getPort(), starting.port()));
      starting.startServer(
          () -> {
            DriverManager.getConnection(
                    "jdbc:postgresql://127.0.0.1:" + starting.port() + "/postgres",
                    "owner",
                    TestDatabase.PASSWORD)
                .close();
            return true;
          },
          program,
          "pgbouncer.ini");
      pgBouncer = starting;
    }
    return db.getAddress(pgBouncer.port());
  }
}
