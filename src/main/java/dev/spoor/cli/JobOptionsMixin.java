package dev.spoor.cli;

import dev.spoor.config.CaptureConfig;
import dev.spoor.config.JobOverrides;
import dev.spoor.config.TargetOptions;
import dev.spoor.error.ConfigurationException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import picocli.CommandLine.Option;

/** The command-line options of a job with no file. */
final class JobOptionsMixin {
  @Option(
      names = "--tables",
      split = ",",
      paramLabel = "A,B",
      hideParamSyntax = true,
      description = "Only these tables; * matches any characters.")
  private List<String> tables = new ArrayList<>();

  @Option(
      names = "--no-install",
      description = "Read the cdc_event table or the ledger that your own triggers fill.")
  private boolean noInstall;

  @Option(
      names = "--log",
      paramLabel = "queue|ledger|wal|binlog",
      description = "Where the source logs its changes; by default a queue.")
  private String logKind = "";

  @Option(
      names = "--branch",
      paramLabel = "NAME",
      description = "Dolt: the branch or tag to follow.")
  private String branch = "";

  @Option(
      names = "--history",
      description = "Deliver every change: append it to TABLE_history, or send it as an event.")
  private boolean history;

  @Option(
      names = "--since",
      paramLabel = "DATE|COMMIT",
      description = "Dolt: where the history starts.")
  private String since = "";

  @Option(
      names = "--schema",
      paramLabel = "keys|full",
      description = "full: also create defaults, generated keys, indexes and constraints.")
  private String schemaMode = "";

  JobOverrides toOverrides() {
    String kind = parseChoice("log", logKind, CaptureConfig.KINDS);
    return new JobOverrides(
        tables.stream().map(String::strip).filter(table -> !table.isEmpty()).toList(),
        noInstall,
        new CaptureConfig(kind, branch.strip(), history, since.strip(), ""),
        parseChoice("schema mode", schemaMode, TargetOptions.SCHEMA_MODES));
  }

  private static String parseChoice(String description, String text, List<String> choices) {
    String choice = text.strip().toLowerCase(Locale.ROOT);
    if (!choice.isEmpty() && !choices.contains(choice)) {
      throw new ConfigurationException(
          "there is no " + description + " \"" + text + "\"",
          ConfigurationException.suggestName(text, choices));
    }
    return choice;
  }
}
