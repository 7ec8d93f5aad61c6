package dev.spoor.testing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Runs one scenario on one pair of real databases. The README of {@code
 * src/test/resources/scenarios} defines the steps.
 */
public final class ScenarioRunner implements AutoCloseable {
  private static final Pattern STEP = Pattern.compile("(?s)(\\S+)[ ]*([^\\n]*)\\n?(.*)");
  private static final Pattern LOG_KEY = Pattern.compile("(?m)^log:");
  private static final Pattern NUMBERS = Pattern.compile("NUMBERS\\((\\d+)\\)");

  private static final String CONSTRAINT_VIOLATION =
      "(?is).*(constraint|duplicate|cannot be null|for enum|invalid json).* in: .*";

  private final SourceType sourceType;
  private final TestDatabase source;
  private final TestDatabase target;
  private final CliFixture cli = new CliFixture();
  private final Set<String> expectedReconciles = new HashSet<>();
  private final Set<String> allowedReconciles = new HashSet<>();
  private Connection secondSourceConnection;
  private List<String> addresses;
  private CliFixture.Result lastResult;
  private Runnable stopBackgroundRun;
  private List<String> recordedSourceVersion;
  private boolean hasRun;
  private boolean allowsFewerReconciles;

  public ScenarioRunner(DatabaseType sourceType, DatabaseType targetType) {
    this(SourceType.forName(sourceType.name()), targetType.createDatabase());
  }

  /** The runner closes {@code target}. */
  public ScenarioRunner(SourceType sourceType, TestDatabase target) {
    this.sourceType = sourceType;
    this.source = sourceType.createDatabase();
    this.target = target;
    addresses = List.of(source.getAddress(), target.getAddress());
  }

  /** Makes each {@code expect-reconcile} optional, for a log that has more than triggers do. */
  public void allowFewerReconciles() {
    allowsFewerReconciles = true;
  }

  /** Runs the steps of {@code script}, each of which is a line and the indented lines below it. */
  public void runSteps(String script) throws Exception {
    for (String step : script.replaceAll("(?m)^#.*\\n", "").strip().split("\\n+(?=\\S)", -1)) {
      Matcher parts =
          STEP.matcher(
              step.replace("@LOG", sourceType.getLog())
                  .replace("@SOURCE_DB", source.name)
                  .replace("@TARGET_DB", target.name)
                  .replace("@SOURCE", source.getAddress())
                  .replace("@TARGET", target.getAddress()));
      assertThat(parts.matches()).isTrue();
      try {
        runStep(parts.group(1), parts.group(2), parts.group(3).stripIndent());
      } catch (AssertionError | RuntimeException e) {
        throw new AssertionError("at the step: " + step + "\n" + e.getMessage(), e);
      }
    }
    assertThat(expectedReconciles).as("expect-reconcile without a following run").isEmpty();
  }

  private void runStep(String keyword, String line, String block) throws SQLException {
    String text = (line + "\n" + block).strip();
    String[] arguments = splitArguments(line);
    switch (keyword) {
      case "source" ->
          source.execute(text.equals("@OUTPUT") ? lastResult.out() : expandNumbers(source, text));
      case "target" -> target.execute(expandNumbers(target, text));
      case "target-sqlite", "target-postgres", "target-mysql" -> {
        if (keyword.equals("target-" + target.databaseType)) {
          target.execute(text);
        }
      }
      case "source-sqlite", "source-postgres", "source-mysql", "source-dolt" -> {
        if (keyword.equals("source-" + source.databaseType)) {
          source.execute(text);
        }
      }
      case "both" -> List.of(source, target).forEach(database -> database.execute(text));
      case "source-connection-2" -> source.execute(getSecondSourceConnection(), text);
      case "write-job" -> {
        cli.writeJob(
            source.getAddress(),
            target.getAddress(),
            text + "\n" + (LOG_KEY.matcher(text).find() ? "" : source.getLogSetting()));
        addresses = List.of();
      }
      case "write-file" -> cli.writeFile(line, block);
      case "exit0" -> runCommand(line, 0);
      case "exit1" -> runCommand(line, 1);
      case "exit2" -> lastResult = cli.runCommand(buildCommand(line)).assertExitStatus(2);
      case "sync" -> {
        runCommand("run --once " + line, 0);
        TableAssertions.assertEqual(source, target);
        runCommand("verify", 0);
      }
      case "start-run" -> {
        stopBackgroundRun = cli.startCommand(buildCommand("run " + line));
        hasRun = true;
      }
      case "stop-run" -> {
        stopBackgroundRun.run();
        stopBackgroundRun = null;
      }
      case "expect-reconcile" -> expectedReconciles.addAll(parseReconciledTables(line));
      case "allow-reconcile" -> allowedReconciles.addAll(parseReconciledTables(line));
      case "assert-error" -> lastResult = cli.runCommand(buildCommand(line)).assertError("spoor: ");
      case "assert-output" -> assertThat(lastResult.out() + lastResult.err()).contains(text);
      case "assert-source-rows" -> assertRows(source, text);
      case "assert-target-rows" -> assertRows(target, text);
      case "assert-target-rejects" ->
          assertThatThrownBy(() -> target.execute(text)).hasMessageMatching(CONSTRAINT_VIOLATION);
      case "assert-same-rows" ->
          assertThat(target.queryRows(text)).isNotEmpty().isEqualTo(source.queryRows(text));
      case "assert-source-tables" ->
          assertThat(source.listUserTables()).containsExactlyInAnyOrder(arguments);
      case "swap-addresses" ->
          addresses =
              addresses.indexOf(target.getAddress()) == 0
                  ? List.of(source.getAddress(), target.getAddress())
                  : List.of(target.getAddress(), source.getAddress());
      case "assert-equal" -> TableAssertions.assertEqual(source, target, arguments);
      case "await-equal" -> TableAssertions.awaitEqual(source, target, arguments);
      case "record-source-version" ->
          recordedSourceVersion = source.queryRows("pragma data_version");
      case "assert-source-unchanged" ->
          assertThat(source.queryRows("pragma data_version")).isEqualTo(recordedSourceVersion);
      case "assert-no-capture" -> assertNoCapture();
      case "assert-not-installed" -> {
        assertNoCapture();
        assertThat(target.listAllTables()).containsExactlyInAnyOrder(arguments);
      }
      default -> throw new IllegalArgumentException("unknown step: " + keyword);
    }
  }

