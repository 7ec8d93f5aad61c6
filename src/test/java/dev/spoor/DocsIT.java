package dev.spoor;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import com.networknt.schema.JsonSchema;
import com.networknt.schema.JsonSchemaFactory;
import com.networknt.schema.SpecVersion;
import dev.spoor.config.ConfigFiles;
import dev.spoor.testing.CliFixture;
import dev.spoor.testing.DatabaseType;
import dev.spoor.testing.TestDatabase;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Keeps the shipped routes valid, and the manual's snippets true. */
class DocsIT {
  private static final YAMLMapper YAML = new YAMLMapper();
  private static final JsonSchema CAMEL =
      JsonSchemaFactory.getInstance(SpecVersion.VersionFlag.V4)
          .getSchema(DocsIT.class.getResourceAsStream("/schema/camelYamlDsl.json"));
  private static final JsonSchema JOB =
      JsonSchemaFactory.getInstance(SpecVersion.VersionFlag.V7)
          .getSchema(CliFixture.readProjectFile("routes/job.schema.json"));

  static List<String> readCodeBlocks(String page, String language) {
    return Pattern.compile("(?s)```" + language + "\\n(.*?)```")
        .matcher(CliFixture.readProjectFile("docs/" + page + ".md"))
        .results()
        .map(match -> match.group(1))
        .toList();
  }

  static Stream<Path> listRouteFiles() {
    return Stream.of("routes", "routes/examples")
        .flatMap(
            directory ->
                ConfigFiles.listYamlFiles(CliFixture.PROJECT_DIRECTORY.resolve(directory))
                    .stream());
  }

  @ParameterizedTest
  @MethodSource("listRouteFiles")
  void shouldShipRoutesThatMatchCamelSchema(Path route) throws IOException {
    assertThat(CAMEL.validate(YAML.readTree(route.toFile()))).isEmpty();
  }

  @Test
  void shouldAcceptReferenceJobAndRejectMisspelledKey() throws IOException {
    String job = readCodeBlocks("jobs", "yaml").get(0);
    assertThat(JOB.validate(YAML.readTree(job))).isEmpty();
    assertThat(JOB.validate(YAML.readTree(job.replace("exclude:", "exlude:")))).isNotEmpty();
  }

  @Test
  void shouldRunReferenceJobWithDocumentedRoutes() {
    try (TestDatabase source = DatabaseType.POSTGRES.createDatabase();
        TestDatabase target = DatabaseType.SQLITE.createDatabase();
        CliFixture cli = new CliFixture()) {
      source.execute(
          """
          create schema sales; create table sales.tmp_a(id int); create table sales.orders(id int primary key, tenant_id int, created date);
          create table person(id int primary key, email text, phone text, test boolean);
          insert into sales.orders values (1, 42, null), (2, 7, null); insert into person values (1, 'A@Example.org', '1', false), (2, 'b@x', '2', true)""");
      cli.writeFile("routes/jobs/shop.yaml", readCodeBlocks("jobs", "yaml").get(0));
      cli.writeFile("routes/documented.yaml", String.join("", readCodeBlocks("routes", "yaml")));
      cli.writeFile(
          "application.properties",
          "shop.source = " + source.getAddress() + "\nshop.target = " + target.getAddress());
      cli.runCommand("run", "--once").assertExitStatus(0);
      assertThat(target.listUserTables()).containsExactly("orders", "person");
      assertThat(target.listColumns("orders"))
          .containsExactlyInAnyOrder("id", "tenant_id", "created_at", "deleted_at");
      assertThat(target.queryRows("select * from person")).containsExactly("1|a@example.org");
    }
  }

  @ParameterizedTest
  @CsvSource({"SQLITE, 0", "POSTGRES, 1", "MYSQL, 2"})
  void shouldDocumentInstalledTriggers(DatabaseType databaseType, int block) {
    try (TestDatabase source = databaseType.createDatabase();
        CliFixture cli = new CliFixture()) {
      source.execute("create table pin(id integer primary key)");
      cli.writeJob(source.getAddress(), "copy.db", "");
      assertThat(
              cli.runCommand("plan", "--sql")
                  .assertExitStatus(0)
                  .out()
                  .replace(source.name, "shop"))
          .contains(readCodeBlocks("triggers", "sql").get(block).strip());
    }
  }

  @Test
  void shouldLinkOnlyToExistingFilesAndHeadings() throws IOException {
    try (Stream<Path> pages = Files.walk(CliFixture.PROJECT_DIRECTORY.resolve("docs"))) {
      assertThat(
              Stream.concat(pages, Stream.of(CliFixture.PROJECT_DIRECTORY.resolve("README.md")))
                  .filter(page -> page.toString().endsWith(".md"))
                  .flatMap(DocsIT::listBrokenLinks))
          .isEmpty();
    }
  }

  private static Stream<String> listBrokenLinks(Path page) {
    return listMatches("]\\((?!http)([^)]+)", CliFixture.readProjectFile(page.toString()))
        .filter(link -> !hasTarget(page, link))
        .map(link -> page + ": " + link);
  }

  private static boolean hasTarget(Path page, String link) {
    String[] parts = link.split("#", 2);
    Path file = parts[0].isEmpty() ? page : page.resolveSibling(parts[0]);
    return Files.exists(file)
        && (parts.length == 1
            || listMatches("(?m)^#+ (.*)", CliFixture.readProjectFile(file.toString()))
                .map(heading -> heading.toLowerCase(Locale.ROOT).replaceAll("[^\\w -]", ""))
                .anyMatch(heading -> heading.replace(' ', '-').equals(parts[1])));
  }

  private static Stream<String> listMatches(String regex, String text) {
    return Pattern.compile(regex).matcher(text).results().map(match -> match.group(1));
  }

  @Test
  void shouldListEveryCommandAndOptionInReference() {
    String reference = CliFixture.readProjectFile("docs/commands.md");
    try (CliFixture cli = new CliFixture()) {
      List<String> commands =
          listMatches("(?m)^  ([a-z]+) ", cli.runCommand("--help").out()).toList();
      assertThat(commands).contains("run", "pause");
      for (String command : commands) {
        assertThat(reference).contains("`spoor " + command);
        listMatches("(?m)^ {6}(--[a-z-]+)", cli.runCommand(command, "--help").out())
            .forEach(option -> assertThat(reference).containsPattern("`" + option + "[` ]"));
      }
    }
  }

  @Test
  void shouldListEveryJobKeyAndSettingInReference() throws IOException {
    String reference = CliFixture.readProjectFile("docs/jobs.md");
    YAML.readTree(CliFixture.readProjectFile("routes/job.schema.json"))
        .get("properties")
        .fieldNames()
        .forEachRemaining(key -> assertThat(reference).contains("`" + key + "`"));
    assertThat(
            listMatches(
                "(?m)^#(spoor\\.\\S+ = \\d+)",
                CliFixture.readProjectFile("application.properties")))
        .isNotEmpty()
        .allSatisfy(
            line ->
                assertThat(reference).containsOnlyOnce("| `" + line.replace(" = ", "` | ") + " |"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"warehouse", "search", "kafka"})
  void shouldMatchGuideJobsWithSchema(String guide) throws IOException {
    assertThat(JOB.validate(YAML.readTree(readCodeBlocks("guides/" + guide, "yaml").get(0))))
        .isEmpty();
  }
}
