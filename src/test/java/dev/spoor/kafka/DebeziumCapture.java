package dev.spoor.kafka;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spoor.testing.CliFixture;
import dev.spoor.testing.DatabaseType;
import dev.spoor.testing.TestDatabase;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Runs one of Debezium's own connectors on a database. Its events are kept as recordings in which a
 * line {@code schema} has a schema's text, and later lines refer to it by its number.
 */
final class DebeziumCapture {
  static final Path DIRECTORY = CliFixture.PROJECT_DIRECTORY.resolve("src/test/resources/debezium");

  private static final Pattern SCHEMA = Pattern.compile("\\{\"schema\":(\\{[^\t]*?}),\"payload\":");
  private static final Pattern REFERENCE = Pattern.compile("\\{\"schema\":(\\d+),");
  private static final String SCHEMA_LINE = "schema\t";

  private static final String COMMON_SETTINGS =
      """
      name=capture
      topic.prefix=shop
      offset.storage=org.apache.kafka.connect.storage.MemoryOffsetBackingStore
      database.hostname=127.0.0.1
      skipped.operations=none
      poll.interval.ms=20
      converter.replace.null.with.default=false
      """;

  private static final String POSTGRES_SETTINGS =
      """
      connector.class=io.debezium.connector.postgresql.PostgresConnector
      plugin.name=pgoutput
      database.user=postgres
      database.port=%1$d
      database.dbname=%2$s
      slot.name=%2$s
      """;

  private static final String MARIADB_SETTINGS =
      """
      connector.class=io.debezium.connector.mariadb.MariaDbConnector
      database.user=root
      database.port=%1$d
      database.include.list=%2$s
      database.server.id=7001
      snapshot.locking.mode=none
      bigint.unsigned.handling.mode=precise
      include.schema.changes=false
      schema.history.internal=io.debezium.relational.history.MemorySchemaHistory
      schema.history.internal.store.only.captured.databases.ddl=true
      """;

  private DebeziumCapture() {}

  /**
   * Returns the events of a snapshot of {@code source} and of {@code changes}, each with its table
   * in place of its topic.
   */
  static List<String> captureEvents(TestDatabase source, String settings, Runnable changes)
      throws IOException {
    source.execute("create table zz_marker(id int primary key); insert into zz_marker values (1)");
    try (CliFixture work = new CliFixture()) {
      String connector =
          source.databaseType == DatabaseType.POSTGRES ? POSTGRES_SETTINGS : MARIADB_SETTINGS;
      work.writeFile(
          "connector.properties",
          COMMON_SETTINGS
              + connector.formatted(source.getPort(), source.name)
              + settings.replace(' ', '\n'));
      work.writeFile("events.tsv", "");
      Process maven =
          startProcess(
              work,
              "mvn",
              "-B",
              "-q",
              "-f",
              DIRECTORY + "/pom.xml",
              "dependency:build-classpath",
              "-Dmdep.outputFile=" + work.directory + "/classpath");
      assertThat(maven.onExit().join().exitValue()).as(work.readLog()).isZero();
      Process capture =
          startProcess(
              work,
              "java",
              "-XX:TieredStopAtLevel=1",
              "-cp",
              work.readFile("classpath"),
              DIRECTORY + "/Capture.java");
      try {
        awaitMarkers(work, 1);
        changes.run();
        source.execute("insert into zz_marker values (2)");
        awaitMarkers(work, 2);
      } finally {
        capture.destroyForcibly().onExit().join();
      }
      return work.readFile("events.tsv")
          .lines()
          .map(line -> line.replaceFirst("^shop\\.\\w+\\.", ""))
          .filter(line -> !line.startsWith("zz_marker"))
          .toList();
    } finally {
      source.execute("drop table zz_marker");
    }
  }

  private static Process startProcess(CliFixture work, String... command) throws IOException {
    return new ProcessBuilder(command)
        .directory(work.directory.toFile())
        .redirectErrorStream(true)
        .redirectOutput(work.directory.resolve("spoor.log").toFile())
        .start();
  }

  private static void awaitMarkers(CliFixture work, int count) {
    TopicFixture.awaitAssertion(
        () ->
            assertThat(
                    work.readFile("events.tsv")
                        .lines()
                        .filter(line -> line.matches("shop\\.\\w+\\.zz_marker\t.*"))
                        .count())
                .as(work.readLog())
                .isEqualTo(count));
  }

  static void writeRecording(String name, List<String> events) throws IOException {
    List<String> schemas = new ArrayList<>();
    List<String> lines = new ArrayList<>();
    for (String event : events) {
      SCHEMA
          .matcher(event)
          .results()
          .map(match -> match.group(1))
          .filter(schema -> !schemas.contains(schema))
          .forEachOrdered(schemas::add);
      lines.add(
          SCHEMA
              .matcher(event)
              .replaceAll(
                  match -> "{\"schema\":" + schemas.indexOf(match.group(1)) + ",\"payload\":"));
    }
    Files.write(
        DIRECTORY.resolve(name + ".tsv"),
        Stream.concat(schemas.stream().map(SCHEMA_LINE::concat), lines.stream()).toList());
  }

  static List<String> readRecording(String name) throws IOException {
    List<String> lines = Files.readAllLines(DIRECTORY.resolve(name + ".tsv"));
    return lines.stream()
        .filter(line -> !line.startsWith(SCHEMA_LINE))
        .map(
            line ->
                REFERENCE
                    .matcher(line)
                    .replaceAll(
                        match ->
                            Matcher.quoteReplacement(
                                "{\"schema\":"
                                    + lines
                                        .get(Integer.parseInt(match.group(1)))
                                        .substring(SCHEMA_LINE.length())
                                    + ",")))
        .toList();
  }
}
