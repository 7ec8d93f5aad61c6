package dev.spoor.endpoint;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spoor.testing.DatabaseType;
import dev.spoor.testing.TestDatabase;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Events that repeat a row from the state store: tables without a key, and soft deletes. */
class StoredContentIT extends AbstractFileTargetIT {
  private static final String NOTES =
      "create table note(body varchar(20), amount int); insert into note values ('a', 1), ('a', 1), ('a', 1), ('b', null), ('c', 3)";
  private static final String FILE = "changes/note.jsonl";

  private void startJob(DatabaseType sourceType, String sql, String target, String settings) {
    createJob(sourceType, sql, target, settings);
    runOnce();
  }

  private void changeAndCompare(String sql) {
    changeSource(sql);
    syncAndCompare("note");
  }

  @ParameterizedTest
  @CsvSource({"POSTGRES, MYSQL", "MYSQL, POSTGRES", "DOLT, SQLITE"})
  void shouldRebuildKeylessTable(DatabaseType sourceType, DatabaseType stateType) {
    try (TestDatabase state = stateType.createDatabase()) {
      startJob(sourceType, NOTES, "file:changes", "state: \"" + state.getAddress() + "\"");
      changeAndCompare(
          "insert into note values ('a', 1); update note set amount = 2 where body = 'b'");
      assertThat(cli.readFile(FILE))
          .hasLineCount(8)
          .contains(
              "\"action\":\"i\",\"key\":{},\"row\":{\"body\":\"a\",\"amount\":1},\"occurrence\":4,",
              "\"action\":\"d\",\"key\":{},\"row\":{\"body\":\"b\",\"amount\":null},\"occurrence\":1,");
      changeAndCompare("truncate table note; insert into note values ('a', 1), ('a', 1)");
      assertThat(cli.readFile(FILE)).hasLineCount(12);
      changeAndCompare("alter table note add extra int");
      changeAndCompare("truncate table note");
    }
  }

  /**
   * A directory in place of the second table's file fails the pull after the first table's inserts.
   */
  @ParameterizedTest
  @CsvSource({"SQLITE", "POSTGRES"})
  void shouldCountKeylessRowsOnceAfterFailedPull(DatabaseType stateType) throws IOException {
    try (TestDatabase state = stateType.createDatabase()) {
      startJob(
          DatabaseType.POSTGRES,
          NOTES + "; create table other(id int primary key)",
          "file:changes",
          "state: \"" + state.getAddress() + "\"");
      Path obstacle = Files.createDirectory(cli.directory.resolve("changes/other.jsonl"));
      changeSource(
          "insert into note values ('a', 1), ('d', 4), ('e', 5); insert into other values (1)");
      cli.runCommand("run", "--once").assertError("other.jsonl");
      assertThat(cli.readFile(FILE)).contains("\"body\":\"d\"");
      Files.delete(obstacle);
      changeAndCompare("delete from note where body = 'd'");
    }
  }

  @Test
  void shouldSendKeylessRowsToNewDestination() {
    startJob(DatabaseType.POSTGRES, NOTES, "file:first", "");
    cli.writeJob(source.getAddress(), "file:changes", "");
    changeAndCompare("delete from note where ctid = (select min(ctid) from note)");
  }

  @Test
  void shouldParkKeylessRowUntilItIsDeleted() {
    source = DatabaseType.POSTGRES.createDatabase();
    cli.writeFile(
        "routes/jobs/main.yaml",
        "source: \"%s\"\ntarget: { uri: 'file:changes', format: debezium }"
            .formatted(source.getAddress()));
    changeSource(
        "create table note(day date); insert into note values ('infinity'), ('infinity'), ('1970-01-03')");
    cli.runCommand("run", "--once").assertExitStatus(1);
    changeSource("delete from note");
    runOnce();
    assertThat(Events.readEvents(cli, FILE))
        .map(event -> event.at("/payload/before") + " " + event.at("/payload/after"))
        .containsExactly("null {\"day\":2}", "{\"day\":2} null");
  }

  @Test
  void shouldSendSoftDeleteAsUpdateOfLastRow() {
    startJob(
        DatabaseType.POSTGRES,
        "create table note(id int primary key, body text); insert into note values (1, 'a'), (2, 'b')",
        "file:changes",
        "tables: { note: { deletes: { mark: gone } } }");
    changeSource("delete from note where id = 1");
    runOnce();
    changeSource("truncate note; insert into note values (1, 'c')");
    runOnce();
    cli.runCommand("verify").assertExitStatus(0);
    assertThat(Events.readEvents(cli, FILE))
        .map(event -> event.get("action").asText() + " " + maskTimes(event.get("row").toString()))
        .containsExactly(
            "i {\"id\":1,\"body\":\"a\",\"gone\":null}",
            "i {\"id\":2,\"body\":\"b\",\"gone\":null}",
            "u {\"id\":1,\"body\":\"a\",\"gone\":\"TIME\"}",
            "i {\"id\":1,\"body\":\"c\",\"gone\":null}",
            "u {\"id\":2,\"body\":\"b\",\"gone\":\"TIME\"}");
  }

  @Test
  void shouldGiveRouteTheDeliveredValues() {
    cli.writeFile(
        "routes/rows.yaml",
        """
        - from:
            uri: direct:rows
            steps:
              - setBody: { simple: "${header.action} ${header.key} ${body} #${header.occurrence};" }
              - to: "file:%s?fileName=out&fileExist=Append"
        """
            .formatted(cli.directory));
    startJob(
        DatabaseType.POSTGRES,
        "create table note(id int primary key, price numeric, tags jsonb); insert into note values (1, 1.50, '[7]'); create table visit as table note",
        "direct:rows",
        "tables: { note: { deletes: { mark: gone } }, visit: }");
    changeSource("truncate note, visit");
    runOnce();
    assertThat(maskTimes(cli.readFile("out")).split(";", 0))
        .containsExactlyInAnyOrder(
            "i {id=1} {id=1, price=1.50, tags=[7], gone=null} #",
            "u {id=1} {id=1, price=1.50, tags=[7], gone=TIME} #",
            "i {} {id=1, price=1.50, tags=[7]} #1",
            "d {} {id=1, price=1.50, tags=[7]} #1");
  }

  private static String maskTimes(String text) {
    return text.replaceAll("\\d{4}-[\\d-]+T[\\d:.]+Z", "TIME");
  }
}
