package dev.spoor.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.spoor.config.ConnectionUri;
import dev.spoor.context.JobContext;
import dev.spoor.error.ConnectionRole;
import dev.spoor.error.DataStoreException;
import dev.spoor.error.ErrorCategory;
import dev.spoor.testing.CliFixture;
import dev.spoor.testing.DatabaseType;
import dev.spoor.testing.FaultInjectingProxy;
import dev.spoor.testing.TestDatabase;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class ConnectionPoolIT {
  @ParameterizedTest
  @EnumSource(names = {"POSTGRES", "MYSQL"})
  void shouldWaitForSlowLoginAfterDeadConnection(DatabaseType databaseType)
      throws InterruptedException {
    try (TestDatabase db = databaseType.createDatabase();
        FaultInjectingProxy proxy = new FaultInjectingProxy(databaseType.getPort());
        ConnectionPool pool =
            new ConnectionPool(
                new JobContext(),
                ConnectionUri.parse(db.getAddress(proxy.getPort()), CliFixture.PROJECT_DIRECTORY),
                ConnectionRole.SOURCE)) {
      pool.openSession().close();
      // The pool checks only a connection that has been idle for half a second.
      Thread.sleep(700);
      proxy.setConnectDelay(Duration.ofSeconds(2));
      proxy.closeConnections();
      try (JdbcSession session = pool.openSession()) {
        assertThat(session.queryString("select 1")).isEqualTo("1");
      }
    }
  }

  @Test
  void shouldLeaveReadOnlyPostgresNodeWithoutFailedWrite() {
    try (TestDatabase db = DatabaseType.POSTGRES.createDatabase();
        ConnectionPool pool =
            new ConnectionPool(
                new JobContext(),
                ConnectionUri.parse(db.getAddress(), CliFixture.PROJECT_DIRECTORY),
                ConnectionRole.SOURCE,
                Duration.ofSeconds(1))) {
      db.execute("alter database " + db.name + " set default_transaction_read_only = on");
      assertThat(queryReadOnly(pool)).isEqualTo("on");
      db.execute("alter database " + db.name + " reset default_transaction_read_only");
      await().atMost(Duration.ofSeconds(25)).until(() -> queryReadOnly(pool).equals("off"));
    }
  }

  private static String queryReadOnly(ConnectionPool pool) {
    try (JdbcSession session = pool.openSession()) {
      return session.queryString("show transaction_read_only");
    }
  }

  @Test
  @Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
  void shouldTimeOutWhenPostgresNeverAnswersLogin() {
    try (TestDatabase db = DatabaseType.POSTGRES.createDatabase();
        FaultInjectingProxy proxy = new FaultInjectingProxy(DatabaseType.POSTGRES.getPort());
        ConnectionPool pool =
            new ConnectionPool(
                new JobContext(),
                ConnectionUri.parse(
                    db.getAddress(proxy.getPort()) + "?sslmode=disable",
                    CliFixture.PROJECT_DIRECTORY),
                ConnectionRole.SOURCE)) {
      proxy.setConnectDelay(Duration.ofMinutes(5));
      assertThatThrownBy(pool::openSession).hasMessageContaining("timed out");
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"POSTGRES", "MYSQL"})
  void shouldReportFailedConnectInPlaceOfBorrowTimeout(DatabaseType databaseType) {
    try (TestDatabase db = databaseType.createDatabase();
        JobContext context = new JobContext()) {
      ConnectionPool pool;
      try (FaultInjectingProxy proxy = new FaultInjectingProxy(databaseType.getPort())) {
        pool =
            ConnectionPool.getShared(
                context,
                ConnectionUri.parse(db.getAddress(proxy.getPort()), CliFixture.PROJECT_DIRECTORY),
                ConnectionRole.SOURCE);
        pool.openSession().close();
      }
      pool.evictConnections();
      assertThatThrownBy(pool::openSession)
          .hasMessageNotContaining("no connection within")
          .isInstanceOfSatisfying(
              DataStoreException.class,
              e -> assertThat(e.getCategory()).isEqualTo(ErrorCategory.UNREACHABLE));
    }
  }

  @Test
  void shouldReportPostgresHintWithoutDetail() {
    try (TestDatabase db = DatabaseType.POSTGRES.createDatabase();
        JobContext context = new JobContext()) {
      ConnectionUri address = ConnectionUri.parse(db.getAddress(), CliFixture.PROJECT_DIRECTORY);
      ConnectionPool pool = ConnectionPool.getShared(context, address, ConnectionRole.TARGET);
      String sql =
          "do $$ begin raise 'no' using detail = 'row value', hint = 'Add a cast.'; end $$";
      try (JdbcSession session = pool.openSession()) {
        assertThatThrownBy(() -> session.execute(sql))
            .hasMessageContaining("no. The server's hint: Add a cast. Fix the cause")
            .hasMessageNotContaining("row value");
      }
      assertThat(DatabaseIdentity.readIdentity(pool)).isNotEmpty();
    }
  }
}
