package dev.spoor;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spoor.testing.CliFixture;
import dev.spoor.testing.DatabaseType;
import dev.spoor.testing.Launcher;
import dev.spoor.testing.ServerProcess;
import dev.spoor.testing.TestDatabase;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** TLS parameters, on a MariaDB that offers TLS and on servers that do not. */
@Execution(ExecutionMode.SAME_THREAD)
class TlsIT {
  private static ServerProcess tlsServer;
  private static ServerProcess plainServer;

  private final CliFixture cli = new CliFixture();

  @BeforeAll
  static void startServers() {
    tlsServer = ServerProcess.allocateServer("mariadb-tls");
    tlsServer.runCommand(
        "sh",
        "-c",
        "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=other -keyout key.pem -out ca.pem");
    startMariadb(
        tlsServer,
        "--log-bin=binlog",
        "--binlog-format=ROW",
        "--ssl-cert=" + tlsServer.directory().resolve("ca.pem"),
        "--ssl-key=" + tlsServer.directory().resolve("key.pem"));
    plainServer = ServerProcess.allocateServer("mariadb-plain");
    startMariadb(plainServer, "--skip-ssl");
  }

  private static void startMariadb(ServerProcess server, String... tlsOptions) {
    String dataDirectory = "--datadir=" + server.directory().resolve("data");
    server.runCommand(
        "mariadb-install-db",
        "--no-defaults",
        dataDirectory,
        "--auth-root-authentication-method=normal",
        "--skip-test-db");
    server.startServer(
        () -> {
          try (Connection connection = openConnection(server.port(), "mysql");
              Statement statement = connection.createStatement()) {
            statement.execute(
                "create database shop; create table shop.pin(id int primary key); insert into shop.pin values (1)");
            return true;
          }
        },
        Stream.concat(
                Stream.of(
                    ServerProcess.findProgram("mariadbd", "/usr/sbin").orElseThrow().toString(),
                    "--no-defaults",
                    "--skip-name-resolve",
                    "--debug-no-sync",
                    dataDirectory,
                    "--bind-address=127.0.0.1",
                    "--port=" + server.port(),
                    "--socket=socket"),
                Stream.of(tlsOptions))
            .toArray(String[]::new));
  }

  private static Connection openConnection(int port, String database) throws SQLException {
    return DriverManager.getConnection(
        "jdbc:mariadb://127.0.0.1:" + port + "/" + database + "?user=root&allowMultiQueries=true");
  }

  private static String getAddress(ServerProcess server, String parameters) {
    return "mysql://root:@127.0.0.1:%d/shop?%s"
        .formatted(server.port(), parameters.replace("CA_FILE", tlsServer.directory() + "/ca.pem"));
  }

  @AfterEach
  void closeFixture() {
    cli.close();
  }

  /** The job's condition selects the row only if the server reports a cipher for the session. */
  @ParameterizedTest
  @CsvSource({
    "'', 1",
    "ssl-mode=PREFERRED, 1",
    "sslMode=preferred, 1",
    "ssl=true, 1",
    "TLS=True, 1",
    "requireSSL=true, 1",
    "useSSL=true&verifyServerCertificate=false, 1",
    "sslmode=require, 1",
    "ssl-ca=CA_FILE, 1",
    "sslmode=verify-ca&sslrootcert=CA_FILE, 1",
    "ssl-mode=DISABLED, 0",
    "useSSL=false, 0"
  })
  void shouldEncryptUnlessDisabled(String parameters, int expectedRowCount) {
    try (TestDatabase target = DatabaseType.SQLITE.createDatabase()) {
      cli.writeFile(
          "routes/jobs/" + target.name + ".yaml",
          """
          source: "%s"
          target: %s
          tables:
            pin:
              where: (select variable_value from information_schema.session_status where variable_name = 'Ssl_cipher') <> ''
          """
              .formatted(getAddress(tlsServer, parameters), target.getAddress()));
      cli.runCommand("run", "--once").assertExitStatus(0);
      cli.runCommand("remove").assertExitStatus(0);
      assertThat(target.queryRows("select id from pin")).hasSize(expectedRowCount);
    }
  }

