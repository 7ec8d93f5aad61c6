package dev.spoor.endpoint;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.spoor.testing.CliFixture;
import dev.spoor.testing.DatabaseType;
import dev.spoor.testing.TestDatabase;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Golden fields of the format {@code debezium}: each type's schema, and a value in it. */
class DebeziumFormatIT {
  private final CliFixture cli = new CliFixture();
  private TestDatabase source;

  @AfterEach
  void close() {
    cli.close();
    source.close();
  }

  private List<JsonNode> runJob(int expectedStatus) {
    cli.writeFile(
        "routes/jobs/main.yaml",
        "source: \"" + source.getAddress() + "\"\ntarget: { uri: \"file:out\", format: debezium }");
    cli.runCommand("run", "--once").assertExitStatus(expectedStatus);
    return Events.readEvents(cli, "out/item.jsonl");
  }

  /** Each line of {@code cases} has a type, a literal, the field's type and the field's value. */
  private void assertFields(DatabaseType databaseType, String cases) {
    List<String[]> lines = cases.lines().map(line -> line.split(" *\\| ", -1)).toList();
    source = databaseType.createDatabase();
    source.execute(
        IntStream.range(0, lines.size())
            .mapToObj(i -> "c" + i + " " + lines.get(i)[0])
            .collect(joining(", ", "create table item(id int primary key, ", ")")));
    source.execute(
        lines.stream()
            .map(line -> line[1])
            .collect(joining(", ", "insert into item values (1, ", ")")));
    JsonNode event = runJob(0).get(0);
    List<String> actual = new ArrayList<>();
    for (int i = 0; i < lines.size(); i++) {
      JsonNode field = event.at("/schema/fields/1/fields/" + (i + 1));
      actual.add(
          (field.get("type").asText()
                      + " "
                      + field.path("name").asText()
                      + field.path("items").path("type").asText())
                  .strip()
              + " = "
              + event.at("/payload/after/c" + i));
    }
    assertThat(actual).isEqualTo(lines.stream().map(line -> line[2] + " = " + line[3]).toList());
  }

  @Test
  void shouldMapPostgresTypes() {
    assertFields(
        DatabaseType.POSTGRES,
        """
        boolean      | true                         | boolean | true
        smallint     | -32768                       | int16 | -32768
        bigint       | 9223372036854775807          | int64 | 9223372036854775807
        real         | 0.1                          | float | 0.1
        float8       | 1.5                          | double | 1.5
        numeric(5,2) | -1.5                         | bytes org.apache.kafka.connect.data.Decimal | "/2o="
        numeric      | 1.50                         | struct io.debezium.data.VariableScaleDecimal | {"scale":2,"value":"AJY="}
        char(3)      | 'é'                          | string | "é  "
        bytea        | '\\x00ff'                    | bytes | "AP8="
        date         | '1969-12-31'                 | int32 io.debezium.time.Date | -1
        time         | '23:59:59.999999'            | int64 io.debezium.time.MicroTime | 86399999999
        timestamp    | '1969-12-31 23:59:59.000001' | int64 io.debezium.time.MicroTimestamp | -999999
        timestamptz  | '2024-03-31 02:30:00.5+02'   | string io.debezium.time.ZonedTimestamp | "2024-03-31T00:30:00.5Z"
        uuid         | md5('a')::uuid               | string io.debezium.data.Uuid | "0cc175b9-c0f1-b6a8-31c3-99e269772661"
        jsonb        | '[1]'                        | string io.debezium.data.Json | "[1]"
        inet         | '10.0.0.1'                   | string | "10.0.0.1"
        int[]        | '{1,null}'                   | array int32 | [1,null]
        text[]       | '{"b,c"}'                    | array string | ["b,c"]
        date[]       | '{}'                         | string io.debezium.data.Json | "[]"
        """);
  }

  @Test
  void shouldMapMysqlTypes() {
    assertFields(
        DatabaseType.MYSQL,
        """
        int unsigned    | 4294967295           | int64 | 4294967295
        bigint unsigned | 18446744073709551615 | bytes org.apache.kafka.connect.data.Decimal | "AP//////////"
        bit(1)          | 1                    | boolean | true
        bit(10)         | b'1000000011'        | int64 | 515
        bit(64)         | 18446744073709551615 | bytes org.apache.kafka.connect.data.Decimal | "AP//////////"
        time(1)         | '-100:00:00.5'       | int64 io.debezium.time.MicroTime | -360000500000
        enum('a','b')   | 'b'                  | string | "b"
        """);
  }

  @Test
  void shouldMapSqliteTypes() {
    assertFields(
        DatabaseType.SQLITE,
        """
        boolean      | 1                     | boolean | true
        decimal(5,2) | 1.5                   | bytes org.apache.kafka.connect.data.Decimal | "AJY="
        datetime     | '1970-01-01T00:00:01' | int64 io.debezium.time.MicroTimestamp | 1000000
        """);
  }

  @Test
  void shouldSendOperationsAndParkInexpressibleValues() {
    source = DatabaseType.POSTGRES.createDatabase();
    source.execute(
        """
        create table item(id int primary key, ratio float8, day date, grid int[]);
        insert into item values (1, 1, null, null), (2, 'NaN', null, null), (3, 1, 'infinity', null), (4, 1, null, '{{1}}')""");
    runJob(1);
    source.execute(
        "insert into item(id) values (5); update item set ratio = 2 where id = 2; delete from item where id in (1, 3, 4)");
    assertThat(runJob(0))
        .map(event -> event.get("payload"))
        .map(
            payload ->
                payload.get("op").asText()
                    + " "
                    + payload.at("/before/id")
                    + ">"
                    + payload.at("/after/id"))
        .containsExactly("r >1", "c >5", "u >2", "d 1>");
  }
}
