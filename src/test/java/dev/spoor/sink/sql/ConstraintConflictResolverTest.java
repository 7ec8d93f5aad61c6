package dev.spoor.sink.sql;

import static dev.spoor.sink.sql.SqliteSinkFixture.executeScript;
import static org.assertj.core.api.Assertions.assertThat;

import dev.spoor.io.SpillManager;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.spi.Dialect;
import dev.spoor.model.Operation;
import dev.spoor.model.Row;
import dev.spoor.model.TableName;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ConstraintConflictResolverTest {
  private static final String CREATE_TABLE =
      "create table t (id integer primary key, code text not null unique)";

  /** The target starts with the codes a, b and c for the ids 1, 2 and 3. */
  @ParameterizedTest(name = "{0}")
  @CsvSource({
    "chain,                    1=b 2=c 3=d, bcd, ''",
    "swap,                     1=b 2=a,     bac, ''",
    "cycle of three,           1=b 2=c 3=a, bca, ''",
    "duplicate,                1=c,         abc, 1",
    "swap beside a duplicate,  1=b 2=a 4=c, bac, 4",
    "chain into a duplicate,   1=b 2=c,     abc, 12"
  })
  void shouldWriteResolvableRowsAndRejectOthers(
      String name,
      String updates,
      String expectedCodes,
      String expectedRejectedIds,
      @TempDir Path directory) {
    try (SqliteSinkFixture fixture = new SqliteSinkFixture(directory);
        SpillManager spillManager = new SpillManager()) {
      executeScript(fixture.source, CREATE_TABLE);
      executeScript(
          fixture.target, CREATE_TABLE + "; insert into t values (1, 'a'), (2, 'b'), (3, 'c')");
      SqlTargetTable table = fixture.planSchema(true).getTable(TableName.of("t"));
      try (JdbcSession session =
          fixture.target.beginTransaction(Dialect.TransactionMode.WRITE, List.of())) {
        TableWriter writer = new TableWriter(session, table, 0);
        DeferredRows rows = new DeferredRows(spillManager);
        for (String update : updates.split(" ", -1)) {
          Object[] values = {Long.valueOf(update.substring(0, 1)), update.substring(2)};
          rows.addRow(writer, Operation.UPDATE, Row.of(values));
        }
        Set<String> rejectedIds = new TreeSet<>();

        new ConstraintConflictResolver(session, spillManager)
            .resolveConflicts(
                rows,
                (unused, operation, rejected, reason) ->
                    rejected.forEach(row -> rejectedIds.add(String.valueOf(row.get(0)))));

        List<String> codes = session.queryStrings("select code from t order by id");
        assertThat(String.join("", codes)).isEqualTo(expectedCodes);
        assertThat(String.join("", rejectedIds)).isEqualTo(expectedRejectedIds);
      }
    }
  }
}
