package dev.spoor.config;

import dev.spoor.error.ConfigurationException;
import java.util.List;
import java.util.function.Supplier;

/**
 * Compares the options of a job with no file with those that its target has stored. The target
 * stores the new ones too, so a change made by one command would apply to all later commands.
 */
public final class OptionChanges {
  private OptionChanges() {}

  /**
   * Rejects a change that stops a table from following, or leaves capture without a reader.
   *
   * @param requested the command line's options, merged over {@code stored}
   * @param defaultBranch supplies the name of the source's default branch
   */
  public static void requireCompatible(
      JobOverrides stored, JobOverrides requested, Supplier<String> defaultBranch) {
    CaptureConfig before = stored.capture();
    CaptureConfig after = requested.capture();
    if (after.history() != before.history()) {
      throw createError("as a mirror", "--history would stop its tables from following");
    } else if (!after.since().equals(before.since())) {
      throw createError(
          before.since().isEmpty() ? "without --since" : "with --since " + before.since(),
          "--since " + after.since() + " would change which commits its history lists");
    } else if (!after.branch().equals(before.branch())
        && (before.branch().isEmpty()
            ? !after.branch().equals(defaultBranch.get())
            : after.history())) {
      throw createError(
          before.branch().isEmpty() ? "for the default branch" : "with --branch " + before.branch(),
          "--branch " + after.branch() + " would stop its tables from following that branch");
    } else if (!getLogKind(after).equals(getLogKind(before))
        && !after.readsServerLog()
        && !before.readsServerLog()) {
      throw createError(
          "with --log " + getLogKind(before),
          "--log " + after.kind() + " would leave that log's triggers without a reader");
    } else if (requested.noInstall() != stored.noInstall()) {
      throw createError(
          "with spoor's own triggers", "--no-install would leave them without maintenance");
    } else if (!includesAll(requested.tables(), stored.tables())) {
      throw createError(
          stored.tables().isEmpty()
              ? "for all tables"
              : "with --tables " + String.join(",", stored.tables()),
          "--tables "
              + String.join(",", requested.tables())
              + " would stop the other tables from following");
    }
  }

  private static String getLogKind(CaptureConfig settings) {
    return settings.kind().isEmpty() ? CaptureConfig.QUEUE : settings.kind();
  }

  private static boolean includesAll(List<String> requested, List<String> stored) {
    return requested.isEmpty()
        || requested.contains("*")
        || (!stored.isEmpty()
            && stored.stream()
                .allMatch(pattern -> requested.stream().anyMatch(pattern::equalsIgnoreCase)));
  }

  private static ConfigurationException createError(String setup, String consequence) {
    return new ConfigurationException(
        "the job between these addresses was set up " + setup + ", and " + consequence,
        "Omit the option, run `spoor remove SOURCE TARGET` first to replace the job, or add a second job in a job file.");
  }
}
