package dev.spoor.cli;

import static java.util.stream.Collectors.toSet;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.spoor.camel.CamelRuntime;
import dev.spoor.config.JobConfig;
import dev.spoor.model.Json;
import dev.spoor.model.TableName;
import dev.spoor.pipeline.JobPlanner;
import dev.spoor.pipeline.JobVerifier;
import dev.spoor.pipeline.RowTransform;
import dev.spoor.sink.TargetTable;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import java.util.function.ToIntBiFunction;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "verify",
    description = "Compare every row. Changes that are still pending do not count.")
final class VerifyCommand extends AbstractJobCommand {
  private record VerifyResult(
      @JsonProperty("job") String job,
      @JsonProperty("equal") boolean equal,
      @JsonProperty("tables") List<JobVerifier.TableResult> tables,
      @JsonProperty("beforeRepair") List<JobVerifier.TableResult> beforeRepair) {}

  @Option(names = "--repair", description = "Fix the rows that differ, then compare again.")
  private boolean repair;

  @Option(
      names = "--tables",
      split = ",",
      paramLabel = "A,B",
      hideParamSyntax = true,
      description =
          "Only these tables, by their names in the source or the target; * matches any characters.")
  private @Nullable List<String> patterns;

  @Option(names = "--json", description = "Print one JSON array, with an object for each job.")
  private boolean json;

  private @Nullable CamelRuntime camel;

  @Override
  int runCommand() {
    List<VerifyResult> results = new ArrayList<>();
    ToIntBiFunction<JobConfig, Predicate<String>> action =
        (job, filter) -> {
          VerifyResult result = verifyJob(job, filter);
          results.add(result);
          return result.equal() ? SpoorCli.EXIT_OK : SpoorCli.EXIT_DIFFERENCES;
        };
    try {
      int exitStatus =
          patterns == null
              ? runEachJob(job -> action.applyAsInt(job, table -> true))
              : runEachJob(
                  patterns,
                  this::listTableAliases,
                  (job, tables) -> action.applyAsInt(job, tables::contains));
      if (json) {
        spoor.out.println(Json.write(results));
      }
      return exitStatus;
    } finally {
      if (camel != null) {
        camel.close();
      }
    }
  }

  private VerifyResult verifyJob(JobConfig job, Predicate<String> filter) {
    JobPlanner planner = createPlanner(job);
    RowTransform transform =
        job.steps().isEmpty()
            ? RowTransform.NONE
            : getCamel().createTransform(job, new CompletableFuture<>());
    List<JobVerifier.TableResult> tableResults = compareTables(planner, transform, filter, "");
    List<JobVerifier.TableResult> differing =
        tableResults.stream().filter(tableResult -> !tableResult.equal()).toList();
    if (repair && !differing.isEmpty()) {
      Set<String> names = differing.stream().map(JobVerifier.TableResult::table).collect(toSet());
      Set<TableName> tables =
          planner.planJob(transform, false).getSinkPlan().listTables().stream()
              .map(TargetTable::getSourceName)
              .filter(name -> names.contains(name.toString()))
              .collect(toSet());
      runOnce(createSession(getCamel(), job, () -> planner, false), false, tables);
      tableResults = compareTables(planner, transform, filter, ", after the repair");
    }
    return new VerifyResult(
        planner.getJob().name(),
        tableResults.stream().allMatch(JobVerifier.TableResult::equal),
        tableResults,
        repair ? differing : List.of());
  }

  private List<JobVerifier.TableResult> compareTables(
      JobPlanner planner, RowTransform transform, Predicate<String> filter, String titleSuffix) {
    List<JobVerifier.TableResult> tableResults =
        runWithRetry(() -> JobVerifier.verifyJob(planner, transform, filter));
    if (!json) {
      printLine("%s%s:", planner.getJob().name(), titleSuffix);
      tableResults.forEach(this::printResult);
    }
    return tableResults;
  }

  private void printResult(JobVerifier.TableResult tableResult) {
    String pending =
        tableResult.pendingCount() == 0
            ? ""
            : " but for " + tableResult.pendingCount() + " pending";
    if (!tableResult.skipReason().isEmpty()) {
      printLine("  %s: not compared: %s", tableResult.table(), tableResult.skipReason());
    } else if (tableResult.equal()) {
      printLine("  %s: %d rows, equal%s", tableResult.table(), tableResult.rowCount(), pending);
    } else {
      printLine(
          "  %s: %d rows, %d missing, %d extra, %d different",
          tableResult.table(),
          tableResult.rowCount(),
          tableResult.missingCount(),
          tableResult.extraCount(),
          tableResult.differentCount());
    }
    for (var sample : tableResult.samples()) {
      String columns = sample.columns().isEmpty() ? "" : ": " + String.join(", ", sample.columns());
      printLine("    %s %s%s", sample.type(), sample.key(), columns);
    }
  }

  private CamelRuntime getCamel() {
    if (camel == null) {
      camel = new CamelRuntime(configDirectory, context, CamelRuntime.Mode.DIRECT_ONLY);
    }
    return camel;
  }
}
