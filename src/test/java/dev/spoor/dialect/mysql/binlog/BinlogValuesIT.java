package dev.spoor.dialect.mysql.binlog;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.spoor.jdbc.log.PartialRow;
import dev.spoor.model.Row;
import dev.spoor.testing.CliFixture;
import dev.spoor.testing.MysqlInstance;
import java.sql.SQLException;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A logged value equals the one that a query returns. */
class BinlogValuesIT extends AbstractBinlogIT {
  private record Sample(String type, List<String> values) {}

  private static List<Sample> readSamples() {
    String engine = MysqlInstance.isMariadb() ? "mariadb " : "mysql ";
    return CliFixture.readProjectFile("src/test/resources/binlog/values.txt")
        .lines()
        .map(line -> line.replaceFirst("^" + engine, ""))
        .filter(line -> !line.matches("(#|mariadb |mysql ).*"))
        .map(line -> line.split(" => ", 2))
        .map(parts -> new Sample(parts[0], List.of(parts[1].split("; ", -1))))
        .toList();
  }

  @ParameterizedTest
  @ValueSource(strings = {"default", "FULL"})
  void shouldDecodeEveryType(String metadata) throws SQLException {
    setGlobal("binlog_row_metadata", metadata);
    assertEqualToQuery(readSamples(), metadata.equals("FULL"));
  }

  @Test
  void shouldDecodeTimesInFormatOfMysql55() throws SQLException {
    assumeTrue(MysqlInstance.isMariadb(), "only MariaDB can create such columns");
    setGlobal("mysql56_temporal_format", "off");
    assertEqualToQuery(
        readSamples().stream()
            .filter(sample -> sample.type().matches("time|datetime|timestamp null"))
            .toList(),
        false);

    log.execute("create table lap(id int primary key, at time(3))");
    log.planCapture(false);
    log.execute("insert into lap values (1, '00:00:01.5')");
    assertThat(log.readChanges().events).containsExactly("lap ALTERED", "lap CHANGED");
  }

  @Test
  void shouldTakeEmojiLabelsOnlyFromLog() throws SQLException {
    log.execute(
        "create table vote(id int primary key, face enum('👍', 'none'), faces set('👍', 'a'))");
    log.planCapture(false);
    log.execute("insert into vote values (1, '👍', '👍,a'), (2, 'none', 'a')");
    setGlobal("binlog_row_metadata", "FULL");
    log.execute("insert into vote values (3, '👍', '👍,a')");

    assertThat(log.readChanges().events)
        .containsExactly("vote - > 1|?|?", "vote - > 2|none|a", "vote - > 3|👍|👍,a");
  }

  @Test
  void shouldSkipHiddenColumns() throws SQLException {
    log.execute(
        MysqlInstance.isMariadb()
            ? "create table note(id int primary key, body text, unique(body))"
            : "create table note(id int primary key, body json, index((cast(body as char(9) array))), index((id + 1)))");
    log.execute(
        "alter table note add column size int invisible, add column twice int as (id * 2) stored");
    log.planCapture(false);
    log.execute(
        "insert into note(id, body, size) values (1, '[\"a\"]', 7); update note set size = 8");

    assertThat(log.readChanges().events)
        .containsExactly("note - > 1|[\"a\"]|7|2", "note 1|[\"a\"]|7|2 > 1|[\"a\"]|8|2");
  }

  @Test
  void shouldTrustVirtualColumnsOnlyIfRowsCannotBeReadAgain() throws SQLException {
    setGlobal("binlog_row_metadata", "FULL");
    log.execute(
        "create table box(id int primary key, label text as (concat('n', size)) virtual, size int)");
    log.planCapture(false);
    log.execute("insert into box(id, size) values (1, 2)");
    assertThat(log.readChanges().events).containsExactly("box - > 1|?|2");

    log.planCapture(true);
    log.execute(
        "insert into box(id, size) values (1, 0) on duplicate key update size = 3; update box set size = 4; delete from box");
    assertThat(log.readChanges().events)
        .containsExactly("box 1|n2|2 > 1|n3|3", "box 1|n3|3 > 1|n4|4", "box 1|n4|4 > -");
  }

  @Test
  void shouldPrintDoublesInJsonAsServerDoes() throws SQLException {
    String numbers =
        new Random(1)
            .doubles(3000, -40, 40)
            .mapToObj(exponent -> String.valueOf(Math.pow(10, exponent)))
            .collect(joining(", ", "'[", "]'"));
    assertEqualToQuery(List.of(new Sample("json", List.of(numbers))), false);
  }

  private void assertEqualToQuery(List<Sample> samples, boolean keepsHistory) throws SQLException {
    log.execute(
        "set sql_mode = 'ALLOW_INVALID_DATES', time_zone = '+05:45', innodb_strict_mode = 0");
    log.execute(
        IntStream.range(0, samples.size())
            .mapToObj(i -> "c" + i + " " + samples.get(i).type())
            .collect(joining(", ", "create table sample(id int primary key, ", ")")));
    log.planCapture(keepsHistory);
    int rowCount =
        1 + samples.stream().mapToInt(sample -> sample.values().size()).max().orElseThrow();
    for (int id = 0; id < rowCount; id++) {
      int index = id;
      log.execute(
          samples.stream()
              .map(sample -> index < sample.values().size() ? sample.values().get(index) : "null")
              .collect(joining(", ", "insert into sample values (" + id + ", ", ")")));
    }
    List<Row> expected = log.queryRows("sample");
    log.execute("delete from sample order by id");

    BinlogFixture.Changes changes = log.readChanges();
    SoftAssertions assertions = new SoftAssertions();
    for (List<Row> images : List.of(changes.newRows, changes.oldRows)) {
      assertThat(images).hasSize(rowCount);
      for (int id = 0; id < rowCount; id++) {
        for (int i = 0; i < samples.size(); i++) {
          Row image = images.get(id);
          assertions
              .assertThat(
                  PartialRow.hasValues(image, new int[] {i + 1}) ? image.get(i + 1) : "missing")
              .as("value %d of %s", id, samples.get(i).type())
              .isEqualTo(expected.get(id).get(i + 1));
        }
      }
      assertions.assertAll();
    }
  }
}