  /**
   * Runs a command. A {@code run} or {@code retry} after the first run must reconcile exactly the
   * expected tables, since a reconcile also converges when the capture has lost a change.
   */
  private void runCommand(String commandLine, int expectedStatus) {
    String[] command = buildCommand(commandLine);
    Set<String> reconciledTables = ConcurrentHashMap.newKeySet();
    lastResult =
        cli.runCommand(
                pull ->
                    pull.comparedTables().forEach(name -> reconciledTables.add(name.toString())),
                command)
            .assertExitStatus(expectedStatus);
    if (!command[0].equals("run") && !command[0].equals("retry")) {
      return;
    }
    // Either process can perform a pull while a background run is active.
    if (hasRun && stopBackgroundRun == null) {
      reconciledTables.removeAll(allowedReconciles);
      if (allowsFewerReconciles) {
        expectedReconciles.retainAll(reconciledTables);
      }
      assertThat(reconciledTables)
          .as("the loaded or reconciled tables, which expect-reconcile must list")
          .containsExactlyInAnyOrderElementsOf(expectedReconciles);
    }
    hasRun = true;
    expectedReconciles.clear();
    allowedReconciles.clear();
  }

  /** Parses {@code TABLES [on PAIRS]}, and returns no table unless a pair matches this run's. */
  private List<String> parseReconciledTables(String line) {
    String[] parts = line.split(" on ", 2);
    List<String> matchingPairs =
        List.of(
            source.databaseType + ">" + target.databaseType,
            source.databaseType + ">*",
            sourceType + ">*",
            sourceType + ">" + target.databaseType,
            "*>" + target.databaseType);
    return parts.length == 1
            || Stream.of(splitArguments(parts[1])).anyMatch(matchingPairs::contains)
        ? List.of(splitArguments(parts[0]))
        : List.of();
  }

  private void assertNoCapture() {
    assertThat(source.listTriggers()).isEmpty();
    if (sourceType == SourceType.WAL) {
      assertThat(
              source.queryRows(
                  "select pubname from pg_publication union all select slot_name from pg_replication_slots where database = current_database()"))
          .isEmpty();
    }
    assertThat(source.listAllTables()).isEqualTo(source.listUserTables());
  }

  private static String[] splitArguments(String line) {
    return line.isBlank() ? new String[0] : line.strip().split(" +", -1);
  }

  private static String expandNumbers(TestDatabase database, String sql) {
    return NUMBERS
        .matcher(sql)
        .replaceAll(match -> database.buildNumbersQuery(Integer.parseInt(match.group(1))));
  }

  private static void assertRows(TestDatabase database, String queryAndRows) {
    String[] parts = queryAndRows.split("\\s=>", 2);
    assertThat(String.join(", ", database.queryRows(parts[0]))).isEqualTo(parts[1].strip());
  }

  private Connection getSecondSourceConnection() throws SQLException {
    if (secondSourceConnection == null) {
      secondSourceConnection = source.connect();
    }
    return secondSourceConnection;
  }

  /** Splits {@code commandLine}, and inserts the addresses after the command's name. */
  private String[] buildCommand(String commandLine) {
    List<String> command = new ArrayList<>(List.of(splitArguments(commandLine)));
    if (sourceType.readsServerLog
        && addresses.indexOf(source.getAddress()) == 0
        && command.get(0).matches("run|plan")
        && !command.contains("--log")) {
      command.addAll(List.of("--log", sourceType.getLog()));
    }
    command.addAll(1, addresses);
    return command.toArray(String[]::new);
  }

  @Override
  public void close() throws SQLException {
    cli.close();
    if (secondSourceConnection != null) {
      secondSourceConnection.close();
    }
    source.close();
    target.close();
  }
}
