package dev.spoor;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spoor.model.Json;
import dev.spoor.testing.CliFixture;
import dev.spoor.testing.DatabaseType;
import dev.spoor.testing.IndexFixture;
import dev.spoor.testing.SearchServer;
import dev.spoor.testing.TestDatabase;
import java.util.List;
import org.apache.commons.lang3.StringUtils;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/**
 * Many rows fail outside a SQL target. They are parked with their batches, and later pulls deliver
 * the good ones.
 */
class UntriedRowsIT {
  /** Each failure takes 2 ms, so that 600 of them exhaust the budget on any machine. */
  private static final String SOURCE_SQL =
      """
      create table item(id int primary key, n int); create table other(id int primary key);
      create function check_value(n int) returns int language plpgsql immutable as $$ begin
        if n < 0 then perform pg_sleep(0.002); raise check_violation using message = 'negative'; end if;
        return n; end $$""";

  private static final String COMPUTE =
      "tables: { item: { compute: { checked: check_value(n) } }, other: {} }";

  private static final String STEPS_ROUTE =
      """
      - from:
          uri: direct:check
          steps:
            - filter:
                simple: "${body.toString()} contains 'n=-1'"
                steps:
                  - delay: { constant: 2, asyncDelayed: false }
                  - throwException: { exceptionType: java.lang.IllegalArgumentException, message: negative }
      """;

  private static final int GOOD_ROW_COUNT = 7;

  private final TestDatabase source = DatabaseType.POSTGRES.createDatabase();
  private final CliFixture cli = new CliFixture();

  @AfterEach
  void close() {
    cli.close();
    source.close();
  }

  /** Asserts that each bad row is parked for a reason of its own. */
  private void replicateFlood(String target, String settings) {
    source.execute(SOURCE_SQL);
    cli.writeFile("routes/check.yaml", STEPS_ROUTE);
    cli.writeJob(source.getAddress(), target, settings);
    cli.runCommand("run", "--once").assertExitStatus(0);
    source.execute(
        "insert into item select n, case when n = 1 or n % 100 = 0 then 1 else -1 end from generate_series(1, 600) n; insert into other values (1)");

    cli.runCommand("run", "--once").assertExitStatus(1);

    String parkedRows = cli.runCommand("status", "--parked").out();
    assertThat(parkedRows).doesNotContain("not yet tried");
    assertThat(parkedRows.lines().filter(line -> line.contains("negative")))
        .as(StringUtils.abbreviate(parkedRows, 1000))
        .hasSize(600 - GOOD_ROW_COUNT);
  }

  @Test
  void shouldDeliverOtherTableBeforeLastGoodRowOfComputedTable() {
    replicateFlood("file:changes", COMPUTE);

    List<Long> positions = readPositions("item");
    assertThat(positions)
        .hasSize(GOOD_ROW_COUNT)
        .last()
        .matches(last -> last > readPositions("other").get(0));
  }

  private List<Long> readPositions(String table) {
    return cli.readFile("changes/" + table + ".jsonl")
        .lines()
        .map(line -> Json.parse(line).get("position").asLong())
        .toList();
  }

  @Test
  void shouldIndexEveryRowThatStepsAccept() {
    try (IndexFixture indexes = SearchServer.ELASTICSEARCH.createIndexes()) {
      replicateFlood(indexes.getAddress(), "steps: direct:check");

      assertThat(indexes.countDocuments("item")).isEqualTo(GOOD_ROW_COUNT);
    }
  }

  @Test
  void shouldSendEveryRowThatEndpointAccepts() {
    cli.writeFile(
        "routes/consumer.yaml",
        """
        - from:
            uri: direct:rows
            steps:
              - to: direct:check
              - setBody: { simple: "${header.table}," }
              - to: "file:%s?fileName=out&fileExist=Append"
        """
            .formatted(cli.directory));

    replicateFlood("direct:rows", "");

    assertThat(cli.readFile("out").split(",", 0))
        .hasSize(GOOD_ROW_COUNT + 1)
        .contains("other")
        .endsWith("item");
  }
}
