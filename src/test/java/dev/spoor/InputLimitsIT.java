package dev.spoor;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.spoor.testing.CliFixture;
import dev.spoor.testing.DatabaseType;
import dev.spoor.testing.TestDatabase;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Oversized files and addresses of other tools get a short message. */
class InputLimitsIT {
  private static final String LONG_TABLE = "a".repeat(60);

  private final CliFixture cli = new CliFixture();
  private final TestDatabase source = DatabaseType.SQLITE.createDatabase();

  @BeforeEach
  void createTable() {
    source.execute("create table " + LONG_TABLE + "(id int primary key)");
  }

  @AfterEach
  void closeFixtures() {
    cli.close();
    source.close();
  }

  private static String joinLines(int lineCount, IntFunction<String> line) {
    return IntStream.rangeClosed(1, lineCount).mapToObj(line).collect(joining("\n"));
  }

  static Stream<Arguments> getOversizedYaml() {
    return Stream.of(
        Arguments.of("1 MiB", "#" + "x".repeat(1 << 20)),
        Arguments.of("100 levels", "x: " + "[".repeat(20_000)),
        Arguments.of(
            "100 levels",
            "l0: &l0 x\n" + joinLines(40, n -> "l%d: &l%1$d [[[*l%d]]]".formatted(n, n - 1))),
        Arguments.of(
            "100000 nodes",
            "l0: &l0 x\n"
                + joinLines(16, n -> "l%d: &l%1$d [*l%d, *l%2$d, *l%2$d]".formatted(n, n - 1))),
        Arguments.of("1 MiB", "x: [&a " + "x".repeat(2000) + ", *a".repeat(1000) + "]"),
        Arguments.of("limit of 50", "x: [&a []" + ", *a".repeat(51) + "]"),
        Arguments.of("contains itself", "x: &a [*a]"));
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("getOversizedYaml")
  void shouldRefuseOversizedJobAndRouteFiles(String expectedMessage, String yaml) {
    cli.writeJob(source.getAddress(), "copy.db", yaml);
    cli.runCommand("plan").assertError("main.yaml", expectedMessage);
    cli.writeJob(source.getAddress(), "copy.db", "");
    cli.writeFile("routes/large.yaml", yaml);
    cli.runCommand("run", "--once").assertError("large.yaml", expectedMessage);
  }

  @Test
  void shouldRefuseOversizedProperties() {
    cli.writeJob(source.getAddress(), "{{p0}}", "");
    cli.writeFile("application.properties", "#" + "x".repeat(1 << 20));
    cli.runCommand("plan").assertError("application.properties", "1 MiB");
    cli.writeFile(
        "application.properties", joinLines(5000, n -> "p%d={{p%d}}".formatted(n - 1, n)));
    cli.runCommand("plan").assertError("application.properties", "20 levels");
    cli.writeFile(
        "application.properties",
        joinLines(15, n -> "p" + (n - 1) + "=" + ("{{p" + n + "}}").repeat(9)));
    cli.runCommand("plan").assertError("application.properties", "1000 placeholders");
    cli.writeFile("application.properties", "p0={{p1}}\np1={{p0}}");
    cli.runCommand("plan").assertError("refers to itself");
  }

  @Test
  void shouldMatchAPatternWithManyWildcards() {
    cli.writeJob(source.getAddress(), "copy.db", "tables: { '" + "*a".repeat(30) + "b': {} }");
    cli.runCommand("plan").assertError("picks no table");
    cli.writeJob(source.getAddress(), "copy.db", "tables: { '" + "*A".repeat(61) + "': {} }");
    cli.runCommand("plan").assertError("picks no table");
    cli.writeJob(source.getAddress(), "copy.db", "tables: { '" + "*A".repeat(60) + "': {} }");
    assertThat(cli.runCommand("plan").assertExitStatus(0).out()).contains(LONG_TABLE);
  }

  @Test
  void shouldAbbreviateALongName() {
    String column = "a" + " ".repeat(500_000) + "b";
    cli.writeJob(
        source.getAddress(), "copy.db", "tables: { '*': { exclude: ['" + column + "'] } }");
    assertThat(cli.runCommand("plan").assertError("has no column").err()).hasSizeLessThan(500);
  }

  @ParameterizedTest
  @ValueSource(strings = {"postgres:shop", "aws2-s3:bucket", ":memory:", "host=db dbname=shop"})
  void shouldNotCreateAFileForAnInvalidAddress(String target) {
    cli.runCommand("run", "--once", source.getAddress(), target).assertError("./a:b", "sqlite:");
    assertThat(cli.directory).isEmptyDirectory();
    assertThat(source.listTriggers()).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"./a:b@c", "sqlite:a:b@c", "jdbc:sqlite:a:b@c"})
  void shouldCreateAFileWithAColonInItsName(String target) {
    cli.runCommand("run", "--once", source.getAddress(), target).assertExitStatus(0);
    assertThat(cli.directory.resolve("a:b@c")).exists();
  }
}
