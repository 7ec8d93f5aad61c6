package dev.spoor.endpoint;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.spoor.testing.CliFixture;
import dev.spoor.testing.DatabaseType;
import dev.spoor.testing.TestDatabase;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** An endpoint of a job with {@code history} gets every change, with the row before it. */
class HistoryEndpointIT {
  private static final String CHANGES =
      "update item set name = 'b'; insert into item values (2, 'x'); delete from item where id = 2; update item set id = 3";

  private final CliFixture cli = new CliFixture();
  private final TestDatabase source = DatabaseType.POSTGRES.createDatabase();

  @BeforeEach
  void createSource() {
    source.execute(
        "create table item(id int primary key, name text); insert into item values (1, 'a')");
  }

  @AfterEach
  void close() {
    cli.close();
    source.close();
  }

  private void runOnce(int expectedStatus) {
    cli.runCommand("run", "--once").assertExitStatus(expectedStatus);
  }

  private List<String> readEvents(String table, String... fields) {
    return Events.readEvents(cli, "out/" + table + ".jsonl").stream()
        .map(
            event ->
                Stream.of(fields)
                    .map(field -> event.at(field).toString().replace("\"", ""))
                    .collect(joining(" ")))
        .toList();
  }

  @Test
  void shouldSendEachChangeAsJson() {
    source.execute("create table visit(page text)");
    cli.writeJob(source.getAddress(), "file:out", "history: true");
    runOnce(0);
    source.execute(CHANGES + "; insert into visit values ('a'); delete from visit");
    runOnce(0);
    cli.runCommand("verify").assertExitStatus(0);
    source.execute("truncate item");
    runOnce(0);
    assertThat(readEvents("item", "/action", "/key", "/before", "/row"))
        .containsExactly(
            "i {id:1} null {id:1,name:a}",
            "u {id:1} {id:1,name:a} {id:1,name:b}",
            "i {id:2} null {id:2,name:x}",
            "d {id:2} {id:2,name:x} null",
            "d {id:1} {id:1,name:b} null",
            "i {id:3} null {id:3,name:b}",
            "d {id:3} null null");
    assertThat(readEvents("item", "/position").stream().map(Long::valueOf))
        .isSorted()
        .doesNotHaveDuplicates();
    assertThat(readEvents("visit", "/action", "/before", "/row", "/occurrence"))
        .containsExactly("i null {page:a} 1", "d {page:a} {page:a} 1");
    cli.runCommand("status").assertExitStatus(0);
  }

  @Test
  void shouldSendEachChangeInDebeziumFormat() {
    cli.writeFile(
        "routes/jobs/main.yaml",
        "source: \"%s\"\ntarget: { uri: \"file:out\", format: debezium }\nhistory: true"
            .formatted(source.getAddress()));
    runOnce(0);
    source.execute(CHANGES);
    runOnce(0);
    assertThat(readEvents("item", "/payload/op", "/payload/before", "/payload/after"))
        .containsExactly(
            "r null {id:1,name:a}",
            "u {id:1,name:a} {id:1,name:b}",
            "c null {id:2,name:x}",
            "d {id:2,name:x} null",
            "d {id:1,name:b} null",
            "c null {id:3,name:b}");
  }

  private void writeRoute(String validation) {
    cli.writeFile(
        "routes/consumer.yaml",
        """
        - from:
            uri: direct:rows
            steps:
              - validate: { simple: "%s" }
              - setBody: { simple: "${header.action} ${header.before} ${body}\\\\n" }
              - to: "file:%s?fileName=out&fileExist=Append"
        """
            .formatted(validation, cli.directory));
  }

  @Test
  void shouldSendParkedChangeLaterAndThenCurrentRow() {
    cli.writeJob(source.getAddress(), "direct:rows", "history: true");
    writeRoute("${body[name]} != 'b'");
    runOnce(0);
    source.execute("update item set name = 'b'; update item set name = 'c'");
    runOnce(1);
    writeRoute("${body} != null");
    cli.runCommand("retry").assertExitStatus(0);
    runOnce(0);
    assertThat(cli.readFile("out").lines())
        .containsExactly(
            "i  {id=1, name=a}",
            "u {id=1, name=b} {id=1, name=c}",
            "u {id=1, name=a} {id=1, name=b}",
            "u  {id=1, name=c}");
    cli.runCommand("status").assertExitStatus(0);
  }

  @Test
  void shouldRelayOutboxRowThatIsDeletedBeforePull() {
    source.execute("create table outbox(id serial primary key, topic text, payload text)");
    for (String file : List.of("outbox.yaml", "jobs/outbox.yaml")) {
      cli.writeFile("routes/" + file, CliFixture.readProjectFile("routes/examples/" + file));
    }
    cli.writeFile(
        "application.properties",
        "shop.source = " + source.getAddress() + "\noutbox.directory = " + cli.directory);
    runOnce(0);
    source.execute(
        "insert into outbox(topic, payload) values ('orders', 'placed'), ('orders', 'paid'); delete from outbox");
    runOnce(0);
    assertThat(cli.readFile("orders.log").lines()).containsExactly("placed", "paid");
    cli.runCommand("verify").assertExitStatus(0);
  }
}
