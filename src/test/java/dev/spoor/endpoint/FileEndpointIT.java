package dev.spoor.endpoint;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.spoor.testing.CliFixture;
import dev.spoor.testing.DatabaseType;
import dev.spoor.testing.TestDatabase;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.util.FileSystemUtils;

/** The state store and the format {@code json}, through the {@code file:} target. */
class FileEndpointIT extends AbstractFileTargetIT {
  private static final String ITEMS =
      "create table item(id integer primary key, name varchar(20)); insert into item values (1, 'a'), (2, 'b'), (3, 'c')";
  private static final String FILE = "changes/item.jsonl";

  private void createJob(DatabaseType sourceType, String sql, String settings) {
    createJob(sourceType, sql, "file:changes", settings);
  }

  private List<String> summarizeEvents() {
    return Events.summarizeEvents(Events.readEvents(cli, FILE));
  }

  @ParameterizedTest
  @CsvSource({
    "POSTGRES, MYSQL, ''",
    "MYSQL, POSTGRES, ''",
    "SQLITE, SQLITE, ''",
    "SQLITE, SQLITE, 'log: ledger'",
    "DOLT, SQLITE, ''"
  })
  void shouldRebuildTableFromEverySource(
      DatabaseType sourceType, DatabaseType stateType, String settings) {
    try (TestDatabase state = stateType.createDatabase()) {
      createJob(sourceType, ITEMS, settings + "\nstate: \"" + state.getAddress() + "\"");
      syncAndCompare("item");
      changeSource(
          "update item set name = 'x' where id = 1; delete from item where id = 2; insert into item values (4, null)");
      syncAndCompare("item");
      changeSource(sourceType == DatabaseType.SQLITE ? "delete from item" : "truncate table item");
      changeSource("insert into item values (3, 'c')");
      syncAndCompare("item");
      assertThat(cli.directory.resolve("spoor-state")).doesNotExist();
    }
  }

  @Test
  void shouldRunExampleAndSupportEveryCommand() {
    source = DatabaseType.SQLITE.createDatabase();
    source.execute(
        "create table item(id integer primary key, name text); insert into item values (1, 'oak')");
    cli.writeFile(
        "routes/jobs/main.yaml",
        CliFixture.readProjectFile("routes/examples/jobs/json-lines.yaml"));
    cli.writeFile("application.properties", "shop.source = " + source.getAddress());
    assertThat(cli.runCommand("plan").assertExitStatus(0).out())
        .contains("file:changes/item.jsonl", "spoor-state/main.db");
    assertThat(cli.directory.resolve("spoor-state")).doesNotExist();
    runOnce();
    source.execute("delete from item; insert into item values (2, 'elm')");
    runOnce();
    assertThat(cli.readFile(FILE))
        .isEqualTo(
            """
            {"table":"item","action":"i","key":{"id":1},"row":{"id":1,"name":"oak"},"position":1}
            {"table":"item","action":"i","key":{"id":2},"row":{"id":2,"name":"elm"},"position":2}
            {"table":"item","action":"d","key":{"id":1},"row":null,"position":3}
            """);
    assertThat(cli.runCommand("status").assertExitStatus(0).out()).contains("-> file:changes");
    cli.runCommand("remove").assertExitStatus(0);
    assertThat(source.listTriggers()).isEmpty();
    runOnce();
    assertThat(summarizeEvents()).hasSize(4).last().isEqualTo("i {\"id\":2}");
  }

  @Test
  void shouldAcceptEndpointOnCommandLine() {
    source = DatabaseType.SQLITE.createDatabase();
    source.execute(ITEMS);
    for (int run = 0; run < 2; run++) {
      cli.runCommand("run", "--once", source.getAddress(), "file:changes").assertExitStatus(0);
    }
    assertThat(summarizeEvents()).hasSize(3);
  }

  @Test
  void shouldStopWhenStateIsMissing() {
    createJob(DatabaseType.SQLITE, ITEMS, "");
    runOnce();
    FileSystemUtils.deleteRecursively(cli.directory.resolve("spoor-state").toFile());
    cli.runCommand("run", "--once")
        .assertError("state is missing", "spoor remove --queue cdc_event_main");
    assertThat(summarizeEvents()).hasSize(3);
    cli.runCommand("remove", "--queue", "cdc_event_main").assertExitStatus(0);
    syncAndCompare("item");
    assertThat(summarizeEvents()).hasSize(6);
  }

