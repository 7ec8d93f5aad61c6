package dev.spoor.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.spoor.config.ConnectionUri;
import dev.spoor.context.JobContext;
import dev.spoor.error.ConnectionRole;
import dev.spoor.jdbc.spi.Dialect;
import dev.spoor.model.Table;
import dev.spoor.model.TableName;
import dev.spoor.testing.CliFixture;
import dev.spoor.testing.DatabaseType;
import dev.spoor.testing.TestDatabase;
import java.util.List;
import java.util.function.Supplier;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A snapshot that has released its locks must read a table as it was, or fail. */
class TableLocksIT {
  private static final Table ITEM = Table.of(TableName.of("item"), List.of(), List.of());
  private static final Table OTHER = Table.of(TableName.of("other"), List.of(), List.of());

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          POSTGRES | delete from item                                       | true
          POSTGRES | alter table item add c int                             | true
          POSTGRES | truncate item                                          | false
          POSTGRES | alter table item alter n type real                     | false
          POSTGRES | alter table item drop n, add n real                    | false
          POSTGRES | drop table item; create table item(n int)              | false
          MYSQL    | delete from item                                       | true
          MYSQL    | truncate item                                          | false
          """)
  void shouldReadSnapshotOrFailAfterRelease(
      DatabaseType databaseType, String sql, boolean readable) {
    try (TestDatabase database = databaseType.createDatabase();
        JobContext context = new JobContext()) {
      database.execute(
          "create table item(n int); insert into item values (1); create table other(n int)");
      ConnectionUri address =
          ConnectionUri.parse(database.getAddress(), CliFixture.PROJECT_DIRECTORY);
      ConnectionPool pool = ConnectionPool.getShared(context, address, ConnectionRole.SOURCE);
      try (JdbcSession session =
          pool.beginTransaction(Dialect.TransactionMode.READ, List.of(ITEM.name(), OTHER.name()))) {
        assumeTrue(
            readable || pool.getDialect().getLoadSupport().releasesLocksAtSavepoint(session),
            "MariaDB with a binary log releases no lock at a savepoint");
        TableLocks locks = new TableLocks(session);
        Supplier<String> countItems =
            () -> {
              locks.lockOnlyTable(ITEM);
              return session.queryString("select count(*) from item");
            };
        assertThat(countItems.get()).isEqualTo("1");
        locks.lockOnlyTable(OTHER);
        String timeout =
            databaseType == DatabaseType.POSTGRES ? "lock_timeout = 5000" : "lock_wait_timeout = 5";
        database.execute("set " + timeout + "; " + sql);
        if (readable) {
          assertThat(countItems.get()).isEqualTo("1");
        } else {
          assertThatThrownBy(countItems::get)
              .hasMessageFindingMatch("was rewritten|definition has changed");
        }
      }
    }
  }
}
