package dev.spoor.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.spoor.testing.DatabaseType;
import dev.spoor.testing.TableAssertions;
import dev.spoor.testing.TestDatabase;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * The events of Debezium's own connectors arrive equal to their source. A soak run starts the
 * connectors, and {@code -DrecordEvents=true} also renews the recordings that other runs use.
 */
class DebeziumEventsIT {
  private static final boolean RECORDS_EVENTS = Boolean.getBoolean("recordEvents");
  private static final boolean RUNS_CONNECTORS = RECORDS_EVENTS || Long.getLong("seed") != null;

  private final TopicFixture kafka = new TopicFixture();
  private final TestDatabase target = DatabaseType.POSTGRES.createDatabase();
  private TestDatabase source;

  @AfterEach
  void close() {
    kafka.close();
    source.close();
    target.close();
  }

  /**
   * Runs {@code script} on a new source, and applies the events of its snapshot and then those of
   * its changes.
   */
  private void replicateScript(DatabaseType type, String script, String recording, String settings)
      throws IOException {
    source = RUNS_CONNECTORS ? type.createLogDatabase() : type.createDatabase();
    String[] parts =
        Files.readString(DebeziumCapture.DIRECTORY.resolve(script)).split("-- changes\n", -1);
    source.execute(parts[0]);
    Runnable changes = () -> Stream.of(parts[1].split(";\n")).forEach(source::execute);
    List<String> events =
        RUNS_CONNECTORS
            ? DebeziumCapture.captureEvents(source, settings, changes)
            : DebeziumCapture.readRecording(recording);
    if (RECORDS_EVENTS) {
      DebeziumCapture.writeRecording(recording, events);
    } else if (!RUNS_CONNECTORS) {
      changes.run();
    }
    events.stream()
        .map(event -> event.split("\t", 2)[0])
        .distinct()
        .forEach(table -> kafka.broker.createTopic(kafka.prefix + table, 2, Map.of()));
    kafka.writeJob(target.getAddress(), "");
    for (boolean isSnapshot : List.of(true, false)) {
      events.stream()
          .filter(event -> event.contains("\"op\":\"r\"") == isSnapshot)
          .forEach(this::sendEvent);
      int status = kafka.runOnce().status();
      assertThat(status).as(() -> kafka.cli.runCommand("status", "--parked").toString()).isZero();
    }
  }

  private void sendEvent(String line) {
    String[] fields =
        Stream.of(line.split("\t", -1))
            .map(field -> field.equals("null") ? null : field)
            .toArray(String[]::new);
    var record = new ProducerRecord<>(kafka.prefix + fields[0], fields[1], fields[2]);
    for (int i = 3; i < fields.length; i += 2) {
      record.headers().add(fields[i], fields[i + 1].getBytes(UTF_8));
    }
    kafka.sendRecord(record);
  }

  @Test
  void shouldCopyPostgresTypesAndChanges() throws IOException {
    replicateScript(DatabaseType.POSTGRES, "postgres.sql", "postgres", "");
    // The column arrives as text, and the cast of an inet to text adds a netmask.
    target.execute("alter table typed alter address type inet using address::inet");
    // Debezium drops the trailing zeros of a decimal that has no declared scale.
    source.execute("update typed set free = trim_scale(free)");
    TableAssertions.assertEqual(source, target);
  }

  @ParameterizedTest
  @CsvSource({
    "connect, time.precision.mode=connect decimal.handling.mode=double",
    "strings, time.precision.mode=isostring decimal.handling.mode=string interval.handling.mode=string",
    "nanoseconds, time.precision.mode=nanoseconds converter.decimal.format=NUMERIC"
  })
  void shouldReadOtherEncodings(String recording, String settings) throws IOException {
    replicateScript(DatabaseType.POSTGRES, "encodings.sql", recording, settings);
    TableAssertions.assertEqual(source, target);
  }

  @Test
  void shouldCopyMariadbTypesAndChanges() throws IOException {
    replicateScript(DatabaseType.MYSQL, "mariadb.sql", "mariadb", "");
    TableAssertions.assertEqual(source, target, "typed");
    try (TestDatabase mysql = DatabaseType.MYSQL.createDatabase()) {
      kafka.writeJob(mysql.getAddress(), "");
      kafka.runOnce().assertExitStatus(0);
      String query = "select id, bits + 0, time_to_sec(span) div 1 from native order by id";
      assertThat(mysql.queryRows(query)).isEqualTo(source.queryRows(query));
    }
  }
}
