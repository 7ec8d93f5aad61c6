package dev.spoor.config;

import static java.util.stream.Collectors.joining;

import dev.spoor.error.ConfigurationException;
import dev.spoor.model.DeletePolicy;
import dev.spoor.model.TableMapping;
import java.util.List;
import java.util.Optional;

/** The settings that a job with {@code history} cannot have. */
public final class HistoryRules {
  private HistoryRules() {}

  /**
   * Whether {@code job} has a history of logged changes. Dolt's can be derived again from its
   * commits.
   */
  public static boolean logsEveryChange(JobConfig job) {
    return job.capture().history() && !job.capture().kind().equals(CaptureConfig.COMMITS);
  }

  /** Returns {@code job}, which must be resolved, unless its log cannot list every change. */
  public static JobConfig checkJob(JobConfig job) {
    if (!logsEveryChange(job)) {
      return job;
    } else if (job.capture().kind().equals(CaptureConfig.LEDGER)) {
      throw new ConfigurationException(
          "a history needs every change, and the ledger keeps only each row's last",
          "Remove the log setting.");
    } else if (job.install() == JobConfig.InstallMode.NONE) {
      throw new ConfigurationException(
          "a history needs each row's values, and cdc_event holds only keys",
          "Use install: auto or manual.");
    } else if (!job.documents().isEmpty()) {
      throw new ConfigurationException(
          "a history lists the changes of tables, and the job has documents",
          "Use a second job without history for them.");
    }
    return job;
  }

  /** Returns a note if the {@code mappings} of a mirror keep deleted rows, as an archive would. */
  public static Optional<String> findArchiveNote(JobConfig job, List<TableMapping> mappings) {
    String tables =
        mappings.stream()
            .filter(
                mapping ->
                    !job.capture().history()
                        && !(mapping.deletePolicy() instanceof DeletePolicy.Apply))
            .map(mapping -> mapping.getTableName().toString())
            .collect(joining(", "));
    return tables.isEmpty()
        ? Optional.empty()
        : Optional.of(
            "`deletes: ignore` or `mark` keeps only what a pull saw of %s: a row that is inserted and deleted between two pulls never arrives. For an archive of every change, use `history: true`."
                .formatted(tables));
  }
}
