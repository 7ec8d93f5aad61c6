package dev.spoor;

import dev.spoor.testing.CliFixture;
import dev.spoor.testing.DatabaseType;
import dev.spoor.testing.ScenarioRunner;
import dev.spoor.testing.SourceType;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;
import org.opentest4j.TestAbortedException;

/**
 * Runs every scenario on each of its engine pairs, and those that {@code server-logs.list} selects
 * also from the server's own log. {@code -Dscenario=REGEX} filters by name.
 */
class ScenarioIT {
  private static final Map<String, String> SERVER_LOGS =
      Map.of("postgres", "wal", "mysql", "binlog");

  /** A soak run has only the log-based scenarios, which are too many for each build. */
  private static final boolean IS_SOAK = Long.getLong("seed") != null;

  private static final boolean RUNS_ALL_LOG_BASED = IS_SOAK || Boolean.getBoolean("logBased");

  /** Matches a scenario about the queue, the ledger or their triggers. */
  private static final Pattern TRIGGER_CAPTURE =
      Pattern.compile("cdc_event|spoor_queues|no-install|install: none|ledger|log: queue|--log ");

  private static final List<String> LOG_RULES =
      CliFixture.readProjectFile("src/test/resources/scenarios/server-logs.list").lines().toList();

  @TestFactory
  Stream<DynamicTest> shouldPassScenario() throws IOException {
    Pattern nameFilter = Pattern.compile(System.getProperty("scenario", ""));
    try (Stream<Path> files =
        Files.list(CliFixture.PROJECT_DIRECTORY.resolve("src/test/resources/scenarios"))) {
      return files.filter(file -> file.toString().endsWith(".txt")).sorted().toList().stream()
          .flatMap(ScenarioIT::parseScenarioFile)
          .filter(test -> nameFilter.matcher(test.getDisplayName()).find());
    }
  }

  private static Stream<DynamicTest> parseScenarioFile(Path file) {
    return Stream.of(CliFixture.readProjectFile(file.toString()).split("(?m)^== ", -1))
        .skip(1)
        .flatMap(scenario -> createTests(file, scenario));
  }

  private static Stream<DynamicTest> createTests(Path file, String scenario) {
    String[] lines = scenario.split("\n", 3);
    return Stream.of(lines[1].replaceFirst("^on ", "").split(" ", -1))
        .flatMap(ScenarioIT::expandEnginePairs)
        .flatMap(pair -> addServerLog(file.getFileName() + ": " + lines[0], pair, lines[2]))
        .map(
            pair -> {
              String name = formatName(file.getFileName() + ": " + lines[0], pair);
              return DynamicTest.dynamicTest(
                  name,
                  () -> runScenario(name, pair, lines[2], !lines[1].matches(".*(wal|binlog)>.*")));
            });
  }

  private static String formatName(String title, String pair) {
    return title + " [" + pair + "]";
  }

  /** Returns the pairs that run for {@code pair}: itself, and maybe its log-based variant. */
  private static Stream<String> addServerLog(String title, String pair, String script) {
    String engine = pair.substring(0, pair.indexOf('>'));
    String logPair = pair.replaceFirst(engine, SERVER_LOGS.getOrDefault(engine, engine));
    String name = formatName(title, logPair);
    boolean runsLogBased =
        SERVER_LOGS.containsKey(engine)
            && !TRIGGER_CAPTURE.matcher(script).find()
            && !matchesRule("skip ", name)
            && (RUNS_ALL_LOG_BASED || matchesRule("always ", name));
    return Stream.concat(
        IS_SOAK ? Stream.empty() : Stream.of(pair),
        runsLogBased ? Stream.of(logPair) : Stream.empty());
  }

  private static boolean matchesRule(String prefix, String name) {
    return LOG_RULES.stream()
        .anyMatch(
            rule ->
                rule.startsWith(prefix)
                    && Pattern.compile(rule.substring(prefix.length())).matcher(name).find());
  }

  /** Prefixes failures and skips with {@code name}, which Maven's reports omit. */
  private static void runScenario(String name, String pair, String script, boolean expectsTriggers)
      throws Exception {
    String[] engines = pair.split(">", -1);
    SourceType sourceType = SourceType.forName(engines[0]);
    DatabaseType targetType = DatabaseType.forName(engines[1]);
    boolean readsTargetLog = sourceType.readsServerLog && script.contains("--reverse");
    try (ScenarioRunner runner =
        new ScenarioRunner(
            sourceType,
            readsTargetLog ? targetType.createLogDatabase() : targetType.createDatabase())) {
      if (expectsTriggers && sourceType.readsServerLog) {
        runner.allowFewerReconciles();
      }
      runner.runSteps(script);
    } catch (AssertionError e) {
      throw new AssertionError(name + " " + e.getMessage(), e);
    } catch (TestAbortedException e) {
      throw new TestAbortedException(name + " " + e.getMessage(), e);
    }
  }

  private static Stream<String> expandEnginePairs(String pairOrGroup) {
    return switch (pairOrGroup) {
      case "all" ->
          DatabaseType.SOURCE_AND_TARGET_TYPES.stream()
              .flatMap(
                  source ->
                      DatabaseType.SOURCE_AND_TARGET_TYPES.stream()
                          .map(target -> source + ">" + target));
      case "same-engine" ->
          DatabaseType.SOURCE_AND_TARGET_TYPES.stream().map(engine -> engine + ">" + engine);
      case "round-robin" -> Stream.of("sqlite>postgres", "postgres>mysql", "mysql>sqlite");
      default -> Stream.of(pairOrGroup);
    };
  }
}
