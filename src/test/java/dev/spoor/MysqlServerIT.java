package dev.spoor;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.spoor.testing.CliFixture;
import dev.spoor.testing.DatabaseType;
import dev.spoor.testing.TableAssertions;
import dev.spoor.testing.TestDatabase;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What depends on the settings or the version of a MySQL or MariaDB server. */
@Execution(ExecutionMode.SAME_THREAD)
class MysqlServerIT {
  private final TestDatabase source = DatabaseType.MYSQL.createDatabase();
  private final TestDatabase target = DatabaseType.MYSQL.createDatabase();
  private final CliFixture cli = new CliFixture();
  private final List<String> cleanupActions = new ArrayList<>();
  private final String version = source.queryRows("select version()").get(0);

  @BeforeEach
  void populateSource() {
    source.execute("create table pin(id int primary key); insert into pin values (1), (2), (3)");
  }

  @AfterEach
  void close() {
    cleanupActions.forEach(source::execute);
    cli.close();
    source.close();
    target.close();
  }

  @Test
  void shouldIgnoreSelectLimit() {
    source.execute("insert into pin select n + 3 from " + source.buildNumbersQuery(500));
    setGlobal("sql_select_limit", "100");
    syncAndVerify();
  }

  @Test
  void shouldFindCascadesInUnquotedDdl() {
    source.execute(
        """
        create table tag(id int primary key, pin int, foreign key(pin) references pin(id) on delete cascade);
        insert into tag values (1, 1), (2, 2), (3, 3)""");
    setGlobal("sql_quote_show_create", "0");
    syncAndVerify();
    source.execute("delete from pin where id = 2");
    syncAndVerify();
  }

  @Test
  void shouldIgnoreStatementTimeLimit() {
    if (isMariadb()) {
      setGlobal("max_statement_time", "0.5");
    } else {
      setGlobal("max_execution_time", "500");
    }
    cli.writeJob(
        source.getAddress(), target.getAddress(), "tables: { pin: { where: sleep(id / 8) = 0 } }");
    cli.runCommand("run", "--once").assertExitStatus(0);
    TableAssertions.assertEqual(source, target);
  }

  @ParameterizedTest
  @ValueSource(strings = {"ssl-mode=REQUIRED", "ssl_mode=required"})
  void shouldEnforceTlsThatAddressRequires(String parameter) {
    if (source.queryRows("select @@ssl_cert").equals(List.of("null"))) {
      cli.runCommand("run", "--once", source.getAddress() + "?" + parameter, "copy.db")
          .assertError("ssl not enabled");
    } else {
      requireTls();
      cli.runCommand("run", "--once", source.getAddress() + "?" + parameter, "copy.db")
          .assertExitStatus(0);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"ssl-mode=DISABLED", "ssl-mode=PREFERRED", "sslMode=PREFERRED"})
  void shouldConnectWithoutTlsUnlessRequired(String parameter) {
    cli.runCommand("run", "--once", source.getAddress() + "?" + parameter, "copy.db")
        .assertExitStatus(0);
  }

  @Test
  void shouldVerifyServerCertificateAgainstCa() {
    assumeTrue(!isMariadb(), "needs MySQL, which makes its own certificates");
    String ca = "ssl-ca=" + source.queryRows("select @@datadir").get(0) + "ca.pem";
    cli.runCommand("plan", source.getAddress() + "?ssl-mode=VERIFY_IDENTITY&" + ca, "copy.db")
        .assertExitStatus(2);
    requireTls();
    cli.runCommand("plan", source.getAddress() + "?ssl-mode=VERIFY_CA&" + ca, "copy.db")
        .assertExitStatus(0);
    cli.runCommand("plan", source.getAddress() + "?" + ca, "copy.db").assertExitStatus(0);
  }

  @Test
  void shouldCopyVectors() {
    assumeTrue(version.startsWith("9."), "needs MySQL 9");
    source.execute(
        """
        create table spot(id int primary key, v vector(3));
        insert into spot values (1, to_vector('[1, -2.5, 3e-9]')), (2, null)""");
    String vectors = "select from_vector(v) from spot order by id";
    cli.runCommand("run", "--once", source.getAddress(), target.getAddress()).assertExitStatus(0);
    assertThat(target.queryRows(vectors)).isEqualTo(source.queryRows(vectors));
    source.execute("update spot set v = to_vector('[0, 1]')");
    cli.runCommand("run", "--once", source.getAddress(), target.getAddress()).assertExitStatus(0);
    assertThat(target.queryRows(vectors)).isEqualTo(source.queryRows(vectors));
    cli.runCommand("verify", source.getAddress(), target.getAddress()).assertExitStatus(0);
  }