  @ParameterizedTest
  @CsvSource({"SQLITE, 'log: ledger'", "DOLT, ''"})
  void shouldStopWhenStateIsMissingAndFileHasEvents(DatabaseType sourceType, String settings) {
    createJob(sourceType, ITEMS, settings);
    runOnce();
    FileSystemUtils.deleteRecursively(cli.directory.resolve("spoor-state").toFile());
    for (int run = 0; run < 2; run++) {
      cli.runCommand("run", "--once").assertError("state is missing", "--adopt");
    }
    cli.runCommand("run", "--once", "--adopt").assertExitStatus(0);
    assertThat(summarizeEvents()).hasSize(6);
  }

  /**
   * A directory in place of the second table's file fails the pull after the first table's events.
   */
  @ParameterizedTest
  @CsvSource({"POSTGRES, SQLITE", "POSTGRES, POSTGRES", "MYSQL, MYSQL", "DOLT, SQLITE"})
  void shouldCorrectEventsOfFailedPull(DatabaseType sourceType, DatabaseType stateType)
      throws IOException {
    try (TestDatabase state = stateType.createDatabase()) {
      createJob(
          sourceType,
          ITEMS
              + "; create table later(id int primary key, item_id int, foreign key (item_id) references item(id))",
          "state: \"" + state.getAddress() + "\"");
      runOnce();
      Path obstacle = Files.createDirectory(cli.directory.resolve("changes/later.jsonl"));
      changeSource(
          "insert into item values (4, 'd'); update item set name = 'x' where id = 1; insert into later values (1, null)");
      cli.runCommand("run", "--once").assertError("later.jsonl");
      assertThat(summarizeEvents()).contains("i {\"id\":4}", "u {\"id\":1}");
      Files.delete(obstacle);
      changeSource("drop table later; truncate table item; insert into item values (1, 'a')");
      syncAndCompare("item");
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {"{\"table\":\"item\",\"act | 4", "{\"ta | 4", "a note | 5"})
  void shouldCutOffOnlyTornEvent(String lastLine, int expectedLineCount) {
    createJob(DatabaseType.SQLITE, ITEMS, "");
    runOnce();
    cli.writeFile(FILE, cli.readFile(FILE) + lastLine);
    changeSource("delete from item where id = 1");
    runOnce();
    assertThat(cli.readFile(FILE).lines())
        .hasSize(expectedLineCount)
        .last()
        .asString()
        .startsWith("{\"table\":\"item\",\"action\":\"d\"");
  }

  @Test
  void shouldKeepNamesAsTextInFileNames() {
    createJob(DatabaseType.SQLITE, "pragma user_version = 1", "");
    for (String name : List.of("../up", "a/b", "a%2Fb", "${x} {{y}}?", "café")) {
      source.execute(
          "create table \"%s\"(\"_id\" integer primary key, \"a.b\" text, a text); insert into \"%1$s\" values (1, '${body}', null)"
              .formatted(name));
    }
    runOnce();
    assertThat(cli.directory.resolve("changes").toFile().list())
        .containsExactlyInAnyOrder(
            "%2E.%2Fup.jsonl",
            "a%2Fb.jsonl", "a%252Fb.jsonl", "%24%7Bx%7D %7B%7By%7D%7D%3F.jsonl", "café.jsonl");
    assertThat(cli.readFile("changes/a%2Fb.jsonl"))
        .contains("\"table\":\"a/b\"", "{\"_id\":1,\"a.b\":\"${body}\",\"a\":null}");
  }

  @ParameterizedTest
  @EnumSource(names = {"SQLITE", "POSTGRES", "MYSQL"})
  void shouldDeleteRowsWithAnyKey(DatabaseType stateType) {
    try (TestDatabase state = stateType.createDatabase()) {
      createJob(
          DatabaseType.POSTGRES,
          """
          create table item(code char(5), amount numeric, at timestamptz, bytes bytea, path text, id uuid, primary key(code, amount, at, bytes, path, id));
          insert into item select 'ab', 1.50, '2024-01-01 10:00:00.5+02', '\\x00ff', repeat('x', 300 * (n % 3)) || n, md5('a')::uuid from generate_series(1, 6) n""",
          "state: \"" + state.getAddress() + "\"");
      runOnce();
      changeSource("update item set amount = 1.500");
      runOnce();
      assertThat(Events.rebuildRows(Events.readEvents(cli, FILE))).hasSize(6);
      cli.runCommand("verify").assertExitStatus(0);
      changeSource("delete from item where path similar to '%[123]'");
      runOnce();
      assertThat(Events.rebuildRows(Events.readEvents(cli, FILE))).hasSize(3);
      changeSource("truncate item");
      syncAndCompare("item");
    }
  }

  @Test
  void shouldApplyTableSettingsAndHideFilteredKeys() {
    createJob(
        DatabaseType.SQLITE,
        ITEMS,
        "tables: { item: { as: thing, rename: { id: code }, exclude: [name], where: name < 'c' } }");
    runOnce();
    changeSource("update item set name = 'z' where id > 1");
    runOnce();
    assertThat(cli.readFile("changes/thing.jsonl"))
        .contains(
            "{\"table\":\"thing\",\"action\":\"i\",\"key\":{\"code\":1},\"row\":{\"code\":1},");
    assertThat(Events.summarizeEvents(Events.readEvents(cli, "changes/thing.jsonl")))
        .containsExactly("i {\"code\":1}", "i {\"code\":2}", "d {\"code\":2}");
  }

  @Test
  void shouldSendNestedDocuments() {
    createJob(
        DatabaseType.POSTGRES,
        ITEMS
            + "; create table part(id int primary key, item_id int references item, tags text[]); insert into part values (7, 1, '{x}')",
        "documents: { items: { table: item, nest: { parts: { many: part } } } }");
    runOnce();
    changeSource("update part set item_id = 2");
    runOnce();
    List<JsonNode> events = Events.readEvents(cli, "changes/items.jsonl");
    assertThat(events)
        .map(event -> event.at("/key/id") + " " + event.at("/row/parts/0/tags"))
        .containsExactlyInAnyOrder("1 [\"x\"]", "2 ", "3 ", "1 ", "2 [\"x\"]");
    cli.runCommand("verify").assertExitStatus(0);
  }

  @Test
  void shouldSendFieldsThatStepsAdd() {
    createJob(DatabaseType.SQLITE, ITEMS, "steps: direct:tag");
    cli.writeFile(
        "routes/tag.yaml",
        """
        - from:
            uri: direct:tag
            steps:
              - split:
                  simple: "${body}"
                  steps:
                    - setHeader: { name: tags, simple: "${list('x')}" }
                    - script: { simple: "${body.put('tags', ${header.tags})}" }
        """);
    runOnce();
    assertThat(Events.readEvents(cli, FILE))
        .hasSize(3)
        .allMatch(event -> event.at("/row/tags/0").asText().equals("x"));
    cli.runCommand("verify").assertExitStatus(0);
  }

  @Test
  void shouldSendEveryRowToNewDestinationOnly() {
    createJob(DatabaseType.POSTGRES, ITEMS, "");
    runOnce();
    changeSource("alter table item disable trigger user");
    runOnce();
    assertThat(summarizeEvents()).hasSize(3);
    cli.writeJob(source.getAddress(), "file:other", "");
    runOnce();
    Events.assertRebuilds(Events.readEvents(cli, "other/item.jsonl"), source, "item");
  }

  @Test
  void shouldRequireAdoptForWithheldDeletesAndNewKey() {
    createJob(DatabaseType.POSTGRES, ITEMS, "tables: { item: { deletes: ignore } }");
    runOnce();
    changeSource("delete from item where id = 1");
    runOnce();
    assertThat(summarizeEvents()).hasSize(3);
    cli.writeJob(source.getAddress(), "file:changes", "");
    cli.runCommand("run", "--once").assertError("deletes: ignore", "--adopt");
    cli.runCommand("run", "--once", "--adopt").assertExitStatus(0);
    syncAndCompare("item");
    changeSource("alter table item drop constraint item_pkey, add primary key (name)");
    cli.runCommand("run", "--once").assertError("was [id] and is now [name]", "--adopt");
    cli.writeFile(FILE, "");
    cli.runCommand("run", "--once", "--adopt").assertExitStatus(0);
    syncAndCompare("item");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          file:changes                      | batch: true                                       | only for a direct: target
          copy.db                           | state: state.db                                   | only for an endpoint target
          file:changes                      | state: http://127.0.0.1:1                         | no SQL database
          file:changes?fileName=x           | ''                                                | no options
          file:changes                      | 'tables: { item: { as: x }, other: { as: x } }'   | as
          kafka:shop?brokers=127.0.0.1:1    | ''                                                | Put {table}
          kafka:a/{table}?brokers=127.0.0.1:1 | ''                                              | not a valid name
          jms:queue:shop                    | ''                                                | spoor add jms
          direct:nowhere                    | ''                                                | direct:nowhere
          """)
  void shouldRejectInvalidJob(String target, String settings, String expectedError) {
    createJob(DatabaseType.SQLITE, ITEMS + "; create table other(id integer primary key)", "");
    cli.writeJob(source.getAddress(), target, settings);
    cli.runCommand("run", "--once").assertError(expectedError);
    assertThat(source.listTriggers()).isEmpty();
  }
}
