package dev.spoor.search;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spoor.testing.DatabaseType;
import dev.spoor.testing.SearchServer;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

/** A flood takes seconds to drain, so this runs only under {@code scripts/test --soak}. */
class RejectedDocumentFloodIT {
  @TestFactory
  Stream<DynamicTest> shouldIndexEveryGoodDocumentOfFlood() {
    return Stream.ofNullable(Long.getLong("seed"))
        .map(seed -> DynamicTest.dynamicTest("flood", this::replicateFlood));
  }

  private void replicateFlood() {
    String sql =
        "create table item(id int primary key, size text); insert into item values (0, '1')";
    String settings =
        "documents: { items: { table: item, index: { mappings: { properties: { size: { type: long } } } } } }";
    try (SearchFixture fixture =
        new SearchFixture(DatabaseType.POSTGRES, SearchServer.ELASTICSEARCH, sql, settings)) {
      fixture.runOnce().assertExitStatus(0);
      fixture.source.execute(
          "insert into item select n, case when n > 20100 and n % 100 = 50 then '1' else 'x' end from generate_series(1, 22000) n");

      fixture.runOnce().assertExitStatus(1);

      assertThat(fixture.indexes.countDocuments("items")).isEqualTo(20);
      assertThat(fixture.cli.runCommand("status", "--parked").out())
          .doesNotContain("not yet tried");
    }
  }
}
