package dev.spoor;

import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;

import dev.spoor.testing.CliFixture;
import dev.spoor.testing.DatabaseType;
import dev.spoor.testing.IndexFixture;
import dev.spoor.testing.SearchServer;
import dev.spoor.testing.TestDatabase;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.apache.commons.lang3.StringUtils;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Random transactions, some of which roll back or commit late, while pulls fail before and after
 * their commit. The history must list each committed change once, and in order for each key.
 */
class HistoryCrashIT {
  private static final long SEED = 20270108;
  private static final String THROW_STEP =
      "- throwException: { exceptionType: java.lang.IllegalStateException, message: crash }";

  /** Where a pull ends, as an edit of the route template. */
  private enum Crash {
    AFTER_COMMIT("- to: \"bean:{{pull}}?method=tell\"", THROW_STEP),
    BEFORE_COMMIT("- to: \"direct:{{batches}}?block=false\"", "$0\n" + " ".repeat(22) + THROW_STEP),
    NONE("method=tell", "$0");

    final String step;
    final String replacement;

    Crash(String step, String replacement) {
      this.step = step;
      this.replacement = replacement;
    }
  }

  private final CliFixture cli = new CliFixture();
  private final Random random = new Random(SEED);
  private final Map<Integer, Integer> rows = new HashMap<>();
  private final List<String> expected = new ArrayList<>();
  private int lastValue;

  @AfterEach
  void close() {
    cli.close();
  }

  @ParameterizedTest
  @CsvSource({"POSTGRES, SQLITE", "SQLITE, POSTGRES"})
  void shouldAppendEachChangeOnceToTable(DatabaseType sourceType, DatabaseType targetType)
      throws SQLException {
    try (TestDatabase source = sourceType.createDatabase();
        TestDatabase target = targetType.createDatabase()) {
      runWorkload(source, target.getAddress());
      assertHistory(
          target.queryRows("select id, action, v from item_history order by change_position"));
    }
  }

  @Test
  void shouldAppendEachChangeOnceToIndex() throws SQLException {
    try (TestDatabase source = DatabaseType.MYSQL.createDatabase();
        IndexFixture target = SearchServer.ELASTICSEARCH.createIndexes()) {
      runWorkload(source, target.getAddress());
      // The index gains the field, and is not rebuilt.
      source.execute("alter table item add column note text; update item set note = 'new' limit 1");
      expected.add(source.queryRows("select id, 'u', v from item where note = 'new'").get(0));
      cli.runCommand("run", "--once").assertExitStatus(0);
      assertThat(target.searchDocuments("item_history", "{'match': {'note': 'new'}}")).hasSize(1);
      cli.writeJob(
          source.getAddress(),
          target.getAddress(),
          "history: true\ntables: { item: { exclude: [note] } }\n");
      cli.runCommand("run", "--once").assertExitStatus(0);
      assertThat(target.readDocuments("item_history").values())
          .noneMatch(change -> change.hasNonNull("note"));
      expected.addAll(source.queryRows("select id, 'd', v from item"));
      source.execute("truncate table item");
      cli.runCommand("run", "--once").assertExitStatus(0);
      assertHistory(
          target.readDocuments("item_history").values().stream()
              .sorted(Comparator.comparing(change -> change.get("change_position").asLong()))
              .map(
                  change ->
                      change.get("id")
                          + "|"
                          + change.get("action").asText()
                          + "|"
                          + change.get("v"))
              .toList());
    }
  }

  @ParameterizedTest
  @CsvSource({"POSTGRES", "SQLITE"})
  void shouldAppendEachChangeOnceIfTableFailsBeforeCleanup(DatabaseType sourceType) {
    try (TestDatabase source = sourceType.createDatabase();
        TestDatabase target = DatabaseType.POSTGRES.createDatabase()) {
      source.execute(
          "create table item(id int primary key, v int); create table part(id int primary key)");
      cli.writeJob(source.getAddress(), target.getAddress(), "history: true\n");
      runPull(Crash.NONE);
      source.execute(changeRow(1));
      runPull(Crash.AFTER_COMMIT);
      target.execute(
          "alter table item_history enable row level security, force row level security");
      source.execute(changeRow(1) + "; insert into part values (1)");
      runPull(Crash.AFTER_COMMIT);
      target.execute("alter table item_history disable row level security");
      runPull(Crash.NONE);
      assertHistory(
          target.queryRows("select id, action, v from item_history order by change_position"));
      assertThat(target.countRows("part_history")).isOne();
    }
  }

  private void assertHistory(List<String> changes) {
    Function<List<String>, Map<String, List<String>>> groupByKey =
        list ->
            list.stream().collect(groupingBy(change -> StringUtils.substringBefore(change, '|')));
    assertThat(groupByKey.apply(changes)).isEqualTo(groupByKey.apply(expected));
    cli.runCommand("status").assertExitStatus(0);
  }

  private void runWorkload(TestDatabase source, String target) throws SQLException {
    source.execute("create table item(id int primary key, v int); insert into item values (0, 0)");
    rows.put(0, 0);
    expected.add("0|i|0");
    cli.writeJob(source.getAddress(), target, "history: true\n");
    runPull(Crash.AFTER_COMMIT);
    List<Crash> crashes =
        new ArrayList<>(
            List.of(
                Crash.AFTER_COMMIT, Crash.AFTER_COMMIT, Crash.BEFORE_COMMIT, Crash.BEFORE_COMMIT));
    Collections.shuffle(crashes, random);
    try (Connection slow = source.connect()) {
      for (Crash crash : crashes) {
        // SQLite has one writer at a time.
        boolean commitsLate = source.databaseType != DatabaseType.SQLITE;
        // More holes in the ids than a mirror's offset lists.
        for (int i = 0; i < 450; i++) {
          if (i == 440 && commitsLate) {
            source.execute(slow, "begin; " + changeRow(100 + lastValue));
          }
          boolean rollsBack = i % 2 == 0;
          source.execute(
              rollsBack
                  ? "begin; insert into item values (-1, 0); rollback"
                  : changeRow(random.nextInt(8)));
        }
        runPull(crash);
        if (commitsLate) {
          source.execute(slow, "commit");
        }
      }
    }
    runPull(Crash.NONE);
    cli.runCommand("verify").assertExitStatus(0);
  }

  /** Returns a statement that changes the row {@code id}, and records its change. */
  private String changeRow(int id) {
    int value = ++lastValue;
    Integer previous = rows.put(id, value);
    if (previous == null) {
      expected.add(id + "|i|" + value);
      return "insert into item values (%d, %d)".formatted(id, value);
    } else if (random.nextInt(4) == 0) {
      rows.remove(id);
      expected.add(id + "|d|" + previous);
      return "delete from item where id = " + id;
    }
    expected.add(id + "|u|" + value);
    return "update item set v = %d where id = %d".formatted(value, id);
  }

  private void runPull(Crash crash) {
    String template = CliFixture.readProjectFile("routes/queue.yaml");
    assertThat(template).contains(crash.step);
    cli.writeFile(
        "routes/queue.yaml", template.replaceFirst(Pattern.quote(crash.step), crash.replacement));
    CliFixture.Result result = cli.runCommand("run", "--once");
    result.assertExitStatus(crash == Crash.NONE ? 0 : 2);
  }
}
