package dev.spoor.jdbc;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.spoor.config.ConnectionUri;
import dev.spoor.context.JobContext;
import dev.spoor.error.ConnectionRole;
import dev.spoor.error.DataStoreException;
import dev.spoor.error.ErrorCategory;
import dev.spoor.jdbc.spi.Dialect;
import dev.spoor.testing.CliFixture;
import dev.spoor.testing.DatabaseType;
import dev.spoor.testing.FaultInjectingProxy;
import dev.spoor.testing.TestDatabase;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.postgresql.PGConnection;

/** Silent connections, with a timeout of one second in place of the default. */
@Timeout(value = 150, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class ConnectionWatchdogIT {
  private static final Duration SILENCE_TIMEOUT = Duration.ofSeconds(1);

  private static ConnectionPool createPool(TestDatabase db, FaultInjectingProxy proxy) {
    db.execute("create table item(id int primary key); insert into item values (1)");
    return new ConnectionPool(
        new JobContext(),
        ConnectionUri.parse(db.getAddress(proxy.getPort()), CliFixture.PROJECT_DIRECTORY),
        ConnectionRole.SOURCE,
        SILENCE_TIMEOUT);
  }

  private static JdbcSession openSnapshot(ConnectionPool pool) {
    JdbcSession session = pool.beginTransaction(Dialect.TransactionMode.READ, List.of());
    assertThat(session.queryString("select count(*) from item")).isEqualTo("1");
    return session;
  }

  private static void assertTableIsUnlocked(TestDatabase db) {
    db.execute(
        (db.databaseType == DatabaseType.POSTGRES
                ? "set lock_timeout = '30s';"
                : "set lock_wait_timeout = 30;")
            + "alter table item add note int");
    assertThat(db.countRows("item where note is null")).isOne();
  }

  private static void assertFailsAsSilent(Runnable operation) {
    assertThatThrownBy(operation::run)
        .hasMessageContaining("went silent")
        .isInstanceOfSatisfying(
            DataStoreException.class,
            failure ->
                assertThat(failure.getCategory()).isEqualTo(ErrorCategory.CONNECTION_SILENT));
  }

  @ParameterizedTest
  @EnumSource(names = {"POSTGRES", "MYSQL", "DOLT"})
  void shouldTerminateABlockedReadAndItsBackend(DatabaseType databaseType) {
    try (TestDatabase db = databaseType.createDatabase();
        FaultInjectingProxy proxy = new FaultInjectingProxy(databaseType.getPort());
        ConnectionPool pool = createPool(db, proxy);
        JdbcSession session = openSnapshot(pool)) {
      pool.openSession().close();
      proxy.silenceConnections();
      assertFailsAsSilent(() -> session.queryString("select 1"));
      assertTableIsUnlocked(db);
      try (JdbcSession next = pool.openSession()) {
        assertThat(next.queryString("select 1")).isEqualTo("1");
      }
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"POSTGRES", "MYSQL", "DOLT"})
  void shouldTerminateABackendThatIsBlockedInSendingAResult(DatabaseType databaseType) {
    try (TestDatabase db = databaseType.createDatabase();
        FaultInjectingProxy proxy = new FaultInjectingProxy(databaseType.getPort());
        ConnectionPool pool = createPool(db, proxy);
        JdbcSession session = openSnapshot(pool)) {
      proxy.silenceAfter(300_000);
      assertFailsAsSilent(
          () ->
              session.queryStrings(
                  "select repeat('x', 100000) from item, " + db.buildNumbersQuery(1000)));
      assertTableIsUnlocked(db);
    }
  }

  @Test
  void shouldTerminateABlockedCopy() {
    try (TestDatabase db = DatabaseType.POSTGRES.createDatabase();
        FaultInjectingProxy proxy = new FaultInjectingProxy(DatabaseType.POSTGRES.getPort());
        ConnectionPool pool = createPool(db, proxy);
        JdbcSession session = pool.beginTransaction(Dialect.TransactionMode.WRITE, List.of())) {
      proxy.silenceAfter(100_000);
      assertFailsAsSilent(
          () ->
              session.withConnection(
                  connection -> {
                    try {
                      return connection
                          .unwrap(PGConnection.class)
                          .getCopyAPI()
                          .copyIn(
                              "copy item from stdin",
                              new ByteArrayInputStream("1".repeat(30_000_000).getBytes(UTF_8)));
                    } catch (IOException e) {
                      throw new SQLException(e);
                    }
                  }));
      assertTableIsUnlocked(db);
    }
  }

  @ParameterizedTest
  @CsvSource({"POSTGRES, pg_sleep(4)", "MYSQL, sleep(4)", "DOLT, sleep(4)"})
  void shouldLeaveASlowStatementRunning(DatabaseType databaseType, String sleepCall) {
    try (TestDatabase db = databaseType.createDatabase();
        FaultInjectingProxy proxy = new FaultInjectingProxy(databaseType.getPort());
        ConnectionPool pool = createPool(db, proxy);
        JdbcSession session = openSnapshot(pool)) {
      assertThat(session.queryString("select 7, " + sleepCall)).isEqualTo("7");
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"POSTGRES", "MYSQL"})
  void shouldNotCountTimeInARowCallback(DatabaseType databaseType) {
    try (TestDatabase db = databaseType.createDatabase();
        FaultInjectingProxy proxy = new FaultInjectingProxy(databaseType.getPort());
        ConnectionPool pool = createPool(db, proxy);
        JdbcSession session = openSnapshot(pool)) {
      List<Integer> numbers =
          session.queryList(
              SqlFragment.of("select n, repeat('x', 1000) from " + db.buildNumbersQuery(10_000)),
              row -> {
                if (row.getInt(1) == 1) {
                  await().pollDelay(SILENCE_TIMEOUT.multipliedBy(2)).until(() -> true);
                }
                return row.getInt(1);
              });
      assertThat(numbers).hasSize(10_000);
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"POSTGRES", "MYSQL"})
  void shouldTerminateTheBackendOfASessionAbandonedJustBeforeExit(DatabaseType databaseType) {
    try (TestDatabase db = databaseType.createDatabase();
        FaultInjectingProxy proxy = new FaultInjectingProxy(databaseType.getPort())) {
      try (ConnectionPool pool = createPool(db, proxy)) {
        JdbcSession session = openSnapshot(pool);
        proxy.silenceConnections();
        session.discardConnection();
      }
      assertTableIsUnlocked(db);
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"POSTGRES", "MYSQL"})
  void shouldFailWhileNewConnectionsAreSilentAndEndTheBackendLater(DatabaseType databaseType) {
    try (TestDatabase db = databaseType.createDatabase();
        FaultInjectingProxy proxy = new FaultInjectingProxy(databaseType.getPort());
        ConnectionPool pool = createPool(db, proxy);
        JdbcSession session = openSnapshot(pool)) {
      proxy.setSilencingNewConnections(true);
      proxy.silenceConnections();
      assertThatThrownBy(() -> session.queryString("select 1"))
          .hasMessageContaining("does not answer new ones");
      proxy.setSilencingNewConnections(false);
      assertTableIsUnlocked(db);
    }
  }
}