  @Test
  void shouldReadBinaryLogAsAccountThatRequiresTls() throws SQLException {
    try (Connection connection = openConnection(tlsServer.port(), "mysql");
        Statement statement = connection.createStatement();
        TestDatabase target = DatabaseType.SQLITE.createDatabase()) {
      statement.execute(
          "create database logged; create table logged.pin(id int primary key); create user secure@'127.0.0.1' require ssl; grant all on *.* to secure@'127.0.0.1'");
      String address =
          getAddress(tlsServer, "ssl-ca=CA_FILE")
              .replace("root:@", "secure:@")
              .replace("/shop", "/logged");
      cli.writeJob(address, target.getAddress(), "log: binlog");
      cli.runCommand("run", "--once").assertExitStatus(0);
      statement.execute("insert into logged.pin values (2)");
      cli.runCommand("run", "--once").assertExitStatus(0);
      assertThat(target.queryRows("select id from pin")).containsExactly("2");
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "sslaccept=strict",
        "useSSL=true",
        "verifyServerCertificate=true",
        "sslmode=verify-full&ssl-ca=CA_FILE",
        "ssl-verify-server-cert&ssl-ca=CA_FILE"
      })
  void shouldRejectAnUnverifiedCertificate(String parameters) {
    assertThat(
            cli.runCommand("plan", getAddress(tlsServer, parameters), "copy.db")
                .assertExitStatus(2)
                .err())
        .containsPattern("(?i)certificat|hostname verification");
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "ssl-mode=PREFERRED", "requireSSL=false"})
  void shouldFallBackWithoutAFailedConnection(String parameters) throws SQLException {
    String abortedCount = getAbortedConnectionCount();
    cli.runCommand("plan", getAddress(plainServer, parameters), "copy.db").assertExitStatus(0);
    assertThat(getAbortedConnectionCount()).isEqualTo(abortedCount);
  }

  private static String getAbortedConnectionCount() throws SQLException {
    try (Connection connection = openConnection(plainServer.port(), "mysql");
        Statement statement = connection.createStatement();
        ResultSet result = statement.executeQuery("show global status like 'Aborted_connects'")) {
      result.next();
      return result.getString(2);
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "ssl=true",
        "SSL",
        "useSSL=1",
        "tls=true",
        "requiressl=1",
        "sslaccept=strict",
        "sslMode=require",
        "ssl-mode=REQUIRED",
        "SSLMODE=verify-full",
        "sslrootcert=CA_FILE"
      })
  void shouldNotConnectInClearTextWhenTlsIsRequested(String parameters) {
    cli.runCommand("plan", getAddress(plainServer, parameters), "copy.db")
        .assertError("ssl not enabled");
    try (TestDatabase source = DatabaseType.POSTGRES.createDatabase()) {
      cli.runCommand("plan", source.getAddress() + "?" + parameters, "copy.db")
          .assertError("does not support SSL");
    }
  }

  @ParameterizedTest
  @CsvSource({
    "mysql, ssl-cert=a.pem&ssl-key=b.pem, \"ssl-cert\" is not supported",
    "mysql, sslmod=require, \"sslmod\" is not supported",
    "mysql, ssl-mode=REQUIERD, \"ssl-mode\" has an unknown value",
    "mysql, ssl-mode=, \"ssl-mode\" has an unknown value",
    "mysql, ssl-mode=DISABLED&ssl-ca=a.pem, contradict",
    "mysql, a=1;ssl=true, not a valid address",
    "postgres, sslmode=require&sslmode=disable, contradict",
    "postgres, sslmode=disable&tls=true, contradict",
    "postgres, sslcrl=a.pem, \"sslcrl\" is not supported",
    "postgres, requiressl=maybe, \"requiressl\" has an unknown value"
  })
  void shouldRefuseAParameterByName(String scheme, String parameters, String expectedMessage) {
    cli.runCommand(
            "plan",
            scheme + "://127.0.0.1:" + plainServer.port() + "/shop?" + parameters,
            "copy.db")
        .assertError(expectedMessage);
  }

  @Test
  void shouldApplyPgsslmodeUnlessTheAddressSetsAMode() {
    try (TestDatabase source = DatabaseType.POSTGRES.createDatabase()) {
      Map<String, String> variables = Map.of("PGSSLMODE", "require");
      Launcher.runCommand(cli, variables, "plan", source.getAddress(), "copy.db")
          .assertError("does not support SSL");
      Launcher.runCommand(
              cli, variables, "plan", source.getAddress() + "?sslmode=disable", "copy.db")
          .assertExitStatus(0);
    }
  }
}