  @ParameterizedTest
  @ValueSource(strings = {"sql_generate_invisible_primary_key", "sql_require_primary_key"})
  void shouldNameSettingThatForbidsKeylessTable(String setting) {
    assumeTrue(!isMariadb(), "needs MySQL");
    source.execute("create table note(n int); insert into note values (1), (1)");
    setGlobal(setting, "1");
    cli.runCommand("run", "--once", source.getAddress(), target.getAddress())
        .assertError("note", setting);
    source.execute("drop table note");
    syncAndVerify();
    source.execute("alter table pin modify id bigint");
    syncAndVerify();
    source.execute("alter table pin add n int not null, drop primary key, add primary key (id, n)");
    cli.runCommand("run", "--once", source.getAddress(), target.getAddress())
        .assertError("pin", setting);
    source.execute("set global " + setting + " = 0");
    syncAndVerify();
  }

  @Test
  void shouldDisableInvisibleKeysIfPermitted() {
    assumeTrue(!isMariadb(), "needs MySQL");
    source.execute("create table note(n int); insert into note values (1), (1)");
    setGlobal("sql_generate_invisible_primary_key", "1");
    grant("session_variables_admin");
    syncAndVerify();
    source.execute("insert into note values (2)");
    syncAndVerify();
  }

  @Test
  void shouldRejectStatementBinlogWithHint() {
    assumeTrue(!isMariadb(), "needs MySQL, whose binary log is on");
    setGlobal("binlog_format", "'STATEMENT'");
    cli.runCommand("run", "--once", source.getAddress(), target.getAddress())
        .assertError("ROW or MIXED");
    source.execute("set global binlog_format = 'MIXED'");
    syncAndVerify();
  }

  @Test
  void shouldCreateTriggersWithSetUserIdPrivilege() {
    assumeTrue(version.startsWith("8.0."), "needs MySQL 8.0");
    setGlobal("log_bin_trust_function_creators", "0");
    cli.runCommand("run", "--once", source.getAddress(), target.getAddress())
        .assertError("binary log");
    grant("set_user_id, session_variables_admin");
    syncAndVerify();
  }

  @Test
  void shouldDiscardConnectionToReadOnlyServer() {
    String sessions =
        "select id from information_schema.processlist where user = 'owner' and db = database()";
    try (TestDatabase file = DatabaseType.SQLITE.createDatabase()) {
      file.execute("create table pin(id int primary key); insert into pin values (1)");
      Runnable stop = cli.startCommand("run", file.getAddress(), target.getAddress());
      TableAssertions.awaitEqual(file, target);
      List<String> before = target.queryRows(sessions);
      setGlobal("read_only", "1");
      file.execute("insert into pin values (2)");
      await()
          .atMost(Duration.ofSeconds(15))
          .until(() -> !target.queryRows(sessions).containsAll(before));
      target.execute("set global read_only = 0");
      TableAssertions.awaitEqual(file, target);
      stop.run();
    }
  }

  @Test
  void shouldNameHeapForRowAboveDriverLimit() {
    source.execute("alter table pin add body longtext; update pin set body = repeat('x', 200000)");
    cli.runCommand("run", "--once", source.getAddress() + "?maxAllowedPacket=100000", "copy.db")
        .assertError("-Xmx");
  }

  private boolean isMariadb() {
    return version.contains("MariaDB");
  }

  /** Only new connections get it, so not the test's own. */
  private void setGlobal(String name, String value) {
    cleanupActions.add("set global " + name + " = @" + name);
    source.execute("set @%1$s = @@global.%1$s; set global %1$s = %2$s".formatted(name, value));
  }

  private void grant(String privileges) {
    cleanupActions.add("revoke " + privileges + " on *.* from owner@'127.0.0.1'");
    source.execute("grant " + privileges + " on *.* to owner@'127.0.0.1'");
  }

  private void requireTls() {
    cleanupActions.add("alter user owner@'127.0.0.1' require none");
    source.execute("alter user owner@'127.0.0.1' require ssl");
  }

  private void syncAndVerify() {
    cli.runCommand("run", "--once", source.getAddress(), target.getAddress()).assertExitStatus(0);
    TableAssertions.assertEqual(source, target);
    cli.runCommand("verify", source.getAddress(), target.getAddress()).assertExitStatus(0);
  }
}
