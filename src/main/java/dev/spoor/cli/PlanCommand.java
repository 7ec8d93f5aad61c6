package dev.spoor.cli;

import dev.spoor.camel.CamelRuntime;
import dev.spoor.config.HistoryRules;
import dev.spoor.config.JobConfig;
import dev.spoor.config.JobOverrides;
import dev.spoor.context.RetryPolicy;
import dev.spoor.model.Column;
import dev.spoor.model.TableMapping;
import dev.spoor.model.ValueFormatter;
import dev.spoor.pipeline.JobPlanner;
import dev.spoor.pipeline.ReplicationPlan;
import dev.spoor.sink.TargetTable;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "plan",
    description = "Print the tables, types, DDL and missing grants. Changes nothing.")
final class PlanCommand extends AbstractJobCommand {
  @Option(names = "--sql", description = "Print only the source's DDL, as a script for a DBA.")
  private boolean sql;

  @Mixin private final JobOptionsMixin options = new JobOptionsMixin();

  @Override
  JobOverrides getOverrides() {
    return options.toOverrides();
  }

  @Override
  int runCommand() {
    return runEachJob(this::printPlan);
  }

  private int printPlan(JobConfig job) {
    JobPlanner planner = createPlanner(job);
    ReplicationPlan plan =
        RetryPolicy.DEFAULT.runWithRetry(
            context.getClock(), () -> planner.planJob(createVersionOnlyTransform(job), false));
    List<String> errors = new ArrayList<>(plan.getErrors());
    CamelRuntime.findTargetError(configDirectory, context, job).ifPresent(errors::add);
    List<String> failures =
        plan.getFailedTables().entrySet().stream()
            .map(failure -> failure.getKey() + " is left out: " + failure.getValue())
            .toList();
    List<String> sourceDdl = plan.getSourcePlan().ddl().stream().flatMap(List::stream).toList();
    if (sql) {
      printLine("-- %s: to be run on %s", planner.getJob().name(), job.source());
      spoor.out.print(planner.getSource().buildInstallScript(plan.getSourcePlan()));
      spoor.out.flush();
      errors.forEach(error -> spoor.err.println("spoor: " + ValueFormatter.toSingleLine(error)));
      return sourceDdl.isEmpty() && !errors.isEmpty() ? SpoorCli.EXIT_ERROR : SpoorCli.EXIT_OK;
    }
    printLine("%s: %s -> %s", planner.getJob().name(), job.source(), job.target());
    plan.getSinkPlan().listTables().forEach(this::printTable);
    printSection("On the source", sourceDdl, ";");
    printSection("On the target", plan.getSinkPlan().listDdl(), ";");
    planner
        .getSink()
        .openMigration(plan.getSourcePlan().mappings(), plan.getSinkPlan())
        .ifPresent(
            migration ->
                migration
                    .describeMigration()
                    .forEach(
                        (title, lines) ->
                            printSection(
                                title,
                                lines.stream().map(ValueFormatter::toSingleLine).toList(),
                                "")));
    printSection("Deleted or cleared", plan.listDataLoss(), "");
    List<String> notes = listWarnings(plan);
    HistoryRules.findArchiveNote(planner.getJob(), plan.getSourcePlan().mappings())
        .ifPresent(notes::add);
    printSection("Notes", notes, "");
    printSection("Failed tables", failures, "");
    printSection("Problems", errors, "");
    return !errors.isEmpty()
        ? SpoorCli.EXIT_ERROR
        : failures.isEmpty() ? SpoorCli.EXIT_OK : SpoorCli.EXIT_DIFFERENCES;
  }

  private static List<String> listWarnings(ReplicationPlan plan) {
    List<String> warnings = new ArrayList<>(plan.getSourcePlan().warnings());
    warnings.addAll(plan.getSourcePlan().sideEffects());
    for (var untrusted : plan.getSinkPlan().getUntrustedTables().entrySet()) {
      warnings.add(
          "%s in the target %s, so it is compared at each start and at the compare interval."
              .formatted(untrusted.getKey().name(), untrusted.getValue()));
    }
    return warnings;
  }

  private void printTable(TargetTable targetTable) {
    TableMapping mapping = targetTable.mapping();
    List<String> key = mapping.table().key();
    String keyText = key.isEmpty() ? "no key" : "key (" + String.join(", ", key) + ")";
    String filter = mapping.where().isEmpty() ? "" : ", where " + mapping.where();
    printLine("%n%s -> %s, %s%s", mapping.getTableName(), targetTable.name(), keyText, filter);
    for (int i = 0; i < mapping.columns().size(); i++) {
      Column read = mapping.columns().get(i);
      Column column = read.isComputed() ? read : mapping.table().getColumn(read.name());
      int index = targetTable.columns().indexOf(mapping.targetColumnNames().get(i));
      printLine(
          "  %-44s -> %s %s",
          column.name()
              + " "
              + column.type().declared()
              + (column.isComputed() ? " = " + column.expression() : ""),
          mapping.targetColumnNames().get(i),
          index < 0 ? "(as the steps leave it)" : targetTable.listColumnTypes().get(index));
    }
  }

  private void printSection(String title, List<String> entries, String terminator) {
    if (!entries.isEmpty()) {
      printLine("%n%s:", title);
      entries.forEach(entry -> spoor.out.println((entry + terminator).indent(2).stripTrailing()));
    }
  }
}
